// Gaussian elimination on rows held in registers. See lu.cu for the definitions that it uses.
//
// Rows never move: a pivot row retires, and remembers its step. Each step writes the leading column
// to shared memory and shifts the others down one register as it updates them, so the same code
// serves STAGE steps in a row. That keeps the kernel small and quick to compile.
#pragma once

#include "cuda/kernels/lu_verdict.cuh"
#include "cuda/kernels/team.cuh"

using GroupExchange = Exchange<T, BUFFER_BYTES>;

// The factors as elimination leaves them: a column holds one element for each slot of each thread.
constexpr int FACTOR_COLUMN_STEP = ROWS * TEAM;
LM_INLINE int slot_place(int slot) { return slot * TEAM + team_thread(); }
LM_INLINE int row_place(unsigned row) {
  return row / LANES * TEAM + team_member() * LANES + row % LANES;
}

// Whether the row swaps that LAPACK would make are followed: the pivots or their sign are wanted.
constexpr bool TRACKS_SWAPS = PIVOTING && JOB != LM_LU_SOLVE;
// The columns of b that ride along, which saves their forward substitution.
constexpr int CARRIED = CARRIES_B ? CHUNK : 0;

LM_INLINE constexpr int mask_for(int value) { return value ? mask_for(value / 2) * 2 + 1 : 0; }

struct Elimination {
  // A search key is the top of a magnitude over a tag, which puts earlier rows first. A retired
  // row's tag is negative and holds its step.
  static constexpr int TAG_MASK = mask_for(N - 1);
  static constexpr int RETIRED = -0x7fffffff - 1;

  T a[ROWS][N];
  T b[ROWS][CHUNK];
  int tag[ROWS];
  int position[ROWS]; // where LAPACK's swaps have put the row so far
  Determinant determinant;
  GroupExchange &exchange;
  T *factors;
  int *pivots;

  __device__ __forceinline__ Elimination(GroupExchange &exchange, T *factors, int *pivots)
      : exchange(exchange), factors(factors), pivots(pivots) {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      position[slot] = held_row(slot);
      tag[slot] = holds_row(slot) ? TAG_MASK - held_row(slot) : RETIRED;
    }
  }

  // The row's place in the factors, once it has retired.
  __device__ __forceinline__ int final_row(int slot) const {
    return PIVOTING ? tag[slot] & TAG_MASK : held_row(slot);
  }

  // LAPACK's choice: the largest magnitude to the last bit, and of equals the first in its order.
  __device__ __forceinline__ int search_exactly() {
    bool in_race[ROWS];
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) in_race[slot] = tag[slot] >= 0;
    int best = 0;
#pragma unroll 1
    for (int round = 0; round < 3; round++) {
      int words[ROWS];
      best = RETIRED;
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) {
        Real size = abs1(a[slot][0]);
        words[slot] = round == 0   ? leading_word(size) & ~RETIRED
                      : round == 1 ? trailing_word(size) ^ RETIRED
                                   : (N - position[slot]) * (TAG_MASK + 1) + tag[slot];
        if (in_race[slot]) best = max(best, words[slot]);
      }
      best = exchange.largest(best);
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) in_race[slot] &= words[slot] == best;
    }
    return best & TAG_MASK;
  }

  // The tag of the pivot row. Keys drop a magnitude's last bits, which does no harm to a solution.
  // Where the pivots are seen, a near tie is settled exactly.
  __device__ __forceinline__ int search() {
    int keys[ROWS], best = RETIRED;
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      Real size = Element<T>::is_complex ? abs1(a[slot][0]) : real(a[slot][0]);
      keys[slot] = (leading_word(size) & ~RETIRED & ~TAG_MASK) | tag[slot];
      best = max(best, keys[slot]);
    }
    best = exchange.largest(best);
    if constexpr (JOB == LM_LU_FACTOR) {
      bool near_tie = false;
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++)
        near_tie |= unsigned((keys[slot] ^ best) - 1) < TAG_MASK;
      if (team_any(near_tie)) return search_exactly();
    }
    return best & TAG_MASK;
  }

  // Element j of what a pivot row passes on: WIDTH columns, the carried ones, and its position.
  template <int WIDTH> __device__ __forceinline__ T passed(int slot, int j) const {
    if (j < WIDTH) return a[slot][j];
    if (j < WIDTH + CARRIED) return b[slot][j - WIDTH];
    T disguised = {};
    memcpy(&disguised, &position[slot], sizeof(int));
    return disguised;
  }

  __device__ __forceinline__ void follow_swap(int step, T disguised_position, T pivot) {
    int from = step;
    if constexpr (TRACKS_SWAPS) {
      memcpy(&from, &disguised_position, sizeof from);
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++)
        if (position[slot] == step) position[slot] = from;
      if (JOB == LM_LU_FACTOR && group_lane() == 0) pivots[step] = from + 1;
    }
    if constexpr (JOB == LM_LU_DET) determinant.include(pivot, from != step);
  }

  // Stores the leading column, and gives each row's multiplier: 0 for a retired row.
  __device__ __forceinline__ void divide_column(int step, T pivot, T (&multipliers)[ROWS]) {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) multipliers[slot] = tag[slot] >= 0 ? a[slot][0] : T{};
    if (__builtin_expect(!is_moderate(pivot), 0)) {
      Real factor = moderate(pivot);
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) multipliers[slot] = scale(multipliers[slot], factor);
      asm volatile("");
    }
    Divisor<T> divisor(pivot);
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      multipliers[slot] = divisor.divide(multipliers[slot]);
      bool wants_l = !CARRIES_B && JOB != LM_LU_DET && tag[slot] >= 0;
      factors[step * FACTOR_COLUMN_STEP + slot_place(slot)] =
          wants_l ? multipliers[slot] : a[slot][0];
    }
  }

  template <int WIDTH> __device__ __forceinline__ void take_step(int step) {
    int pivot_tag = PIVOTING ? search() : TAG_MASK - step;
    bool is_pivot[ROWS];
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      is_pivot[slot] = tag[slot] == pivot_tag;
      if (is_pivot[slot]) tag[slot] = RETIRED | step;
    }
    int source = unsigned(TAG_MASK ^ pivot_tag) % LANES;
    auto pivot_row = exchange.broadcast<WIDTH + CARRIED + TRACKS_SWAPS>(source, [&](int j) {
      T value = passed<WIDTH>(0, j);
#pragma unroll
      for (int slot = 1; slot < ROWS; slot++) {
        T other = passed<WIDTH>(slot, j);
        value = is_pivot[slot] ? other : value;
      }
      return value;
    });
    T pivot = pivot_row(0), multipliers[ROWS];
    follow_swap(step, TRACKS_SWAPS ? pivot_row(WIDTH + CARRIED) : pivot, pivot);
    divide_column(step, pivot, multipliers);
#pragma unroll
    for (int j = 1; j < WIDTH + CARRIED; j++) {
      T above = pivot_row(j);
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) {
        T &target = j < WIDTH ? a[slot][j - 1] : b[slot][j - WIDTH];
        target = sub_product(passed<WIDTH>(slot, j), multipliers[slot], above);
      }
    }
  }

  // Late in a stage the last registers hold columns that no longer matter.
  template <int FIRST = 0> __device__ __forceinline__ void run() {
    constexpr int END = FIRST + STAGE < N ? FIRST + STAGE : N;
#pragma unroll 1
    for (int step = FIRST; step < END; step++) take_step<N - FIRST>(step);
    if constexpr (END < N) run<END>();
  }
};
