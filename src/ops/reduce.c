#include "ops/reduce.h"

#include "ops/reduce_axes.h"
#include "ops/views.h"

/* NumPy's result types. The rules from FRACTION on work on integers as f64. */
typedef enum type_rule {
  ELEMENT,
  TOTAL,
  PLACE,
  TRUTH,
  FRACTION,
  SIZE,
  PLACE_OF_SIZE,
  TRUTH_OF_SIZE
} type_rule;

#define TYPE_RULE(NAME, operands, combine, parts, types) types,
static const type_rule type_rules[] = {LM_REDUCTIONS(TYPE_RULE)};

lm_reduce_types lm_reduce_types_of(lm_reduction reduction, lm_dtype x, lm_dtype y) {
  type_rule rule = type_rules[reduction];
  lm_dtype common = x == y ? x : lm_dtype_promote(x, y);
  if (rule >= FRACTION && lm_dtype_kind(common) < LM_KIND_REAL) common = LM_F64;
  lm_reduce_types types = {.x = x, .y = y, .out = common, .work = lm_work_dtype(common)};
  if (rule == TOTAL) types.out = lm_total_dtype(common);
  if (rule == SIZE) types.out = lm_dtypes[common].real;
  if (rule == PLACE || rule == PLACE_OF_SIZE) types.out = LM_I64;
  if (rule == TRUTH || rule == TRUTH_OF_SIZE) types.out = LM_BOOL;
  /* f32 tells zero from the rest as well, in half the bytes. */
  if (rule == TRUTH && types.work == LM_I64) types.work = LM_F32;
  return types;
}

static int64_t extent_back_or_one(const lm_array *array, int back) {
  return back <= array->shape.ndim ? lm_extent_back(array, back) : 1;
}

/* The shape of both operands together. A dot product does not stretch the axes that it sums. */
static lm_status common_shape(lm_reduction reduction, const lm_array *x, const lm_array *y,
                              unsigned axes, lm_shape *shape) {
  lm_context *context = lm_array_context(x);
  LM_TRY(lm_require_device(y, "y", lm_array_device(x)));
  if (!lm_shape_broadcast(shape, &y->shape))
    return lm_refuse(context, "x has shape %s and y has shape %s, which do not match",
                     lm_shape_text(&x->shape).text, lm_shape_text(&y->shape).text);
  if (lm_shape_size(shape) == INT64_MAX)
    return lm_refuse(context, "x and y broadcast to %s, which is too large",
                     lm_shape_text(shape).text);
  for (int axis = 0; reduction != LM_REDUCE_ALLCLOSE && axis < shape->ndim; axis++) {
    int back = shape->ndim - axis;
    if (axes >> axis & 1 && extent_back_or_one(x, back) != extent_back_or_one(y, back))
      return lm_refuse(context, "x has shape %s and y has shape %s, which differ along axis %d",
                       lm_shape_text(&x->shape).text, lm_shape_text(&y->shape).text, axis + 1);
  }
  return LM_OK;
}

lm_status lm_require_elements(lm_context *context, lm_reduction reduction, const lm_shape *shape,
                              unsigned axes) {
  bool needs_elements = lm_reduction_combine(reduction) >= LM_COMBINE_MIN &&
                        (type_rules[reduction] == ELEMENT || type_rules[reduction] == PLACE);
  for (int axis = 0; needs_elements && axis < shape->ndim; axis++)
    if (axes >> axis & 1 && shape->extents[axis] == 0)
      return lm_refuse(context, "A has shape %s, but needs elements along axis %d",
                       lm_shape_text(shape).text, axis + 1);
  return LM_OK;
}

lm_shape lm_reduced_shape(const lm_shape *shape, const lm_reduce_options *options) {
  lm_shape kept = {0};
  for (int axis = 0; axis < shape->ndim; axis++)
    if (!(options->axes >> axis & 1))
      kept.extents[kept.ndim++] = shape->extents[axis];
    else if (options->keepdims)
      kept.extents[kept.ndim++] = 1;
  return kept;
}

/* The result as a view of the operands' shape, which stands still along the reduced axes. */
static lm_array spread(const lm_array *result, const lm_shape *shape,
                       const lm_reduce_options *options) {
  lm_array view = *result;
  view.shape = *shape;
  for (int axis = 0, from = 0; axis < shape->ndim; axis++) {
    bool reduced = options->axes >> axis & 1;
    view.strides[axis] = reduced ? 0 : result->strides[from];
    from += !reduced || options->keepdims;
  }
  return view;
}

/* Turns round the chosen axes along which x runs backwards, in all three views. */
static void run_forwards(lm_array views[3], unsigned chosen) {
  for (int axis = 0; axis < views[0].shape.ndim; axis++) {
    int64_t extent = views[0].shape.extents[axis];
    if (!(chosen >> axis & 1) || views[0].strides[axis] >= 0) continue;
    for (int i = 0; i < 3; i++) views[i] = lm_array_sliced(&views[i], axis, extent - 1, extent, -1);
  }
}

/* `views` are x, y and the spread result. */
static lm_status submit(lm_reduction reduction, lm_reduce_types types, lm_array views[3],
                        const lm_reduce_options *options) {
  const lm_array *x = &views[0], *y = &views[1], *out = &views[2];
  bool in_any_order = !lm_reduction_has_place(reduction);
  run_forwards(views, in_any_order ? LM_ALL_AXES : ~options->axes);
  lm_reduce_command command = {
      .base = LM_COMMAND(REDUCE, lm_reduce_command, lm_array_device(x)),
      .reduction = reduction,
      .types = types,
      .on = {x->data, y->data, out->data, lm_axes_of(x, y, out, ~options->axes, true),
             lm_axes_of(x, y, out, options->axes, in_any_order), options->tolerance},
  };
  for (int i = 0; i < 3; i++) lm_command_use(&command.base, &views[i]);
  return lm_submit(&command.base);
}

lm_status lm_reduce(lm_reduction reduction, const lm_array *x, const lm_array *y,
                    const lm_reduce_options *options, lm_array *result) {
  static const lm_reduce_options whole = {.axes = LM_ALL_AXES};
  if (!options) options = &whole;
  lm_shape shape = x->shape;
  if (y) LM_TRY(common_shape(reduction, x, y, options->axes, &shape));
  if (!y) y = x;
  LM_TRY(lm_require_elements(lm_array_context(x), reduction, &x->shape, options->axes));
  lm_reduce_types types = lm_reduce_types_of(reduction, x->dtype, y->dtype);
  lm_shape kept = lm_reduced_shape(&shape, options);

  const lm_array *out = options->out;
  if (out) LM_TRY(lm_require_target(out, "out", lm_array_device(x), types.out, &kept));
  if (out && !lm_array_overlaps(out, x) && !lm_array_overlaps(out, y))
    *result = lm_array_share(out);
  else
    LM_TRY(lm_array_new(lm_array_device(x), types.out, &kept, result));
  if (lm_array_size(result) == 0) return LM_OK;

  lm_array views[] = {lm_array_expanded(x, &shape), lm_array_expanded(y, &shape),
                      spread(result, &shape, options)};
  LM_TRY(submit(reduction, types, views, options));
  return lm_deliver(out, result);
}

lm_status lm_trace(const lm_array *a, const lm_array *out, lm_array *result) {
  lm_array diagonal;
  LM_TRY(lm_view_diagonal(a, 0, &diagonal));
  lm_reduce_options options = {.axes = 1u << (diagonal.shape.ndim - 1), .out = out};
  return lm_reduce(LM_REDUCE_SUM, &diagonal, NULL, &options, result);
}
