#include "cpu/loops.h"

/* glibc has vector forms of these in libmvec. Its header says so only under -ffast-math, which
 * would give up NaN and infinity; the functions themselves handle both. */
#if defined(__x86_64__) && !defined(__clang__) && __GLIBC_MINOR__ >= 35
#define VECTOR_FORMS(name) __attribute__((simd("notinbranch"))) __typeof__(name) name;
#define BOTH(name) VECTOR_FORMS(name) VECTOR_FORMS(name##f)
// clang-format off
BOTH(exp) BOTH(exp2) BOTH(expm1) BOTH(log) BOTH(log2) BOTH(log10) BOTH(log1p) BOTH(pow) BOTH(cbrt)
BOTH(sin) BOTH(cos) BOTH(tan) BOTH(asin) BOTH(acos) BOTH(atan) BOTH(atan2) BOTH(hypot)
BOTH(sinh) BOTH(cosh) BOTH(tanh) BOTH(asinh) BOTH(acosh) BOTH(atanh) BOTH(erf) BOTH(erfc)
// clang-format on
#endif

#include "expr/functions.h"

/* The table's `pow` branches on each exponent, and so does not vectorise. This takes the same
 * branches for a group at a time, which nearly always has one exponent. */
#define DEFINE_POWER(name)                                                                         \
  LM_VECTORISED static void name(int groups, LM_T *result, const LM_T *a, const LM_T *b) {         \
    for (; groups > 0; groups--, result += LM_LANES, a += LM_LANES, b += LM_LANES) {               \
      LM_T exponent = b[0], powers[LM_LANES];                                                      \
      int differing = 0, special = 0;                                                              \
      FOR_LANES differing |= b[i] != exponent, special |= IS_SPECIAL(b[i]);                        \
      if (!differing && exponent == 2) {                                                           \
        FOR_LANES powers[i] = a[i] * a[i];                                                         \
      } else if (!differing && exponent == (LM_T)0.5) {                                            \
        FOR_LANES powers[i] = LM_MATH(sqrt)(a[i]);                                                 \
      } else if (!differing && LM_FN(is_small_power)(exponent)) {                                  \
        FOR_LANES powers[i] = LM_FN(small_power)(a[i], (int)exponent);                             \
      } else {                                                                                     \
        FOR_LANES powers[i] = LM_MATH(pow)(a[i], b[i]);                                            \
        for (int i = 0; special && i < LM_LANES; i++)                                              \
          if (IS_SPECIAL(b[i])) powers[i] = LM_FN(pow)(a[i], b[i]);                                \
      }                                                                                            \
      memcpy(result, powers, sizeof powers);                                                       \
    }                                                                                              \
  }
#define IS_SPECIAL(b) (((b) == (LM_T)0.5) | LM_FN(is_small_power)(b))
#define FOR_LANES _Pragma("GCC unroll 1") for (int i = 0; i < LM_LANES; i++)

#define LM_TYPE f32
            LM_VECTORISED static LM_DEFINE_LOOP(loop_f32, LM_REAL_COLUMN);
DEFINE_POWER(power_f32)
#undef LM_TYPE

#define LM_TYPE f64
LM_VECTORISED static LM_DEFINE_LOOP(loop_f64, LM_REAL_COLUMN);
DEFINE_POWER(power_f64)
#undef LM_TYPE

void lm_loop_f32(lm_op op, int groups, void *result, const void *const operands[]) {
  if (op == LM_OP_pow)
    power_f32(groups, result, operands[0], operands[1]);
  else
    loop_f32(op, groups, result, operands);
}

void lm_loop_f64(lm_op op, int groups, void *result, const void *const operands[]) {
  if (op == LM_OP_pow)
    power_f64(groups, result, operands[0], operands[1]);
  else
    loop_f64(op, groups, result, operands);
}
