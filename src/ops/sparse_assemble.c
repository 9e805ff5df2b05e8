/* Sparse matrices from indices that a caller gives, in any order and with duplicates. */
#include "ops/copy.h"
#include "ops/sparse_pass.h"

#include <inttypes.h>
#include <stdlib.h>

static lm_status require_vector(const lm_array *vector, const char *name, const lm_array *beside) {
  LM_TRY(lm_require_device(vector, name, lm_array_device(beside)));
  if (vector->shape.ndim == 1) return LM_OK;
  return lm_refuse(lm_array_context(vector), "%s has shape %s, but must be a vector", name,
                   lm_shape_text(&vector->shape).text);
}

static lm_status require_indices(const lm_array *vector, const char *name, const lm_array *beside) {
  LM_TRY(require_vector(vector, name, beside));
  if (lm_dtype_kind(vector->dtype) == LM_KIND_INTEGER) return LM_OK;
  return lm_refuse(lm_array_context(vector), "%s has type %s, but needs an integer type", name,
                   lm_dtype_name(vector->dtype));
}

static lm_status require_length(const lm_array *vector, const char *name, const lm_array *like,
                                const char *like_name) {
  if (lm_array_size(vector) == lm_array_size(like)) return LM_OK;
  return lm_refuse(lm_array_context(vector),
                   "%s has length %" PRId64 ", but %s has length %" PRId64, name,
                   lm_array_size(vector), like_name, lm_array_size(like));
}

/* `values` may be NULL. */
static lm_status require_entries(const lm_array *indices, const char *name, const lm_array *values,
                                 const lm_shape *shape) {
  lm_context *context = lm_array_context(indices);
  LM_TRY(lm_require_new_pattern_allowed(context));
  LM_TRY(lm_require_sparse_shape(context, shape));
  LM_TRY(require_indices(indices, name, indices));
  if (values) LM_TRY(require_vector(values, "values", indices));
  if (values) LM_TRY(require_length(values, "values", indices, name));
  return lm_require_sparse_count(context, (double)lm_array_size(indices));
}

static lm_status require_triplets(lm_triplets triplets, const lm_shape *shape) {
  LM_TRY(require_entries(triplets.rows, "rows", triplets.values, shape));
  LM_TRY(require_indices(triplets.cols, "cols", triplets.rows));
  return require_length(triplets.cols, "cols", triplets.rows, "rows");
}

static lm_index_vector index_vector(const lm_array *vector) {
  return (lm_index_vector){vector->data, vector->strides[0], vector->dtype};
}

/* `slots` may be NULL, and so may the triplets' values. */
static lm_status assemble(lm_triplets triplets, const lm_shape *shape, lm_format format,
                          const lm_array *slots, lm_sparse *result) {
  lm_device *device = lm_array_device(triplets.rows);
  bool by_columns = format == LM_CSC;
  lm_collection what = {LM_SPARSE_COUNT_KEYS, lm_array_size(triplets.rows),
                        shape->extents[by_columns], shape->extents[!by_columns]};
  lm_pass pass = lm_pass_new(device, what.lines, what.width);
  pass.on.given_lines = index_vector(by_columns ? triplets.cols : triplets.rows);
  pass.on.given_indices = index_vector(by_columns ? triplets.rows : triplets.cols);
  pass.on.base = triplets.base;
  pass.on.lines_are_columns = by_columns;
  pass.on.index_bits = lm_bits_for(what.width - 1);
  pass.on.out.slots = slots ? (int32_t *)slots->data : NULL;
  if (triplets.values) lm_pass_set_values(&pass, triplets.values);
  if (!triplets.verified) pass.on.reporter = lm_reporter_new(device, &triplets.rows->shape);

  LM_SCOPED lm_array keys = {0}, order = {0};
  LM_TRY(lm_array_new(device, LM_I64, &triplets.rows->shape, &keys));
  pass.on.keys = (uint64_t *)keys.data;
  LM_TRY(lm_pass_run(&pass, LM_SPARSE_TRIPLET_KEYS, what.candidates));
  LM_TRY(lm_pass_sort(&pass, 0, pass.on.index_bits + lm_bits_for(what.lines), &keys, &order));
  return lm_collect(&pass, what, result);
}

/* As lm_check_faults, but the wait brings the count too. */
static lm_status check_faults(lm_sparse *matrix) {
  if (lm_sparse_context(matrix)->device_mode) return LM_OK;
  if (matrix->pattern->count == LM_COUNT_UNKNOWN) return lm_sparse_settle(matrix);
  return lm_check_faults(lm_sparse_device(matrix));
}

lm_status lm_sparse_from_triplets(lm_triplets triplets, const lm_shape *shape, lm_format format,
                                  lm_sparse *result) {
  LM_TRY(require_triplets(triplets, shape));
  LM_TRY(assemble(triplets, shape, format, NULL, result));
  return triplets.verified ? LM_OK : check_faults(result);
}

lm_status lm_sparse_pattern_of(lm_triplets triplets, const lm_shape *shape, lm_format format,
                               lm_dtype dtype, lm_sparse *result, lm_array *slots) {
  LM_TRY(require_triplets(triplets, shape));
  lm_device *device = lm_array_device(triplets.rows);
  LM_TRY(lm_array_new(device, LM_I32, &triplets.rows->shape, slots));
  LM_TRY(assemble(triplets, shape, format, slots, result));
  LM_TRY(lm_array_new(device, dtype, &slots->shape, &result->values));
  LM_TRY(lm_fill(&result->values, lm_number(0)));
  return triplets.verified ? LM_OK : check_faults(result);
}

/* Checks the pointers of `count` lines, and leaves a pass over a copy of them in `starts`. */
static lm_status read_starts(lm_compressed given, int64_t count, lm_array *starts, lm_pass *pass) {
  lm_device *device = lm_array_device(given.indices);
  LM_TRY(lm_array_new(device, LM_I32, &given.pointers->shape, starts));
  *pass = lm_pass_new(device, count, 0);
  pass->on.given_lines = index_vector(given.pointers);
  pass->on.base = given.base;
  pass->on.candidates = lm_array_size(given.indices);
  pass->on.pattern.starts = pass->on.out.starts = (int32_t *)starts->data;
  if (!given.verified) pass->on.reporter = lm_reporter_new(device, &starts->shape);
  return lm_pass_run(pass, LM_SPARSE_READ_STARTS, count + 1);
}

/* Checks the pointers, and gives the line of each entry, from the same base. */
static lm_status expand_pointers(lm_compressed given, int64_t count, lm_array *lines) {
  LM_SCOPED lm_array starts = {0};
  lm_pass pass;
  LM_TRY(lm_array_new(lm_array_device(given.indices), LM_I32, &given.indices->shape, lines));
  LM_TRY(read_starts(given, count, &starts, &pass));
  pass.on.out.lines = (int32_t *)lines->data;
  return lm_pass_run(&pass, LM_SPARSE_COORDINATES, pass.on.candidates);
}

static lm_status require_compressed(lm_compressed given, const lm_shape *shape) {
  bool by_rows = given.format == LM_CSR;
  LM_TRY(require_entries(given.indices, by_rows ? "cols" : "rows", given.values, shape));
  LM_TRY(require_indices(given.pointers, "ptr", given.indices));
  int64_t count = shape->extents[!by_rows];
  if (lm_array_size(given.pointers) == count + 1) return LM_OK;
  return lm_refuse(lm_array_context(given.pointers),
                   "ptr has length %" PRId64 ", but %" PRId64 " %s need %" PRId64,
                   lm_array_size(given.pointers), count, by_rows ? "rows" : "columns", count + 1);
}

lm_status lm_sparse_from_compressed(lm_compressed given, const lm_shape *shape, lm_format format,
                                    lm_sparse *result) {
  bool by_rows = given.format == LM_CSR;
  LM_TRY(require_compressed(given, shape));
  LM_SCOPED lm_array lines = {0};
  LM_TRY(expand_pointers(given, shape->extents[!by_rows], &lines));
  lm_triplets triplets = {by_rows ? &lines : given.indices, by_rows ? given.indices : &lines,
                          given.values, given.base, given.verified};
  return lm_sparse_from_triplets(triplets, shape, format, result);
}

static lm_status require_usable_in_place(lm_compressed given) {
  lm_context *context = lm_array_context(given.values);
  if (given.pointers->dtype != LM_I32 || given.indices->dtype != LM_I32)
    return lm_refuse(context,
                     "the starts and the indices must be i32; lm.sparse.csr copies others");
  if (!lm_array_is_contiguous(given.pointers) || !lm_array_is_contiguous(given.indices) ||
      !lm_array_is_contiguous(given.values))
    return lm_refuse(context, "the vectors must have no gaps; lm.sparse.csr copies others");
  if (lm_array_overlaps(given.values, given.pointers) ||
      lm_array_overlaps(given.values, given.indices))
    return lm_refuse(context, "the values overlap the pattern");
  return LM_OK;
}

static lm_status check_pattern(lm_compressed given, int64_t lines, int64_t width) {
  LM_SCOPED lm_array starts = {0};
  lm_pass pass;
  LM_TRY(read_starts(given, lines, &starts, &pass));
  pass.on.reporter = lm_reporter_new(pass.base.device, &given.indices->shape);
  pass.on.pattern.indices = (const int32_t *)given.indices->data;
  pass.on.pattern.width = (int32_t)width;
  pass.on.lines_are_columns = given.format == LM_CSC;
  LM_TRY(lm_pass_run(&pass, LM_SPARSE_CHECK_ENTRY, pass.on.candidates));
  return lm_wait(pass.base.device);
}

/* A vector of one element or none may have any stride. */
static lm_array share_packed(const lm_array *vector) {
  lm_array packed = lm_array_share(vector);
  packed.strides[0] = 1;
  return packed;
}

lm_status lm_sparse_on_compressed(lm_compressed given, const lm_shape *shape, lm_sparse *result) {
  LM_TRY(require_compressed(given, shape));
  LM_TRY(require_usable_in_place(given));
  int64_t lines = shape->extents[given.format == LM_CSC];
  int64_t width = shape->extents[given.format == LM_CSR];
  LM_TRY(check_pattern(given, lines, width));
  lm_pattern *pattern = malloc(sizeof *pattern);
  if (!pattern) return lm_no_host_memory(lm_array_context(given.values));
  *pattern = (lm_pattern){.references = 1,
                          .lines = lines,
                          .width = width,
                          .count = lm_array_size(given.indices),
                          .starts = share_packed(given.pointers),
                          .indices = share_packed(given.indices)};
  given.pointers->storage->read_only = given.indices->storage->read_only = true;
  *result = (lm_sparse){pattern, share_packed(given.values), given.format};
  return LM_OK;
}
