// Factors or solves packed 2 by 2 members. A thread takes one, straight from memory to registers.
// Where the factors are wider than one access, LANES threads each work them out and store a share,
// since stores to half a sector are slow.
//
// lu_pair.c defines T, JOB, LANES, THREADS and BY_COLUMNS, which holds for the factors too.
#include "cuda/kernels/lu_verdict.cuh"

// COUNT elements that move in the widest accesses.
template <class E, int COUNT> struct alignas(sizeof(E) * COUNT < 16 ? sizeof(E) * COUNT : 16) Run {
  E at[COUNT];
};

template <class Member> LM_INLINE Member &packed(const lm_batch &batch, int64_t member) {
  return reinterpret_cast<Member *>(batch.data)[member];
}

LM_INLINE T quotient(T dividend, T pivot) {
  if (__builtin_expect(!is_moderate(pivot), 0)) dividend = scale(dividend, moderate(pivot));
  return Divisor<T>(pivot).divide(dividend);
}

struct Factors {
  static constexpr int UPPER = BY_COLUMNS ? 2 : 1, LOWER = 3 - UPPER;
  bool swapped;
  T first, upper, lower, last;

  __device__ __forceinline__ explicit Factors(Run<T, 4> a) {
    swapped = abs1(a.at[LOWER]) > abs1(a.at[0]);
    first = swapped ? a.at[LOWER] : a.at[0];
    upper = swapped ? a.at[3] : a.at[UPPER];
    lower = quotient(swapped ? a.at[0] : a.at[LOWER], first);
    last = sub_product(swapped ? a.at[UPPER] : a.at[3], lower, upper);
  }

  __device__ __forceinline__ int verdict() const {
    return min(pivot_verdict(first, 0), pivot_verdict(last, 1));
  }

  __device__ __forceinline__ Run<T, 4> matrix() const {
    return {first, BY_COLUMNS ? lower : upper, BY_COLUMNS ? upper : lower, last};
  }

  __device__ __forceinline__ Run<T, 2> solve(Run<T, 2> b) const {
    T top = swapped ? b.at[1] : b.at[0], bottom = swapped ? b.at[0] : b.at[1];
    T second = quotient(sub_product(bottom, lower, top), last);
    return {quotient(sub_product(top, upper, second), first), second};
  }
};

LM_INLINE int solve(const lm_lu_operands &on, int64_t member) {
  Run<T, 2> b = packed<Run<T, 2>>(on.b, member);
  Factors factors(packed<Run<T, 4>>(on.a, member));
  Run<T, 2> x = factors.solve(b);
  // The second element's NaN or infinity reaches the first.
  int verdict =
      min(factors.verdict(), is_finite(x.at[0]) ? LM_VERDICT_FINE : LM_VERDICT_SOLUTION_NOT_FINITE);
  if (verdict != LM_VERDICT_FINE) x.at[0] = x.at[1] = Element<T>::make(NAN, NAN);
  packed<Run<T, 2>>(on.x, member) = x;
  return verdict;
}

LM_INLINE int factor(const lm_lu_arguments &arguments, int64_t member, int lane) {
  constexpr int SHARE = 4 / LANES;
  const lm_lu_operands &on = arguments.on;
  Factors factors(packed<Run<T, 4>>(on.a, member));
  int verdict = factors.verdict();
  Run<T, 4> matrix = factors.matrix();
  Run<T, SHARE> own;
#pragma unroll
  for (int i = 0; i < 4; i++)
    if (i < SHARE || i / SHARE == lane) own.at[i % SHARE] = matrix.at[i];
#pragma unroll
  for (T &element : own.at)
    if (verdict != LM_VERDICT_FINE && !arguments.keeps_failed) element = Element<T>::make(NAN, NAN);
  if (LANES > 1) __syncwarp(); // the factors may overwrite the member
  packed<Run<T, SHARE>>(on.x, member * LANES + lane) = own;
  if (lane == 0) packed<Run<int, 2>>(on.pivots, member) = {1 + factors.swapped, 2};
  return verdict;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    lu_pair(const __grid_constant__ lm_lu_arguments arguments) {
  int64_t member = int64_t(blockIdx.x) * (THREADS / LANES) + threadIdx.x / LANES;
  int lane = threadIdx.x % LANES;
  if (member >= arguments.on.shape.count) return;
  int verdict = JOB == LM_LU_SOLVE ? solve(arguments.on, member) : factor(arguments, member, lane);
  if (lane == 0) announce(arguments.on, JOB, member, verdict);
}
