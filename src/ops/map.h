/* Runs a formula over arrays that broadcast together. */
#pragma once

#include "core/array.h"
#include "expr/tape.h"

/* The arrays of one call, as many of each as the tape has inputs and outputs. */
typedef struct lm_map_arrays {
  const lm_array *inputs[LM_MAX_INPUTS];
  const char *names[LM_MAX_INPUTS];     /* of the inputs, for messages */
  const lm_array *outs[LM_MAX_OUTPUTS]; /* the caller's `out`, or NULL for a new array */
  lm_array *results[LM_MAX_OUTPUTS];    /* filled where there is no `out` */
} lm_map_arrays;

/* Checks the arrays, makes the new ones and runs the formula. There is an input or an `out`. New
 * arrays are column-major if all the matrices among the inputs are. */
lm_status lm_map(const lm_formula *formula, const lm_map_arrays *arrays);

/* The same for checked arrays: the targets are writable, have the tape's types and one shape, and
 * the inputs broadcast to it. Any of them may overlap; of two targets, the later one wins. */
lm_status lm_map_into(const lm_formula *formula, const lm_array *const inputs[],
                      const lm_array *const targets[]);
