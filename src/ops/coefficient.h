/* From a caller's alpha or beta to a command's. */
#pragma once

#include "core/command.h"
#include "core/commands/coefficient.h"

/* A number, or a 0-d array of any type if `array` is set. */
typedef struct lm_scalar {
  const char *name; /* for messages */
  const lm_array *array;
  lm_value value;
} lm_scalar;

/* Whether the host knows it to be this number. */
LM_INLINE bool lm_scalar_is(const lm_scalar *scalar, double number) {
  return !scalar->array && scalar->value.re == number && scalar->value.im == 0;
}

/* Refuses a scalar that is on another device, or that cannot become a `dtype`. */
lm_status lm_require_scalar(const lm_scalar *scalar, lm_dtype dtype, const lm_device *device);

/* Checks the scalar and makes it a `dtype` coefficient of `command`, which writes the `count`
 * arrays of `written`. A 0-d array that has another type or lies among those is copied on the
 * device, into the zeroed `held`; release that once the command is submitted. */
lm_status lm_coefficient_of(const lm_scalar *scalar, lm_dtype dtype, lm_command *command,
                            const lm_array written[], int64_t count, lm_array *held,
                            lm_coefficient *coefficient);
