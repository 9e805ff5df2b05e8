/* What the LU kernels are launched with, and the verdicts that they pass on members. */
#pragma once

#include "core/commands/lu.h"

/* Of several verdicts on one member, the least stands. A pivot's, at step k from 1, is 2k if it is
 * zero. A vendor's factors may hold anything after a zero pivot, so there it is 2k + 1 if it is not
 * finite, and the first bad pivot decides. */
enum {
  LM_VERDICT_BAD_PIVOT = -2,
  LM_VERDICT_NOT_FINITE = -1,
  LM_VERDICT_SOLUTION_NOT_FINITE = 0x7ffffffd,
  LM_VERDICT_FINE = 0x7fffffff,
};

typedef struct lm_lu_arguments {
  lm_lu_operands on; /* for a transposed APPLY, `a` is the transpose of the factors */
  /* The work is `items` pieces: each member's columns are cut into `spans` of `span_columns`. */
  int64_t items, spans, span_columns;
  /* If a member is cut, its verdicts meet here for lu_step to conclude. With `columns_are_members`,
   * each column has its own. */
  int32_t *verdicts;
  bool columns_are_members;
  bool conjugated, keeps_failed;
  /* An operand is packed if the items follow each other with no gaps, from a 16-byte boundary. */
  bool a_packed, b_packed, x_packed, pivots_packed;
} lm_lu_arguments;

/* The steps around a vendor's routine; see kernels/lu_step.cu. */
typedef enum lm_lu_step {
  LM_LU_STEP_START,
  LM_LU_STEP_COPY,
  LM_LU_STEP_INSPECT,
  LM_LU_STEP_SUBSTITUTE,
  LM_LU_STEP_CONCLUDE,
  LM_LU_STEPS
} lm_lu_step;

enum {
  LM_LU_STEP_THREADS = 256,
  LM_LU_COPY_TILE = 32,
  LM_LU_COPY_ROWS = 64,
  LM_LU_LONGEST_SUBSTITUTION = 1024
};

/* cuBLAS squares complex numbers to compare and divide them, which leaves the range from 1e±154 on,
 * or 1e±19 in single precision. So a complex column that is far from 1 is scaled by a power of two,
 * which changes neither the pivots nor the rounding. With D for those factors, the vendor sees A D.
 */
typedef enum lm_lu_scaling {
  LM_LU_UNSCALED,
  LM_LU_MEASURE,       /* find D on the way */
  LM_LU_SCALE_COLUMNS, /* times D */
  LM_LU_UNSCALE_COLUMNS,
  LM_LU_SCALE_ROWS, /* D times */
} lm_lu_scaling;

/* target = source, both n by `columns`. */
typedef struct lm_lu_copy {
  lm_batch source, target; /* with no source, the identity */
  int64_t columns;
  const int32_t *source_rows, *target_rows; /* optional: where row i of each member is */
  int32_t verdict;                          /* for a member with an element that is not finite */
  bool conjugated;
  lm_lu_scaling scaling;
  bool scales_upper; /* only the upper triangle, since L has no scale */
} lm_lu_copy;

typedef struct lm_lu_step_arguments {
  lm_lu_operands on;
  lm_lu_job job;
  bool keeps_failed;
  int32_t *verdicts;
  lm_batch factors, solution;          /* where the vendor works */
  lm_batch swaps;                      /* the pivots that go with `factors`, if any */
  int32_t swap_bytes;                  /* 4, or cuSOLVER's 8 */
  void **factor_list, **solution_list; /* optional: START fills them for a batched routine */
  int32_t *row_order;                  /* optional: INSPECT fills it with the swaps' permutation */
  lm_batch
      exponents; /* complex types: i32 vectors, with the largest exponent field of each column */
  lm_lu_copy copy;
} lm_lu_step_arguments;
