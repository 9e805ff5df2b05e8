/* Matrix Market files as dense arrays, put together on the host, and as sparse matrices, assembled
 * on their device. */
#include "core/scalar.h"
#include "io/mtx_reader.h"
#include "ops/copy.h"
#include "ops/sparse.h"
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
  if (lm_host_array_new(file->context, header->dtype, &LM_SHAPE(header->rows, header->columns),
                        matrix) != LM_OK)
    return lm_bad_file(file, "as a dense array, %s", file->context->message);
  memset(matrix->data, 0, (size_t)lm_array_bytes(matrix));
  for (;;) {
    lm_mtx_entry entry;
    bool found = false;
    LM_TRY(lm_mtx_next(reader, &entry, &found));
    if (!found) return LM_OK;
    LM_TRY(add_entry(file, matrix, &entry));
  }
}

/* A host array on the device, as it is if it is there already. */
static lm_status move(const lm_array *array, lm_device *device, lm_array *result) {
  return device->is_host ? lm_converted(array, array->dtype, result)
                         : lm_transfer(array, device, result);
}

static lm_status load_dense(lm_mtx_reader *reader, lm_dtype dtype, lm_device *device,
                            lm_array *result) {
  LM_SCOPED lm_array stored = {0}, converted = {0};
  LM_TRY(read_dense(reader, &stored));
  LM_TRY(lm_converted(&stored, dtype, &converted));
  return move(&converted, device, result);
}

/* Triplets that count from 0. */
typedef struct listing {
  lm_array rows, columns, values;
} listing;

static void release_listing(listing *list) {
  lm_array_release(&list->rows);
  lm_array_release(&list->columns);
  lm_array_release(&list->values);
}

#define SCOPED_LISTING __attribute__((cleanup(release_listing)))

/* The reader has held the header's count against the size of the file. */
static lm_status make_room(const lm_mtx_header *header, lm_context *context, listing *list) {
  lm_shape room = LM_SHAPE(header->stored * (header->symmetry == LM_MTX_GENERAL ? 1 : 2));
  LM_TRY(lm_require_sparse_count(context, (double)header->stored));
  LM_TRY(lm_host_array_new(context, LM_I32, &room, &list->rows));
  LM_TRY(lm_host_array_new(context, LM_I32, &room, &list->columns));
  return lm_host_array_new(context, header->dtype, &room, &list->values);
}

static void put_entry(const listing *list, int64_t place, const lm_mtx_entry *entry) {
  ((int32_t *)list->rows.data)[place] = (int32_t)entry->row;
  ((int32_t *)list->columns.data)[place] = (int32_t)entry->column;
  if (list->values.dtype == LM_F64)
    ((double *)list->values.data)[place] = entry->re;
  else if (list->values.dtype == LM_C128)
    ((lm_c128 *)list->values.data)[place] = lm_make_c128(entry->re, entry->im);
  else
    ((int64_t *)list->values.data)[place] = entry->integer;
}

static lm_status read_listing(lm_mtx_reader *reader, listing *list) {
  const lm_file *file = reader->lines.file;
  if (make_room(&reader->header, file->context, list) != LM_OK)
    return lm_bad_file(file, "%s", file->context->message);
  int64_t count = 0;
  for (bool found = false;; count++) {
    lm_mtx_entry entry;
    LM_TRY(lm_mtx_next(reader, &entry, &found));
    if (!found) break;
    put_entry(list, count, &entry);
  }
  list->rows.shape = list->columns.shape = list->values.shape = LM_SHAPE(count);
  return LM_OK;
}

/* Duplicates are summed in the file's type, as for a dense array. */
static lm_status load_sparse(lm_mtx_reader *reader, lm_dtype dtype, const lm_load_options *options,
                             lm_sparse *result) {
  const lm_mtx_header *header = &reader->header;
  SCOPED_LISTING listing list = {0}, moved = {0};
  LM_SCOPED_SPARSE lm_sparse stored = {0};
  LM_TRY(read_listing(reader, &list));
  LM_TRY(move(&list.rows, options->device, &moved.rows));
  LM_TRY(move(&list.columns, options->device, &moved.columns));
  LM_TRY(move(&list.values, options->device, &moved.values));
  lm_triplets triplets = {&moved.rows, &moved.columns, &moved.values, .verified = true};
  LM_TRY(lm_sparse_from_triplets(triplets, &LM_SHAPE(header->rows, header->columns),
                                 options->format, dtype == header->dtype ? result : &stored));
  return dtype == header->dtype ? LM_OK : lm_sparse_astype(&stored, dtype, result);
}

static lm_status load(lm_mtx_reader *reader, const lm_load_options *options, lm_loaded result) {
  lm_file whole = {reader->lines.file->context, reader->lines.file->path};
  lm_dtype dtype = LM_F64;
  LM_TRY(lm_loaded_dtype(&whole, options, reader->header.dtype, &dtype));
  const lm_mtx_header *header = &reader->header;
  if (!header->coordinate) return load_dense(reader, dtype, options->device, result.dense);
  lm_shape shape = LM_SHAPE(header->rows, header->columns);
  const lm_file *file = reader->lines.file;
  if (!options->dense && lm_require_sparse_shape(file->context, &shape) != LM_OK)
    return lm_bad_file(file, "%s", file->context->message);
  LM_TRY(lm_require_modest_shape(file, options, &shape, header->dtype, options->format));
  return options->dense ? load_dense(reader, dtype, options->device, result.dense)
                        : load_sparse(reader, dtype, options, result.sparse);
}

lm_status lm_mtx_load(lm_file *file, const lm_load_options *options, lm_loaded result) {
  lm_mtx_reader reader;
  lm_status status = lm_mtx_open(&reader, file);
  if (status == LM_OK) status = load(&reader, options, result);
  lm_mtx_close(&reader);
  return status;
}
