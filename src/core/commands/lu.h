/* LU factorisation with partial pivoting, and all that follows from it.
 *
 * A member's code is, in this order: LM_INFO_NOT_FINITE if a pivot is not finite, which any NaN or
 * infinity in A brings about; k if pivot k, from 1, is the first that is exactly zero;
 * LM_INFO_NOT_FINITE if a solution is not finite; else 0. A member whose code is not 0 has failed:
 * it is reported, and its results are NaN in every component.
 */
#pragma once

#include "core/commands/size_classes.h"

typedef enum lm_lu_job {
  /* x = the factors of a, and pivots, as getrf leaves them. Ties go to the first row. */
  LM_LU_FACTOR,
  /* x = a \ b, or the inverse of a if b is left out. */
  LM_LU_SOLVE,
  /* The same from the factors in a and pivots, whose diagonal stands for the pivots above. A member
   * with a pivot index outside 1..n is reported to `index_reporter` alone, and its x is left. */
  LM_LU_APPLY,
  /* x = det a. A singular member gives 0, keeps its code and has not failed. */
  LM_LU_DET,
  /* x = det a / |det a| and logabs = log |det a|; 0 and -infinity for a singular member. */
  LM_LU_SLOGDET,
  /* Only reports pivot indices outside 1..n to `index_reporter`, once for each member. */
  LM_LU_CHECK_PIVOTS,
} lm_lu_job;

/* Any strides are valid. x overlaps no other operand, except that it may be exactly a (FACTOR, and
 * APPLY with no b) or exactly b. */
typedef struct lm_lu_operands {
  lm_batch_shape shape;
  int64_t n, columns; /* a is n by n; b and a solution are n by columns. Both may be 0 */
  lm_batch a, b, x;
  lm_batch pivots;  /* i32 vectors; left out with no pivoting, and for SOLVE and determinants */
  lm_batch logabs;  /* real numbers */
  lm_batch info;    /* i32 numbers, optional: gets each member's code */
  lm_batch earlier; /* i32 numbers, optional, for APPLY: a code that is not 0 here comes first */
  lm_reporter reporter, index_reporter;
  lm_class_members in_class; /* optional, except for CHECK_PIVOTS, which takes none */
} lm_lu_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_lu_command {
  lm_command base;
  lm_lu_job job;
  lm_dtype dtype; /* f32, f64, c64 or c128 */
  bool pivoting;
  bool transposed;   /* APPLY: solve with the transpose of the factored matrix */
  bool conjugated;   /* SOLVE and APPLY, complex types: use the conjugate of a */
  bool keeps_failed; /* FACTOR: a failed member keeps its factors, as in LAPACK */
  lm_lu_operands on; /* at least one member */
} lm_lu_command;
#endif
