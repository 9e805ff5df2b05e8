// The three kernels of one pass of the radix sort. The first counts the digits of each tile of the
// keys, and the second takes each digit's running sum over the tiles. The third sorts each tile in
// shared memory, so that equal digits leave it as runs. Neighbouring tiles run at the same time, so
// their runs meet in L2.
//
// In the first and the third a block owns a tile, and thread d keeps the books of digit d. In the
// third a warp owns ROUNDS consecutive rows of 32 keys, which keeps the sort stable.
//
// Defined before this file: COUNTS, SUMS or MOVES, to pick the kernel; DIGIT_BITS; ROUNDS; RESIDENT
// blocks.
#include "core/commands/sort.h"
#include "cuda/kernels/block_sum.cuh"

constexpr int THREADS = 1 << DIGIT_BITS, WARPS = THREADS / WARP, TILE = THREADS * ROUNDS;

LM_INLINE int digit_of(const lm_sort_pass &on, uint64_t key) { return key >> on.shift & on.mask; }

LM_INLINE int tiles_of(const lm_sort_pass &on) { return int((on.length + TILE - 1) / TILE); }

// A number for each tile, and then the total.
LM_INLINE int *counts_of(const lm_sort_pass &on, int digit) {
  return on.counts + (int64_t)digit * (tiles_of(on) + 1);
}

#if defined COUNTS

extern "C" __global__ void __launch_bounds__(THREADS)
    sort(const __grid_constant__ lm_sort_pass on) {
  __shared__ int counts[THREADS];
  int64_t own = (int64_t)blockIdx.x * TILE + threadIdx.x;
  uint64_t keys[ROUNDS];
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) keys[i] = on.keys[lm_min(own + i * THREADS, on.length - 1)];
  counts[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < ROUNDS; i++)
    if (own + i * THREADS < on.length) atomicAdd(&counts[digit_of(on, keys[i])], 1);
  __syncthreads();
  if (threadIdx.x <= on.mask) counts_of(on, threadIdx.x)[blockIdx.x] = counts[threadIdx.x];
}

#elif defined SUMS

// A block owns a digit, and a thread ROUNDS neighbouring tiles at a time.
extern "C" __global__ void __launch_bounds__(THREADS)
    sort(const __grid_constant__ lm_sort_pass on) {
  int *counts = counts_of(on, blockIdx.x), tiles = tiles_of(on), carried = 0;
  for (int first = 0; first < tiles; first += TILE) {
    int own = first + threadIdx.x * ROUNDS, terms[ROUNDS], sum = 0, total;
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) sum += terms[i] = own + i < tiles ? counts[own + i] : 0;
    sum = carried + sum_before<WARPS>(sum, total);
#pragma unroll
    for (int i = 0; i < ROUNDS; sum += terms[i++])
      if (own + i < tiles) counts[own + i] = sum;
    carried += total;
    __syncthreads();
  }
  if (threadIdx.x == 0) counts[tiles] = carried;
}

#else

// The lanes whose digit equals this one's. From C++ the compiler makes more instructions of it.
LM_INLINE unsigned lanes_with(int digit) {
  unsigned equal = ALL_LANES;
#pragma unroll
  for (int bit = 0; bit < DIGIT_BITS; bit++)
    asm volatile("{.reg .pred is_set; .reg .b32 alike;\n"
                 "and.b32 alike, %1, %2;\n"
                 "setp.ne.u32 is_set, alike, 0;\n"
                 "vote.sync.ballot.b32 alike, is_set, -1;\n"
                 "@!is_set not.b32 alike, alike;\n"
                 "and.b32 %0, %0, alike;}"
                 : "+r"(equal)
                 : "r"(digit), "r"(1 << bit));
  return equal;
}

// How many earlier keys of this warp have this digit. Adds this row of keys to the warp's counts.
LM_INLINE int rank_in_warp(int *counts, int digit) {
  unsigned equal = lanes_with(digit);
  int in_earlier_rows = counts[digit], in_row = __popc(equal & ((1u << threadIdx.x % WARP) - 1));
  __syncwarp();
  if (in_row == 0) counts[digit] = in_earlier_rows + __popc(equal);
  __syncwarp();
  return in_earlier_rows + in_row;
}

// Where this tile's first key with this thread's digit goes. It has one barrier.
LM_INLINE int first_place(const lm_sort_pass &on) {
  int in_all = 0, in_earlier_tiles = 0, length;
  if (threadIdx.x <= on.mask) {
    const int *counts = counts_of(on, threadIdx.x);
    in_all = counts[tiles_of(on)], in_earlier_tiles = counts[blockIdx.x];
  }
  return sum_before<WARPS>(in_all, length) + in_earlier_tiles;
}

// Turns the warps' counts of this thread's digit into where those keys start in the sorted tile,
// and gives the first. It has one barrier.
LM_INLINE int counts_to_starts(int counts[WARPS][THREADS]) {
  int in_tile = 0, length;
#pragma unroll
  for (int warp = 0; warp < WARPS; warp++) in_tile += counts[warp][threadIdx.x];
  int first = sum_before<WARPS>(in_tile, length), start = first;
#pragma unroll
  for (int warp = 0; warp < WARPS; warp++) {
    int count = counts[warp][threadIdx.x];
    counts[warp][threadIdx.x] = start;
    start += count;
  }
  return first;
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    sort(const __grid_constant__ lm_sort_pass on) {
  extern __shared__ uint64_t tile_keys[];
  int *tile_order = reinterpret_cast<int *>(tile_keys + TILE);
  __shared__ int counts[WARPS][THREADS];
  __shared__ int moves[THREADS]; // from a place in the sorted tile to one in the result
  int warp = threadIdx.x / WARP, own = warp * (WARP * ROUNDS) + threadIdx.x % WARP;
  int first = blockIdx.x * TILE, length = (int)lm_min(on.length - first, TILE), ranks[ROUNDS];
  uint64_t keys[ROUNDS];
  // The padding of the last tile has the highest digit, so it stays behind all keys.
#pragma unroll
  for (int i = 0; i < ROUNDS; i++)
    keys[i] = own + i * WARP < length ? (on.keys + first + own)[i * WARP] : ~0ull;
#pragma unroll
  for (int other = 0; other < WARPS; other++) counts[other][threadIdx.x] = 0;
  int place = first_place(on);
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) ranks[i] = rank_in_warp(counts[warp], digit_of(on, keys[i]));
  __syncthreads();
  moves[threadIdx.x] = place - counts_to_starts(counts);
  __syncthreads();

#pragma unroll
  for (int i = 0; i < ROUNDS; i++) {
    ranks[i] += counts[warp][digit_of(on, keys[i])];
    tile_keys[ranks[i]] = keys[i];
  }
  int order[ROUNDS];
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) {
    int from = first + min(own + i * WARP, length - 1);
    order[i] = on.order ? __ldg(&on.order[from]) : from;
  }
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) tile_order[ranks[i]] = order[i];
  __syncthreads();

#pragma unroll 4
  for (int at = threadIdx.x; at < length; at += THREADS) {
    uint64_t key = tile_keys[at];
    int to = moves[digit_of(on, key)] + at;
    on.sorted_keys[to] = key;
    on.sorted_order[to] = tile_order[at];
  }
}

#endif
