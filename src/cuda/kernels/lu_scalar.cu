// Factors packed 1 by 1 members, a thread for each. A member is its own factor.
//
// lu_scalar.c defines T and THREADS.
#include "cuda/kernels/lu_verdict.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    lu_scalar(const __grid_constant__ lm_lu_arguments arguments) {
  const lm_lu_operands &on = arguments.on;
  int64_t member = int64_t(blockIdx.x) * THREADS + threadIdx.x;
  if (member >= on.shape.count) return;
  T value = reinterpret_cast<const T *>(on.a.data)[member];
  int verdict = pivot_verdict(value, 0);
  if (verdict != LM_VERDICT_FINE && !arguments.keeps_failed) value = Element<T>::make(NAN, NAN);
  reinterpret_cast<T *>(on.x.data)[member] = value;
  reinterpret_cast<int *>(on.pivots.data)[member] = 1;
  announce(on, LM_LU_FACTOR, member, verdict);
}
