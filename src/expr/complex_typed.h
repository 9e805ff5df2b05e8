/* The body of expr/complex.h for one LM_TYPE. Branch cuts are C's, and the sign of a zero picks the
 * side. The square root and the inverse functions follow Kahan, "Branch cuts for complex elementary
 * functions". */

#define LM_Z LM_FN(make)
#define LM_SINGLE (sizeof(LM_REAL) == sizeof(float))
/* Below this, exp does not overflow. */
#define LM_EXP_LIMIT ((LM_REAL)(LM_SINGLE ? 88 : 709))
/* Between this and its reciprocal, squares neither overflow nor underflow. */
#define LM_LARGE ((LM_REAL)(LM_SINGLE ? 0x1p60 : 0x1p500))

LM_INLINE bool LM_FN(is_infinite)(LM_T z) {
  return LM_MATH(fabs)(z.re) == (LM_REAL)INFINITY || LM_MATH(fabs)(z.im) == (LM_REAL)INFINITY;
}

LM_INLINE LM_REAL LM_FN(larger_part)(LM_T z) {
  return LM_MATH(fmax)(LM_MATH(fabs)(z.re), LM_MATH(fabs)(z.im));
}

LM_INLINE LM_T LM_FN(times_i)(LM_T z) { return LM_Z(-z.im, z.re); }
LM_INLINE LM_T LM_FN(over_i)(LM_T z) { return LM_Z(z.im, -z.re); }
LM_INLINE LM_T LM_FN(round)(LM_T z) { return LM_Z(LM_MATH(rint)(z.re), LM_MATH(rint)(z.im)); }

LM_OUTLINE LM_T LM_FN(sign)(LM_T z) {
  LM_REAL size = LM_FN(abs)(z);
  return size == 0 ? z : LM_Z(z.re / size, z.im / size);
}

LM_OUTLINE LM_T LM_FN(sqrt)(LM_T z) {
  if (LM_FN(is_zero)(z)) return LM_Z(0, z.im);
  if (LM_MATH(fabs)(z.im) == (LM_REAL)INFINITY) return LM_Z((LM_REAL)INFINITY, z.im);
  LM_REAL larger = LM_FN(larger_part)(z);
  LM_REAL root_scale = (LM_REAL)(larger > LM_LARGE ? 0.5 : larger < 1 / LM_LARGE ? 0x1p30 : 1);
  LM_T scaled = LM_FN(scale)(z, root_scale * root_scale);
  LM_REAL major = LM_MATH(sqrt)((LM_MATH(fabs)(scaled.re) + LM_FN(abs)(scaled)) / 2) / root_scale;
  LM_REAL minor = z.im / (2 * major);
  if (z.re >= 0) return LM_Z(major, minor);
  return LM_Z(LM_MATH(fabs)(minor), LM_MATH(copysign)(major, z.im));
}

/* factor * exp(x), which may be in range when exp(x) is not. */
LM_INLINE LM_REAL LM_FN(times_exp)(LM_REAL factor, LM_REAL x) {
  LM_REAL root = LM_MATH(exp)(x / 2);
  return factor == 0 ? factor : factor * root * root;
}

LM_OUTLINE LM_T LM_FN(exp)(LM_T z) {
  LM_REAL cosine = LM_MATH(cos)(z.im), sine = LM_MATH(sin)(z.im);
  if (z.re > LM_EXP_LIMIT)
    return LM_Z(LM_FN(times_exp)(cosine, z.re), LM_FN(times_exp)(sine, z.re));
  LM_REAL size = LM_MATH(exp)(z.re);
  if (z.re == -(LM_REAL)INFINITY) return LM_Z(0, 0);
  return LM_Z(size * cosine, z.im == 0 ? z.im : size * sine);
}

LM_OUTLINE LM_T LM_FN(expm1)(LM_T z) {
  LM_T power = LM_FN(exp)(z);
  if (!(LM_MATH(fabs)(z.re) < 1)) return LM_Z(power.re - 1, power.im);
  LM_REAL half_sine = LM_MATH(sin)(z.im / 2), versine = 2 * half_sine * half_sine;
  return LM_Z(LM_MATH(expm1)(z.re) * (1 - versine) - versine, power.im);
}

LM_OUTLINE LM_T LM_FN(log)(LM_T z) {
  LM_REAL larger = LM_FN(larger_part)(z), angle = LM_MATH(atan2)(z.im, z.re);
  if (larger > LM_LARGE)
    return LM_Z(LM_MATH(log)(LM_FN(abs)(LM_FN(scale)(z, (LM_REAL)0.5))) + LM_LN2, angle);
  LM_REAL size = LM_FN(abs)(z);
  if (!(size > (LM_REAL)0.75 && size < (LM_REAL)1.5)) return LM_Z(LM_MATH(log)(size), angle);
  LM_REAL smaller = LM_MATH(fmin)(LM_MATH(fabs)(z.re), LM_MATH(fabs)(z.im));
  return LM_Z(LM_MATH(log1p)((larger - 1) * (larger + 1) + smaller * smaller) / 2, angle);
}

LM_OUTLINE LM_T LM_FN(log1p)(LM_T z) {
  LM_T logarithm = LM_FN(log)(LM_Z(1 + z.re, z.im));
  if (!(LM_FN(larger_part)(z) < (LM_REAL)0.5)) return logarithm;
  return LM_Z(LM_MATH(log1p)(z.re * (2 + z.re) + z.im * z.im) / 2, logarithm.im);
}

LM_INLINE LM_T LM_FN(whole_power)(LM_T z, int n) {
  LM_T power = z;
  for (int bit = 64; bit > 1; bit >>= 1) {
    if (n < bit) continue;
    power = LM_FN(mul)(power, power);
    if (n & bit >> 1) power = LM_FN(mul)(power, z);
  }
  return power;
}

LM_OUTLINE LM_T LM_FN(pow)(LM_T z, LM_T w) {
  if (LM_FN(is_zero)(w)) return LM_Z(1, 0);
  if (w.im == 0 && w.re == (LM_REAL)0.5) return LM_FN(sqrt)(z);
  if (w.im == 0 && LM_MATH(fabs)(w.re) < 128 && w.re == LM_MATH(trunc)(w.re)) {
    LM_T power = LM_FN(whole_power)(z, (int)LM_MATH(fabs)(w.re));
    return w.re > 0 ? power : LM_FN(div)(LM_Z(1, 0), power);
  }
  if (LM_FN(is_zero)(z)) return w.re > 0 ? LM_Z(0, 0) : LM_Z((LM_REAL)NAN, (LM_REAL)NAN);
  return LM_FN(exp)(LM_FN(mul)(w, LM_FN(log)(z)));
}

/* (sinh x * of_sinh, cosh x * of_cosh), from which sinh and cosh of x + iy are both made. */
LM_OUTLINE LM_T LM_FN(hyperbolic)(LM_REAL x, LM_REAL of_sinh, LM_REAL of_cosh) {
  LM_REAL size = LM_MATH(fabs)(x);
  if (!(size > LM_EXP_LIMIT)) return LM_Z(LM_MATH(sinh)(x) * of_sinh, LM_MATH(cosh)(x) * of_cosh);
  return LM_Z(LM_FN(times_exp)((x < 0 ? -of_sinh : of_sinh) / 2, size),
              LM_FN(times_exp)(of_cosh / 2, size));
}

LM_OUTLINE LM_T LM_FN(sinh)(LM_T z) {
  return LM_FN(hyperbolic)(z.re, LM_MATH(cos)(z.im), LM_MATH(sin)(z.im));
}

LM_OUTLINE LM_T LM_FN(cosh)(LM_T z) {
  LM_T swapped = LM_FN(hyperbolic)(z.re, LM_MATH(sin)(z.im), LM_MATH(cos)(z.im));
  return LM_Z(swapped.im, swapped.re);
}

LM_OUTLINE LM_T LM_FN(tanh)(LM_T z) {
  LM_REAL tangent = LM_MATH(tan)(z.im), secant2 = 1 + tangent * tangent;
  if (LM_MATH(fabs)(z.re) > 20)
    return LM_Z(LM_MATH(copysign)((LM_REAL)1, z.re),
                4 * tangent / secant2 * LM_MATH(exp)(-2 * LM_MATH(fabs)(z.re)));
  LM_REAL sine = LM_MATH(sinh)(z.re), divisor = 1 + secant2 * sine * sine;
  return LM_Z(secant2 * LM_MATH(sqrt)(1 + sine * sine) * sine / divisor, tangent / divisor);
}

LM_INLINE LM_T LM_FN(sin)(LM_T z) { return LM_FN(over_i)(LM_FN(sinh)(LM_FN(times_i)(z))); }
LM_INLINE LM_T LM_FN(cos)(LM_T z) { return LM_FN(cosh)(LM_FN(times_i)(z)); }
LM_INLINE LM_T LM_FN(tan)(LM_T z) { return LM_FN(over_i)(LM_FN(tanh)(LM_FN(times_i)(z))); }

LM_OUTLINE LM_T LM_FN(acosh)(LM_T z) {
  if (LM_FN(larger_part)(z) > LM_LARGE) return LM_FN(add)(LM_FN(log)(z), LM_Z(LM_LN2, -(LM_REAL)0));
  LM_T below = LM_FN(sqrt)(LM_Z(z.re - 1, z.im)), above = LM_FN(sqrt)(LM_Z(z.re + 1, z.im));
  return LM_Z(LM_MATH(asinh)(below.re * above.re + below.im * above.im),
              2 * LM_MATH(atan2)(below.im, above.re));
}

LM_INLINE LM_T LM_FN(acos)(LM_T z) {
  LM_T w = LM_FN(acosh)(z);
  return LM_Z(LM_MATH(fabs)(w.im), LM_MATH(copysign)(w.re, -z.im));
}

LM_OUTLINE LM_T LM_FN(asin)(LM_T z) {
  if (LM_FN(larger_part)(z) > LM_LARGE)
    return LM_Z(LM_MATH(atan2)(z.re, LM_MATH(fabs)(z.im)),
                LM_MATH(copysign)(LM_FN(log)(z).re + LM_LN2, z.im));
  LM_T below = LM_FN(sqrt)(LM_Z(1 - z.re, -z.im)), above = LM_FN(sqrt)(LM_Z(1 + z.re, z.im));
  return LM_Z(LM_MATH(atan2)(z.re, below.re * above.re - below.im * above.im),
              LM_MATH(asinh)(below.re * above.im - below.im * above.re));
}

LM_OUTLINE LM_T LM_FN(atanh)(LM_T z) {
  if (LM_FN(larger_part)(z) > LM_LARGE)
    return LM_Z(LM_FN(is_infinite)(z) ? 0 : LM_FN(div)(LM_Z(1, 0), z).re,
                LM_MATH(copysign)(LM_PI / 2, z.im));
  LM_REAL x = LM_MATH(fabs)(z.re), distance = LM_MATH(hypot)(1 - x, z.im);
  LM_REAL size = distance < 1 / LM_LARGE ? (LM_LN2 - LM_MATH(log)(distance)) / 2
                                         : LM_MATH(log1p)(4 * x / (distance * distance)) / 4;
  return LM_Z(LM_MATH(copysign)(size, z.re),
              LM_MATH(atan2)(2 * z.im, (1 - x) * (1 + x) - z.im * z.im) / 2);
}

LM_INLINE LM_T LM_FN(asinh)(LM_T z) { return LM_FN(over_i)(LM_FN(asin)(LM_FN(times_i)(z))); }
LM_INLINE LM_T LM_FN(atan)(LM_T z) { return LM_FN(over_i)(LM_FN(atanh)(LM_FN(times_i)(z))); }

#undef LM_Z
#undef LM_SINGLE
#undef LM_EXP_LIMIT
#undef LM_LARGE
