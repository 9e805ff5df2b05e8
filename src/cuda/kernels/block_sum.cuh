// A running sum over the threads of a block.
#pragma once

#include "cuda/kernels/prelude.cuh"

// The sum of the lower threads' values, and that of all. It has one barrier, and another must come
// between two calls.
template <int WARPS> LM_INLINE int sum_before(int value, int &total) {
  __shared__ int warp_sums[WARPS];
  int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, sum = value;
#pragma unroll
  for (int reach = 1; reach < WARP; reach *= 2) {
    int lower = __shfl_up_sync(ALL_LANES, sum, reach);
    if (lane >= reach) sum += lower;
  }
  if (lane == WARP - 1) warp_sums[warp] = sum;
  __syncthreads();
  total = 0;
#pragma unroll
  for (int other = 0; other < WARPS; other++) {
    if (other == warp) sum += total;
    total += warp_sums[other];
  }
  return sum - value;
}
