/* Parts of a sparse matrix, as new matrices in its format or as new arrays. */
#pragma once

#include "core/sparse.h"
#include "ops/views.h"

/* The entries that are not zero. */
lm_status lm_sparse_prune(const lm_sparse *matrix, lm_sparse *result);

/* Diagonal `offset` and what is below it, or above it if `upper`. */
lm_status lm_sparse_triangle(const lm_sparse *matrix, int64_t offset, bool upper,
                             lm_sparse *result);

/* Some rows and some columns. A range that runs backwards needs a sort, and waits once. */
lm_status lm_sparse_slice(const lm_sparse *matrix, const lm_range ranges[2], lm_sparse *result);

/* A 0-d array. The row and the column count from 0, and are in range. */
lm_status lm_sparse_element(const lm_sparse *matrix, int64_t row, int64_t column, lm_array *result);

/* A vector; the diagonal is above the main one if `offset` is positive. */
lm_status lm_sparse_diagonal(const lm_sparse *matrix, int64_t offset, lm_array *result);

/* The blocks on the diagonal of a square matrix, as a batch. The last is padded with the identity.
 */
lm_status lm_sparse_diagonal_blocks(const lm_sparse *matrix, int64_t size, lm_array *result);
