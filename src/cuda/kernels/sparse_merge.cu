// A tape at the entries of any of several patterns, into a new pattern, in one pass.
//
// A block owns the tile between two cuts, which has at most CELLS entries and line ends, and copies
// it to shared memory. A thread owns STEPS neighbouring cells of the merge: it searches for the
// first, then walks through them with each pattern's next index in a register. A step passes a line
// end or all the entries at one place, and leaves its result in registers. The results that are
// kept then replace the tile in shared memory, without gaps, and a look-back tells where they go.
//
// The generated source also defines STEPS, which is odd so that threads start in different banks;
// UNROLL of the walk; RESIDENT blocks; SHARED_BYTES; the type Result; and the bit mask STAGED of
// the inputs that go through shared memory, at most one for each pattern.
#include "core/merge_path.h"
#include "cuda/kernels/block_sum.cuh"
#include "cuda/kernels/look_back.cuh"
#include "cuda/kernels/sparse_broadcast.cuh"
#include "cuda/kernels/staging.cuh"

constexpr int CELLS = THREADS * STEPS;
constexpr unsigned WORD = sizeof(int);

// The arrays are in shared memory, but take the numbers of the matrices' own entries.
struct Tile {
  lm_cut start, end;
  const int *indices[PATTERNS];
  const void *values[PATTERNS];
  const int *bounds[PATTERNS]; // the entry at the tile's start, at each line end, and at its end

  __device__ int line_ends() const { return end.line - start.line; }
};

// --- Loading ---

// In one round trip: the compiler would wait for the line before it loads the entries.
LM_INLINE lm_cut read_cut(const volatile lm_cut *cut) {
  lm_cut copy = {cut->line};
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) copy.entries[p] = cut->entries[p];
  return copy;
}

// Gives the end of the room that they take.
LM_INLINE char *stage_entries(const Arguments &arguments, Tile &tile, char *space, bool copies) {
  const int *first = tile.start.entries, *end = tile.end.entries;
#pragma unroll
  for (int p = 0; p < PATTERNS; p++)
    tile.indices[p] = stage(copies, space, arguments.patterns[p].indices, first[p], end[p]);
#define STAGE(k, T, access, p)                                                                     \
  if constexpr (STAGED >> k & 1)                                                                   \
    tile.values[p] = stage(copies, space, (const T *)arguments.operands[k].data, first[p], end[p]);
  INPUTS(STAGE)
  return space;
}

LM_INLINE void start_loading(const Arguments &arguments, Tile &tile, char *space) {
  if (join_copies()) stage_entries(arguments, tile, space, true);
  space = stage_entries(arguments, tile, space, false);
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    int *bounds = (int *)space + p * (tile.line_ends() + 2);
#pragma unroll 1
    for (int line = THREADS - threadIdx.x; line <= tile.line_ends(); line += THREADS)
      start_copy(bounds + line, arguments.patterns[p].starts + tile.start.line + line);
    if (threadIdx.x == 0)
      bounds[0] = tile.start.entries[p], bounds[tile.line_ends() + 1] = tile.end.entries[p];
    tile.bounds[p] = bounds;
  }
}

// A tile that waits for memory holds up all later ones at their look-back.
LM_INLINE void prefetch_tile(const Arguments &arguments, lm_cut start, lm_cut end) {
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    prefetch(arguments.patterns[p].indices, start.entries[p], end.entries[p]);
    prefetch(arguments.patterns[p].starts, start.line, end.line);
  }
#define PREFETCH(k, T, access, p)                                                                  \
  if constexpr (STAGED >> k & 1)                                                                   \
    prefetch((const T *)arguments.operands[k].data, start.entries[p], end.entries[p]);
  INPUTS(PREFETCH)
}

// --- Finding a thread's first cell ---

// A place in the tile: its line there, and each pattern's entries from it to that line's end.
struct Position {
  int line;
  int at[PATTERNS], end[PATTERNS];
};

// The cells before a place, from any origin. Such sums may wrap, but not their differences.
LM_INLINE unsigned cells_before(int line, const int entries[PATTERNS]) {
  unsigned cells = line;
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) cells += entries[p];
  return cells;
}

// Where a thread's cells start, as cells_before counts.
LM_INLINE unsigned first_cell(const Tile &tile, unsigned thread) {
  unsigned origin = cells_before(0, tile.start.entries);
  return origin + min(thread * STEPS, cells_before(tile.line_ends(), tile.end.entries) - origin);
}

// The first place that is not before this cell.
LM_INLINE Position seek(const Tile &tile, unsigned cell) {
  Position found = {0};
  auto cells_left = [&](int line) {
#pragma unroll
    for (int p = 0; p < PATTERNS; p++) found.at[p] = tile.bounds[p][line];
    return int(cell - cells_before(line, found.at));
  };
#pragma unroll 1
  for (int lines = tile.line_ends() + 1; lines > 1; lines -= lines >> 1)
    if (cells_left(found.line + (lines >> 1)) >= 0) found.line += lines >> 1;
  unsigned left = cells_left(found.line);
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) found.end[p] = tile.bounds[p][found.line + 1];
  int highest = -1;
#pragma unroll 1
  while (left > 0) {
    int step = (left + PATTERNS - 1) / PATTERNS;
    highest = max(highest, lm_pass_lowest(tile.indices, PATTERNS, step, found.at, found.end));
    left -= step;
  }
  lm_pass_twins(tile.indices, PATTERNS, highest, found.at, found.end);
  return found;
}

// --- Walking ---
//
// It counts in addresses of shared memory, and spells out its predicates. From subscripts and
// branches the compiler makes nearly twice the instructions.

// Keeps the compiler from working a number out anew where it is used.
LM_INLINE unsigned pinned(unsigned number) {
  asm volatile("" : "+r"(number));
  return number;
}

LM_INLINE void add_if(bool condition, unsigned &sum, unsigned term) {
  asm volatile("{.reg .pred adds; setp.ne.u32 adds, %1, 0; @adds add.u32 %0, %0, %2;}"
               : "+r"(sum)
               : "r"((unsigned)condition), "r"(term));
}

template <class T> LM_INLINE T &at_address(unsigned address) {
  return *(T *)__cvta_shared_to_generic(address);
}

// But for a constant, the address of the value whose index is at this one.
template <class T> LM_INLINE unsigned scaled(unsigned address) {
  constexpr unsigned SIZE = sizeof(T);
  return SIZE < WORD ? address * SIZE / WORD : address * (SIZE / WORD);
}

// Volatile, or the compiler puts the loads off and keeps their addresses and predicates meanwhile.
template <class T> LM_INLINE T load_now(unsigned address) {
  T value;
  if constexpr (sizeof(T) >= WORD) {
    unsigned words[sizeof(T) / WORD];
#pragma unroll
    for (int i = 0; i < sizeof(T) / WORD; i++)
      words[i] = (&at_address<volatile unsigned>(address))[i];
    memcpy(&value, words, sizeof value);
  } else {
    value = at_address<T>(address);
  }
  return value;
}

// A thread's place in one pattern.
struct Cursor {
  unsigned at, end; // of the indices that are left in the line
  int next;         // the first of them, or LM_NO_INDEX
  unsigned origin;  // where the index of entry 0 would be
  unsigned bounds;  // of the first line's end
  unsigned values;  // the constant for `scaled`
};

LM_INLINE unsigned first_index_address(const Tile &tile, int p) {
  return shared_address(tile.indices[p] + tile.start.entries[p]);
}

LM_INLINE void place_cursors(const Tile &tile, const Position &position, Cursor cursors[]) {
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    Cursor &cursor = cursors[p];
    cursor.origin = pinned(first_index_address(tile, p) - tile.start.entries[p] * WORD);
    cursor.bounds = pinned(shared_address(tile.bounds[p] + 1));
    cursor.at = cursor.origin + position.at[p] * WORD;
    cursor.end = cursor.origin + position.end[p] * WORD;
    cursor.next = cursor.at < cursor.end ? at_address<int>(cursor.at) : LM_NO_INDEX;
  }
#define LOCATE(k, T, access, p)                                                                    \
  if constexpr (STAGED >> k & 1)                                                                   \
    cursors[p].values = pinned(shared_address((const T *)tile.values[p] + tile.start.entries[p]) - \
                               scaled<T>(first_index_address(tile, p)));
  INPUTS(LOCATE)
}

// After a step at this index, which is LM_NO_INDEX if it has entered the line at `line_bytes`.
LM_INLINE void refill(Cursor &cursor, int index, unsigned line_bytes) {
  asm volatile("{.reg .pred ended, moved, more;\n"
               "setp.eq.s32 ended, %2, %6;\n"
               "@ended ld.volatile.shared.u32 %0, [%3];\n"
               "@ended mad.lo.u32 %0, %0, 4, %4;\n"
               "setp.eq.s32 moved, %1, %2;\n"
               "setp.lt.and.u32 more, %5, %0, moved;\n"
               "@moved mov.s32 %1, %6;\n"
               "@more ld.volatile.shared.s32 %1, [%5];}"
               : "+r"(cursor.end), "+r"(cursor.next)
               : "r"(index), "r"(cursor.bounds + line_bytes), "r"(cursor.origin), "r"(cursor.at),
                 "n"(LM_NO_INDEX)
               : "memory");
}

LM_INLINE bool has_entry(const Cursor &cursor, int index) {
  return (index != LM_NO_INDEX) & (cursor.next == index);
}

// Twins take one step together, so the last steps of a thread may have nothing left to pass.
constexpr int IDLE = -1;

// At a line end and in an idle step the tape gets zeros, and its result is not used.
LM_INLINE Result result_at(const Arguments &arguments, const Tile &tile, const Cursor cursors[],
                           int line, int index) {
  Place place = {tile.start.line + line, index};
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    int entry = tile.start.entries[p] + (cursors[p].at - first_index_address(tile, p)) / WORD;
    place.entries[p] = has_entry(cursors[p], index) ? entry : -1;
  }
#define READ_STAGED(T, cursor)                                                                     \
  has_entry(cursor, index) ? load_now<T>(cursor.values + scaled<T>(cursor.at)) : T {}
#define READ(k, T, access, p)                                                                      \
  , (STAGED >> k & 1                 ? READ_STAGED(T, cursors[p])                                  \
     : (unsigned)index < LM_NO_INDEX ? input_at<T, access, p>(arguments.operands[k], place)        \
                                     : T{})
  Result result;
  evaluate(arguments.numbers INPUTS(READ), result);
  return result;
}

struct Walk {
  int first_line;
  int indices[STEPS]; // or LM_NO_INDEX at a line end, or IDLE
  Result results[STEPS];
};

LM_INLINE void walk_cells(const Arguments &arguments, const Tile &tile, Walk &walk) {
  Position position = seek(tile, first_cell(tile, threadIdx.x));
  Cursor cursors[PATTERNS];
  place_cursors(tile, position, cursors);
  walk.first_line = position.line;
  unsigned line_bytes = position.line * WORD, goal = first_cell(tile, threadIdx.x + 1) * WORD;
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) goal += cursors[p].origin;
  goal = pinned(goal);
#pragma unroll UNROLL
  for (int step = 0; step < STEPS; step++) {
    int index = LM_NO_INDEX;
    unsigned passed = line_bytes;
#pragma unroll
    for (int p = 0; p < PATTERNS; p++) index = min(index, cursors[p].next), passed += cursors[p].at;
    walk.indices[step] = index = pinned(passed < goal ? index : IDLE);
    walk.results[step] = result_at(arguments, tile, cursors, line_bytes / WORD, index);
    if (step == STEPS - 1) break;
    add_if(index == LM_NO_INDEX, line_bytes, WORD);
#pragma unroll
    for (int p = 0; p < PATTERNS; p++) {
      add_if(has_entry(cursors[p], index), cursors[p].at, WORD);
      refill(cursors[p], index, line_bytes);
    }
  }
}

// --- Storing ---

template <class T> LM_INLINE bool is_nonzero(T value) { return value != 0; }
LM_INLINE bool is_nonzero(lm_f16 value) { return value.bits & 0x7fff; }
LM_INLINE bool is_nonzero(lm_bf16 value) { return value.bits & 0x7fff; }
LM_INLINE bool is_nonzero(lm_c64 value) { return !is_zero(value); }
LM_INLINE bool is_nonzero(lm_c128 value) { return !is_zero(value); }

// A bit for each step.
struct Marks {
  unsigned kept, line_ends;
};

template <bool KEEPS_ZEROS> LM_INLINE Marks mark_steps(const Walk &walk) {
  Marks marks = {0, 0};
#pragma unroll
  for (int step = 0; step < STEPS; step++) {
    bool is_wanted = KEEPS_ZEROS || is_nonzero(walk.results[step]);
    add_if((walk.indices[step] > IDLE) & is_wanted, marks.kept, 1u << step);
    add_if(walk.indices[step] == LM_NO_INDEX, marks.line_ends, 1u << step);
  }
  marks.kept &= ~marks.line_ends;
  return marks;
}

struct Kept {
  Result results[CELLS];
  int indices[CELLS]; // and after them, for each line end, the count of those before it
};
static_assert(sizeof(Kept) <= SHARED_BYTES, "the results must fit");

// The lower threads keep `before` results, and the block `count`.
LM_INLINE void close_gaps(const Walk &walk, Marks marks, int before, int count, Kept &kept) {
  unsigned at = shared_address(kept.indices + before);
  unsigned results = pinned(shared_address(kept.results + before) - scaled<Result>(at));
#pragma unroll
  for (int step = 0; step < STEPS; step++) {
    bool is_kept = marks.kept >> step & 1;
    if (is_kept) {
      at_address<int>(at) = walk.indices[step];
      at_address<Result>(results + scaled<Result>(at)) = walk.results[step];
    }
    add_if(is_kept, at, WORD);
  }
  int *starts = kept.indices + count + walk.first_line;
  for (unsigned ends = marks.line_ends; ends; ends &= ends - 1)
    *starts++ = before + __popc(marks.kept & (ends ^ (ends - 1)));
}

// The threads start before `first`, so that each warp fills whole cache lines.
LM_INLINE void store_tile(const Arguments &arguments, const Tile &tile, const Kept &kept, int first,
                          int count) {
  int own = threadIdx.x - first % WARP;
  int *indices = arguments.head.result_indices + first + own;
  Result *results = (Result *)arguments.operands[OPERANDS - 1].data + first + own;
#pragma unroll
  for (int step = 0; step <= CELLS; step += THREADS) {
    if ((step == 0 && own < 0) || step >= count - own) continue;
    int index = kept.indices[own + step];
    Result result = kept.results[own + step];
    indices[step] = index, results[step] = result;
  }
  int *starts = arguments.head.result_starts + tile.start.line + 1;
#pragma unroll 1
  for (int line = threadIdx.x; line < tile.line_ends(); line += THREADS)
    starts[line] = first + kept.indices[count + line];
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    sparse_merge(const __grid_constant__ Arguments arguments) {
  extern __shared__ __align__(16) char space[];
  __shared__ int first_result;
  const lm_sparse_head &head = arguments.head;
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  const lm_cut *cuts = (const lm_cut *)head.cuts + blockIdx.x;
  Tile tile = {read_cut(cuts), read_cut(cuts + 1)};
  if (tile.start.line == head.lines) return; // the host counted the tiles from a bound
  start_loading(arguments, tile, space);
  if (threadIdx.x == THREADS - 1 && blockIdx.x + head.tiles_ahead < head.tiles)
    prefetch_tile(arguments, cuts[head.tiles_ahead], cuts[head.tiles_ahead + 1]);
  finish_copies();

  Walk walk;
  walk_cells(arguments, tile, walk);
  Marks marks = head.keeps_zeros ? mark_steps<true>(walk) : mark_steps<false>(walk);
  int count, before = sum_before<THREADS / WARP>(__popc(marks.kept), count);
  if (threadIdx.x == 0) publish_count(head.sums, count);
  close_gaps(walk, marks, before, count, *(Kept *)space);
  if (threadIdx.x < WARP) {
    int64_t first = look_back(head.sums, count);
    if (threadIdx.x == 0) {
      first_result = (int)first;
      if (head.count && tile.end.line == head.lines) *head.count = first + count;
    }
  }
  __syncthreads();
  if (!head.count) store_tile(arguments, tile, *(const Kept *)space, first_result, count);
}
