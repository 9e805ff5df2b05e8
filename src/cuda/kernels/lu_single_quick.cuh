// Gaussian elimination in registers, with b as column N and no L. Each step has code of its own.
//
// The pivot row goes round its group, and lane k % LANES keeps it as row k of U. It then eliminates
// itself too: its multiplier is exactly 1, which leaves a hole of zeros that no later search picks.
// Whenever the live rows come to a multiple of STAGE, those of the last slots move into the holes
// through shared memory, and those slots are dropped. A lone lane does so at once, in registers.
//
// All this holds only for pivots well within the range. The caller solves other members again.
#pragma once

#include "cuda/kernels/lu_single_team.cuh"

using Equation = T[N + 1];

// The rows, live or holes, that a group holds at this step.
LM_INLINE constexpr int rows_at(int step) {
  int rounded = LANES == 1 ? N - step : (N - step + STAGE - 1) / STAGE * STAGE;
  return rounded < N ? rounded : N;
}

LM_INLINE constexpr int slots_at(int step) { return (rows_at(step) + LANES - 1) / LANES; }

// Taking values keeps this a select, and not a choice of addresses.
LM_INLINE void move_if(bool condition, T &target, T source) {
  target = condition ? source : T(target);
}

// Rows on their way to holes, from column FROM on. Lanes of different members hit different banks.
template <int FROM> struct Transit {
  // Pieces are counted from the last column, so that a row takes the fewest.
  static constexpr int PIECES = (N - FROM) / PIECE + 1, FIRST = N + 1 - PIECES * PIECE;
  Piece *pieces; // of this thread's member

  __device__ __forceinline__ void write(int row, const Equation &values) const {
    Piece *start = pieces + row * (PIECES * MEMBERS);
#pragma unroll
    for (int index = 0; index < PIECES; index++) {
      Piece piece;
#pragma unroll
      for (int j = 0; j < PIECE; j++) piece.at[j] = values[max(FROM, FIRST + index * PIECE + j)];
      start[index * MEMBERS] = piece;
    }
  }

  __device__ __forceinline__ void read(int row, Equation &values) const {
    const Piece *start = pieces + row * (PIECES * MEMBERS);
#pragma unroll
    for (int index = 0; index < PIECES; index++) {
      Piece piece = start[index * MEMBERS];
#pragma unroll
      for (int j = 0; j < PIECE; j++)
        if (FIRST + index * PIECE + j >= FROM) values[FIRST + index * PIECE + j] = piece.at[j];
    }
  }
};

struct QuickSolver {
  // A search key is the top of a magnitude over a tag, which counts the rows down.
  static constexpr int FIRST_TAG = 31;
  // The keys of pivots that a Divisor takes, with room for a remainder below them.
  using E = Exponent<Real>;
  static constexpr int REACH = (Element<T>::is_complex ? E::BIAS / 2 : E::BIAS) - 8;
  static constexpr int LEAST_KEY = (E::BIAS - REACH) << E::SHIFT, KEY_RANGE = 2 * REACH << E::SHIFT;

  Piece *spare;
  Equation a[ROWS], u[ROWS];
  unsigned holes = 0;    // a bit for each tag
  unsigned farthest = 0; // of the pivots' keys, from LEAST_KEY

  __device__ __forceinline__ explicit QuickSolver(Piece *spare) : spare(spare + own_member()) {}

  template <int STEP> __device__ __forceinline__ void fill_holes() {
    constexpr int KEPT = slots_at(STEP);
    Transit<STEP> transit{spare};
    unsigned live = ~holes & ~0u << (FIRST_TAG + 1 - rows_at(STEP - 1));
    __syncwarp();
#pragma unroll
    for (int slot = KEPT; slot < slots_at(STEP - 1); slot++) {
      unsigned from_here = live << own_row(slot);
      if (int(from_here) < 0) transit.write(__popc(from_here) - 1, a[slot]);
    }
    __syncwarp();
    holes &= ~0u << (FIRST_TAG + 1 - rows_at(STEP));
#pragma unroll
    for (int slot = 0; slot < KEPT; slot++) {
      unsigned from_here = holes << own_row(slot);
      if (int(from_here) < 0) transit.read(__popc(from_here) - 1, a[slot]);
    }
    holes = 0;
  }

  // Marks this lane's best row in `leads`, and returns the lane that has the pivot.
  template <int SLOTS> __device__ __forceinline__ int search(int step, bool (&leads)[SLOTS]) {
    int keys[SLOTS], own = 0;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      int tag = FIRST_TAG - own_row(slot);
      if (LANES > 1) asm("" : "+r"(tag)); // or each key takes two instructions
      Real size = Element<T>::is_complex ? abs1(a[slot][step]) : real(a[slot][step]);
      keys[slot] = (leading_word(size) & (0x7fffffff - FIRST_TAG)) | tag;
      own = slot ? max(own, keys[slot]) : keys[slot];
    }
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) leads[slot] = keys[slot] == own;
    int best = own;
#pragma unroll
    for (int bits = MEMBERS; bits < WARP; bits += HURRIES ? MEMBERS : bits)
      best = max(best, from_partner(HURRIES ? own : best, bits));
    farthest = max(farthest, unsigned(best - LEAST_KEY));
    holes |= 1u << (best & FIRST_TAG);
    return FIRST_TAG - (best & FIRST_TAG);
  }

  template <int SLOTS>
  __device__ __forceinline__ T leading(const bool (&leads)[SLOTS], int column) const {
    T value = a[SLOTS - 1][column];
#pragma unroll
    for (int slot = 0; slot < SLOTS - 1; slot++) move_if(leads[slot], value, a[slot][column]);
    return value;
  }

  template <int STEP = 0> __device__ __forceinline__ void eliminate() {
    constexpr int SLOTS = slots_at(STEP);
    if constexpr (LANES > 1 && STEP > 0 && rows_at(STEP) == N - STEP) fill_holes<STEP>();
    bool leads[SLOTS];
    int source = search(STEP, leads);
    Equation above;
#pragma unroll
    for (int j = STEP; j <= N; j++) {
      above[j] = of_lane(leading(leads, j), source);
      if constexpr (STEP % LANES == 0)
        u[STEP / LANES][j] = above[j];
      else
        move_if(own_lane() == STEP % LANES, u[STEP / LANES][j], above[j]);
    }
    if constexpr (STEP + 1 < N) {
      Divisor<T> divisor(above[STEP]);
      if (HURRIES) divisor.inverse = of_lane(Divisor<T>(leading(leads, STEP)).inverse, source);
#pragma unroll
      for (int slot = 0; slot < SLOTS - (LANES == 1); slot++) {
#pragma unroll
        for (int j = STEP; j <= N && LANES == 1; j++)
          move_if(leads[slot], a[slot][j], a[SLOTS - 1][j]);
        T multiplier = divisor.divide(a[slot][STEP]);
        if (Element<T>::is_complex && LANES > 1 && source == own_row(slot))
          multiplier = Element<T>::make(1);
#pragma unroll
        for (int j = STEP + 1; j <= N; j++)
          a[slot][j] = sub_product(a[slot][j], multiplier, above[j]);
      }
      eliminate<STEP + 1>();
    }
  }

  __device__ __forceinline__ T diagonal(int slot) const {
    T found = u[slot][slot * LANES];
#pragma unroll
    for (int lane = 1; lane < LANES; lane++)
      if (slot * LANES + lane < N) move_if(own_lane() == lane, found, u[slot][slot * LANES + lane]);
    return found;
  }

  // Gives this lane's rows of the solution, and says whether the member's can be trusted.
  __device__ __forceinline__ bool substitute(T (&x)[ROWS]) {
    T known;
#pragma unroll
    for (int slot = ROWS - 1; slot >= 0; slot--) {
      Divisor<T> divisor(diagonal(slot));
      // Multiplying by the rounded reciprocal has to do, except in small systems, which have the
      // time.
      T inverse = divisor.divide(Element<T>::make(1));
#pragma unroll
      for (int lane = LANES - 1; lane >= 0; lane--) {
        int row = slot * LANES + lane;
        if (row >= N) continue;
        known = of_lane(LANES > 2 ? u[slot][N] * inverse : divisor.divide(u[slot][N]), lane);
        if (lane == LANES - 1 || row == N - 1 || own_lane() == lane) x[slot] = known;
#pragma unroll
        for (int earlier = 0; earlier <= slot; earlier++)
          u[earlier][N] = sub_product(u[earlier][N], u[earlier][row], known);
      }
    }
    // NaN or infinity anywhere reaches a pivot or the first unknown.
    return farthest < KEY_RANGE && is_finite(known);
  }
};
