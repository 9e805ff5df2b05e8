/* Reductions: each result combines the terms of the elements along the reduced axes. */
#pragma once

#include "core/dtype.h"

/* How two partial results become one. The ARG kinds also keep the first place of the extreme. */
typedef enum lm_combine {
  LM_COMBINE_ADD,
  LM_COMBINE_MULTIPLY,
  LM_COMBINE_MIN,
  LM_COMBINE_MAX,
  LM_COMBINE_ARGMIN,
  LM_COMBINE_ARGMAX,
} lm_combine;

/* Each row: the reduction, its operands, how it combines, how many numbers a partial result holds
 * (0 for as many as an element has), and the rule in ops/reduce.c for its types. Terms and last
 * steps are in core/reduce_rules.h. ASUM and IAMAX measure an element by |re| + |im|. */
#define LM_REDUCTIONS(X)                                                                           \
  X(SUM, 1, ADD, 0, TOTAL)                                                                         \
  X(MEAN, 1, ADD, 0, FRACTION)                                                                     \
  X(PROD, 1, MULTIPLY, 0, TOTAL)                                                                   \
  X(MIN, 1, MIN, 0, ELEMENT)                                                                       \
  X(MAX, 1, MAX, 0, ELEMENT)                                                                       \
  X(ARGMIN, 1, ARGMIN, 0, PLACE)                                                                   \
  X(ARGMAX, 1, ARGMAX, 0, PLACE)                                                                   \
  X(ANY, 1, MAX, 1, TRUTH)                                                                         \
  X(ALL, 1, MIN, 1, TRUTH)                                                                         \
  X(NORM_1, 1, ADD, 1, SIZE)                                                                       \
  X(NORM_2, 1, ADD, 3, SIZE)                                                                       \
  X(NORM_INF, 1, MAX, 1, SIZE)                                                                     \
  X(ASUM, 1, ADD, 1, SIZE)                                                                         \
  X(IAMAX, 1, ARGMAX, 1, PLACE_OF_SIZE)                                                            \
  X(DOT, 2, ADD, 0, ELEMENT)                                                                       \
  X(DOT_UNCONJUGATED, 2, ADD, 0, ELEMENT)                                                          \
  X(ALLCLOSE, 2, MIN, 1, TRUTH_OF_SIZE)

typedef enum lm_reduction {
#define LM_ROW(NAME, operands, combine, parts, types) LM_REDUCE_##NAME,
  LM_REDUCTIONS(LM_ROW)
#undef LM_ROW
} lm_reduction;

/* Columns of the table, as expressions that fold for a constant reduction. */
#define LM_OPERANDS_IF(NAME, operands, combine, parts, types) of == LM_REDUCE_##NAME ? (operands):
#define LM_COMBINE_IF(NAME, operands, combine, parts, types)                                       \
  of == LM_REDUCE_##NAME ? LM_COMBINE_##combine:
#define LM_PARTS_IF(NAME, operands, combine, parts, types) of == LM_REDUCE_##NAME ? (parts):
#ifdef __CUDACC_RTC__
#define LM_CONSTANT constexpr LM_INLINE
#else
#define LM_CONSTANT LM_INLINE
#endif

LM_CONSTANT int lm_reduction_operands(lm_reduction of) { return LM_REDUCTIONS(LM_OPERANDS_IF) 0; }
LM_CONSTANT lm_combine lm_reduction_combine(lm_reduction of) {
  return LM_REDUCTIONS(LM_COMBINE_IF) LM_COMBINE_ADD;
}
LM_CONSTANT bool lm_reduction_has_place(lm_reduction of) {
  return lm_reduction_combine(of) >= LM_COMBINE_ARGMIN;
}
LM_CONSTANT int lm_reduction_parts(lm_reduction of, bool is_complex) {
  int parts = LM_REDUCTIONS(LM_PARTS_IF) 0;
  return parts ? parts : 1 + is_complex;
}

/* One number for each operand, in elements. */
typedef struct lm_offsets {
  int64_t x, y, out;
} lm_offsets;

/* Some axes of the operands, the fastest last. There is at least one. */
typedef struct lm_axes {
  int ndim;
  int64_t count; /* the product of the extents */
  int64_t extents[LM_MAX_AXES];
  lm_offsets strides[LM_MAX_AXES];
} lm_axes;

LM_INLINE lm_offsets lm_offsets_moved(lm_offsets from, lm_offsets stride, int64_t steps) {
  lm_offsets to = {from.x + steps * stride.x, from.y + steps * stride.y,
                   from.out + steps * stride.out};
  return to;
}

/* Where the element at a row-major place lies. */
LM_INLINE lm_offsets lm_axes_offsets(const lm_axes *axes, int64_t place) {
  lm_offsets offsets = {0, 0, 0};
#ifdef __CUDACC_RTC__
#pragma unroll 1
#endif
  for (int axis = axes->ndim - 1; axis > 0; axis--) {
    int64_t rest = place / axes->extents[axis];
    offsets = lm_offsets_moved(offsets, axes->strides[axis], place - rest * axes->extents[axis]);
    place = rest;
  }
  return lm_offsets_moved(offsets, axes->strides[0], place);
}

/* x and y are close if |x - y| <= absolute + relative |y|. */
typedef struct lm_tolerance {
  double relative, absolute;
  bool equal_nan;
} lm_tolerance;

/* A reduction of one operand has x again as y. `out` overlaps neither. */
typedef struct lm_reduce_operands {
  const char *x, *y;
  char *out;
  lm_axes kept;    /* at least one result */
  lm_axes reduced; /* may be empty; a place is counted in their row-major order */
  lm_tolerance tolerance;
} lm_reduce_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_reduce_types {
  lm_dtype x, y, out;
  lm_dtype work; /* i64, f32, f64, c64 or c128; complex if x or y is */
} lm_reduce_types;

typedef struct lm_reduce_command {
  lm_command base;
  lm_reduction reduction;
  lm_reduce_types types;
  lm_reduce_operands on;
} lm_reduce_command;

/* The type of a sum of such elements, and the type in which it is formed. */
LM_INLINE lm_dtype lm_total_dtype(lm_dtype dtype) { return dtype < LM_I64 ? LM_I64 : dtype; }
LM_INLINE lm_dtype lm_work_dtype(lm_dtype dtype) {
  return dtype == LM_F16 || dtype == LM_BF16 ? LM_F32 : lm_total_dtype(dtype);
}

/* How far a step moves through the inputs. An axis that moves nowhere sorts as the slowest. */
LM_INLINE int64_t lm_step_reach(lm_offsets stride) {
  int64_t reach = lm_max(lm_max(stride.x, -stride.x), lm_max(stride.y, -stride.y));
  return reach ? reach : INT64_MAX;
}

LM_INLINE lm_offsets lm_fastest_stride(const lm_axes *axes) {
  return axes->strides[axes->ndim - 1];
}
LM_INLINE int64_t lm_fastest_extent(const lm_axes *axes) { return axes->extents[axes->ndim - 1]; }

/* Whether neighbours in memory belong to different results, as in the column sums of a row-major
 * matrix. */
LM_INLINE bool lm_runs_across(const lm_reduce_operands *on) {
  return lm_step_reach(lm_fastest_stride(&on->kept)) <
         lm_step_reach(lm_fastest_stride(&on->reduced));
}
#endif
