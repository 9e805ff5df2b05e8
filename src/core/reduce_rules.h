/* The arithmetic of every reduction, for CPU loops and for kernels:
 *
 *   result = lm_finish(lm_merge(lm_start(), lm_merge(lm_term(x[0]), lm_term(x[1]) ...)))
 *
 * in any order and grouping. A file defines LM_PART_TYPE as i64, f32 or f64 before it includes
 * this one. It passes constants for rules and types, so that each function folds to one case.
 */
#pragma once

#include "core/commands/reduce.h"
#include "core/half.h"

typedef LM_PASTE(lm_, LM_PART_TYPE) lm_part;
#define LM_PART_IS_INTEGER ((lm_part)0.5 == 0)
#define LM_PART_IS_SINGLE (sizeof(lm_part) == sizeof(float))

typedef struct lm_rule {
  lm_reduction reduction;
  bool is_complex;
} lm_rule;

/* An element in the working type. `im` is 0 in a real one. */
typedef struct lm_element {
  lm_part re, im;
} lm_element;

/* A partial result. Only the first lm_reduction_parts parts count, and the place if it has one. */
typedef struct lm_partial {
  lm_part parts[3];
  int64_t place;
} lm_partial;

#define LM_NO_PLACE 0x7fffffffffffffff

/* --- Elements --- */

LM_INLINE lm_element lm_element_load(lm_dtype dtype, const void *array, int64_t at) {
  lm_element element = {0, 0};
  switch (dtype) {
  case LM_BOOL: element.re = ((const lm_bool *)array)[at] != 0; break;
  case LM_I8: element.re = (lm_part)((const lm_i8 *)array)[at]; break;
  case LM_U8: element.re = ((const lm_u8 *)array)[at]; break;
  case LM_I32: element.re = (lm_part)((const lm_i32 *)array)[at]; break;
  case LM_U32: element.re = (lm_part)((const lm_u32 *)array)[at]; break;
  case LM_I64: element.re = (lm_part)((const lm_i64 *)array)[at]; break;
  case LM_F16: element.re = (lm_part)lm_widen_f16(((const lm_f16 *)array)[at]); break;
  case LM_BF16: element.re = (lm_part)lm_widen_bf16(((const lm_bf16 *)array)[at]); break;
  case LM_F32: element.re = (lm_part)((const lm_f32 *)array)[at]; break;
  case LM_F64: element.re = (lm_part)((const lm_f64 *)array)[at]; break;
  case LM_C64:
    element.re = (lm_part)((const lm_c64 *)array)[at].re;
    element.im = (lm_part)((const lm_c64 *)array)[at].im;
    break;
  default:
    element.re = (lm_part)((const lm_c128 *)array)[at].re;
    element.im = (lm_part)((const lm_c128 *)array)[at].im;
    break;
  }
  return element;
}

/* Integers wrap around. */
LM_INLINE void lm_element_store(lm_dtype dtype, void *array, int64_t at, lm_element value) {
  switch (dtype) {
  case LM_BOOL: ((lm_bool *)array)[at] = value.re != 0; break;
  case LM_I8:
  case LM_U8: ((lm_u8 *)array)[at] = (lm_u8)value.re; break;
  case LM_I32:
  case LM_U32: ((lm_u32 *)array)[at] = (lm_u32)value.re; break;
  case LM_I64: ((lm_i64 *)array)[at] = (lm_i64)value.re; break;
  case LM_F16: ((lm_f16 *)array)[at] = lm_narrow_f16((float)value.re); break;
  case LM_BF16: ((lm_bf16 *)array)[at] = lm_narrow_bf16((float)value.re); break;
  case LM_F32: ((lm_f32 *)array)[at] = (lm_f32)value.re; break;
  case LM_F64: ((lm_f64 *)array)[at] = (lm_f64)value.re; break;
  case LM_C64: ((lm_c64 *)array)[at] = lm_make_c64((float)value.re, (float)value.im); break;
  default: ((lm_c128 *)array)[at] = lm_make_c128((double)value.re, (double)value.im); break;
  }
}

LM_INLINE lm_part lm_part_add(lm_part a, lm_part b) {
  return LM_PART_IS_INTEGER ? (lm_part)((uint64_t)a + (uint64_t)b) : a + b;
}

LM_INLINE lm_part lm_part_multiply(lm_part a, lm_part b) {
  return LM_PART_IS_INTEGER ? (lm_part)((uint64_t)a * (uint64_t)b) : a * b;
}

LM_INLINE lm_part lm_part_abs(lm_part a) {
  return LM_PART_IS_SINGLE ? (lm_part)fabsf((float)a) : (lm_part)fabs((double)a);
}

LM_INLINE lm_part lm_part_sqrt(lm_part a) {
  return LM_PART_IS_SINGLE ? (lm_part)sqrtf((float)a) : (lm_part)sqrt((double)a);
}

LM_INLINE lm_part lm_part_highest(void) {
  return LM_PART_IS_INTEGER ? (lm_part)0x7fffffffffffffff : (lm_part)INFINITY;
}

LM_INLINE lm_element lm_element_sum(lm_element a, lm_element b) {
  lm_element sum = {lm_part_add(a.re, b.re), lm_part_add(a.im, b.im)};
  return sum;
}

LM_INLINE lm_element lm_element_product(bool is_complex, lm_element a, lm_element b) {
  lm_element product = {lm_part_multiply(a.re, b.re), 0};
  if (is_complex) product.re -= a.im * b.im, product.im = a.re * b.im + a.im * b.re;
  return product;
}

LM_INLINE lm_part lm_element_modulus(bool is_complex, lm_element a) {
  if (!is_complex) return lm_part_abs(a.re);
  return LM_PART_IS_SINGLE ? (lm_part)hypotf((float)a.re, (float)a.im)
                           : (lm_part)hypot((double)a.re, (double)a.im);
}

/* Conditions here and below use & and |, which keep loops free of branches. */
LM_INLINE bool lm_part_is_nan(lm_part a) {
  return LM_PART_IS_SINGLE ? isnan((float)a) : isnan((double)a);
}
LM_INLINE bool lm_element_is_nan(lm_element a) {
  return lm_part_is_nan(a.re) | lm_part_is_nan(a.im);
}

LM_INLINE bool lm_elements_close(bool is_complex, lm_element x, lm_element y,
                                 lm_tolerance tolerance) {
  lm_element difference = {x.re - y.re, x.im - y.im};
  lm_part distance = lm_element_modulus(is_complex, difference);
  lm_part allowed =
      (lm_part)tolerance.absolute + (lm_part)tolerance.relative * lm_element_modulus(is_complex, y);
  return ((distance <= allowed) & (distance < lm_part_highest())) |
         ((x.re == y.re) & (x.im == y.im)) |
         (tolerance.equal_nan & lm_element_is_nan(x) & lm_element_is_nan(y));
}

/* --- The 2-norm, after Blue: squares of large, middling and small numbers are summed apart, the
 * first and last scaled, so that no square underflows and no sum of 2^52 of them overflows. --- */

#define LM_BY_PRECISION(f32, f64)                                                                  \
  ((lm_part)(LM_PART_IS_INTEGER ? 1 : LM_PART_IS_SINGLE ? (f32) : (f64)))
#define LM_LARGE_FROM LM_BY_PRECISION(0x1p30, 0x1p450)
#define LM_SMALL_BELOW LM_BY_PRECISION(0x1p-60, 0x1p-450)
#define LM_SCALE_DOWN LM_BY_PRECISION(0x1p-90, 0x1p-600)
#define LM_SCALE_UP LM_BY_PRECISION(0x1p90, 0x1p600)

/* LM_SCALE_UP to the power -1, 0 or 1. It is built from bits because a vectoriser, given a choice
 * of three constants, squares all three ways, and the square that underflows is slow. */
LM_INLINE lm_part lm_scale_by(int power) {
  if (LM_PART_IS_SINGLE) return (lm_part)lm_bits_float((uint32_t)(127 + 90 * power) << 23);
  uint64_t bits = (uint64_t)(1023 + 600 * power) << 52;
  double scale;
  memcpy(&scale, &bits, sizeof scale);
  return (lm_part)scale;
}

/* NaN counts as middling. */
LM_INLINE lm_partial lm_squares(bool is_complex, lm_element x) {
  lm_part re = lm_part_abs(x.re), im = lm_part_abs(x.im);
  lm_part size = is_complex & ((im > re) | lm_part_is_nan(im)) ? im : re;
  bool large = size >= LM_LARGE_FROM, small = size < LM_SMALL_BELOW;
  lm_part scale = lm_scale_by(small - large);
  lm_part square = (re * scale) * (re * scale);
  if (is_complex) square += (im * scale) * (im * scale);
  lm_partial term = {{large ? square : 0, large | small ? 0 : square, small ? square : 0}, 0};
  return term;
}

LM_INLINE lm_part lm_root_of_squares(lm_partial sums) {
  lm_part large = sums.parts[0], middling = sums.parts[1], small = sums.parts[2];
  if (large != 0)
    return lm_part_sqrt(large + middling * LM_SCALE_DOWN * LM_SCALE_DOWN) * LM_SCALE_UP;
  if (middling == 0) return lm_part_sqrt(small) * LM_SCALE_DOWN;
  return lm_part_sqrt(middling + small * LM_SCALE_DOWN * LM_SCALE_DOWN);
}

/* --- The rules --- */

LM_INLINE lm_partial lm_partial_of(lm_part re, lm_part im, int64_t place) {
  lm_partial partial = {{re, im, 0}, place};
  return partial;
}

/* The partial result of no elements. */
LM_INLINE lm_partial lm_start(lm_rule rule) {
  lm_part highest = lm_part_highest(), lowest = -highest - 1;
  if (rule.reduction == LM_REDUCE_ANY || rule.reduction == LM_REDUCE_NORM_INF) lowest = 0;
  switch (lm_reduction_combine(rule.reduction)) {
  case LM_COMBINE_ADD: return lm_partial_of(0, 0, 0);
  case LM_COMBINE_MULTIPLY: return lm_partial_of(1, 0, 0);
  case LM_COMBINE_MIN:
  case LM_COMBINE_ARGMIN: return lm_partial_of(highest, highest, LM_NO_PLACE);
  default: return lm_partial_of(lowest, lowest, LM_NO_PLACE);
  }
}

/* The partial result of the one element, or pair of elements, at `place`. */
LM_INLINE lm_partial lm_term(lm_rule rule, lm_element x, lm_element y, int64_t place,
                             lm_tolerance tolerance) {
  bool is_complex = rule.is_complex;
  switch (rule.reduction) {
  case LM_REDUCE_ANY:
  case LM_REDUCE_ALL: x.re = (x.re != 0) | (x.im != 0) ? 1 : 0; break;
  case LM_REDUCE_NORM_1:
  case LM_REDUCE_NORM_INF: x.re = lm_element_modulus(is_complex, x); break;
  case LM_REDUCE_NORM_2: return lm_squares(is_complex, x);
  case LM_REDUCE_ASUM:
  case LM_REDUCE_IAMAX: x.re = lm_part_abs(x.re) + lm_part_abs(x.im); break;
  case LM_REDUCE_DOT: x.im = -x.im, x = lm_element_product(is_complex, x, y); break;
  case LM_REDUCE_DOT_UNCONJUGATED: x = lm_element_product(is_complex, x, y); break;
  case LM_REDUCE_ALLCLOSE: x.re = lm_elements_close(is_complex, x, y, tolerance) ? 1 : 0; break;
  default: break;
  }
  return lm_partial_of(x.re, x.im, place);
}

LM_INLINE lm_element lm_partial_value(lm_rule rule, lm_partial partial) {
  bool has_im = lm_reduction_parts(rule.reduction, rule.is_complex) == 2;
  lm_element value = {partial.parts[0], has_im ? partial.parts[1] : 0};
  return value;
}

/* Whether a is strictly more extreme than b. NaN beats any number, and complex numbers are in
 * order of their real parts, then their imaginary parts. */
LM_INLINE bool lm_beats(bool seeks_max, lm_element a, lm_element b) {
  lm_element high = seeks_max ? a : b, low = seeks_max ? b : a;
  bool ahead = (high.re > low.re) | ((high.re == low.re) & (high.im > low.im));
  return (lm_element_is_nan(a) | ahead) & !lm_element_is_nan(b);
}

LM_INLINE lm_partial lm_merge(lm_rule rule, lm_partial a, lm_partial b) {
  lm_combine combine = lm_reduction_combine(rule.reduction);
  lm_element first = lm_partial_value(rule, a), second = lm_partial_value(rule, b);
  if (combine == LM_COMBINE_ADD) {
    for (int i = 0; i < 3; i++) a.parts[i] = lm_part_add(a.parts[i], b.parts[i]);
    return a;
  }
  if (combine == LM_COMBINE_MULTIPLY) {
    lm_element product = lm_element_product(rule.is_complex, first, second);
    return lm_partial_of(product.re, product.im, 0);
  }
  bool seeks_max = combine == LM_COMBINE_MAX || combine == LM_COMBINE_ARGMAX;
  bool takes = lm_beats(seeks_max, second, first);
  if (lm_reduction_has_place(rule.reduction))
    takes |= (b.place < a.place) & !lm_beats(seeks_max, first, second);
  return lm_partial_of(takes ? second.re : first.re, takes ? second.im : first.im,
                       takes ? b.place : a.place);
}

/* Stores the result for `count` elements. A place counts from 1, and is 0 if there were none. */
LM_INLINE void lm_finish(lm_rule rule, lm_partial total, int64_t count, lm_dtype dtype, void *out,
                         int64_t at) {
  lm_element value = lm_partial_value(rule, total);
  if (rule.reduction == LM_REDUCE_MEAN) value.re /= (lm_part)count, value.im /= (lm_part)count;
  if (rule.reduction == LM_REDUCE_NORM_2) value.re = lm_root_of_squares(total);
  if (lm_reduction_has_place(rule.reduction))
    ((int64_t *)out)[at] = count > 0 ? total.place + 1 : 0;
  else
    lm_element_store(dtype, out, at, value);
}
