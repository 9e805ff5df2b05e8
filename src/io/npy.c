/* The elements of .npy files. They pass through the host a chunk at a time, so that a large array
 * on a card never needs a second whole copy. */
#include "io/npy_header.h"
#include "ops/copy.h"
#include "ops/transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 8 << 20 };

lm_array lm_npy_reversed(lm_array view) {
  for (int axis = 0, other = view.shape.ndim - 1; axis < other; axis++, other--)
    view = lm_array_swapped(&view, axis, other);
  return view;
}

/* --- Decoding, in place --- */

static void swap_bytes(void *data, int64_t count, int size) {
  uint16_t *shorts = data;
  uint32_t *words = data;
  uint64_t *longs = data;
  for (int64_t i = 0; size == 2 && i < count; i++) shorts[i] = __builtin_bswap16(shorts[i]);
  for (int64_t i = 0; size == 4 && i < count; i++) words[i] = __builtin_bswap32(words[i]);
  for (int64_t i = 0; size == 8 && i < count; i++) longs[i] = __builtin_bswap64(longs[i]);
}

/* From the end, so that no element is overwritten before it is read. */
static void widen_shorts(void *data, int64_t count, bool is_signed) {
  const uint16_t *shorts = data;
  int32_t *words = data;
  for (int64_t i = count - 1; i >= 0; i--) words[i] = is_signed ? (int16_t)shorts[i] : shorts[i];
}

static void normalise_booleans(uint8_t *bytes, int64_t count) {
  for (int64_t i = 0; i < count; i++) bytes[i] = bytes[i] != 0;
}

static lm_status require_i64(const lm_file *file, const uint64_t *values, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (values[i] > INT64_MAX)
      return lm_bad_file(file, "uint64 ('u8') loads as i64, which cannot hold %" PRIu64, values[i]);
  return LM_OK;
}

lm_status lm_npy_decode(const lm_file *file, const lm_npy_header *header, int64_t count,
                        void *data) {
  int parts = header->kind == 'c' ? 2 : 1;
  if (header->swapped) swap_bytes(data, count * parts, header->size / parts);
  if (header->size < lm_dtype_size(header->dtype)) widen_shorts(data, count, header->kind == 'i');
  if (header->kind == 'b') normalise_booleans(data, count);
  return header->kind == 'u' && header->size == 8 ? require_i64(file, data, count) : LM_OK;
}

/* The file's next elements, as `header->dtype`. */
static lm_status read_elements(lm_file *file, const lm_npy_header *header, int64_t count,
                               void *data) {
  if (fread(data, (size_t)header->size, (size_t)count, file->stream) != (size_t)count)
    return lm_bad_file(file, "%s",
                       ferror(file->stream) ? strerror(errno) : "the file is truncated");
  return lm_npy_decode(file, header, count, data);
}

/* --- Loading --- */

static lm_status upload_converted(const lm_array *target, lm_dtype dtype, const void *source) {
  if (dtype == target->dtype) return lm_upload(target, source);
  LM_SCOPED lm_array stored = {0};
  LM_TRY(lm_array_new(lm_array_device(target), dtype, &target->shape, &stored));
  LM_TRY(lm_upload(&stored, source));
  return lm_assign(target, &stored);
}

static lm_status read_array(lm_file *file, const lm_npy_header *header, const lm_array *array) {
  int64_t count = lm_array_size(array), size = lm_dtype_size(header->dtype);
  if (count == 0) return LM_OK;
  if (lm_array_device(array)->is_host && array->dtype == header->dtype)
    return read_elements(file, header, count, array->data);
  int64_t step = lm_min(count, CHUNK_BYTES / size);
  LM_AUTO_FREE char *chunk = malloc((size_t)(step * size));
  if (!chunk) return lm_no_host_memory(file->context);
  lm_array flat = {array->storage, array->data, array->dtype, LM_SHAPE(count), {1}};
  for (int64_t first = 0; first < count; first += step) {
    lm_array part = lm_array_sliced(&flat, 0, first, lm_min(step, count - first), 1);
    LM_TRY(read_elements(file, header, lm_array_size(&part), chunk));
    LM_TRY(upload_converted(&part, header->dtype, chunk));
  }
  return LM_OK;
}

lm_status lm_npy_load(lm_file *file, const lm_load_options *options, lm_array *result) {
  lm_npy_header header = {0};
  lm_dtype dtype = LM_F64;
  LM_TRY(lm_npy_read_header(file, &header));
  LM_TRY(lm_loaded_dtype(file, options, header.dtype, &dtype));
  lm_shape shape = header.shape;
  if (header.fortran_order) shape = lm_npy_reversed((lm_array){.shape = shape}).shape;
  LM_TRY(lm_array_new(options->device, dtype, &shape, result));
  LM_TRY(read_array(file, &header, result));
  if (header.fortran_order) *result = lm_npy_reversed(*result);
  return LM_OK;
}

/* --- Saving --- */

static lm_status write_chunk(lm_file *file, const lm_array *view, char *chunk) {
  size_t bytes = (size_t)lm_array_bytes(view);
  LM_TRY(lm_download(view, chunk));
  if (fwrite(chunk, 1, bytes, file->stream) == bytes) return LM_OK;
  return lm_system_failure(file);
}

/* Splits the view along its leading axes until the parts fit `chunk`. */
static lm_status write_view(lm_file *file, const lm_array *view, char *chunk) {
  int64_t room = CHUNK_BYTES / lm_dtype_size(view->dtype), count = lm_array_size(view);
  if (count <= room) return write_chunk(file, view, chunk);
  int64_t rows = view->shape.extents[0], step = lm_max(room / (count / rows), 1);
  for (int64_t first = 0; first < rows; first += step) {
    lm_array part = step == 1 ? lm_array_indexed(view, 0, first)
                              : lm_array_sliced(view, 0, first, lm_min(step, rows - first), 1);
    LM_TRY(write_view(file, &part, chunk));
  }
  return LM_OK;
}

lm_status lm_npy_save(lm_file *file, const lm_array *array) {
  lm_array reversed = lm_npy_reversed(*array);
  bool fortran_order = !lm_array_is_contiguous(array) && lm_array_is_contiguous(&reversed);
  lm_npy_header header = {
      .dtype = array->dtype, .shape = array->shape, .fortran_order = fortran_order};
  LM_TRY(lm_npy_write_header(file, &header));
  LM_AUTO_FREE char *chunk = malloc(CHUNK_BYTES);
  if (!chunk) return lm_no_host_memory(file->context);
  return write_view(file, fortran_order ? &reversed : array, chunk);
}
