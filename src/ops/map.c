#include "ops/map.h"

#include "core/commands/map.h"
#include "ops/copy.h"

#include <stdlib.h>

/* --- The command --- */

/* The axes from the widest stride to the narrowest. */
static void order_axes(const lm_array *array, int order[]) {
  for (int axis = 0; axis < array->shape.ndim; axis++) {
    int place = axis;
    for (; place > 0 && llabs(array->strides[order[place - 1]]) < llabs(array->strides[axis]);
         place--)
      order[place] = order[place - 1];
    order[place] = axis;
  }
}

static void describe(const lm_array *array, int ndim, const int order[], lm_map_operand *operand) {
  operand->data = array->data;
  for (int place = 0; place < ndim; place++) {
    int axis = order[place] - (ndim - array->shape.ndim);
    operand->strides[place] =
        axis < 0 || array->shape.extents[axis] == 1 ? 0 : array->strides[axis];
  }
}

/* No target overlaps another array, unless it is exactly an input. */
static lm_status submit(const lm_formula *formula, const lm_array *const inputs[],
                        const lm_array *const targets[]) {
  const lm_tape *tape = &formula->tape;
  const lm_shape *shape = &targets[0]->shape;
  if (lm_shape_size(shape) == 0) return LM_OK;
  lm_map_command command; /* too large to clear at every call */
  command.base = (lm_command)LM_COMMAND(MAP, lm_map_command, lm_array_device(targets[0]));
  command.base.size = offsetof(lm_map_command, formula.tape) + lm_tape_bytes(tape);
  lm_formula_copy(&command.formula, formula);

  int order[LM_MAX_AXES] = {0};
  order_axes(targets[0], order);
  command.shape.ndim = shape->ndim;
  for (int place = 0; place < shape->ndim; place++)
    command.shape.extents[place] = shape->extents[order[place]];
  int64_t *strides[LM_MAX_MAP_OPERANDS];
  for (int i = 0; i < lm_tape_operands(tape); i++) {
    const lm_array *array = i < tape->inputs ? inputs[i] : targets[i - tape->inputs];
    describe(array, shape->ndim, order, &command.operands[i]);
    lm_command_use(&command.base, array);
    strides[i] = command.operands[i].strides;
  }
  lm_shape_merge(&command.shape, lm_tape_operands(tape), strides);
  return lm_submit(&command.base);
}

/* --- Overlap --- */

typedef struct temporaries {
  int count;
  lm_array arrays[LM_MAX_INPUTS];
} temporaries;
_Static_assert(LM_MAX_OUTPUTS <= LM_MAX_INPUTS, "temporaries stand in for either");

static void release_temporaries(temporaries *held) {
  for (int i = 0; i < held->count; i++) lm_array_release(&held->arrays[i]);
}
#define SCOPED_TEMPORARIES __attribute__((cleanup(release_temporaries)))

static lm_array *next_temporary(temporaries *held) {
  held->arrays[held->count] = (lm_array){0};
  return &held->arrays[held->count++];
}

/* Whether writing the targets could change an element of the input before it is read. */
static bool endangered(const lm_array *input, int count, const lm_array *const targets[]) {
  for (int i = 0; i < count; i++) {
    if (!lm_array_overlaps(input, targets[i])) continue;
    lm_array expanded = lm_array_expanded(input, &targets[i]->shape);
    if (!lm_array_same_view(&expanded, targets[i])) return true;
  }
  return false;
}

static bool any_overlap(int count, const lm_array *const arrays[]) {
  for (int i = 0; i < count; i++)
    for (int j = 0; j < i; j++)
      if (lm_array_overlaps(arrays[i], arrays[j])) return true;
  return false;
}

static lm_status submit_from_copies(const lm_formula *formula, const lm_array *const inputs[],
                                    const lm_array *const targets[]) {
  SCOPED_TEMPORARIES temporaries held;
  held.count = 0;
  const lm_array *safe[LM_MAX_INPUTS];
  for (int i = 0; i < formula->tape.inputs; i++) {
    safe[i] = inputs[i];
    if (!endangered(inputs[i], formula->tape.outputs, targets)) continue;
    lm_array *copy = next_temporary(&held);
    LM_TRY(lm_copy(inputs[i], inputs[i]->dtype, (lm_layout){0}, copy));
    safe[i] = copy;
  }
  return submit(formula, safe, targets);
}

static lm_status submit_then_assign(const lm_formula *formula, const lm_array *const inputs[],
                                    const lm_array *const targets[]) {
  SCOPED_TEMPORARIES temporaries held;
  held.count = 0;
  const lm_array *apart[LM_MAX_OUTPUTS] = {targets[0]};
  for (int i = 0; i < formula->tape.outputs; i++) {
    lm_array *fresh = next_temporary(&held);
    LM_TRY(lm_array_new(lm_array_device(targets[i]), targets[i]->dtype, &targets[i]->shape, fresh));
    apart[i] = fresh;
  }
  LM_TRY(submit(formula, inputs, apart));
  for (int i = 0; i < held.count; i++) LM_TRY(lm_assign(targets[i], apart[i]));
  return LM_OK;
}

lm_status lm_map_into(const lm_formula *formula, const lm_array *const inputs[],
                      const lm_array *const targets[]) {
  if (any_overlap(formula->tape.outputs, targets))
    return submit_then_assign(formula, inputs, targets);
  return submit_from_copies(formula, inputs, targets);
}

/* --- Checking and allocating --- */

static lm_layout layout_of(int count, const lm_array *const inputs[]) {
  lm_layout layout = {0};
  for (int i = 0; i < count; i++) {
    const lm_array *input = inputs[i];
    if (input->shape.ndim < 2 || lm_extent_back(input, 1) < 2 || lm_extent_back(input, 2) < 2)
      continue;
    int64_t across = llabs(lm_stride_back(input, 1)), down = llabs(lm_stride_back(input, 2));
    if (across == 0 || down == 0) continue;
    if (down >= across) return (lm_layout){0};
    layout.column_major = true;
  }
  return layout;
}

static lm_status broadcast_inputs(int count, const lm_map_arrays *arrays, const lm_device *device,
                                  lm_shape *shape) {
  for (int i = 1; i < count; i++) {
    const lm_array *input = arrays->inputs[i];
    LM_TRY(lm_require_device(input, arrays->names[i], device));
    if (!lm_shape_broadcast(shape, &input->shape))
      return lm_refuse(device->context, "%s has shape %s, which does not broadcast with %s",
                       arrays->names[i], lm_shape_text(&input->shape).text,
                       lm_shape_text(shape).text);
  }
  return LM_OK;
}

lm_status lm_map(const lm_formula *formula, const lm_map_arrays *arrays) {
  const lm_tape *tape = &formula->tape;
  const lm_array *first = tape->inputs > 0 ? arrays->inputs[0] : arrays->outs[0];
  lm_device *device = lm_array_device(first);
  lm_shape shape = first->shape;
  LM_TRY(broadcast_inputs(tape->inputs, arrays, device, &shape));
  const lm_array *targets[LM_MAX_OUTPUTS] = {first};
  bool all_new = true;
  for (int i = 0; i < tape->outputs; i++) {
    lm_dtype dtype = lm_tape_dtype(tape, tape->inputs + i);
    const lm_array *out = arrays->outs[i];
    LM_TRY(out ? lm_require_target(out, "out", device, dtype, &shape)
               : lm_array_new_laid(device, dtype, &shape, layout_of(tape->inputs, arrays->inputs),
                                   arrays->results[i]));
    targets[i] = out ? out : arrays->results[i];
    all_new = all_new && !out;
  }
  return (all_new ? submit : lm_map_into)(formula, arrays->inputs, targets);
}
