/* Sparse matrices in the layouts of SciPy's save_npz. CSR, CSC and COO are assembled on their
 * device; DIA and BSR first become triplets on the host. */
#include "core/scalar.h"
#include "io/npz.h"
#include "ops/copy.h"
#include "ops/sparse.h"
#include "ops/transfer.h"

typedef enum layout { CSR = LM_CSR, CSC = LM_CSC, COO, DIA, BSR } layout;

/* Each layout's members beside "data" and "shape". */
static const struct {
  const char *name, *first, *second;
} layouts[] = {[CSR] = {"csr", "indptr", "indices"},
               [CSC] = {"csc", "indptr", "indices"},
               [COO] = {"coo", "row", "col"},
               [DIA] = {"dia", "offsets"},
               [BSR] = {"bsr", "indptr", "indices"}};

typedef struct parts {
  lm_array first, second, data;
  lm_shape shape;
} parts;

static void release_parts(parts *self) {
  lm_array_release(&self->first);
  lm_array_release(&self->second);
  lm_array_release(&self->data);
}

#define SCOPED_PARTS __attribute__((cleanup(release_parts)))

/* --- Triplets on the host --- */

/* Replaces a vector of integers by one of i64. */
static lm_status widen(const lm_file *file, const char *name, lm_array *vector) {
  if (vector->shape.ndim != 1 || lm_dtype_kind(vector->dtype) != LM_KIND_INTEGER)
    return lm_bad_file(file, "its member %s must be a vector of integers", name);
  LM_SCOPED lm_array stored = *vector;
  *vector = (lm_array){0};
  return lm_converted(&stored, LM_I64, vector);
}

static int64_t at(const lm_array *vector, int64_t i) { return ((const int64_t *)vector->data)[i]; }

/* Room for a triplet of each element of `data`; the vectors start empty. */
static lm_status start_triplets(const parts *stored, parts *triplets) {
  lm_device *cpu = lm_array_device(&stored->data);
  lm_shape room = LM_SHAPE(lm_array_size(&stored->data));
  LM_TRY(lm_array_new(cpu, LM_I64, &room, &triplets->first));
  LM_TRY(lm_array_new(cpu, LM_I64, &room, &triplets->second));
  LM_TRY(lm_array_new(cpu, stored->data.dtype, &room, &triplets->data));
  triplets->first.shape = triplets->second.shape = triplets->data.shape = LM_SHAPE(0);
  triplets->shape = stored->shape;
  return LM_OK;
}

/* These layouts are padded with zeros, which are not entries. */
static void add_triplet(parts *triplets, int64_t row, int64_t column, const lm_array *data,
                        int64_t offset) {
  static const char zero[sizeof(lm_c128)];
  int64_t count = triplets->data.shape.extents[0], size = lm_dtype_size(data->dtype);
  if (memcmp(data->data + offset * size, zero, (size_t)size) == 0) return;
  ((int64_t *)triplets->first.data)[count] = row;
  ((int64_t *)triplets->second.data)[count] = column;
  memcpy(triplets->data.data + count * size, data->data + offset * size, (size_t)size);
  triplets->first.shape = triplets->second.shape = triplets->data.shape = LM_SHAPE(count + 1);
}

/* data[k, j] is the entry of column j on the diagonal offsets[k]. */
static lm_status list_diagonals(const lm_file *file, parts *stored, parts *triplets) {
  const lm_array *data = &stored->data;
  LM_TRY(widen(file, "offsets", &stored->first));
  if (data->shape.ndim != 2 || data->shape.extents[0] != lm_array_size(&stored->first))
    return lm_bad_file(file, "its member data must have a row for each offset");
  LM_TRY(start_triplets(stored, triplets));
  int64_t rows = stored->shape.extents[0];
  int64_t columns = lm_min(stored->shape.extents[1], data->shape.extents[1]);
  for (int64_t k = 0; k < data->shape.extents[0]; k++) {
    int64_t offset = lm_min(columns, lm_max(-rows, at(&stored->first, k)));
    for (int64_t j = lm_max(0, offset); j < lm_min(columns, rows + offset); j++)
      add_triplet(triplets, j - offset, j, data, k * data->strides[0] + j * data->strides[1]);
  }
  return LM_OK;
}

static bool blocks_agree(const parts *stored) {
  const lm_array *starts = &stored->first, *indices = &stored->second;
  int64_t lines = lm_array_size(starts) - 1, count = lm_array_size(indices);
  bool agree = stored->data.shape.ndim == 3 && stored->data.shape.extents[0] == count &&
               lines >= 0 && at(starts, 0) == 0 && at(starts, lines) == count;
  for (int64_t i = 0; agree && i < lines; i++) agree = at(starts, i) <= at(starts, i + 1);
  for (int64_t k = 0; agree && k < count; k++)
    agree = at(indices, k) >= 0 && at(indices, k) <= LM_SPARSE_LIMIT;
  return agree;
}

/* data[k] is the block of entry k of a CSR pattern. */
static lm_status list_blocks(const lm_file *file, parts *stored, parts *triplets) {
  const lm_array *data = &stored->data;
  LM_TRY(widen(file, "indptr", &stored->first));
  LM_TRY(widen(file, "indices", &stored->second));
  if (!blocks_agree(stored))
    return lm_bad_file(file, "its members indptr, indices and data do not agree");
  LM_TRY(start_triplets(stored, triplets));
  int64_t height = data->shape.extents[1], width = data->shape.extents[2];
  for (int64_t k = 0, line = 0; k < data->shape.extents[0]; k++) {
    while (at(&stored->first, line + 1) <= k) line++;
    for (int64_t place = 0; place < height * width; place++) {
      int64_t i = place / width, j = place % width;
      add_triplet(triplets, line * height + i, at(&stored->second, k) * width + j, data,
                  k * data->strides[0] + i * data->strides[1] + j * data->strides[2]);
    }
  }
  return LM_OK;
}

/* --- Reading --- */

static lm_status read_shape(lm_file *file, zip_t *zip, lm_device *cpu, lm_shape *shape) {
  LM_SCOPED lm_array extents = {0};
  LM_TRY(lm_npz_read(file, zip, "shape", &(lm_load_options){cpu, LM_DTYPES}, &extents));
  LM_TRY(widen(file, "shape", &extents));
  if (lm_array_size(&extents) != 2 || at(&extents, 0) < 0 || at(&extents, 1) < 0)
    return lm_bad_file(file, "its shape must be two extents");
  *shape = LM_SHAPE(at(&extents, 0), at(&extents, 1));
  if (lm_require_sparse_shape(file->context, shape) == LM_OK) return LM_OK;
  return lm_bad_file(file, "%s", file->context->message);
}

static lm_status read_members(lm_file *file, zip_t *zip, layout kind, lm_device *device,
                              parts *stored) {
  lm_load_options as_stored = {device, LM_DTYPES};
  LM_TRY(lm_npz_read(file, zip, "data", &as_stored, &stored->data));
  LM_TRY(lm_npz_read(file, zip, layouts[kind].first, &as_stored, &stored->first));
  if (!layouts[kind].second) return LM_OK;
  return lm_npz_read(file, zip, layouts[kind].second, &as_stored, &stored->second);
}

static lm_status read_parts(lm_file *file, zip_t *zip, layout kind, lm_device *device,
                            parts *result) {
  lm_device *cpu = NULL;
  LM_TRY(lm_context_device(file->context, "cpu", &cpu));
  LM_TRY(read_shape(file, zip, cpu, &result->shape));
  if (kind <= COO) return read_members(file, zip, kind, device, result);
  SCOPED_PARTS parts stored = {.shape = result->shape}, triplets = {0};
  LM_TRY(read_members(file, zip, kind, cpu, &stored));
  LM_TRY((kind == DIA ? list_diagonals : list_blocks)(file, &stored, &triplets));
  LM_TRY(lm_transfer(&triplets.first, device, &result->first));
  LM_TRY(lm_transfer(&triplets.second, device, &result->second));
  return lm_transfer(&triplets.data, device, &result->data);
}

/* A bad index is the file's error, so this waits for it in device mode too. */
static lm_status assemble(const lm_file *file, layout kind, const parts *from, lm_format format,
                          lm_sparse *result) {
  lm_context *context = file->context;
  lm_triplets triplets = {&from->first, &from->second, &from->data};
  lm_compressed lines = {&from->first, &from->second, &from->data, (lm_format)kind};
  lm_status status = kind >= COO ? lm_sparse_from_triplets(triplets, &from->shape, format, result)
                                 : lm_sparse_from_compressed(lines, &from->shape, format, result);
  if (status == LM_OK && context->device_mode) status = lm_wait(lm_sparse_device(result));
  if (status != LM_ERROR_FAULT && status != LM_ERROR_ARGUMENT) return status;
  size_t named = status == LM_ERROR_FAULT ? strcspn(context->message, " ") + 1 : 0;
  return lm_bad_file(file, "%s", context->message + named);
}

lm_status lm_npz_read_sparse(lm_file *file, zip_t *zip, const char *name,
                             const lm_load_options *options, lm_loaded result) {
  int kind = 0;
  while (kind < LM_COUNT(layouts) && strcmp(name, layouts[kind].name) != 0) kind++;
  if (kind == LM_COUNT(layouts))
    return lm_bad_file(file, "the sparse format '%s' is none of csr, csc, coo, dia and bsr", name);
  SCOPED_PARTS parts stored = {0};
  LM_SCOPED_SPARSE lm_sparse assembled = {0}, converted = {0};
  lm_dtype dtype = LM_F64;
  lm_format format = kind == CSC && !options->format_given ? LM_CSC : options->format;
  LM_TRY(lm_wait(options->device)); /* an earlier call's fault is not the file's */
  LM_TRY(read_parts(file, zip, kind, options->device, &stored));
  LM_TRY(lm_loaded_dtype(file, options, stored.data.dtype, &dtype));
  LM_TRY(lm_require_modest_shape(file, options, &stored.shape, dtype, format));
  LM_TRY(assemble(file, kind, &stored, format, &assembled));
  if (dtype != stored.data.dtype) LM_TRY(lm_sparse_astype(&assembled, dtype, &converted));
  const lm_sparse *matrix = converted.pattern ? &converted : &assembled;
  if (options->dense) return lm_sparse_to_dense(matrix, result.dense);
  *result.sparse = lm_sparse_share(matrix);
  return LM_OK;
}

/* --- Writing --- */

lm_status lm_npz_write_sparse(lm_file *file, const char *draft, const lm_sparse *matrix,
                              bool compressed) {
  LM_SCOPED lm_array shape = {0};
  LM_TRY(lm_host_array_new(file->context, LM_I64, &LM_SHAPE(2), &shape));
  LM_TRY(lm_upload(&shape, lm_sparse_shape(matrix).extents));
  lm_archive_member members[] = {{"data", lm_sparse_values(matrix)},
                                 {"indices", matrix->pattern->indices},
                                 {"indptr", matrix->pattern->starts},
                                 {"shape", shape}};
  return lm_npz_write(file, draft, &(lm_archive){members, LM_COUNT(members), compressed},
                      layouts[matrix->format].name);
}
