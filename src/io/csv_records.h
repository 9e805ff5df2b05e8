/* The rows of CSV text that is in memory, split into cells by libcsv. */
#pragma once

#include "core/portable.h"

#include <csv.h>

/* A place in the text, and the line that it is on. */
typedef struct lm_csv_place {
  const char *at;
  int64_t line;
} lm_csv_place;

typedef struct lm_csv_records {
  struct csv_parser parser;
  lm_csv_place next;
  bool unclosed, no_memory; /* why the text ended early */

  /* The current row. */
  lm_csv_place start;
  int64_t count, used; /* its cells; and those up to the last that is not empty */
  char *cells;         /* each ends in a zero byte, and the next follows */
  size_t length, capacity;
  bool complete;
} lm_csv_records;

/* The text ends in a zero byte. */
void lm_csv_open(lm_csv_records *records, lm_csv_place from, char separator);
void lm_csv_close(lm_csv_records *records);
#define LM_SCOPED_RECORDS __attribute__((cleanup(lm_csv_close)))

/* Moves to the next row that is not empty. False at the end. */
bool lm_csv_next(lm_csv_records *records);

/* The start of the next line. */
lm_csv_place lm_csv_next_line(lm_csv_place place);

/* How many quotation marks the current row has in the text. */
int64_t lm_csv_quotes(const lm_csv_records *records);

LM_INLINE const char *lm_csv_next_cell(const char *cell) { return cell + strlen(cell) + 1; }
