/* The vector loops of reductions. They work on lanes: partial results that lie side by side. */
#pragma once

#include "core/commands/reduce.h"

enum {
  LM_MOST_LANES = 512,
  LM_LEAF_ROWS = 32, /* taken in one after another, which bounds the rounding error */
};

/* Runs LOOP(dtype), which the caller defines, with the type as a constant. */
#define TYPE_CASE(NAME)                                                                            \
  case LM_##NAME:                                                                                  \
    LOOP(LM_##NAME);                                                                               \
    break
#define FOR_THE_TYPE(dtype)                                                                        \
  switch (dtype) {                                                                                 \
    TYPE_CASE(BOOL);                                                                               \
    TYPE_CASE(I8);                                                                                 \
    TYPE_CASE(U8);                                                                                 \
    TYPE_CASE(I32);                                                                                \
    TYPE_CASE(U32);                                                                                \
    TYPE_CASE(I64);                                                                                \
    TYPE_CASE(F16);                                                                                \
    TYPE_CASE(BF16);                                                                               \
    TYPE_CASE(F32);                                                                                \
    TYPE_CASE(F64);                                                                                \
    TYPE_CASE(C64);                                                                                \
    TYPE_CASE(C128);                                                                               \
  default: break;                                                                                  \
  }

/* Each part is an array of the working type's components. */
typedef struct lm_lanes {
  _Alignas(64) char parts[3][LM_MOST_LANES * sizeof(double)];
  int64_t places[LM_MOST_LANES];
} lm_lanes;

/* Elements in the working type, one for each of the first `count` lanes. */
typedef struct lm_terms {
  const void *x, *y;
  int count;
  int64_t place, place_step; /* lane j has the element at place + j place_step */
} lm_terms;

typedef struct lm_lane_loops {
  /* Converts `count` elements to the working type: neighbours, or those at `offsets` if given. */
  void (*gather)(lm_dtype dtype, bool to_complex, const void *source, const int64_t *offsets,
                 int count, void *target);
  void (*start)(const lm_reduce_command *command, lm_lanes *lanes, int count);
  void (*add)(const lm_reduce_command *command, lm_lanes *lanes, const lm_terms *terms);
  /* Merges lane `first + j` of `other` into lane j. They may be distinct lanes of one set. */
  void (*merge)(const lm_reduce_command *command, lm_lanes *lanes, const lm_lanes *other, int first,
                int count);
  void (*finish)(const lm_reduce_command *command, const lm_lanes *lanes, int count, void *out,
                 const int64_t *offsets);
} lm_lane_loops;

/* By the type of a component. */
extern const lm_lane_loops lm_lane_loops_i64, lm_lane_loops_f32, lm_lane_loops_f64;
const lm_lane_loops *lm_lane_loops_for(lm_dtype work);

/* How many lanes share the `count` places of one result. */
int lm_row_width(int64_t count);
