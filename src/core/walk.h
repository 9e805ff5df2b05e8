/* From an element's place in row-major order to its offset in a strided view, for the host and
 * for kernels. */
#pragma once

#include "core/portable.h"

/* Merged axes, so `ndim` is small, and never 0. Strides count elements. */
typedef struct lm_walk {
  int64_t extents[LM_MAX_AXES], strides[LM_MAX_AXES];
  int32_t ndim;
} lm_walk;

LM_INLINE int64_t lm_walk_offset(const lm_walk *walk, int64_t place) {
  int64_t offset = 0;
#ifdef __CUDACC_RTC__
#pragma unroll 1
#endif
  for (int axis = walk->ndim - 1; axis > 0; axis--) {
    int64_t outer = place / walk->extents[axis];
    offset += (place - outer * walk->extents[axis]) * walk->strides[axis];
    place = outer;
  }
  return offset + place * walk->strides[0];
}

LM_INLINE bool lm_walk_is_packed(const lm_walk *walk) {
  return walk->ndim == 1 && (walk->strides[0] == 1 || walk->extents[0] == 1);
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

/* The walk over the axes of an array from `first` up to but not including `end`. */
LM_INLINE lm_walk lm_walk_of(const lm_array *array, int first, int end) {
  lm_shape shape = {end - first};
  lm_walk walk = {0};
  for (int axis = first; axis < end; axis++) {
    shape.extents[axis - first] = array->shape.extents[axis];
    walk.strides[axis - first] = array->strides[axis];
  }
  lm_shape_merge(&shape, 1, (int64_t *[]){walk.strides});
  memcpy(walk.extents, shape.extents, sizeof walk.extents);
  walk.ndim = shape.ndim;
  return walk;
}
#endif
