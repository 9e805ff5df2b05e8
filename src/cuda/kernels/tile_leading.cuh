// Tiles of members that are smaller than their size class. Each group moves its own member, whose
// place no other group knows, and never touches what lies outside its leading rows and columns.
// The includer defines T, THREADS and SIZED, which says whether members come from a size class.
#pragma once

#include "core/commands/size_classes.h"
#include "cuda/kernels/tile.cuh"

LM_INLINE int64_t count_items(const lm_class_members &in_class, int64_t plain_items) {
  return SIZED ? int64_t(__ldg(in_class.count)) : plain_items;
}

// Turns an item's number into that of its member.
LM_INLINE void take_entry(const lm_class_members &in_class, int64_t &item, int &size) {
  uint64_t entry = in_class.entries[item];
  item = lm_entry_member(entry);
  size = lm_entry_size(entry);
}

// Calls take(the team's shared memory, first) for a team's items. A plain launch has a team for
// each, but only the device knows how many members a class has, so then the teams go round until
// none is left.
template <int BYTES_EACH, class Take>
LM_INLINE void each_turn(const lm_class_members &in_class, int64_t plain_items, Take take) {
  extern __shared__ __align__(16) char shared[];
  // The shuffle tells the compiler that a warp agrees on its team, and so stays together.
  int team = THREADS == TEAM ? 0 : from_lane(int(threadIdx.x / TEAM), 0);
  int64_t first = (int64_t(blockIdx.x) * (THREADS / TEAM) + team) * MEMBERS;
#pragma unroll 1
  for (; first < count_items(in_class, plain_items);
       first += int64_t(gridDim.x) * (THREADS / TEAM * MEMBERS)) {
    take(shared + team * BYTES_EACH, first);
    if (!SIZED) return;
    team_sync();
  }
}

// Starts a copy of the first `count` of WIDTH elements to shared memory. The others become zero.
template <int WIDTH, class E>
LM_INLINE void start_partial_load(E *target, const E *source, int count) {
#if __CUDA_ARCH__ >= 800
  unsigned address = __cvta_generic_to_shared(target), bytes = count * sizeof(E);
  if constexpr (WIDTH * sizeof(E) == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(source),
                 "r"(bytes));
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(source),
                 "n"(WIDTH * sizeof(E)), "r"(bytes));
#else
#pragma unroll
  for (int j = 0; j < WIDTH; j++) target[j] = j < count ? source[j] : E{};
#endif
}

template <class Tiles> struct Leading;

template <class E, int COLUMNS, bool BY_COLUMNS, int LINE_PAD, int MEMBER_PAD, int COPIED,
          int ACCESS>
struct Leading<Tile<E, COLUMNS, BY_COLUMNS, LINE_PAD, MEMBER_PAD, COPIED, ACCESS>> {
  using Tiles = Tile<E, COLUMNS, BY_COLUMNS, LINE_PAD, MEMBER_PAD, COPIED, ACCESS>;
  static constexpr int WIDEST = Tiles::LINE % COPIED ? 1 : COPIED;
  E *shared, *global;
  int64_t line_stride, step;
  int lines, length;

  __device__ __forceinline__ Leading(Tiles tile, E *member, const lm_batch &batch, int rows,
                                     int columns)
      : shared(tile.row(0)), global(member), line_stride(COLUMNS == 1 ? 0
                                                         : BY_COLUMNS ? batch.col_stride
                                                                      : batch.row_stride),
        step(BY_COLUMNS ? batch.row_stride : batch.col_stride), lines(BY_COLUMNS ? columns : rows),
        length(BY_COLUMNS ? rows : columns) {}

  __device__ __forceinline__ bool is_aligned() const {
    return WIDEST > 1 && step == 1 && line_stride % WIDEST == 0 &&
           uintptr_t(global) % (WIDEST * sizeof(E)) == 0;
  }

  // Calls move(shared, global, count) for this lane's pieces of WIDTH elements, of which the first
  // `count` belong to the member. A lane keeps its place in the line, so only the line changes.
  template <int WIDTH, class Move> __device__ __forceinline__ void each_piece(Move move) const {
    constexpr int PIECES = Tiles::LINE / WIDTH, LINES = Tiles::SIZE / Tiles::LINE;
    constexpr int ACROSS = PIECES < LANES ? PIECES : LANES, DOWN = LANES / ACROSS;
    constexpr int TURNS = (PIECES + ACROSS - 1) / ACROSS, ROUNDS = (LINES + DOWN - 1) / DOWN;
    int top = unsigned(group_lane()) / ACROSS, left = unsigned(group_lane()) % ACROSS * WIDTH;
    if (top >= DOWN) return;
#pragma unroll(WIDTH > 1 ? TURNS : 1)
    for (int turn = 0; turn < TURNS; turn++) {
      int first = left + turn * ACROSS * WIDTH, count = max(0, min(WIDTH, length - first));
      if (PIECES % ACROSS && first >= Tiles::LINE) break;
      E *there = global + top * line_stride + (WIDTH > 1 ? first : first * step);
      E *here = shared + top * (Tiles::LINE + LINE_PAD) + first;
#pragma unroll 8
      for (int round = 0; round < ROUNDS; round++, there += DOWN * line_stride) {
        int line = top + round * DOWN;
        if (LINES % DOWN == 0 || line < LINES)
          move(here + round * DOWN * (Tiles::LINE + LINE_PAD), there, line < lines ? count : 0);
      }
    }
  }

  // Fills the rest of the tile with zeros.
  __device__ __forceinline__ void start_load() const {
    if (is_aligned())
      each_piece<WIDEST>(
          [](E *here, E *there, int count) { start_partial_load<WIDEST>(here, there, count); });
    else
      each_piece<1>(
          [](E *here, E *there, int count) { start_partial_load<1>(here, there, count); });
  }

  __device__ __forceinline__ void store() const {
    using Piece = Pack<E, WIDEST>;
    if (is_aligned())
      each_piece<WIDEST>([](E *here, E *there, int count) {
        Piece piece = load_pack(reinterpret_cast<Piece *>(here));
        if (count == WIDEST) *reinterpret_cast<Piece *>(there) = piece;
#pragma unroll
        for (int j = 0; j < WIDEST - 1; j++)
          if (j < count && count < WIDEST) there[j] = piece.at[j];
      });
    else
      each_piece<1>([](E *here, E *there, int count) {
        if (count) *there = *here;
      });
  }
};

// Zeroes a line's elements from `first` on, with this thread as one of ACROSS.
template <int WIDTH, int ACROSS>
LM_INLINE void clear_line(T *line, int64_t step, int first, int end) {
  int whole = (first + WIDTH - 1) / WIDTH * WIDTH, own = threadIdx.x % ACROSS;
  if (first + own < whole) line[first + own] = T{};
#pragma unroll 1
  for (int at = whole + own * WIDTH; at < end; at += ACROSS * WIDTH)
    *reinterpret_cast<Pack<T, WIDTH> *>(line + at * step) = {};
}

// Zeroes the padding of each group's square result. That may be most of it, so the whole team does.
// Only for a result that no tile holds whole: on an H200, store_padded is up to twice as fast.
LM_INLINE void clear_padding(T *own, const lm_batch &batch, int own_size, int padded) {
  constexpr int WIDEST = 16 / sizeof(T), ACROSS = 8;
  bool by_columns = batch.row_stride == 1;
  int64_t line_stride = by_columns ? batch.col_stride : batch.row_stride;
  int64_t step = by_columns ? 1 : batch.col_stride;
#pragma unroll 1
  for (int owner = 0; owner < MEMBERS; owner++) {
    T *member = MEMBERS == 1 ? own : from_lane(own, owner * LANES);
    int size = MEMBERS == 1 ? own_size : from_lane(own_size, owner * LANES);
    bool aligned = step == 1 && (line_stride | padded) % WIDEST == 0 && uintptr_t(member) % 16 == 0;
#pragma unroll 1
    for (int line = team_thread() / ACROSS; line < (size < padded ? padded : 0);
         line += TEAM / ACROSS) {
      int first = line < size ? size : 0;
      if (aligned)
        clear_line<WIDEST, ACROSS>(member + line * line_stride, 1, first, padded);
      else
        clear_line<1, ACROSS>(member + line * line_stride, step, first, padded);
    }
  }
}

// Where the lines of a square are, in elements.
struct Lines {
  int64_t line_stride, step;
};

// The whole team writes one padded square in pieces of WIDTH elements, with zeros beyond `size`.
template <int WIDTH>
LM_INLINE void store_with_zeros(T *member, Lines there, const T *shared, Lines here, int size,
                                int padded) {
  using Piece = Pack<T, WIDTH>;
  unsigned across = min(padded / WIDTH, TEAM), down = TEAM / across;
  unsigned top = unsigned(team_thread()) / across, left = team_thread() - top * across;
#pragma unroll 1
  for (int at = left * WIDTH; at < padded && top < down; at += across * WIDTH) {
    T *target = member + top * there.line_stride + at * there.step;
    int line = top;
#pragma unroll 1
    for (; line < size && at < size; line += down, target += down * there.line_stride) {
      Piece piece = load_pack(reinterpret_cast<const Piece *>(
          shared + line * int(here.line_stride) + at * int(here.step)));
#pragma unroll
      for (int j = 1; j < WIDTH; j++)
        if (at + j >= size) piece.at[j] = T{};
      *reinterpret_cast<Piece *>(target) = piece;
    }
#pragma unroll 1
    for (; line < padded; line += down, target += down * there.line_stride)
      *reinterpret_cast<Piece *>(target) = {};
  }
}

// Stores each group's square result with its padding, so that every sector is written once and
// whole. A group that has none passes null.
template <class Tiles>
LM_INLINE void store_padded(Tiles tile, T *own, const lm_batch &batch, int own_size, int padded) {
  constexpr int WIDEST = Leading<Tiles>::WIDEST;
  bool by_columns = batch.row_stride == 1;
  Lines there = by_columns ? Lines{batch.col_stride, 1} : Lines{batch.row_stride, batch.col_stride};
  Lines here = by_columns ? Lines{Tiles::COLUMN_STEP, Tiles::ROW_STEP}
                          : Lines{Tiles::ROW_STEP, Tiles::COLUMN_STEP};
  bool in_pieces = there.step == 1 && here.step == 1 && (there.line_stride | padded) % WIDEST == 0;
#pragma unroll 1
  for (int owner = 0; owner < MEMBERS && padded > 0; owner++) {
    T *member = MEMBERS == 1 ? own : from_lane(own, owner * LANES);
    int size = MEMBERS == 1 ? own_size : from_lane(own_size, owner * LANES);
    const T *shared = tile.elements + owner * Tiles::MEMBER_STEP;
    if (!member) continue;
    if (WIDEST > 1 && in_pieces && uintptr_t(member) % (WIDEST * sizeof(T)) == 0)
      store_with_zeros<WIDEST>(member, {there.line_stride, 1}, shared, {here.line_stride, 1}, size,
                               padded);
    else
      store_with_zeros<1>(member, there, shared, here, size, padded);
  }
}

// Continues a loaded square of `size` rows with the identity. A team_sync must follow.
template <class Tiles> LM_INLINE void continue_diagonal(Tiles tile, int size) {
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++)
    if (holds_row(slot) && held_row(slot) >= size)
      tile.row(held_row(slot))[held_row(slot) * Tiles::COLUMN_STEP] = Element<T>::make(1);
}
