/* Copies of lists, in commands whose number does not grow with the lists' length. */
#pragma once

#include "ops/batch.h"

/* Assigns each member of `source`, a vector or a matrix unless it is the only one, to that of
 * `target`, which has the same shape. No target overlaps a source; of two targets that overlap, the
 * later one wins. */
lm_status lm_assign_members(const lm_operand *target, const lm_operand *source);

#define LM_OWN_TYPES LM_DTYPES

/* A row-major copy of an operand in this type, or with LM_OWN_TYPES each member in its own. The
 * caller releases it, even after a failure. */
lm_status lm_copy_members(const lm_operand *source, lm_dtype dtype, lm_operand *copy);

void lm_release_members(lm_operand *copy);
#define LM_SCOPED_MEMBERS __attribute__((cleanup(lm_release_members)))
