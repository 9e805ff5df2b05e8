#include "io/draft.h"
#include "io/npz.h"
#include "ops/sparse.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct format {
  const char *extension;
  lm_status (*load)(lm_file *file, const lm_load_options *options, lm_loaded result);
  lm_status (*save)(lm_file *file, const lm_array *array);
  lm_status (*save_sparse)(lm_file *file, lm_sparse *matrix);
  bool is_text, gzipped;
  char separator;
} format;

static lm_status load_npy(lm_file *file, const lm_load_options *options, lm_loaded result) {
  return lm_npy_load(file, options, result.dense);
}

static const format formats[] = {
    {".npy", load_npy, lm_npy_save},
    {".npz", lm_npz_load},
    {".mtx", lm_mtx_load, lm_mtx_save, lm_mtx_save_sparse, .is_text = true},
    {".mtx.gz", lm_mtx_load, lm_mtx_save, lm_mtx_save_sparse, .is_text = true, .gzipped = true},
    {".csv", lm_csv_load, lm_csv_save, .is_text = true, .separator = ','},
    {".tsv", lm_csv_load, lm_csv_save, .is_text = true, .separator = '\t'},
};

/* Deflated data may grow about as much. */
enum { MOST_GROWTH = 1024, ALWAYS_ALLOWED_BYTES = 256 << 20 };

#define UNKNOWN_EXTENSION "the name must end in .npy, .npz, .mtx, .mtx.gz, .csv or .tsv"

void lm_set_file_message(const lm_file *file, const char *message, ...) {
  char cause[512], line[24] = "";
  va_list arguments;
  va_start(arguments, message);
  vsnprintf(cause, sizeof cause, message, arguments);
  va_end(arguments);
  /* The cause may quote the file, which can hold anything. */
  for (char *at = cause; *at; at++)
    if (*at < ' ' || *at > '~') *at = '?';
  if (file->line) snprintf(line, sizeof line, ":%" PRId64, file->line);
  lm_set_message(file->context, "%.1024s%s: %s", file->path, line, cause);
}

lm_status lm_loaded_dtype(const lm_file *file, const lm_load_options *options, lm_dtype stored,
                          lm_dtype *dtype) {
  *dtype = options->dtype == LM_DTYPES ? stored : options->dtype;
  if (!lm_dtype_is_complex(stored) || lm_dtype_is_complex(*dtype)) return LM_OK;
  return lm_bad_file(file, "the file holds complex numbers, so dtype must be c64 or c128, not %s",
                     lm_dtype_name(*dtype));
}

lm_status lm_require_modest_shape(const lm_file *file, const lm_load_options *options,
                                  const lm_shape *shape, lm_dtype dtype, lm_format lines) {
  double rows = (double)shape->extents[0], columns = (double)shape->extents[1];
  double bytes = (lines == LM_CSR ? rows : columns) * sizeof(int32_t);
  if (options->dense) bytes = fmax(bytes, rows * columns * lm_dtype_size(dtype));
  double limit = options->max_bytes;
  if (limit == 0) limit = fmax(ALWAYS_ALLOWED_BYTES, MOST_GROWTH * (double)file->bytes);
  if (bytes <= limit) return LM_OK;
  return lm_bad_file(file,
                     "as a %s of shape %s, this file of %s needs %s; if that is meant, raise "
                     "max_bytes from %s",
                     options->dense ? "dense array" : "sparse matrix", lm_shape_text(shape).text,
                     lm_bytes_text((double)file->bytes).text, lm_bytes_text(bytes).text,
                     lm_bytes_text(limit).text);
}

static const format *format_of(const char *path) {
  size_t length = strlen(path);
  for (int i = 0; i < LM_COUNT(formats); i++) {
    size_t tail = strlen(formats[i].extension);
    if (length >= tail && strcasecmp(path + length - tail, formats[i].extension) == 0)
      return &formats[i];
  }
  return NULL;
}

bool lm_is_table_path(const char *path) {
  const format *chosen = format_of(path);
  return chosen && chosen->separator;
}

bool lm_is_archive_path(const char *path) {
  const format *chosen = format_of(path);
  return chosen && chosen->load == lm_npz_load;
}

/* Only a regular file has a size to hold its header against. O_NONBLOCK is for refusing a pipe. */
lm_status lm_file_open(lm_file *file) {
  struct stat status = {0};
  int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return lm_system_failure(file);
  bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  file->bytes = status.st_size;
  file->stream = regular ? fdopen(descriptor, "rb") : NULL;
  if (file->stream) return LM_OK;
  close(descriptor);
  return regular ? lm_no_host_memory(file->context) : lm_bad_file(file, "not a regular file");
}

lm_status lm_load(const char *path, const lm_load_options *options, lm_loaded result) {
  lm_file file = {options->device->context, path};
  const format *chosen = format_of(path);
  if (!chosen) return lm_bad_file(&file, UNKNOWN_EXTENSION);
  file.separator = chosen->separator;
  LM_TRY(lm_file_open(&file));
  lm_status status = file.bytes > 0 ? chosen->load(&file, options, result)
                                    : lm_bad_file(&file, "the file is empty");
  fclose(file.stream);
  return status;
}

/* The fewest bytes that these values can take; a line of text has two at least. */
static double least_bytes(const format *chosen, const lm_array *values) {
  if (chosen->gzipped) return 0;
  return (double)lm_array_size(values) *
         (double)(chosen->is_text ? 2 : lm_dtype_size(values->dtype));
}

lm_status lm_save(const char *path, const lm_array *array, const lm_table_options *table) {
  lm_draft draft = {{lm_array_context(array), path, .table = table}};
  const format *chosen = format_of(path);
  if (!chosen) return lm_bad_file(&draft.file, UNKNOWN_EXTENSION);
  draft.file.gzipped = chosen->gzipped;
  draft.file.separator = chosen->separator;
  lm_status status = lm_draft_open(&draft, least_bytes(chosen, array));
  if (status == LM_OK) status = chosen->save(&draft.file, array);
  return lm_draft_close(&draft, status);
}

lm_status lm_save_sparse(const char *path, lm_sparse *matrix, bool compressed) {
  lm_draft draft = {{lm_sparse_context(matrix), path}};
  const format *chosen = format_of(path);
  bool is_archive = lm_is_archive_path(path);
  if (!chosen || !(chosen->save_sparse || is_archive))
    return lm_bad_file(&draft.file,
                       "for a sparse matrix, the name must end in .npz, .mtx or .mtx.gz");
  LM_TRY(lm_sparse_settle(matrix));
  draft.file.gzipped = chosen->gzipped;
  lm_status status = lm_draft_open(&draft, compressed ? 0 : least_bytes(chosen, &matrix->values));
  if (status == LM_OK)
    status = is_archive ? lm_npz_write_sparse(&draft.file, draft.name, matrix, compressed)
                        : chosen->save_sparse(&draft.file, matrix);
  return lm_draft_close(&draft, status);
}

lm_status lm_save_archive(lm_context *context, const char *path, const lm_archive *archive) {
  lm_draft draft = {{context, path}};
  double bytes = 0;
  for (int64_t i = 0; i < archive->count; i++)
    bytes += least_bytes(format_of(path), &archive->members[i].array);
  lm_status status = lm_draft_open(&draft, archive->compressed ? 0 : bytes);
  if (status == LM_OK) status = lm_npz_write(&draft.file, draft.name, archive, NULL);
  return lm_draft_close(&draft, status);
}
