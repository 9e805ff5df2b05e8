/* Loops that run on the device. */
#pragma once

#include "core/recording.h"

/* The most rounds: an integer 0-d array if there is one, and else the number. */
typedef struct lm_loop_bound {
  const lm_array *array;
  int64_t number;
} lm_loop_bound;

/* Finishes the open recording `*body` and repeats it while `condition`, a 0-d array, is not zero.
 * It takes the body over and sets the variable to NULL, unless it fails before that. `rounds` is a
 * 0-d i64 and `finished` a 0-d bool. */
lm_status lm_loop(lm_recording **body, const lm_array *condition, lm_loop_bound most,
                  lm_array *rounds, lm_array *finished);
