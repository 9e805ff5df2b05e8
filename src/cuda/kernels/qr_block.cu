// Householder QR of members of any size, a block for each, in place in scratch memory and in
// LAPACK's form: H = I - tau v v^H, with the leading 1 left out of v. A warp takes a column, or
// several warps share one if there are few. To solve, a block takes a span of a member's right-hand
// sides.
#include "cuda/kernels/householder.cuh"
#include "cuda/kernels/warp_solve.cuh"
#include "cuda/qr_arguments.h"
#include "cuda/scratch_arguments.h"

constexpr int THREADS = LM_QR_BLOCK_THREADS, WARPS = THREADS / WARP;

// Joins the values of each run of `warps` warps. The whole block calls it, and must pass a barrier
// before it does so again.
template <class V, class Join> LM_INLINE V join_warps(V value, int warps, Join join) {
  __shared__ V of_warps[WARPS];
  for (int bit = 1; bit < WARP; bit *= 2) value = join(value, from_partner(value, bit));
  if (warps == 1) return value;
  int warp = threadIdx.x / WARP;
  if (threadIdx.x % WARP == 0) of_warps[warp] = value;
  __syncthreads();
  value = of_warps[(warp & -warps) + (threadIdx.x & (warps - 1))];
  for (int bit = 1; bit < warps; bit *= 2) value = join(value, from_partner(value, bit));
  return value;
}

template <class V> LM_INLINE V sum_warps(V value, int warps) {
  return join_warps(value, warps, [](V a, V b) { return a + b; });
}

// Applies the reflector of `length` at `v` to `columns` columns that are `m` apart.
LM_OUTLINE void reflect(int64_t length, const T *v, T tau, T *target, int64_t columns, int64_t m) {
  int warps = 1;
  while (columns > 0 && 2 * warps * columns <= WARPS && 4 * warps * WARP < length) warps *= 2;
  int threads = warps * WARP, first_row = threadIdx.x % threads;
  for (int64_t first = 0; first < columns; first += WARPS / warps) {
    int64_t j = first + threadIdx.x / threads, rows = j < columns ? length : 0;
    T *column = target + j * m, product = {};
    auto v_at = [&](int64_t i) { return i == 0 ? Element<T>::make(1) : v[i]; };
#pragma unroll 4
    for (int64_t i = first_row; i < rows; i += threads)
      product = add_product(product, conj(v_at(i)), column[i]);
    T factor = tau * sum_warps(product, warps);
    // The loads of several rows go before their stores, which might alias them.
    for (int64_t top = first_row; top < rows; top += 4 * threads) {
      T updated[4];
#pragma unroll
      for (int64_t e = 0, i = top; e < 4; e++, i += threads)
        if (i < rows) updated[e] = sub_product(column[i], v_at(i), factor);
#pragma unroll
      for (int64_t e = 0, i = top; e < 4; e++, i += threads)
        if (i < rows) column[i] = updated[e];
    }
  }
  __syncthreads();
}

struct Member {
  int64_t m, n, steps;
  T *factors, *taus;

  __device__ __forceinline__ T *corner(int64_t k) const { return factors + k * (m + 1); }

  // Turns column k into R's diagonal element and v, and returns tau.
  __device__ __forceinline__ T make_reflector(int64_t k) const {
    T *x = corner(k), first = x[0];
    Real rest = 0;
    for (int64_t i = threadIdx.x + 1; i < m - k; i += THREADS) rest = add_square(rest, x[i]);
    Reflector reflector(first, sum_warps(rest, WARPS));
    bool identity = is_zero(reflector.head);
    T inverse = identity ? T{} : Element<T>::make(1) / reflector.head;
    T tau = identity ? T{} : -reflector.head / Element<T>::make(reflector.diagonal);
    for (int64_t i = threadIdx.x + 1; i < m - k; i += THREADS) x[i] = x[i] * inverse;
    if (threadIdx.x == 0) x[0] = Element<T>::make(reflector.diagonal), taus[k] = tau;
    __syncthreads();
    return tau;
  }

  __device__ __forceinline__ void factor() const {
    for (int64_t k = 0; k < steps; k++)
      reflect(m - k, corner(k), conj(make_reflector(k)), corner(k) + m, n - k - 1, m);
  }

  __device__ __forceinline__ void form_q() const {
    for (int64_t k = steps - 1; k >= 0; k--) {
      T *column = factors + k * m, tau = taus[k];
      reflect(m - k, corner(k), tau, corner(k) + m, steps - k - 1, m);
      for (int64_t i = threadIdx.x; i < m; i += THREADS)
        column[i] = i > k ? -tau * column[i] : i == k ? Element<T>::make(1) - tau : T{};
      __syncthreads();
    }
  }

  __device__ __forceinline__ void judge_rank(Real tolerance, const int32_t *sizes,
                                             int32_t *verdict) const {
    auto magnitude = [&](int64_t k) {
      return abs1(*corner(k)) * ColumnSize<Real>::of(sizes[k]).value();
    };
    Real largest = 0;
    for (int64_t k = threadIdx.x; k < n; k += THREADS) largest = fmax(largest, magnitude(k));
    largest = join_warps(largest, WARPS, [](Real a, Real b) { return fmax(a, b); });
    for (int64_t k = threadIdx.x; k < n; k += THREADS) {
      if (!is_finite(magnitude(k)))
        atomicMax(verdict, LM_SCRATCH_INPUT_NOT_FINITE);
      else if (magnitude(k) <= largest * tolerance)
        atomicMax(verdict, LM_SCRATCH_INPUT_NOT_FINITE - int(k + 1));
    }
  }

  // sides = Q sides, or Q^H sides.
  __device__ __forceinline__ void apply(bool adjoint, T *sides, int columns) const {
    for (int64_t done = 0; done < n; done++) {
      int64_t k = adjoint ? done : n - 1 - done;
      reflect(m - k, corner(k), adjoint ? conj(taus[k]) : taus[k], sides + k, columns, m);
    }
  }

  // The leading rows of sides = R \ them, or R^H \ them, by blocks of WARP rows. A warp solves with
  // the diagonal block for one column, and then all threads take that out of the other rows.
  __device__ __forceinline__ void substitute(bool adjoint, T *sides, int columns) const {
    __shared__ T block[WARP][WARP + 1], solved[LM_QR_SPAN_COLUMNS][WARP];
    // Counted in the order of solving, the triangle is a lower one.
    auto place = [&](int i) { return adjoint ? i : int(n) - 1 - i; };
    auto lower = [&](int i, int k) {
      return adjoint ? conj(factors[i * m + k]) : factors[place(k) * m + place(i)];
    };
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    for (int first = 0; first < n; first += WARP) {
      bool owns = warp < columns && first + lane < n;
      T *own = sides + warp * m + place(first + lane), y = owns ? *own : T{};
      block[lane][warp] = first + lane < n && warp <= lane ? lower(first + lane, first + warp)
                                                           : Element<T>::make(1);
      __syncthreads();
      if (warp < columns)
        solved[warp][lane] = y = solve_in_warp(block[lane], lm_min(n - first, WARP), y);
      if (owns) *own = y;
      __syncthreads();
      for (int index = threadIdx.x, rows = n - first - WARP; index < rows * columns;
           index += THREADS) {
        int i = first + WARP + index % rows, j = index / rows;
        T sum = sides[j * m + place(i)];
#pragma unroll(64 / sizeof(T))
        for (int k = 0; k < WARP; k++) sum = sub_product(sum, lower(i, first + k), solved[j][k]);
        sides[j * m + place(i)] = sum;
      }
      __syncthreads();
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    qr_block(const __grid_constant__ lm_qr_systems on) {
  int64_t index = blockIdx.x % on.count, first = blockIdx.x / on.count * LM_QR_SPAN_COLUMNS;
  int64_t steps = lm_min(on.m, on.n);
  Member member{on.m, on.n, steps, static_cast<T *>(on.factors) + index * on.m * on.n,
                static_cast<T *>(on.taus) + index * steps};
  if (on.step == LM_QR_STEP_FACTOR) return member.factor();
  if (on.step == LM_QR_STEP_FORM_Q) return member.form_q();
  if (on.step == LM_QR_STEP_JUDGE_RANK)
    return member.judge_rank(on.tolerance, on.sizes + index * on.n, on.verdicts + index);
  T *sides = static_cast<T *>(on.sides) + (index * on.columns + first) * on.m;
  int columns = lm_min(LM_QR_SPAN_COLUMNS, on.columns - first);
  bool tall = on.step == LM_QR_STEP_LEAST_SQUARES;
  if (tall && !on.leaves_q) member.apply(true, sides, columns);
  member.substitute(!tall, sides, columns);
  if (!tall && !on.leaves_q) member.apply(false, sides, columns);
}
