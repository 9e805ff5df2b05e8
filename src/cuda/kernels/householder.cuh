// The scalar part of a Householder step. The includer defines T.
#pragma once

#include "core/commands/qr.h"
#include "cuda/kernels/column_size.cuh"

using Real = Element<T>::Real;
constexpr bool SINGLE = sizeof(Real) == 4;

LM_INLINE Real add_square(Real sum, T z) {
  sum += real(z) * real(z);
  return Element<T>::is_complex ? sum + imag(z) * imag(z) : sum;
}

// For numbers far from both ends of the range, with no branch for the rest.
LM_INLINE float moderate_root(float x) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  float guess = x * inverse;
  return fmaf(fmaf(-guess, guess, x), 0.5f * inverse, guess);
}
LM_INLINE double moderate_root(double x) {
  double inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
  double error = fma(-x, inverse * inverse, 1.0);
  inverse = fma(fma(0.375, error, 0.5), inverse * error, inverse);
  double guess = x * inverse;
  return fma(fma(-guess, guess, x), 0.5 * inverse, guess);
}

// H = I - weight u u^H, where u is a column x with `head` for its first element, and
// H^H x = (diagonal, 0, ...). `rest` is the sum of the squares of x after `first`.
struct Reflector {
  T head, weight;
  Real diagonal;

  __device__ __forceinline__ Reflector(T first, Real rest) {
    Real squares = add_square(rest, first);
    bool identity =
        squares < Real(LM_QR_NEGLIGIBLE_SQUARES(SINGLE)) || (rest == 0 && imag(first) == 0);
    Real beta = -copysign(moderate_root(squares), real(first));
    head = first - Element<T>::make(beta);
    if constexpr (Element<T>::is_complex)
      weight = scale(scale(head, reciprocal(add_square(0, head))), -reciprocal(beta));
    else
      weight = Element<T>::make(-reciprocal(beta * real(head)));
    diagonal = identity ? real(first) : beta;
    if (identity) head = weight = T{};
  }
};
