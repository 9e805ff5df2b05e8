// Division by the square root of a pivot.
#pragma once

#include "cuda/kernels/cholesky_verdict.cuh"

// A pivot's square root. It and its quotients are corrected by their remainders, so they are exact
// when they can be, and a pivot that should cancel to zero does.
struct Root {
  Real value, inverse;

  Root() = default;
  __device__ __forceinline__ explicit Root(Real square) : inverse(rsqrt(square)) {
    value = square * inverse;
    value = fma(fma(-value, value, square), Real(0.5) * inverse, value);
  }

  __device__ __forceinline__ Real quotient(Real x) const {
    Real rough = x * inverse;
    return fma(fma(-rough, value, x), inverse, rough);
  }

  __device__ __forceinline__ T divide(T x) const {
    return Element<T>::make(quotient(real(x)), quotient(imag(x)));
  }
};
