// A tape at the entries of any of several patterns, into a new pattern, in one pass.
//
// A block owns the tile between two cuts, which has at most CELLS entries and line ends. It copies
// them to shared memory, one pattern after another. A thread takes every THREADS-th cell and
// searches the other patterns' parts of its line, which gives the cell's rank in the merge. Of the
// cells at one place, the first pattern's computes the result. The block then counts the results
// that it keeps, learns by look-back where they go, and writes them and its lines' starts.
//
// The generated source also defines CELLS, SHARED_BYTES, the type Result, the bit mask STAGED of
// the inputs that go through shared memory, at most one for each pattern, and their STAGED_BYTES.
#include "core/merge_path.h"
#include "cuda/kernels/look_back.cuh"
#include "cuda/kernels/sparse_broadcast.cuh"

constexpr int GROUPS = CELLS / WARP; // of neighbouring ranks
constexpr int DROPPED = -1;

struct Shared {
  Pack<char, STAGED_BYTES> values[CELLS];
  Result results[CELLS]; // by rank
  int merged[CELLS];     // by rank: the index, or DROPPED
  // The cells' indices. After them, for each pattern, its entry at the start of the tile, at the
  // start of each further line, and at the end of the tile.
  int words[CELLS + 2 * PATTERNS];
  unsigned kept[GROUPS]; // a bit for each rank
  int kept_before[GROUPS];
  int number;
  int64_t first_result;
};
static_assert(sizeof(Shared) <= SHARED_BYTES && CELLS % THREADS == 0, "the tile must fit");

struct Tile {
  int line, line_ends;
  int first_cell[PATTERNS + 1];
  int shift[PATTERNS]; // from the number of an entry to that of its cell

  __device__ int cells() const { return first_cell[PATTERNS]; }
  __device__ int first_bound(int pattern) const { return cells() + pattern * (line_ends + 2); }
};

LM_INLINE Tile tile_between(const lm_cut &start, const lm_cut &end) {
  Tile tile;
  tile.line = start.line, tile.line_ends = end.line - start.line;
  tile.first_cell[0] = 0;
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    tile.first_cell[p + 1] = tile.first_cell[p] + (end.entries[p] - start.entries[p]);
    tile.shift[p] = tile.first_cell[p] - start.entries[p];
  }
  return tile;
}

// --- Loading ---

// Where the card can, the copy takes no register and does not block, so all are in flight at once.
template <class T, class Cell> LM_INLINE void start_copy(Cell *cells, const T *source, int count) {
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += THREADS) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) >= 4)
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(
                       (unsigned)__cvta_generic_to_shared(cells + i)),
                   "l"(__cvta_generic_to_global(source + i)), "n"(sizeof(T))
                   : "memory");
    else
#endif
      *(T *)(cells + i) = source[i];
  }
}

LM_INLINE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

template <class T, class Cell>
LM_INLINE void copy_entries(const Tile &tile, int pattern, Cell *cells, const T *entries) {
  int first = tile.first_cell[pattern];
  start_copy(cells + first, entries + (first - tile.shift[pattern]),
             tile.first_cell[pattern + 1] - first);
}

LM_INLINE void load_tile(const Arguments &arguments, const Tile &tile, Shared &shared) {
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    int *bounds = shared.words + tile.first_bound(p);
    copy_entries(tile, p, shared.words, arguments.patterns[p].indices);
    start_copy(bounds + 1, arguments.patterns[p].starts + tile.line + 1, tile.line_ends);
    if (threadIdx.x == 0) {
      bounds[0] = tile.first_cell[p] - tile.shift[p];
      bounds[tile.line_ends + 1] = tile.first_cell[p + 1] - tile.shift[p];
    }
  }
#define STAGE(k, T, access, pattern)                                                               \
  if constexpr (STAGED >> k & 1)                                                                   \
    copy_entries(tile, pattern, shared.values, (const T *)arguments.operands[k].data);
  INPUTS(STAGE)
  finish_copies();
}

// --- Merging ---

template <class T> LM_INLINE bool is_nonzero(T value) { return value != 0; }
LM_INLINE bool is_nonzero(lm_f16 value) { return value.bits & 0x7fff; }
LM_INLINE bool is_nonzero(lm_bf16 value) { return value.bits & 0x7fff; }
LM_INLINE bool is_nonzero(lm_c64 value) { return !is_zero(value); }
LM_INLINE bool is_nonzero(lm_c128 value) { return !is_zero(value); }

template <int INPUT, class T, int ACCESS, int PATTERN>
LM_INLINE T read_input(const Arguments &arguments, const Tile &tile, const Shared &shared,
                       const Place &place) {
  if constexpr (STAGED >> INPUT & 1) {
    int entry = place.entries[PATTERN];
    return entry < 0 ? T{} : *(const T *)&shared.values[entry + tile.shift[PATTERN]];
  } else {
    return input_at<T, ACCESS, PATTERN>(arguments.operands[INPUT], place);
  }
}

// As lm_last_at_most. A first probe leaves a power of two, and the place is kept in bytes, so that
// the last steps load at constant offsets and take four instructions each, not ten.
LM_INLINE int last_at_most(const int *sorted, int at, int count, int value) {
  constexpr int WORD = sizeof(int);
  int left = 1 << (31 - __clz(count | 1)), bytes = at * WORD;
  auto passes = [&](int step) {
    return ((const int *)((const char *)sorted + bytes))[step] <= value;
  };
  if (count > left && passes(count - left)) bytes += (count - left) * WORD;
#pragma unroll 1
  for (int step = left >> 1; step >= WARP; step >>= 1)
    if (passes(step)) bytes += step * WORD;
#pragma unroll
  for (int step = WARP / 2; step > 0; step /= 2)
    if (step < left && passes(step)) bytes += step * WORD;
  return (unsigned)bytes / WORD;
}

LM_INLINE void merge_cell(const Arguments &arguments, const Tile &tile, Shared &shared, int cell) {
  const int *words = shared.words;
  int own = 0, own_entry = cell - tile.shift[0];
#pragma unroll
  for (int p = 1; p < PATTERNS; p++)
    if (cell >= tile.first_cell[p]) own = p, own_entry = cell - tile.shift[p];
  int own_bounds = tile.first_bound(own);
  int line = last_at_most(words, own_bounds, tile.line_ends + 1, own_entry) - own_bounds;

  Place place = {tile.line + line, words[cell]};
  int rank = 0, earlier_twins = 0;
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    int at = cell;
    bool found = true;
    if (p != own) {
      const int *bounds = words + tile.first_bound(p) + line;
      int count = bounds[1] - bounds[0];
      at = last_at_most(words, bounds[0] + tile.shift[p], count, place.index);
      int nearest = words[at]; // with no entries this is some other word, and is not used
      found = count > 0 && nearest == place.index;
      at += count > 0 && nearest < place.index;
      earlier_twins += found && p < own;
    }
    rank += at - tile.first_cell[p];
    place.entries[p] = found ? at - tile.shift[p] : -1;
  }

  bool kept = earlier_twins == 0;
  if (kept) {
#define READ(k, T, access, pattern)                                                                \
  , read_input<k, T, access, pattern>(arguments, tile, shared, place)
    Result result;
    evaluate(arguments.numbers INPUTS(READ), result);
    shared.results[rank] = result;
    kept = arguments.head.keeps_zeros || is_nonzero(result);
  }
  shared.merged[rank + earlier_twins] = kept ? place.index : DROPPED;
}

// --- Compacting ---

LM_INLINE void mark_kept(const Tile &tile, Shared &shared) {
#pragma unroll
  for (int step = 0; step < CELLS; step += THREADS) {
    unsigned rank = step + threadIdx.x;
    unsigned kept =
        __ballot_sync(ALL_LANES, (rank < tile.cells()) & (shared.merged[rank] != DROPPED));
    if (threadIdx.x % WARP == 0) shared.kept[rank / WARP] = kept;
  }
}

// Fills kept_before, and gives the tile's count. The first warp calls it.
LM_INLINE int count_kept(Shared &shared) {
  int lane = threadIdx.x, total = 0;
#pragma unroll
  for (int step = 0; step < GROUPS; step += WARP) {
    int group = step + lane;
    int own = group < GROUPS ? __popc(shared.kept[group]) : 0, sum = own;
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
      int earlier = __shfl_up_sync(ALL_LANES, sum, distance);
      if (lane >= distance) sum += earlier;
    }
    if (group < GROUPS) shared.kept_before[group] = total + sum - own;
    total += from_lane(sum, WARP - 1);
  }
  return total;
}

LM_INLINE int kept_before(const Shared &shared, unsigned rank) {
  unsigned group = rank / WARP;
  return shared.kept_before[group] + __popc(shared.kept[group] & ((1u << rank % WARP) - 1));
}

LM_INLINE void store_tile(const Arguments &arguments, const Tile &tile, const Shared &shared) {
  int first = (int)shared.first_result;
  int *indices = arguments.head.result_indices + first;
  Result *results = (Result *)arguments.operands[OPERANDS - 1].data + first;
#pragma unroll
  for (int step = 0; step < CELLS; step += THREADS) {
    unsigned rank = step + threadIdx.x;
    if (!(shared.kept[rank / WARP] >> rank % WARP & 1)) continue;
    int at = kept_before(shared, rank);
    indices[at] = shared.merged[rank];
    results[at] = shared.results[rank];
  }
  // A line end takes room in the tile, so the rank at one is less than CELLS.
  for (int line = threadIdx.x + 1; line <= tile.line_ends; line += THREADS) {
    int rank = 0;
#pragma unroll
    for (int p = 0; p < PATTERNS; p++)
      rank += shared.words[tile.first_bound(p) + line] + tile.shift[p] - tile.first_cell[p];
    arguments.head.result_starts[tile.line + line] = first + kept_before(shared, rank);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    sparse_merge(const __grid_constant__ Arguments arguments) {
  extern __shared__ __align__(16) char shared_bytes[];
  Shared &shared = *(Shared *)shared_bytes;
  const lm_sparse_head &head = arguments.head;
  if (threadIdx.x == 0) shared.number = (int)atomicAdd(head.sums + head.tiles, 1);
  __syncthreads();
  int number = shared.number;
  const lm_cut *cuts = (const lm_cut *)head.cuts + number;
  Tile tile = tile_between(cuts[0], cuts[1]);
  if (tile.line == head.lines) return; // the host counted the tiles from a bound

  load_tile(arguments, tile, shared);
#pragma unroll 1
  for (int cell = threadIdx.x; cell < tile.cells(); cell += THREADS)
    merge_cell(arguments, tile, shared, cell);
  __syncthreads();
  mark_kept(tile, shared);
  __syncthreads();
  if (threadIdx.x < WARP) {
    int count = count_kept(shared);
    int64_t first = look_back(head.sums, number, count);
    if (threadIdx.x == 0) {
      shared.first_result = first;
      if (head.count && tile.line + tile.line_ends == head.lines) *head.count = first + count;
    }
  }
  __syncthreads();
  if (!head.count) store_tile(arguments, tile, shared);
}
