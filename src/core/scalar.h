/* Element types and their arithmetic, for the host and for kernels.
 *
 * Each function exists as lm_<name>_<type> for f32, f64, c64 and c128. Typed code is written once:
 * it defines LM_TYPE as one of those names and uses LM_T, LM_REAL and LM_FN(name).
 */
#pragma once

#include "core/portable.h"

typedef float lm_f32;
typedef double lm_f64;
typedef int8_t lm_i8;
typedef uint8_t lm_u8;
typedef int32_t lm_i32;
typedef uint32_t lm_u32;
typedef int64_t lm_i64;
typedef uint8_t lm_bool; /* 0 or 1 */
typedef struct lm_f16 {
  uint16_t bits;
} lm_f16;
typedef struct lm_bf16 {
  uint16_t bits;
} lm_bf16;

/* Kernels move a complex number in one access. The host must accept userdata's 8-byte alignment. */
#ifdef __CUDACC_RTC__
#define LM_DEVICE_ALIGN(bytes) __align__(bytes)
#else
#define LM_DEVICE_ALIGN(bytes)
#endif
typedef struct LM_DEVICE_ALIGN(8) lm_c64 {
  float re, im;
} lm_c64;
typedef struct LM_DEVICE_ALIGN(16) lm_c128 {
  double re, im;
} lm_c128;

#define LM_T LM_PASTE(lm_, LM_TYPE)
#define LM_REAL LM_PASTE(LM_T, _real)
#define LM_FN(name) LM_PASTE(lm_##name##_, LM_TYPE)

/* `f` is the suffix of the C library's functions for R. abs1 is BLAS's |re| + |im|. */
#define LM_DEFINE_REAL(t, R, f)                                                                    \
  typedef R lm_##t##_real;                                                                         \
  LM_INLINE R lm_make_##t(R re, R im) { return (void)im, re; }                                     \
  LM_INLINE R lm_real_##t(R a) { return a; }                                                       \
  LM_INLINE R lm_imag_##t(R a) { return (void)a, 0; }                                              \
  LM_INLINE R lm_conj_##t(R a) { return a; }                                                       \
  LM_INLINE R lm_neg_##t(R a) { return -a; }                                                       \
  LM_INLINE R lm_add_##t(R a, R b) { return a + b; }                                               \
  LM_INLINE R lm_sub_##t(R a, R b) { return a - b; }                                               \
  LM_INLINE R lm_mul_##t(R a, R b) { return a * b; }                                               \
  LM_INLINE R lm_div_##t(R a, R b) { return a / b; }                                               \
  LM_INLINE R lm_scale_##t(R a, R factor) { return a * factor; }                                   \
  LM_INLINE R lm_add_product_##t(R sum, R a, R b) { return sum + a * b; }                          \
  LM_INLINE R lm_sub_product_##t(R sum, R a, R b) { return sum - a * b; }                          \
  LM_INLINE R lm_abs_##t(R a) { return fabs##f(a); }                                               \
  LM_INLINE R lm_abs1_##t(R a) { return fabs##f(a); }                                              \
  LM_INLINE bool lm_is_zero_##t(R a) { return a == 0; }                                            \
  LM_INLINE bool lm_is_finite_##t(R a) { return fabs##f(a) < (R)INFINITY; }

/* Division is Smith's, which does not overflow on the way to a quotient that is in range. */
#define LM_DEFINE_COMPLEX(t, R, f)                                                                 \
  typedef R lm_##t##_real;                                                                         \
  LM_INLINE lm_##t lm_make_##t(R re, R im) {                                                       \
    lm_##t z = {re, im};                                                                           \
    return z;                                                                                      \
  }                                                                                                \
  LM_INLINE R lm_real_##t(lm_##t a) { return a.re; }                                               \
  LM_INLINE R lm_imag_##t(lm_##t a) { return a.im; }                                               \
  LM_INLINE lm_##t lm_conj_##t(lm_##t a) { return lm_make_##t(a.re, -a.im); }                      \
  LM_INLINE lm_##t lm_neg_##t(lm_##t a) { return lm_make_##t(-a.re, -a.im); }                      \
  LM_INLINE lm_##t lm_add_##t(lm_##t a, lm_##t b) {                                                \
    return lm_make_##t(a.re + b.re, a.im + b.im);                                                  \
  }                                                                                                \
  LM_INLINE lm_##t lm_sub_##t(lm_##t a, lm_##t b) {                                                \
    return lm_make_##t(a.re - b.re, a.im - b.im);                                                  \
  }                                                                                                \
  LM_INLINE lm_##t lm_mul_##t(lm_##t a, lm_##t b) {                                                \
    return lm_make_##t(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);                      \
  }                                                                                                \
  LM_INLINE lm_##t lm_div_##t(lm_##t a, lm_##t b) {                                                \
    if (b.im == 0) return lm_make_##t(a.re / b.re, a.im / b.re);                                   \
    if (fabs##f(b.re) >= fabs##f(b.im)) {                                                          \
      R ratio = b.im / b.re, size = b.re + b.im * ratio;                                           \
      return lm_make_##t((a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size);              \
    }                                                                                              \
    R ratio = b.re / b.im, size = b.re * ratio + b.im;                                             \
    return lm_make_##t((a.re * ratio + a.im) / size, (a.im * ratio - a.re) / size);                \
  }                                                                                                \
  LM_INLINE lm_##t lm_scale_##t(lm_##t a, R factor) {                                              \
    return lm_make_##t(a.re * factor, a.im * factor);                                              \
  }                                                                                                \
  LM_INLINE lm_##t lm_add_product_##t(lm_##t sum, lm_##t a, lm_##t b) {                            \
    return lm_make_##t(sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re);    \
  }                                                                                                \
  LM_INLINE lm_##t lm_sub_product_##t(lm_##t sum, lm_##t a, lm_##t b) {                            \
    return lm_make_##t(sum.re - a.re * b.re + a.im * b.im, sum.im - a.re * b.im - a.im * b.re);    \
  }                                                                                                \
  LM_INLINE R lm_abs_##t(lm_##t a) { return hypot##f(a.re, a.im); }                                \
  LM_INLINE R lm_abs1_##t(lm_##t a) { return fabs##f(a.re) + fabs##f(a.im); }                      \
  LM_INLINE bool lm_is_zero_##t(lm_##t a) { return a.re == 0 && a.im == 0; }                       \
  LM_INLINE bool lm_is_finite_##t(lm_##t a) {                                                      \
    return fabs##f(a.re) < (R)INFINITY && fabs##f(a.im) < (R)INFINITY;                             \
  }

LM_DEFINE_REAL(f32, float, f)
LM_DEFINE_REAL(f64, double, )
LM_DEFINE_COMPLEX(c64, float, f)
LM_DEFINE_COMPLEX(c128, double, )
