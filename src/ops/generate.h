/* New arrays of random numbers and of even steps. */
#pragma once

#include "core/array.h"

typedef enum lm_distribution { LM_UNIFORM, LM_NORMAL } lm_distribution;

/* Uniform in [-1, 1) in each component, or normal with a variance of 1 in all. With no `seed`, it
 * is the next draw of the context's stream; with one, the first of that seed's. */
lm_status lm_random(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_layout layout,
                    lm_distribution distribution, const uint64_t *seed, lm_array *result);

/* first, first + step, ... as far as `last`, which counts as reached if only rounding misses it. */
lm_status lm_steps(lm_device *device, lm_dtype dtype, double first, double last, double step,
                   lm_array *result);

/* `count` evenly spaced numbers that start exactly at `first` and end exactly at `last`. */
lm_status lm_linspace(lm_device *device, lm_dtype dtype, double first, double last, int64_t count,
                      lm_array *result);
