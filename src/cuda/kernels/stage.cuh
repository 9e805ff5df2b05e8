// A team's matrices in shared memory, on their way between the card's memory and a mesh. Unlike a
// Tile, a Stage has any number of rows, which may be known only when the kernel runs.
#pragma once

#include "cuda/kernels/mesh.cuh"
#include "cuda/kernels/outcome.cuh"
#include "cuda/kernels/tile.cuh"

// The members of one team. Groups past the end repeat the last member, and write nothing.
struct Share {
  const lm_batch_shape &shape;
  char *shared;
  int64_t first, member;
  bool whole, writes;

  // False for a team that has no members.
  __device__ __forceinline__ bool take(int team_bytes) {
    // The shuffle tells the compiler that a warp agrees on its team, and so stays together.
    int team = THREADS == TEAM ? 0 : from_lane(int(threadIdx.x / TEAM), 0);
    shared += team * team_bytes;
    first = (int64_t(blockIdx.x) * (THREADS / TEAM) + team) * MEMBERS;
    whole = first + MEMBERS <= shape.count;
    writes = first + team_member() < shape.count;
    member = writes ? first + team_member() : shape.count - 1;
    return first < shape.count;
  }
};

// The columns of an operand from `first_column` on, as far as a Stage takes them.
struct Window {
  const lm_batch &batch;
  int rows, columns;
  int64_t first_column = 0;
};

struct Inward {
  template <class P> __device__ __forceinline__ void operator()(P *shared, P *global) const {
    start_load<sizeof(P)>(shared, global);
  }
};
struct Outward {
  template <class P> __device__ __forceinline__ void operator()(P *shared, P *global) const {
    *global = load_pack(shared);
  }
};

// MEMBERS row-major matrices of up to HEIGHT by WIDTH; if EXACT, all have HEIGHT rows. The steps
// are padded against bank conflicts. A lane moves ACCESS elements of a row at once.
template <int HEIGHT, int WIDTH, bool EXACT, int ROW_STEP, int MEMBER_STEP, int ACCESS>
struct Stage {
  static constexpr unsigned SIZE = HEIGHT * WIDTH, PACK = 16 / sizeof(T);
  using Accessed = Pack<T, ACCESS>;
  T *elements;

  __device__ __forceinline__ T *own() const { return elements + team_member() * MEMBER_STEP; }
  __device__ __forceinline__ T &element(int row, int column) const {
    return own()[row * ROW_STEP + column];
  }

  __device__ __forceinline__ void start_loading(const Share &share, Window window) const {
    each_access(share, window, true, Inward());
  }

  __device__ __forceinline__ void store(const Share &share, Window window) const {
    each_access(share, window, share.writes, Outward());
  }

  // Fills a lane's slots, with zeros beyond `rows` and WIDTH.
  template <int DOWN, int ACROSS>
  __device__ __forceinline__ void read(T (&slots)[DOWN][ACROSS], int rows) const {
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
#pragma unroll
      for (int j = 0; j < ACROSS; j += ACCESS) {
        Accessed pack = {};
        if (holds(i, j, rows)) pack = load_pack(slot(i, j));
#pragma unroll
        for (int e = 0; e < ACCESS; e++) slots[i][j + e] = pack.at[e];
      }
    }
  }

  // Writes value_at(i, j) for each of a lane's slots.
  template <class Values> __device__ __forceinline__ void write(Values value_at) const {
#pragma unroll
    for (int i = 0; i < ROW_SLOTS<HEIGHT>; i++) {
#pragma unroll
      for (int j = 0; j < COLUMN_SLOTS<WIDTH>; j += ACCESS) {
        Accessed pack;
#pragma unroll
        for (int e = 0; e < ACCESS; e++) pack.at[e] = value_at(i, j + e);
        if (holds(i, j, HEIGHT)) *slot(i, j) = pack;
      }
    }
  }

private:
  __device__ __forceinline__ Accessed *slot(int i, int j) const {
    return reinterpret_cast<Accessed *>(&element(mesh_row(i), mesh_column(j)));
  }

  LM_INLINE bool holds(int i, int j, int rows) {
    return i * ROW_LANES < HEIGHT && ((i + 1) * ROW_LANES <= rows || mesh_row(i) < rows) &&
           ((j + 1) * COLUMN_LANES <= WIDTH || mesh_column(j) < WIDTH);
  }

  // Where a member's element `index`, counted row by row, is.
  LM_INLINE unsigned offset(unsigned index) { return index + index / WIDTH * (ROW_STEP - WIDTH); }

  template <int COUNT> LM_INLINE Pack<T, COUNT> *packs(T *first) {
    return reinterpret_cast<Pack<T, COUNT> *>(first);
  }

  // Calls move(shared, global) for each pack of the window. The team shares members that follow
  // each other with no gaps; otherwise each group that is `active` moves its own.
  template <class Move>
  __device__ __forceinline__ void each_access(const Share &share, Window window, bool active,
                                              Move move) const {
    const lm_batch &batch = window.batch;
    bool gapless = window.columns == WIDTH && (WIDTH == 1 || batch.col_stride == 1) &&
                   (HEIGHT == 1 || batch.row_stride == WIDTH);
    if constexpr (EXACT && MEMBERS > 1) {
      T *first = reinterpret_cast<T *>(batch.data) + window.first_column * batch.col_stride;
      if (gapless && share.whole && share.shape.ndim == 1 && batch.strides[0] == SIZE &&
          !batch.members && uintptr_t(first) % 16 == 0)
        return each_team_pack(first + share.first * SIZE, move);
    }
    if (!active) return;
    T *member =
        address_of<T>(batch, share.shape, share.member) + window.first_column * batch.col_stride;
    if (LANES > 2 && gapless && (MEMBERS == 1 || MEMBER_STEP % PACK == 0) &&
        uintptr_t(member) % 16 == 0)
      each_own_pack(member, EXACT ? SIZE : window.rows * WIDTH, move);
    else
      each_element(member, window, move);
  }

  template <class Move>
  __device__ __forceinline__ void each_team_pack(T *members, Move move) const {
    constexpr unsigned TOTAL = MEMBERS * SIZE, COPIED = TOTAL % PACK ? PACK / 2 : PACK;
    constexpr unsigned STEP = TEAM * COPIED;
    // Where a step is whole rows, and whole members or a part of one, places differ by constants.
    constexpr bool EVEN = (ROW_STEP == WIDTH || STEP % WIDTH == 0) &&
                          (MEMBER_STEP == SIZE || STEP % SIZE == 0 || SIZE % STEP == 0);
    auto place = [](unsigned index) {
      return MEMBER_STEP == SIZE ? index : index / SIZE * MEMBER_STEP + offset(index % SIZE);
    };
    unsigned mine = team_thread() * COPIED;
#pragma unroll
    for (unsigned first = 0; first < TOTAL; first += STEP) {
      T *shared = elements + (EVEN ? place(mine) + place(first) : place(first + mine));
      if (first + STEP <= TOTAL || first + mine < TOTAL)
        move(packs<COPIED>(shared), packs<COPIED>(members + mine + first));
    }
  }

  template <class Move>
  __device__ __forceinline__ void each_own_pack(T *member, unsigned size, Move move) const {
    unsigned index = group_lane() * PACK;
#pragma unroll 4
    for (; index + PACK <= size; index += LANES * PACK)
      move(packs<PACK>(own() + offset(index)), packs<PACK>(member + index));
#pragma unroll 1
    for (; WIDTH % PACK != 0 && index < size; index++)
      move(packs<1>(own() + index), packs<1>(member + index));
  }

  // Neighbouring lanes go along a row or down a column, whichever is closer in memory.
  template <class Move>
  __device__ __forceinline__ void each_element(T *member, Window window, Move move) const {
    int64_t row_stride = window.batch.row_stride, col_stride = window.batch.col_stride;
    auto move_at = [&](int row, int column) {
      move(packs<1>(&element(row, column)),
           packs<1>(member + row * row_stride + column * col_stride));
    };
    if (LANES > 1 && WIDTH > 1 && abs(row_stride) < abs(col_stride)) {
#pragma unroll 1
      for (int row = group_lane(); row < window.rows; row += LANES) {
#pragma unroll 2
        for (int column = 0; column < window.columns; column++) move_at(row, column);
      }
    } else {
#pragma unroll 2
      for (unsigned index = group_lane(); index < window.rows * WIDTH; index += LANES)
        if (index % WIDTH < window.columns) move_at(index / WIDTH, index % WIDTH);
    }
  }
};
