/* What the formats share. Each is one row of the table in files.c. */
#pragma once

#include "io/files.h"

#include <errno.h>
#include <stdio.h>

/* A regular file that is being read or written. */
typedef struct lm_file {
  lm_context *context;
  const char *path;
  FILE *stream;
  int64_t bytes;                 /* its size when it was opened for reading */
  bool gzipped;                  /* what is written */
  int64_t line;                  /* the current line of a text file, from 1; else 0 */
  char separator;                /* of a table, as its extension has it */
  const lm_table_options *table; /* of one that is written */
} lm_file;

/* Opens `path` for reading, and sets `stream` and `bytes`. */
lm_status lm_file_open(lm_file *file);

/* Sets the message "path:line: cause". */
void lm_set_file_message(const lm_file *file, const char *message, ...) LM_PRINTF(2, 3);
#define lm_bad_file(file, ...) (lm_set_file_message(file, __VA_ARGS__), LM_ERROR_FILE)
/* The same after a call of the system, with errno for the cause. */
#define lm_system_failure(file) lm_bad_file(file, "%s", strerror(errno))

/* No deflated stream expands more. */
enum { LM_MOST_DEFLATION = 1032 };

/* The type of the result for a file that holds `stored`. Refuses to drop imaginary parts. */
lm_status lm_loaded_dtype(const lm_file *file, const lm_load_options *options, lm_dtype stored,
                          lm_dtype *dtype);

/* A sparse file does not hold the zeros of a dense result, or the pointers of empty lines, so its
 * size does not bound them. This does. */
lm_status lm_require_modest_shape(const lm_file *file, const lm_load_options *options,
                                  const lm_shape *shape, lm_dtype dtype, lm_format lines);

lm_status lm_npy_load(lm_file *file, const lm_load_options *options, lm_array *result);
lm_status lm_npy_save(lm_file *file, const lm_array *array);
lm_status lm_npz_load(lm_file *file, const lm_load_options *options, lm_loaded result);
lm_status lm_csv_load(lm_file *file, const lm_load_options *options, lm_loaded result);
lm_status lm_csv_save(lm_file *file, const lm_array *array);
lm_status lm_mtx_load(lm_file *file, const lm_load_options *options, lm_loaded result);
lm_status lm_mtx_save(lm_file *file, const lm_array *array);
lm_status lm_mtx_save_sparse(lm_file *file, lm_sparse *matrix);
