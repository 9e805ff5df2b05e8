/* What the kernels for eigenvalues and singular values are launched with. */
#pragma once

#include "core/commands/spectral.h"

/* For kernels/jacobi.cu. */
typedef struct lm_jacobi_arguments {
  lm_spectral_operands on; /* with the strides of a and u exchanged, as their tiles hold them */
  /* An operand is packed if members fill its tile and follow each other from a 16-byte boundary. */
  bool a_packed, u_packed, vh_packed;
} lm_jacobi_arguments;

/* kernels/tridiagonal.cu takes an lm_spectral_operands. */
enum { LM_TRIDIAGONAL_LARGEST = 256 };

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
