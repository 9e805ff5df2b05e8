// For kernels whose blocks wait for each other's results.
#pragma once

#include "cuda/kernels/prelude.cuh"

// Numbers the blocks in the order in which they start, so that one can safely wait for a lower one.
// The counter starts and ends at 0. The whole block calls it, once.
LM_INLINE unsigned draw_ticket(unsigned *counter) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicInc(counter, gridDim.x - 1);
  __syncthreads();
  return ticket;
}

// Whoever sees the signal sees all that was written before it, or before a barrier ahead of it.
LM_INLINE void signal(unsigned *flag) {
  asm volatile("st.release.gpu.global.u32 [%0], 1;" ::"l"(flag) : "memory");
}

LM_INLINE bool is_signalled(const unsigned *flag) {
  unsigned value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value != 0;
}

// The same for a count of signals.
LM_INLINE void count_one(int *counter) {
  asm volatile("red.release.gpu.global.add.s32 [%0], 1;" ::"l"(counter) : "memory");
}

LM_INLINE void wait_until(const int *counter, int count) {
  int seen;
  do asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
  while (seen < count);
}

// Whether this block is the last of `blocks` to call it, and so sees all that they wrote before.
// The counter starts and ends at 0.
LM_INLINE bool arrives_last(unsigned *counter, unsigned blocks) {
  unsigned earlier = 0;
  __syncthreads();
  if (threadIdx.x == 0)
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(counter), "r"(blocks - 1)
                 : "memory");
  return __syncthreads_or(threadIdx.x == 0 && earlier == blocks - 1);
}
