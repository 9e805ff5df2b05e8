// Exact scaling of a matrix to a fixed magnitude, so that its squares stay in range. The host
// defines T.
#pragma once

#include "cuda/kernels/divisor.cuh"

using Real = Element<T>::Real;
constexpr Real EPS = sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52;

// Takes a number with the given exponent field to between 2^TOP and 2^(TOP + 1). The factor may be
// out of range, so it is kept as two.
template <class Real, int TOP> struct PowerScale {
  using E = Exponent<Real>;
  int power;

  __device__ __forceinline__ explicit PowerScale(int field)
      : power(TOP + E::BIAS - (field >> E::SHIFT)) {}

  LM_INLINE Real two_to(int power) { return E::balance((E::BIAS - power) << E::SHIFT); }

  template <class T> __device__ __forceinline__ T apply(T x) const {
    return scale(scale(x, two_to(power / 2)), two_to(power - power / 2));
  }

  template <class T> __device__ __forceinline__ T undo(T x) const {
    return scale(scale(x, two_to(-(power / 2))), two_to(power / 2 - power));
  }
};

template <class T> LM_INLINE auto squared(T a) {
  if constexpr (Element<T>::is_complex)
    return a.re * a.re + a.im * a.im;
  else
    return a * a;
}
