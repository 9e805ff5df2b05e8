// LU of small matrices and all that follows from it, with each matrix read from memory once.
//
// A team brings its members into shared memory, and each group takes its member's rows into
// registers (team.cuh, tile.cuh). Elimination leaves the factors where the members were. Right-hand
// sides then pass through registers, CHUNK columns at a time.
//
// lu_small.c defines T, N and these:
//   JOB, PIVOTING, TRANSPOSED, HAS_B   what to do; LM_LU_DET stands for LM_LU_SLOGDET too
//   SIZED                              members come from a size class, and N is its size
//   LANES, THREADS, PANEL, CHUNK       the geometry
//   *_STEP                             strides in shared memory, in elements
//   ONE_CHUNK, CARRIES_B               there is just one chunk; and it rides with the elimination
//   STORES_BY_ROWS                     see store_by_rows
//   PACKS_U, STAGED                    only U is kept, and A comes in two parts of STAGED columns
//   *_TILE                             the arguments of each Tile
//   *_AT, TEAM_BYTES, BUFFER_BYTES     a team's shared memory
#include "cuda/kernels/lu_invert.cuh"
#include "cuda/kernels/lu_substitute.cuh"
#include "cuda/kernels/tile_end.cuh"
#include "cuda/kernels/tile_leading.cuh"

using ATile = Tile<T, STAGED, A_TILE>;
using BTile = Tile<T, CHUNK, B_TILE>;
using XTile = Tile<T, CHUNK, X_TILE>;
using PivotTile = Tile<int, 1, PIVOT_TILE>;

// One group's piece of the work. Groups past the end repeat the last piece, and write nothing.
struct Work {
  const lm_lu_arguments &arguments;
  const lm_lu_operands &on;
  char *shared;
  int64_t first_item, member, first_column = 0;
  int size = N; // of the member
  bool whole_team, writes;
  GroupExchange exchange;

  __device__ __forceinline__ Work(const lm_lu_arguments &arguments, char *shared,
                                  int64_t first_item)
      : arguments(arguments), on(arguments.on), shared(shared),
        first_item(first_item), exchange{shared + BUFFERS_AT} {
    whole_team = MEMBERS == 1 || first_item + MEMBERS <= items();
    writes = first_item + team_member() < items();
    member = writes ? first_item + team_member() : items() - 1;
    if constexpr (SIZED) {
      take_entry(on.in_class, member, size);
    } else if (!ONE_CHUNK && arguments.spans > 1) {
      first_column = member % arguments.spans * arguments.span_columns;
      member /= arguments.spans;
    }
  }

  __device__ __forceinline__ int64_t items() const {
    return count_items(on.in_class, arguments.items);
  }

  template <class E> __device__ __forceinline__ E *at(int offset) const {
    return reinterpret_cast<E *>(shared + offset);
  }

  template <class E, class Tiles>
  __device__ __forceinline__ Leading<Tiles> leading(Tiles tile, const lm_batch &batch,
                                                    int64_t column, int columns) const {
    return {tile, member_of<E>(batch, on, member) + column * batch.col_stride, batch, size,
            columns};
  }

  template <class E, class Tiles>
  __device__ __forceinline__ void start_load(Tiles tile, const lm_batch &batch, bool packed,
                                             int64_t column, int columns) const {
    if constexpr (SIZED)
      leading<E>(tile, batch, column, columns).start_load();
    else if (packed && whole_team)
      tile.start_packed_load(reinterpret_cast<E *>(batch.data) + first_item * Tiles::SIZE);
    else if (MEMBERS > 1 && ONE_CHUNK && packed)
      start_end_load(tile, reinterpret_cast<E *>(batch.data) + first_item * Tiles::SIZE,
                     int(items() - first_item));
    else
      tile.start_strided_load(member_of<E>(batch, on, member) + column * batch.col_stride, batch,
                              columns);
  }

  template <class E, class Tiles>
  __device__ __forceinline__ void store(Tiles tile, const lm_batch &batch, bool packed,
                                        int64_t column, int columns) const {
    if constexpr (SIZED)
      leading<E>(tile, batch, column, writes ? columns : 0).store();
    else if (packed && whole_team)
      tile.store_packed(reinterpret_cast<E *>(batch.data) + first_item * Tiles::SIZE);
    else if (MEMBERS > 1 && JOB != LM_LU_APPLY && ONE_CHUNK && packed) // APPLY may skip members
      store_end(tile, reinterpret_cast<E *>(batch.data) + first_item * Tiles::SIZE,
                int(items() - first_item));
    else
      tile.store_strided(writes ? member_of<E>(batch, on, member) + column * batch.col_stride
                                : nullptr,
                         batch, columns);
  }

  template <class Tiles> __device__ __forceinline__ void store_square(Tiles tile) const {
    if constexpr (SIZED)
      store_padded(tile, writes ? member_of<T>(on.x, on, member) : nullptr, on.x, size,
                   on.in_class.padded);
    else
      store<T>(tile, on.x, arguments.x_packed, 0, size);
  }

  // The columns of a solution.
  __device__ __forceinline__ int64_t columns() const { return SIZED && !HAS_B ? size : on.columns; }

  // How many columns the chunk that starts at `column` has.
  __device__ __forceinline__ int chunk_columns(int64_t column) const {
    if (ONE_CHUNK && (HAS_B || !SIZED)) return CHUNK;
    return int(lm_max(0, lm_min(CHUNK, columns() - column)));
  }

  __device__ __forceinline__ void start_loading_a(int column) const {
    start_load<T>(ATile{at<T>(0)}, on.a, !PACKS_U && arguments.a_packed, column,
                  PACKS_U ? STAGED : size);
  }

  __device__ __forceinline__ void start_loading_b(int64_t column) const {
    start_load<T>(BTile{at<T>(B_AT)}, on.b, arguments.b_packed, column, chunk_columns(column));
  }

  // conj(A) x = b is A conj(x) = conj(b).
  __device__ __forceinline__ void conjugate_if_asked(T (&row)[CHUNK]) const {
    if (!Element<T>::is_complex || !arguments.conjugated) return;
#pragma unroll
    for (int j = 0; j < CHUNK; j++) row[j] = conj(row[j]);
  }
};

LM_INLINE int row_to_read(int slot) { return holds_row(slot) ? held_row(slot) : N - 1; }

LM_INLINE void eliminate(Work &work, Elimination &rows) {
  ATile a{work.at<T>(0)};
  BTile b{work.at<T>(B_AT)};
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    a.read_row(row_to_read(slot), rows.a[slot]);
    if constexpr (CARRIES_B) {
      b.read_row(row_to_read(slot), rows.b[slot]);
      work.conjugate_if_asked(rows.b[slot]);
    }
  }
  team_sync();
  if constexpr (PACKS_U) {
    work.start_loading_a(N - STAGED);
    finish_loads();
    a.read_row(row_to_read(0), rows.a[0] + N - STAGED);
    team_sync();
  }
  rows.run();
}

// This thread's verdict on the pivots that elimination left.
LM_INLINE int judge_pivots(const Elimination &rows) {
  int verdict = LM_VERDICT_FINE;
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    int step = rows.final_row(slot);
    if (holds_row(slot))
      verdict = min(
          verdict, pivot_verdict(rows.factors[step * FACTOR_COLUMN_STEP + slot_place(slot)], step));
  }
  return verdict;
}

// Comes after the member's results are stored, and replaces them if it has failed.
LM_INLINE void conclude(const Work &work, int verdict, int64_t columns) {
  if (JOB == LM_LU_APPLY) verdict = with_earlier(work.on, work.member, verdict);
  team_sync();
  if (work.first_item + team_member() >= work.items()) return;
  if (group_lane() == 0) announce(work.on, JOB, work.member, verdict);
  if (JOB != LM_LU_DET && has_failed(JOB, verdict) && !work.arguments.keeps_failed && work.size > 0)
    spoil(work.on, work.member, work.size, columns, group_lane(), LANES);
}

// Puts the factors in order in a tile, by way of the registers, and stores that.
LM_INLINE void store_through_tile(Work &work, Elimination &rows) {
  Tile<T, N, LU_TILE> x{work.at<T>(0)};
  rows.reload();
  team_sync();
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++)
    if (holds_row(slot)) x.write_row(rows.final_row(slot), rows.a[slot]);
  team_sync();
  work.store_square(x);
}

// With a lane for each column, the factors go out row by row from where they are, which is a third
// of the traffic in shared memory. An odd step between columns keeps the lanes in different banks.
LM_INLINE void store_by_rows(Work &work, const Elimination &rows) {
  int *origins = work.at<int>(ORDER_AT);
  if (holds_row(0)) origins[rows.final_row(0)] = group_lane();
  team_sync();
  if (!holds_row(0) || (SIZED && group_lane() >= work.size)) return;
  const T *column = rows.factors + group_lane() * FACTOR_COLUMN_STEP;
  T *x = member_of<T>(work.on.x, work.on, work.member) + group_lane() * work.on.x.col_stride;
#pragma unroll 8
  for (int row = 0; row < work.size; row++, x += work.on.x.row_stride) *x = column[origins[row]];
}

LM_INLINE void factor(Work &work) {
  PivotTile pivots{work.at<int>(PIVOTS_AT)};
  Elimination rows(work.exchange, work.at<T>(0), pivots.row(0));
  eliminate(work, rows);
  int verdict = work.exchange.least(judge_pivots(rows));
  if constexpr (STORES_BY_ROWS)
    store_by_rows(work, rows);
  else
    store_through_tile(work, rows);
  if (PIVOTING) work.store<int>(pivots, work.on.pivots, work.arguments.pivots_packed, 0, 1);
  conclude(work, verdict, work.size);
}

LM_INLINE void invert(Work &work) {
  Elimination rows(work.exchange, work.at<T>(0), nullptr);
  eliminate(work, rows);
  int verdict = judge_pivots(rows);
  Inversion inversion(rows);
  inversion.solve<true>();
  inversion.solve<false>();
  team_sync();
  Tile<T, N, LU_TILE> x{work.at<T>(0)};
  T poison = {}; // stays 0 unless an element is not finite
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    if (!holds_row(slot)) continue;
#pragma unroll
    for (int i = 0; i < N; i++) {
      T value = inversion.columns[slot][i];
      poison = poison + scale(value, 0);
      x.row(i)[held_row(slot) * x.COLUMN_STEP] = work.arguments.conjugated ? conj(value) : value;
    }
  }
  if (!is_finite(poison)) verdict = min(verdict, LM_VERDICT_SOLUTION_NOT_FINITE);
  team_sync();
  work.store_square(x);
  conclude(work, work.exchange.least(verdict), work.size);
}

LM_INLINE void find_determinant(Work &work) {
  Elimination rows(work.exchange, work.at<T>(0), nullptr);
  eliminate(work, rows);
  int verdict = work.exchange.least(judge_pivots(rows));
  if (work.writes && group_lane() == 0) rows.determinant.write(work.on, work.member, verdict);
  conclude(work, verdict, 0);
}

// --- Solving. origins[slot] is the row of A that became row held_row(slot) of the factors. ---

LM_INLINE void read_origins(const Work &work, int (&origins)[ROWS]) {
  team_sync();
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++)
    origins[slot] =
        PIVOTING && holds_row(slot) ? work.at<int>(ORDER_AT)[slot_place(slot)] : row_to_read(slot);
}

LM_INLINE void factor_for_solving(Work &work, int (&origins)[ROWS]) {
  Elimination rows(work.exchange, work.at<T>(0), nullptr);
  eliminate(work, rows);
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    if (!holds_row(slot)) continue;
    if (PIVOTING) work.at<int>(ORDER_AT)[row_place(rows.final_row(slot))] = held_row(slot);
    if (CARRIES_B) BTile{work.at<T>(B_AT)}.write_row(held_row(slot), rows.b[slot]);
  }
  read_origins(work, origins);
}

// Plays the stored swaps, in one lane of each group. False if an index is out of range.
LM_INLINE bool replay_swaps(Work &work, int (&origins)[ROWS]) {
  const int *pivots = PivotTile{work.at<int>(PIVOTS_AT)}.row(0);
  int *order = work.at<int>(ORDER_AT);
  bool valid = true;
  if constexpr (PIVOTING) {
#pragma unroll
    for (int slot = 0; slot < ROWS; slot++) {
      order[slot_place(slot)] = held_row(slot);
      valid &= unsigned(pivots[row_to_read(slot)]) - 1 < N;
    }
    valid = work.exchange.least(valid);
    team_sync();
    if (valid && group_lane() == 0) {
#pragma unroll(N <= 8 ? N : 4)
      for (int step = 0; step < N; step++) {
        int &here = order[row_place(step)], &there = order[row_place(pivots[step] - 1)];
        int displaced = here;
        here = there;
        there = displaced;
      }
    }
  }
  read_origins(work, origins);
  return valid;
}

// Solves for the columns from `column` on, and says whether this thread's part is finite.
template <class Factors>
LM_INLINE bool solve_chunk(Work &work, const Factors &factors, const int (&origins)[ROWS],
                           int64_t column) {
  T y[ROWS][CHUNK];
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    int row = TRANSPOSED ? row_to_read(slot) : origins[slot];
    if constexpr (HAS_B) {
      BTile{work.at<T>(B_AT)}.read_row(row, y[slot]);
      if (!CARRIES_B) work.conjugate_if_asked(y[slot]);
    } else {
#pragma unroll
      for (int j = 0; j < CHUNK; j++) y[slot][j] = Element<T>::make(row - int(column) == j);
    }
  }
  if constexpr (!CARRIES_B) factors.template solve<true, !TRANSPOSED>(y, work.exchange);
  factors.template solve<false, TRANSPOSED>(y, work.exchange);
  team_sync();
  XTile x{work.at<T>(X_AT)};
  int columns = work.chunk_columns(column);
  bool finite = true;
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    if (!holds_row(slot)) continue;
#pragma unroll
    for (int j = 0; j < CHUNK; j++) finite &= is_finite(y[slot][j]) || j >= columns;
    work.conjugate_if_asked(y[slot]);
    x.write_row(TRANSPOSED ? origins[slot] : held_row(slot), y[slot]);
  }
  team_sync();
  work.store<T>(x, work.on.x, work.arguments.x_packed, column, columns);
  return finite;
}

// Leaves this thread's findings on a chunk, which is still in shared memory, for lu_step.
LM_INLINE void defer_verdict(const Work &work, int verdict, int64_t column) {
  XTile x{work.at<T>(X_AT)};
#pragma unroll 1
  for (int j = 0; j < work.chunk_columns(column); j++) {
    int found = verdict;
#pragma unroll 1
    for (int row = group_lane(); row < N; row += LANES)
      if (!is_finite(x.row(row)[j * x.COLUMN_STEP]))
        found = min(found, LM_VERDICT_SOLUTION_NOT_FINITE);
    int64_t owner = work.arguments.columns_are_members ? column + j : work.member;
    if (found != LM_VERDICT_FINE) atomicMin(work.arguments.verdicts + owner, found);
  }
}

LM_INLINE void solve(Work &work) {
  constexpr bool FACTORED = JOB == LM_LU_APPLY;
  Triangles<FACTORED ? ATile::COLUMN_STEP : FACTOR_COLUMN_STEP> factors;
  int origins[ROWS];
  bool valid = true;
  if constexpr (FACTORED)
    valid = replay_swaps(work, origins);
  else
    factor_for_solving(work, origins);
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++)
    factors.rows[slot] =
        FACTORED ? ATile{work.at<T>(0)}.row(row_to_read(slot))
                 : work.at<T>(0) + row_place(PACKS_U ? row_to_read(slot) : origins[slot]);
  if (FACTORED && team_any(!valid)) work.whole_team = false, work.writes &= valid;

  int of_pivots = valid ? factors.verdict() : LM_VERDICT_BAD_PIVOT, verdict = of_pivots;
  bool deferred = !ONE_CHUNK && !SIZED && work.arguments.verdicts;
  int64_t span = ONE_CHUNK ? CHUNK : work.arguments.span_columns;
  for (int64_t done = 0; done < span; done += CHUNK) {
    int64_t column = work.first_column + done;
    if (done > 0) {
      team_sync();
      if (HAS_B) work.start_loading_b(column);
      finish_loads();
    }
    if (!solve_chunk(work, factors, origins, column))
      verdict = min(verdict, LM_VERDICT_SOLUTION_NOT_FINITE);
    if (deferred && team_any(verdict != LM_VERDICT_FINE)) defer_verdict(work, of_pivots, column);
  }
  if (!deferred) conclude(work, work.exchange.least(verdict), work.columns());
}

// Makes a loaded member as large as its class. A swap with a row that it lacks becomes invalid.
LM_INLINE void widen(const Work &work) {
  continue_diagonal(ATile{work.at<T>(0)}, work.size);
  int *pivots = PivotTile{work.at<int>(PIVOTS_AT)}.row(0);
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    int row = held_row(slot);
    if (JOB == LM_LU_APPLY && PIVOTING && holds_row(slot))
      pivots[row] = row >= work.size ? row + 1 : pivots[row] > work.size ? 0 : pivots[row];
  }
  team_sync();
}

LM_INLINE void take_items(const lm_lu_arguments &arguments, char *shared, int64_t first_item) {
  Work work(arguments, shared, first_item);
  work.start_loading_a(0);
  if (HAS_B) work.start_loading_b(work.first_column);
  if (JOB == LM_LU_APPLY && PIVOTING)
    work.start_load<int>(PivotTile{work.at<int>(PIVOTS_AT)}, work.on.pivots,
                         arguments.pivots_packed, 0, 1);
  if constexpr (SIZED && (STORES_BY_ROWS || (JOB == LM_LU_APPLY && !HAS_B)))
    clear_padding(member_of<T>(work.on.x, work.on, work.member), work.on.x, work.size,
                  work.on.in_class.padded);
  finish_loads();
  if constexpr (SIZED) widen(work);

  if constexpr (JOB == LM_LU_FACTOR)
    factor(work);
  else if constexpr (JOB == LM_LU_DET)
    find_determinant(work);
  else if constexpr (JOB == LM_LU_SOLVE && !HAS_B)
    invert(work);
  else
    solve(work);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    lu(const __grid_constant__ lm_lu_arguments arguments) {
  each_turn<TEAM_BYTES>(arguments.on.in_class, arguments.items,
                        [&](char *shared, int64_t first) { take_items(arguments, shared, first); });
}
