/* The operator table. A new elementwise function is one row of it: the bindings, the type rules,
 * the CPU's loops and the GPU's source all follow from that row. */
#pragma once

#include "core/dtype.h"

/* How a row's types differ from the plain case, where operands are promoted to one type and the
 * result has that type. A row with no integer form takes integers to the least real type that holds
 * them, and a row with no real form takes integers only. */
enum {
  LM_PLAIN = 0,
  LM_NO_BOOL = 1,    /* refuses bool */
  LM_COUNTS = 2,     /* takes bool to i8 */
  LM_QUOTIENT = 4,   /* takes integers to f64 */
  LM_GIVES_REAL = 8, /* gives the real type of a complex one */
  LM_GIVES_BOOL = 16,
  LM_TAKES_BOOL = 32, /* each operand is first compared with zero */
  LM_SELECTS = 64,    /* the first operand is, and the others alone decide the type */
  LM_LOGICAL = LM_TAKES_BOOL | LM_GIVES_BOOL,
};

/* X(name, operands, rules, for integers, for reals, for complex numbers). The forms are expressions
 * in a, b and c that are both C and C++, over expr/functions.h; LM_NONE marks a missing one. */
// clang-format off
#define LM_OPERATORS(X)                                                                            \
  X(add, 2, LM_PLAIN, LM_FN(add)(a, b), a + b, LM_FN(add)(a, b))                                   \
  X(sub, 2, LM_NO_BOOL, LM_FN(sub)(a, b), a - b, LM_FN(sub)(a, b))                                 \
  X(mul, 2, LM_PLAIN, LM_FN(mul)(a, b), a * b, LM_FN(mul)(a, b))                                   \
  X(div, 2, LM_QUOTIENT, LM_NONE, a / b, LM_FN(div)(a, b))                                         \
  X(mod, 2, LM_COUNTS, LM_FN(mod)(a, b), LM_FN(mod)(a, b), LM_NONE)                                \
  X(pow, 2, LM_COUNTS, LM_FN(pow)(a, b), LM_FN(pow)(a, b), LM_FN(pow)(a, b))                       \
  X(neg, 1, LM_NO_BOOL, LM_FN(sub)(0, a), -a, LM_FN(neg)(a))                                       \
  X(floor_divide, 2, LM_COUNTS, LM_FN(floor_divide)(a, b), LM_FN(floor_divide)(a, b), LM_NONE)     \
  X(fmod, 2, LM_COUNTS, LM_FN(fmod)(a, b), LM_MATH(fmod)(a, b), LM_NONE)                           \
  X(square, 1, LM_COUNTS, LM_FN(mul)(a, a), a * a, LM_FN(mul)(a, a))                               \
  X(reciprocal, 1, LM_QUOTIENT, LM_NONE, 1 / a, LM_FN(div)(LM_FN(make)(1, 0), a))                  \
  X(abs, 1, LM_GIVES_REAL, a < 0 ? LM_FN(sub)(0, a) : a, LM_FN(abs)(a), LM_FN(abs)(a))             \
  X(sign, 1, LM_NO_BOOL, (a > 0) - (a < 0), a > 0 ? 1 : a < 0 ? -1 : a, LM_FN(sign)(a))            \
  X(copysign, 2, LM_PLAIN, LM_NONE, LM_MATH(copysign)(a, b), LM_NONE)                              \
  X(conj, 1, LM_PLAIN, a, a, LM_FN(conj)(a))                                                       \
  X(real, 1, LM_GIVES_REAL, a, a, a.re)                                                            \
  X(imag, 1, LM_GIVES_REAL, 0, 0, a.im)                                                            \
  X(angle, 1, LM_GIVES_REAL, LM_NONE, LM_MATH(atan2)((LM_REAL)0, a), LM_MATH(atan2)(a.im, a.re))   \
  X(sqrt, 1, LM_PLAIN, LM_NONE, LM_MATH(sqrt)(a), LM_FN(sqrt)(a))                                  \
  X(cbrt, 1, LM_PLAIN, LM_NONE, LM_MATH(cbrt)(a), LM_NONE)                                         \
  X(hypot, 2, LM_PLAIN, LM_NONE, LM_MATH(hypot)(a, b), LM_NONE)                                    \
  X(exp, 1, LM_PLAIN, LM_NONE, LM_MATH(exp)(a), LM_FN(exp)(a))                                     \
  X(exp2, 1, LM_PLAIN, LM_NONE, LM_MATH(exp2)(a), LM_FN(exp)(LM_FN(scale)(a, LM_LN2)))             \
  X(expm1, 1, LM_PLAIN, LM_NONE, LM_MATH(expm1)(a), LM_FN(expm1)(a))                               \
  X(log, 1, LM_PLAIN, LM_NONE, LM_MATH(log)(a), LM_FN(log)(a))                                     \
  X(log2, 1, LM_PLAIN, LM_NONE, LM_MATH(log2)(a), LM_FN(scale)(LM_FN(log)(a), 1 / LM_LN2))         \
  X(log10, 1, LM_PLAIN, LM_NONE, LM_MATH(log10)(a), LM_FN(scale)(LM_FN(log)(a), 1 / LM_LN10))      \
  X(log1p, 1, LM_PLAIN, LM_NONE, LM_MATH(log1p)(a), LM_FN(log1p)(a))                               \
  X(logaddexp, 2, LM_PLAIN, LM_NONE, LM_FN(logaddexp)(a, b), LM_NONE)                              \
  X(sin, 1, LM_PLAIN, LM_NONE, LM_MATH(sin)(a), LM_FN(sin)(a))                                     \
  X(cos, 1, LM_PLAIN, LM_NONE, LM_MATH(cos)(a), LM_FN(cos)(a))                                     \
  X(tan, 1, LM_PLAIN, LM_NONE, LM_MATH(tan)(a), LM_FN(tan)(a))                                     \
  X(asin, 1, LM_PLAIN, LM_NONE, LM_MATH(asin)(a), LM_FN(asin)(a))                                  \
  X(acos, 1, LM_PLAIN, LM_NONE, LM_MATH(acos)(a), LM_FN(acos)(a))                                  \
  X(atan, 1, LM_PLAIN, LM_NONE, LM_MATH(atan)(a), LM_FN(atan)(a))                                  \
  X(atan2, 2, LM_PLAIN, LM_NONE, LM_MATH(atan2)(a, b), LM_NONE)                                    \
  X(sinh, 1, LM_PLAIN, LM_NONE, LM_MATH(sinh)(a), LM_FN(sinh)(a))                                  \
  X(cosh, 1, LM_PLAIN, LM_NONE, LM_MATH(cosh)(a), LM_FN(cosh)(a))                                  \
  X(tanh, 1, LM_PLAIN, LM_NONE, LM_MATH(tanh)(a), LM_FN(tanh)(a))                                  \
  X(asinh, 1, LM_PLAIN, LM_NONE, LM_MATH(asinh)(a), LM_FN(asinh)(a))                               \
  X(acosh, 1, LM_PLAIN, LM_NONE, LM_MATH(acosh)(a), LM_FN(acosh)(a))                               \
  X(atanh, 1, LM_PLAIN, LM_NONE, LM_MATH(atanh)(a), LM_FN(atanh)(a))                               \
  X(deg2rad, 1, LM_PLAIN, LM_NONE, a * (LM_PI / 180), LM_NONE)                                     \
  X(rad2deg, 1, LM_PLAIN, LM_NONE, a * (180 / LM_PI), LM_NONE)                                     \
  X(erf, 1, LM_PLAIN, LM_NONE, LM_MATH(erf)(a), LM_NONE)                                           \
  X(erfc, 1, LM_PLAIN, LM_NONE, LM_MATH(erfc)(a), LM_NONE)                                         \
  X(floor, 1, LM_PLAIN, a, LM_MATH(floor)(a), LM_NONE)                                             \
  X(ceil, 1, LM_PLAIN, a, LM_MATH(ceil)(a), LM_NONE)                                               \
  X(trunc, 1, LM_PLAIN, a, LM_MATH(trunc)(a), LM_NONE)                                             \
  X(round, 1, LM_PLAIN, a, LM_MATH(rint)(a), LM_FN(round)(a))                                      \
  X(minimum, 2, LM_PLAIN, LM_FN(minimum)(a, b), LM_FN(minimum)(a, b), LM_NONE)                     \
  X(maximum, 2, LM_PLAIN, LM_FN(maximum)(a, b), LM_FN(maximum)(a, b), LM_NONE)                     \
  X(fmin, 2, LM_PLAIN, LM_FN(minimum)(a, b), a < b || b != b ? a : b, LM_NONE)                     \
  X(fmax, 2, LM_PLAIN, LM_FN(maximum)(a, b), a > b || b != b ? a : b, LM_NONE)                     \
  X(clip, 3, LM_PLAIN, LM_FN(clip)(a, b, c), LM_FN(clip)(a, b, c), LM_NONE)                        \
  X(where, 3, LM_SELECTS, a ? b : c, a ? b : c, a ? b : c)                                         \
  X(isnan, 1, LM_GIVES_BOOL, 0, a != a, a.re != a.re || a.im != a.im)                              \
  X(isinf, 1, LM_GIVES_BOOL, 0, LM_FN(is_infinite)(a), LM_FN(is_infinite)(a))                      \
  X(isfinite, 1, LM_GIVES_BOOL, 1, LM_FN(is_finite)(a), LM_FN(is_finite)(a))                       \
  X(signbit, 1, LM_GIVES_BOOL, a < 0, LM_MATH(copysign)((LM_REAL)1, a) < 0, LM_NONE)               \
  X(eq, 2, LM_GIVES_BOOL, a == b, a == b, a.re == b.re && a.im == b.im)                            \
  X(ne, 2, LM_GIVES_BOOL, a != b, a != b, a.re != b.re || a.im != b.im)                            \
  X(lt, 2, LM_GIVES_BOOL, a < b, a < b, LM_NONE)                                                   \
  X(le, 2, LM_GIVES_BOOL, a <= b, a <= b, LM_NONE)                                                 \
  X(gt, 2, LM_GIVES_BOOL, a > b, a > b, LM_NONE)                                                   \
  X(ge, 2, LM_GIVES_BOOL, a >= b, a >= b, LM_NONE)                                                 \
  X(land, 2, LM_LOGICAL, a & b, LM_NONE, LM_NONE)                                                  \
  X(lor, 2, LM_LOGICAL, a | b, LM_NONE, LM_NONE)                                                   \
  X(lxor, 2, LM_LOGICAL, a ^ b, LM_NONE, LM_NONE)                                                  \
  X(lnot, 1, LM_LOGICAL, a ^ 1, LM_NONE, LM_NONE)                                                  \
  X(band, 2, LM_PLAIN, a & b, LM_NONE, LM_NONE)                                                    \
  X(bor, 2, LM_PLAIN, a | b, LM_NONE, LM_NONE)                                                     \
  X(bxor, 2, LM_PLAIN, a ^ b, LM_NONE, LM_NONE)                                                    \
  X(bnot, 1, LM_NO_BOOL, ~a, LM_NONE, LM_NONE)                                                     \
  X(lshift, 2, LM_COUNTS, LM_FN(lshift)(a, b), LM_NONE, LM_NONE)                                   \
  X(rshift, 2, LM_COUNTS, LM_FN(rshift)(a, b), LM_NONE, LM_NONE)

typedef enum lm_op {
#define LM_OP_NAME(name, ...) LM_OP_##name,
  LM_OPERATORS(LM_OP_NAME)
#undef LM_OP_NAME
  LM_OPS,
  /* The steps of a tape that are not rows. */
  LM_OP_INPUT = LM_OPS,
  LM_OP_NUMBER,
  LM_OP_CONVERT,
} lm_op;
// clang-format on

#define LM_MAX_ARITY 3

typedef struct lm_operator {
  const char *name;
  int arity, rules;
  const char *forms[LM_KIND_COMPLEX + 1]; /* their source, by kind; NULL where there is none */
} lm_operator;

extern const lm_operator lm_operators[LM_OPS];

/* For C code that expands the forms, with LM_TYPE defined: the types of a row's first operand and
 * of its result. A missing form is a zero of the type that the code calls `result_type`. */
#define LM_EITHER_TYPE(test, yes, no) __typeof__(__builtin_choose_expr(test, (yes){0}, (no){0}))
#define LM_FIRST_TYPE(rules) LM_EITHER_TYPE((rules)&LM_SELECTS, lm_i32, LM_T)
#define LM_RESULT_TYPE(rules)                                                                      \
  LM_EITHER_TYPE((rules)&LM_GIVES_BOOL, lm_i32,                                                    \
                 LM_EITHER_TYPE((rules)&LM_GIVES_REAL, LM_REAL, LM_T))
#define LM_NONE ((result_type){0})
