// What the function that expr/printer.h prints is made of.
#pragma once

#include "expr/complex.h"
#include "expr/conversions.h"

template <class T> LM_INLINE T number_at(const uint64_t *words);
template <> __device__ inline lm_i32 number_at(const uint64_t *words) { return (lm_i32)*words; }
template <> __device__ inline lm_i64 number_at(const uint64_t *words) { return (lm_i64)*words; }
template <> __device__ inline lm_f32 number_at(const uint64_t *words) {
  return __uint_as_float((uint32_t)*words);
}
template <> __device__ inline lm_f64 number_at(const uint64_t *words) {
  return __longlong_as_double((int64_t)*words);
}
template <> __device__ inline lm_c64 number_at(const uint64_t *words) {
  return {number_at<lm_f32>(words), __uint_as_float((uint32_t)(*words >> 32))};
}
template <> __device__ inline lm_c128 number_at(const uint64_t *words) {
  return {number_at<lm_f64>(words), number_at<lm_f64>(words + 1)};
}
