// A power of two near a column's largest magnitude. Both it and its inverse are normal numbers.
#pragma once

#include "cuda/kernels/divisor.cuh"

template <class Real> struct ColumnSize {
  using E = Exponent<Real>;
  int field;

  // From the largest exponent field in the column.
  LM_INLINE ColumnSize of(int largest) { return {max(largest, 1 << E::SHIFT)}; }
  __device__ __forceinline__ Real inverse() const { return E::balance(field); }
  __device__ __forceinline__ Real value() const { return E::balance(E::balance_field(field)); }
};
