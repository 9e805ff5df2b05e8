/* The loop of incomplete_lu.c for LM_TYPE, which this undefines. */
#include "core/incomplete_lu_typed.h"

static void LM_FN(factor_rows)(const lm_incomplete_lu *on) {
  for (int64_t row = 0; row < on->a.rows; row++) {
    int32_t middle = lm_diagonal_entry(&on->a, row);
    for (int32_t entry = on->a.starts[row]; entry < middle; entry++)
      LM_FN(eliminate_entry)(&on->a, row, entry);
    LM_FN(judge_row)(on, row);
  }
}

#undef LM_TYPE
