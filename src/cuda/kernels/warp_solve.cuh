// Substitution with a triangle of up to WARP rows.
#pragma once

#include "cuda/kernels/divisor.cuh"

// Each lane gives its row of a lower triangle and its element of y, and gets that of the solution.
template <class T> LM_INLINE T solve_in_warp(const T *row, int rows, T y) {
  constexpr int RUN = 8; // steps whose elements are read ahead
  int lane = threadIdx.x % WARP;
  T pivot = row[lane];
  auto balance = moderate(pivot);
  Divisor<T> divisor(pivot);
#pragma unroll 1
  for (int first = 0; first < rows; first += RUN) {
    T elements[RUN];
#pragma unroll
    for (int k = 0; k < RUN; k++) elements[k] = row[first + k];
#pragma unroll
    for (int k = 0; k < RUN; k++) {
      T solved = from_lane(divisor.divide(scale(y, balance)), first + k);
      if (first + k < lane) y = sub_product(y, elements[k], solved);
    }
  }
  return divisor.divide(scale(y, balance));
}
