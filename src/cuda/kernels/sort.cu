// The two kernels of one pass of the radix sort. A block owns one share of the keys, a whole number
// of tiles, and thread d keeps the books of digit d. The first kernel counts each share's digits.
// The second sorts each tile in shared memory, so that equal digits leave it as runs; within a tile
// a warp owns ROUNDS consecutive rows of 32 keys, which keeps the sort stable.
//
// Defined before this file: MOVES, which picks the kernel; DIGIT_BITS; ROUNDS; RESIDENT blocks.
#include "core/commands/sort.h"
#include "cuda/kernels/prelude.cuh"

constexpr int THREADS = 1 << DIGIT_BITS, WARPS = THREADS / WARP, TILE = THREADS * ROUNDS;

LM_INLINE int digit_of(const lm_sort_pass &on, uint64_t key) { return key >> on.shift & on.mask; }

#if !MOVES

extern "C" __global__ void __launch_bounds__(THREADS)
    sort(const __grid_constant__ lm_sort_pass on) {
  __shared__ int counts[THREADS];
  counts[threadIdx.x] = 0;
  __syncthreads();
  int64_t first = blockIdx.x * on.share, end = lm_min(first + on.share, on.length);
  for (int64_t at = first + threadIdx.x; at < end; at += TILE) {
    uint64_t keys[ROUNDS];
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) keys[i] = on.keys[lm_min(at + i * THREADS, end - 1)];
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
      if (at + i * THREADS < end) atomicAdd(&counts[digit_of(on, keys[i])], 1);
  }
  __syncthreads();
  on.counts[blockIdx.x * THREADS + threadIdx.x] = counts[threadIdx.x];
}

#else

// The sum of the lower threads' values. A barrier must come between two calls.
LM_INLINE int sum_before(int value) {
  __shared__ int warp_sums[WARPS];
  int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, sum = value;
#pragma unroll
  for (int reach = 1; reach < WARP; reach *= 2) {
    int lower = __shfl_up_sync(ALL_LANES, sum, reach);
    if (lane >= reach) sum += lower;
  }
  if (lane == WARP - 1) warp_sums[warp] = sum;
  __syncthreads();
#pragma unroll
  for (int other = 0; other < WARPS; other++) sum += other < warp ? warp_sums[other] : 0;
  return sum - value;
}

// Where this block's first key with this thread's digit goes.
LM_INLINE int first_place(const lm_sort_pass &on) {
  int total = 0, in_earlier_shares = 0;
#pragma unroll 8
  for (unsigned share = 0; share < gridDim.x; share++) {
    int count = on.counts[share * THREADS + threadIdx.x];
    total += count;
    if (share < blockIdx.x) in_earlier_shares += count;
  }
  return sum_before(total) + in_earlier_shares;
}

// How many earlier keys of this warp have this digit. Adds this row of keys to the warp's counts.
LM_INLINE int rank_in_warp(int *counts, int digit) {
  unsigned equal = ALL_LANES;
#pragma unroll
  for (int bit = 0; bit < DIGIT_BITS; bit++) {
    bool is_set = digit >> bit & 1;
    unsigned set = __ballot_sync(ALL_LANES, is_set);
    equal &= is_set ? set : ~set;
  }
  int in_earlier_rows = counts[digit], in_row = __popc(equal & ((1u << threadIdx.x % WARP) - 1));
  __syncwarp();
  if (in_row == 0) counts[digit] = in_earlier_rows + __popc(equal);
  __syncwarp();
  return in_earlier_rows + in_row;
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    sort(const __grid_constant__ lm_sort_pass on) {
  __shared__ uint64_t tile_keys[TILE];
  __shared__ int tile_order[TILE];
  __shared__ int counts[WARPS][THREADS]; // then where a warp's keys of a digit start in the tile
  __shared__ int moves[THREADS];         // from a place in the sorted tile to one in the result
  int warp = threadIdx.x / WARP, own = warp * (WARP * ROUNDS) + threadIdx.x % WARP;
  int next_place = first_place(on);
  int64_t end = lm_min((blockIdx.x + 1) * on.share, on.length);

  for (int64_t tile = blockIdx.x * on.share; tile < end; tile += TILE) {
    int length = (int)lm_min(end - tile, TILE), ranks[ROUNDS];
    uint64_t keys[ROUNDS];
    // The padding of the last tile has the highest digit, so it stays behind all keys.
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
      keys[i] = own + i * WARP < length ? on.keys[tile + own + i * WARP] : ~0ull;
#pragma unroll
    for (int other = 0; other < WARPS; other++) counts[other][threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) ranks[i] = rank_in_warp(counts[warp], digit_of(on, keys[i]));
    __syncthreads();

    int total = 0;
#pragma unroll
    for (int other = 0; other < WARPS; other++) total += counts[other][threadIdx.x];
    int start = sum_before(total);
    moves[threadIdx.x] = next_place - start;
    if (length == TILE) next_place += total;
#pragma unroll
    for (int other = 0; other < WARPS; other++) {
      int count = counts[other][threadIdx.x];
      counts[other][threadIdx.x] = start;
      start += count;
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
      ranks[i] += counts[warp][digit_of(on, keys[i])];
      tile_keys[ranks[i]] = keys[i];
    }
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
      int64_t from = tile + min(own + i * WARP, length - 1);
      tile_order[ranks[i]] = on.order ? __ldg(&on.order[from]) : (int)from;
    }
    __syncthreads();

#pragma unroll 4
    for (int at = threadIdx.x; at < length; at += THREADS) {
      uint64_t key = tile_keys[at];
      int place = moves[digit_of(on, key)] + at;
      on.sorted_keys[place] = key;
      on.sorted_order[place] = tile_order[at];
    }
  }
}

#endif
