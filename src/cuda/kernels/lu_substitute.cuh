// Triangular solves with factors in shared memory and CHUNK right-hand sides in registers.
// Slot s of a lane holds row held_row(s) of the triangles, wherever that row is stored.
#pragma once

#include "cuda/kernels/lu_eliminate.cuh"

template <int COLUMN_STEP> struct Triangles {
  const T *rows[ROWS];

  __device__ __forceinline__ T at(int slot, int column) const {
    return rows[slot][PACKS_U ? packed_column(column) : column * COLUMN_STEP];
  }

  __device__ __forceinline__ T diagonal(int slot) const {
    return holds_row(slot) ? at(slot, held_row(slot)) : Element<T>::make(1);
  }

  // What this thread's own pivots say.
  __device__ __forceinline__ int verdict() const {
    bool all_moderate = true;
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) all_moderate &= is_moderate(diagonal(slot));
    int least = LM_VERDICT_FINE;
    if (all_moderate) return least;
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++)
      least = min(least, pivot_verdict(diagonal(slot), held_row(slot)));
    return least;
  }

  // Finishes the rows in slot SLOT, one lane after another, and takes them out of the rows to come.
  template <bool LOWER, bool UNIT, int SLOT>
  __device__ __forceinline__ void solve_slot(T (&y)[ROWS][CHUNK], GroupExchange &exchange) const {
    constexpr int COUNT = (SLOT + 1) * LANES <= N ? LANES : N - SLOT * LANES;
    T pivot = diagonal(SLOT);
    Real factor = UNIT ? 1 : moderate(pivot);
    Divisor<T> divisor(pivot);
    // Multiplying by the rounded reciprocal has to do, as in BLAS's trsm, except in small systems,
    // which have the time. Where the reciprocal is out of range, the row is scaled instead.
    T inverse = divisor.divide(Element<T>::make(1));
    constexpr bool EXACT = LANES <= 2 && CHUNK <= 4;
    if (!UNIT && !EXACT) {
      T whole = scale(inverse, factor);
      if (is_normal(whole)) inverse = whole, factor = 1;
#pragma unroll
      for (int j = 0; j < CHUNK; j++) y[SLOT][j] = scale(y[SLOT][j], factor);
    }
    auto solved = [&](T value) {
      if constexpr (UNIT)
        return value;
      else
        return EXACT ? divisor.divide(scale(value, factor)) : value * inverse;
    };
    constexpr int FIRST = LOWER ? SLOT : 0, END = LOWER ? ROWS : SLOT + 1;
#pragma unroll(COUNT *CHUNK *ROWS <= 32 ? COUNT : 1)
    for (int turn = 0; turn < COUNT; turn++) {
      int source = LOWER ? turn : COUNT - 1 - turn;
      T column[ROWS];
#pragma unroll
      for (int slot = FIRST; slot < END; slot++) {
        bool later = slot != SLOT || (LOWER ? group_lane() > source : group_lane() < source);
        column[slot] = later ? at(slot, SLOT * LANES + source) : T{};
      }
      if (!UNIT && !EXACT) column[SLOT] = scale(column[SLOT], factor);
      auto known = exchange.broadcast<CHUNK>(source, [&](int j) { return solved(y[SLOT][j]); });
#pragma unroll
      for (int j = 0; j < CHUNK; j++) {
        T x = known(j);
#pragma unroll
        for (int slot = FIRST; slot < END; slot++)
          if (slot != SLOT || LANES > 1) y[slot][j] = sub_product(y[slot][j], column[slot], x);
      }
    }
#pragma unroll
    for (int j = 0; j < CHUNK; j++) y[SLOT][j] = solved(y[SLOT][j]);
  }

  // y = L \ y, or U \ y, where the triangle has ones on its diagonal if UNIT.
  template <bool LOWER, bool UNIT, int DONE = 0>
  __device__ __forceinline__ void solve(T (&y)[ROWS][CHUNK], GroupExchange &exchange) const {
    solve_slot<LOWER, UNIT, LOWER ? DONE : ROWS - 1 - DONE>(y, exchange);
    if constexpr (DONE + 1 < ROWS) solve<LOWER, UNIT, DONE + 1>(y, exchange);
  }
};
