// Many results of few elements each, with one kept axis and one reduced axis.
//
// LANES neighbours in a warp form a slot, which owns ITEMS results, a block's slots apart. A lane
// loads at most DEPTH packs of each, all before the first is used, and shuffles merge the lanes.
// There is no loop, and offsets within a block fit 32 bits, so that a pack costs few instructions.
#include "cuda/kernels/reduce.cuh"

constexpr int SLOTS = LM_REDUCE_THREADS / LANES;

extern "C" __global__ void __launch_bounds__(LM_REDUCE_THREADS)
    reduce_short(const __grid_constant__ lm_reduce_arguments a) {
  lm_offsets kept = a.on.kept.strides[0], reduced = a.on.reduced.strides[0];
  int64_t first = (int64_t)blockIdx.x * (SLOTS * ITEMS);
  int results = (int)lm_min(a.on.kept.count - first, SLOTS * ITEMS);
  int length = (int)a.on.reduced.count, slot = threadIdx.x / LANES, lane = threadIdx.x % LANES;
  const X *x = (const X *)a.on.x + first * kept.x;
  const Y *y = (const Y *)a.on.y + first * kept.y;

  // A load past the last result or place repeats that one, so that none needs a branch.
  Packs packs[ITEMS][DEPTH];
#pragma unroll
  for (int u = 0; u < ITEMS; u++)
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      int result = min(slot + u * SLOTS, results - 1), place = min(lane + k * LANES, length - 1);
      packs[u][k] = load(x + (result * (int)kept.x + place * (int)reduced.x),
                         y + (result * (int)kept.y + place * (int)reduced.y));
    }

  Item items[ITEMS];
#pragma unroll
  for (int u = 0; u < ITEMS; u++) {
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      Item longer = items[u];
      longer.add(packs[u][k], lane + k * LANES, a.on.tolerance);
      if (lane + k * LANES < length) items[u] = longer;
    }
    items[u].merge_neighbours(LANES);
  }

  int64_t at = (first + slot) * kept.out;
#pragma unroll
  for (int u = 0; u < ITEMS; u++, at += SLOTS * kept.out)
    if (lane == 0 && slot + u * SLOTS < results)
      lm_finish(RULE, items[u].at[0], length * RUN, OUT_DTYPE, a.on.out, at);
}
