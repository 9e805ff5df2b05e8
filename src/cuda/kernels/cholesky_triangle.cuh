// Factoring a lower triangle where it lies in shared memory, and substitution with it.
//
// Both go by panels of PANEL columns, of which each lane holds its own rows (team.cuh) in
// registers. PANEL and LANES are powers of two, so the slots that a panel touches are known when
// compiling. What lies above the diagonal may be anything, and never reaches a result.
#pragma once

#include "cuda/kernels/cholesky_root.cuh"
#include "cuda/kernels/divisor.cuh"
#include "cuda/kernels/tile.cuh"

using ATile = Tile<T, N, A_TILE>;

LM_INLINE int row_to_read(int slot) { return holds_row(slot) ? held_row(slot) : N - 1; }

// WIDTH columns from `first` on. Their diagonal lies in the slots from FIRST_SLOT to LAST_SLOT.
template <int SLOT, int COLUMNS> struct Panel {
  static constexpr int FIRST_SLOT = SLOT, WIDTH = COLUMNS, LAST_SLOT = SLOT + (WIDTH - 1) / LANES;
  int first;

  // The slot and the lane that hold the diagonal element of the panel's column c.
  LM_INLINE int slot_of(int c) { return FIRST_SLOT + c / LANES; }
  __device__ __forceinline__ int lane_of(int c) const { return unsigned(first + c) % LANES; }
};

// Calls visit(panel) from left to right, or the other way. Panels that share a slot share code.
template <bool REVERSED, int DONE = 0, class Visit> LM_INLINE void each_panel(Visit visit) {
  constexpr int STAGE = PANEL > LANES ? PANEL : LANES, STAGES = (N + STAGE - 1) / STAGE;
  constexpr int START = (REVERSED ? STAGES - 1 - DONE : DONE) * STAGE, SLOT = START / LANES;
  constexpr int COLUMNS = N - START < STAGE ? N - START : STAGE;
  constexpr int WHOLE = COLUMNS / PANEL, REST = COLUMNS % PANEL;
  if constexpr (REVERSED && REST > 0) visit(Panel<SLOT, REST>{START + WHOLE * PANEL});
  if constexpr (WHOLE > 0) {
#pragma unroll 1
    for (int turn = 0; turn < WHOLE; turn++)
      visit(Panel<SLOT, PANEL>{START + (REVERSED ? WHOLE - 1 - turn : turn) * PANEL});
  }
  if constexpr (!REVERSED && REST > 0) visit(Panel<SLOT, REST>{START + WHOLE * PANEL});
  if constexpr (DONE + 1 < STAGES) each_panel<REVERSED, DONE + 1>(visit);
}

// This group's member.
struct Triangle {
  static constexpr int ACCESS = sizeof(ATile::Accessed) / sizeof(T);
  static constexpr bool BY_ROWS = ATile::COLUMN_STEP == 1;
  T *elements;

  __device__ __forceinline__ T &at(int row, int column) const {
    return elements[row * ATile::ROW_STEP + column * ATile::COLUMN_STEP];
  }

  // A piece of row `line`, or of that column if DOWN. It starts and ends at multiples of ACCESS.
  template <bool DOWN, int COUNT>
  __device__ __forceinline__ void read(int line, int first, T (&values)[COUNT]) const {
    constexpr int STEP = DOWN == BY_ROWS ? 1 : ACCESS;
#pragma unroll
    for (int i = 0; i < COUNT; i += STEP) {
      T &start = DOWN ? at(first + i, line) : at(line, first + i);
      Pack<T, STEP> pack = load_pack(reinterpret_cast<Pack<T, STEP> *>(&start));
#pragma unroll
      for (int j = 0; j < STEP; j++) values[i + j] = pack.at[j];
    }
  }

  template <int COUNT>
  __device__ __forceinline__ void write(int row, int first, const T (&values)[COUNT]) const {
    constexpr int STEP = BY_ROWS ? ACCESS : 1;
#pragma unroll
    for (int i = 0; i < COUNT; i += STEP) {
      Pack<T, STEP> pack;
#pragma unroll
      for (int j = 0; j < STEP; j++) pack.at[j] = values[i + j];
      *reinterpret_cast<Pack<T, STEP> *>(&at(row, first + i)) = pack;
    }
  }
};

// --- Factoring ---

// Takes the finished columns to its left out of a panel.
template <class P> LM_INLINE void catch_up(Triangle l, P panel, T (&rows)[ROWS][P::WIDTH]) {
  constexpr int DEPTH = Triangle::BY_ROWS ? Triangle::ACCESS : 1;
#pragma unroll(sizeof(T) * DEPTH < 16 ? 2 : 1)
  for (int column = 0; column < panel.first; column += DEPTH) {
    T own[ROWS][DEPTH], down[P::WIDTH];
#pragma unroll
    for (int slot = P::FIRST_SLOT; slot < ROWS; slot++)
      l.read<false>(row_to_read(slot), column, own[slot]);
    if constexpr (!Triangle::BY_ROWS) l.read<true>(column, panel.first, down);
#pragma unroll
    for (int c = 0; c < P::WIDTH; c++) {
      T across[DEPTH];
      if constexpr (Triangle::BY_ROWS)
        l.read<false>(panel.first + c, column, across);
      else
        across[0] = down[c];
#pragma unroll
      for (int j = 0; j < DEPTH; j++) {
#pragma unroll
        for (int slot = P::FIRST_SLOT; slot < ROWS; slot++)
          rows[slot][c] = sub_product(rows[slot][c], own[slot][j], conj(across[j]));
      }
    }
  }
}

// Finishes a panel's columns, with zeros above the diagonal. All lanes get the same verdict.
template <class P> LM_INLINE void finish_panel(P panel, T (&rows)[ROWS][P::WIDTH], int &verdict) {
#pragma unroll
  for (int c = 0; c < P::WIDTH; c++) {
    int column = panel.first + c;
    Real pivot = from_group_lane(real(rows[P::slot_of(c)][c]), panel.lane_of(c));
    Root root(pivot);
    // It is NaN unless the pivot is positive and finite.
    if (!(root.value > 0)) verdict = max(verdict, pivot_verdict(column));
#pragma unroll
    for (int slot = P::FIRST_SLOT; slot < ROWS; slot++)
      rows[slot][c] = slot < P::slot_of(c) ? T{} : root.divide(rows[slot][c]);
#pragma unroll
    for (int later = c + 1; later < P::WIDTH; later++) {
      T weight = conj(from_group_lane(rows[P::slot_of(later)][c], panel.lane_of(later)));
#pragma unroll
      for (int slot = P::FIRST_SLOT; slot < ROWS; slot++)
        if (slot >= P::slot_of(later))
          rows[slot][later] = sub_product(rows[slot][later], rows[slot][c], weight);
    }
    T &own = rows[P::slot_of(c)][c];
    if (group_lane() <= panel.lane_of(c))
      own = Element<T>::make(group_lane() == panel.lane_of(c) ? root.value : 0);
  }
}

// With CLEARS, what is above the diagonal becomes zero; with KEEPS it stays; else it is undefined.
template <bool CLEARS, bool KEEPS> struct Factoring {
  Triangle l;
  int &verdict;

  template <class P> __device__ __forceinline__ void operator()(P panel) const {
    T rows[ROWS][P::WIDTH] = {};
#pragma unroll
    for (int slot = P::FIRST_SLOT; slot < ROWS; slot++)
      l.read<false>(row_to_read(slot), panel.first, rows[slot]);
    if constexpr (P::FIRST_SLOT > 0 || LANES > PANEL) catch_up(l, panel, rows);
    finish_panel(panel, rows, verdict);
    team_sync();
#pragma unroll
    for (int slot = CLEARS ? 0 : P::FIRST_SLOT; slot < ROWS; slot++) {
      if (!holds_row(slot)) continue;
      if (KEEPS && slot <= P::LAST_SLOT) {
#pragma unroll
        for (int c = 0; c < P::WIDTH; c++)
          if (panel.first + c <= held_row(slot))
            l.at(held_row(slot), panel.first + c) = rows[slot][c];
      } else {
        l.write(held_row(slot), panel.first, rows[slot]);
      }
    }
    team_sync();
  }
};

// Replaces the lower triangle by its factor, and returns the group's verdict on the pivots.
template <bool CLEARS, bool KEEPS> LM_INLINE int factor_triangle(Triangle l) {
  int verdict = LM_CHOLESKY_FINE;
  each_panel<false>(Factoring<CLEARS, KEEPS>{l, verdict});
  return verdict;
}

// --- Substitution ---

// Division by the diagonal elements of this lane's rows, over the whole range of T.
template <bool FRESH> struct Diagonal {
  Divisor<T> divisors[ROWS];
  Real factors[ROWS];
  int verdict = LM_CHOLESKY_FINE; // this lane's own

  // A FRESH factor has been judged, and its diagonal is real and far from the ends of the range.
  __device__ __forceinline__ Diagonal(Triangle l, bool unit) {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      T pivot = l.at(row_to_read(slot), row_to_read(slot));
      if constexpr (FRESH) {
        divisors[slot].value = pivot;
        divisors[slot].inverse = Element<T>::make(reciprocal(real(pivot)));
      } else {
        if (unit) pivot = Element<T>::make(1);
        if (is_zero(pivot) || !is_finite(pivot))
          verdict = max(verdict, pivot_verdict(row_to_read(slot)));
        factors[slot] = moderate(pivot);
        divisors[slot] = Divisor<T>(pivot);
      }
    }
  }

  // With many columns, multiplying by the rounded reciprocal has to do, as in BLAS's trsm.
  template <bool CONJUGATED> __device__ __forceinline__ T divide(T x, int slot) const {
    if (!FRESH) x = scale(x, factors[slot]);
    T inverse = divisors[slot].inverse;
    if constexpr (Element<T>::is_complex)
      return FRESH ? scale(x, real(inverse)) : x * (CONJUGATED ? conj(inverse) : inverse);
    else
      return CHUNK <= 4 ? divisors[slot].divide(x) : x * inverse;
  }

  // The same by any row's element, which the whole group asks for.
  template <bool CONJUGATED> __device__ __forceinline__ T divide_by_row(T x, int row) const {
    T inverse = divisors[row / LANES].inverse;
    if constexpr (FRESH) return scale(x, from_group_lane(real(inverse), row % LANES));
    inverse = from_group_lane(CONJUGATED ? conj(inverse) : inverse, row % LANES);
    return scale(x, from_group_lane(factors[row / LANES], row % LANES)) * inverse;
  }
};

template <bool BACKWARD, class D> struct Substitution {
  Triangle l;
  const D &diagonal;
  T (&y)[ROWS][CHUNK];

  template <class P> __device__ __forceinline__ void operator()(P panel) const {
    constexpr int FIRST = BACKWARD ? 0 : P::FIRST_SLOT, END = BACKWARD ? P::LAST_SLOT + 1 : ROWS;
    T weights[ROWS][P::WIDTH];
#pragma unroll
    for (int slot = FIRST; slot < END; slot++)
      l.read<BACKWARD>(row_to_read(slot), panel.first, weights[slot]);
#pragma unroll
    for (int turn = 0; turn < P::WIDTH; turn++) {
      int c = BACKWARD ? P::WIDTH - 1 - turn : turn, own = P::slot_of(c), lane = panel.lane_of(c);
      if (BACKWARD ? group_lane() >= lane : group_lane() <= lane) weights[own][c] = T{};
#pragma unroll
      for (int j = 0; j < CHUNK; j++) {
        T x = from_group_lane(diagonal.template divide<BACKWARD>(y[own][j], own), lane);
#pragma unroll
        for (int slot = FIRST; slot < END; slot++)
          if (slot == own ? LANES > 1 : BACKWARD == (slot < own))
            y[slot][j] =
                sub_product(y[slot][j], BACKWARD ? conj(weights[slot][c]) : weights[slot][c], x);
      }
    }
  }
};

// y = L \ y, or L^H \ y if BACKWARD. A row is divided by its diagonal element when it is passed
// around, and for its own lane at the end.
template <bool BACKWARD, class D>
LM_INLINE void substitute(Triangle l, const D &diagonal, T (&y)[ROWS][CHUNK]) {
  each_panel<BACKWARD>(Substitution<BACKWARD, D>{l, diagonal, y});
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
#pragma unroll
    for (int j = 0; j < CHUNK; j++)
      y[slot][j] = diagonal.template divide<BACKWARD>(y[slot][j], slot);
  }
}

// The same for a whole column in each lane. The group reads the triangle line by line as it is
// stored, so a line either completes its own element of y or takes that out of the later ones.
template <bool BACKWARD, class D>
LM_INLINE void substitute_column(Triangle l, const D &diagonal, T (&y)[N]) {
  constexpr bool COMPLETES = Triangle::BY_ROWS != BACKWARD;
#pragma unroll
  for (int turn = 0; turn < N; turn++) {
    int line = BACKWARD ? N - 1 - turn : turn;
    T weights[N];
    l.read<!Triangle::BY_ROWS>(line, 0, weights);
    if (!COMPLETES) y[line] = diagonal.template divide_by_row<BACKWARD>(y[line], line);
#pragma unroll
    for (int step = 0; step < N; step++) {
      int other = BACKWARD ? N - 1 - step : step;
      T weight = BACKWARD ? conj(weights[other]) : weights[other];
      if (COMPLETES && step < turn) y[line] = sub_product(y[line], weight, y[other]);
      if (!COMPLETES && step > turn) y[other] = sub_product(y[other], weight, y[line]);
    }
    if (COMPLETES) y[line] = diagonal.template divide_by_row<BACKWARD>(y[line], line);
  }
}
