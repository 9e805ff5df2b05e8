/* Products and triangular solves with sparse matrices. Each settles its sparse operands.
 *
 * Types promote. Half types are summed in f32, and bool and integer operands alone give f64.
 */
#pragma once

#include "core/sparse.h"
#include "ops/matmul.h"

/* As lm_matmul, with `sparse` in place of the request's a if that is left out, and else of its b.
 * No operand is a list. */
lm_status lm_sparse_matmul(lm_sparse *sparse, const lm_matmul_request *request, lm_array *result);

/* result = a b, in a's format. It stores every place that a product of entries reaches. Waits. */
lm_status lm_sparse_times_sparse(lm_sparse *a, lm_sparse *b, lm_sparse *result);

typedef struct lm_sparse_triangle {
  lm_trans op;
  bool lower; /* of a, before op */
  bool unit;
} lm_sparse_triangle;

/* result = op(a) \ b, from one triangle of a. Unless the diagonal is a unit one, it is checked,
 * through lm_check_faults. */
lm_status lm_sparse_solve_triangular(lm_sparse *a, lm_sparse_triangle triangle, const lm_array *b,
                                     lm_array *result);
