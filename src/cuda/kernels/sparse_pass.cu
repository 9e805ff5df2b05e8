// The steps of core/sparse_steps.h. A thread owns ROUNDS steps, APART apart.
//
// Defined before this file: JOB; THREADS; ROUNDS; APART, which divides THREADS.
#include "core/sparse_steps.h"

extern "C" __global__ void __launch_bounds__(THREADS)
    sparse_pass(const __grid_constant__ lm_sparse_operands on) {
  int64_t first = ((int64_t)blockIdx.x * THREADS + threadIdx.x) / APART * (APART * ROUNDS);
  int64_t end = lm_min(first + APART * ROUNDS, on.steps);
  int32_t cursor = 0;
#pragma unroll 1
  for (int64_t step = first + threadIdx.x % APART; step < end; step += APART)
    lm_sparse_step(JOB, &on, step, &cursor);
}
