/* The ground for headers that compile both as host C and under NVRTC, which has no system headers.
 */
#pragma once

#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef unsigned long long uintptr_t;
#define NAN __int_as_float(0x7fc00000)
#define INFINITY __int_as_float(0x7f800000)
#define LM_INLINE static __device__ __forceinline__
#else
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#define LM_INLINE static inline __attribute__((always_inline, unused))
#endif

#define LM_MAX_AXES 8

#define LM_PASTE_TOKENS(a, b) a##b
#define LM_PASTE(a, b) LM_PASTE_TOKENS(a, b)
#define LM_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

LM_INLINE int64_t lm_min(int64_t a, int64_t b) { return a < b ? a : b; }
LM_INLINE int64_t lm_max(int64_t a, int64_t b) { return a > b ? a : b; }
LM_INLINE int64_t lm_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
LM_INLINE int64_t lm_round_up(int64_t a, int64_t step) { return lm_ceil_div(a, step) * step; }
