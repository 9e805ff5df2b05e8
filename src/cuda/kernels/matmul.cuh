// What the product kernels share. The includer defines the types In, Sum and Out.
#pragma once

#include "core/commands/matmul.h"
#include "cuda/kernels/prelude.cuh"

LM_INLINE int32_t conj(int32_t a) { return a; }
LM_INLINE bool is_zero(int32_t a) { return a == 0; }
LM_INLINE int32_t add_product(int32_t sum, int32_t a, int32_t b) {
  return uint32_t(sum) + uint32_t(a) * uint32_t(b);
}

template <class T> LM_INLINE Sum widen(T element) { return element; }
LM_INLINE float widen(lm_f16 element) { return lm_widen_f16(element); }
LM_INLINE float widen(lm_bf16 element) { return lm_widen_bf16(element); }

template <class T> LM_INLINE void narrow(T sum, T &element) { element = sum; }
LM_INLINE void narrow(float sum, lm_f16 &element) { element = lm_narrow_f16(sum); }
LM_INLINE void narrow(float sum, lm_bf16 &element) { element = lm_narrow_bf16(sum); }

template <class T>
LM_INLINE T *member_of(const lm_batch &batch, const lm_batch_shape &shape, int64_t index) {
  return static_cast<T *>(lm_batch_member(&batch, &shape, index, sizeof(T)));
}

struct Coefficients {
  Sum alpha, beta;
  bool plain; // alpha is 1 and beta is 0

  __device__ __forceinline__ Coefficients(const lm_coefficients &by, int64_t k)
      : alpha(k == 0 ? Sum{} : lm_coefficient_value<Sum>(by.alpha)),
        beta(lm_coefficient_value<Sum>(by.beta)), plain(is_zero(alpha - Sum{1}) && is_zero(beta)) {}

  // target = alpha sums + beta target, for COUNT elements that move in one access.
  template <int COUNT> __device__ __forceinline__ void store(Out *target, Sum *sums) const {
    auto *place = reinterpret_cast<Pack<Out, COUNT> *>(target);
    Pack<Out, COUNT> pack;
    if (!plain) {
#pragma unroll
      for (int i = 0; i < COUNT; i++)
        if (!is_zero(alpha - Sum{1})) sums[i] = is_zero(alpha) ? Sum{} : alpha * sums[i];
      if (!is_zero(beta)) {
        pack = load_pack(place);
#pragma unroll
        for (int i = 0; i < COUNT; i++) sums[i] = add_product(sums[i], beta, widen(pack.at[i]));
      }
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) narrow(sums[i], pack.at[i]);
    if constexpr (sizeof pack == 16) {
      uint4 words;
      memcpy(&words, &pack, sizeof pack);
      *reinterpret_cast<uint4 *>(place) = words;
    } else {
      *place = pack;
    }
  }
};
