/* Zero analysis: what a formula gives where no sparse input has an entry. It looks at the tape and
 * its numbers, and never at an array. */
#pragma once

#include "expr/tape.h"

typedef struct lm_zeros {
  bool vanishes[LM_MAX_OUTPUTS]; /* the output is zero there, whatever the dense inputs hold */
  /* The step is a product or quotient of such a zero and a dense element, which is zero there by
   * rule and not by arithmetic. */
  bool is_guarded[LM_MAX_STEPS];
} lm_zeros;

void lm_find_zeros(const lm_formula *formula, const bool is_sparse[], lm_zeros *zeros);

/* At which of the places that a pass visits any sparse input has an entry. */
typedef enum lm_stored_at { LM_STORED_AT_ALL, LM_STORED_AT_NONE, LM_STORED_AT_SOME } lm_stored_at;

/* A formula that follows the rule, with the outputs in the mask `outputs`. For LM_STORED_AT_SOME it
 * may have a further input, a bool that tells those places. */
lm_status lm_guard_zeros(lm_context *context, const lm_formula *formula, const lm_zeros *zeros,
                         lm_stored_at stored, unsigned outputs, lm_formula *guarded);
