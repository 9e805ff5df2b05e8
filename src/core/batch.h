/* The one description of a batch of matrices, which the host and kernels both read. */
#pragma once

#include "core/portable.h"

/* The members that a command visits, numbered in row-major order. Axes that every operand steps
 * through evenly are merged, so `ndim` is nearly always 1, and never 0. */
typedef struct lm_batch_shape {
  int64_t count;
  int64_t extents[LM_MAX_AXES];
  int32_t ndim;
} lm_batch_shape;

/* Where one operand's members are. Strides count elements; a batch stride of 0 shares a member.
 * A vector is a matrix of one column, and a number is a matrix of one element. */
typedef struct lm_batch {
  char *data;           /* the first member of a strided batch */
  char *const *members; /* or, for a list, each member's address, in device memory */
  const int32_t *sizes; /* each member's rows and columns; NULL when members fill the shape */
  int64_t row_stride, col_stride;
  int64_t strides[LM_MAX_AXES];
} lm_batch;

/* A command's optional operand is all zeros when it is left out. */
LM_INLINE bool lm_batch_given(const lm_batch *batch) { return batch->data || batch->members; }

/* The address of member `index`, counted from 0. */
LM_INLINE void *lm_batch_member(const lm_batch *batch, const lm_batch_shape *shape, int64_t index,
                                int64_t element_size) {
  if (batch->members) return batch->members[index];
  int64_t offset = 0;
#ifdef __CUDACC_RTC__
#pragma unroll 1
#endif
  for (int axis = shape->ndim - 1; axis > 0; axis--) {
    int64_t outer = index / shape->extents[axis];
    offset += (index - outer * shape->extents[axis]) * batch->strides[axis];
    index = outer;
  }
  return batch->data + (offset + index * batch->strides[0]) * element_size;
}

/* Whether all members are one and the same matrix. */
LM_INLINE bool lm_batch_shared(const lm_batch *batch, const lm_batch_shape *shape) {
  for (int axis = 0; axis < shape->ndim; axis++)
    if (batch->strides[axis] != 0 && shape->extents[axis] > 1) return false;
  return !batch->members || shape->count == 1;
}
