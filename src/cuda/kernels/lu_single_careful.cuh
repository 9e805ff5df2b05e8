// A plain solve in shared memory, for the few members that QuickSolver gives up on: those that
// fail, and those with pivots at the ends of the range. It is written to be short, not quick.
#pragma once

#include "cuda/kernels/lu_single_team.cuh"

// The whole team makes each call. Column N is b, which becomes the solution.
struct CarefulSolver {
  T *a, *b;

  __device__ __forceinline__ T &at(int row, int column) const {
    return column == N ? b[row] : a[place_in_matrix(row, column)];
  }

  __device__ __forceinline__ T over_pivot(T dividend, int step) const {
    T pivot = at(step, step);
    Real factor = moderate(pivot);
    return Divisor<T>(pivot).divide(scale(dividend, factor));
  }

  __device__ __forceinline__ void bring_up_pivot(int step) const {
    int best = step;
#pragma unroll 1
    for (int row = step + 1; row < N; row++)
      if (abs1(at(row, step)) > abs1(at(best, step))) best = row;
    __syncwarp();
#pragma unroll 1
    for (int column = step + own_lane(); column <= N; column += LANES) {
      T displaced = at(step, column);
      at(step, column) = at(best, column);
      at(best, column) = displaced;
    }
    __syncwarp();
  }

  __device__ __forceinline__ void eliminate(int step) const {
#pragma unroll 1
    for (int row = step + 1 + own_lane(); row < N; row += LANES) {
      T multiplier = over_pivot(at(row, step), step);
#pragma unroll 1
      for (int column = step + 1; column <= N; column++)
        at(row, column) = sub_product(at(row, column), multiplier, at(step, column));
    }
    __syncwarp();
  }

  __device__ __forceinline__ T substitute(int step) const {
    T known = over_pivot(b[step], step);
    __syncwarp();
#pragma unroll 1
    for (int row = own_lane(); row <= step; row += LANES)
      b[row] = row == step ? known : sub_product(b[row], at(row, step), known);
    __syncwarp();
    return known;
  }

  // Returns the member's verdict.
  __device__ __forceinline__ int solve() const {
    int verdict = LM_VERDICT_FINE;
#pragma unroll 1
    for (int step = 0; step < N; step++) {
      bring_up_pivot(step);
      verdict = min(verdict, pivot_verdict(at(step, step), step));
      eliminate(step);
    }
#pragma unroll 1
    for (int step = N - 1; step >= 0; step--)
      if (!is_finite(substitute(step))) verdict = min(verdict, LM_VERDICT_SOLUTION_NOT_FINITE);
    return verdict;
  }
};
