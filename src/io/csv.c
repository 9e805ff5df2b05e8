/* Reads CSV and TSV tables, which are put together on the host. */
#include "io/csv_cells.h"
#include "io/csv_layout.h"
#include "ops/copy.h"
#include "ops/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

typedef union value {
  double real;
  int64_t integer;
} value;

typedef struct table {
  lm_file *file;
  const lm_table_options *options;
  lm_dtype asked, stored; /* the option, or LM_DTYPES; and f64 or i64 */
  char *text;
  lm_csv_layout layout;
  lm_csv_notation notation;
  lm_csv_records first; /* the header, or else the first row of data */
  lm_csv_place data;
  const char **names, **cells; /* one for each cell of `first`; the latter of the current row */
  int64_t *chosen, columns;    /* which of the file's columns each of the result's is */
  int64_t used;                /* columns up to the last in which any row so far has something */
  int64_t fewest, fewest_line; /* the cells of the shortest row so far */
  value *values;
  int64_t rows, capacity;
} table;

static void release_table(table *t) {
  lm_csv_close(&t->first);
  if (t->notation.c_locale) freelocale(t->notation.c_locale);
  free(t->text);
  free(t->names);
  free(t->cells);
  free(t->chosen);
  free(t->values);
}

static lm_status read_text(table *t, const char **start) {
  lm_file *file = t->file;
  char *text = t->text = calloc((size_t)file->bytes + 4, 1);
  if (!text) return lm_no_host_memory(file->context);
  size_t length = fread(text, 1, (size_t)file->bytes, file->stream);
  if (ferror(file->stream)) return lm_system_failure(file);
  *start = text + (memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
  bool is_marked = memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0;
  if (strlen(text) == length && !is_marked) return LM_OK;
  if (memcmp(text, "PK\3\4", 4) == 0 || memcmp(text, "\xd0\xcf\x11\xe0", 4) == 0)
    return lm_bad_file(file, "this is a workbook or a zip archive, not text; export it as CSV");
  if (memcmp(text, "\x1f\x8b", 2) == 0)
    return lm_bad_file(file, "the file is compressed with gzip; unpack it first");
  if (is_marked || strlen(text) < 2)
    return lm_bad_file(file, "the text is UTF-16; save it as UTF-8");
  lm_csv_place place = {text, 0};
  while (*place.at) place = lm_csv_next_line(place);
  file->line = place.line + (place.at[-1] == '\n' || place.at[-1] == '\r');
  return lm_bad_file(file, "a zero byte: the file is binary or damaged, not text");
}

/* Why lm_csv_next gave false. */
static lm_status ending(lm_file *file, const lm_csv_records *records) {
  if (records->no_memory) return lm_no_host_memory(file->context);
  file->line = records->unclosed ? records->start.line : 0;
  return records->unclosed ? lm_bad_file(file, "a quote in this row is never closed") : LM_OK;
}

/* A short row's missing cells are empty. */
static void list_cells(const table *t, const lm_csv_records *row, const char *cells[]) {
  const char *cell = row->cells;
  for (int64_t i = 0; i < t->first.count; i++) {
    cells[i] = i < row->count ? cell : "";
    if (i < row->count) cell = lm_csv_next_cell(cell);
  }
}

static lm_status read_first_row(table *t) {
  lm_csv_open(&t->first, t->layout.start, t->layout.separator);
  if (!lm_csv_next(&t->first)) {
    LM_TRY(ending(t->file, &t->first));
    return lm_bad_file(t->file, "the file has no rows%s", t->options->skip ? " after skip" : "");
  }
  t->names = calloc((size_t)t->first.count, sizeof *t->names);
  t->cells = calloc((size_t)t->first.count, sizeof *t->cells);
  if (!t->names || !t->cells) return lm_no_host_memory(t->file->context);
  list_cells(t, &t->first, t->names);
  for (int64_t i = 0; i < t->first.count; i++)
    t->names[i] += lm_csv_is_guarded(t->names[i], t->notation.c_locale);
  t->data = t->layout.has_header ? t->first.next : t->first.start;
  t->used = lm_max(t->first.used, 1);
  t->fewest = t->first.count;
  return LM_OK;
}

static lm_status find_column(const table *t, lm_column column, int64_t *place) {
  *place = column.number - 1;
  if (!column.name && *place >= 0 && *place < t->first.count) return LM_OK;
  if (!column.name)
    return lm_bad_file(t->file, "columns has %" PRId64 ", but the file's are 1 to %" PRId64,
                       column.number, t->first.count);
  if (!t->layout.has_header)
    return lm_bad_file(t->file, "columns has '%.40s', but there is no header", column.name);
  int64_t matches = 0;
  for (int64_t i = 0; i < t->first.count; i++) {
    if (strcmp(t->names[i], column.name) != 0) continue;
    *place = i;
    matches++;
  }
  if (matches == 1) return LM_OK;
  return lm_bad_file(t->file, "columns has '%.40s', but the header has %s", column.name,
                     matches ? "it more than once; give its number" : "no such name");
}

static lm_status choose_columns(table *t) {
  const lm_column *columns = t->options->columns;
  t->columns = columns ? t->options->column_count : t->first.count;
  t->chosen = calloc((size_t)t->columns, sizeof *t->chosen);
  if (!t->chosen) return lm_no_host_memory(t->file->context);
  t->file->line = t->first.start.line;
  for (int64_t i = 0; i < t->columns; i++)
    LM_TRY(find_column(t, columns ? columns[i] : (lm_column){.number = i + 1}, &t->chosen[i]));
  return LM_OK;
}

/* The only decimal mark with which the cell is a number, or 0. 1,234 is one with either. */
static char evident_mark(const table *t, const char *cell, bool *is_ambiguous) {
  lm_csv_notation point = t->notation, comma = t->notation;
  lm_csv_number number;
  point.decimal = '.';
  comma.decimal = ',';
  if (!strpbrk(cell, ".,")) return 0;
  bool by_point = lm_csv_read_number(cell, &point, &number);
  bool by_comma = lm_csv_read_number(cell, &comma, &number);
  /* Points group digits in the countries whose files have semicolons. */
  *is_ambiguous = by_point && by_comma && (t->layout.separator == ';' || strchr(cell, ','));
  return (char)(by_point == by_comma ? 0 : by_point ? '.' : ',');
}

/* The first cell that settles it decides for the whole file. */
static lm_status choose_decimal_mark(table *t) {
  t->notation.decimal = (char)(t->options->decimal ? t->options->decimal : '.');
  if (t->options->decimal || (t->layout.separator == ',' && !strchr(t->data.at, '"'))) return LM_OK;
  LM_SCOPED_RECORDS lm_csv_records row = {0};
  lm_csv_open(&row, t->data, t->layout.separator);
  char doubtful[24] = "";
  while (lm_csv_next(&row)) {
    list_cells(t, &row, t->cells);
    for (int64_t i = 0; i < t->columns; i++) {
      bool is_ambiguous = false;
      char mark = evident_mark(t, t->cells[t->chosen[i]], &is_ambiguous);
      if (mark) t->notation.decimal = mark;
      if (mark) return LM_OK;
      if (!is_ambiguous || *doubtful) continue;
      snprintf(doubtful, sizeof doubtful, "%s", t->cells[t->chosen[i]]);
      t->file->line = row.start.line;
    }
  }
  if (row.no_memory) return lm_no_host_memory(t->file->context);
  if (!*doubtful) return LM_OK;
  return lm_bad_file(t->file,
                     "the mark in '%s' may be a decimal mark or separate thousands; pass "
                     "decimal = \",\" or decimal = \".\"",
                     doubtful);
}

static lm_status refuse_width(const table *t, int64_t line, int64_t cells, int64_t expected) {
  bool may_be_split = t->layout.guessed_comma && cells > expected;
  t->file->line = line;
  return lm_bad_file(
      t->file, "the row has %" PRId64 " cell%s, but %s on line %" PRId64 " has %" PRId64 "%s",
      cells, cells == 1 ? "" : "s", t->layout.has_header ? "the header" : "the first row",
      t->first.start.line, expected,
      may_be_split   ? "; a number with a comma in it needs quotes or, in a single "
                       "column, decimal = \",\", and a title needs skip"
      : t->rows == 0 ? "; skip = n passes over n lines of titles or comments"
                     : "");
}

/* Trailing separators make no column, so a row is short only if it lacks one that is in use. */
static lm_status check_width(table *t, const lm_csv_records *row) {
  if (row->used > t->first.count)
    return refuse_width(t, row->start.line, row->used, t->first.count);
  t->used = lm_max(t->used, row->used);
  if (row->count < t->fewest) {
    t->fewest = row->count;
    t->fewest_line = row->start.line;
  }
  return t->fewest < t->used ? refuse_width(t, t->fewest_line, t->fewest, t->first.count) : LM_OK;
}

static const char *remedy(const table *t, const char *cell) {
  const lm_csv_notation *notation = &t->notation;
  char *end = NULL;
  if (strchr(cell, ' ') && lm_csv_is_number(cell, notation->c_locale) && !notation->spaced)
    return "; pass thousands = \" \" if spaces group its digits, or separator = \" \"";
  if (lm_csv_is_number(cell, notation->c_locale))
    return notation->decimal == '.' ? " with a decimal point; the option decimal sets the mark"
                                    : " with a decimal comma; the option decimal sets the mark";
  if (isinf(strtod_l(cell, &end, notation->c_locale)) && !*end) return " that f64 can hold";
  if (t->first.count == 1 && end > cell && *end && strchr(" ,;\t|", *end))
    return "; the option separator says what splits the cells";
  return t->rows > 0 ? "; columns = {...} reads only some columns"
                     : "; columns = {...} reads only some columns, and skip = n passes over the "
                       "first n lines";
}

static lm_status refuse_cell(const table *t, int64_t column, const char *cause,
                             const char *advice) {
  char name[48] = "";
  if (t->layout.has_header && *t->names[column])
    snprintf(name, sizeof name, " (%.40s)", t->names[column]);
  return lm_bad_file(t->file, "'%.40s' in column %" PRId64 "%s %s%s", t->cells[column], column + 1,
                     name, cause, advice);
}

static lm_status read_cell(const table *t, int64_t column, value *result) {
  lm_csv_number number;
  if (!lm_csv_read_number(t->cells[column], &t->notation, &number))
    return refuse_cell(t, column, "is not a number", remedy(t, t->cells[column]));
  if (t->stored == LM_I64) {
    if (!number.is_integer)
      return refuse_cell(t, column, "is not an integer that i64 holds", "; pass dtype = \"f64\"");
    if (t->asked != LM_I64 && !lm_value_fits(lm_number(number.real), t->asked))
      return refuse_cell(t, column, "is out of the range of ", lm_dtype_name(t->asked));
    result->integer = number.integer;
    return LM_OK;
  }
  result->real = number.real;
  if (t->asked != LM_DTYPES || !number.is_integer ||
      (number.real < 0x1p63 && (int64_t)number.real == number.integer))
    return LM_OK;
  return refuse_cell(t, column, "has more digits than f64 holds",
                     "; pass dtype = \"i64\", or dtype = \"f64\" to round it");
}

static lm_status add_row(table *t, const lm_csv_records *row) {
  if (t->rows == t->capacity) {
    t->capacity = 2 * t->capacity + 1;
    value *grown = reallocarray(t->values, (size_t)t->capacity, (size_t)t->columns * sizeof *grown);
    if (!grown) return lm_no_host_memory(t->file->context);
    t->values = grown;
  }
  list_cells(t, row, t->cells);
  t->file->line = row->start.line;
  value *values = t->values + t->rows * t->columns;
  for (int64_t i = 0; i < t->columns; i++) {
    bool is_unused = t->stored == LM_I64 && !t->options->columns && i >= t->used;
    if (!is_unused) LM_TRY(read_cell(t, t->chosen[i], &values[i]));
  }
  t->rows++;
  return LM_OK;
}

static lm_status read_rows(table *t) {
  LM_SCOPED_RECORDS lm_csv_records row = {0};
  lm_csv_open(&row, t->data, t->layout.separator);
  while (lm_csv_next(&row)) {
    int64_t used = t->used;
    LM_TRY(check_width(t, &row));
    t->file->line = t->data.line;
    if (t->stored == LM_I64 && !t->options->columns && t->rows > 0 && t->used > used)
      return lm_bad_file(t->file, "column %" PRId64 " is empty; pass dtype = \"f64\"", t->used);
    LM_TRY(add_row(t, &row));
  }
  return ending(t->file, &row);
}

static lm_status make_array(table *t, int64_t columns, lm_device *device, lm_array *result) {
  LM_SCOPED lm_array stored = {0};
  for (int64_t i = 1; i < t->rows && columns < t->columns; i++)
    memmove(t->values + i * columns, t->values + i * t->columns, (size_t)columns * sizeof(value));
  LM_TRY(lm_array_new(device, t->stored, &LM_SHAPE(t->rows, columns), &stored));
  if (t->rows > 0) LM_TRY(lm_upload(&stored, t->values));
  return lm_converted(&stored, t->asked == LM_DTYPES ? LM_F64 : t->asked, result);
}

static lm_status pack_names(const table *t, int64_t columns, lm_array *names) {
  int64_t bytes = 0;
  for (int64_t i = 0; i < columns; i++) bytes += (int64_t)strlen(t->names[t->chosen[i]]) + 1;
  LM_TRY(lm_host_array_new(t->file->context, LM_U8, &LM_SHAPE(bytes), names));
  char *at = names->data;
  for (int64_t i = 0; i < columns; i++) at = stpcpy(at, t->names[t->chosen[i]]) + 1;
  return LM_OK;
}

lm_status lm_csv_load(lm_file *file, const lm_load_options *options, lm_loaded result) {
  bool integers = options->dtype != LM_DTYPES && lm_dtype_kind(options->dtype) == LM_KIND_INTEGER;
  __attribute__((cleanup(release_table)))
  table t = {file, &options->table, options->dtype, integers ? LM_I64 : LM_F64};
  t.notation.spaced = options->table.spaced;
  t.notation.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
  if (!t.notation.c_locale) return lm_no_host_memory(file->context);
  const char *text = NULL;
  LM_TRY(read_text(&t, &text));
  LM_TRY(lm_csv_find_layout(file, text, t.options, t.notation.c_locale, &t.layout));
  LM_TRY(read_first_row(&t));
  LM_TRY(choose_columns(&t));
  LM_TRY(choose_decimal_mark(&t));
  LM_TRY(read_rows(&t));
  int64_t columns = t.options->columns ? t.columns : t.used;
  LM_TRY(make_array(&t, columns, options->device, result.dense));
  return t.layout.has_header ? pack_names(&t, columns, result.names) : LM_OK;
}
