// Ends a round of a loop. Exactly one thread of the body's last kernel calls lm_end_round.
#pragma once

#include "cuda/kernels/loop_test.h"

extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);

// Reading the host's word crosses the bus, which takes as long as a small kernel.
constexpr uint64_t NANOSECONDS_BETWEEN_LOOKS = 2000000;

// A set word leaves `looked` behind, so that the loops around this one look at once too.
__device__ inline bool lm_is_stopped(const lm_loop_test &test, uint64_t looked) {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  if (now - looked < NANOSECONDS_BETWEEN_LOOKS) return false;
  if (*test.stop) return true;
  *test.looked = now;
  return false;
}

// The WHILE node's value stays 1 from the loop's start, so only the last round sets it.
__device__ inline void lm_end_round(const lm_loop_test &test, bool condition) {
  uint64_t looked = *test.looked;
  if (!lm_loop_count_round(&test.on, condition) || lm_is_stopped(test, looked))
    cudaGraphSetConditional(test.handle, 0);
}

__device__ inline void lm_end_round(const lm_loop_test &test) {
  lm_end_round(test, *static_cast<const volatile uint8_t *>(test.on.condition));
}
