/* The operator table on plain numbers. */
#pragma once

#include "expr/tape.h"

/* Every operand is a number. Computes in i64, f64 or c128. */
lm_status lm_evaluate(lm_context *context, lm_op op, const lm_term operands[], lm_value *result);
