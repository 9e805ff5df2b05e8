#include "ops/copy.h"

#include "expr/types.h"
#include "ops/map.h"
#include "ops/views.h"

lm_dtype lm_bits_dtype(lm_dtype dtype) {
  static const lm_dtype by_size[] = {
      [1] = LM_U8, [2] = LM_F16, [4] = LM_I32, [8] = LM_I64, [16] = LM_C128};
  return by_size[lm_dtype_size(dtype)];
}

lm_dtype lm_adding_dtype(lm_dtype dtype) {
  if (lm_dtype_size(dtype) >= 4) return dtype;
  return lm_dtype_kind(dtype) == LM_KIND_REAL ? LM_F32 : LM_I32;
}

lm_status lm_assign(const lm_array *target, const lm_array *source) {
  lm_context *context = lm_array_context(target);
  lm_array to = *target, from;
  LM_TRY(lm_require_device(source, "the source", lm_array_device(target)));
  LM_TRY(lm_require_writable(target, "the target"));
  LM_TRY(lm_view_assigned(source, "the source", &target->shape, &from));
  if (lm_array_same_view(&to, &from)) return LM_OK;
  if (to.dtype == from.dtype) to.dtype = from.dtype = lm_bits_dtype(to.dtype);

  lm_formula formula;
  lm_term term;
  lm_formula_start(&formula);
  LM_TRY(lm_formula_input(context, &formula, from.dtype, &term));
  LM_TRY(lm_formula_convert(context, &formula, to.dtype, &term));
  LM_TRY(lm_formula_output(context, &formula, term));
  return lm_map_into(&formula, (const lm_array *[]){&from}, (const lm_array *[]){&to});
}

lm_status lm_fill(const lm_array *target, lm_value value) {
  lm_context *context = lm_array_context(target);
  LM_TRY(lm_require_writable(target, "the target"));
  lm_formula formula;
  lm_term term = lm_number_term(value);
  lm_formula_start(&formula);
  LM_TRY(lm_formula_convert(context, &formula, target->dtype, &term));
  LM_TRY(lm_formula_output(context, &formula, term));
  return lm_map_into(&formula, NULL, &target);
}

lm_status lm_copy(const lm_array *source, lm_dtype dtype, lm_layout layout, lm_array *result) {
  LM_TRY(lm_require_convertible(lm_array_context(source), source->dtype, dtype));
  LM_TRY(lm_array_new_laid(lm_array_device(source), dtype, &source->shape, layout, result));
  return lm_assign(result, source);
}

lm_status lm_converted(const lm_array *source, lm_dtype dtype, lm_array *result) {
  if (source->dtype != dtype) return lm_copy(source, dtype, (lm_layout){0}, result);
  *result = lm_array_share(source);
  return LM_OK;
}
