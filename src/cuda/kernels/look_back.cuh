// A running sum over the blocks of one launch, by decoupled look-back.
//
// Each block has one word, zero at first, in which it publishes its own count and later the sum up
// to and including it. No block waits for one that cannot run yet, since a card starts them in the
// order of their numbers. CUB's scans rely on that too.
#pragma once

#include "cuda/kernels/sparse_broadcast_head.h"
#include "cuda/kernels/warp_sum.cuh"

enum : uint64_t { HOLDS_OWN_COUNT = 1, HOLDS_RUNNING_SUM = 2, TAG_BITS = 2 };

constexpr unsigned PAUSE_NS = 300; // between polls; up to 700 does as well on an H200

LM_INLINE void publish(lm_tile_sum *sums, uint64_t word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(&sums[blockIdx.x].word), "l"(word)
               : "memory");
}

LM_INLINE uint64_t published(const lm_tile_sum *sums, int block) {
  uint64_t word = HOLDS_RUNNING_SUM;
  if (block >= 0)
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                 : "=l"(word)
                 : "l"(&sums[block].word)
                 : "memory");
  return word;
}

// One thread calls it, as early as it can.
LM_INLINE void publish_count(lm_tile_sum *sums, uint64_t count) {
  publish(sums, count << TAG_BITS | HOLDS_OWN_COUNT);
}

// The sum of the counts of the blocks before this one. One whole warp calls it.
LM_INLINE int64_t look_back(lm_tile_sum *sums, uint64_t count) {
  int lane = threadIdx.x % WARP;
  uint64_t sum = 0;
  for (int other = (int)blockIdx.x - 1 - lane;;) {
    uint64_t word = published(sums, other);
    unsigned complete = __ballot_sync(ALL_LANES, word & HOLDS_RUNNING_SUM);
    bool is_needed = (complete & ((1u << lane) - 1)) == 0;
    if (__any_sync(ALL_LANES, is_needed && word == 0)) {
      __nanosleep(PAUSE_NS);
      continue;
    }
    if (is_needed) sum += word >> TAG_BITS;
    if (complete) break;
    other -= WARP;
  }
  sum = sum_of_lanes(sum);
  if (lane == 0) publish(sums, (sum + count) << TAG_BITS | HOLDS_RUNNING_SUM);
  return sum;
}
