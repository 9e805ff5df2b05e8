/* Conversions between f32 and the two 16-bit formats, rounding to nearest even. */
#pragma once

#include "core/scalar.h"

LM_INLINE uint32_t lm_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

LM_INLINE float lm_bits_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

LM_INLINE float lm_widen_bf16(lm_bf16 half) { return lm_bits_float((uint32_t)half.bits << 16); }

LM_INLINE lm_bf16 lm_narrow_bf16(float value) {
  lm_bf16 half;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
#else
  uint32_t bits = lm_float_bits(value);
  half.bits = (uint16_t)(value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
  return half;
}

LM_INLINE float lm_widen_f16(lm_f16 half) {
#ifdef __CUDACC_RTC__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half.bits));
  return value;
#else
  /* In f32's bit positions the number is 2^112 too small, subnormals included. */
  uint32_t magnitude = (uint32_t)(half.bits & 0x7fff) << 13;
  uint32_t bits = magnitude >= 0x0f800000 ? magnitude | 0x7f800000
                                          : lm_float_bits(lm_bits_float(magnitude) * 0x1p112f);
  return lm_bits_float(bits | (uint32_t)(half.bits & 0x8000) << 16);
#endif
}

LM_INLINE lm_f16 lm_narrow_f16(float value) {
  lm_f16 half;
#ifdef __CUDACC_RTC__
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
#else
  /* Adding 0.5 rounds to multiples of 2^-24, which is the spacing of f16's subnormals. */
  float size = fabsf(value);
  uint32_t bits = lm_float_bits(size);
  uint32_t subnormal = lm_float_bits(size + 0.5f) - lm_float_bits(0.5f);
  uint32_t normal = (bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  uint32_t special = size != size ? 0x7e00 : 0x7c00;
  uint32_t magnitude = size < 0x1p-14f ? subnormal : size < 0x1p16f ? normal : special;
  half.bits = (uint16_t)(magnitude | (lm_float_bits(value) >> 16 & 0x8000));
#endif
  return half;
}
