/* Reads or adds to an array at the places that an array of indices names.
 *
 * One loop runs over the array's axes with the indices' axes in place of the indexed one. Indices
 * count from 1, or back from -1. A bad one touches nothing in the array, and is reported once.
 */
#pragma once

#include "core/fault.h"
#include "core/scalar.h"

typedef enum lm_indexed_job {
  LM_INDEXED_CHECK, /* only reports; the loop is over the indices alone */
  LM_INDEXED_TAKE,  /* values = array[indices], and 0 for a bad index */
  LM_INDEXED_ADD,   /* array[indices] += values, in any order */
} lm_indexed_job;

typedef enum lm_index_type {
  LM_INDEX_I8,
  LM_INDEX_U8,
  LM_INDEX_I32,
  LM_INDEX_U32,
  LM_INDEX_I64
} lm_index_type;

/* A place in each operand, or a step in each, in elements. */
typedef struct lm_indexed_offsets {
  int64_t array, indices, values;
} lm_indexed_offsets;

/* What is written overlaps nothing else. */
typedef struct lm_indexed_operands {
  char *array, *values;
  const char *indices;
  lm_index_type index_type;
  int32_t ndim; /* of the loop, merged; never 0 */
  int64_t extents[LM_MAX_AXES];
  lm_indexed_offsets strides[LM_MAX_AXES];
  int64_t count;                    /* the loop's steps; at least 1 */
  int64_t index_count, inner_count; /* the indices, and the steps in a row that use the same one */
  int64_t axis_extent, axis_stride; /* the array's indexed axis */
  lm_reporter reporter;
} lm_indexed_operands;

LM_INLINE lm_indexed_offsets lm_indexed_locate(const lm_indexed_operands *on, int64_t step) {
  lm_indexed_offsets at = {0, 0, 0};
#ifdef __CUDACC_RTC__
#pragma unroll 1
#endif
  for (int axis = on->ndim - 1; axis >= 0; axis--) {
    int64_t outer = axis > 0 ? step / on->extents[axis] : 0;
    int64_t place = step - outer * on->extents[axis];
    at.array += place * on->strides[axis].array;
    at.indices += place * on->strides[axis].indices;
    at.values += place * on->strides[axis].values;
    step = outer;
  }
  return at;
}

LM_INLINE int64_t lm_indexed_read(const lm_indexed_operands *on, int64_t offset) {
  if (on->index_type == LM_INDEX_I64) return ((const lm_i64 *)on->indices)[offset];
  if (on->index_type == LM_INDEX_I32) return ((const lm_i32 *)on->indices)[offset];
  if (on->index_type == LM_INDEX_U32) return ((const lm_u32 *)on->indices)[offset];
  if (on->index_type == LM_INDEX_U8) return ((const lm_u8 *)on->indices)[offset];
  return ((const lm_i8 *)on->indices)[offset];
}

/* The place that an index names on an axis, counted from 0; negative if it is out of range. */
LM_INLINE int64_t lm_index_place(int64_t index, int64_t extent) {
  return index < 0 ? extent + index : index <= extent ? index - 1 : -1;
}

/* Reports the bad index of this step, if the step is the first to use it. */
LM_INLINE void lm_indexed_report(const lm_indexed_operands *on, int64_t step) {
  int64_t entry = step / on->inner_count;
  if (entry * on->inner_count == step && entry < on->index_count)
    lm_report(&on->reporter, entry, LM_FAULT_BAD_INDEX, 0);
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

/* Each row is a type that ADD takes, the type of its components, and how many it has. Integers are
 * added as unsigned ones, which wrap. */
#define LM_INDEXED_TYPES(X)                                                                        \
  X(LM_U32, uint32_t, 1)                                                                           \
  X(LM_I64, uint64_t, 1)                                                                           \
  X(LM_F32, float, 1)                                                                              \
  X(LM_F64, double, 1)                                                                             \
  X(LM_C64, float, 2)                                                                              \
  X(LM_C128, double, 2)

typedef struct lm_indexed_command {
  lm_command base;
  lm_indexed_job job;
  lm_dtype dtype; /* ADD */
  int64_t size;   /* TAKE: the bytes of an element, a power of two up to 16 */
  lm_indexed_operands on;
} lm_indexed_command;
#endif
