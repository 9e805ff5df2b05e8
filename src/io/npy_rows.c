#include "io/npy_rows.h"

#include "ops/copy.h"

#include <errno.h>
#include <unistd.h>

/* One thread copies from the page cache at a fraction of a card's transfer rate. */
enum { PIECE_BYTES = 1 << 20 };

lm_status lm_npy_open_rows(lm_file *file, lm_npy_header *header) {
  LM_TRY(lm_file_open(file));
  LM_TRY(lm_npy_read_header(file, header));
  if (header->shape.ndim > 0) return LM_OK;
  return lm_bad_file(file, "it holds one number, which has no first axis to split");
}

/* `runs` stretches of `bytes`, `stride` apart in the file from `start`, to adjacent places. */
static lm_status read_runs(const lm_file *file, int64_t start, int64_t runs, int64_t stride,
                           int64_t bytes, char *target) {
  int64_t pieces = lm_ceil_div(bytes, PIECE_BYTES);
  int descriptor = fileno(file->stream), failure = 0;
#pragma omp parallel for reduction(max : failure) if (runs * bytes > PIECE_BYTES)
  for (int64_t i = 0; i < runs * pieces; i++) {
    int64_t run = i / pieces, at = i % pieces * PIECE_BYTES, size = lm_min(PIECE_BYTES, bytes - at);
    ssize_t got =
        pread(descriptor, target + run * bytes + at, (size_t)size, start + run * stride + at);
    if (got != size) failure = got < 0 ? errno : INT32_MAX;
  }
  if (failure == 0) return LM_OK;
  return lm_bad_file(file, "%s",
                     failure == INT32_MAX ? "the file is truncated" : strerror(failure));
}

/* In Fortran's order, each place within a row has a run of its own. */
static lm_status read_columns(lm_file *file, const lm_npy_header *header, int64_t first,
                              const lm_array *rows) {
  int64_t count = rows->shape.extents[0], size = header->size;
  LM_SCOPED lm_array stored = {0};
  lm_array reversed = lm_npy_reversed(*rows);
  LM_TRY(lm_array_new(lm_array_device(rows), rows->dtype, &reversed.shape, &stored));
  LM_TRY(read_runs(file, ftello(file->stream) + first * size, lm_array_size(rows) / count,
                   header->shape.extents[0] * size, count * size, stored.data));
  LM_TRY(lm_npy_decode(file, header, lm_array_size(rows), stored.data));
  return lm_assign(&reversed, &stored);
}

lm_status lm_npy_read_rows(lm_file *file, const lm_npy_header *header, int64_t first,
                           const lm_array *rows) {
  int64_t count = lm_array_size(rows), bytes = count * header->size;
  if (count == 0) return LM_OK;
  if (header->fortran_order) return read_columns(file, header, first, rows);
  int64_t start = ftello(file->stream) + first * (bytes / rows->shape.extents[0]);
  LM_TRY(read_runs(file, start, 1, 0, bytes, rows->data));
  return lm_npy_decode(file, header, count, rows->data);
}

lm_status lm_npy_write_rows(lm_file *file, int64_t first, const lm_array *rows) {
  int64_t bytes = lm_array_bytes(rows);
  if (bytes == 0) return LM_OK;
  int64_t start = ftello(file->stream) + first * (bytes / rows->shape.extents[0]);
  for (int64_t done = 0; done < bytes;) {
    ssize_t put =
        pwrite(fileno(file->stream), rows->data + done, (size_t)(bytes - done), start + done);
    if (put < 0) return lm_system_failure(file);
    done += put;
  }
  return LM_OK;
}
