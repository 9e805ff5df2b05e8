// The inverse from factors in shared memory. Slot s of a lane holds a whole column of it, so lanes
// need nothing from each other, and the group reads each element of the factors together.
//
// The factors lie in the order of their rows, each padded with zeros to whole panels, and with the
// reciprocal in place of each pivot.
#pragma once

#include "cuda/kernels/lu_eliminate.cuh"

struct Inversion {
  static constexpr int WIDTH = PANELS * PANEL;
  static constexpr int PIECE = PANEL * sizeof(T) % 16 ? 1 : 16 / sizeof(T);
  using Piece = Pack<T, PIECE>;

  T *factors; // this member's
  T (&columns)[ROWS][WIDTH];
  T solved[ROWS][PANEL];

  // Moves the factors from where elimination left them, through the registers.
  __device__ __forceinline__ explicit Inversion(Elimination &rows)
      : factors(rows.factors + team_member() * ORDERED_MEMBER_STEP), columns(rows.a) {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      T &pivot = rows.factors[rows.final_row(slot) * FACTOR_COLUMN_STEP + slot_place(slot)];
      if (holds_row(slot)) pivot = inverse_of(pivot);
    }
    rows.reload();
    team_sync();
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++)
      if (holds_row(slot)) write_row(rows.final_row(slot), columns[slot]);
    team_sync();
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++)
#pragma unroll
      for (int i = 0; i < WIDTH; i++)
        columns[slot][i] = Element<T>::make(i == rows.final_row(slot));
  }

  __device__ __forceinline__ void write_row(int row, const T (&values)[WIDTH]) {
#pragma unroll
    for (int first = 0; first < WIDTH; first += PIECE) {
      Piece piece;
#pragma unroll
      for (int j = 0; j < PIECE; j++) piece.at[j] = first + j < N ? values[first + j] : T{};
      *reinterpret_cast<Piece *>(factors + row * ORDERED_ROW_STEP + first) = piece;
    }
  }

  // Takes the solved elements of `panel`, from its column FIRST to END, out of row ROW.
  template <int ROW, int FIRST, int END> __device__ __forceinline__ void reduce_row(int panel) {
    const T *row = factors + ROW * ORDERED_ROW_STEP + panel * PANEL;
#pragma unroll
    for (int first = FIRST / PIECE * PIECE; first < END; first += PIECE) {
      Piece piece = load_pack(reinterpret_cast<const Piece *>(row + first));
#pragma unroll
      for (int k = 0; k < PIECE * ROWS; k++) {
        int slot = k % ROWS, j = first + k / ROWS;
        if (j >= FIRST && j < END)
          columns[slot][ROW] =
              sub_product(columns[slot][ROW], piece.at[j - first], solved[slot][j]);
      }
    }
  }

  // The rows of panel OWN, if another panel has just been solved.
  template <int OWN, int I = 0> __device__ __forceinline__ void update(int panel) {
    if constexpr (I < PANEL && OWN * PANEL + I < N) {
      reduce_row<OWN * PANEL + I, 0, PANEL>(panel);
      update<OWN, I + 1>(panel);
    }
  }

  // Solves the triangle on the diagonal of panel OWN.
  template <bool LOWER, int OWN, int DONE = 0> __device__ __forceinline__ void solve_diagonal() {
    constexpr int I = LOWER ? DONE : PANEL - 1 - DONE, ROW = OWN * PANEL + I;
    if constexpr (ROW < N) {
      constexpr int LAST = N - OWN * PANEL < PANEL ? N - OWN * PANEL : PANEL;
      reduce_row<ROW, LOWER ? 0 : I + 1, LOWER ? I : LAST>(OWN);
      T reciprocal = factors[ROW * ORDERED_ROW_STEP + ROW];
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) {
        if (!LOWER) columns[slot][ROW] = columns[slot][ROW] * reciprocal;
        solved[slot][I] = columns[slot][ROW];
      }
    } else {
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) solved[slot][I] = T{};
    }
    if constexpr (DONE + 1 < PANEL) solve_diagonal<LOWER, OWN, DONE + 1>();
  }

  // Solves `panel` and updates the later ones. Branches pick the registers, so the code of each
  // panel is there once.
  template <bool LOWER, int DONE = 0> __device__ __forceinline__ void take_panel(int turn) {
    constexpr int OWN = LOWER ? DONE : PANELS - 1 - DONE;
    if (DONE == turn)
      solve_diagonal<LOWER, OWN>();
    else if (DONE > turn && DONE > 0)
      update<OWN>(LOWER ? turn : PANELS - 1 - turn);
    if constexpr (DONE + 1 < PANELS) take_panel<LOWER, DONE + 1>(turn);
  }

  template <bool LOWER> __device__ __forceinline__ void solve() {
#pragma unroll(PANELS <= 3 ? PANELS : 1)
    for (int turn = 0; turn < PANELS; turn++) take_panel<LOWER>(turn);
  }
};
