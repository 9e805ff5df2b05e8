/* c = alpha a b + beta c for each member of a batch, as a column-major BLAS call.
 *
 * Sums are in the type that lm_matmul_sum_dtype gives, as are alpha and beta. c is not read if beta
 * is 0, and alpha does not count if k is.
 *
 * If the operands have `sizes`, which are the same for all three, a member's size cuts its m, n and
 * k, and the rest of its c becomes zero. Then alpha is 1 and beta 0, and m, n and k are at most
 * LM_MATMUL_LARGEST_SIZED. A member with a negative size is passed over.
 */
#pragma once

#include "core/batch.h"
#include "core/commands/coefficient.h"
#include "core/trans.h"

enum { LM_MATMUL_LARGEST_SIZED = 128 };

/* a is m by k, b is k by n and c is m by n, whatever their ops. An operand that is read as N, and
 * c, has a row stride of 1; any other has a column stride of 1. The other stride is a valid leading
 * dimension. c overlaps nothing else. */
typedef struct lm_matmul_operands {
  int64_t m, n, k; /* only k may be 0 */
  lm_coefficients by;
  lm_batch a, b, c;
  lm_batch_shape shape; /* at least one member */
} lm_matmul_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_matmul_command {
  lm_command base;
  lm_dtype dtype;        /* of a and b: a floating type, or i8 */
  lm_dtype result_dtype; /* of c: `dtype` or that of the sums; never i8 */
  lm_trans op_a, op_b;
  bool tf32;          /* f32 and c64 factors may be rounded to 10 bits */
  int list_alignment; /* a power of two that divides the address of every member of a list */
  lm_matmul_operands on;
} lm_matmul_command;

LM_INLINE lm_dtype lm_matmul_sum_dtype(lm_dtype dtype) {
  return dtype == LM_I8 ? LM_I32 : lm_dtype_is_blas(dtype) ? dtype : LM_F32;
}

LM_INLINE bool lm_matmul_has_lists(const lm_matmul_operands *on) {
  return on->a.members || on->b.members || on->c.members;
}

LM_INLINE int64_t lm_matmul_leading(const lm_batch *operand, lm_trans op) {
  return op == LM_NO_TRANSPOSE ? operand->col_stride : operand->row_stride;
}

/* A product with one row or one column, as gemv takes it. The matrix is stored rows by columns. */
typedef struct lm_matmul_gemv {
  const lm_batch *matrix, *x;
  bool transposed, conjugated;
  int64_t rows, columns, leading, x_step, y_step;
} lm_matmul_gemv;

/* False if the command is no such product, or if it conjugates the vector. */
LM_INLINE bool lm_matmul_as_gemv(const lm_matmul_command *command, lm_matmul_gemv *gemv) {
  const lm_matmul_operands *on = &command->on;
  bool column = on->n == 1 && command->op_b != LM_ADJOINT;
  if (on->k == 0 || !(column || (on->m == 1 && command->op_a != LM_ADJOINT))) return false;
  lm_trans op = column ? command->op_a : command->op_b;
  int64_t length = column ? on->m : on->n;
  gemv->matrix = column ? &on->a : &on->b;
  gemv->x = column ? &on->b : &on->a;
  gemv->transposed = (op != LM_NO_TRANSPOSE) == column;
  gemv->conjugated = op == LM_ADJOINT;
  gemv->rows = gemv->transposed ? on->k : length;
  gemv->columns = gemv->transposed ? length : on->k;
  gemv->leading = lm_matmul_leading(gemv->matrix, op);
  gemv->x_step = column ? on->b.row_stride : on->a.col_stride;
  gemv->y_step = column ? 1 : on->c.col_stride;
  return true;
}
#endif
