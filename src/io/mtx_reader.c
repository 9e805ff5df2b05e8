#include "io/mtx_reader.h"

#include <inttypes.h>
#include <strings.h>

enum { MAX_WORDS = 5 };

typedef struct words {
  int count; /* all of them, although only the first are kept; 0 at the end of the file */
  char *word[MAX_WORDS];
} words;

static const char *const field_names[] = {"real", "complex", "integer", "pattern", NULL};
static const char *const symmetry_names[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};

static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f'; }

/* The next line that has words. With `comments`, what follows a word's leading % is dropped. */
static lm_status next_words(lm_mtx_reader *reader, bool comments, words *line) {
  for (line->count = 0; line->count == 0;) {
    char *at = NULL;
    LM_TRY(lm_lines_next(&reader->lines, &at));
    if (!at) break;
    for (;; line->count++) {
      while (is_blank(*at)) *at++ = 0;
      if (!*at || (comments && *at == '%')) break;
      if (line->count < MAX_WORDS) line->word[line->count] = at;
      while (*at && !is_blank(*at)) at++;
    }
  }
  return LM_OK;
}

/* --- The header --- */

static bool same(const lm_mtx_reader *reader, const char *word, const char *name) {
  return strcasecmp_l(word, name, reader->lines.c_locale) == 0;
}

static int place_among(const lm_mtx_reader *reader, const char *word, const char *const names[]) {
  for (int i = 0; names[i]; i++)
    if (same(reader, word, names[i])) return i;
  return -1;
}

static lm_status unknown_word(const lm_mtx_reader *reader, const char *part, const char *expected,
                              const char *word) {
  return lm_bad_file(reader->lines.file, "the %s must be %s, not '%.40s'", part, expected, word);
}

/* "double" and "unsigned-integer" are not in the standard, but common writers use them. */
static lm_status read_field(lm_mtx_reader *reader, const char *word) {
  static const lm_dtype dtypes[] = {LM_F64, LM_C128, LM_I64, LM_F64};
  int field = place_among(reader, word, field_names);
  if (same(reader, word, "double")) field = LM_MTX_REAL;
  if (same(reader, word, "unsigned-integer")) field = LM_MTX_INTEGER;
  if (field < 0) return unknown_word(reader, "field", "real, complex, integer or pattern", word);
  if (field == LM_MTX_PATTERN && !reader->header.coordinate)
    return unknown_word(reader, "field of an array file", "real, complex or integer", word);
  reader->header.field = (lm_mtx_field)field;
  reader->header.dtype = dtypes[field];
  return LM_OK;
}

static lm_status read_banner(lm_mtx_reader *reader) {
  words line;
  LM_TRY(next_words(reader, false, &line));
  char **word = line.word;
  if (line.count == 0 || !same(reader, word[0] + strspn(word[0], "%"), "MatrixMarket"))
    return lm_bad_file(reader->lines.file,
                       "not a Matrix Market file: it does not start with %%%%MatrixMarket");
  if (line.count != 5)
    return lm_bad_file(reader->lines.file, "the banner must have five words, as in "
                                           "'%%%%MatrixMarket matrix coordinate real general'");
  if (!same(reader, word[1], "matrix")) return unknown_word(reader, "object", "matrix", word[1]);
  reader->header.coordinate = same(reader, word[2], "coordinate");
  if (!reader->header.coordinate && !same(reader, word[2], "array"))
    return unknown_word(reader, "format", "coordinate or array", word[2]);
  LM_TRY(read_field(reader, word[3]));
  int symmetry = place_among(reader, word[4], symmetry_names);
  if (symmetry < 0)
    return unknown_word(reader, "symmetry", "general, symmetric, skew-symmetric or hermitian",
                        word[4]);
  reader->header.symmetry = (lm_mtx_symmetry)symmetry;
  return LM_OK;
}

static lm_status read_size(const lm_mtx_reader *reader, const char *word, const char *name,
                           int64_t *size) {
  LM_TRY(lm_lines_integer(&reader->lines, word, name, size));
  return *size >= 0 ? LM_OK : lm_bad_file(reader->lines.file, "%s is negative: %s", name, word);
}

static lm_status read_sizes(lm_mtx_reader *reader) {
  lm_mtx_header *header = &reader->header;
  words line;
  LM_TRY(next_words(reader, true, &line));
  if (line.count == 0) return lm_bad_file(reader->lines.file, "the file ends before its sizes");
  if (line.count != 2 + header->coordinate)
    return lm_bad_file(reader->lines.file, "the sizes must be %s, but the line has %d words",
                       header->coordinate ? "'rows columns entries'" : "'rows columns'",
                       line.count);
  LM_TRY(read_size(reader, line.word[0], "the row count", &header->rows));
  LM_TRY(read_size(reader, line.word[1], "the column count", &header->columns));
  if (header->symmetry != LM_MTX_GENERAL && header->rows != header->columns)
    return lm_bad_file(reader->lines.file, "a %s matrix must be square, not %s by %s",
                       symmetry_names[header->symmetry], line.word[0], line.word[1]);
  return header->coordinate ? read_size(reader, line.word[2], "the entry count", &header->stored)
                            : LM_OK;
}

/* An array file with a symmetry lists the lower triangle, and a skew one leaves out the zeros. */
static int64_t first_listed_row(const lm_mtx_header *header, int64_t column) {
  return header->symmetry == LM_MTX_GENERAL ? 0 : column + (header->symmetry == LM_MTX_SKEW);
}

static double promised_entries(const lm_mtx_header *header) {
  if (header->coordinate) return (double)header->stored;
  double rows = (double)(header->rows - first_listed_row(header, 0));
  return rows * (header->symmetry == LM_MTX_GENERAL ? (double)header->columns : (rows + 1) / 2);
}

lm_status lm_mtx_open(lm_mtx_reader *reader, lm_file *file) {
  *reader = (lm_mtx_reader){0};
  LM_TRY(lm_lines_open(&reader->lines, file));
  LM_TRY(read_banner(reader));
  LM_TRY(read_sizes(reader));
  double entries = promised_entries(&reader->header);
  if (2 * entries > lm_lines_most_bytes(&reader->lines))
    return lm_bad_file(file, "the file is truncated: %.15g entries cannot fit in its %s", entries,
                       lm_bytes_text((double)file->bytes).text);
  reader->header.stored = (int64_t)entries;
  reader->row = first_listed_row(&reader->header, 0);
  return lm_mtx_ahead_open(&reader->ahead, file->context);
}

void lm_mtx_close(lm_mtx_reader *reader) {
  lm_mtx_ahead_close(&reader->ahead);
  lm_lines_close(&reader->lines);
}

/* --- The entries --- */

static lm_status require_words(const lm_mtx_reader *reader, int count) {
  static const char *const values[] = {" value", " real imaginary", " value", ""};
  static const int counts[] = {1, 2, 1, 0};
  const lm_mtx_header *header = &reader->header;
  if (count == 2 * header->coordinate + counts[header->field]) return LM_OK;
  return lm_bad_file(reader->lines.file, "a %s entry must be '%s%s', but the line has %d word%s",
                     field_names[header->field], header->coordinate ? "row column" : "",
                     values[header->field] + !header->coordinate, count, count == 1 ? "" : "s");
}

static lm_status read_index(const lm_mtx_reader *reader, const char *word, const char *name,
                            int64_t extent, int64_t *index) {
  LM_TRY(lm_lines_integer(&reader->lines, word, name, index));
  if (*index < 1 || *index > extent)
    return lm_bad_file(reader->lines.file, "%s is %" PRId64 ", but must be from 1 to %" PRId64,
                       name, *index, extent);
  --*index;
  return LM_OK;
}

static lm_status read_place(const lm_mtx_reader *reader, char *const word[], lm_mtx_entry *entry) {
  LM_TRY(read_index(reader, word[0], "the row", reader->header.rows, &entry->row));
  return read_index(reader, word[1], "the column", reader->header.columns, &entry->column);
}

static void take_next_place(lm_mtx_reader *reader, lm_mtx_entry *entry) {
  const lm_mtx_header *header = &reader->header;
  entry->row = reader->row;
  entry->column = reader->column;
  if (++reader->row == header->rows) reader->row = first_listed_row(header, ++reader->column);
}

static lm_status read_value(const lm_mtx_reader *reader, char *const word[], lm_mtx_entry *entry) {
  const lm_lines *lines = &reader->lines;
  switch (reader->header.field) {
  case LM_MTX_REAL: return lm_lines_real(lines, word[0], &entry->re);
  case LM_MTX_COMPLEX:
    LM_TRY(lm_lines_real(lines, word[0], &entry->re));
    return lm_lines_real(lines, word[1], &entry->im);
  case LM_MTX_INTEGER:
    return lm_lines_integer(lines, word[0], "an integer file's value", &entry->integer);
  default: entry->re = 1; return LM_OK;
  }
}

/* A file that lists both triangles would silently come out doubled, so it is refused. */
static lm_status prepare_mirror(lm_mtx_reader *reader, const lm_mtx_entry *entry) {
  lm_mtx_symmetry symmetry = reader->header.symmetry;
  const lm_file *file = reader->lines.file;
  int triangle = (entry->row > entry->column) - (entry->row < entry->column);
  bool skew = symmetry == LM_MTX_SKEW;
  if (triangle == 0 && skew && (entry->re != 0 || entry->im != 0 || entry->integer != 0))
    return lm_bad_file(file, "the diagonal of a skew-symmetric matrix must be zero");
  if (triangle == 0) return LM_OK;
  if (triangle == -reader->triangle)
    return lm_bad_file(file,
                       "a %s file lists one triangle, but this one has entries in both; if it "
                       "lists the whole matrix, call it general",
                       symmetry_names[symmetry]);
  if (skew && entry->integer == INT64_MIN)
    return lm_bad_file(file, "the value's negative is too large for i64");
  reader->triangle = triangle;
  reader->mirror_is_next = true;
  reader->mirror = (lm_mtx_entry){entry->column, entry->row, skew ? -entry->re : entry->re,
                                  symmetry == LM_MTX_SYMMETRIC ? entry->im : -entry->im,
                                  skew ? -entry->integer : entry->integer};
  return LM_OK;
}

/* Reads any line that was not read ahead, and says what is wrong with a bad one. */
static lm_status read_line(lm_mtx_reader *reader, lm_mtx_entry *entry, bool *found) {
  const lm_mtx_header *header = &reader->header;
  words line = {0};
  LM_TRY(next_words(reader, true, &line));
  *found = line.count > 0;
  *entry = (lm_mtx_entry){0};
  if (!*found || reader->read == header->stored) return LM_OK;
  LM_TRY(require_words(reader, line.count));
  if (header->coordinate) LM_TRY(read_place(reader, line.word, entry));
  return read_value(reader, line.word + (header->coordinate ? 2 : 0), entry);
}

static lm_status accept(lm_mtx_reader *reader, lm_mtx_entry *entry) {
  const lm_mtx_header *header = &reader->header;
  if (reader->read++ == header->stored)
    return lm_bad_file(reader->lines.file, "more entries than the %" PRId64 " that the sizes give",
                       header->stored);
  if (!header->coordinate) take_next_place(reader, entry);
  return header->symmetry == LM_MTX_GENERAL ? LM_OK : prepare_mirror(reader, entry);
}

lm_status lm_mtx_next(lm_mtx_reader *reader, lm_mtx_entry *entry, bool *found) {
  *found = true;
  if (reader->mirror_is_next) {
    reader->mirror_is_next = false;
    *entry = reader->mirror;
    return LM_OK;
  }
  if (!lm_mtx_ahead_next(&reader->ahead, &reader->lines, &reader->header, entry))
    LM_TRY(read_line(reader, entry, found));
  if (*found) return accept(reader, entry);
  if (reader->read == reader->header.stored) return LM_OK;
  return lm_bad_file(reader->lines.file,
                     "the file is truncated: it ends after %" PRId64 " of %" PRId64 " entries",
                     reader->read, reader->header.stored);
}
