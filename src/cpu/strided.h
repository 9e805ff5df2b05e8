/* Copies between evenly spaced elements. */
#pragma once

#include "core/scalar.h"

#define LM_COPY_RUN(T)                                                                             \
  if (to_step == 1 && from_step == 0) {                                                            \
    T value = *(const T *)from;                                                                    \
    for (int64_t i = 0; i < count; i++) ((T *)to)[i] = value;                                      \
  } else {                                                                                         \
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++)((T *)to)[i * to_step] =            \
        ((const T *)from)[i * from_step];                                                          \
  }

/* Steps count elements of `size` bytes. A step of 0 repeats one. */
LM_INLINE void lm_copy_run(int64_t size, int64_t count, char *to, int64_t to_step, const char *from,
                           int64_t from_step) {
  if (to_step == 1 && from_step == 1) {
    memcpy(to, from, (size_t)(count * size));
    return;
  }
  switch (size) {
  case 1: LM_COPY_RUN(uint8_t) break;
  case 2: LM_COPY_RUN(uint16_t) break;
  case 4: LM_COPY_RUN(uint32_t) break;
  case 8: LM_COPY_RUN(uint64_t) break;
  default: LM_COPY_RUN(lm_c128) break;
  }
}
