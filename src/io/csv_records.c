#include "io/csv_records.h"

#include <stdlib.h>

/* libcsv grows a cell by this much at a time, and an unclosed quote makes a cell of the file. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { CELL_GROWTH = 64 }; /* large blocks are slow under ASan */
#else
enum { CELL_GROWTH = 1 << 20 };
#endif

void lm_csv_open(lm_csv_records *records, lm_csv_place from, char separator) {
  *records = (lm_csv_records){.next = from};
  csv_init(&records->parser, 0);
  csv_set_delim(&records->parser, (unsigned char)separator);
  csv_set_blk_size(&records->parser, CELL_GROWTH);
}

void lm_csv_close(lm_csv_records *records) {
  csv_free(&records->parser);
  free(records->cells);
}

static void add_cell(void *text, size_t length, void *state) {
  lm_csv_records *records = state;
  if (records->length + length >= records->capacity) {
    size_t capacity = 2 * (records->length + length + 1);
    char *grown = realloc(records->cells, capacity);
    records->no_memory |= !grown;
    if (!grown) return;
    records->cells = grown;
    records->capacity = capacity;
  }
  if (length > 0) memcpy(records->cells + records->length, text, length);
  records->cells[records->length + length] = 0;
  records->length += length + 1;
  records->count++;
  if (length > 0) records->used = records->count;
}

static void end_row(int terminator, void *state) {
  (void)terminator;
  ((lm_csv_records *)state)->complete = true;
}

lm_csv_place lm_csv_next_line(lm_csv_place place) {
  const char *end = place.at + strcspn(place.at, "\r\n");
  return (lm_csv_place){end + (*end == 0                        ? 0
                               : *end == '\r' && end[1] == '\n' ? 2
                                                                : 1),
                        place.line + 1};
}

/* libcsv counts no lines, so it gets one at a time. A quote inside a cell, as in 5", is text, and
 * only one that is never closed is an error. */
static void read_row(lm_csv_records *records) {
  struct csv_parser *parser = &records->parser;
  records->count = records->used = 0;
  records->length = 0;
  records->complete = false;
  records->start = records->next;
  csv_set_opts(parser, CSV_REPALL_NL);
  do {
    const char *line = records->next.at;
    records->next = lm_csv_next_line(records->next);
    size_t length = (size_t)(records->next.at - line);
    records->no_memory |= csv_parse(parser, line, length, add_cell, end_row, records) != length;
  } while (!records->complete && *records->next.at && !records->no_memory);
  if (records->complete) return;
  csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
  records->unclosed = csv_fini(parser, add_cell, end_row, records) != 0;
}

bool lm_csv_next(lm_csv_records *records) {
  while (*records->next.at) {
    read_row(records);
    if (records->unclosed || records->no_memory) return false;
    /* A lone "" is how a table of one column tells an empty cell from an empty line. */
    if (records->used > 0 || records->count == 1) return true;
  }
  return false;
}

int64_t lm_csv_quotes(const lm_csv_records *records) {
  int64_t count = 0;
  for (const char *at = records->start.at; at < records->next.at; at++) count += *at == '"';
  return count;
}
