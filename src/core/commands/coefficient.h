/* An alpha or a beta as a command carries it. Kernels may take one among their arguments. */
#pragma once

#include "core/scalar.h"

#ifndef __CUDACC_RTC__
#include <stdalign.h>
#endif

/* One element of any type. cuBLAS expects a c128 to be aligned on the host too. */
typedef union lm_any_number {
  alignas(16) lm_c128 c128;
  lm_c64 c64;
  lm_f64 f64;
  lm_f32 f32;
  lm_i32 i32;
} lm_any_number;

/* A number, or an element on the command's device that is read when the command runs and that the
 * command does not write. Its type is the command's to know. All zeros is the number 0. */
typedef struct lm_coefficient {
  lm_any_number number;
  const void *address; /* NULL for a number */
} lm_coefficient;

typedef struct lm_coefficients {
  lm_coefficient alpha, beta;
} lm_coefficients;

/* Where the value is, for code that runs on the command's device. */
LM_INLINE const void *lm_coefficient_pointer(const lm_coefficient *coefficient) {
  return coefficient->address ? coefficient->address : &coefficient->number;
}

#ifdef __CUDACC_RTC__
template <class T> LM_INLINE T lm_coefficient_value(const lm_coefficient &coefficient) {
  T value = *reinterpret_cast<const T *>(&coefficient.number);
  if (coefficient.address) value = *static_cast<const T *>(coefficient.address);
  return value;
}
#endif
