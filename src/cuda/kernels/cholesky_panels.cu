// Cholesky factors and triangular solves of members that outgrow a warp. A block takes one member
// at a time, by panels of WIDTH columns, and reads its triangle once.
//
// A thread holds one row of the panel in registers, and the leading warp holds its diagonal block.
// Factoring looks left: the finished columns are in a column-major copy that stays in the
// second-level cache, and their rows beside the diagonal block pass through shared memory. The same
// memory holds a tile for each warp, where a row-major panel is transposed on its way in and out.
//
// cholesky_panels.c defines T, JOB, WIDTH, RESIDENT_BLOCKS and AHEAD, the finished columns whose
// loads are in flight together. A block has at least n threads.
#include "cuda/kernels/cholesky_member.cuh"
#include "cuda/kernels/cholesky_root.cuh"
#include "cuda/kernels/divisor.cuh"

// A block loads as one wide team.
constexpr int N = LM_CHOLESKY_PANELS_LARGEST, LANES = N;
#include "cuda/kernels/tile.cuh"

constexpr bool FACTORS = JOB <= LM_CHOLESKY_SOLVE;
constexpr int PIECE = 16 / sizeof(T);
using Piece = Pack<T, PIECE>;
using Row = T[WIDTH];

struct Shared {
  Piece diagonal_block[WIDTH][WIDTH / PIECE]; // by columns
  Root roots[WIDTH];
  T y[N];
  int verdict;
};

// row -= factor conj(line), from element `from` on.
LM_INLINE void subtract_line(Row &row, T factor, const Piece *line, int from = 0) {
#pragma unroll
  for (int j = 0; j < WIDTH; j += PIECE) {
    if (j + PIECE <= from) continue;
    Piece piece = load_pack(line + j / PIECE);
#pragma unroll
    for (int i = 0; i < PIECE; i++)
      if (j + i >= from) row[j + i] = sub_product(row[j + i], factor, conj(piece.at[i]));
  }
}

// The columns from `first` on, from the diagonal down. This thread has row `first + place`.
struct Panel {
  T *pool;
  int n, place, first;

  __device__ __forceinline__ int row() const { return first + place; }
  __device__ __forceinline__ int lane() const { return place % unsigned(WARP); }
  __device__ __forceinline__ bool leads() const { return place < WARP; }
  __device__ __forceinline__ bool has_rows() const { return row() - lane() < n; } // its warp

  // Calls visit(j, element, inside) for this thread's share of its warp's rows, with neighbours
  // close in memory. Only what is in the lower triangle is inside.
  template <class Visit> __device__ __forceinline__ void each(Matrix matrix, Visit visit) const {
    bool by_rows = matrix.by_rows();
    int i = by_rows ? row() - lane() + lane() / WIDTH : row();
    int k = by_rows ? first + lane() % WIDTH : first;
    int least = by_rows ? (k - i + WARP / WIDTH - 1) / (WARP / WIDTH) : 0;
    int end = by_rows ? (n - i + WARP / WIDTH - 1) / (WARP / WIDTH) : i < n ? place + 1 : 0;
    int64_t step = by_rows ? WARP / WIDTH * matrix.row_stride : matrix.col_stride;
    T *element = &matrix.at(i, k);
#pragma unroll
    for (int j = 0; j < WIDTH; j++, element += step) visit(j, element, j >= least && j < end);
  }

  // Turns a share of a row-major panel into a row, or back.
  template <bool INWARD> __device__ __forceinline__ void transpose(Row &values) const {
    T *tile = pool + (place - lane()) * (WIDTH + 1), *own = tile + lane() * (WIDTH + 1);
    T *share = tile + lane() / WIDTH * (WIDTH + 1) + lane() % WIDTH;
    constexpr int STEP = WARP / WIDTH * (WIDTH + 1);
    __syncwarp();
#pragma unroll
    for (int j = 0; j < WIDTH; j++) (INWARD ? share[j * STEP] : own[j]) = values[j];
    __syncwarp();
#pragma unroll
    for (int j = 0; j < WIDTH; j++) values[j] = INWARD ? own[j] : share[j * STEP];
  }

  __device__ __forceinline__ void fetch(Matrix matrix, Row &share) const {
    each(matrix, [&](int j, T *element, bool inside) { share[j] = inside ? *element : T{}; });
  }

  // Makes this thread's row of what was fetched, and says whether that is finite.
  __device__ __forceinline__ bool unpack(Matrix matrix, Row &values, bool unit) const {
    if (matrix.by_rows()) transpose<true>(values);
    T poison = {}; // stays 0 unless an element is not finite
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
      values[j] = as_read(values[j], j == place, JOB, unit);
      poison = poison + scale(values[j], 0);
    }
    return is_finite(poison);
  }

  __device__ __forceinline__ void store(Matrix matrix, Row &values) const {
    if (matrix.by_rows()) transpose<false>(values);
    each(matrix, [&](int j, T *element, bool inside) {
      if (inside) *element = values[j];
    });
  }
};

// --- Factoring ---

// Takes the finished columns out of the panel. The whole block calls it.
LM_INLINE void catch_up(Panel panel, const T *factor, Row &row) {
  int pitch = blockDim.x;
  const T *beside = factor + min(panel.first + int(threadIdx.x % WIDTH), panel.n - 1);
  __syncthreads();
#pragma unroll 4
  for (int index = threadIdx.x; index < panel.first * WIDTH; index += pitch)
    start_load<sizeof(T)>(panel.pool + index, beside + index / WIDTH * pitch);
  const T *own = factor + min(panel.row(), panel.n - 1);
  T next[AHEAD];
#pragma unroll
  for (int i = 0; i < AHEAD; i++) next[i] = own[i * pitch];
  finish_loads();
#pragma unroll 1
  for (int k = 0; k < (panel.has_rows() ? panel.first : 0); k += AHEAD) {
    T current[AHEAD];
#pragma unroll
    for (int i = 0; i < AHEAD; i++) {
      current[i] = next[i];
      if (k + AHEAD < panel.first) next[i] = own[(k + AHEAD + i) * pitch];
    }
#pragma unroll
    for (int i = 0; i < AHEAD; i++)
      subtract_line(row, current[i], reinterpret_cast<Piece *>(panel.pool + (k + i) * WIDTH));
  }
}

// The leading warp factors the diagonal block. A pivot's lane finds it without shared memory.
LM_INLINE void finish_leading_rows(Panel panel, Shared &shared, Row &row, int &verdict) {
  Real pivot = real(row[0]);
#pragma unroll
  for (int c = 0; c < WIDTH; c++) {
    Root root(from_lane(pivot, c));
    // It is NaN unless the pivot is positive and finite.
    if (!(root.value > 0) && panel.first + c < panel.n)
      verdict = max(verdict, pivot_verdict(panel.first + c));
    row[c] = panel.place == c ? Element<T>::make(root.value) : root.divide(row[c]);
    if (c + 1 < WIDTH) pivot = real(sub_product(row[c + 1], row[c], conj(row[c])));
    if (panel.place == c) shared.roots[c] = root;
    if (panel.place < WIDTH) reinterpret_cast<T *>(shared.diagonal_block[c])[panel.place] = row[c];
    __syncwarp();
    subtract_line(row, row[c], shared.diagonal_block[c], c + 1);
  }
}

LM_INLINE void finish_other_rows(const Shared &shared, Row &row) {
#pragma unroll
  for (int c = 0; c < WIDTH; c++) {
    row[c] = shared.roots[c].divide(row[c]);
    subtract_line(row, row[c], shared.diagonal_block[c], c + 1);
  }
}

// Leaves the factor in `factor`, and in x too if that is the job.
LM_INLINE void factor_member(Panel panel, Shared &shared, Matrix a, Matrix factor, Matrix x,
                             int &verdict) {
#pragma unroll 1
  for (; panel.first < panel.n; panel.first += WIDTH) {
    Row row = {};
    if (panel.has_rows()) {
      panel.fetch(a, row);
      if (!panel.unpack(a, row, false)) verdict = LM_CHOLESKY_NOT_FINITE;
    }
    if (panel.first > 0) catch_up(panel, factor.first, row);
    if (panel.leads()) finish_leading_rows(panel, shared, row, verdict);
    __syncthreads();
    if (!panel.has_rows()) continue;
    if (!panel.leads()) finish_other_rows(shared, row);
    panel.store(factor, row);
    if constexpr (JOB == LM_CHOLESKY_FACTOR) panel.store(x, row);
  }
}

LM_INLINE void clear_upper(Matrix x, int n) {
  int own = threadIdx.x;
  if (own >= n) return;
  T *element = x.by_rows() ? &x.at(0, own) : &x.at(own, n - 1);
  int64_t step = x.by_rows() ? x.row_stride : -x.col_stride;
#pragma unroll 4
  for (int left = x.by_rows() ? own : n - 1 - own; left > 0; left--, element += step)
    *element = T{};
}

// --- Substitution ---

// The leading warp solves for the panel's part of y, and takes that out of its other rows. Returns
// whether this thread's row has a zero on the diagonal.
LM_INLINE bool solve_leading_rows(Panel panel, const Row &row, T &y) {
  T pivot = Element<T>::make(1);
#pragma unroll
  for (int c = 0; c < WIDTH; c++)
    if (c == panel.place) pivot = row[c];
  bool singular = is_zero(pivot);
  Real balance = moderate(pivot);
  Divisor<T> divisor(pivot);
#pragma unroll
  for (int c = 0; c < WIDTH; c++) {
    T solved = from_lane(divisor.divide(scale(y, balance)), c);
    y = c == panel.place ? solved : c < panel.place ? sub_product(y, row[c], solved) : y;
  }
  return singular;
}

// y = L \ y, or L^H \ y if `backward`. A given triangle is judged on the way.
LM_INLINE void substitute(Panel panel, Shared &shared, Matrix l, bool backward, bool unit,
                          int &verdict) {
  int n = panel.n;
  auto index_of = [=](int row) { return backward ? n - 1 - row : row; };
  if (backward) l = l.flipped(n);
  Row next = {};
  panel.fetch(l, next);
#pragma unroll 1
  while (panel.first < n) {
    Row row;
#pragma unroll
    for (int j = 0; j < WIDTH; j++) row[j] = backward ? conj(next[j]) : next[j];
    Panel later = {panel.pool, n, panel.place, panel.first + WIDTH};
    if (later.has_rows()) later.fetch(l, next);
    if (panel.has_rows() && !panel.unpack(l, row, unit) && !FACTORS)
      verdict = LM_CHOLESKY_NOT_FINITE;
    bool exists = panel.row() < n;
    T y = exists ? shared.y[index_of(panel.row())] : T{};
    if (panel.leads()) {
      if (solve_leading_rows(panel, row, y) && exists)
        verdict = max(verdict, pivot_verdict(index_of(panel.row())));
      if (exists) shared.y[index_of(panel.row())] = y;
    }
    __syncthreads();
    if (!panel.leads() && exists) {
#pragma unroll
      for (int c = 0; c < WIDTH; c++)
        y = sub_product(y, row[c], shared.y[index_of(panel.first + c)]);
      shared.y[index_of(panel.row())] = y;
    }
    __syncthreads();
    panel = later;
  }
}

// conj(A) x = b is A conj(x) = conj(b).
LM_INLINE void solve_member(Panel panel, Shared &shared, const lm_cholesky_operands &on, Matrix l,
                            Matrix b, Matrix x, int &verdict) {
  int own = threadIdx.x;
  auto conjugated = [&](T value) { return on.conjugated ? conj(value) : value; };
#pragma unroll 1
  for (int column = 0; column < on.columns; column++) {
    if (own < panel.n) shared.y[own] = conjugated(b.at(own, column));
    __syncthreads();
#pragma unroll 1
    for (int turn = JOB == LM_CHOLESKY_BACKWARD; turn <= (JOB != LM_CHOLESKY_FORWARD); turn++)
      substitute(panel, shared, l, turn == 1, !FACTORS && on.unit, verdict);
    if (own >= panel.n) continue;
    if (!is_finite(shared.y[own])) verdict = max(verdict, int(LM_CHOLESKY_SOLUTION_NOT_FINITE));
    x.at(own, column) = conjugated(shared.y[own]);
  }
}

extern "C" __global__ void __launch_bounds__(N, RESIDENT_BLOCKS)
    cholesky_panels(const __grid_constant__ lm_cholesky_panels_arguments arguments) {
  extern __shared__ __align__(16) char pool[];
  __shared__ Shared shared;
  const lm_cholesky_operands &on = arguments.on;
  // Blocks lead with different warps, which spreads the work over a multiprocessor's quarters. The
  // shuffle tells the compiler that a warp agrees on its number, and so stays together.
  int warp = from_lane(int((threadIdx.x / WARP + blockIdx.x) % (blockDim.x / WARP)), 0);
  Panel panel = {reinterpret_cast<T *>(pool), int(on.n), warp * WARP + int(threadIdx.x % WARP), 0};
  Matrix factor = {static_cast<T *>(arguments.factors) + on.n * blockDim.x * blockIdx.x, 1,
                   blockDim.x};
#pragma unroll 1
  for (int64_t member = blockIdx.x; member < on.shape.count; member += gridDim.x) {
    auto of = [&](const lm_batch &batch) { return Matrix::of(batch, on.shape, member); };
    int verdict = LM_CHOLESKY_FINE;
    if (threadIdx.x == 0) shared.verdict = verdict;
    if constexpr (FACTORS) factor_member(panel, shared, of(on.a), factor, of(on.x), verdict);
    if constexpr (JOB != LM_CHOLESKY_FACTOR)
      solve_member(panel, shared, on, FACTORS ? factor : of(on.a), of(on.b), of(on.x), verdict);
    else if (!on.keeps_upper)
      clear_upper(of(on.x), panel.n);
    conclude_member(on, JOB, member, verdict, shared.verdict);
  }
}
