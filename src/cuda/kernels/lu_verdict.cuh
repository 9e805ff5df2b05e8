// From the pivots of a member to its code, its report and its determinant. The includer defines T.
#pragma once

#include "cuda/kernels/divisor.cuh"
#include "cuda/lu_arguments.h"

using Real = Element<T>::Real;

LM_OUTLINE void *member_address(const lm_batch &batch, const lm_batch_shape &shape, int64_t member,
                                int size) {
  return lm_batch_member(&batch, &shape, member, size);
}

template <class E>
LM_INLINE E *member_of(const lm_batch &batch, const lm_lu_operands &on, int64_t member) {
  void *address = on.shape.ndim == 1 && !batch.members
                      ? reinterpret_cast<E *>(batch.data) + member * batch.strides[0]
                      : member_address(batch, on.shape, member, sizeof(E));
  __builtin_assume(__isGlobal(address));
  return static_cast<E *>(address);
}

LM_INLINE int pivot_verdict(T pivot, int step) {
  if (!is_finite(pivot)) return LM_VERDICT_NOT_FINITE;
  return is_zero(pivot) ? 2 * (step + 1) : LM_VERDICT_FINE;
}

LM_INLINE int code_of(int verdict) {
  if (verdict == LM_VERDICT_FINE) return 0;
  return verdict < 0 || verdict % 2 ? LM_INFO_NOT_FINITE : verdict / 2;
}

// The verdict once the code of an earlier factorisation, if any, has had its say.
LM_INLINE int with_earlier(const lm_lu_operands &on, int64_t member, int verdict) {
  if (!lm_batch_given(&on.earlier) || verdict == LM_VERDICT_BAD_PIVOT) return verdict;
  int earlier = *member_of<int>(on.earlier, on, member);
  if (earlier == 0) return verdict;
  return earlier > 0 && earlier <= on.n ? 2 * earlier : LM_VERDICT_NOT_FINITE;
}

// Whether the member has failed, so that its results become NaN.
LM_INLINE bool has_failed(lm_lu_job job, int verdict) {
  bool is_determinant = job == LM_LU_DET || job == LM_LU_SLOGDET;
  if (verdict == LM_VERDICT_BAD_PIVOT) return false;
  return is_determinant ? code_of(verdict) < 0 : verdict != LM_VERDICT_FINE;
}

LM_INLINE void report(const lm_lu_operands &on, lm_lu_job job, int64_t member, int verdict) {
  int code = code_of(verdict);
  bool bad_pivot = verdict == LM_VERDICT_BAD_PIVOT;
  if (!bad_pivot && !has_failed(job, verdict)) return;
  lm_fault_kind kind = bad_pivot  ? LM_FAULT_BAD_PIVOT
                       : code > 0 ? LM_FAULT_SINGULAR
                                  : LM_FAULT_NOT_FINITE;
  lm_report(bad_pivot ? &on.index_reporter : &on.reporter, member, kind, max(code, 0));
}

// Writes the member's code and reports it. One thread calls this for each member.
LM_INLINE void announce(const lm_lu_operands &on, lm_lu_job job, int64_t member, int verdict) {
  if (lm_batch_given(&on.info) && verdict != LM_VERDICT_BAD_PIVOT)
    *member_of<int>(on.info, on, member) = code_of(verdict);
  report(on, job, member, verdict);
}

// Fills elements first, first + step, ... of a member's result with NaN.
LM_INLINE void spoil(const lm_lu_operands &on, int64_t member, unsigned n, int64_t columns,
                     unsigned first, int step) {
  T *x = member_of<T>(on.x, on, member);
  unsigned row = first % n;
#pragma unroll 1
  for (int64_t column = first / n; column < columns; column += row / n, row %= n) {
    x[row * on.x.row_stride + column * on.x.col_stride] = Element<T>::make(NAN, NAN);
    row += step;
  }
}

// A product of pivots, as mantissa * 2^power, so that it never leaves the range on the way.
struct Determinant {
  T mantissa = Element<T>::make(1);
  int power = 0;

  __device__ __forceinline__ T balanced(T z) {
    int field = Exponent<Real>::field(z);
    power -= Exponent<Real>::balance_power(field);
    return scale(z, Exponent<Real>::balance(field));
  }

  __device__ __forceinline__ void include(T pivot, bool swapped) {
    mantissa = balanced(mantissa * balanced(swapped ? -pivot : pivot));
  }

  __device__ __forceinline__ void write(const lm_lu_operands &on, int64_t member,
                                        int verdict) const {
    int code = code_of(verdict);
    T value = code ? Element<T>::make(code > 0 ? 0 : NAN, code > 0 ? 0 : NAN) : mantissa;
    if (lm_batch_given(&on.logabs)) {
      Real size = modulus(value), logabs = log(size);
      if (code == 0) {
        value = Element<T>::make(real(value) / size, imag(value) / size);
        logabs = Real(logabs + power * 0.6931471805599453094);
      }
      *member_of<Real>(on.logabs, on, member) = logabs;
    } else if (code == 0) {
      value = Element<T>::make(ldexp(real(value), power), ldexp(imag(value), power));
    }
    *member_of<T>(on.x, on, member) = value;
  }
};
