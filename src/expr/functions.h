/* The integer and real functions behind the operator table, for the host and for kernels.
 *
 * Arithmetic happens in six working types: i32, i64, f32, f64, c64 and c128. Narrower integers and
 * bool work in i32, u32 in i64, and the half types in f32.
 */
#pragma once

#include "core/half.h"

/* The C library's function for LM_TYPE's components: LM_MATH(exp) is expf or exp. */
#define LM_MATH(name) LM_PASTE(LM_PASTE(LM_MATH_, LM_TYPE), _NAME)(name)
#define LM_MATH_f32_NAME(name) name##f
#define LM_MATH_c64_NAME(name) name##f
#define LM_MATH_f64_NAME(name) name
#define LM_MATH_c128_NAME(name) name

#define LM_PI ((LM_REAL)3.14159265358979323846)
#define LM_LN2 ((LM_REAL)0.69314718055994530942)
#define LM_LN10 ((LM_REAL)2.30258509299404568402)

/* For a long function, which an unrolled kernel should hold once. */
#ifdef __CUDACC_RTC__
#define LM_OUTLINE static __device__ __noinline__
#else
#define LM_OUTLINE static __attribute__((unused))
#endif

/* Results wrap around. Dividing by zero gives 0, and a negative power is truncated toward zero. */
#define LM_DEFINE_INTEGER_FUNCTIONS(t, T, U)                                                       \
  typedef T lm_##t##_real;                                                                         \
  LM_INLINE T lm_add_##t(T a, T b) { return (T)((U)a + (U)b); }                                    \
  LM_INLINE T lm_sub_##t(T a, T b) { return (T)((U)a - (U)b); }                                    \
  LM_INLINE T lm_mul_##t(T a, T b) { return (T)((U)a * (U)b); }                                    \
  LM_INLINE T lm_minimum_##t(T a, T b) { return a < b ? a : b; }                                   \
  LM_INLINE T lm_maximum_##t(T a, T b) { return a > b ? a : b; }                                   \
  LM_INLINE T lm_clip_##t(T a, T b, T c) { return lm_minimum_##t(lm_maximum_##t(a, b), c); }       \
  LM_INLINE T lm_lshift_##t(T a, T b) { return (U)b < 8 * sizeof(T) ? (T)((U)a << b) : 0; }        \
  LM_INLINE T lm_rshift_##t(T a, T b) { return (U)b < 8 * sizeof(T) ? a >> b : -(T)(a < 0); }      \
  LM_INLINE T lm_fmod_##t(T a, T b) { return b == 0 || b == -1 ? 0 : a % b; }                      \
  LM_INLINE T lm_mod_##t(T a, T b) {                                                               \
    T rest = lm_fmod_##t(a, b);                                                                    \
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;                                   \
  }                                                                                                \
  LM_INLINE T lm_floor_divide_##t(T a, T b) {                                                      \
    if (b == 0 || b == -1) return lm_mul_##t(a, b);                                                \
    return a / b - (a % b != 0 && (a < 0) != (b < 0));                                             \
  }                                                                                                \
  LM_INLINE T lm_pow_##t(T a, T b) {                                                               \
    if (b < 0) return a != 1 && a != -1 ? 0 : b & 1 ? a : 1;                                       \
    T power = 1;                                                                                   \
    for (; b > 0; b >>= 1, a = lm_mul_##t(a, a))                                                   \
      if (b & 1) power = lm_mul_##t(power, a);                                                     \
    return power;                                                                                  \
  }

LM_DEFINE_INTEGER_FUNCTIONS(i32, int32_t, uint32_t)
LM_DEFINE_INTEGER_FUNCTIONS(i64, int64_t, uint64_t)

/* Small whole powers are products, which are quick, and exact where the result is representable. */
#define LM_DEFINE_REAL_FUNCTIONS(t, R, f)                                                          \
  LM_INLINE bool lm_is_infinite_##t(R a) { return fabs##f(a) == (R)INFINITY; }                     \
  LM_INLINE R lm_minimum_##t(R a, R b) { return (a < b) | (a != a) ? a : b; }                      \
  LM_INLINE R lm_maximum_##t(R a, R b) { return (a > b) | (a != a) ? a : b; }                      \
  LM_INLINE R lm_clip_##t(R a, R b, R c) {                                                         \
    R low = c < b ? c : b;                                                                         \
    return (b != b) | (c != c) ? b + c : a < low ? low : a > c ? c : a;                            \
  }                                                                                                \
  LM_OUTLINE R lm_mod_##t(R a, R b) {                                                              \
    R rest = fmod##f(a, b);                                                                        \
    return rest == 0 ? copysign##f((R)0, b) : (rest < 0) != (b < 0) ? rest + b : rest;             \
  }                                                                                                \
  LM_OUTLINE R lm_floor_divide_##t(R a, R b) {                                                     \
    if (b == 0) return a / b;                                                                      \
    R rest = fmod##f(a, b);                                                                        \
    R quotient = rint##f((a - rest) / b) - (R)(rest != 0 && (rest < 0) != (b < 0));                \
    return quotient == 0 ? copysign##f((R)0, a / b) : quotient;                                    \
  }                                                                                                \
  LM_INLINE R lm_logaddexp_##t(R a, R b) {                                                         \
    R gap = a == b ? 0 : fabs##f(a - b);                                                           \
    return lm_maximum_##t(a, b) + log1p##f(exp##f(-gap));                                          \
  }                                                                                                \
  LM_INLINE bool lm_is_small_power_##t(R b) { return (b >= -1) & (b < 8) & (b == trunc##f(b)); }   \
  LM_INLINE R lm_small_power_##t(R a, int n) {                                                     \
    R square = a * a;                                                                              \
    return n < 0 ? 1 / a : (n & 1 ? a : 1) * (n & 2 ? square : 1) * (n & 4 ? square * square : 1); \
  }                                                                                                \
  LM_OUTLINE R lm_any_power_##t(R a, R b) { return b == (R)0.5 ? sqrt##f(a) : pow##f(a, b); }      \
  LM_INLINE R lm_pow_##t(R a, R b) {                                                               \
    return lm_is_small_power_##t(b) ? lm_small_power_##t(a, (int)b) : lm_any_power_##t(a, b);      \
  }

LM_DEFINE_REAL_FUNCTIONS(f32, float, f)
LM_DEFINE_REAL_FUNCTIONS(f64, double, )
