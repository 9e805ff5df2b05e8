// The steps of core/sparse_steps.h. A thread owns ROUNDS steps, THREADS apart.
//
// Defined before this file: JOB; THREADS; ROUNDS.
#include "core/sparse_steps.h"

extern "C" __global__ void __launch_bounds__(THREADS)
    sparse_pass(const __grid_constant__ lm_sparse_operands on) {
  int64_t first = (int64_t)blockIdx.x * (THREADS * ROUNDS);
  int64_t end = lm_min(first + THREADS * ROUNDS, on.steps);
  int32_t cursor = 0;
#pragma unroll 1
  for (int64_t step = first + threadIdx.x; step < end; step += THREADS)
    lm_sparse_step(JOB, &on, step, &cursor);
}
