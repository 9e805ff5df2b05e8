/* Making sparse matrices and changing their form. Nothing here waits unless it says so. */
#pragma once

#include "core/sparse.h"

/* --- sparse.c --- */

/* Makes the count known, which waits once for each pattern, and cuts the indices and this matrix's
 * values to it. A large excess goes back to the pool unless something else holds that storage, so
 * views that were borrowed from the matrix before are no longer valid. */
lm_status lm_sparse_settle(lm_sparse *matrix);

/* New values of this type on the same pattern. */
lm_status lm_sparse_astype(const lm_sparse *matrix, lm_dtype dtype, lm_sparse *result);

/* A settled copy on `device`. */
lm_status lm_sparse_transfer(lm_sparse *matrix, lm_device *device, lm_sparse *result);

/* --- sparse_assemble.c --- */

/* Vectors of one length on one device. The indices have any integer type and count from `base`. */
typedef struct lm_triplets {
  const lm_array *rows, *cols, *values;
  int base;
  bool verified; /* all indices are known to be in range, so nothing has to wait */
} lm_triplets;

/* Sorts the triplets and sums duplicates in their input order; zeros are kept. Unless they are
 * verified it waits in host mode, and a triplet that is out of range is left out. */
lm_status lm_sparse_from_triplets(lm_triplets triplets, const lm_shape *shape, lm_format format,
                                  lm_sparse *result);

/* The same for triplets with no values: a matrix of zeros, and each triplet's entry in it, as i32
 * from 1. A triplet that is out of range gets 0. */
lm_status lm_sparse_pattern_of(lm_triplets triplets, const lm_shape *shape, lm_format format,
                               lm_dtype dtype, lm_sparse *result, lm_array *slots);

/* The vectors of a CSR or CSC matrix whose lines may be unsorted and hold duplicates. */
typedef struct lm_compressed {
  const lm_array *pointers, *indices, *values;
  lm_format format;
  int base;
  bool verified; /* the pointers too */
} lm_compressed;

lm_status lm_sparse_from_compressed(lm_compressed given, const lm_shape *shape, lm_format format,
                                    lm_sparse *result);

/* A matrix on the vectors' own memory, which must be i32 from 0, sorted and without gaps. It waits
 * for their check, and then makes the pattern's storage read-only. */
lm_status lm_sparse_on_compressed(lm_compressed given, const lm_shape *shape, lm_sparse *result);

/* --- sparse_convert.c --- */

/* The elements that are not zero. Waits, once, since the memory must follow their count. */
lm_status lm_sparse_from_dense(const lm_array *dense, lm_format format, lm_sparse *result);

/* A new row-major array. */
lm_status lm_sparse_to_dense(const lm_sparse *matrix, lm_array *result);

/* Fills `transpose` and `permutation` unless they are there. That runs at once, also inside a
 * recording. Past the count, the permutation holds places below the capacity. */
lm_status lm_pattern_transpose(lm_pattern *pattern);

/* The same matrix if it has this format, and else its present values on the cached transpose. */
lm_status lm_sparse_to_format(const lm_sparse *matrix, lm_format format, lm_sparse *result);

/* Settles the matrix, and gives the row and the column of each entry as new i32 vectors that count
 * from `base`. */
lm_status lm_sparse_coordinates(lm_sparse *matrix, int base, lm_array *rows, lm_array *cols);
/* The same for at most `most` entries. */
lm_status lm_sparse_first_coordinates(lm_sparse *matrix, int64_t most, int base, lm_array *rows,
                                      lm_array *cols);
