// The steps around a vendor's LU routines, for any n. lu_steps.c defines T and STEP.
#include "cuda/kernels/lu_verdict.cuh"

using Arguments = lm_lu_step_arguments;
constexpr int THREADS = LM_LU_STEP_THREADS;

// A thread for each member: clears its verdict and lists its addresses.
LM_INLINE void start(const Arguments &arguments) {
  const lm_lu_operands &on = arguments.on;
  int64_t member = int64_t(blockIdx.x) * THREADS + threadIdx.x;
  if (member >= on.shape.count) return;
  arguments.verdicts[member] = LM_VERDICT_FINE;

  if (arguments.factor_list)
    arguments.factor_list[member] = member_of<T>(arguments.factors, on, member);
  if (arguments.solution_list)
    arguments.solution_list[member] = member_of<T>(arguments.solution, on, member);
}

// Calls visit(i, j) for this thread's elements of a tile, with a warp along the batch's lines.
template <class Visit>
LM_INLINE void each_of_tile(const lm_batch &batch, bool one_column, Visit visit) {
  bool by_columns = one_column || abs(batch.row_stride) < abs(batch.col_stride);
#pragma unroll
  for (int first = 0; first < LM_LU_COPY_ROWS * LM_LU_COPY_TILE; first += THREADS) {
    unsigned index = first + threadIdx.x;
    visit(by_columns ? index % LM_LU_COPY_ROWS : index / LM_LU_COPY_TILE,
          by_columns ? index / LM_LU_COPY_ROWS : index % LM_LU_COPY_TILE);
  }
}

LM_INLINE int *exponent_of(const Arguments &arguments, int64_t member, int64_t column) {
  return member_of<int>(arguments.exponents, arguments.on, member) + column;
}

// The field to balance: that of 1 for a column within 2^±10 of it.
LM_INLINE int scaling_field(const Arguments &arguments, int64_t member, int64_t column) {
  using E = Exponent<Real>;
  int field = *exponent_of(arguments, member, column), of_one = E::BIAS << E::SHIFT;
  return abs(field - of_one) <= 10 << E::SHIFT ? of_one : field;
}

// Fills the factors of a tile's `count` rows or columns from `first`, and says whether any is
// not 1. The whole block calls this.
LM_INLINE bool find_factors(const Arguments &arguments, int64_t member, int64_t first, int count,
                            Real *factors) {
  if (!Element<T>::is_complex || !arguments.exponents.data ||
      arguments.copy.scaling <= LM_LU_MEASURE)
    return false;
  Real factor = 1;
  if (threadIdx.x < count) {
    int field = scaling_field(arguments, member, first + threadIdx.x);
    factor = Exponent<Real>::balance(field);
    // No factor brings a column of subnormals near enough, so it counts as zeros.
    if (arguments.copy.scaling == LM_LU_UNSCALE_COLUMNS)
      factor = 1 / factor;
    else if (field == 0)
      factor = 0;
    factors[threadIdx.x] = factor;
  }
  return __syncthreads_or(factor != 1);
}

// A block for each tile of each member, which goes through shared memory to change its order.
LM_INLINE void copy(const Arguments &arguments) {
  __shared__ T tile[LM_LU_COPY_ROWS][LM_LU_COPY_TILE + 1];
  __shared__ Real factors[LM_LU_COPY_ROWS];
  const lm_lu_operands &on = arguments.on;
  const lm_lu_copy &copy = arguments.copy;
  unsigned down = lm_ceil_div(on.n, LM_LU_COPY_ROWS),
           across = lm_ceil_div(copy.columns, LM_LU_COPY_TILE);
  int64_t member = blockIdx.x / down / across;
  int64_t top = blockIdx.x % down * LM_LU_COPY_ROWS;
  int64_t left = int64_t(blockIdx.x / down % across) * LM_LU_COPY_TILE;
  int rows = lm_min(on.n - top, LM_LU_COPY_ROWS),
      columns = lm_min(copy.columns - left, LM_LU_COPY_TILE);
  if (arguments.verdicts[member] == LM_VERDICT_BAD_PIVOT) {
    // The vendor still solves for this member, and is given zeros.
    if (!copy.target.data || copy.target.data != arguments.solution.data) return;
    T *target = member_of<T>(copy.target, on, member) + top + left * on.n;
    each_of_tile(copy.target, copy.columns == 1, [&](int i, int j) {
      if (i < rows && j < columns) target[i + j * on.n] = T{};
    });
    return;
  }
  bool by_rows = copy.scaling == LM_LU_SCALE_ROWS;
  bool scales =
      find_factors(arguments, member, by_rows ? top : left, by_rows ? rows : columns, factors);
  if (!scales && copy.target.data && copy.source.data == copy.target.data) return;

  const T *source = lm_batch_given(&copy.source) ? member_of<T>(copy.source, on, member) : nullptr;
  bool finite = true;
  each_of_tile(copy.source, copy.columns == 1, [&](int i, int j) {
    if (i >= rows || j >= columns) return;
    int64_t row = copy.source_rows ? copy.source_rows[member * on.n + top + i] : top + i;
    T value = source ? source[row * copy.source.row_stride + (left + j) * copy.source.col_stride]
                     : Element<T>::make(row == left + j);
    if (scales && (!copy.scales_upper || row <= left + j))
      value = scale(value, factors[by_rows ? i : j]);
    finite &= is_finite(value);
    tile[i][j] = copy.conjugated ? conj(value) : value;
  });
  if (!__syncthreads_and(finite) && threadIdx.x == 0)
    atomicMin(arguments.verdicts + member, copy.verdict);
  if (Element<T>::is_complex && copy.scaling == LM_LU_MEASURE && threadIdx.x < columns) {
    int64_t column = left + threadIdx.x;
    int field = 0, end = copy.scales_upper ? lm_min(rows, column + 1 - top) : rows;
    for (int i = 0; i < end; i++) field = max(field, Exponent<Real>::field(tile[i][threadIdx.x]));
    atomicMax(exponent_of(arguments, member, column), field);
  }

  T *target = member_of<T>(copy.target, on, member);
  each_of_tile(copy.target, copy.columns == 1, [&](int i, int j) {
    if (i >= rows || j >= columns) return;
    int64_t row = copy.target_rows ? copy.target_rows[member * on.n + top + i] : top + i;
    target[row * copy.target.row_stride + (left + j) * copy.target.col_stride] = tile[i][j];
  });
}

// The row, from 0, that step `step` swapped with its own, or -1 if it is out of range.
LM_INLINE int swapped_row(const Arguments &arguments, int64_t member, int step) {
  const lm_batch &swaps = arguments.swaps;
  int64_t at = step * swaps.row_stride;
  int64_t pivot = arguments.swap_bytes == 8 ? member_of<int64_t>(swaps, arguments.on, member)[at]
                                            : member_of<int>(swaps, arguments.on, member)[at];
  return pivot >= 1 && pivot <= arguments.on.n ? int(pivot - 1) : -1;
}

// The row of A that ends up as `row`, found by undoing the swaps. The whole block calls this.
LM_INLINE int trace_origin(const Arguments &arguments, int64_t member, int row) {
  __shared__ int swaps[THREADS];
  int n = arguments.on.n;
  for (int first = (n - 1) / THREADS * THREADS; first >= 0; first -= THREADS) {
    int step = first + threadIdx.x, other = step < n ? swapped_row(arguments, member, step) : -1;
    __syncthreads();
    swaps[threadIdx.x] = other < 0 ? step : other;
    __syncthreads();
#pragma unroll 16
    for (int k = min(n - first, THREADS) - 1; k >= 0; k--)
      row = row == first + k ? swaps[k] : row == swaps[k] ? first + k : row;
  }
  return row;
}

LM_INLINE T diagonal(const Arguments &arguments, const T *factors, int64_t step) {
  return factors[step * (arguments.factors.row_stride + arguments.factors.col_stride)];
}

// A thread for each row of each member: judges its pivot and its swap, and finds its origin.
LM_INLINE void inspect(const Arguments &arguments) {
  const lm_lu_operands &on = arguments.on;
  unsigned blocks = lm_ceil_div(on.n, THREADS);
  int64_t member = blockIdx.x / blocks;
  int row = blockIdx.x % blocks * THREADS + threadIdx.x;
  int origin = arguments.row_order ? trace_origin(arguments, member, row) : row;
  if (row >= on.n) return;
  if (arguments.row_order) arguments.row_order[member * on.n + row] = origin;

  int verdict = LM_VERDICT_FINE;
  if (arguments.job != LM_LU_CHECK_PIVOTS) {
    T pivot = diagonal(arguments, member_of<T>(arguments.factors, on, member), row);
    if (is_zero(pivot)) verdict = 2 * (row + 1);
    if (!is_finite(pivot))
      verdict = arguments.job == LM_LU_APPLY ? LM_VERDICT_NOT_FINITE : 2 * (row + 1) + 1;
  }
  if (lm_batch_given(&arguments.swaps)) {
    int other = swapped_row(arguments, member, row);
    bool from_caller = arguments.job == LM_LU_APPLY || arguments.job == LM_LU_CHECK_PIVOTS;
    if (other < 0) verdict = from_caller ? LM_VERDICT_BAD_PIVOT : min(verdict, 2 * (row + 1) + 1);
    if (arguments.job == LM_LU_FACTOR)
      member_of<int>(on.pivots, on, member)[row * on.pivots.row_stride] =
          (other < 0 ? row : other) + 1;
  }
  if (verdict != LM_VERDICT_FINE) atomicMin(arguments.verdicts + member, verdict);
}

constexpr int BAND = 16;

struct Factors {
  const T *elements;
  int row_stride, col_stride;

  __device__ __forceinline__ T at(int row, int column) const {
    return elements[row * row_stride + column * col_stride];
  }
};

// The first warp solves the triangle of `count` rows from `first`, with a row a
// lane.
template <bool LOWER>
LM_INLINE void solve_band(const Factors &factors, int first, int count, T *x) {
  int i = threadIdx.x;
  bool holds = i < count;
  T entries[BAND], y = holds ? x[i] : T{};
#pragma unroll
  for (int j = 0; j < BAND; j++)
    entries[j] = holds && j < count ? factors.at(first + i, first + j) : T{};
  T pivot = holds && !LOWER ? factors.at(first + i, first + i) : Element<T>::make(1);
  Real factor = moderate(pivot);
  Divisor<T> divisor(pivot);
#pragma unroll
  for (int turn = 0; turn < BAND; turn++) {
    int j = LOWER ? turn : BAND - 1 - turn;
    if (!LOWER && i == j) y = divisor.divide(scale(y, factor));
    T known = from_lane(y, j);
    if (LOWER ? i > j : i < j) y = sub_product(y, entries[j], known);
  }
  if (holds) x[i] = y;
}

// x = L \ x or U \ x, a band of columns at a time.
template <bool LOWER> LM_INLINE void solve_triangle(const Factors &factors, int n, T *x) {
  for (int done = 0; done < n; done += BAND) {
    int count = min(BAND, n - done), first = LOWER ? done : n - done - count;
    if (threadIdx.x < WARP) solve_band<LOWER>(factors, first, count, x + first);
    __syncthreads();
    for (int row = (LOWER ? first + count : 0) + threadIdx.x; row < (LOWER ? n : first);
         row += blockDim.x) {
      // Only the last band is short, and no rows come after it.
      T y = x[row];
#pragma unroll
      for (int j = 0; j < BAND; j++) y = sub_product(y, factors.at(row, first + j), x[first + j]);
      x[row] = y;
    }
    __syncthreads();
  }
}

// A block for each member solves its one right-hand side, in shared memory.
LM_INLINE void substitute(const Arguments &arguments) {
  extern __shared__ __align__(16) char shared[];
  T *x = reinterpret_cast<T *>(shared),
    *solution = member_of<T>(arguments.solution, arguments.on, blockIdx.x);
  Factors factors = {member_of<T>(arguments.factors, arguments.on, blockIdx.x),
                     int(arguments.factors.row_stride), int(arguments.factors.col_stride)};
  int n = arguments.on.n;
  for (int row = threadIdx.x; row < n; row += blockDim.x) x[row] = solution[row];
  __syncthreads();
  solve_triangle<true>(factors, n, x);
  solve_triangle<false>(factors, n, x);
  for (int row = threadIdx.x; row < n; row += blockDim.x) solution[row] = x[row];
}

LM_INLINE void write_determinant(const Arguments &arguments, int64_t member, int verdict) {
  Determinant determinant;
  for (int step = 0; arguments.exponents.data && step < arguments.on.n; step++)
    determinant.power -= Exponent<Real>::balance_power(scaling_field(arguments, member, step));
  for (int step = 0; step < arguments.on.n; step++)
    determinant.include(
        diagonal(arguments, member_of<T>(arguments.factors, arguments.on, member), step),
        lm_batch_given(&arguments.swaps) && swapped_row(arguments, member, step) != step);
  determinant.write(arguments.on, member, verdict);
}

// A thread for each member announces it. The blocks along y share the spoiling of large results.
LM_INLINE void conclude(const Arguments &arguments) {
  const lm_lu_operands &on = arguments.on;
  int64_t member = int64_t(blockIdx.x) * THREADS + threadIdx.x;
  bool is_determinant = arguments.job == LM_LU_DET || arguments.job == LM_LU_SLOGDET,
       failed = false;
  if (member < on.shape.count) {
    int verdict = with_earlier(on, member, arguments.verdicts[member]);
    if (blockIdx.y == 0) announce(on, arguments.job, member, verdict);
    // Factors that are kept must show this too, wherever the vendor has left the NaN.
    if (arguments.keeps_failed && code_of(verdict) < 0) spoil(on, member, on.n, 1, 0, on.n);
    if (is_determinant)
      write_determinant(arguments, member, verdict);
    else
      failed = has_failed(arguments.job, verdict) && !arguments.keeps_failed && on.n > 0;
  }
  int lane = threadIdx.x % WARP;
  int64_t columns = arguments.job == LM_LU_FACTOR ? on.n : on.columns;
  for (unsigned left = __ballot_sync(ALL_LANES, failed); left; left &= left - 1)
    spoil(on, member - lane + __ffs(left) - 1, on.n, columns, blockIdx.y * WARP + lane,
          gridDim.y * WARP);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    lu_step(const __grid_constant__ Arguments arguments) {
  if constexpr (STEP == LM_LU_STEP_START)
    start(arguments);
  else if constexpr (STEP == LM_LU_STEP_COPY)
    copy(arguments);
  else if constexpr (STEP == LM_LU_STEP_INSPECT)
    inspect(arguments);
  else if constexpr (STEP == LM_LU_STEP_SUBSTITUTE)
    substitute(arguments);
  else
    conclude(arguments);
}
