/* Sparse matrices with a structure. */
#pragma once

#include "core/sparse.h"

/* Where a new matrix goes, and what it is like. */
typedef struct lm_sparse_form {
  lm_device *device;
  lm_dtype dtype;
  lm_shape shape;
  lm_format format;
} lm_sparse_form;

/* How many elements lie on a diagonal, which is above the main one if `offset` is positive. */
int64_t lm_diagonal_length(const lm_shape *shape, int64_t offset);

/* `values` is a vector with all elements of the diagonals at `offsets`, one after another. */
lm_status lm_sparse_from_diagonals(const lm_array *values, const int64_t offsets[], int64_t count,
                                   const lm_sparse_form *form, lm_sparse *result);

/* round(density x elements) entries at distinct random places, with values as lm_random's. */
lm_status lm_sparse_random(const lm_sparse_form *form, double density, const uint64_t *seed,
                           lm_sparse *result);

/* The Kronecker product, in the promoted type. Settles both. */
lm_status lm_sparse_kron(lm_sparse *a, lm_sparse *b, lm_format format, lm_sparse *result);
