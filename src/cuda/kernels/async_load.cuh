// Copies from global to shared memory, which from sm_80 on need no registers.
#pragma once

#include "cuda/kernels/prelude.cuh"

template <int BYTES> LM_INLINE void start_load(void *target, const void *source) {
#if __CUDA_ARCH__ >= 800
  unsigned address = __cvta_generic_to_shared(target);
  if constexpr (BYTES == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(source));
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(source),
                 "n"(BYTES));
#else
  using Words = Pack<unsigned, BYTES / 4>;
  *static_cast<Words *>(target) = *static_cast<const Words *>(source);
#endif
}

// Waits for those that this thread has started.
LM_INLINE void await_loads() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
