#include "ops/indexed.h"

#include "core/commands/indexed.h"
#include "ops/copy.h"
#include "ops/views.h"

enum { WIDEST_ELEMENT = 16 };

lm_status lm_verify_indices(const lm_array *indices, const lm_array *array, int axis) {
  const int64_t *entries = (const int64_t *)indices->data;
  for (int64_t i = 0, count = lm_array_size(indices); i < count; i++) {
    if (lm_index_place(entries[i], array->shape.extents[axis]) >= 0) continue;
    lm_array view = *array;
    return lm_view_index(&view, axis, axis, entries[i]);
  }
  return LM_OK;
}

/* Checks the indices, and gives the array's shape with theirs in place of the axis. */
static lm_status selected_shape(const lm_array *array, lm_selection where, lm_shape *shape) {
  lm_context *context = lm_array_context(array);
  const lm_array *indices = where.indices;
  LM_TRY(lm_require_device(indices, "indices", lm_array_device(array)));
  if (lm_dtype_kind(indices->dtype) != LM_KIND_INTEGER)
    return lm_refuse(context, "indices has type %s, but needs an integer type",
                     lm_dtype_name(indices->dtype));
  *shape = lm_shape_leading(&array->shape, where.axis);
  for (int axis = 0; axis < indices->shape.ndim; axis++)
    LM_TRY(lm_shape_append(context, shape, indices->shape.extents[axis]));
  for (int axis = where.axis + 1; axis < array->shape.ndim; axis++)
    LM_TRY(lm_shape_append(context, shape, array->shape.extents[axis]));
  return lm_require_countable(context, shape);
}

/* Lays out the loop over `values`, which has the selected shape. */
static void describe_loop(const lm_array *array, lm_selection where, const lm_array *values,
                          lm_indexed_operands *on) {
  int64_t in_array[LM_MAX_AXES] = {0}, in_indices[LM_MAX_AXES] = {0};
  lm_array loop = *values;
  int inner_axis = where.axis + where.indices->shape.ndim;
  on->inner_count = 1;
  for (int axis = 0; axis < loop.shape.ndim; axis++) {
    if (axis < where.axis) {
      in_array[axis] = array->strides[axis];
    } else if (axis < inner_axis) {
      in_indices[axis] = where.indices->strides[axis - where.axis];
    } else {
      in_array[axis] = array->strides[axis - inner_axis + where.axis + 1];
      on->inner_count *= loop.shape.extents[axis];
    }
  }
  lm_shape_merge(&loop.shape, 3, (int64_t *[]){in_array, in_indices, loop.strides});
  on->ndim = loop.shape.ndim;
  for (int axis = 0; axis < on->ndim; axis++) {
    on->extents[axis] = loop.shape.extents[axis];
    on->strides[axis] = (lm_indexed_offsets){in_array[axis], in_indices[axis], loop.strides[axis]};
  }
}

/* Whether neighbours along the last axis can move as one aligned element of twice the size. */
static bool pairs_up(const lm_indexed_operands *on, int64_t size) {
  int last = on->ndim - 1;
  int64_t bits = on->extents[last] | on->inner_count | on->axis_stride;
  for (int axis = 0; axis < last; axis++)
    bits |= on->strides[axis].array | on->strides[axis].values;
  return bits % 2 == 0 && on->strides[last].array == 1 && on->strides[last].values == 1 &&
         ((uintptr_t)on->array | (uintptr_t)on->values) % (uintptr_t)(2 * size) == 0;
}

static void widen_elements(lm_indexed_command *command) {
  lm_indexed_operands *on = &command->on;
  for (; command->size < WIDEST_ELEMENT && pairs_up(on, command->size); command->size *= 2) {
    for (int axis = 0; axis < on->ndim - 1; axis++) {
      on->strides[axis].array /= 2;
      on->strides[axis].values /= 2;
    }
    on->extents[on->ndim - 1] /= 2;
    on->count /= 2;
    on->inner_count /= 2;
    on->axis_stride /= 2;
  }
}

static lm_status submit(lm_indexed_job job, const lm_array *array, lm_selection where,
                        const lm_array *values) {
  static const lm_index_type index_types[] = {[LM_I8] = LM_INDEX_I8,
                                              [LM_U8] = LM_INDEX_U8,
                                              [LM_I32] = LM_INDEX_I32,
                                              [LM_U32] = LM_INDEX_U32,
                                              [LM_I64] = LM_INDEX_I64};
  lm_device *device = lm_array_device(array);
  if (lm_array_size(values) == 0) return LM_OK;
  lm_indexed_command command = {.base = LM_COMMAND(INDEXED, lm_indexed_command, device),
                                .job = job,
                                .dtype = array->dtype == LM_I32 ? LM_U32 : array->dtype,
                                .size = job == LM_INDEXED_TAKE ? lm_dtype_size(array->dtype) : 1,
                                .on = {.array = array->data,
                                       .values = values->data,
                                       .indices = where.indices->data,
                                       .index_type = index_types[where.indices->dtype],
                                       .count = lm_array_size(values),
                                       .index_count = lm_array_size(where.indices),
                                       .axis_extent = array->shape.extents[where.axis],
                                       .axis_stride = array->strides[where.axis]}};
  if (!where.verified) command.on.reporter = lm_reporter_new(device, &where.indices->shape);
  describe_loop(array, where, values, &command.on);
  if (job == LM_INDEXED_TAKE) widen_elements(&command);
  lm_command_use(&command.base, array);
  lm_command_use(&command.base, where.indices);
  lm_command_use(&command.base, values);
  return lm_submit(&command.base);
}

/* Reports bad indices and moves nothing. The indices stand in for the values, to give the loop. */
static lm_status submit_check(const lm_array *array, lm_selection where) {
  lm_array line = *array;
  line.shape = LM_SHAPE(array->shape.extents[where.axis]);
  return submit(LM_INDEXED_CHECK, &line, (lm_selection){where.indices}, where.indices);
}

lm_status lm_take(const lm_array *array, lm_selection where, lm_array *result) {
  lm_shape shape;
  LM_TRY(selected_shape(array, where, &shape));
  LM_TRY(lm_array_new(lm_array_device(array), array->dtype, &shape, result));
  LM_TRY(submit(LM_INDEXED_TAKE, array, where, result));
  if (where.verified) return LM_OK;
  if (lm_array_size(result) == 0) LM_TRY(submit_check(array, where));
  return lm_check_faults(lm_array_device(array));
}

/* `source` in this type, and in memory that writing to `target` cannot change. */
static lm_status keep_apart(const lm_array *source, lm_dtype dtype, const lm_array *target,
                            lm_array *result) {
  if (lm_array_overlaps(source, target)) return lm_copy(source, dtype, (lm_layout){0}, result);
  return lm_converted(source, dtype, result);
}

static lm_status add(const lm_array *array, lm_selection where, const lm_array *values,
                     const lm_shape *shape) {
  LM_SCOPED lm_array sums = {0}, indices = {0}, terms = {0};
  LM_TRY(lm_converted(array, lm_adding_dtype(array->dtype), &sums));
  LM_TRY(keep_apart(where.indices, where.indices->dtype, &sums, &indices));
  LM_TRY(keep_apart(values, sums.dtype, &sums, &terms));
  where.indices = &indices;
  lm_array spread = lm_array_expanded(&terms, shape);
  LM_TRY(submit(LM_INDEXED_ADD, &sums, where, &spread));
  return sums.dtype == array->dtype ? LM_OK : lm_assign(array, &sums);
}

lm_status lm_scatter_add(const lm_array *array, lm_selection where, const lm_array *values) {
  lm_device *device = lm_array_device(array);
  lm_shape shape;
  lm_array terms;
  LM_TRY(lm_require_writable(array, "A"));
  LM_TRY(selected_shape(array, where, &shape));
  LM_TRY(lm_require_device(values, "values", device));
  LM_TRY(lm_view_assigned(values, "values", &shape, &terms));
  if (lm_dtype_kind(values->dtype) > lm_dtype_kind(array->dtype))
    return lm_refuse(device->context, "values has type %s, which cannot be added to A of type %s",
                     lm_dtype_name(values->dtype), lm_dtype_name(array->dtype));
  bool is_empty = lm_shape_size(&shape) == 0;
  if (!where.verified && (is_empty || !device->context->device_mode)) {
    LM_TRY(submit_check(array, where));
    LM_TRY(lm_check_faults(device));
    where.verified = true;
  }
  return is_empty ? LM_OK : add(array, where, &terms, &shape);
}
