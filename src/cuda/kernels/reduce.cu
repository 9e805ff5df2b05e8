// Every reduction, in one launch.
//
// The host defines LM_PART_TYPE, REDUCTION, IS_COMPLEX, the types X, Y and Out with their *_DTYPE,
// and the constants used below. Elements are loaded in packs of PACK neighbours. If ACROSS, a
// pack's elements belong to PACK results; if not, to one. An item is the results of one pack.
//
// A block's threads are `slots` by `lanes`, with slots side by side if ACROSS and lanes if not, so
// that a warp reads neighbours. A slot owns ITEMS items, and its lanes take the reduced axes in
// turn, DEPTH packs of each item at a step. The lanes then merge, by shuffles and through shared
// memory. A block's items are a tile. Where tiles are too few, `splits` blocks share one: each
// leaves its partial results in the workspace, and the last to arrive merges them in a fixed order.
#include "core/reduce_rules.h"
#include "cuda/kernels/prelude.cuh"
#include "cuda/kernels/reduce_arguments.h"

#define RULE (lm_rule{REDUCTION, IS_COMPLEX})
constexpr int PARTS = lm_reduction_parts(REDUCTION, IS_COMPLEX);
constexpr bool HAS_PLACE = lm_reduction_has_place(REDUCTION);
constexpr bool HAS_Y = lm_reduction_operands(REDUCTION) == 2;
constexpr int WIDTH = ACROSS ? PACK : 1; // the results of an item
constexpr int RUN = PACK / WIDTH;        // the places of a pack
// Sums of this many steps are formed apart, so that no chain of additions grows long.
constexpr int STEPS_APART = 32;
constexpr bool SUMS_APART = lm_reduction_combine(REDUCTION) == LM_COMBINE_ADD && ITEMS == 1;

// The fields of a partial result that count, for shuffles and memory.
template <bool WITH_PLACE> struct Fields { lm_part parts[PARTS]; };
template <> struct Fields<true> {
  lm_part parts[PARTS];
  int64_t place;
};
using Stored = Fields<HAS_PLACE>;
struct alignas(sizeof(Stored) * WIDTH % 16 ? alignof(Stored) : 16) StoredItem {
  Stored at[WIDTH];
};

template <class From, class To> LM_INLINE To converted(const From &from) {
  To to = {};
#pragma unroll
  for (int i = 0; i < PARTS; i++) to.parts[i] = from.parts[i];
  if constexpr (HAS_PLACE) to.place = from.place;
  return to;
}

struct Item {
  lm_partial at[WIDTH];

  __device__ __forceinline__ Item() {
#pragma unroll
    for (int i = 0; i < WIDTH; i++) at[i] = lm_start(RULE);
  }

  __device__ __forceinline__ StoredItem stored() const {
    StoredItem result;
#pragma unroll
    for (int i = 0; i < WIDTH; i++) result.at[i] = converted<lm_partial, Stored>(at[i]);
    return result;
  }

  __device__ __forceinline__ void merge(StoredItem other) {
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
      at[i] = lm_merge(RULE, at[i], converted<Stored, lm_partial>(other.at[i]));
  }
};

struct Thread {
  int slot, lane;
  bool active;
};

// The packs at one place of the reduced axes.
struct Packs {
  Pack<X, PACK> x;
  Pack<Y, PACK> y;
};

LM_INLINE void add_packs(Item &item, const Packs &packs, int64_t pack, lm_tolerance tolerance) {
  lm_partial terms[PACK];
#pragma unroll
  for (int i = 0; i < PACK; i++) {
    lm_element x = lm_element_load(X_DTYPE, packs.x.at, i);
    lm_element y = HAS_Y ? lm_element_load(Y_DTYPE, packs.y.at, i) : x;
    terms[i] = lm_term(RULE, x, y, pack * RUN + i % RUN, tolerance);
  }
#pragma unroll
  for (int i = 1; i < RUN; i++) terms[0] = lm_merge(RULE, terms[0], terms[i]);
#pragma unroll
  for (int i = 0; i < WIDTH; i++) item.at[i] = lm_merge(RULE, item.at[i], terms[i]);
}

// Takes in packs first, first + lanes and so on, before `end`. All loads precede the first use.
LM_INLINE void add_step(const lm_reduce_arguments &a, const lm_offsets (&origins)[ITEMS],
                        int64_t first, int64_t end, Item (&items)[ITEMS]) {
  int lanes = a.grid.lanes, left = (int)lm_min(end - first, DEPTH * LM_REDUCE_THREADS);
  lm_offsets stride = a.on.reduced.strides[0];
  lm_offsets at = lm_offsets_moved({}, stride, first), hop = lm_offsets_moved({}, stride, lanes);
  Packs packs[DEPTH][ITEMS] = {};
#pragma unroll
  for (int k = 0; k < DEPTH; k++, at = lm_offsets_moved(at, hop, 1)) {
    if (k * lanes >= left) continue;
    if (NESTED) at = lm_axes_offsets(&a.on.reduced, first + k * lanes);
#pragma unroll
    for (int u = 0; u < ITEMS; u++) {
      packs[k][u].x = *(const Pack<X, PACK> *)((const X *)a.on.x + origins[u].x + at.x);
      if (HAS_Y) packs[k][u].y = *(const Pack<Y, PACK> *)((const Y *)a.on.y + origins[u].y + at.y);
    }
  }
#pragma unroll
  for (int k = 0; k < DEPTH; k++)
#pragma unroll
    for (int u = 0; u < ITEMS; u++)
      if (k * lanes < left) add_packs(items[u], packs[k][u], first + k * lanes, a.on.tolerance);
}

LM_INLINE void add_range(const lm_reduce_arguments &a, const lm_offsets (&origins)[ITEMS],
                         int64_t first, int64_t end, Item (&items)[ITEMS]) {
  int step = DEPTH * a.grid.lanes;
#pragma unroll 1
  while (first < end) {
    Item recent[ITEMS];
#pragma unroll 1
    for (int i = 0; (i < STEPS_APART || !SUMS_APART) && first < end; i++, first += step)
      add_step(a, origins, first, end, SUMS_APART ? recent : items);
    if (SUMS_APART) items[0].merge(recent[0].stored());
  }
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
#pragma unroll
    for (int bit = 1; bit < WARP; bit *= 2)
      if (bit < grid.lanes) item.merge(from_partner(item.stored(), bit));
    if (ITEMS > 1 || grid.lanes <= WARP) return;
    int warp = threadIdx.x / WARP;
    if (threadIdx.x % WARP == 0) shared[warp] = item.stored();
    __syncthreads();
    if (self.lane > 0) return;
#pragma unroll 1
    for (int i = 1; i < grid.lanes / WARP; i++) item.merge(shared[warp + i]);
  }
}

// Publishes this block's share. The last block of a tile gets true, and the whole in `item`.
LM_INLINE bool merge_splits(const lm_reduce_arguments &a, Thread self, int64_t tile, int split,
                            Item &item) {
  const lm_reduce_grid &grid = a.grid;
  StoredItem *partials = (StoredItem *)a.partials + tile * grid.splits * grid.slots + self.slot;
  if (self.lane == 0) {
    partials[split * grid.slots] = item.stored();
    __threadfence();
  }
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    // atomicInc wraps to zero at the last arrival, ready for the next launch.
    is_last = atomicInc(&a.arrivals[tile], grid.splits - 1) == grid.splits - 1;
    __threadfence();
  }
  if (!__syncthreads_or(is_last)) return false;
  item = Item();
  if (self.active) {
#pragma unroll 4
    for (int i = self.lane; i < grid.splits; i += grid.lanes) item.merge(partials[i * grid.slots]);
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

extern "C" __global__ void __launch_bounds__(LM_REDUCE_THREADS)
    reduce(const __grid_constant__ lm_reduce_arguments a) {
  const lm_reduce_grid &grid = a.grid;
  Thread self;
  if (ACROSS)
    self.lane = threadIdx.x / grid.slots, self.slot = threadIdx.x - self.lane * grid.slots;
  else
    self.lane = threadIdx.x & (grid.lanes - 1), self.slot = threadIdx.x >> (__ffs(grid.lanes) - 1);
  self.active = self.lane < grid.lanes;

  // A slot past the last item repeats that item, so that the loads need no test for it.
  int64_t tile = blockIdx.x, first_item = tile * grid.slots * ITEMS + self.slot;
  lm_offsets origins[ITEMS];
#pragma unroll
  for (int u = 0; u < ITEMS; u++)
    origins[u] =
        lm_axes_offsets(&a.on.kept, lm_min(first_item + u * grid.slots, a.on.kept.count - 1));

  Item items[ITEMS];
  int64_t first = blockIdx.y * grid.split_packs;
  int64_t end = lm_min(first + grid.split_packs, a.on.reduced.count);
  if (self.active) add_range(a, origins, first + self.lane, end, items);
  if (!ACROSS || ITEMS == 1) {
#pragma unroll
    for (int u = 0; u < ITEMS; u++) merge_lanes(grid, self, items[u]);
  }
  if (ITEMS == 1 && grid.splits > 1 && !merge_splits(a, self, tile, blockIdx.y, items[0])) return;
#pragma unroll
  for (int u = 0; u < ITEMS; u++)
    if (self.lane == 0 && first_item + u * grid.slots < a.on.kept.count)
      store(a, items[u], origins[u].out);
}
