// A team's matrices in shared memory, and their coalesced way in and out.
#pragma once

#include "core/batch.h"
#include "cuda/kernels/async_load.cuh"
#include "cuda/kernels/team.cuh"

LM_INLINE void finish_loads() {
  await_loads();
  team_sync();
}

// MEMBERS matrices of N by COLUMNS. A line is a row, or a column if BY_COLUMNS, as in global
// memory. The host pads lines and members against bank conflicts. A packed copy moves COPIED
// elements in each access, and a lane moves ACCESS elements of its row.
template <class T, int COLUMNS, bool BY_COLUMNS, int LINE_PAD, int MEMBER_PAD, int COPIED,
          int ACCESS>
struct Tile {
  static constexpr unsigned LINE = BY_COLUMNS ? N : COLUMNS, SIZE = N * COLUMNS;
  static constexpr int ROW_STEP = BY_COLUMNS ? 1 : LINE + LINE_PAD;
  static constexpr int COLUMN_STEP = BY_COLUMNS ? LINE + LINE_PAD : 1;
  static constexpr int MEMBER_STEP = SIZE / LINE * (LINE + LINE_PAD) + MEMBER_PAD;
  using Copied = Pack<T, COPIED>;
  using Accessed = Pack<T, ACCESS>;
  T *elements;

  // A row of this thread's member.
  __device__ __forceinline__ T *row(int index) const {
    return elements + team_member() * MEMBER_STEP + index * ROW_STEP;
  }

  __device__ __forceinline__ void read_row(int index, T *values) const {
#pragma unroll
    for (int first = 0; first < COLUMNS; first += ACCESS) {
      Accessed pack = load_pack(reinterpret_cast<Accessed *>(row(index) + first * COLUMN_STEP));
#pragma unroll
      for (int j = 0; j < ACCESS; j++) values[first + j] = pack.at[j];
    }
  }

  __device__ __forceinline__ void write_row(int index, const T *values) const {
#pragma unroll
    for (int first = 0; first < COLUMNS; first += ACCESS) {
      Accessed pack;
#pragma unroll
      for (int j = 0; j < ACCESS; j++) pack.at[j] = values[first + j];
      *reinterpret_cast<Accessed *>(row(index) + first * COLUMN_STEP) = pack;
    }
  }

  // The place of the team's element `index`, counted as in a packed batch.
  __device__ __forceinline__ T *place(unsigned index) const {
    return elements + index + index / LINE * LINE_PAD + index / SIZE * MEMBER_PAD;
  }

  // Calls move(shared, global) for each access to a whole team's packed members.
  template <class Move> __device__ __forceinline__ void each_pack(T *members, Move move) const {
    constexpr unsigned TOTAL = MEMBERS * SIZE, STEP = TEAM * COPIED;
    // Where a step is whole lines, and whole members or a part of one, places differ by constants.
    constexpr bool EVEN = (LINE_PAD == 0 || STEP % LINE == 0) &&
                          (MEMBER_PAD == 0 || STEP % SIZE == 0 || SIZE % STEP == 0);
    unsigned own = team_thread() * COPIED;
#pragma unroll(TOTAL / STEP <= 40 ? 41 : 8)
    for (unsigned first = 0; first < TOTAL; first += STEP) {
      T *shared = EVEN ? place(own) + (place(first) - elements) : place(first + own);
      if (first + STEP <= TOTAL || first + own < TOTAL)
        move(reinterpret_cast<Copied *>(shared), reinterpret_cast<Copied *>(members + own + first));
    }
  }

  // The same for each element of the first `columns`, at any strides. Every thread passes its own
  // member, or null to leave it out.
  template <class Move>
  __device__ __forceinline__ void each_element(T *member, const lm_batch &batch, int columns,
                                               Move move) const {
#pragma unroll 1
    for (unsigned first = 0; first < MEMBERS * SIZE; first += TEAM) {
      unsigned index = first + team_thread(), owner = index / SIZE, within = index % SIZE;
      int row = BY_COLUMNS ? within % LINE : within / LINE;
      int column = BY_COLUMNS ? within / LINE : within % LINE;
      T *start = MEMBERS == 1 ? member : from_lane(member, owner * LANES);
      int width = MEMBERS == 1 || COLUMNS == 1 ? columns : from_lane(columns, owner * LANES);
      if (owner < MEMBERS && start && column < width)
        move(place(index), start + row * batch.row_stride + column * batch.col_stride);
    }
  }

  __device__ __forceinline__ void start_packed_load(T *members) const {
    each_pack(members,
              [](Copied *shared, Copied *global) { start_load<sizeof(Copied)>(shared, global); });
  }

  __device__ __forceinline__ void start_strided_load(T *member, const lm_batch &batch,
                                                     int columns) const {
    each_element(member, batch, columns,
                 [](T *shared, T *global) { start_load<sizeof(T)>(shared, global); });
  }

  __device__ __forceinline__ void store_packed(T *members) const {
    each_pack(members, [](Copied *shared, Copied *global) { *global = load_pack(shared); });
  }

  __device__ __forceinline__ void store_strided(T *member, const lm_batch &batch,
                                                int columns) const {
    each_element(member, batch, columns, [](T *shared, T *global) { *global = *shared; });
  }
};
