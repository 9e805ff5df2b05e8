/* Arrays and sparse matrices in files, whose format goes by the extension. */
#pragma once

#include "core/sparse.h"

/* A column by its name, or else by its number from 1. */
typedef struct lm_column {
  const char *name;
  int64_t number;
} lm_column;

/* Of CSV and TSV files. Zeros leave the choice to the file. */
typedef struct lm_table_options {
  char separator, decimal;
  bool spaced; /* plain spaces may group digits */
  enum { LM_HEADER_UNKNOWN, LM_HEADER_PRESENT, LM_HEADER_ABSENT } header;
  int64_t skip;
  const lm_column *columns; /* those to read, or the names to write; NULL or at least one */
  int64_t column_count;
} lm_table_options;

typedef struct lm_load_options {
  lm_device *device;
  lm_dtype dtype;    /* LM_DTYPES for the file's own */
  bool dense;        /* a sparse file may become a dense array */
  lm_format format;  /* of a sparse result */
  bool format_given; /* else a file that has a format keeps it */
  lm_table_options table;
  double max_bytes; /* for what a sparse file leaves out; 0 for a limit that goes by its size */
} lm_load_options;

typedef struct lm_archive_member {
  const char *name;
  lm_array array;
} lm_archive_member;

/* The arrays of a .npz file. One that was loaded owns its list, names and arrays. */
typedef struct lm_archive {
  lm_archive_member *members;
  int64_t count;
  bool compressed; /* when it is saved */
} lm_archive;

void lm_archive_release(lm_archive *archive);

/* All are zeroed, and the file decides which are filled. */
typedef struct lm_loaded {
  lm_array *dense;
  lm_sparse *sparse;
  lm_array *names; /* a table's header: bytes on the CPU, with a zero after each name */
  lm_archive *archive;
} lm_loaded;

/* Whether the name is that of a CSV or TSV file. */
bool lm_is_table_path(const char *path);
/* Whether it is that of a .npz file. */
bool lm_is_archive_path(const char *path);

lm_status lm_load(const char *path, const lm_load_options *options, lm_loaded result);

/* Replaces the file in one step, or leaves it as it was. The first takes no .npz file, and the last
 * no other. */
lm_status lm_save(const char *path, const lm_array *array, const lm_table_options *table);
lm_status lm_save_sparse(const char *path, lm_sparse *matrix, bool compressed);
lm_status lm_save_archive(lm_context *context, const char *path, const lm_archive *archive);
