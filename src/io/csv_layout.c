#include "io/csv_layout.h"
#include "io/csv_cells.h"

#include <inttypes.h>
#include <strings.h>

enum { SURVEY_ROWS = 64 };

typedef struct row {
  lm_csv_place start;
  int64_t count, used, numbers, texts, quotes;
  bool starts_with_text, has_comma;
} row;

/* The first rows, as one separator splits them. */
typedef struct survey {
  char separator;
  int count;
  row rows[SURVEY_ROWS];
  int64_t numbers, cells;
  bool has_comma; /* in a number */
  bool no_memory; /* for this survey or its rivals, so it says nothing */
} survey;

static row describe_row(const lm_csv_records *records, locale_t c_locale) {
  row seen = {records->start, records->count, records->used, .quotes = lm_csv_quotes(records)};
  const char *cell = records->cells;
  for (int64_t i = 0; i < records->used; i++, cell = lm_csv_next_cell(cell)) {
    if (!*cell) continue;
    bool is_number = lm_csv_is_number(cell, c_locale);
    seen.numbers += is_number;
    seen.texts += !is_number;
    seen.starts_with_text |= i == 0 && !is_number;
    seen.has_comma |= is_number && strchr(cell, ',');
  }
  return seen;
}

static void take_survey(lm_csv_place from, char separator, locale_t c_locale, survey *result) {
  LM_SCOPED_RECORDS lm_csv_records records = {0};
  lm_csv_open(&records, from, separator);
  *result = (survey){separator};
  while (result->count < SURVEY_ROWS && lm_csv_next(&records)) {
    row seen = result->rows[result->count++] = describe_row(&records, c_locale);
    result->numbers += seen.numbers;
    result->has_comma |= seen.has_comma;
    result->cells += seen.count;
  }
  result->no_memory = records.no_memory;
}

static bool is_better(const survey *other, const survey *best) {
  if (other->numbers != best->numbers) return other->numbers > best->numbers;
  bool splits_nothing = best->cells == best->count;
  return splits_nothing || (best->numbers == 0 && other->cells > best->cells);
}

/* The separator that yields the most numbers. The comma comes last, since "x;1,5" yields as many
 * with it; and where it is known to be the decimal mark, only numbers in quotes can be split by it.
 */
static void survey_best(lm_csv_place from, char decimal, locale_t c_locale, survey *best) {
  take_survey(from, ';', c_locale, best);
  for (const char *separator = "\t|,"; *separator && !best->no_memory; separator++) {
    survey other;
    take_survey(from, *separator, c_locale, &other);
    if (other.no_memory) *best = other;
    if (*separator == decimal && best->numbers > 0 && !other.has_comma) continue;
    if (is_better(&other, best)) *best = other;
  }
}

/* Excel's first line "sep=;", which may be in quotes. Gives 0 if there is none. */
static char declared_separator(const char *text) {
  text += *text == '"';
  if (strncasecmp(text, "sep=", 4) != 0 || strchr("\r\n\"", text[4])) return 0;
  return text[4];
}

static int64_t filled(const row *seen) { return seen->numbers + seen->texts; }

/* Programs that quote the names and not the numbers tell the header that way. */
static bool is_quoted_header(const survey *table, int index) {
  const row *seen = &table->rows[index];
  return index + 1 < table->count && seen->quotes >= 2 * seen->count && !seen->has_comma &&
         filled(seen) > 0 && seen[1].quotes == 0 && seen[1].texts == 0 &&
         seen[1].count == seen->count;
}

/* A title is a lone text above wider rows, or any text above a row of more names. */
static bool is_title(const survey *table, int index) {
  const row *seen = &table->rows[index];
  if (!seen->starts_with_text || is_quoted_header(table, index)) return false;
  for (const row *below = seen + 1; below < table->rows + table->count; below++) {
    if (filled(below) > filled(seen) && (seen->used == 1 || below->numbers == 0)) return true;
    if (!below->starts_with_text) break;
  }
  return false;
}

static lm_status skip_titles(lm_file *file, const survey *table, bool may_be_decimal, int *first) {
  while (is_title(table, *first)) ++*first;
  const row *below = &table->rows[*first];
  if (*first == 0 || !may_be_decimal || below[-1].count > 1 || below->count != 2 ||
      below->texts > 0)
    return LM_OK;
  file->line = below[-1].start.line;
  return lm_bad_file(file,
                     "one name stands above two numbers; pass decimal = \",\" if the commas are "
                     "decimal marks, or skip = %" PRId64 " if this line is a title",
                     file->line);
}

static lm_status detect_header(lm_file *file, const survey *table, int first, bool *has_header) {
  const row *seen = &table->rows[first];
  *has_header = seen->texts > 0 || is_quoted_header(table, first);
  if (seen->texts == 0 || seen->numbers == 0 || is_quoted_header(table, first)) return LM_OK;
  file->line = seen->start.line;
  return lm_bad_file(file,
                     "the first row has both text and numbers; pass header = true if it names the "
                     "columns, skip = %" PRId64 " if it is a title, or header = false and "
                     "columns = {...} to leave out columns of text",
                     file->line);
}

lm_status lm_csv_find_layout(lm_file *file, const char *text, const lm_table_options *options,
                             locale_t c_locale, lm_csv_layout *layout) {
  lm_csv_place from = {text, 1};
  char declared = declared_separator(text), separator = options->separator;
  while (*from.at && from.line <= lm_max(options->skip, declared != 0))
    from = lm_csv_next_line(from);
  if (!separator) separator = declared;
  if (!separator) separator = file->separator == '\t' ? '\t' : 0;
  survey table;
  if (separator)
    take_survey(from, separator, c_locale, &table);
  else
    survey_best(from, options->decimal, c_locale, &table);
  if (table.no_memory) return lm_no_host_memory(file->context);
  *layout = (lm_csv_layout){table.separator, !separator && table.separator == ',',
                            options->header == LM_HEADER_PRESENT, from};
  if (table.count == 0) return LM_OK;
  int first = 0;
  LM_TRY(skip_titles(file, &table, layout->guessed_comma && !options->decimal, &first));
  layout->start = table.rows[first].start;
  if (options->header != LM_HEADER_UNKNOWN) return LM_OK;
  return detect_header(file, &table, first, &layout->has_header);
}
