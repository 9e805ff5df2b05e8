// Any reduction, in one launch.
//
// A block's threads are `slots` by `lanes`, with slots side by side if ACROSS and lanes if not, so
// that a warp reads neighbours. A slot owns one item, and its lanes take the reduced axes in turn,
// DEPTH packs each at a step. The lanes then merge, by shuffles and through shared memory. A
// block's items are a tile. Where tiles are too few, `splits` blocks share one: each leaves its
// partial results in the workspace, and the last to arrive merges them in a fixed order.
#include "cuda/kernels/reduce.cuh"

// Sums of this many steps are formed apart, so that no chain of additions grows long.
constexpr int STEPS_APART = 32;
constexpr bool SUMS_APART = lm_reduction_combine(REDUCTION) == LM_COMBINE_ADD;
// How many other blocks' shares a thread loads at once.
constexpr int SHARES = sizeof(StoredItem) <= 16 ? 8 : 2;

struct Thread {
  int slot, lane; // a thread left over has a lane past the last
};

// Takes in packs first, first + lanes and so on, before `end`. A step's loads all precede their
// use.
LM_INLINE Item reduce_range(const lm_reduce_arguments &a, lm_offsets origin, int64_t first,
                            int64_t end) {
  int lanes = a.grid.lanes;
  lm_offsets hop = lm_offsets_moved({}, a.on.reduced.strides[0], lanes);
  if (!NESTED) origin = lm_offsets_moved(origin, a.on.reduced.strides[0], first);
  const X *x = (const X *)a.on.x + origin.x;
  const Y *y = (const Y *)a.on.y + origin.y;
  Item recent, earlier;
#pragma unroll 1
  for (unsigned step = 1; first < end; step++, first += DEPTH * lanes) {
    int left = (int)lm_min(end - first, DEPTH * LM_REDUCE_THREADS);
    Packs packs[DEPTH] = {};
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      if (k * lanes < left) {
        lm_offsets at = NESTED ? lm_axes_offsets(&a.on.reduced, first + k * lanes) : lm_offsets{};
        __builtin_assume(__isGlobal(x));
        __builtin_assume(__isGlobal(y));
        packs[k] = load(x + at.x, y + at.y);
      }
      if (!NESTED) x = opaque(x + hop.x), y = HAS_Y ? opaque(y + hop.y) : (const Y *)x;
    }
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      if (k * lanes < left) recent.add(packs[k], first + k * lanes, a.on.tolerance);
    if (SUMS_APART && step % STEPS_APART == 0) earlier.merge(recent.stored()), recent = Item();
  }
  if (SUMS_APART) recent.merge(earlier.stored());
  return recent;
}

// Leaves the merged item of each slot in its lane 0. The whole block calls it.
LM_INLINE void merge_lanes(const lm_reduce_grid &grid, Thread self, Item &item) {
  __shared__ StoredItem shared[ACROSS ? LM_REDUCE_THREADS : LM_REDUCE_THREADS / WARP];
  if constexpr (ACROSS) {
    // Each round halves the lanes: the upper ones write once, and only the lower ones go on.
#pragma unroll 1
    for (int lanes = grid.lanes; lanes > 1; lanes -= lanes / 2) {
      int lower = lanes - lanes / 2;
      if (self.lane >= lower && self.lane < lanes) shared[threadIdx.x] = item.stored();
      __syncthreads();
      if (self.lane + lower < lanes) item.merge(shared[threadIdx.x + lower * grid.slots]);
    }
  } else {
    item.merge_neighbours(grid.lanes);
    if (grid.lanes <= WARP) return;
    int warp = threadIdx.x / WARP;
    if (threadIdx.x % WARP == 0) shared[warp] = item.stored();
    __syncthreads();
#pragma unroll 1
    for (int i = 1; self.lane == 0 && i < grid.lanes / WARP; i++) item.merge(shared[warp + i]);
  }
}

// Publishes this block's share. The last block of a tile gets true, and the whole in `item`.
LM_INLINE bool merge_splits(const lm_reduce_arguments &a, Thread self, Item &item) {
  const lm_reduce_grid &grid = a.grid;
  StoredItem *partials =
      (StoredItem *)a.partials + (int64_t)blockIdx.x * grid.splits * grid.slots + self.slot;
  if (self.lane == 0) partials[blockIdx.y * grid.slots] = item.stored();
  // As in a grid barrier, one thread's fences order the accesses on either side of the barriers.
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    // atomicInc wraps to zero at the last arrival, ready for the next launch.
    is_last = atomicInc(&a.arrivals[blockIdx.x], grid.splits - 1) == grid.splits - 1;
    if (is_last) __threadfence();
  }
  if (!__syncthreads_or(is_last)) return false;
  item = Item();
  int first = self.lane < grid.lanes ? self.lane : grid.splits;
#pragma unroll 1
  for (; first < grid.splits; first += SHARES * grid.lanes) {
    StoredItem shares[SHARES];
#pragma unroll
    for (int k = 0; k < SHARES; k++) {
      int split = first + k * grid.lanes;
      shares[k] = split < grid.splits ? partials[split * grid.slots] : Item().stored();
    }
#pragma unroll
    for (int k = 0; k < SHARES; k++)
      if (first + k * grid.lanes < grid.splits) item.merge(shares[k]);
  }
  merge_lanes(grid, self, item);
  return true;
}

LM_INLINE void store(const lm_reduce_arguments &a, const Item &item, int64_t at) {
  struct alignas(sizeof(Out) * WIDTH < 16 ? sizeof(Out) * WIDTH : 16) Results {
    Out at[WIDTH];
  } results;
#pragma unroll
  for (int i = 0; i < WIDTH; i++)
    lm_finish(RULE, item.at[i], a.on.reduced.count * RUN, OUT_DTYPE, results.at, i);
  if (WIDTH > 1 && a.packs_out) {
    *(Results *)((Out *)a.on.out + at) = results;
    return;
  }
  int64_t stride = a.on.kept.strides[a.on.kept.ndim - 1].out / WIDTH;
#pragma unroll
  for (int i = 0; i < WIDTH; i++) ((Out *)a.on.out)[at + i * stride] = results.at[i];
}

extern "C" __global__ void __launch_bounds__(LM_REDUCE_THREADS, LM_REDUCE_BLOCKS)
    reduce(const __grid_constant__ lm_reduce_arguments a) {
  const lm_reduce_grid &grid = a.grid;
  Thread self;
  if (ACROSS)
    self.lane = threadIdx.x / grid.slots, self.slot = threadIdx.x - self.lane * grid.slots;
  else
    self.lane = threadIdx.x & (grid.lanes - 1), self.slot = threadIdx.x >> (__ffs(grid.lanes) - 1);

  int64_t number = (int64_t)blockIdx.x * grid.slots + self.slot;
  bool has_item = number < a.on.kept.count && self.lane < grid.lanes;
  lm_offsets origin = lm_axes_offsets(&a.on.kept, has_item ? number : 0);
  int64_t first = blockIdx.y * grid.split_packs;
  int64_t end = has_item ? lm_min(first + grid.split_packs, a.on.reduced.count) : 0;
  Item item = reduce_range(a, origin, first + self.lane, end);
  merge_lanes(grid, self, item);
  if (grid.splits > 1 && !merge_splits(a, self, item)) return;
  if (has_item && self.lane == 0) store(a, item, origin.out);
}
