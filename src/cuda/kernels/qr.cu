// Householder QR of members that fit a group's registers, with each read from memory once.
//
// The member is dealt over a mesh of lanes (mesh.cuh), and stays there. Step k passes column k
// along the rows of the mesh, and sums the columns' products with it down the mesh. Its reflector
// takes the column's place. Q then grows in the same registers, or right-hand sides pass through
// others, CHUNK columns at a time. Shared memory only stages what comes in and goes out.
//
// qr.c defines T, the mesh and these:
//   JOB, COLUMNS, CHUNK      what to do, on how many columns of a and of b
//   N, EXACT                 the rows of a; or the most, and then the missing ones are zeros
//   *_STAGE                  the arguments of each Stage
//   *_AT, TEAM_BYTES         a team's shared memory
#include "cuda/kernels/householder.cuh"
#include "cuda/kernels/stage.cuh"

constexpr int STEPS = N < COLUMNS ? N : COLUMNS;
constexpr int DOWN = ROW_SLOTS<N>, ACROSS = COLUMN_SLOTS<COLUMNS>, B_ACROSS = COLUMN_SLOTS<CHUNK>;
// This many steps in a row find the diagonal in one slot, and so share their code.
constexpr int RUN = ROW_LANES < COLUMN_LANES ? ROW_LANES : COLUMN_LANES;

// The slot (I, J) of the diagonal in the run of steps from FIRST, and the first column slot that
// has columns to the right of it.
template <int FIRST> struct Corner {
  static constexpr int I = FIRST / ROW_LANES, J = FIRST / COLUMN_LANES;
  static constexpr int NEXT_J = (FIRST + 1) / COLUMN_LANES;
};

// The passes over all steps.
struct Eliminate {
  static constexpr bool RISING = true;
};
struct FormQ {
  static constexpr bool RISING = false;
};
template <bool ADJOINT> struct Apply { static constexpr bool RISING = ADJOINT; };
template <bool ADJOINT> struct Substitute { static constexpr bool RISING = ADJOINT; };

using Sides = T[DOWN][B_ACROSS];

// R above the diagonal, and each reflector's u from the diagonal down. All of it is scaled.
struct Factors {
  Mesh mesh;
  T a[DOWN][ACROSS];
  T weights[ACROSS];
  Real diagonal[ACROSS];
  ColumnSize<Real> sizes[ACROSS];

  // Calls step(pass, corner, k, sides...) for each step, in the pass's order.
  template <class Pass, int FIRST = 0, class... Optional>
  __device__ __forceinline__ void run(Optional &...sides) {
    if constexpr (FIRST < STEPS) {
      constexpr int COUNT = STEPS - FIRST < RUN ? STEPS - FIRST : RUN;
      if constexpr (!Pass::RISING) run<Pass, FIRST + RUN>(sides...);
#pragma unroll 1
      for (int done = 0; done < COUNT; done++)
        step(Pass(), Corner<FIRST>(), FIRST + (Pass::RISING ? done : COUNT - 1 - done), sides...);
      if constexpr (Pass::RISING) run<Pass, FIRST + RUN>(sides...);
    }
  }

  __device__ __forceinline__ void balance() {
    int largest[ACROSS] = {};
#pragma unroll
    for (int j = 0; j < ACROSS; j++) {
#pragma unroll
      for (int i = 0; i < DOWN; i++) largest[j] = max(largest[j], Exponent<Real>::field(a[i][j]));
    }
    mesh.join_rows(largest, [](int x, int y) { return max(x, y); });
#pragma unroll
    for (int j = 0; j < ACROSS; j++) {
      sizes[j] = ColumnSize<Real>::of(largest[j]);
      weights[j] = T{}, diagonal[j] = 0;
#pragma unroll
      for (int i = 0; i < DOWN; i++)
        a[i][j] = scale(JOB == LM_QR_LEAST_NORM ? conj(a[i][j]) : a[i][j], sizes[j].inverse());
    }
  }

  // Column k, which is in slot J, in the row slots from FIRST to before END.
  template <int J, int FIRST, int END = DOWN>
  __device__ __forceinline__ void fetch(int k, T (&column)[DOWN]) const {
#pragma unroll
    for (int i = FIRST; i < END; i++) column[i] = from_column(a[i][J], k);
  }

  // target -= weight u u^H target, in the slots from (I, J) to column slot END. Of slot J, only the
  // lanes that are `open` change.
  template <int I, int J, int END, int WIDTH>
  __device__ __forceinline__ void reflect(T (&target)[DOWN][WIDTH], const T (&u)[DOWN], T weight,
                                          bool open = true) {
    T products[END];
#pragma unroll
    for (int j = J; j < END; j++) {
      products[j] = conj(u[I]) * target[I][j];
#pragma unroll
      for (int i = I + 1; i < DOWN; i++)
        products[j] = add_product(products[j], conj(u[i]), target[i][j]);
    }
    mesh.sum_rows<J>(products);
#pragma unroll
    for (int j = J; j < END; j++) {
      T factor = j > J || open ? weight * products[j] : T{};
#pragma unroll
      for (int i = I; i < DOWN; i++) target[i][j] = sub_product(target[i][j], u[i], factor);
    }
  }

  template <class At> __device__ __forceinline__ void step(Eliminate, At, int k) {
    T u[DOWN];
    fetch<At::J, At::I>(k, u);
    T first[] = {u[At::I]};
    mesh.from_row(first, k);
    if (mesh_row(At::I) <= k) u[At::I] = T{};
    Real rest[] = {0};
#pragma unroll
    for (int i = At::I; i < DOWN; i++) rest[0] = add_square(rest[0], u[i]);
    mesh.sum_rows(rest);
    Reflector reflector(first[0], rest[0]);
    if (mesh_row(At::I) == k) u[At::I] = reflector.head;
    if (mesh_column(At::J) == k) {
      weights[At::J] = reflector.weight;
      diagonal[At::J] = reflector.diagonal;
      if (mesh_row(At::I) == k) a[At::I][At::J] = reflector.head;
    }
    reflect<At::I, At::NEXT_J, ACROSS>(a, u, conj(reflector.weight), mesh_column(At::NEXT_J) > k);
  }

  // Fills u for step k, and gives its weight.
  template <class At> __device__ __forceinline__ T recall(At, int k, T (&u)[DOWN]) const {
    fetch<At::J, At::I>(k, u);
    if (mesh_row(At::I) < k) u[At::I] = T{};
    return from_column(weights[At::J], k);
  }

  // b = Q b, or Q^H b.
  template <bool ADJOINT, class At>
  __device__ __forceinline__ void step(Apply<ADJOINT>, At at, int k, Sides &b) {
    T u[DOWN], weight = recall(at, k, u);
    reflect<At::I, 0, B_ACROSS>(b, u, ADJOINT ? conj(weight) : weight);
  }

  // Where slot (i, j) is in relation to the diagonal. Most slots are on one side in all lanes.
  LM_INLINE bool above(int i, int j) {
    return (i + 1) * ROW_LANES <= j * COLUMN_LANES ||
           (i * ROW_LANES + 1 < (j + 1) * COLUMN_LANES && mesh_row(i) < mesh_column(j));
  }
  LM_INLINE bool on_diagonal(int i, int j) {
    return (i + 1) * ROW_LANES > j * COLUMN_LANES && i * ROW_LANES < (j + 1) * COLUMN_LANES &&
           mesh_row(i) == mesh_column(j);
  }

  __device__ __forceinline__ T r(int i, int j) const {
    if (above(i, j)) return scale(a[i][j], sizes[j].value());
    return Element<T>::make(on_diagonal(i, j) ? diagonal[j] * sizes[j].value() : 0);
  }

  // Replaces the factors with Q, as LAPACK's org2r does.
  __device__ __forceinline__ void form_q() {
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
#pragma unroll
      for (int j = 0; j < ACROSS; j++)
        if (above(i, j)) a[i][j] = T{};
    }
    run<FormQ>();
  }

  template <class At> __device__ __forceinline__ void step(FormQ, At at, int k) {
    T u[DOWN], weight = recall(at, k, u);
    if (mesh_column(At::J) == k) {
#pragma unroll
      for (int i = At::I; i < DOWN; i++)
        a[i][At::J] = Element<T>::make(i == At::I && mesh_row(i) == k);
    }
    reflect<At::I, At::J, COLUMN_SLOTS<STEPS>>(a, u, weight, mesh_column(At::J) >= k);
  }

  // The code that R's diagonal earns. Whatever is not finite in a tall member has reached it.
  __device__ __forceinline__ int judge_rank(Real tolerance) const {
    auto magnitude = [&](int j) { return fabs(diagonal[j]) * sizes[j].value(); };
    Real largest = 0;
    int first = COLUMNS + 1;
#pragma unroll
    for (int j = 0; j < ACROSS; j++) largest = fmax(largest, magnitude(j));
    largest = join_columns(largest, [](Real x, Real y) { return fmax(x, y); });
    Real least = largest * tolerance;
#pragma unroll
    for (int j = 0; j < ACROSS; j++) {
      if (magnitude(j) <= least) first = min(first, mesh_column(j) + 1);
      if (!is_finite(magnitude(j))) first = LM_INFO_NOT_FINITE;
    }
    first = join_columns(first, [](int x, int y) { return min(x, y); });
    return first > COLUMNS ? 0 : first;
  }

  // The substitutions multiply by the diagonal's reciprocals.
  __device__ __forceinline__ void invert_diagonal() {
#pragma unroll
    for (int j = 0; j < ACROSS; j++) diagonal[j] = reciprocal(diagonal[j]);
  }

  // b = R \ b, in the leading rows.
  template <class At> __device__ __forceinline__ void step(Substitute<false>, At, int k, Sides &b) {
    T column[DOWN], x[B_ACROSS];
    fetch<At::J, 0, At::I + 1>(k, column);
    Real inverse = from_column(diagonal[At::J], k);
    Real unscale = from_column(sizes[At::J], k).inverse();
#pragma unroll
    for (int j = 0; j < B_ACROSS; j++) x[j] = scale(b[At::I][j], inverse);
    mesh.from_row(x, k);
#pragma unroll
    for (int j = 0; j < B_ACROSS; j++) {
#pragma unroll
      for (int i = 0; i <= At::I; i++)
        if (i < At::I || mesh_row(i) < k) b[i][j] = sub_product(b[i][j], column[i], x[j]);
      if (mesh_row(At::I) == k) b[At::I][j] = scale(x[j], unscale);
    }
  }

  // b = R^H \ b, in the leading rows.
  template <class At> __device__ __forceinline__ void step(Substitute<true>, At, int k, Sides &b) {
    T column[DOWN], known[B_ACROSS] = {};
    fetch<At::J, 0, At::I + 1>(k, column);
    Real inverse = from_column(diagonal[At::J], k);
    Real unscale = from_column(sizes[At::J], k).inverse();
#pragma unroll
    for (int j = 0; j < B_ACROSS; j++) {
#pragma unroll
      for (int i = 0; i <= At::I; i++)
        if (i < At::I || mesh_row(i) < k)
          known[j] = add_product(known[j], conj(column[i]), b[i][j]);
    }
    mesh.sum_rows(known);
#pragma unroll
    for (int j = 0; j < B_ACROSS; j++)
      if (mesh_row(At::I) == k)
        b[At::I][j] = scale(scale(b[At::I][j], unscale) - known[j], inverse);
  }
};

// Writes a lane's slots to a Stage whose memory the team has just read, and stores the Stage. Says
// whether the lane's values in the window's columns are finite.
template <class Staged, class Values>
LM_INLINE bool put(const Share &share, Staged stage, Window window, Values value_at) {
  bool finite = true;
  team_sync();
  stage.write([&](int i, int j) {
    T value = value_at(i, j);
    finite &= is_finite(value) || mesh_column(j) >= window.columns;
    return value;
  });
  team_sync();
  stage.store(share, window);
  return finite;
}

LM_INLINE int factor(const lm_qr_operands &on, const Share &share, Factors &factors, int m) {
  T *elements = reinterpret_cast<T *>(share.shared);
  bool finite = put(share, Stage<R_STAGE>{elements}, {on.r, STEPS, COLUMNS},
                    [&](int i, int j) { return factors.r(i, j); });
  if (lm_batch_given(&on.q)) {
    factors.form_q();
    put(share, Stage<Q_STAGE>{elements}, {on.q, m, STEPS},
        [&](int i, int j) { return factors.a[i][j]; });
  }
  return factors.mesh.least(finite) ? 0 : LM_INFO_NOT_FINITE;
}

LM_INLINE Window chunk_of(const lm_qr_operands &on, const lm_batch &batch, int rows,
                          int64_t column) {
  return {batch, rows, ONE_CHUNK ? CHUNK : int(lm_min(CHUNK, on.columns - column)), column};
}

LM_INLINE int solve(const lm_qr_operands &on, const Share &share, Factors &factors, int m) {
  constexpr bool TALL = JOB == LM_QR_LEAST_SQUARES;
  Stage<B_STAGE> staged{reinterpret_cast<T *>(share.shared + B_AT)};
  int code = factors.judge_rank(on.tolerance), b_rows = TALL ? m : COLUMNS,
      x_rows = TALL ? COLUMNS : m;
  bool finite = true;
  factors.invert_diagonal();
#pragma unroll 1
  for (int64_t column = 0; column < (ONE_CHUNK ? 1 : on.columns); column += CHUNK) {
    if (column > 0) {
      staged.start_loading(share, chunk_of(on, on.b, b_rows, column));
      finish_loads();
    }
    Sides b;
    staged.read(b, b_rows);
    if constexpr (TALL) factors.run<Apply<true>>(b);
    factors.run<Substitute<!TALL>>(b);
    if constexpr (!TALL) factors.run<Apply<false>>(b);
    finite &= put(share, Stage<X_STAGE>{reinterpret_cast<T *>(share.shared)},
                  chunk_of(on, on.x, x_rows, column), [&](int i, int j) { return b[i][j]; });
  }
  return factors.mesh.least(finite) || code != 0 ? code : LM_INFO_NOT_FINITE;
}

// Comes after the member's results are stored, and replaces them if it has failed.
LM_INLINE void conclude(const lm_qr_operands &on, const Share &share, int code) {
  team_sync();
  if (!share.writes) return;
  if (group_lane() == 0) announce_code(on, on.shape, share.member, code, LM_FAULT_RANK_DEFICIENT);
  if (code == 0) return;
  auto spoil = [&](const lm_batch &batch, int64_t rows, int64_t columns) {
    fill_with_nan<T>(batch, on.shape, share.member, rows, columns, group_lane(), LANES);
  };
  if constexpr (JOB == LM_QR_FACTOR) {
    spoil(on.q, on.m, STEPS);
    spoil(on.r, STEPS, COLUMNS);
  } else {
    spoil(on.x, lm_qr_x_rows(&on, JOB), on.columns);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    qr(const __grid_constant__ lm_qr_operands on) {
  extern __shared__ __align__(16) char shared[];
  Share share{on.shape, shared};
  if (!share.take(TEAM_BYTES)) return;
  int m = EXACT ? N : int(on.m);

  Stage<A_STAGE> staged{reinterpret_cast<T *>(share.shared)};
  staged.start_loading(share, {on.a, m, COLUMNS});
  if constexpr (JOB != LM_QR_FACTOR)
    Stage<B_STAGE>{reinterpret_cast<T *>(share.shared + B_AT)}.start_loading(
        share, chunk_of(on, on.b, JOB == LM_QR_LEAST_SQUARES ? m : COLUMNS, 0));
  finish_loads();

  Factors factors;
  factors.mesh.buffers = share.shared + BUFFERS_AT;
  staged.read(factors.a, m);
  factors.balance();
  factors.run<Eliminate>();
  if constexpr (JOB == LM_QR_FACTOR)
    conclude(on, share, factor(on, share, factors, m));
  else
    conclude(on, share, solve(on, share, factors, m));
}
