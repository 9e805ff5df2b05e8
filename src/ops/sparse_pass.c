#include "ops/sparse_pass.h"

#include "core/commands/sort.h"
#include "ops/copy.h"
#include "ops/reduce.h"
#include "ops/transfer.h"

lm_pass lm_pass_new(lm_device *device, int64_t lines, int64_t width) {
  return (lm_pass){.base = LM_COMMAND(SPARSE_PASS, lm_pass, device),
                   .on.pattern = {.lines = (int32_t)lines, .width = (int32_t)width}};
}

lm_pass lm_pass_over_pattern(const lm_pattern *pattern) {
  lm_pass pass = lm_pass_new(lm_array_device(&pattern->starts), pattern->lines, pattern->width);
  pass.on.pattern.starts = lm_pass_use(&pass, &pattern->starts);
  pass.on.pattern.indices = lm_pass_use(&pass, &pattern->indices);
  return pass;
}

lm_pass lm_pass_over(const lm_sparse *matrix) {
  lm_pass pass = lm_pass_over_pattern(matrix->pattern);
  lm_pass_set_values(&pass, &matrix->values);
  pass.on.lines_are_columns = matrix->format == LM_CSC;
  return pass;
}

void *lm_pass_use(lm_pass *pass, const lm_array *array) {
  lm_command_use(&pass->base, array);
  return array->data;
}

void lm_pass_set_values(lm_pass *pass, const lm_array *values) {
  pass->on.values = lm_pass_use(pass, values);
  pass->on.dtype = values->dtype;
  pass->on.size = (int32_t)lm_dtype_size(values->dtype);
  memcpy(pass->on.strides, values->strides, sizeof pass->on.strides);
}

lm_status lm_pass_run(const lm_pass *pass, lm_sparse_job job, int64_t steps) {
  lm_pass command = *pass;
  command.job = job;
  command.on.steps = steps;
  return steps > 0 ? lm_submit(&command.base) : LM_OK;
}

/* A value as wide as a place moves at no extra cost, and need not be gathered afterwards. */
static bool moves_values(const lm_sparse_operands *on) {
  return on->values && on->size == sizeof(int32_t) && on->strides[0] == 1 && !on->out.slots;
}

lm_status lm_pass_sort(lm_pass *pass, int low_bit, int end_bit, lm_array *keys, lm_array *order) {
  lm_device *device = pass->base.device;
  LM_SCOPED lm_array other_keys = {0}, first_order = {0}, other_order = {0};
  LM_TRY(lm_array_new(device, LM_I64, &keys->shape, &other_keys));
  LM_TRY(lm_array_new(device, LM_I32, &keys->shape, &first_order));
  LM_TRY(lm_array_new(device, LM_I32, &keys->shape, &other_order));
  lm_sort_command command = {.base = LM_COMMAND(SORT, lm_sort_command, device),
                             .keys = {(uint64_t *)keys->data, (uint64_t *)other_keys.data},
                             .order = {(int32_t *)first_order.data, (int32_t *)other_order.data},
                             .cargo =
                                 moves_values(&pass->on) ? (const int32_t *)pass->on.values : NULL,
                             .length = lm_array_size(keys),
                             .low_bit = low_bit,
                             .end_bit = (int)lm_max(end_bit, low_bit + 1)};
  /* No pattern is made inside a recording, so the operands need no noting. */
  if (command.length > 0) LM_TRY(lm_submit(&command.base));
  bool moved = command.passes % 2 == 1;
  if (moved) lm_array_release(keys), *keys = lm_array_share(&other_keys);
  *order = lm_array_share(moved ? &other_order : &first_order);
  pass->on.keys = (uint64_t *)keys->data;
  pass->on.order = command.cargo ? NULL : (const int32_t *)order->data;
  if (command.cargo) pass->on.values = order->data;
  return LM_OK;
}

/* Fills the pass's `masks` and `ranks`. */
static lm_status rank_chunks(lm_pass *pass, lm_sparse_job source, lm_array *masks,
                             lm_array *ranks) {
  lm_shape chunks = LM_SHAPE(lm_ceil_div(pass->on.candidates, LM_SPARSE_CHUNK));
  LM_SCOPED lm_array counts = {0};
  LM_TRY(lm_array_new(pass->base.device, LM_U8, &chunks, masks));
  LM_TRY(lm_array_new(pass->base.device, LM_U8, &chunks, &counts));
  pass->on.masks = (uint8_t *)masks->data;
  pass->on.counts = (uint8_t *)counts.data;
  LM_TRY(lm_pass_run(pass, source, chunks.extents[0]));
  LM_TRY(lm_cumsum(&counts, 0, false, NULL, ranks));
  pass->on.ranks = (const int64_t *)ranks->data;
  return LM_OK;
}

static lm_status allocate(const lm_pass *pass, lm_collection what, int64_t capacity,
                          lm_sparse *result) {
  LM_TRY(lm_pattern_new(pass->base.device, what.lines, what.width, capacity, &result->pattern));
  if (what.counts_first || capacity == 0) result->pattern->count = capacity;
  result->format = pass->on.lines_are_columns ? LM_CSC : LM_CSR;
  if (!pass->on.values) return LM_OK;
  return lm_array_new(pass->base.device, pass->on.dtype, &LM_SHAPE(capacity), &result->values);
}

/* Replaces a matrix whose entries lie in any order, on these `lines`. */
static lm_status put_in_order(const lm_array *lines, lm_sparse *matrix) {
  LM_SCOPED_SPARSE lm_sparse loose = *matrix;
  *matrix = (lm_sparse){0};
  const lm_array *indices = &loose.pattern->indices;
  bool by_rows = loose.format == LM_CSR;
  lm_triplets triplets = {by_rows ? lines : indices, by_rows ? indices : lines, &loose.values, 0,
                          true};
  lm_shape shape = lm_sparse_shape(&loose);
  LM_TRY(lm_sparse_from_triplets(triplets, &shape, loose.format, matrix));
  matrix->pattern->count = loose.pattern->count;
  return LM_OK;
}

lm_status lm_collect(lm_pass *pass, lm_collection what, lm_sparse *result) {
  LM_SCOPED lm_array masks = {0}, ranks = {0}, lines = {0};
  int64_t capacity = pass->on.candidates = what.candidates;
  LM_TRY(lm_require_new_pattern_allowed(pass->base.device->context));
  if (capacity == 0) {
    LM_TRY(allocate(pass, what, 0, result));
    return lm_fill(&result->pattern->starts, lm_number(0));
  }
  LM_TRY(rank_chunks(pass, what.source, &masks, &ranks));
  lm_array total = lm_array_indexed(&ranks, 0, lm_array_size(&ranks) - 1);
  what.counts_first |= what.unordered;
  if (what.counts_first) LM_TRY(lm_download(&total, &capacity));
  LM_TRY(allocate(pass, what, capacity, result));
  LM_TRY(lm_array_new(pass->base.device, LM_I32, &LM_SHAPE(capacity), &lines));
  pass->on.out.starts = (int32_t *)result->pattern->starts.data;
  pass->on.out.lines = (int32_t *)lines.data;
  pass->on.out.indices = (int32_t *)result->pattern->indices.data;
  pass->on.out.values = result->values.data;
  /* Each source's FILL job follows its COUNT job. */
  LM_TRY(lm_pass_run(pass, what.source + 1, what.candidates));
  if (what.unordered) return put_in_order(&lines, result);
  return lm_pass_run(pass, LM_SPARSE_STARTS, what.lines + 1);
}
