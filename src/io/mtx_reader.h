/* A Matrix Market file as a header and a stream of entries. */
#pragma once

#include "io/mtx_ahead.h"

typedef struct lm_mtx_reader {
  lm_mtx_header header;
  lm_lines lines;
  lm_mtx_ahead ahead;
  int64_t read;        /* stored entries so far */
  int64_t row, column; /* where an array file's next entry goes */
  int triangle;        /* the sign of row - column in the entries off the diagonal so far */
  bool mirror_is_next;
  lm_mtx_entry mirror;
} lm_mtx_reader;

/* Reads the header, and checks that the file is long enough for it. Close a failed reader too. */
lm_status lm_mtx_open(lm_mtx_reader *reader, lm_file *file);
void lm_mtx_close(lm_mtx_reader *reader);

/* The next entry of the whole matrix: a stored one, or its image under the symmetry. Places may
 * repeat in a coordinate file. `found` is false at the end. */
lm_status lm_mtx_next(lm_mtx_reader *reader, lm_mtx_entry *entry, bool *found);
