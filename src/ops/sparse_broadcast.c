/* Checks a sparse broadcast, and decides how each of its results is made. */
#include "ops/copy.h"
#include "ops/sparse_broadcast_work.h"

static lm_structure structure_of(const lm_sparse *matrix) {
  return (lm_structure){matrix->pattern, matrix->format};
}

static bool same_structure(lm_structure a, lm_structure b) {
  return a.pattern == b.pattern && a.format == b.format;
}

int lm_find_structure(const lm_broadcast_work *work, lm_structure structure) {
  int place = 0;
  while (place < work->structure_count && !same_structure(work->structures[place], structure))
    place++;
  return place;
}

const lm_array *lm_input_elements(const lm_broadcast_work *work, int input) {
  const lm_sparse *matrix = work->operands->inputs[input];
  if (work->copies[input].storage) return &work->copies[input];
  return matrix ? &matrix->values : work->operands->dense.inputs[input];
}

static const lm_array *out_elements(const lm_mixed_operands *operands, int output) {
  return operands->outs[output] ? &operands->outs[output]->values : operands->dense.outs[output];
}

static lm_dtype output_dtype(const lm_broadcast_work *work, int output) {
  return lm_tape_dtype(&work->formula->tape, work->formula->tape.inputs + output);
}

/* --- Checking --- */

static const lm_sparse *first_sparse(const lm_tape *tape, const lm_mixed_operands *operands) {
  for (int i = 0; i < tape->inputs; i++)
    if (operands->inputs[i]) return operands->inputs[i];
  int output = 0;
  while (!operands->outs[output]) output++;
  return operands->outs[output];
}

static lm_status check_sparse(const lm_broadcast_work *work, const lm_sparse *matrix,
                              const char *name) {
  lm_shape shape = lm_sparse_shape(matrix);
  LM_TRY(lm_require_device(&matrix->values, name, work->device));
  if (lm_shape_equal(&shape, &work->shape)) return LM_OK;
  return lm_refuse(work->device->context,
                   "%s has shape %s, but sparse matrices must all have the first one's, %s", name,
                   lm_shape_text(&shape).text, lm_shape_text(&work->shape).text);
}

static lm_status check_dense(const lm_broadcast_work *work, const lm_array *array,
                             const char *name) {
  LM_TRY(lm_require_device(array, name, work->device));
  if (lm_shape_broadcasts_to(&array->shape, &work->shape)) return LM_OK;
  return lm_refuse(work->device->context,
                   "%s has shape %s, which does not broadcast to the sparse shape %s", name,
                   lm_shape_text(&array->shape).text, lm_shape_text(&work->shape).text);
}

static lm_status check_out(const lm_broadcast_work *work, int output) {
  lm_context *context = work->device->context;
  const lm_sparse *matrix = work->operands->outs[output];
  const lm_array *elements = out_elements(work->operands, output);
  if (matrix) LM_TRY(check_sparse(work, matrix, "out"));
  LM_TRY(lm_require_target(elements, "out", work->device, output_dtype(work, output),
                           matrix ? &elements->shape : &work->shape));
  for (int other = 0; other < output; other++)
    if (lm_array_overlaps(elements, out_elements(work->operands, other)))
      return lm_refuse(context, "members %d and %d of out overlap", other + 1, output + 1);
  return LM_OK;
}

static lm_status check_operands(const lm_broadcast_work *work) {
  const lm_tape *tape = &work->formula->tape;
  const lm_mixed_operands *operands = work->operands;
  for (int i = 0; i < tape->inputs; i++) {
    const char *name = operands->dense.names[i];
    LM_TRY(operands->inputs[i] ? check_sparse(work, operands->inputs[i], name)
                               : check_dense(work, operands->dense.inputs[i], name));
  }
  for (int i = 0; i < tape->outputs && out_elements(operands, i); i++) LM_TRY(check_out(work, i));
  return LM_OK;
}

static void analyse(lm_broadcast_work *work) {
  bool is_sparse[LM_MAX_INPUTS];
  work->structure_count = work->sparse_inputs = 0;
  for (int i = 0; i < work->formula->tape.inputs; i++) {
    const lm_sparse *matrix = work->operands->inputs[i];
    int place = matrix ? lm_find_structure(work, structure_of(matrix)) : -1;
    if (place == work->structure_count)
      work->structures[work->structure_count++] = structure_of(matrix);
    work->structure_of[i] = place;
    work->sparse_inputs += matrix != NULL;
    is_sparse[i] = matrix != NULL;
  }
  lm_find_zeros(work->formula, is_sparse, &work->zeros);
}

/* --- Into `out` --- */

/* The outputs whose `out` is a matrix of this structure. */
static unsigned outs_on(const lm_broadcast_work *work, lm_structure structure) {
  unsigned outputs = 0;
  for (int i = 0; i < work->formula->tape.outputs; i++) {
    const lm_sparse *out = work->operands->outs[i];
    outputs |= (unsigned)(out && same_structure(structure_of(out), structure)) << i;
  }
  return outputs;
}

/* An input may be exactly an `out` if one pass computes all outputs and reads it entry by entry. */
static bool endangered(const lm_broadcast_work *work, int input) {
  const lm_sparse *matrix = work->operands->inputs[input];
  const lm_array *elements = lm_input_elements(work, input);
  int outputs = work->formula->tape.outputs;
  bool in_step = matrix && outs_on(work, structure_of(matrix)) == (1u << outputs) - 1;
  for (int i = 0; i < outputs; i++) {
    const lm_array *out = out_elements(work->operands, i);
    if (lm_array_overlaps(elements, out) && !(in_step && elements->data == out->data)) return true;
  }
  return false;
}

static lm_status run_into_outs(lm_broadcast_work *work) {
  const lm_tape *tape = &work->formula->tape;
  for (int i = 0; i < tape->inputs; i++) {
    const lm_array *elements = lm_input_elements(work, i);
    if (endangered(work, i))
      LM_TRY(lm_copy(elements, elements->dtype, (lm_layout){0}, &work->copies[i]));
  }
  const lm_array *targets[LM_MAX_OUTPUTS];
  unsigned dense = 0, done = 0;
  for (int i = 0; i < tape->outputs; i++) targets[i] = out_elements(work->operands, i);
  for (int i = 0; i < tape->outputs; i++) {
    const lm_sparse *out = work->operands->outs[i];
    dense |= (unsigned)!out << i;
    if (!out || done >> i & 1) continue;
    unsigned together = outs_on(work, structure_of(out));
    LM_TRY(lm_compute_entries(work, structure_of(out), together, targets));
    done |= together;
  }
  return dense ? lm_compute_dense(work, dense, targets) : LM_OK;
}

/* --- Into new results --- */

static lm_status new_dense(const lm_broadcast_work *work, lm_dtype dtype, lm_array *result) {
  lm_context *context = work->device->context;
  lm_status status = lm_array_new(work->device, dtype, &work->shape, result);
  if (status == LM_OK) return LM_OK;
  return lm_fail(context, status,
                 "the result is not zero where the sparse operands are, so it is dense, and its "
                 "shape %s does not fit (%s); with out = S only the entries of S are computed",
                 lm_shape_text(&work->shape).text, context->message);
}

static lm_status run_into_new(lm_broadcast_work *work) {
  const lm_mixed_operands *operands = work->operands;
  lm_structure first = work->structures[0];
  bool several = work->sparse_inputs > 1 || operands->several_given;
  bool merges = work->structure_count > 1 || (several && !operands->keeps_zeros);
  const lm_array *targets[LM_MAX_OUTPUTS];
  unsigned dense = 0, sparse = 0;
  for (int i = 0; i < work->formula->tape.outputs; i++) {
    bool vanishes = work->zeros.vanishes[i];
    *(vanishes ? &sparse : &dense) |= 1u << i;
    targets[i] = vanishes ? &operands->results[i]->values : operands->dense.results[i];
    if (!vanishes)
      LM_TRY(new_dense(work, output_dtype(work, i), operands->dense.results[i]));
    else if (!merges)
      LM_TRY(
          lm_sparse_on(first.pattern, first.format, output_dtype(work, i), operands->results[i]));
  }
  if (dense) LM_TRY(lm_compute_dense(work, dense, targets));
  if (!sparse) return LM_OK;
  return merges ? lm_compute_merged(work, sparse)
                : lm_compute_entries(work, first, sparse, targets);
}

lm_status lm_sparse_broadcast(const lm_formula *formula, const lm_mixed_operands *operands) {
  const lm_sparse *first = first_sparse(&formula->tape, operands);
  lm_broadcast_work work = {formula, operands, lm_sparse_device(first), lm_sparse_shape(first)};
  LM_TRY(check_operands(&work));
  analyse(&work);
  lm_status status = out_elements(operands, 0) ? run_into_outs(&work) : run_into_new(&work);
  for (int i = 0; i < formula->tape.inputs; i++) lm_array_release(&work.copies[i]);
  return status;
}
