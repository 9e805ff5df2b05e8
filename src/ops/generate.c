#include "ops/generate.h"

#include "core/commands/generate.h"
#include "core/recording.h"
#include "ops/copy.h"

#include <float.h>

/* Whole numbers up to this size are exact as doubles. */
#define MAX_EXACT 0x1p53

static lm_status generate(const lm_array *target, lm_recipe recipe, lm_formula formula,
                          lm_stream *draw) {
  if (lm_array_size(target) == 0) return LM_OK;
  int parts = lm_dtype_is_complex(target->dtype) ? 2 : 1;
  lm_generate_command command = {
      .base = LM_COMMAND(GENERATE, lm_generate_command, lm_array_device(target)),
      .recipe = recipe,
      .on = {formula, target->data, lm_walk_of(target, 0, target->shape.ndim),
             lm_array_size(target) * parts, parts, draw}};
  lm_command_use(&command.base, target);
  return lm_submit(&command.base);
}

lm_status lm_random(lm_device *device, lm_dtype dtype, const lm_shape *shape, lm_layout layout,
                    lm_distribution distribution, const uint64_t *seed, lm_array *result) {
  static const lm_recipe recipes[LM_DTYPES][2] = {
      [LM_F16] = {lm_recipe_uniform_f16, lm_recipe_normal_f16},
      [LM_BF16] = {lm_recipe_uniform_bf16, lm_recipe_normal_bf16},
      [LM_F32] = {lm_recipe_uniform_f32, lm_recipe_normal_f32},
      [LM_F64] = {lm_recipe_uniform_f64, lm_recipe_normal_f64},
  };
  lm_context *context = device->context;
  if (lm_dtype_kind(dtype) < LM_KIND_REAL)
    return lm_refuse(context, "dtype must be a floating-point or complex type, not %s",
                     lm_dtype_name(dtype));
  LM_TRY(lm_array_new_laid(device, dtype, shape, layout, result));
  lm_recipe recipe = recipes[lm_dtypes[dtype].real][distribution];
  lm_formula formula = {.deviation = lm_dtype_is_complex(dtype) ? M_SQRT1_2 : 1};
  if (!seed && context->recording) {
    context->recording->draws++;
    return generate(result, recipe, formula, device->draw);
  }
  formula.stream = seed ? (lm_stream){*seed, 0} : (lm_stream){context->seed, context->draws++};
  return generate(result, recipe, formula, NULL);
}

static bool is_exact_integer(double number) {
  return number == floor(number) && fabs(number) <= MAX_EXACT;
}

/* Made in i64 or f64, and converted from there. */
static lm_status sequence(lm_device *device, lm_dtype dtype, lm_formula formula, int64_t count,
                          lm_array *result) {
  bool ends_fit = lm_value_fits(lm_number(formula.first), dtype) &&
                  lm_value_fits(lm_number(formula.last), dtype);
  bool whole = lm_dtype_kind(dtype) < LM_KIND_REAL;
  if (whole && count > 0 && !(ends_fit && is_exact_integer(formula.step)))
    return lm_refuse(device->context, "%s cannot hold the numbers from %.14g to %.14g by %.14g",
                     lm_dtype_name(dtype), formula.first, formula.last, formula.step);
  formula.last_place = count - 1;
  LM_SCOPED lm_array wide = {0};
  LM_TRY(lm_array_new(device, whole ? LM_I64 : LM_F64, &LM_SHAPE(count), &wide));
  LM_TRY(generate(&wide, whole ? lm_recipe_sequence_i64 : lm_recipe_sequence_f64, formula, NULL));
  return lm_converted(&wide, dtype, result);
}

/* How many steps fit between the ends; negative if `last` lies behind `first`. */
static double count_steps(double first, double last, double step) {
  if (is_exact_integer(first) && is_exact_integer(last) && is_exact_integer(step)) {
    int64_t distance = (int64_t)last - (int64_t)first, steps = distance / (int64_t)step;
    return distance != 0 && (distance < 0) != (step < 0) ? -1 : (double)steps;
  }
  double rounding = 2 * DBL_EPSILON * fmax(fabs(first), fabs(last)) / fabs(step);
  return floor((last - first) / step + fmin(rounding, 0.25));
}

lm_status lm_steps(lm_device *device, lm_dtype dtype, double first, double last, double step,
                   lm_array *result) {
  if (!isfinite(last - first) || !isfinite(step) || step == 0)
    return lm_refuse(device->context, "first, last and step must be finite, and step not 0");
  double steps = fmax(count_steps(first, last, step), -1);
  if (steps >= MAX_EXACT)
    return lm_refuse(device->context, "the result would have more than 2^53 elements");
  double end = steps > 0 ? first + steps * step : first;
  lm_formula formula = {.first = first,
                        .step = steps > 0 ? step : 0,
                        .last = steps <= 0 ? first
                                : step > 0 ? fmin(end, last)
                                           : fmax(end, last)};
  return sequence(device, dtype, formula, (int64_t)steps + 1, result);
}

lm_status lm_linspace(lm_device *device, lm_dtype dtype, double first, double last, int64_t count,
                      lm_array *result) {
  if (!isfinite(last - first))
    return lm_refuse(device->context, "first, last and their difference must be finite");
  lm_formula formula = {.first = first, .last = count > 1 ? last : first};
  if (count > 1) formula.step = (last - first) / (double)(count - 1);
  return sequence(device, dtype, formula, count, result);
}
