/* Type analysis: NumPy 2's promotion, in which numbers are weak. */
#pragma once

#include "expr/tape.h"

typedef struct lm_signature {
  lm_dtype operands; /* what they are converted to, the condition of `where` aside */
  lm_dtype result;
} lm_signature;

/* The type of a number that meets no array: bool, f64 or c128. */
lm_dtype lm_default_dtype(lm_kind kind);

/* Fails if the operator does not take these types. */
lm_status lm_signature_of(lm_context *context, lm_op op, const lm_term operands[],
                          lm_signature *signature);

/* Fails for the conversions that would drop an imaginary part. */
lm_status lm_require_convertible(lm_context *context, lm_dtype from, lm_dtype to);
