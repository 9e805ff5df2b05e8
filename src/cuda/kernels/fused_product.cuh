// One element of a sparse matrix times a vector for each thread, where all rows are short.
//
// A warp owns 32 neighbouring rows, whose entries lie together. Its lanes load those side by side,
// a chunk at a time, and leave the products in shared memory, where each lane sums its own row's.
#pragma once

#include "cuda/kernels/fused_arguments.h"
#include "cuda/kernels/prelude.cuh"

// The whole warp calls it. A row past the last gives 0.
template <class T> LM_INLINE T row_times_vector(const lm_fused_head &head, int64_t row) {
  // On an H200, 6 entries for each lane were as fast as 8 and faster than 3, at 5 and 27 a row.
  constexpr int DEPTH = sizeof(T) == 16 ? 4 : 6, CHUNK = DEPTH * WARP;
  const T *values = static_cast<const T *>(head.matrix.values);
  const T *x = static_cast<const T *>(head.factor);
  // Unsigned, since a chunk may overhang the highest index.
  unsigned first = head.matrix.starts[lm_min(row, head.count)];
  unsigned end = head.matrix.starts[lm_min(row + 1, head.count)];
  T sum{};
  __shared__ T shared[THREADS / WARP][CHUNK];
  T *products = shared[threadIdx.x / WARP];
  unsigned lane = threadIdx.x % WARP, last = from_lane(end, WARP - 1);
#pragma unroll 1
  for (unsigned chunk = from_lane(first, 0); chunk < last; chunk += CHUNK) {
    int columns[DEPTH];
    T factors[DEPTH], elements[DEPTH];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      unsigned entry = min(chunk + k * WARP + lane, last - 1);
      columns[k] = head.matrix.indices[entry], factors[k] = values[entry];
    }
#pragma unroll
    for (int k = 0; k < DEPTH; k++) elements[k] = x[columns[k]];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) products[k * WARP + lane] = factors[k] * elements[k];
    __syncwarp();
    for (unsigned stop = min(end, chunk + CHUNK); first < stop; first++)
      sum = sum + products[first - chunk];
    __syncwarp();
  }
  return sum;
}
