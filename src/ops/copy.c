#include "ops/copy.h"

#include "expr/types.h"
#include "ops/map.h"

lm_dtype lm_bits_dtype(lm_dtype dtype) {
  static const lm_dtype by_size[] = {
      [1] = LM_U8, [2] = LM_F16, [4] = LM_I32, [8] = LM_I64, [16] = LM_C128};
  return by_size[lm_dtype_size(dtype)];
}

/* The source with no more axes than the target, if it then broadcasts to it. */
static lm_status fit_source(const lm_array *target, const lm_array *source, lm_array *view) {
  *view = *source;
  while (view->shape.ndim > target->shape.ndim && view->shape.extents[0] == 1)
    *view = lm_array_indexed(view, 0, 0);
  lm_shape both = target->shape;
  if (lm_shape_broadcast(&both, &view->shape) && lm_shape_equal(&both, &target->shape))
    return LM_OK;
  return lm_refuse(lm_array_context(target),
                   "the source has shape %s, which does not broadcast to %s",
                   lm_shape_text(&source->shape).text, lm_shape_text(&target->shape).text);
}

lm_status lm_assign(const lm_array *target, const lm_array *source) {
  lm_context *context = lm_array_context(target);
  lm_array to = *target, from;
  LM_TRY(lm_require_device(source, "the source", lm_array_device(target)));
  LM_TRY(lm_require_writable(target, "the target"));
  LM_TRY(fit_source(target, source, &from));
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
