/* Writes CSV and TSV tables, some rows at a time. */
#include "core/text.h"
#include "io/csv_cells.h"
#include "io/decimal.h"
#include "io/formats.h"
#include "ops/copy.h"
#include "ops/transfer.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>

enum { CHUNK_CELLS = 1 << 20 };

typedef struct writer {
  lm_file *file;
  const lm_table_options *options;
  lm_array matrix;
  char separator;
  locale_t c_locale;
} writer;

/* Quotes tell a name that looks like a number from the rows below, but need rows to do so, and
 * numbers with commas are quoted too. An apostrophe keeps those as text, and formulas. */
static bool needs_guard(const writer *w, const char *name) {
  if (lm_csv_is_formula(name) || lm_csv_is_guarded(name, w->c_locale)) return true;
  return lm_csv_is_number(name, w->c_locale) &&
         (w->matrix.shape.extents[0] == 0 || strchr(name, ','));
}

static lm_status write_names(const writer *w) {
  for (int64_t i = 0; i < w->options->column_count; i++) {
    const char *name = w->options->columns[i].name;
    LM_SCOPED_TEXT lm_text cell = {0};
    lm_text_add(&cell, "%s%s", needs_guard(w, name) ? "'" : "", name);
    if (cell.failed) return lm_no_host_memory(w->file->context);
    csv_fwrite(w->file->stream, cell.chars ? cell.chars : "", cell.length);
    fputc(i + 1 < w->options->column_count ? w->separator : '\n', w->file->stream);
  }
  return LM_OK;
}

/* With a fourth decimal, no reader can take 1,234 for a thousand and more. */
static int print_real(const writer *w, char *text, double value) {
  if (isnan(value)) return sprintf(text, "NaN");
  int length = (int)(lm_print_real(text, value) - text);
  char *point = strchr(text, '.');
  if (!point) return length;
  if (w->options->decimal == ',') *point = ',';
  bool is_doubtful = (*point == ',' || w->separator == ';') && strlen(point) == 4;
  if (is_doubtful) text[length++] = '0';
  return length;
}

static lm_status write_rows(const writer *w, const lm_array *rows) {
  bool integers = lm_dtype_kind(rows->dtype) == LM_KIND_INTEGER;
  int64_t count = lm_array_size(rows), columns = rows->shape.extents[1];
  LM_SCOPED lm_array wide = {0};
  LM_AUTO_FREE void *values = calloc((size_t)count, sizeof(double));
  if (!values) return lm_no_host_memory(w->file->context);
  LM_TRY(lm_converted(rows, integers ? LM_I64 : LM_F64, &wide));
  LM_TRY(lm_download(&wide, values));
  locale_t previous = uselocale(w->c_locale);
  for (int64_t i = 0; i < count; i++) {
    char text[LM_REAL_BYTES + 2];
    int length = integers ? sprintf(text, "%" PRId64, ((int64_t *)values)[i])
                          : print_real(w, text, ((double *)values)[i]);
    text[length] = (char)((i + 1) % columns ? w->separator : '\n');
    fwrite_unlocked(text, 1, (size_t)length + 1, w->file->stream);
  }
  uselocale(previous);
  return ferror(w->file->stream) ? lm_system_failure(w->file) : LM_OK;
}

static lm_status write_table(const writer *w) {
  int64_t rows = w->matrix.shape.extents[0];
  int64_t step = lm_max(1, CHUNK_CELLS / w->matrix.shape.extents[1]);
  /* A single column has no separator to show that its commas are something else. */
  if (w->matrix.shape.extents[1] == 1 && w->options->decimal == ',' && w->separator != '\t')
    fprintf(w->file->stream, "sep=%c\n", w->separator);
  LM_TRY(write_names(w));
  for (int64_t first = 0; first < rows; first += step) {
    lm_array chunk = lm_array_sliced(&w->matrix, 0, first, lm_min(step, rows - first), 1);
    LM_TRY(write_rows(w, &chunk));
  }
  return ferror(w->file->stream) ? lm_system_failure(w->file) : LM_OK;
}

static lm_status check_table(const writer *w) {
  const lm_table_options *options = w->options;
  int64_t columns = w->matrix.shape.extents[1];
  if (w->matrix.dtype == LM_BOOL || lm_dtype_is_complex(w->matrix.dtype))
    return lm_bad_file(w->file, "a table holds real numbers and integers, not %s; use .npy",
                       lm_dtype_name(w->matrix.dtype));
  if (options->columns && options->column_count != columns)
    return lm_bad_file(w->file, "names has %" PRId64 " entries, but A has %" PRId64 " columns",
                       options->column_count, columns);
  if (lm_array_size(&w->matrix) == 0 && !options->columns)
    return lm_bad_file(w->file, "A is empty, and a table with no names cannot keep its shape");
  bool has_name = !options->columns;
  for (int64_t i = 0; i < options->column_count && !has_name; i++)
    has_name = *options->columns[i].name != 0;
  if (!has_name) return lm_bad_file(w->file, "all the names are empty");
  if (w->separator == options->decimal)
    return lm_bad_file(w->file, "separator and decimal are both '%c'", w->separator);
  return LM_OK;
}

lm_status lm_csv_save(lm_file *file, const lm_array *array) {
  if (array->shape.ndim != 1 && array->shape.ndim != 2)
    return lm_bad_file(file, "A has shape %s, but a table needs one axis or two",
                       lm_shape_text(&array->shape).text);
  writer w = {file, file->table, array->shape.ndim == 1 ? lm_array_unsqueezed(array, 1) : *array,
              file->separator};
  if (w.separator == w.options->decimal) w.separator = ';';
  if (w.options->separator) w.separator = w.options->separator;
  LM_TRY(check_table(&w));
  w.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
  if (!w.c_locale) return lm_no_host_memory(file->context);
  lm_status status = write_table(&w);
  freelocale(w.c_locale);
  return status;
}
