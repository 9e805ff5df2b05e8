/* Conversions between element types, for the host and for kernels.
 *
 * lm_<type>_from_<working type> gives the nearest value of any type, held in that type's working
 * type. Integers wrap around into narrower ones. Reals are truncated toward zero and saturate, and
 * NaN becomes 0. A complex number converts only to bool and to complex types.
 */
#pragma once

#include "core/half.h"

/* Rounds to odd, so that a second rounding to 16 bits gives what a direct one would. */
LM_INLINE float lm_odd_float(double value) {
  float nearest = (float)value;
  uint32_t toward_zero = lm_float_bits(nearest) - (fabsf(nearest) > fabs(value));
  return nearest == value || value != value ? nearest : lm_bits_float(toward_zero | 1);
}

#define LM_WRAPPED(T, least, most) (T) a
/* `most` may round up to a power of two in a's type, which is then the first value out of range. */
#define LM_SATURATED(T, least, most)                                                               \
  (a != a ? (T)0 : a <= (least) ? (T)(least) : a >= (most) ? (T)(most) : (T)a)

#define LM_DEFINE_CONVERSIONS(s, INTEGER, single)                                                  \
  LM_INLINE lm_i32 lm_bool_from_##s(lm_##s a) { return a != 0; }                                   \
  LM_INLINE lm_i32 lm_i8_from_##s(lm_##s a) { return INTEGER(lm_i8, -128, 127); }                  \
  LM_INLINE lm_i32 lm_u8_from_##s(lm_##s a) { return INTEGER(lm_u8, 0, 255); }                     \
  LM_INLINE lm_i32 lm_i32_from_##s(lm_##s a) {                                                     \
    return INTEGER(lm_i32, -0x7fffffff - 1, 0x7fffffff);                                           \
  }                                                                                                \
  LM_INLINE lm_i64 lm_u32_from_##s(lm_##s a) { return INTEGER(lm_u32, 0, 0xffffffffu); }           \
  LM_INLINE lm_i64 lm_i64_from_##s(lm_##s a) {                                                     \
    return INTEGER(lm_i64, -0x7fffffffffffffff - 1, 0x7fffffffffffffff);                           \
  }                                                                                                \
  LM_INLINE float lm_f16_from_##s(lm_##s a) { return lm_widen_f16(lm_narrow_f16(single)); }        \
  LM_INLINE float lm_bf16_from_##s(lm_##s a) { return lm_widen_bf16(lm_narrow_bf16(single)); }     \
  LM_INLINE float lm_f32_from_##s(lm_##s a) { return (float)a; }                                   \
  LM_INLINE double lm_f64_from_##s(lm_##s a) { return (double)a; }                                 \
  LM_INLINE lm_c64 lm_c64_from_##s(lm_##s a) { return lm_make_c64((float)a, 0); }                  \
  LM_INLINE lm_c128 lm_c128_from_##s(lm_##s a) { return lm_make_c128((double)a, 0); }

#define LM_DEFINE_COMPLEX_CONVERSIONS(s)                                                           \
  LM_INLINE lm_i32 lm_bool_from_##s(lm_##s a) { return !lm_is_zero_##s(a); }                       \
  LM_INLINE lm_c64 lm_c64_from_##s(lm_##s a) { return lm_make_c64((float)a.re, (float)a.im); }     \
  LM_INLINE lm_c128 lm_c128_from_##s(lm_##s a) { return lm_make_c128(a.re, a.im); }

LM_DEFINE_CONVERSIONS(i32, LM_WRAPPED, lm_odd_float((double)a))
LM_DEFINE_CONVERSIONS(i64, LM_WRAPPED, lm_odd_float((double)a))
LM_DEFINE_CONVERSIONS(f32, LM_SATURATED, a)
LM_DEFINE_CONVERSIONS(f64, LM_SATURATED, lm_odd_float(a))
LM_DEFINE_COMPLEX_CONVERSIONS(c64)
LM_DEFINE_COMPLEX_CONVERSIONS(c128)

/* Between an element in memory and its working type; core/half.h has those of the half types. */
#define LM_DEFINE_WIDENING(t, W)                                                                   \
  LM_INLINE W lm_widen_##t(lm_##t a) { return a; }                                                 \
  LM_INLINE lm_##t lm_narrow_##t(W a) { return (lm_##t)a; }

LM_INLINE lm_i32 lm_widen_bool(lm_bool a) { return a != 0; }
LM_INLINE lm_bool lm_narrow_bool(lm_i32 a) { return (lm_bool)a; }
LM_DEFINE_WIDENING(i8, lm_i32)
LM_DEFINE_WIDENING(u8, lm_i32)
LM_DEFINE_WIDENING(u32, lm_i64)
