/* The passes of a checked sparse broadcast, each as commands. */
#include "ops/copy.h"
#include "ops/sparse.h"
#include "ops/sparse_broadcast_work.h"
#include "ops/transfer.h"

/* --- Commands --- */

static void add_pattern(lm_sparse_command *command, lm_structure structure, lm_format walk) {
  const lm_pattern *pattern = structure.pattern;
  int place = command->layout.patterns++;
  command->patterns[place] = (lm_pattern_lines){(const int32_t *)pattern->starts.data,
                                                (const int32_t *)pattern->indices.data};
  command->layout.is_crossed[place] = structure.format != walk;
  lm_command_use(&command->base, &pattern->starts);
  lm_command_use(&command->base, &pattern->indices);
}

static void set_values(lm_sparse_command *command, int operand, const lm_array *values,
                       int pattern) {
  command->operands[operand] = (lm_entry_operand){values->data};
  command->layout.access[operand] = LM_ACCESS_VALUES;
  command->layout.pattern_of[operand] = (uint8_t)pattern;
  lm_command_use(&command->base, values);
}

static void set_dense(lm_sparse_command *command, int operand, const lm_array *array,
                      const lm_shape *shape, lm_format walk) {
  lm_array matrix = lm_array_expanded(array, shape);
  int64_t line_stride = matrix.strides[walk == LM_CSC],
          index_stride = matrix.strides[walk == LM_CSR];
  command->operands[operand] = (lm_entry_operand){matrix.data, line_stride, index_stride};
  command->layout.access[operand] =
      (line_stride ? LM_ACCESS_BY_LINE : 0) | (index_stride ? LM_ACCESS_BY_INDEX : 0);
  lm_command_use(&command->base, array);
}

/* All but the outputs and the bound. `stored` and `outputs` are those of lm_guard_zeros. */
static lm_status start_command(const lm_broadcast_work *work, lm_command_kind kind,
                               lm_structure walk, lm_stored_at stored, unsigned outputs,
                               lm_sparse_command *command) {
  const lm_tape *tape = &command->formula.tape;
  memset(command, 0, offsetof(lm_sparse_command, patterns));
  LM_TRY(lm_guard_zeros(work->device->context, work->formula, &work->zeros, stored, outputs,
                        &command->formula));
  command->base.kind = kind;
  command->base.device = work->device;
  command->base.size = offsetof(lm_sparse_command, formula.tape) + lm_tape_bytes(tape);
  command->lines = (int32_t)walk.pattern->lines;
  command->width = (int32_t)walk.pattern->width;
  for (int p = 0; p < work->structure_count; p++)
    add_pattern(command, work->structures[p], walk.format);
  for (int i = 0; i < tape->inputs; i++) {
    if (i == work->formula->tape.inputs) {
      command->operands[i] = (lm_entry_operand){0};
      command->layout.access[i] = LM_ACCESS_STORED;
    } else if (work->structure_of[i] >= 0) {
      set_values(command, i, lm_input_elements(work, i), work->structure_of[i]);
    } else {
      set_dense(command, i, lm_input_elements(work, i), &work->shape, walk.format);
    }
  }
  return LM_OK;
}

/* --- The entries of one pattern --- */

lm_status lm_compute_entries(const lm_broadcast_work *work, lm_structure walked, unsigned outputs,
                             const lm_array *const targets[]) {
  if (lm_pattern_bound(walked.pattern) == 0) return LM_OK;
  int place = lm_find_structure(work, walked);
  bool is_input = place < work->structure_count;
  lm_sparse_command command; /* too large to clear at every call */
  LM_TRY(start_command(work, LM_COMMAND_SPARSE_MAP, walked,
                       is_input ? LM_STORED_AT_ALL : LM_STORED_AT_SOME, outputs, &command));
  if (!is_input) add_pattern(&command, walked, walked.format);
  command.layout.walked = (uint8_t)place;
  command.bound = lm_pattern_bound(walked.pattern);
  command.bound_is_count = walked.pattern->count != LM_COUNT_UNKNOWN;
  for (int i = 0, operand = command.formula.tape.inputs; outputs >> i; i++) {
    if (!(outputs >> i & 1)) continue;
    if (targets[i]->shape.ndim == 1)
      set_values(&command, operand++, targets[i], place);
    else
      set_dense(&command, operand++, targets[i], &work->shape, walked.format);
  }
  return lm_submit(&command.base);
}

/* --- Dense results --- */

/* Computes every element as if no sparse input had an entry. */
static lm_status compute_background(const lm_broadcast_work *work, unsigned outputs,
                                    const lm_array *const targets[]) {
  lm_formula formula;
  LM_SCOPED lm_array zero = {0};
  LM_TRY(lm_guard_zeros(work->device->context, work->formula, &work->zeros, LM_STORED_AT_NONE,
                        outputs, &formula));
  LM_TRY(lm_array_new(work->device, LM_C128, &(lm_shape){0}, &zero));
  LM_TRY(lm_fill(&zero, lm_number(0)));
  lm_array typed_zeros[LM_MAX_INPUTS];
  const lm_array *inputs[LM_MAX_INPUTS], *chosen[LM_MAX_OUTPUTS];
  for (int i = 0; i < formula.tape.inputs; i++) {
    typed_zeros[i] = zero;
    typed_zeros[i].dtype = lm_tape_dtype(&formula.tape, i);
    inputs[i] = work->structure_of[i] < 0 ? lm_input_elements(work, i) : &typed_zeros[i];
  }
  for (int i = 0, count = 0; outputs >> i; i++)
    if (outputs >> i & 1) chosen[count++] = targets[i];
  return lm_map_into(&formula, inputs, chosen);
}

/* A place that several patterns store is computed once for each, with the same result. */
lm_status lm_compute_dense(const lm_broadcast_work *work, unsigned outputs,
                           const lm_array *const targets[]) {
  LM_TRY(compute_background(work, outputs, targets));
  for (int p = 0; p < work->structure_count; p++)
    LM_TRY(lm_compute_entries(work, work->structures[p], outputs, targets));
  return LM_OK;
}

/* --- Merges --- */

static int64_t summed_bounds(const lm_broadcast_work *work) {
  int64_t sum = 0;
  for (int p = 0; p < work->structure_count; p++)
    sum += lm_pattern_bound(work->structures[p].pattern);
  return sum;
}

static int64_t result_bound(const lm_broadcast_work *work) {
  return lm_min(summed_bounds(work), lm_shape_size(&work->shape));
}

/* The largest known count that the result's bound comes from. */
static int64_t basis_of(const lm_broadcast_work *work) {
  int64_t basis = 1;
  for (int p = 0; p < work->structure_count; p++) {
    const lm_pattern *pattern = work->structures[p].pattern;
    bool is_derived = pattern->count == LM_COUNT_UNKNOWN && pattern->basis > 0;
    basis = lm_max(basis, is_derived ? pattern->basis : lm_pattern_bound(pattern));
  }
  return basis;
}

static lm_status tighten_bound(const lm_broadcast_work *work) {
  int64_t loosest = lm_max(LM_LEAST_LOOSE_BOUND, LM_MOST_LOOSENESS * basis_of(work));
  if (result_bound(work) <= lm_min(loosest, LM_SPARSE_LIMIT)) return LM_OK;
  for (int i = 0; i < work->formula->tape.inputs; i++)
    if (work->operands->inputs[i]) LM_TRY(lm_sparse_settle(work->operands->inputs[i]));
  return LM_OK;
}

/* An input's pattern keeps its transpose alive, so only the values need an owner. */
static lm_status convert_inputs(lm_broadcast_work *work) {
  lm_format format = work->structures[0].format;
  for (int i = 0; i < work->formula->tape.inputs; i++) {
    const lm_sparse *matrix = work->operands->inputs[i];
    if (!matrix || matrix->format == format) continue;
    LM_SCOPED_SPARSE lm_sparse converted = {0};
    LM_TRY(lm_sparse_to_format(matrix, format, &converted));
    work->copies[i] = lm_array_share(&converted.values);
    work->structures[work->structure_of[i]] = (lm_structure){converted.pattern, format};
  }
  return LM_OK;
}

/* `target` is the values of `pattern`, or with no pattern an i64 for the count. */
static lm_status submit_merge(const lm_broadcast_work *work, int output, const lm_pattern *pattern,
                              const lm_array *target) {
  lm_sparse_command command;
  LM_TRY(start_command(work, LM_COMMAND_SPARSE_MERGE, work->structures[0], LM_STORED_AT_ALL,
                       1u << output, &command));
  command.bound = summed_bounds(work);
  command.keeps_zeros = work->operands->keeps_zeros;
  set_values(&command, command.formula.tape.inputs, target, 0);
  if (pattern) {
    command.capacity = lm_pattern_capacity(pattern);
    command.result_starts = (int32_t *)pattern->starts.data;
    command.result_indices = (int32_t *)pattern->indices.data;
    lm_command_use(&command.base, &pattern->starts);
    lm_command_use(&command.base, &pattern->indices);
  } else {
    command.count = (int64_t *)target->data;
  }
  return lm_submit(&command.base);
}

/* For when the bound is past what indices hold, though the count may not be. Waits, once. */
static lm_status count_merge(const lm_broadcast_work *work, int output, int64_t *count) {
  LM_SCOPED lm_array counted = {0};
  LM_TRY(lm_array_new(work->device, LM_I64, &(lm_shape){0}, &counted));
  LM_TRY(submit_merge(work, output, NULL, &counted));
  return lm_download(&counted, count);
}

static lm_status merge_output(const lm_broadcast_work *work, int output) {
  const lm_tape *tape = &work->formula->tape;
  lm_sparse *result = work->operands->results[output];
  int64_t capacity = result_bound(work);
  bool is_counted = capacity > LM_SPARSE_LIMIT;
  if (is_counted) LM_TRY(count_merge(work, output, &capacity));
  LM_TRY(lm_sparse_new(work->device, lm_tape_dtype(tape, tape->inputs + output), &work->shape,
                       work->structures[0].format, capacity, result));
  if (is_counted) result->pattern->count = capacity;
  result->pattern->basis = basis_of(work);
  return submit_merge(work, output, result->pattern, &result->values);
}

/* Each output drops its own zeros, so each has its own pass. */
lm_status lm_compute_merged(lm_broadcast_work *work, unsigned outputs) {
  lm_context *context = work->device->context;
  if (context->recording)
    return lm_refuse(context, "several sparse operands make a new sparse pattern, which cannot be "
                              "done inside a recording; use out");
  LM_TRY(tighten_bound(work));
  LM_TRY(convert_inputs(work));
  for (int i = 0; outputs >> i; i++)
    if (outputs >> i & 1) LM_TRY(merge_output(work, i));
  return LM_OK;
}
