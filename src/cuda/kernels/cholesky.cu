// Cholesky factors and triangular solves of small matrices, with each matrix read from memory once.
//
// A warp brings its members into shared memory (tile.cuh), where a group of LANES lanes factors
// each (cholesky_triangle.cuh). Right-hand sides pass through registers, CHUNK columns at a time.
//
// cholesky_small.c defines T, N and these:
//   JOB, KEEPS_UPPER                       what to do
//   SIZED                                  members come from a size class, and N is its size
//   LANES, PANEL, THREADS, RESIDENT_BLOCKS the geometry
//   CHUNK, ONE_CHUNK                       and whether there is just one chunk
//   LANE_COLUMNS                           instead each lane takes whole columns, with no tile
//   SKIPS_UPPER                            packs that lie above the diagonal are not loaded
//   *_TILE, B_AT, TEAM_BYTES               a team's shared memory; x takes the place of b
#include "cuda/kernels/cholesky_triangle.cuh"
#include "cuda/kernels/tile_leading.cuh"

static_assert(!WIDE_GROUP && !SPARE_LANES);

using BTile = Tile<T, CHUNK, B_TILE>;
using XTile = Tile<T, CHUNK, X_TILE>;

constexpr bool FACTORS = JOB <= LM_CHOLESKY_SOLVE;

// A predicated start_load. Left to itself, the compiler works out each address anew under it.
template <class P> LM_INLINE void start_load_if(bool condition, P *target, const P *source) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(P) == 16) {
    asm volatile(
        "{.reg .pred p; setp.ne.u32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16;}" ::"r"(
            unsigned(condition)),
        "r"(unsigned(__cvta_generic_to_shared(target))), "l"(source));
    return;
  }
#endif
  if (condition) start_load<sizeof(P)>(target, source);
}

// Loads only the packs of a team's members that reach the lower triangle.
LM_INLINE void start_loading_lower(ATile a, T *members) {
  constexpr unsigned COPIED = sizeof(ATile::Copied) / sizeof(T), STEP = TEAM * COPIED;
  // Where a step is whole lines of one member, each test compares one number with a constant.
  constexpr bool EVEN = STEP % N == 0 && ATile::SIZE % STEP == 0;
  unsigned first = 0, own = team_thread() * COPIED;
  a.each_pack(members, [&](ATile::Copied *shared, ATile::Copied *global) {
    unsigned index = EVEN ? own : first + own;
    int beyond = int(index % N) - int(index / N % N), line = EVEN ? first / N % N : 0;
    start_load_if(Triangle::BY_ROWS ? beyond <= line : beyond + int(COPIED) > line, shared, global);
    first += STEP;
  });
}

// One group's piece of the work, and all its traffic with the card's memory. Groups past the end
// repeat the last piece, and write nothing.
struct Work {
  const lm_cholesky_arguments &arguments;
  const lm_cholesky_operands &on;
  ATile a;
  T *sides;
  int64_t first_item, member, first_column = 0;
  int size = N; // of the member
  bool whole_team, writes;

  __device__ __forceinline__ Work(const lm_cholesky_arguments &arguments, char *shared,
                                  int64_t first_item)
      : arguments(arguments), on(arguments.on), a{reinterpret_cast<T *>(shared)},
        sides(reinterpret_cast<T *>(shared + B_AT)), first_item(first_item) {
    int64_t items = count_items(on.in_class, arguments.items);
    whole_team = first_item + MEMBERS <= items;
    writes = first_item + team_member() < items;
    member = writes ? first_item + team_member() : items - 1;
    if constexpr (SIZED) {
      take_entry(on.in_class, member, size);
    } else if (!ONE_CHUNK && arguments.spans > 1) {
      first_column = member % arguments.spans * arguments.span_columns;
      member /= arguments.spans;
    }
  }

  __device__ __forceinline__ T *own(const lm_batch &batch, int64_t column) const {
    return address_of<T>(batch, on.shape, member) + column * batch.col_stride;
  }

  template <class Tiles> __device__ __forceinline__ T *of_team(const lm_batch &batch) const {
    return reinterpret_cast<T *>(batch.data) + first_item * Tiles::SIZE;
  }

  template <class Tiles>
  __device__ __forceinline__ Leading<Tiles> leading(Tiles tile, const lm_batch &batch,
                                                    int64_t column, int columns) const {
    return {tile, own(batch, column), batch, size, columns};
  }

  // How many columns the chunk that starts at `column` has.
  __device__ __forceinline__ int chunk_columns(int64_t column) const {
    return ONE_CHUNK ? CHUNK : int(lm_max(0, lm_min(CHUNK, on.columns - column)));
  }

  __device__ __forceinline__ void start_loading_a() const {
    if constexpr (SIZED) return leading(a, on.a, 0, size).start_load();
    if (!arguments.a_packed || !whole_team) return a.start_strided_load(own(on.a, 0), on.a, N);
    if constexpr (SKIPS_UPPER)
      start_loading_lower(a, of_team<ATile>(on.a));
    else
      a.start_packed_load(of_team<ATile>(on.a));
  }

  __device__ __forceinline__ void start_loading_b(int64_t column) const {
    if constexpr (SIZED)
      leading(BTile{sides}, on.b, column, chunk_columns(column)).start_load();
    else if (arguments.b_packed && whole_team)
      BTile{sides}.start_packed_load(of_team<BTile>(on.b));
    else
      BTile{sides}.start_strided_load(own(on.b, column), on.b, chunk_columns(column));
  }

  template <class Tiles>
  __device__ __forceinline__ void store(Tiles tile, int64_t column, int columns) const {
    if constexpr (SIZED)
      leading(tile, on.x, column, writes ? columns : 0).store();
    else if (arguments.x_packed && whole_team)
      tile.store_packed(of_team<Tiles>(on.x));
    else
      tile.store_strided(writes ? own(on.x, column) : nullptr, on.x, columns);
  }

  // conj(A) x = b is A conj(x) = conj(b).
  __device__ __forceinline__ void conjugate_if_asked(T (&row)[CHUNK]) const {
    if (!Element<T>::is_complex || !on.conjugated) return;
#pragma unroll
    for (int j = 0; j < CHUNK; j++) row[j] = conj(row[j]);
  }
};

// Whether this lane's rows of the triangle, as it is in the card's memory, are finite.
LM_OUTLINE bool rows_are_finite(const lm_cholesky_operands &on, const T *a, int size) {
  bool finite = true;
#pragma unroll 1
  for (int row = group_lane(); row < size; row += LANES) {
#pragma unroll 1
    for (int column = 0; column <= row; column++)
      finite &= is_finite(as_read(a[row * on.a.row_stride + column * on.a.col_stride],
                                  row == column, JOB, on.unit));
  }
  return finite;
}

// The group's verdict, from its lanes'. NaN or infinity in the triangle always spoils a pivot or a
// solution, so it is looked for only then.
LM_INLINE int settle(const Work &work, int verdict, bool suspect = false) {
  if (!team_any(verdict != LM_CHOLESKY_FINE || suspect)) return LM_CHOLESKY_FINE;
  if (!rows_are_finite(work.on, work.own(work.on.a, 0), work.size))
    verdict = LM_CHOLESKY_NOT_FINITE;
  return lanes_max<LANES>(verdict);
}

// Comes after the member's result is stored, and replaces it if the member has failed.
LM_INLINE void conclude(const Work &work, int verdict, int64_t columns) {
  team_sync();
  if (!work.writes) return;
  int code = code_of(work.on, work.member, verdict);
  if (group_lane() == 0) lm_cholesky_announce(&work.on, JOB, work.member, code);
  if (code != 0) spoil(work.on, work.member, work.size, columns, group_lane(), LANES);
}

LM_INLINE void factor(const Work &work) {
  int verdict = settle(work, factor_triangle<!KEEPS_UPPER, KEEPS_UPPER>(Triangle{work.a.row(0)}));
  team_sync();
  if constexpr (SIZED)
    store_padded(work.a, work.writes ? work.own(work.on.x, 0) : nullptr, work.on.x, work.size,
                 work.on.in_class.padded);
  else
    work.store(work.a, 0, work.size);
  conclude(work, verdict, work.size);
}

// Solves for the columns from `column` on, and says whether this thread's part is finite.
template <class D> LM_INLINE bool solve_chunk(const Work &work, const D &diagonal, int64_t column) {
  Triangle l{work.a.row(0)};
  T y[ROWS][CHUNK];
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    BTile{work.sides}.read_row(row_to_read(slot), y[slot]);
    work.conjugate_if_asked(y[slot]);
  }
  if constexpr (JOB != LM_CHOLESKY_BACKWARD) substitute<false>(l, diagonal, y);
  if constexpr (JOB != LM_CHOLESKY_FORWARD) substitute<true>(l, diagonal, y);
  team_sync();
  XTile x{work.sides};
  int columns = work.chunk_columns(column);
  bool finite = true;
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
    if (!holds_row(slot)) continue;
#pragma unroll
    for (int j = 0; j < CHUNK; j++) finite &= is_finite(y[slot][j]) || j >= columns;
    work.conjugate_if_asked(y[slot]);
    x.write_row(held_row(slot), y[slot]);
  }
  team_sync();
  work.store(x, column, columns);
  return finite;
}

// Leaves the findings on a chunk, which is still in shared memory, for the step that concludes.
LM_INLINE void defer_verdict(const Work &work, int of_matrix, int64_t column) {
  XTile x{work.sides};
#pragma unroll 1
  for (int j = 0; j < work.chunk_columns(column); j++) {
    int found = of_matrix;
#pragma unroll 1
    for (int row = group_lane(); row < N; row += LANES)
      if (!is_finite(x.row(row)[j * x.COLUMN_STEP]))
        found = max(found, int(LM_CHOLESKY_SOLUTION_NOT_FINITE));
    int64_t owner = work.arguments.columns_are_members ? column + j : work.member;
    if (found != LM_CHOLESKY_FINE) atomicMax(work.arguments.verdicts + owner, found);
  }
}

// Many columns of a row-major b need no shuffles, and go straight from and to the card's memory.
template <class D>
LM_INLINE void solve_by_columns(const Work &work, const D &diagonal, int verdict) {
  const lm_cholesky_operands &on = work.on;
  bool conjugated = Element<T>::is_complex && on.conjugated;
#pragma unroll 1
  for (int64_t done = 0; done < work.arguments.span_columns; done += LANES) {
    int64_t column = work.first_column + done + group_lane();
    bool active = work.writes && column < on.columns;
    T y[N] = {}, poison = {}; // stays 0 unless an element is not finite
    const T *b = work.own(on.b, column);
#pragma unroll
    for (int i = 0; i < N; i++, b += on.b.row_stride)
      if (active) y[i] = conjugated ? conj(*b) : *b;
    team_sync(); // keeps the triangle's loads inside the loop
    Triangle l{work.a.row(0)};
    if constexpr (JOB != LM_CHOLESKY_BACKWARD) substitute_column<false>(l, diagonal, y);
    team_sync();
    if constexpr (JOB != LM_CHOLESKY_FORWARD) substitute_column<true>(l, diagonal, y);
    T *x = work.own(on.x, column);
#pragma unroll
    for (int i = 0; i < N; i++, x += on.x.row_stride) {
      poison = poison + scale(y[i], 0);
      if (active) *x = conjugated ? conj(y[i]) : y[i];
    }
    if (!is_finite(poison)) verdict = max(verdict, int(LM_CHOLESKY_SOLUTION_NOT_FINITE));
  }
  verdict = settle(work, verdict);
  if (!work.arguments.verdicts)
    conclude(work, verdict, on.columns);
  else if (verdict != LM_CHOLESKY_FINE)
    atomicMax(work.arguments.verdicts + work.member, verdict);
}

template <class D>
LM_INLINE void solve_by_chunks(const Work &work, const D &diagonal, int of_pivots) {
  bool deferred = !ONE_CHUNK && !SIZED && work.arguments.verdicts, all_finite = true;
  int64_t span = ONE_CHUNK ? CHUNK : work.arguments.span_columns;
  for (int64_t done = 0; done < span; done += CHUNK) {
    int64_t column = work.first_column + done;
    if (done > 0) {
      team_sync();
      work.start_loading_b(column);
      finish_loads();
    }
    bool finite = solve_chunk(work, diagonal, column);
    all_finite &= finite;
    if (deferred && team_any(!finite || of_pivots != LM_CHOLESKY_FINE))
      defer_verdict(work, settle(work, of_pivots, true), column);
  }
  if (deferred) return;
  int verdict =
      max(of_pivots, int(all_finite ? LM_CHOLESKY_FINE : LM_CHOLESKY_SOLUTION_NOT_FINITE));
  conclude(work, settle(work, verdict, span == 0), work.on.columns);
}

LM_INLINE void solve(const Work &work) {
  Triangle l{work.a.row(0)};
  int of_pivots = LM_CHOLESKY_FINE;
  if constexpr (FACTORS) of_pivots = factor_triangle<false, false>(l);
  Diagonal<FACTORS> diagonal(l, work.on.unit);
  if constexpr (LANE_COLUMNS)
    solve_by_columns(work, diagonal, max(of_pivots, diagonal.verdict));
  else
    solve_by_chunks(work, diagonal, max(of_pivots, diagonal.verdict));
}

LM_INLINE void take_items(const Work &work) {
  work.start_loading_a();
  if constexpr (JOB != LM_CHOLESKY_FACTOR && !LANE_COLUMNS) work.start_loading_b(work.first_column);
  finish_loads();
  if constexpr (SIZED) continue_diagonal(work.a, work.size), team_sync();
  if constexpr (JOB == LM_CHOLESKY_FACTOR)
    factor(work);
  else
    solve(work);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    cholesky(const __grid_constant__ lm_cholesky_arguments arguments) {
  each_turn<TEAM_BYTES>(arguments.on.in_class, arguments.items, [&](char *shared, int64_t first) {
    take_items(Work(arguments, shared, first));
  });
}
