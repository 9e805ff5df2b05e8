/* The option `sizes` of a padded batch. */
#pragma once

#include "bind/bind.h"

/* The array at `index`, or that of the table or number there, pushed, on the device of `a`. */
const lm_array *lm_check_sizes(const lm_call *call, int index, const char *name,
                               const lm_operand *a);

/* NULL if it is not set. */
const lm_array *lm_option_sizes(const lm_call *call, int options, const lm_operand *a);
