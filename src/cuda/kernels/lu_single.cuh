// Gaussian elimination for a single right-hand side, which rides along as column N, so that no L is
// kept. See lu.cu for the definitions that it uses. Each step has code of its own.
//
// The pivot row goes round its group, and then eliminates itself too: its multiplier is exactly 1,
// which leaves zeros that no later search picks. Whenever the live rows come to a multiple of
// PANEL, they are dealt anew through shared memory, into fewer slots. A lone lane instead refills
// the pivot row's slot from its last one. Row k of U ends up in slot k / LANES of lane k % LANES.
//
// All this holds only for pivots well within the range. The caller solves other members again.
#pragma once

#include "cuda/kernels/lu_verdict.cuh"
#include "cuda/kernels/team.cuh"

using Equation = T[N + 1];

// A team's equations in shared memory. Lanes that take neighbouring rows hit different banks.
struct Equations {
  static constexpr int PIECE = 16 / sizeof(T), PIECES = N / PIECE + 1;
  // Columns are counted in pieces from the last, so that a shortened row takes the fewest.
  static constexpr int SHIFT = PIECES * PIECE - (N + 1);
  using Piece = Pack<T, PIECE>;
  Piece *pieces;

  __device__ __forceinline__ Piece *row_at(unsigned row) const {
    return pieces + row / LANES * (PIECES * TEAM) + team_member() * LANES + row % LANES;
  }

  template <int FROM, int INDEX = (FROM + SHIFT) / PIECE>
  LM_INLINE void write_if(bool wanted, Piece *row, const Equation &values) {
    Piece piece;
#pragma unroll
    for (int j = 0; j < PIECE; j++) piece.at[j] = values[max(FROM, INDEX * PIECE + j - SHIFT)];
    store_shared_if<INDEX * TEAM * PIECE>(wanted, row->at, piece);
    if constexpr (INDEX + 1 < PIECES) write_if<FROM, INDEX + 1>(wanted, row, values);
  }

  LM_INLINE void read(int from, const Piece *row, Equation &values) {
#pragma unroll
    for (int index = (from + SHIFT) / PIECE; index < PIECES; index++) {
      Piece piece = load_pack(row + index * TEAM);
#pragma unroll
      for (int j = 0; j < PIECE; j++)
        if (index * PIECE + j - SHIFT >= from) values[index * PIECE + j - SHIFT] = piece.at[j];
    }
  }
};

// The rows that were dealt, at this step or the last one before it that dealt any.
LM_INLINE constexpr int dealt_rows(int step) {
  int rounded = LANES == 1 ? N - step : (N - step + PANEL - 1) / PANEL * PANEL;
  return rounded < N ? rounded : N;
}

LM_INLINE constexpr int slots_at(int step) { return (dealt_rows(step) + LANES - 1) / LANES; }

struct SingleSolver {
  // A search key is the top of a magnitude over a tag, which puts earlier rows first.
  static constexpr int LAST_TAG = 31;
  // The keys of pivots that a Divisor takes, with room for a remainder below them.
  using E = Exponent<Real>;
  static constexpr int REACH = (Element<T>::is_complex ? E::BIAS / 2 : E::BIAS) - 8;
  static constexpr int LEAST_KEY = (E::BIAS - REACH) << E::SHIFT, KEY_RANGE = 2 * REACH << E::SHIFT;

  Equations shared;
  Equation a[ROWS], u[ROWS];
  unsigned retired = 0;  // a bit for each tag
  unsigned farthest = 0; // of the pivots' keys, from LEAST_KEY

  __device__ __forceinline__ explicit SingleSolver(Equations shared) : shared(shared) {}

  template <int STEP> __device__ __forceinline__ void deal() {
    unsigned live = ~retired & ~0u << (LAST_TAG + 1 - dealt_rows(STEP - 1));
    team_sync();
#pragma unroll
    for (int slot = 0; slot < slots_at(STEP - 1); slot++) {
      unsigned from_here = live << held_row(slot);
      shared.write_if<STEP>(int(from_here) < 0, shared.row_at(N - __popc(from_here)), a[slot]);
    }
    team_sync();
#pragma unroll
    for (int slot = 0; slot < slots_at(STEP); slot++)
      shared.read(STEP, shared.row_at(STEP + group_lane()) + slot * (shared.PIECES * TEAM),
                  a[slot]);
    if (MODE > 0) team_sync();
    retired = 0;
  }

  // Returns the pivot's key. `leads` marks this lane's best row.
  template <int SLOTS>
  __device__ __forceinline__ int search(int step, bool (&leads)[SLOTS], bool &owns) {
    int keys[SLOTS], best = 0;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      int tag = LAST_TAG - held_row(slot);
      if (LANES > 1) asm("" : "+r"(tag)); // or each key takes two instructions
      Real size = Element<T>::is_complex ? abs1(a[slot][step]) : real(a[slot][step]);
      keys[slot] = (leading_word(size) & (0x7fffffff - LAST_TAG)) | tag;
      best = slot ? max(best, keys[slot]) : keys[slot];
    }
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) leads[slot] = keys[slot] == best;
    int own = best;
#pragma unroll
    for (int bits = 1; bits < LANES; bits *= 2) best = max(best, from_partner(best, bits));
    owns = own == best;
    farthest = max(farthest, unsigned(best - LEAST_KEY));
    retired |= 1u << (best & LAST_TAG);
    return best;
  }

  template <int STEP = 0> __device__ __forceinline__ void eliminate() {
    constexpr int SLOTS = slots_at(STEP), LAST = SLOTS - 1;
    if constexpr (LANES > 1 && STEP > 0 && dealt_rows(STEP) == N - STEP) deal<STEP>();
    bool leads[SLOTS], owns;
    int source = LAST_TAG - search(STEP, leads, owns);
    Equation above;
#pragma unroll
    for (int j = STEP; j <= N; j++) {
      above[j] = a[LAST][j];
#pragma unroll
      for (int slot = 0; slot < LAST; slot++) above[j] = leads[slot] ? a[slot][j] : above[j];
      if (LANES == 1 || MODE < 2) above[j] = from_lane<LANES>(above[j], source);
      if (LANES == 1 || MODE == 0) {
        bool keeps = STEP % LANES == 0 || group_lane() == STEP % LANES;
        u[STEP / LANES][j] = keeps ? above[j] : u[STEP / LANES][j];
      }
    }
    if constexpr (LANES > 1 && MODE > 0) shared.write_if<STEP>(owns, shared.row_at(STEP), above);
    if constexpr (LANES > 1 && MODE == 2) {
      team_sync();
      shared.read(STEP, shared.row_at(STEP), above);
    }
    if constexpr (STEP + 1 < N) {
      Divisor<T> divisor(above[STEP]);
#pragma unroll
      for (int slot = 0; slot < SLOTS - (LANES == 1); slot++) {
        auto element = [&](int j) {
          return LANES == 1 && leads[slot] ? T(a[LAST][j]) : T(a[slot][j]);
        };
        T multiplier = divisor.divide(element(STEP));
        if (Element<T>::is_complex && LANES > 1 && owns && leads[slot])
          multiplier = Element<T>::make(1);
#pragma unroll
        for (int j = STEP + 1; j <= N; j++)
          a[slot][j] = sub_product(element(j), multiplier, above[j]);
      }
      eliminate<STEP + 1>();
    }
  }

  __device__ __forceinline__ T diagonal(int slot) const {
    T found = u[slot][slot * LANES];
#pragma unroll
    for (int lane = 1; lane < LANES; lane++)
      if (slot * LANES + lane < N)
        found = group_lane() == lane ? T(u[slot][slot * LANES + lane]) : found;
    return found;
  }

  // Gives this lane's rows of the solution, and says whether the member's can be trusted.
  __device__ __forceinline__ bool substitute(T (&x)[ROWS]) {
    if (LANES > 1 && MODE > 0) {
      team_sync();
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++)
        shared.read(slot * LANES, shared.row_at(holds_row(slot) ? held_row(slot) : N - 1), u[slot]);
    }
    T known;
#pragma unroll
    for (int slot = ROWS - 1; slot >= 0; slot--) {
      Divisor<T> divisor(diagonal(slot));
#pragma unroll
      for (int lane = LANES - 1; lane >= 0; lane--) {
        int row = slot * LANES + lane;
        if (row >= N) continue;
        known = from_lane<LANES>(divisor.divide(u[slot][N]), lane);
        if (lane == LANES - 1 || row == N - 1 || group_lane() == lane) x[slot] = known;
#pragma unroll
        for (int earlier = 0; earlier <= slot; earlier++)
          u[earlier][N] = sub_product(u[earlier][N], u[earlier][row], known);
      }
    }
    // NaN or infinity anywhere reaches a pivot or the first unknown.
    return farthest < KEY_RANGE && is_finite(known);
  }
};
