/* Cholesky factors, and solves with them and with other triangles. Only the lower triangle of a is
 * read; an upper one is passed as its transpose.
 *
 * A member's code is, in this order: LM_INFO_NOT_FINITE if that triangle holds NaN or infinity; k
 * if pivot k, from 1, is the first that is not positive, or in a given triangle is zero;
 * LM_INFO_NOT_FINITE if a solution is not finite; else 0. A member whose code is not 0 has failed:
 * it is reported, and its result is NaN in every component.
 */
#pragma once

#include "core/commands/size_classes.h"

typedef enum lm_cholesky_job {
  /* These two take a Hermitian a, and ignore the imaginary parts of its diagonal. */
  LM_CHOLESKY_FACTOR, /* x = L, where a = L L^H */
  LM_CHOLESKY_SOLVE,  /* x = a \ b */
  /* These take a triangle L in a. */
  LM_CHOLESKY_APPLY,    /* x = L^H \ (L \ b) */
  LM_CHOLESKY_FORWARD,  /* x = L \ b */
  LM_CHOLESKY_BACKWARD, /* x = L^H \ b */
} lm_cholesky_job;

LM_INLINE bool lm_cholesky_factors(lm_cholesky_job job) { return job <= LM_CHOLESKY_SOLVE; }
LM_INLINE bool lm_cholesky_goes_forward(lm_cholesky_job job) {
  return job != LM_CHOLESKY_FACTOR && job != LM_CHOLESKY_BACKWARD;
}
LM_INLINE bool lm_cholesky_goes_backward(lm_cholesky_job job) {
  return job != LM_CHOLESKY_FACTOR && job != LM_CHOLESKY_FORWARD;
}

/* Any strides are valid. x overlaps no other operand, except that it may be exactly b, or exactly a
 * for FACTOR. */
typedef struct lm_cholesky_operands {
  lm_batch_shape shape;
  int64_t n, columns; /* a is n by n, b is n by columns, and x is like b or a. Both may be 0 */
  lm_batch a, b, x;
  lm_batch info;    /* i32 numbers, optional: gets each member's code */
  lm_batch earlier; /* i32 numbers, optional: the codes that FACTOR gave, which come first */
  lm_reporter reporter;
  lm_class_members in_class; /* optional */
  bool conjugated;           /* solves in complex types: use the conjugate of a */
  bool unit;                 /* FORWARD and BACKWARD: the diagonal is ones, and is not read */
  bool keeps_upper; /* FACTOR, where x is a: what is above the diagonal stays; else it is zero */
} lm_cholesky_operands;

/* Writes a member's code and reports it. One thread calls this for each member. */
LM_INLINE void lm_cholesky_announce(const lm_cholesky_operands *on, lm_cholesky_job job,
                                    int64_t member, int32_t code) {
  if (lm_batch_given(&on->info))
    *(int32_t *)lm_batch_member(&on->info, &on->shape, member, sizeof(int32_t)) = code;
  if (code == 0) return;
  bool factored = lm_cholesky_factors(job) || lm_batch_given(&on->earlier);
  lm_fault_kind kind = factored ? LM_FAULT_NOT_DEFINITE : LM_FAULT_SINGULAR;
  lm_report(&on->reporter, member, code > 0 ? kind : LM_FAULT_NOT_FINITE, code > 0 ? code : 0);
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_cholesky_command {
  lm_command base;
  lm_cholesky_job job;
  lm_dtype dtype;          /* f32, f64, c64 or c128 */
  lm_cholesky_operands on; /* at least one member */
} lm_cholesky_command;
#endif
