// One thread starts a loop, ends one of its rounds, or seals the record of faults.
#include "cuda/kernels/loop_test.cuh"

extern "C" __global__ void loop_control(const __grid_constant__ lm_control control) {
  const lm_loop_test &test = control.test;
  if (control.step == LM_END_ROUND)
    lm_end_round(test);
  else if (control.step == LM_START_LOOP)
    cudaGraphSetConditional(test.handle, lm_loop_start(&test.on));
  else
    lm_fault_seal(test.on.fault);
}
