// One launch of core/commands/sparse_reduce.h. A thread owns one node of a level, or one result.
//
// Defined before this file: LM_PART_TYPE; REDUCTION; IS_COMPLEX; THREADS.
#include "core/sparse_reduce_steps.h"

extern "C" __global__ void __launch_bounds__(THREADS)
    sparse_reduce(const __grid_constant__ lm_sparse_reduce_operands on) {
  int64_t step = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  int32_t line = 0;
  lm_rule rule = {(lm_reduction)REDUCTION, IS_COMPLEX != 0};
  if (step < on.steps) lm_sparse_reduce_step(rule, &on, step, &line);
}
