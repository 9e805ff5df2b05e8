/* What a Matrix Market file holds. */
#pragma once

#include "core/dtype.h"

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
