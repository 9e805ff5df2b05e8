/* What the parts of a sparse broadcast share: its checked operands, and the passes over them. */
#pragma once

#include "core/commands/sparse_broadcast.h"
#include "expr/zeros.h"
#include "ops/sparse_broadcast.h"

/* Matrices with the same one have their values in the same order. */
typedef struct lm_structure {
  lm_pattern *pattern;
  lm_format format;
} lm_structure;

typedef struct lm_broadcast_work {
  const lm_formula *formula;
  const lm_mixed_operands *operands;
  lm_device *device;
  lm_shape shape;
  int structure_count, sparse_inputs;
  lm_structure structures[LM_MAX_PATTERNS]; /* of the inputs, each once, in their order */
  int structure_of[LM_MAX_INPUTS];          /* -1 for a dense input */
  lm_array copies[LM_MAX_INPUTS]; /* if not zeroed, it stands in for an input's elements; owned */
  lm_zeros zeros;
} lm_broadcast_work;

/* The structure's place in the list, or the list's length. */
int lm_find_structure(const lm_broadcast_work *work, lm_structure structure);

/* An input's array, or its values. */
const lm_array *lm_input_elements(const lm_broadcast_work *work, int input);

/* In these, `outputs` is a bit mask, and `targets` has a place for each of the tape's outputs. */

/* Computes the entries of `walked`. The targets are values on it, or else dense matrices. */
lm_status lm_compute_entries(const lm_broadcast_work *work, lm_structure walked, unsigned outputs,
                             const lm_array *const targets[]);

/* Computes every element of dense matrices. */
lm_status lm_compute_dense(const lm_broadcast_work *work, unsigned outputs,
                           const lm_array *const targets[]);

/* Makes a matrix on a new pattern of each output. It may settle the inputs, and leaves them
 * converted to the first one's format. */
lm_status lm_compute_merged(lm_broadcast_work *work, unsigned outputs);
