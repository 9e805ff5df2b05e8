// Factors or solves packed 2 by 2 members. A thread takes one, straight from memory to registers.
// lu_pair.c defines T, JOB, THREADS and BY_COLUMNS, which holds for the factors too.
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

  __device__ __forceinline__ Run<T, 4> matrix() const {
    return {first, BY_COLUMNS ? lower : upper, BY_COLUMNS ? upper : lower, last};
  }

  __device__ __forceinline__ Run<T, 2> solve(Run<T, 2> b) const {
    T top = swapped ? b.at[1] : b.at[0], bottom = swapped ? b.at[0] : b.at[1];
    T second = quotient(sub_product(bottom, lower, top), last);
    return {quotient(sub_product(top, upper, second), first), second};
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    lu_pair(const __grid_constant__ lm_lu_arguments arguments) {
  const lm_lu_operands &on = arguments.on;
  int64_t member = int64_t(blockIdx.x) * THREADS + threadIdx.x;
  if (member >= on.shape.count) return;
  Run<T, 2> b = JOB == LM_LU_SOLVE ? packed<Run<T, 2>>(on.b, member) : Run<T, 2>{};
  Factors factors(packed<Run<T, 4>>(on.a, member));
  int verdict = min(pivot_verdict(factors.first, 0), pivot_verdict(factors.last, 1));
  if constexpr (JOB == LM_LU_SOLVE) {
    Run<T, 2> x = factors.solve(b);
    packed<Run<T, 2>>(on.x, member) = x;
    // The second element's NaN or infinity reaches the first.
    if (!is_finite(x.at[0])) verdict = min(verdict, LM_VERDICT_SOLUTION_NOT_FINITE);
  } else {
    packed<Run<T, 4>>(on.x, member) = factors.matrix();
    packed<Run<int, 2>>(on.pivots, member) = {1 + factors.swapped, 2};
  }
  announce(on, JOB, member, verdict);
  if (verdict != LM_VERDICT_FINE && !arguments.keeps_failed)
    spoil(on, member, 2, JOB == LM_LU_SOLVE ? 1 : 2, 0, 1);
}
