// Triangular solves of few members, a large block for each, by panels of WARP columns.
//
// SHARERS threads hold a row of the panel, which they fetch while one warp solves with the panel's
// diagonal block in shared memory. That block is fetched a panel ahead, an element by each thread.
// So no step waits for memory, at any strides. The includer defines T.
#include "cuda/kernels/cholesky_member.cuh"
#include "cuda/kernels/warp_solve.cuh"
#include "cuda/kernels/warp_sum.cuh"

constexpr int THREADS = LM_CHOLESKY_SIDES_THREADS, N = LM_CHOLESKY_PANELS_LARGEST;
constexpr int SHARERS = THREADS / N, SHARE = WARP / SHARERS;
static_assert(THREADS == WARP * WARP, "a thread for each element of a diagonal block");

struct Shared {
  T block[WARP][WARP + 1], y[N];
  int verdict;
};

// y = L \ y, or L^H \ y if `backward`, for which y is in reverse. The triangle is judged on the
// way.
LM_INLINE void substitute(Shared &shared, Matrix l, int n, bool backward, bool unit, int &verdict) {
  auto seen = [=](T element) { return backward ? conj(element) : element; };
  if (backward) l = l.flipped(n);
  int lane = threadIdx.x % WARP, warp = from_lane(int(threadIdx.x / WARP), 0);
  int row = threadIdx.x / SHARERS, part = threadIdx.x % SHARERS;
  int i = l.by_rows() ? warp : lane, j = l.by_rows() ? lane : warp;
  const T *in_block = opaque(&l.at(i, j)), *in_row = opaque(&l.at(row, part));
  auto of_block = [&](int first) {
    T element = Element<T>::make(i == j);
    if (j + unit <= i && first + i < n) element = *in_block;
    in_block += WARP * (l.row_stride + l.col_stride);
    return element;
  };
  T ahead = of_block(0), taken = {}, poison = {}; // stays 0 unless an element is not finite
#pragma unroll 1
  for (int first = 0; first < n; first += WARP) {
    T *y = shared.y + first, share[SHARE];
    shared.block[i][j] = seen(ahead);
    poison = poison + scale(ahead, 0);
    if (i == j && is_zero(ahead))
      verdict = max(verdict, pivot_verdict(backward ? n - 1 - first - i : first + i));
    __syncthreads();
    ahead = of_block(first + WARP);
    bool is_below = row >= first + WARP && row < n;
    if (warp == 0) {
      bool exists = first + lane < n;
      T solved = solve_in_warp(shared.block[lane], min(n - first, WARP), exists ? y[lane] : T{});
      if (exists) y[lane] = solved;
    } else if (is_below) {
#pragma unroll
      for (int e = 0; e < SHARE; e++, in_row += SHARERS * l.col_stride) share[e] = *in_row;
    }
    __syncthreads();
    if (is_below)
#pragma unroll
      for (int e = 0; e < SHARE; e++) {
        poison = poison + scale(share[e], 0);
        taken = add_product(taken, seen(share[e]), y[part + e * SHARERS]);
      }
    if (warp / SHARERS != first / WARP + 1) continue;
    taken = sum_of_lanes<SHARERS>(taken);
    if (part == 0 && row < n) shared.y[row] = shared.y[row] - taken;
  }
  if (!is_finite(poison)) verdict = LM_CHOLESKY_NOT_FINITE;
}

// conj(A) x = b is A conj(x) = conj(b).
extern "C" __global__ void __launch_bounds__(THREADS)
    cholesky_sides(const __grid_constant__ lm_cholesky_wave_arguments arguments) {
  __shared__ Shared shared;
  const lm_cholesky_operands &on = arguments.on;
  lm_cholesky_job job = arguments.job;
  int n = on.n, pitch = lm_round_up(n, WARP), member = blockIdx.x, own = threadIdx.x, verdict = 0;
  bool factored = lm_cholesky_factors(job);
  Matrix l = factored
                 ? Matrix{static_cast<T *>(arguments.factors) + member * pitch * pitch, 1, pitch}
                 : Matrix::of(on.a, on.shape, member);
  Matrix b = Matrix::of(on.b, on.shape, member), x = Matrix::of(on.x, on.shape, member);
  auto conjugated = [&](T value) { return on.conjugated ? conj(value) : value; };
  if (own == 0) shared.verdict = factored ? arguments.verdicts[member] : LM_CHOLESKY_FINE;
#pragma unroll 1
  for (int column = 0; column < on.columns; column++) {
    T y = own < n ? conjugated(b.at(own, column)) : T{};
    int of_triangle = LM_CHOLESKY_FINE;
#pragma unroll 1
    for (int turn = job == LM_CHOLESKY_BACKWARD; turn <= (job != LM_CHOLESKY_FORWARD); turn++) {
      T *place = shared.y + (turn == 1 ? n - 1 - own : own);
      if (own < n) *place = y;
      substitute(shared, l, n, turn == 1, !factored && on.unit, of_triangle);
      if (own < n) y = *place;
      __syncthreads();
    }
    if (!factored) verdict = max(verdict, of_triangle);
    if (!is_finite(y)) verdict = max(verdict, int(LM_CHOLESKY_SOLUTION_NOT_FINITE));
    if (own < n) x.at(own, column) = conjugated(y);
  }
  conclude_member(on, job, member, verdict, shared.verdict);
}
