/* The steps of an incomplete factorisation for LM_TYPE, which both backends take. */
#include "core/commands/incomplete_lu.h"

LM_INLINE LM_T LM_FN(pivot_at)(const lm_rows *a, int64_t row, int32_t entry) {
  return lm_is_on_diagonal(a, row, entry) ? ((const LM_T *)a->values)[entry] : LM_FN(make)(0, 0);
}

/* Turns an entry left of the diagonal into L's, by the finished row that its column names. */
LM_INLINE void LM_FN(eliminate_entry)(const lm_rows *a, int64_t row, int32_t entry) {
  LM_T *values = (LM_T *)a->values;
  int32_t above = a->indices[entry], other = lm_diagonal_entry(a, above);
  LM_T factor = LM_FN(div)(values[entry], LM_FN(pivot_at)(a, above, other));
  values[entry++] = factor;
  for (; lm_next_shared(a->indices, &entry, a->starts[row + 1], &other, a->starts[above + 1]);
       entry++, other++)
    values[entry] = LM_FN(sub_product)(values[entry], factor, values[other]);
}

LM_INLINE void LM_FN(judge_row)(const lm_incomplete_lu *on, int64_t row) {
  const lm_rows *a = &on->a;
  bool is_finite = true;
  for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++)
    is_finite &= LM_FN(is_finite)(((const LM_T *)a->values)[entry]);
  if (!is_finite || LM_FN(is_zero)(LM_FN(pivot_at)(a, row, lm_diagonal_entry(a, row))))
    lm_report(&on->reporter, row, LM_FAULT_BAD_FACTOR, is_finite);
}
