// Gaussian elimination on rows held in registers. See lu.cu for the definitions that it uses.
//
// Rows never move: a pivot row retires, and remembers its step. The steps go by panels of PANEL
// columns. Within a panel, the pivot row's part goes round by shuffles, and each row builds up
// the weights of the panel's pivot rows that it must take on. Those rows then go through shared
// memory together, for one update of the other columns.
//
// A finished column is written to shared memory, and the others shift down as they are updated.
// So one copy of the code serves every step, which keeps the kernel quick to compile.
#pragma once

#include "cuda/kernels/lu_verdict.cuh"
#include "cuda/kernels/team.cuh"

using GroupExchange = Exchange<T, BUFFER_BYTES>;

// The factors as elimination leaves them: a column holds one element for each slot of each thread.
constexpr int FACTOR_COLUMN_STEP = ROWS * TEAM + STORES_BY_ROWS;
LM_INLINE int slot_place(int slot) { return slot * TEAM + team_thread(); }
LM_INLINE int row_place(unsigned row) {
  return row / LANES * TEAM + team_member() * LANES + row % LANES;
}

// With PACKS_U a column ends at the diagonal, and its rows are in their final order.
LM_INLINE int packed_column(unsigned column) { return column * (column + 1) / 2; }

// Whether the row swaps that LAPACK would make are followed: the pivots or their sign are wanted.
constexpr bool TRACKS_SWAPS = PIVOTING && JOB != LM_LU_SOLVE;
// The columns of b that ride along, which saves their forward substitution.
constexpr int CARRIED = CARRIES_B ? CHUNK : 0;

constexpr int PANELS = (N + PANEL - 1) / PANEL;

LM_INLINE constexpr int mask_for(int value) { return value ? mask_for(value / 2) * 2 + 1 : 0; }

// value_of(slot) for the slot that leads. Registers cannot be indexed, so this is a chain of
// selects.
template <class Values> LM_INLINE auto of_leader(const bool (&leads)[ROWS], Values value_of) {
  auto value = value_of(0);
#pragma unroll
  for (int slot = 1; slot < ROWS; slot++) {
    auto other = value_of(slot);
    value = leads[slot] ? other : value;
  }
  return value;
}

// is_moderate for a real number, from its leading word with no sign.
LM_INLINE bool is_moderate_word(int word) {
  using E = Exponent<Real>;
  return unsigned(word - (2 << E::SHIFT)) < unsigned(2 * E::BIAS - 3) << E::SHIFT;
}

struct Elimination {
  // A search key is the top of a magnitude over a tag, which puts earlier rows first. A retired
  // row's tag is negative and holds its step.
  static constexpr int TAG_MASK = mask_for(N - 1);
  static constexpr int RETIRED = -0x7fffffff - 1, NO_ROW = RETIRED / 2;
  // Whether the best key always names the pivot. It also holds a real pivot's exponent.
  static constexpr bool BY_KEY = PIVOTING && JOB != LM_LU_FACTOR;

  T a[ROWS][PANELS * PANEL];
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
#pragma unroll
      for (int j = N; j < PANELS * PANEL; j++) a[slot][j] = T{};
      tag[slot] = holds_row(slot) ? TAG_MASK - held_row(slot) : NO_ROW;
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

  // The pivot row's key, or where the pivots are seen only its tag. Keys drop a magnitude's last
  // bits, which does no harm to a solution; but pivots that are seen settle a near tie exactly.
  __device__ __forceinline__ int search(int (&keys)[ROWS], bool (&leads)[ROWS]) {
    int best = RETIRED;
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      Real size = Element<T>::is_complex ? abs1(a[slot][0]) : real(a[slot][0]);
      keys[slot] = (leading_word(size) & ~RETIRED & ~TAG_MASK) | tag[slot];
      best = max(best, keys[slot]);
    }
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) leads[slot] = keys[slot] == best;
    best = exchange.largest(best);
    if constexpr (JOB == LM_LU_FACTOR) {
      bool near_tie = false;
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++)
        near_tie |= unsigned((keys[slot] ^ best) - 1) < TAG_MASK;
      if (team_any(near_tie)) return search_exactly();
    }
    return BY_KEY ? best : best & TAG_MASK;
  }

  // Element j of what a pivot row passes on: the panel, then the carried columns. In a wide group
  // its position follows, dressed as an element, to share their barrier.
  __device__ __forceinline__ T passed(int slot, int j) const {
    if (j < PANEL) return a[slot][j];
    if (j < PANEL + CARRIED) return b[slot][j - PANEL];
    T dressed = {};
    memcpy(&dressed, &position[slot], sizeof(int));
    return dressed;
  }

  // The pivot row, which was at position `from`, changes places with the row at `step`.
  __device__ __forceinline__ void follow_swap(int step, int from) {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++)
      if (position[slot] == step) position[slot] = from;
    if (JOB == LM_LU_FACTOR && group_lane() == 0) pivots[step] = from + 1;
  }

  // Stores the leading column, and gives each row's multiplier: 0 for a retired row.
  __device__ __forceinline__ void divide_column(int step, T pivot, bool is_plain,
                                                T (&multipliers)[ROWS]) {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) multipliers[slot] = tag[slot] >= 0 ? a[slot][0] : T{};
    if (__builtin_expect(!is_plain, 0)) {
      Real factor = moderate(pivot);
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) multipliers[slot] = scale(multipliers[slot], factor);
      asm volatile(""); // keeps this a branch
    }
    Divisor<T> divisor(pivot);
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      multipliers[slot] = divisor.divide(multipliers[slot]);
      bool wants_l = !CARRIES_B && JOB != LM_LU_DET && tag[slot] >= 0;
      if constexpr (!PACKS_U)
        factors[step * FACTOR_COLUMN_STEP + slot_place(slot)] =
            wants_l ? multipliers[slot] : a[slot][0];
      else if (tag[slot] < NO_ROW)
        factors[packed_column(step) + final_row(slot)] = a[slot][0];
    }
  }

  // As a column leaves the front of the panel, the weight of its pivot row enters at the back.
  __device__ __forceinline__ void take_step(int step, int retired_tag) {
    // A lane's leading row is known before the group's, so its elements are ready early.
    constexpr bool EARLY = BY_KEY && LANES > 1;
    bool leads[ROWS];
    int keys[ROWS], best = PIVOTING ? search(keys, leads) : TAG_MASK - step;
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      bool is_pivot = (BY_KEY ? keys[slot] : tag[slot]) == best;
      if (!EARLY) leads[slot] = is_pivot;
      if (is_pivot) tag[slot] = retired_tag;
    }
    int source = unsigned(TAG_MASK & ~best) % LANES;
    constexpr int COUNT = PANEL + CARRIED + (TRACKS_SWAPS && WIDE_GROUP);
    auto pivot_row = exchange.broadcast<COUNT>(
        source, [&](int j) { return of_leader(leads, [&](int slot) { return passed(slot, j); }); });
    T above[COUNT], multipliers[ROWS];
#pragma unroll
    for (int j = 0; j < COUNT; j++) above[j] = pivot_row(j);
    int from = step;
    if constexpr (TRACKS_SWAPS) {
      if constexpr (WIDE_GROUP)
        memcpy(&from, &above[COUNT - 1], sizeof from);
      else
        from = from_group_lane(of_leader(leads, [&](int slot) { return position[slot]; }), source);
      follow_swap(step, from);
    }
    if constexpr (JOB == LM_LU_DET) determinant.include(above[0], from != step);
    bool is_plain =
        BY_KEY && !Element<T>::is_complex ? is_moderate_word(best) : is_moderate(above[0]);
    divide_column(step, above[0], is_plain, multipliers);
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
#pragma unroll
      for (int j = 1; j < PANEL; j++)
        a[slot][j - 1] = sub_product(a[slot][j], multipliers[slot], above[j]);
      a[slot][PANEL - 1] = multipliers[slot];
#pragma unroll
      for (int j = 0; j < CARRIED; j++)
        b[slot][j] = sub_product(b[slot][j], multipliers[slot], above[PANEL + j]);
    }
  }

  // A panel's pivot rows are shared in the place where their columns will be stored later, or
  // after a packed U.
  static constexpr int SHARED_STEP = PACKS_U ? PANEL : FACTOR_COLUMN_STEP;
  static constexpr int PIECE = 16 / sizeof(T);
  using Piece = Pack<T, PIECE>;
  __device__ __forceinline__ T *shared_row(int first, int pivot) const {
    return factors + (PACKS_U ? PIVOT_ROWS_AT : first * SHARED_STEP) +
           team_member() * PIVOT_ROWS_STEP + pivot * PANEL;
  }
  LM_INLINE constexpr int offset_of(int column) {
    return column / PANEL * PANEL * SHARED_STEP + column % PANEL;
  }

  // Here and below, COLUMN counts from the panel that starts at step `first`.
  template <int COLUMN>
  __device__ __forceinline__ void share_pivot_rows(int first, T *const (&rows)[ROWS],
                                                   const bool (&shares)[ROWS]) {
    if constexpr (COLUMN < N) {
      if (COLUMN % PANEL == 0 && COLUMN > PANEL && first >= N - COLUMN) return;
#pragma unroll
      for (int slot = 0; slot < ROWS; slot++) {
        Piece piece;
#pragma unroll
        for (int j = 0; j < PIECE; j++) piece.at[j] = a[slot][COLUMN + j];
        store_shared_if<offset_of(COLUMN)>(shares[slot], rows[slot], piece);
      }
      share_pivot_rows<COLUMN + PIECE>(first, rows, shares);
    }
  }

  template <int COLUMN>
  __device__ __forceinline__ void update(int first, const T (&weights)[ROWS][PANEL]) {
    if constexpr (COLUMN < N) {
      if (COLUMN % PANEL == 0 && COLUMN > PANEL && first >= N - COLUMN) return;
      Piece pieces[PANEL];
#pragma unroll
      for (int pivot = 0; pivot < PANEL; pivot++)
        pieces[pivot] =
            load_pack(reinterpret_cast<Piece *>(shared_row(first, pivot) + offset_of(COLUMN)));
#pragma unroll
      for (int k = 0; k < ROWS * (COLUMN + PIECE < N ? PIECE : N - COLUMN); k++) {
        int slot = k % ROWS, j = k / ROWS;
        T value = a[slot][COLUMN + j];
#pragma unroll
        for (int pivot = 0; pivot < PANEL; pivot++)
          value = sub_product(value, weights[slot][pivot], pieces[pivot].at[j]);
        a[slot][COLUMN + j - PANEL] = value;
      }
      update<COLUMN + PIECE>(first, weights);
    }
  }

  __device__ __forceinline__ void finish_panel(int first) {
    T weights[ROWS][PANEL], *rows[ROWS];
    bool shares[ROWS];
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      unsigned pivot = unsigned(tag[slot]) - unsigned(RETIRED | first);
      shares[slot] = pivot < PANEL;
      rows[slot] = shared_row(first, pivot % PANEL);
#pragma unroll
      for (int j = 0; j < PANEL; j++) weights[slot][j] = a[slot][j];
    }
    share_pivot_rows<PANEL>(first, rows, shares);
    team_sync();
    update<PANEL>(first, weights);
    team_sync();
  }

  // Brings each row's factors back into its registers.
  __device__ __forceinline__ void reload() {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++)
#pragma unroll
      for (int j = 0; j < N; j++) a[slot][j] = factors[j * FACTOR_COLUMN_STEP + slot_place(slot)];
  }

  __device__ __forceinline__ void run() {
#pragma unroll 1
    for (int first = 0;; first += PANEL) {
      int retired_tag = RETIRED | first;
      asm("" : "+r"(retired_tag));              // or each step makes its own in two instructions
#pragma unroll(N > PANEL && N <= 8 ? 1 : PANEL) // small sizes wait for memory anyway
      for (int step = 0; step < PANEL; step++) {
        if (N % PANEL && step == N % PANEL && first + step == N) return;
        take_step(first + step, retired_tag + step);
      }
      if (first + PANEL >= N) return;
      finish_panel(first);
    }
  }
};
