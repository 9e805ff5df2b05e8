/* The loops that the tape interpreter is made of. All buffers are dense. */
#pragma once

#include "cpu/cpu.h"
#include "expr/operators.h"

/* Arithmetic runs on whole groups of this many elements. With no scalar remainder, an element's
 * bits do not depend on its place in the array. */
#define LM_LANES 16

/* result = op(operands), in one working type. `result` may be exactly an operand of its type. */
typedef void lm_loop(lm_op op, int groups, void *result, const void *const operands[]);
lm_loop lm_loop_i32, lm_loop_i64, lm_loop_f32, lm_loop_f64, lm_loop_c64, lm_loop_c128;

/* From the working type `from` to values of the type `to`, held in its working type. */
void lm_convert_groups(lm_dtype from, lm_dtype to, int groups, void *result, const void *source);

/* From `count` elements of a type to its working type, and back. */
void lm_widen_elements(lm_dtype dtype, int count, void *result, const void *source);
void lm_narrow_elements(lm_dtype dtype, int count, void *result, const void *source);

/* Defines an lm_loop for LM_TYPE from one of the three columns below. */
#define LM_DEFINE_LOOP(name, COLUMN)                                                               \
  void name(lm_op op, int groups, void *result, const void *const operands[]) {                    \
    const void *first = operands[0];                                                               \
    const LM_T *second = operands[1], *third = operands[2];                                        \
    int64_t count = (int64_t)groups * LM_LANES;                                                    \
    switch (op) {                                                                                  \
      LM_OPERATORS(COLUMN)                                                                         \
    default: break;                                                                                \
    }                                                                                              \
  }
#define LM_INTEGER_COLUMN(name, arity, rules, integers, reals, complexes)                          \
  LM_LOOP_CASE(name, arity, rules, integers, #integers)
#define LM_REAL_COLUMN(name, arity, rules, integers, reals, complexes)                             \
  LM_LOOP_CASE(name, arity, rules, reals, #reals)
#define LM_COMPLEX_COLUMN(name, arity, rules, integers, reals, complexes)                          \
  LM_LOOP_CASE(name, arity, rules, complexes, #complexes)

#ifdef __clang__
#define LM_INDEPENDENT
#else
#define LM_INDEPENDENT _Pragma("GCC ivdep")
#endif

#define LM_LOOP_CASE(name, arity, rules, form, text)                                               \
  case LM_OP_##name:                                                                               \
    if (__builtin_strcmp(text, "LM_NONE") == 0) break;                                             \
    LM_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                           \
      typedef LM_RESULT_TYPE(rules) result_type;                                                   \
      __attribute__((unused)) LM_FIRST_TYPE(rules) a = ((const LM_FIRST_TYPE(rules) *)first)[i];   \
      __attribute__((unused)) LM_T b = (arity) > 1 ? second[i] : (LM_T){0};                        \
      __attribute__((unused)) LM_T c = (arity) > 2 ? third[i] : (LM_T){0};                         \
      ((result_type *)result)[i] = (form);                                                         \
    }                                                                                              \
    break;
