/* A Matrix Market file as a header and a stream of entries. */
#pragma once

#include "io/lines.h"

typedef enum lm_mtx_field {
  LM_MTX_REAL,
  LM_MTX_COMPLEX,
  LM_MTX_INTEGER,
  LM_MTX_PATTERN
} lm_mtx_field;

typedef enum lm_mtx_symmetry {
  LM_MTX_GENERAL,
  LM_MTX_SYMMETRIC,
  LM_MTX_SKEW,
  LM_MTX_HERMITIAN
} lm_mtx_symmetry;

typedef struct lm_mtx_header {
  bool coordinate; /* else every element is listed, column by column */
  lm_mtx_field field;
  lm_mtx_symmetry symmetry;
  lm_dtype dtype; /* f64, c128 or i64 */
  int64_t rows, columns;
  int64_t stored; /* the entries in the file; with their mirror images, at most twice as many */
} lm_mtx_header;

typedef struct lm_mtx_entry {
  int64_t row, column; /* from 0, and inside the matrix */
  double re, im;       /* a pattern's entries are 1 */
  int64_t integer;     /* the value instead, in an integer file */
} lm_mtx_entry;

typedef struct lm_mtx_reader {
  lm_mtx_header header;
  lm_lines lines;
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
