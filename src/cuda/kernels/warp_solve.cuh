// Substitution with a triangle of up to WARP rows.
#pragma once

#include "cuda/kernels/divisor.cuh"

// Takes each element of the solution, which is `divide(y)` in its lane, out of the later lanes' y.
template <int RUN, class T, class Divide>
LM_INLINE T eliminate_in_warp(const T *row, int rows, T y, Divide divide) {
  int lane = threadIdx.x % WARP;
#pragma unroll 1
  for (int first = 0; first < rows; first += RUN) {
    T elements[RUN];
#pragma unroll
    for (int k = 0; k < RUN; k++) elements[k] = row[first + k];
#pragma unroll
    for (int k = 0; k < RUN; k++) {
      T solved = from_lane(divide(y), first + k);
      if (first + k < lane) y = sub_product(y, elements[k], solved);
    }
  }
  return divide(y);
}

// Each lane gives its row of a lower triangle and its element of y, and gets that of the solution.
// The steps are one chain, so it is lengthened by scaling only if a pivot needs that.
template <class T> LM_INLINE T solve_in_warp(const T *row, int rows, T y) {
  T pivot = row[threadIdx.x % WARP];
  if (__all_sync(ALL_LANES, is_moderate(pivot))) {
    Divisor<T> divisor(pivot);
    return eliminate_in_warp<8>(row, rows, y, [&](T x) { return divisor.divide(x); });
  }
  auto balance = moderate(pivot);
  Divisor<T> divisor(pivot);
  return eliminate_in_warp<1>(row, rows, y, [&](T x) { return divisor.divide(scale(x, balance)); });
}
