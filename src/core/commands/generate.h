/* Fills a new array with values that depend only on each element's place in row-major order.
 *
 * Values are made in blocks of at most 16 bytes. A complex element is two values in a row.
 */
#pragma once

#include "core/half.h"
#include "core/random.h"
#include "core/walk.h"

/* Each row is a recipe, the type that it makes, and how many values are in a block. */
#define LM_RECIPES(X)                                                                              \
  X(uniform, f16, 8)                                                                               \
  X(uniform, bf16, 8)                                                                              \
  X(uniform, f32, 4)                                                                               \
  X(uniform, f64, 2)                                                                               \
  X(normal, f16, 4)                                                                                \
  X(normal, bf16, 4)                                                                               \
  X(normal, f32, 4)                                                                                \
  X(normal, f64, 2)                                                                                \
  X(sequence, i64, 2)                                                                              \
  X(sequence, f64, 2)

typedef struct lm_formula {
  lm_stream stream;         /* uniform and normal */
  double deviation;         /* normal */
  double first, step, last; /* sequence; `last` replaces the value at `last_place` in f64 */
  int64_t last_place;
} lm_formula;

/* Each lm_<recipe>_block_<type> writes the values of one block. */

#define LM_DEFINE_HALF_BLOCKS(t, digits)                                                           \
  LM_INLINE void lm_uniform_block_##t(const lm_formula *formula, int64_t block, lm_##t *values) {  \
    lm_random_block bits = lm_philox(formula->stream, (uint64_t)block);                            \
    for (int i = 0; i < 8; i++)                                                                    \
      values[i] = lm_narrow_##t(lm_uniform_float(bits.words[i / 2] << i % 2 * 16, digits));        \
  }                                                                                                \
  LM_INLINE void lm_normal_block_##t(const lm_formula *formula, int64_t block, lm_##t *values) {   \
    float wide[4];                                                                                 \
    lm_normal_block_f32(formula, block, wide);                                                     \
    for (int i = 0; i < 4; i++) values[i] = lm_narrow_##t(wide[i]);                                \
  }

LM_INLINE void lm_uniform_block_f32(const lm_formula *formula, int64_t block, float *values) {
  lm_random_block bits = lm_philox(formula->stream, (uint64_t)block);
  for (int i = 0; i < 4; i++) values[i] = lm_uniform_float(bits.words[i], LM_F32_DIGITS);
}

LM_INLINE void lm_uniform_block_f64(const lm_formula *formula, int64_t block, double *values) {
  lm_random_block bits = lm_philox(formula->stream, (uint64_t)block);
  values[0] = lm_uniform_double(bits.words[0], bits.words[1]);
  values[1] = lm_uniform_double(bits.words[2], bits.words[3]);
}

LM_INLINE void lm_normal_block_f32(const lm_formula *formula, int64_t block, float *values) {
  lm_random_block bits = lm_philox(formula->stream, (uint64_t)block);
  lm_normal_floats(bits.words[0], bits.words[1], values);
  lm_normal_floats(bits.words[2], bits.words[3], values + 2);
  for (int i = 0; i < 4; i++) values[i] *= (float)formula->deviation;
}

LM_INLINE void lm_normal_block_f64(const lm_formula *formula, int64_t block, double *values) {
  lm_random_block bits = lm_philox(formula->stream, (uint64_t)block);
  lm_normal_doubles(bits.words, values);
  for (int i = 0; i < 2; i++) values[i] *= formula->deviation;
}

LM_DEFINE_HALF_BLOCKS(f16, LM_F16_DIGITS)
LM_DEFINE_HALF_BLOCKS(bf16, LM_BF16_DIGITS)

LM_INLINE void lm_sequence_block_i64(const lm_formula *formula, int64_t block, int64_t *values) {
  for (int i = 0; i < 2; i++)
    values[i] = (int64_t)formula->first + (2 * block + i) * (int64_t)formula->step;
}

/* The product is rounded before the sum, as Lua would round it, on every device. */
LM_INLINE void lm_sequence_block_f64(const lm_formula *formula, int64_t block, double *values) {
  for (int i = 0; i < 2; i++) {
    int64_t place = 2 * block + i;
#ifdef __CUDACC_RTC__
    double distance = __dmul_rn((double)place, formula->step);
#else
    volatile double distance = (double)place * formula->step;
#endif
    values[i] = place == formula->last_place ? formula->last : formula->first + distance;
  }
}

typedef struct lm_generate_operands {
  lm_formula formula;
  char *target;  /* aligned to 16 bytes */
  lm_walk walk;  /* over elements */
  int64_t count; /* of values, at least 1 */
  int32_t parts; /* values in an element: 1, or 2 if it is complex */
  /* In a recording: the device's stream, which replaces the formula's and then moves on by one. */
  lm_stream *draw;
} lm_generate_operands;

/* Where value `place` goes, in values from the target's start. */
LM_INLINE int64_t lm_generated_offset(const lm_generate_operands *on, int64_t place) {
  int shift = on->parts - 1;
  return lm_walk_offset(&on->walk, place >> shift) * on->parts + (place & shift);
}

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef enum lm_recipe {
#define LM_RECIPE(recipe, type, count) lm_recipe_##recipe##_##type,
  LM_RECIPES(LM_RECIPE)
#undef LM_RECIPE
} lm_recipe;

typedef struct lm_generate_command {
  lm_command base;
  lm_recipe recipe;
  lm_generate_operands on;
} lm_generate_command;
#endif
