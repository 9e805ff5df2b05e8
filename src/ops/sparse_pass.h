/* What the files that make patterns share: filling in a pass, and collecting its entries. */
#pragma once

#include "core/commands/sparse_pass.h"
#include "ops/sparse.h"

typedef lm_sparse_pass_command lm_pass;

/* A pass over a matrix of these extents; over a pattern; and over a matrix with its values. */
lm_pass lm_pass_new(lm_device *device, int64_t lines, int64_t width);
lm_pass lm_pass_over_pattern(const lm_pattern *pattern);
lm_pass lm_pass_over(const lm_sparse *matrix);

/* Notes that the pass uses the array, and returns its data. */
void *lm_pass_use(lm_pass *pass, const lm_array *array);
void lm_pass_set_values(lm_pass *pass, const lm_array *values);

/* Submits a copy, so that the pass can serve for another job. */
lm_status lm_pass_run(const lm_pass *pass, lm_sparse_job job, int64_t steps);

/* How many bits the numbers up to `highest` take. */
LM_INLINE int lm_bits_for(int64_t highest) {
  return highest > 0 ? 64 - __builtin_clzll((uint64_t)highest) : 0;
}

typedef struct lm_collection {
  lm_sparse_job source; /* its COUNT job */
  int64_t candidates;
  int64_t lines, width; /* of the result */
  bool counts_first;    /* waits for the count, and allocates no more than that */
  bool unordered;       /* the entries come in any order, so they must be sorted */
} lm_collection;

/* Makes the pattern and the values, if the pass has any, of the candidates that are kept. */
lm_status lm_collect(lm_pass *pass, lm_collection what, lm_sparse *result);

/* Sorts `keys` by the bits from `low_bit` up to `end_bit`, and makes them the pass's keys, with
 * their new `order`. `keys` may be other storage afterwards. If the pass's values can move with
 * the keys, `order` holds those instead. */
lm_status lm_pass_sort(lm_pass *pass, int low_bit, int end_bit, lm_array *keys, lm_array *order);
