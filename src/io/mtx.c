/* Matrix Market files as dense arrays, which are put together on the host. */
#include "core/scalar.h"
#include "io/mtx_reader.h"
#include "ops/copy.h"
#include "ops/transfer.h"

/* Takes the first value of a place as it is, because 0 + -0 would lose the sign. */
static void add_real(double *sum, double value) { *sum = *sum == 0 ? value : *sum + value; }

static lm_status add_entry(const lm_file *file, const lm_array *matrix, const lm_mtx_entry *entry) {
  int64_t place = entry->row * matrix->strides[0] + entry->column;
  if (matrix->dtype == LM_F64) {
    add_real((double *)matrix->data + place, entry->re);
  } else if (matrix->dtype == LM_C128) {
    add_real(&((lm_c128 *)matrix->data)[place].re, entry->re);
    add_real(&((lm_c128 *)matrix->data)[place].im, entry->im);
  } else {
    int64_t *sum = (int64_t *)matrix->data + place;
    if (__builtin_add_overflow(*sum, entry->integer, sum))
      return lm_bad_file(file, "the sum of the entries at this place is too large for i64");
  }
  return LM_OK;
}

static lm_status read_dense(lm_mtx_reader *reader, lm_array *matrix) {
  const lm_mtx_header *header = &reader->header;
  const lm_file *file = reader->lines.file;
  lm_device *cpu = NULL;
  LM_TRY(lm_context_device(file->context, "cpu", &cpu));
  if (lm_array_new(cpu, header->dtype, &LM_SHAPE(header->rows, header->columns), matrix) != LM_OK)
    return lm_bad_file(file, "as a dense array, %s", file->context->message);
  memset(matrix->data, 0, (size_t)(lm_array_size(matrix) * lm_dtype_size(matrix->dtype)));
  for (;;) {
    lm_mtx_entry entry;
    bool found = false;
    LM_TRY(lm_mtx_next(reader, &entry, &found));
    if (!found) return LM_OK;
    LM_TRY(add_entry(file, matrix, &entry));
  }
}

static lm_status load_dense(lm_mtx_reader *reader, const lm_load_options *options,
                            lm_array *result) {
  lm_file whole = {reader->lines.file->context, reader->lines.file->path};
  if (reader->header.coordinate && !options->dense)
    return lm_bad_file(&whole, "a coordinate file holds a sparse matrix; pass {dense = true} to "
                               "load it as a dense array");
  lm_dtype dtype = LM_F64;
  LM_TRY(lm_loaded_dtype(&whole, options, reader->header.dtype, &dtype));
  LM_SCOPED lm_array stored = {0};
  LM_TRY(read_dense(reader, &stored));
  if (options->device->is_host) return lm_converted(&stored, dtype, result);
  LM_SCOPED lm_array converted = {0};
  LM_TRY(lm_converted(&stored, dtype, &converted));
  return lm_transfer(&converted, options->device, result);
}

lm_status lm_mtx_load(lm_file *file, const lm_load_options *options, lm_array *result) {
  lm_mtx_reader reader;
  lm_status status = lm_mtx_open(&reader, file);
  if (status == LM_OK) status = load_dense(&reader, options, result);
  lm_mtx_close(&reader);
  return status;
}
