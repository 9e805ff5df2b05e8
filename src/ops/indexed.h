/* Reading and adding at the places that an array of indices names. */
#pragma once

#include "core/array.h"

/* Places along one axis of an array: integers that count from 1, or back from -1. */
typedef struct lm_selection {
  const lm_array *indices;
  int axis;
  bool verified; /* all are known to be in range, so nothing has to wait */
} lm_selection;

/* Checks i64 indices that lie row-major on the CPU against the axis, with no wait. */
lm_status lm_verify_indices(const lm_array *indices, const lm_array *array, int axis);

/* result = array[..., indices, ...]. */
lm_status lm_take(const lm_array *array, lm_selection where, lm_array *result);

/* array[..., indices, ...] += values, broadcast. In host mode a bad index changes nothing at all.
 */
lm_status lm_scatter_add(const lm_array *array, lm_selection where, const lm_array *values);
