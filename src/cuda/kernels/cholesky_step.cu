// The steps around the vendor's Cholesky and triangular routines, which work on column-major
// copies.
//
// A block of a copy moves one piece of one member through shared memory, so that both sides are
// coalesced at any strides. INSPECT has a thread for each pivot, and CONCLUDE one for each member,
// in as many rows of blocks as share the writing of a failed member's NaNs. The includer defines T.
#include "cuda/kernels/cholesky_member.cuh"
#include "cuda/kernels/divisor.cuh"

// A block loads as one wide team.
constexpr int THREADS = LM_CHOLESKY_STEP_THREADS, N = THREADS, LANES = THREADS;
#include "cuda/kernels/tile.cuh"

constexpr int HEIGHT = LM_CHOLESKY_COPY_ROWS, WIDTH = LM_CHOLESKY_COPY_COLUMNS;
constexpr int TURNS = HEIGHT * WIDTH / THREADS;

using Arguments = lm_cholesky_step_arguments;

// The piece that this block copies, of a matrix with n rows.
struct Piece {
  const Arguments &arguments;
  int64_t member, top, left, columns;

  __device__ __forceinline__ Piece(const Arguments &arguments, int64_t columns)
      : arguments(arguments), columns(columns) {
    unsigned down = lm_ceil_div(arguments.on.n, HEIGHT),
             pieces = down * lm_ceil_div(columns, WIDTH);
    unsigned index = blockIdx.x % pieces;
    member = blockIdx.x / pieces;
    top = int64_t(index % down) * HEIGHT;
    left = int64_t(index / down) * WIDTH;
  }

  __device__ __forceinline__ Matrix given(const lm_batch &batch) const {
    return Matrix::of(batch, arguments.on.shape, arguments.first + member);
  }

  __device__ __forceinline__ Matrix scratch(void *all) const {
    return {static_cast<T *>(all) + member * arguments.on.n * columns, 1, arguments.on.n};
  }

  // Calls visit(turn, i, j, element) for this thread's elements, with neighbours close in memory.
  template <bool FULL, class Visit>
  __device__ __forceinline__ void each(Matrix matrix, Visit visit) const {
    bool down = columns == 1 || abs(matrix.row_stride) < abs(matrix.col_stride);
    int i = down ? threadIdx.x % HEIGHT : threadIdx.x / WIDTH, i_step = down ? 0 : THREADS / WIDTH;
    int j = down ? threadIdx.x / HEIGHT : threadIdx.x % WIDTH, j_step = down ? THREADS / HEIGHT : 0;
    int height = lm_min(arguments.on.n - top, HEIGHT), width = lm_min(columns - left, WIDTH);
    int64_t step = i_step * matrix.row_stride + j_step * matrix.col_stride;
    T *element = &matrix.at(top + i, left + j);
#pragma unroll(FULL ? TURNS : 4)
    for (int turn = 0; turn < TURNS; turn++, i += i_step, j += j_step, element += step)
      if (FULL || (i < height && j < width)) visit(turn, i, j, *element);
  }

  __device__ __forceinline__ bool is_full() const {
    return top + HEIGHT <= arguments.on.n && left + WIDTH <= columns;
  }

  // Most pieces of a large real matrix, or of a factor, move as they are.
  __device__ __forceinline__ bool copy_plainly(Matrix source, Matrix target,
                                               T (*held)[WIDTH + 1]) const {
    T values[TURNS], poison = {}; // stays 0 unless an element is not finite
    each<true>(source, [&](int turn, int, int, T &element) { values[turn] = element; });
    each<true>(source, [&](int turn, int i, int j, T &) {
      held[i][j] = values[turn];
      poison = poison + scale(values[turn], 0);
    });
    __syncthreads();
    each<true>(target, [&](int, int i, int j, T &element) { element = held[i][j]; });
    return is_finite(poison);
  }

  // target = change(source), where what is above the diagonal is zero if `lower`, and is written
  // only if `whole`. Says whether this thread's share is finite.
  template <class Change>
  __device__ __forceinline__ bool copy(Matrix source, Matrix target, bool lower, bool whole,
                                       T (*held)[WIDTH + 1], Change change) const {
    if (lower && left >= top + HEIGHT) {
      if (whole) each<false>(target, [](int, int, int, T &element) { element = T{}; });
      return true;
    }
    bool changes = Element<T>::is_complex && arguments.job != LM_CHOLESKY_FACTOR;
    if (is_full() && !changes && (!lower || left + WIDTH <= top))
      return copy_plainly(source, target, held);
    int reach = lower ? lm_min(top - left, WIDTH) : WIDTH; // of the diagonal in row 0
    each<false>(source, [&](int, int i, int j, T &element) {
      if (j - i <= reach) start_load<sizeof(T)>(&held[i][j], &element);
    });
    finish_loads();
    bool finite = true;
    each<false>(target, [&](int, int i, int j, T &element) {
      T value = j - i <= reach ? change(held[i][j], top + i, left + j) : T{};
      finite &= is_finite(value);
      if (whole || j - i <= reach) element = value;
    });
    return finite;
  }
};

// cuBLAS squares a complex number to divide by it. So a column of a complex triangle whose diagonal
// element is far from 1 is scaled by this power of two, and so is that row of b or x.
LM_INLINE Real balance(const Arguments &arguments, Matrix a, int64_t index) {
  if (!Element<T>::is_complex || arguments.job < LM_CHOLESKY_FORWARD || arguments.on.unit) return 1;
  T pivot = a.at(index, index);
  return is_moderate(pivot) ? 1 : moderate(pivot);
}

LM_INLINE void load_a(const Arguments &arguments, T (*held)[WIDTH + 1]) {
  const lm_cholesky_operands &on = arguments.on;
  Piece piece(arguments, on.n);
  Matrix a = piece.given(on.a), factor = piece.scratch(arguments.factors);
  if (arguments.factor_list && piece.top + piece.left + threadIdx.x == 0) {
    arguments.factor_list[piece.member] = factor.first;
    arguments.solution_list[piece.member] =
        static_cast<T *>(arguments.solutions) + piece.member * on.n * on.columns;
  }
  // cuSOLVER reads above the diagonal too, though it makes no use of that.
  bool finite = piece.copy(a, factor, true, true, held, [&](T value, int64_t row, int64_t column) {
    return scale(as_read(value, row == column, arguments.job, on.unit),
                 balance(arguments, a, column));
  });
  if (!finite) arguments.factor_verdicts[piece.member] = LM_CHOLESKY_NOT_FINITE;
}

// Copies b in or the result out. conj(A) x = b is A conj(x) = conj(b).
LM_INLINE void move_sides(const Arguments &arguments, T (*held)[WIDTH + 1]) {
  const lm_cholesky_operands &on = arguments.on;
  bool loads = arguments.step == LM_CHOLESKY_LOAD_B,
       is_factor = arguments.job == LM_CHOLESKY_FACTOR;
  Piece piece(arguments, is_factor ? on.n : on.columns);
  Matrix a = piece.given(on.a), given = piece.given(loads ? on.b : on.x);
  Matrix scratch = piece.scratch(is_factor ? arguments.factors : arguments.solutions);
  bool balances = loads == (arguments.job == LM_CHOLESKY_BACKWARD);
  bool finite = piece.copy(loads ? given : scratch, loads ? scratch : given, is_factor,
                           !on.keeps_upper, held, [&](T value, int64_t row, int64_t) {
                             if (balances) value = scale(value, balance(arguments, a, row));
                             return on.conjugated && !is_factor ? conj(value) : value;
                           });
  if (!finite) arguments.verdicts[piece.member] = LM_CHOLESKY_SOLUTION_NOT_FINITE;
}

LM_INLINE void inspect(const Arguments &arguments) {
  int64_t n = arguments.on.n, index = int64_t(blockIdx.x) * THREADS + threadIdx.x;
  int64_t member = index / n, row = index % n;
  if (member >= (arguments.shares_factor ? 1 : arguments.count)) return;
  T pivot = static_cast<T *>(arguments.factors)[(member * n + row) * n + row];
  bool bad = lm_cholesky_factors(arguments.job)
                 ? !(real(pivot) > 0) || arguments.vendor_info[member] == row + 1
                 : is_zero(pivot);
  if (bad) atomicMax(arguments.factor_verdicts + member, pivot_verdict(int(row)));
}

LM_INLINE void conclude(const Arguments &arguments) {
  const lm_cholesky_operands &on = arguments.on;
  int64_t index = int64_t(blockIdx.x) * THREADS + threadIdx.x, member = arguments.first + index;
  int code = 0, lane = threadIdx.x % WARP;
  if (index < arguments.count) {
    int verdict = arguments.verdicts[index];
    if (arguments.factor_verdicts)
      verdict = max(verdict, arguments.factor_verdicts[arguments.shares_factor ? 0 : index]);
    code = code_of(on, member, verdict);
    if (blockIdx.y == 0) lm_cholesky_announce(&on, arguments.job, member, code);
  }
  for (unsigned failed = __ballot_sync(ALL_LANES, code != 0); failed; failed &= failed - 1)
    spoil(on, member - lane + __ffs(failed) - 1, on.n,
          arguments.job == LM_CHOLESKY_FACTOR ? on.n : on.columns, blockIdx.y * WARP + lane,
          gridDim.y * WARP);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    cholesky_step(const __grid_constant__ Arguments arguments) {
  __shared__ T held[HEIGHT][WIDTH + 1];
  switch (arguments.step) {
  case LM_CHOLESKY_LOAD_A: return load_a(arguments, held);
  case LM_CHOLESKY_INSPECT: return inspect(arguments);
  case LM_CHOLESKY_CONCLUDE: return conclude(arguments);
  default: return move_sides(arguments, held);
  }
}
