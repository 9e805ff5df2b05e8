/* Reductions of a sparse matrix, which count the zeros that it does not store. None waits. */
#pragma once

#include "core/sparse.h"
#include "ops/reduce.h"

/* As lm_reduce, for the rows that take one operand. At least one axis is reduced. */
lm_status lm_sparse_reduce(lm_reduction reduction, const lm_sparse *matrix,
                           const lm_reduce_options *options, lm_array *result);

lm_status lm_sparse_trace(const lm_sparse *matrix, const lm_array *out, lm_array *result);
