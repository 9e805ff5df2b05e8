// What every kernel needs: the element types with operators, and warp-level plumbing.
#pragma once

#include "core/half.h"

// For code that seldom runs: one copy of it keeps a kernel quick to compile.
#define LM_OUTLINE static __device__ __noinline__

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

// Overloads of core/scalar.h, so that a kernel is written once for a type T.
template <class T> struct Element;

#define LM_OVERLOAD(t, complex)                                                                    \
  template <> struct Element<lm_##t> {                                                             \
    using Real = lm_##t##_real;                                                                    \
    static constexpr bool is_complex = complex;                                                    \
    LM_INLINE lm_##t make(Real re, Real im = 0) { return lm_make_##t(re, im); }                    \
  };                                                                                               \
  LM_INLINE lm_##t##_real real(lm_##t a) { return lm_real_##t(a); }                                \
  LM_INLINE lm_##t##_real imag(lm_##t a) { return lm_imag_##t(a); }                                \
  LM_INLINE lm_##t##_real modulus(lm_##t a) { return lm_abs_##t(a); }                              \
  LM_INLINE lm_##t##_real abs1(lm_##t a) { return lm_abs1_##t(a); }                                \
  LM_INLINE lm_##t conj(lm_##t a) { return lm_conj_##t(a); }                                       \
  LM_INLINE lm_##t scale(lm_##t a, lm_##t##_real factor) { return lm_scale_##t(a, factor); }       \
  LM_INLINE lm_##t add_product(lm_##t sum, lm_##t a, lm_##t b) {                                   \
    return lm_add_product_##t(sum, a, b);                                                          \
  }                                                                                                \
  LM_INLINE lm_##t sub_product(lm_##t sum, lm_##t a, lm_##t b) {                                   \
    return lm_sub_product_##t(sum, a, b);                                                          \
  }                                                                                                \
  LM_INLINE bool is_zero(lm_##t a) { return lm_is_zero_##t(a); }                                   \
  LM_INLINE bool is_finite(lm_##t a) { return lm_is_finite_##t(a); }

#define LM_COMPLEX_OPERATORS(t)                                                                    \
  LM_INLINE lm_##t operator-(lm_##t a) { return lm_neg_##t(a); }                                   \
  LM_INLINE lm_##t operator+(lm_##t a, lm_##t b) { return lm_add_##t(a, b); }                      \
  LM_INLINE lm_##t operator-(lm_##t a, lm_##t b) { return lm_sub_##t(a, b); }                      \
  LM_INLINE lm_##t operator*(lm_##t a, lm_##t b) { return lm_mul_##t(a, b); }                      \
  LM_INLINE lm_##t operator/(lm_##t a, lm_##t b) { return lm_div_##t(a, b); }

LM_OVERLOAD(f32, false)
LM_OVERLOAD(f64, false)
LM_OVERLOAD(c64, true)
LM_OVERLOAD(c128, true)
LM_COMPLEX_OPERATORS(c64)
LM_COMPLEX_OPERATORS(c128)

// COUNT elements that move in one access; their size must be a power of two up to 16 bytes.
template <class T, int COUNT> struct alignas(sizeof(T) * COUNT) Pack { T at[COUNT]; };

// Hides how a pointer was formed, or the compiler works out each address from it anew, in 64 bits.
template <class T> LM_INLINE T *opaque(T *pointer) {
  asm("" : "+l"(pointer));
  return pointer;
}

// Applies a 32-bit shuffle to each word of a value.
template <class T, class Shuffle> LM_INLINE T shuffle_words(T value, Shuffle shuffle_word) {
  constexpr int WORDS = (sizeof(T) + 3) / 4;
  unsigned words[WORDS] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int word = 0; word < WORDS; word++) words[word] = shuffle_word(words[word]);
  memcpy(&value, words, sizeof(T));
  return value;
}

// The value of lane `lane` of this thread's group of WIDTH lanes. The whole warp must call it.
template <int WIDTH = WARP, class T> LM_INLINE T from_lane(T value, int lane) {
  if constexpr (WIDTH == 1)
    return value;
  else
    return shuffle_words(value, [=](unsigned w) { return __shfl_sync(ALL_LANES, w, lane, WIDTH); });
}

// The value of the lane whose number differs from this one's in `bits`.
template <class T> LM_INLINE T from_partner(T value, int bits) {
  return shuffle_words(value, [=](unsigned w) { return __shfl_xor_sync(ALL_LANES, w, bits); });
}

// Loads a whole pack in one access, even if only a part of it is used.
template <class T, int COUNT> LM_INLINE Pack<T, COUNT> load_pack(const Pack<T, COUNT> *address) {
  if constexpr (sizeof(Pack<T, COUNT>) != 16) {
    return *address;
  } else {
    uint4 words = *reinterpret_cast<const uint4 *>(address);
    Pack<T, COUNT> pack;
    memcpy(&pack, &words, sizeof pack);
    return pack;
  }
}
