#pragma once

#include <time.h>

/* Seconds from an arbitrary start, which never go back. */
static inline double lm_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
