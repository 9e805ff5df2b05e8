/* What the kernels for eigenvalues and singular values are launched with. */
#pragma once

#include "core/commands/spectral.h"

/* For kernels/jacobi.cu. */
typedef struct lm_jacobi_arguments {
  lm_spectral_operands on; /* with the strides of a and u exchanged, as their tiles hold them */
  /* An operand is packed if members fill its tile and follow each other from a 16-byte boundary. */
  bool a_packed, u_packed, vh_packed;
} lm_jacobi_arguments;

/* For kernels/eigh_*.cu: a chunk of `count` members from `first` on, and what passes from kernel to
 * kernel for each. */
typedef struct lm_eigh_arguments {
  lm_spectral_operands on;
  int64_t first, count;
  int32_t shared_columns; /* of a member, while it is reduced; the others are in `reflectors` */
  int32_t team_lanes;     /* that share a root of a secular equation: a power of two */
  int32_t *exponents;     /* the largest exponent field */
  void *tridiagonals;     /* n reals of the diagonal, then n beside it, of which the first is 0 */
  void *reflectors;       /* column m + 1 has a vector of length m, and then its weight */
  void *factors;          /* lm_eigh_factor_columns(n) real columns; NULL for values alone */
  int32_t *orders;        /* the first factor's columns, in the order of their eigenvalues */
} lm_eigh_arguments;

enum {
  LM_EIGH_GROUP = 4, /* the reduction reads columns in whole groups */
  LM_EIGH_DIVIDE_THREADS = 512,
  LM_EIGH_VECTOR_WARPS = 4,
};

/* By the bytes of a column that each lane holds. */
#define LM_EIGH_REDUCE_THREADS(lane_bytes) ((lane_bytes) > 64 ? 256 : 512)
#define LM_EIGH_WARP_VECTORS(lane_bytes) ((lane_bytes) > 64 ? 2 : 4)
/* Columns are held in 1, 2, 3, 4, 6, 8, 12 or 16 tiles of 32 rows. */
#define LM_EIGH_FEWER_TILES(tiles) ((tiles) - ((tiles) > 8 ? 4 : (tiles) > 4 ? 2 : 1))
/* Of eigh_divide.cu's shared memory, for each row of those tiles. */
#define LM_EIGH_DIVIDE_BYTES(real_size) (20 * (real_size) + 4)

LM_INLINE int lm_eigh_whole_groups(int columns) {
  return (columns + LM_EIGH_GROUP - 1) & -LM_EIGH_GROUP;
}

/* The tridiagonal matrix's eigenvectors are a product of block-diagonal factors, one for each depth
 * of halving. A factor is kept with its blocks moved to the left, in as many columns as this. */
LM_INLINE int lm_eigh_factor_width(int n, int depth) { return ((n - 1) >> depth) + 1; }

LM_INLINE int lm_eigh_factor_columns(int n) {
  int columns = 0;
  for (int depth = 0; 1 << depth < n; depth++) columns += lm_eigh_factor_width(n, depth);
  return columns;
}

/* For kernels/row_product.cu: u = u factor, or conj(u) factor, for each member. */
typedef struct lm_row_product_arguments {
  lm_batch_shape shape;
  int64_t rows;
  lm_batch u;
  const void *factors; /* square and row-major, with no gaps */
  bool conjugated;
} lm_row_product_arguments;

enum { LM_ROW_PRODUCT_THREADS = 128 };

/* The steps around other routines; see kernels/spectral_step.cu. */
typedef enum lm_spectral_step {
  LM_SPECTRAL_STEP_MEASURE,
  LM_SPECTRAL_STEP_COPY_IN,
  LM_SPECTRAL_STEP_INVERT,
  LM_SPECTRAL_STEP_COPY_OUT,
  LM_SPECTRAL_STEPS
} lm_spectral_step;

enum { LM_SPECTRAL_STEP_THREADS = 256 };

/* A chunk of `count` members from `first` on, and where cuSOLVER works on it: in column-major
 * matrices, with no gaps. */
typedef struct lm_spectral_step_arguments {
  lm_spectral_operands on;
  lm_spectral_job job;
  int64_t first, count;
  int32_t *exponents; /* each member's largest exponent field; zeros before MEASURE */
  int32_t *codes;     /* cuSOLVER's */
  void *a, *values, *u, *vh;
} lm_spectral_step_arguments;
