/* The operator table on plain numbers. */
#pragma once

#include "expr/types.h"

/* Every operand is a number. Computes in i64, f64 or c128. */
lm_status lm_evaluate(lm_context *context, lm_op op, const lm_term operands[], lm_value *result);

/* The same where the types are given, and the operator takes them. Only their kinds count. */
lm_value lm_evaluate_as(lm_op op, lm_signature types, const lm_term operands[]);
