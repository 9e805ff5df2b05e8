/* The lines of a text file, plain or gzipped, and the numbers in them. */
#pragma once

#include "io/formats.h"

#include <locale.h>
#include <zlib.h>

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { LM_LINES_BUFFER_BYTES = 256 }; /* so that small inputs refill it */
#else
enum { LM_LINES_BUFFER_BYTES = 1 << 20 };
#endif

typedef struct lm_lines {
  lm_file *file;
  gzFile source;
  locale_t c_locale;
  char *buffer, *next, *end; /* next to end is what has not been handed out */
  bool drained;              /* the source has no more */
  int64_t refills;
} lm_lines;

/* Close a zeroed or failed one too. */
lm_status lm_lines_open(lm_lines *lines, lm_file *file);
void lm_lines_close(lm_lines *lines);

/* The next line, without its LF, CRLF or CR and any byte-order mark; NULL at the end. The caller
 * may change it, and it lasts until the next call. Counts `file->line`. */
lm_status lm_lines_next(lm_lines *lines, char **line);

/* No file of this size holds more bytes of text. */
double lm_lines_most_bytes(const lm_lines *lines);

/* A whole word as a number, whatever the process's locale. Fortran's 1.5D3 is a number too. */
lm_status lm_lines_real(const lm_lines *lines, char *word, double *value);
/* `name` says what the word is, for messages. */
lm_status lm_lines_integer(const lm_lines *lines, const char *word, const char *name,
                           int64_t *value);
