/* Zero analysis: what a formula gives where no sparse input has an entry. It looks at the tape and
 * its numbers, and never at an array.
 *
 * Sets of sparse patterns are bit masks, in which the caller gives each sparse input its bit. */
#pragma once

#include "expr/tape.h"

typedef struct lm_zeros {
  bool vanishes[LM_MAX_OUTPUTS]; /* the output is zero there, whatever the dense inputs hold */
  /* For a product or quotient of such a zero and a dense element, the patterns that it is made of:
   * where none of them has an entry it is zero by rule, not by arithmetic. 0 for other steps. */
  uint32_t guards[LM_MAX_STEPS];
} lm_zeros;

/* `pattern_bits` is 0 for a dense input. */
void lm_find_zeros(const lm_formula *formula, const uint32_t pattern_bits[], lm_zeros *zeros);

/* A formula that follows the rule, with the outputs in the mask `outputs`. It is for places where
 * one of the patterns in `visited` has an entry, or for any place if that is 0. If it needs to know
 * more, it has a further i32 input: the set of the patterns that have an entry. */
lm_status lm_guard_zeros(lm_context *context, const lm_formula *formula, const lm_zeros *zeros,
                         uint32_t visited, unsigned outputs, lm_formula *guarded);
