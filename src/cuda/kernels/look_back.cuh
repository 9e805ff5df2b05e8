// A running sum over the blocks of one launch, by decoupled look-back.
//
// Each block has one word, zero at first, in which it publishes its own count and later the sum up
// to and including it. Blocks must be numbered in the order in which they start, so that none waits
// for one that cannot run yet.
#pragma once

#include "cuda/kernels/prelude.cuh"

enum : uint64_t { HOLDS_OWN_COUNT = 1, HOLDS_RUNNING_SUM = 2, TAG_BITS = 2 };

// The sum of the counts of the blocks before this one. One whole warp calls it.
LM_INLINE int64_t look_back(volatile uint64_t *words, int block, uint64_t count) {
  int lane = threadIdx.x % WARP;
  if (lane == 0) words[block] = count << TAG_BITS | HOLDS_OWN_COUNT;
  uint64_t sum = 0;
  unsigned complete = 0;
  for (int other = block - 1 - lane; !complete; other -= WARP) {
    uint64_t word = other < 0 ? uint64_t(HOLDS_RUNNING_SUM) : words[other];
    while (__any_sync(ALL_LANES, word == 0))
      if (word == 0) word = words[other];
    complete = __ballot_sync(ALL_LANES, word & HOLDS_RUNNING_SUM);
    if ((complete & ((1u << lane) - 1)) == 0) sum += word >> TAG_BITS;
  }
#pragma unroll
  for (int bits = WARP / 2; bits > 0; bits /= 2) sum += from_partner(sum, bits);
  if (lane == 0) words[block] = (sum + count) << TAG_BITS | HOLDS_RUNNING_SUM;
  return sum;
}
