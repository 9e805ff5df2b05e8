/* The lm_lane_loops for components of the type LM_PART_TYPE. */
#pragma once

#include "core/reduce_rules.h"
#include "cpu/cpu.h"
#include "cpu/reduce.h"

LM_INLINE lm_partial get(lm_rule rule, const lm_lanes *lanes, int lane) {
  lm_partial partial = {{0}, 0};
  for (int i = 0; i < lm_reduction_parts(rule.reduction, rule.is_complex); i++)
    partial.parts[i] = ((const lm_part *)lanes->parts[i])[lane];
  if (lm_reduction_has_place(rule.reduction)) partial.place = lanes->places[lane];
  return partial;
}

LM_INLINE void put(lm_rule rule, lm_lanes *lanes, int lane, lm_partial partial) {
  for (int i = 0; i < lm_reduction_parts(rule.reduction, rule.is_complex); i++)
    ((lm_part *)lanes->parts[i])[lane] = partial.parts[i];
  if (lm_reduction_has_place(rule.reduction)) lanes->places[lane] = partial.place;
}

LM_INLINE lm_rule rule_of(const lm_reduce_command *command) {
  return (lm_rule){command->reduction, lm_dtype_is_complex(command->types.work)};
}

/* Runs LOOP(rule), which the caller defines, with the command's rule as a constant. */
#define CASE(NAME, operands, combine, parts, types)                                                \
  case LM_REDUCE_##NAME:                                                                           \
    if (!LM_PART_IS_INTEGER && rule_of(command).is_complex)                                        \
      LOOP(((lm_rule){LM_REDUCE_##NAME, true}));                                                   \
    else                                                                                           \
      LOOP(((lm_rule){LM_REDUCE_##NAME, false}));                                                  \
    break;
#define FOR_THE_RULE                                                                               \
  switch (command->reduction) { LM_REDUCTIONS(CASE) }

LM_INLINE void gather_from(lm_dtype dtype, bool to_complex, const void *source,
                           const int64_t *offsets, int count, lm_part *restrict target) {
  if (!LM_PART_IS_INTEGER && to_complex) {
    for (int64_t i = 0; i < count; i++) {
      lm_element element = lm_element_load(dtype, source, offsets ? offsets[i] : i);
      target[2 * i] = element.re, target[2 * i + 1] = element.im;
    }
  } else if (offsets) {
    for (int i = 0; i < count; i++) target[i] = lm_element_load(dtype, source, offsets[i]).re;
  } else {
    for (int i = 0; i < count; i++) target[i] = lm_element_load(dtype, source, i).re;
  }
}

LM_VECTORISED static void gather(lm_dtype dtype, bool to_complex, const void *source,
                                 const int64_t *offsets, int count, void *target) {
#define LOOP(dtype) gather_from(dtype, to_complex, source, offsets, count, target)
  FOR_THE_TYPE(dtype)
#undef LOOP
}

static void start(const lm_reduce_command *command, lm_lanes *lanes, int count) {
  lm_rule rule = rule_of(command);
  lm_partial empty = lm_start(rule);
  for (int i = 0; i < lm_reduction_parts(rule.reduction, rule.is_complex); i++)
    for (int lane = 0; lane < count; lane++) ((lm_part *)lanes->parts[i])[lane] = empty.parts[i];
  if (lm_reduction_has_place(rule.reduction))
    for (int lane = 0; lane < count; lane++) lanes->places[lane] = empty.place;
}

LM_INLINE lm_element element_at(lm_rule rule, const lm_part *array, int64_t at) {
  return rule.is_complex ? (lm_element){array[2 * at], array[2 * at + 1]}
                         : (lm_element){array[at], 0};
}

LM_INLINE void add_by(lm_rule rule, lm_lanes *lanes, lm_terms terms, lm_tolerance tolerance) {
#pragma GCC ivdep
  for (int lane = 0; lane < terms.count; lane++, terms.place += terms.place_step) {
    lm_partial term = lm_term(rule, element_at(rule, terms.x, lane),
                              element_at(rule, terms.y, lane), terms.place, tolerance);
    put(rule, lanes, lane, lm_merge(rule, get(rule, lanes, lane), term));
  }
}

LM_VECTORISED static void add(const lm_reduce_command *command, lm_lanes *lanes,
                              const lm_terms *terms){
#define LOOP(rule) add_by(rule, lanes, *terms, command->on.tolerance)
    FOR_THE_RULE
#undef LOOP
}

LM_INLINE
    void merge_by(lm_rule rule, lm_lanes *lanes, const lm_lanes *other, int first, int count) {
#pragma GCC ivdep
  for (int lane = 0; lane < count; lane++)
    put(rule, lanes, lane, lm_merge(rule, get(rule, lanes, lane), get(rule, other, first + lane)));
}

LM_VECTORISED static void merge(const lm_reduce_command *command, lm_lanes *lanes,
                                const lm_lanes *other, int first, int count){
#define LOOP(rule) merge_by(rule, lanes, other, first, count)
    FOR_THE_RULE
#undef LOOP
}

LM_INLINE void finish_by(lm_rule rule, const lm_lanes *lanes, int count, int64_t terms,
                         lm_dtype dtype, void *out, const int64_t *offsets) {
  for (int lane = 0; lane < count; lane++)
    lm_finish(rule, get(rule, lanes, lane), terms, dtype, out, offsets[lane]);
}

static void finish(const lm_reduce_command *command, const lm_lanes *lanes, int count, void *out,
                   const int64_t *offsets) {
#define LOOP(rule)                                                                                 \
  finish_by(rule, lanes, count, command->on.reduced.count, command->types.out, out, offsets)
  FOR_THE_RULE
#undef LOOP
}

const lm_lane_loops LM_PASTE(lm_lane_loops_, LM_PART_TYPE) = {gather, start, add, merge, finish};
