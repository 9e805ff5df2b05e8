/* Writes general Matrix Market files: dense matrices as arrays, and sparse ones by coordinates. */
#include "io/decimal.h"
#include "io/formats.h"
#include "ops/copy.h"
#include "ops/sparse.h"
#include "ops/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* Threads format the parts of a round, which are then written in order. */
enum { LINE_BYTES = 80, PART_LINES = 2048, PARTS = 32 };

/* In host memory. An array file has no rows or columns. */
typedef struct listing {
  lm_shape shape;
  int64_t count;
  lm_dtype dtype; /* i64, f64 or c128 */
  int32_t *rows, *columns;
  void *values;
  locale_t c_locale;
} listing;

static void release_listing(listing *list) {
  free(list->rows);
  free(list->columns);
  free(list->values);
  if (list->c_locale) freelocale(list->c_locale);
}

#define SCOPED_LISTING __attribute__((cleanup(release_listing)))

static char *put_real(char *at, double value, char after) {
  at = lm_print_real(at, value);
  *at = after;
  return at + 1;
}

static char *put_line(char *at, const listing *list, int64_t place) {
  const double *parts = list->values;
  if (list->rows) at += snprintf(at, LINE_BYTES, "%d %d ", list->rows[place], list->columns[place]);
  if (list->dtype == LM_I64)
    return at + snprintf(at, LINE_BYTES, "%" PRId64 "\n", ((const int64_t *)list->values)[place]);
  if (list->dtype == LM_F64) return put_real(at, parts[place], '\n');
  return put_real(put_real(at, parts[2 * place], ' '), parts[2 * place + 1], '\n');
}

typedef struct part {
  int length;
  char text[(PART_LINES + 1) * LINE_BYTES];
} part;

static void format_part(const listing *list, int64_t first, part *lines) {
  locale_t previous = uselocale(list->c_locale);
  char *at = lines->text;
  for (int64_t place = first; place < lm_min(first + PART_LINES, list->count); place++)
    at = put_line(at, list, place);
  lines->length = (int)(at - lines->text);
  uselocale(previous);
}

static bool write_header(gzFile target, const listing *list) {
  const char *field = list->dtype == LM_I64   ? "integer"
                      : list->dtype == LM_F64 ? "real"
                                              : "complex";
  char count[24] = "";
  if (list->rows) snprintf(count, sizeof count, " %" PRId64, list->count);
  return gzprintf(target, "%%%%MatrixMarket matrix %s %s general\n%" PRId64 " %" PRId64 "%s\n",
                  list->rows ? "coordinate" : "array", field, list->shape.extents[0],
                  list->shape.extents[1], count) > 0;
}

static bool write_entries(gzFile target, const listing *list, part parts[]) {
  for (int64_t first = 0; first < list->count; first += (int64_t)PARTS * PART_LINES) {
    int64_t used = lm_min(PARTS, lm_ceil_div(list->count - first, PART_LINES));
#pragma omp parallel for schedule(dynamic) if (used > 1)
    for (int64_t i = 0; i < used; i++) format_part(list, first + i * PART_LINES, &parts[i]);
    for (int64_t i = 0; i < used; i++)
      if (gzwrite(target, parts[i].text, (unsigned)parts[i].length) == 0) return false;
  }
  return true;
}

/* zlib's "T" writes plain text. Its higher levels take several times as long, and digits gain
 * little from them. */
static lm_status write_listing(const lm_file *file, listing *list) {
  LM_AUTO_FREE part *parts = malloc(PARTS * sizeof *parts);
  list->c_locale = newlocale(LC_ALL_MASK, "C", NULL);
  if (!parts || !list->c_locale) return lm_no_host_memory(file->context);
  int descriptor = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) return lm_system_failure(file);
  gzFile target = gzdopen(descriptor, file->gzipped ? "wb1" : "wbT");
  if (!target) {
    close(descriptor);
    return lm_no_host_memory(file->context);
  }
  bool written = write_header(target, list) && write_entries(target, list, parts);
  int cause = errno;
  if (gzclose(target) == Z_OK && written) return LM_OK;
  return lm_bad_file(file, "%s", strerror(written ? errno : cause));
}

/* The elements in row-major order, in new host memory. */
static lm_status fetch(const lm_array *array, lm_dtype dtype, void **elements) {
  LM_SCOPED lm_array converted = {0};
  LM_TRY(lm_converted(array, dtype, &converted));
  *elements = calloc((size_t)lm_array_size(array) + 1, (size_t)lm_dtype_size(dtype));
  return *elements ? lm_download(&converted, *elements)
                   : lm_no_host_memory(lm_array_context(array));
}

/* The widest type of the field, which is what the file is read back as. */
static lm_status choose_dtype(const lm_file *file, lm_dtype given, listing *list) {
  static const lm_dtype widest[] = {
      [LM_KIND_INTEGER] = LM_I64, [LM_KIND_REAL] = LM_F64, [LM_KIND_COMPLEX] = LM_C128};
  if (given == LM_BOOL)
    return lm_bad_file(file, "Matrix Market has no type for bool; convert with :astype");
  list->dtype = widest[lm_dtype_kind(given)];
  return LM_OK;
}

lm_status lm_mtx_save(lm_file *file, const lm_array *array) {
  if (array->shape.ndim != 2)
    return lm_bad_file(file, "A has shape %s, but Matrix Market holds only matrices, with two axes",
                       lm_shape_text(&array->shape).text);
  SCOPED_LISTING listing list = {array->shape, lm_array_size(array)};
  lm_array by_columns = lm_array_transposed(array);
  LM_TRY(choose_dtype(file, array->dtype, &list));
  LM_TRY(fetch(&by_columns, list.dtype, &list.values));
  return write_listing(file, &list);
}

lm_status lm_mtx_save_sparse(lm_file *file, lm_sparse *matrix) {
  SCOPED_LISTING listing list = {lm_sparse_shape(matrix)};
  LM_SCOPED lm_array rows = {0}, columns = {0};
  LM_TRY(choose_dtype(file, matrix->values.dtype, &list));
  LM_TRY(lm_sparse_coordinates(matrix, 1, &rows, &columns));
  list.count = matrix->pattern->count;
  LM_TRY(fetch(&rows, LM_I32, (void **)&list.rows));
  LM_TRY(fetch(&columns, LM_I32, (void **)&list.columns));
  LM_TRY(fetch(&matrix->values, list.dtype, &list.values));
  return write_listing(file, &list);
}
