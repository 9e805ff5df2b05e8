// Division by a pivot: one hardware reciprocal serves many quotients, over the whole range of T.
#pragma once

#include "cuda/kernels/prelude.cuh"

// The 32 bits that hold a real number's sign and exponent.
LM_INLINE int leading_word(float x) { return __float_as_int(x); }
LM_INLINE int leading_word(double x) { return __double2hiint(x); }
LM_INLINE int trailing_word(float) { return 0; }
LM_INLINE int trailing_word(double x) { return __double2loint(x); }

template <class Real> struct Exponent {
  static constexpr int SHIFT = sizeof(Real) == 4 ? 23 : 20, BIAS = sizeof(Real) == 4 ? 127 : 1023;
  static constexpr int MASK = (2 * BIAS + 1) << SHIFT;

  // The biased exponent of a number's larger component, in its place in the leading word.
  template <class T> LM_INLINE int field(T z) {
    int of_real = leading_word(real(z)) & MASK;
    return Element<T>::is_complex ? max(of_real, leading_word(imag(z)) & MASK) : of_real;
  }

  // The power of two that brings a number with this field near to 1, and its exponent.
  LM_INLINE int balance_field(int field) { return max((2 * BIAS << SHIFT) - field, 1 << SHIFT); }
  LM_INLINE int balance_power(int field) { return (balance_field(field) >> SHIFT) - BIAS; }
  LM_INLINE Real balance(int field) {
    if constexpr (sizeof(Real) == 4)
      return __int_as_float(balance_field(field));
    else
      return __hiloint2double(balance_field(field), 0);
  }
};

// Within an ulp or two of 1 / x, for x and 1 / x both normal.
LM_INLINE float reciprocal(float x) {
  float rough;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
  return rough;
}

LM_INLINE double reciprocal(double x) {
  double rough;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  double error = fma(-x, rough, 1.0);
  return fma(fma(error, error, error), rough, rough);
}

template <class T> LM_INLINE bool is_normal(T value) {
  using E = Exponent<typename Element<T>::Real>;
  return E::field(value) != 0 && E::field(value) != E::MASK;
}

// Whether a Divisor takes this value as it is: its square is far from both ends of the range.
template <class T> LM_INLINE bool is_moderate(T value) {
  using E = Exponent<typename Element<T>::Real>;
  constexpr int REACH = Element<T>::is_complex ? E::BIAS / 2 - 2 : E::BIAS - 2;
  return unsigned(E::field(value) - ((E::BIAS - REACH) << E::SHIFT)) <= unsigned(2 * REACH)
                                                                            << E::SHIFT;
}

template <class T> struct Divisor {
  T value, inverse;

  Divisor() = default;
  __device__ __forceinline__ explicit Divisor(T moderate) : value(moderate) {
    if constexpr (Element<T>::is_complex)
      inverse = scale(conj(value), reciprocal(value.re * value.re + value.im * value.im));
    else
      inverse = reciprocal(value);
  }

  // A real quotient is corrected by its remainder, so it is exact when it can be: equal rows
  // cancel.
  __device__ __forceinline__ T divide(T x) const {
    T quotient = x * inverse;
    if constexpr (Element<T>::is_complex)
      return quotient;
    else
      return fma(fma(-quotient, value, x), inverse, quotient);
  }
};

// Makes any pivot moderate, and returns the factor for its dividends. Zero divides as 1 does, which
// is how LAPACK carries on past it.
template <class T> LM_INLINE auto moderate(T &pivot) {
  using Real = typename Element<T>::Real;
  if (is_zero(pivot)) pivot = Element<T>::make(1);
  Real factor = Exponent<Real>::balance(Exponent<Real>::field(pivot));
  pivot = scale(pivot, factor);
  return factor;
}

template <class T> LM_INLINE T inverse_of(T pivot) {
  auto factor = moderate(pivot);
  return scale(Divisor<T>(pivot).divide(Element<T>::make(1)), factor);
}
