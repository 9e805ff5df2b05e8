/* Random numbers for the host and for kernels. They come in blocks of 128 bits, each a pure
 * function of the seed, the draw and the block's number, so any thread can make any of them. */
#pragma once

#include "core/portable.h"

typedef struct lm_stream {
  uint64_t seed;
  uint64_t draw; /* how many arrays were drawn since the seed was set */
} lm_stream;

typedef struct lm_random_block {
  uint32_t words[4];
} lm_random_block;

/* Philox4x32-10, by Salmon, Moraes, Dror and Shaw. The key is the seed. */
LM_INLINE lm_random_block lm_philox(lm_stream stream, uint64_t block) {
  uint32_t a = (uint32_t)block, b = (uint32_t)(block >> 32);
  uint32_t c = (uint32_t)stream.draw, d = (uint32_t)(stream.draw >> 32);
  uint32_t low_key = (uint32_t)stream.seed, high_key = (uint32_t)(stream.seed >> 32);
#ifdef __CUDACC_RTC__
#pragma unroll
#else
#pragma GCC unroll 10
#endif
  for (int step = 0; step < 10; step++) {
    uint64_t first = (uint64_t)a * 0xd2511f53u, second = (uint64_t)c * 0xcd9e8d57u;
    a = (uint32_t)(second >> 32) ^ b ^ low_key;
    c = (uint32_t)(first >> 32) ^ d ^ high_key;
    b = (uint32_t)second;
    d = (uint32_t)first;
    low_key += 0x9e3779b9u;
    high_key += 0xbb67ae85u;
  }
  lm_random_block result = {{a, b, c, d}};
  return result;
}

/* A multiple of 2^-digits in [-1, 1), from the top of the word. A type with that many significant
 * bits holds it exactly, so nothing rounds, on any device. */
LM_INLINE float lm_uniform_float(uint32_t word, int digits) {
  return (float)((int32_t)word >> (31 - digits)) * (1.0f / (float)(1 << digits));
}

LM_INLINE double lm_uniform_double(uint32_t high, uint32_t low) {
  return (double)(int32_t)high * 0x1p-31 + (double)(int32_t)(low >> 10) * 0x1p-53;
}

enum { LM_F16_DIGITS = 11, LM_BF16_DIGITS = 8, LM_F32_DIGITS = 24 };

/* Box and Muller's transform, which turns two uniform numbers into two normal ones. */
LM_INLINE void lm_normal_floats(uint32_t length, uint32_t turn, float pair[2]) {
  float radius = sqrtf(-2 * logf(((float)length + 0.5f) * 0x1p-32f)), sine, cosine;
#ifdef __CUDACC_RTC__
  sincospif(lm_uniform_float(turn, LM_F32_DIGITS), &sine, &cosine);
#else
  sincosf((float)M_PI * lm_uniform_float(turn, LM_F32_DIGITS), &sine, &cosine);
#endif
  pair[0] = radius * cosine;
  pair[1] = radius * sine;
}

LM_INLINE void lm_normal_doubles(const uint32_t words[4], double pair[2]) {
  double fraction = ((double)words[0] + ((double)words[1] + 0.5) * 0x1p-32) * 0x1p-32;
  double radius = sqrt(-2 * log(fraction)), sine, cosine;
#ifdef __CUDACC_RTC__
  sincospi(lm_uniform_double(words[2], words[3]), &sine, &cosine);
#else
  sincos(M_PI * lm_uniform_double(words[2], words[3]), &sine, &cosine);
#endif
  pair[0] = radius * cosine;
  pair[1] = radius * sine;
}
