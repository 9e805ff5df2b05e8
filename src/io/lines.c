#include "io/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = LM_LINES_BUFFER_BYTES };

static lm_status source_failure(const lm_lines *lines, int code) {
  if (code == Z_MEM_ERROR) return lm_no_host_memory(lines->file->context);
  if (code == Z_ERRNO) return lm_system_failure(lines->file);
  return lm_bad_file(lines->file, "the gzip data is %s",
                     code == Z_BUF_ERROR ? "truncated" : "damaged");
}

/* Moves the unfinished line to the front, and reads more behind it. */
static lm_status refill(lm_lines *lines) {
  int kept = (int)(lines->end - lines->next), code = Z_OK;
  if (kept == BUFFER_BYTES) return lm_bad_file(lines->file, "the line is longer than 1 MiB");
  memmove(lines->buffer, lines->next, (size_t)kept);
  int count = gzread(lines->source, lines->buffer + kept, (unsigned)(BUFFER_BYTES - kept));
  gzerror(lines->source, &code);
  if (code != Z_OK || count < 0) return source_failure(lines, code);
  lines->drained = count == 0;
  lines->refills++;
  lines->next = lines->buffer;
  lines->end = lines->buffer + kept + count;
  *lines->end = 0;
  return LM_OK;
}

lm_status lm_lines_open(lm_lines *lines, lm_file *file) {
  *lines = (lm_lines){.file = file};
  int descriptor = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) return lm_system_failure(file);
  lines->source = gzdopen(descriptor, "rb");
  if (!lines->source) close(descriptor);
  lines->c_locale = newlocale(LC_ALL_MASK, "C", NULL);
  lines->buffer = lines->next = lines->end = malloc(BUFFER_BYTES + 1);
  if (!lines->source || !lines->c_locale || !lines->buffer) return lm_no_host_memory(file->context);
  LM_TRY(refill(lines));
  if (strncmp(lines->next, "\xef\xbb\xbf", 3) == 0) lines->next += 3;
  return LM_OK;
}

void lm_lines_close(lm_lines *lines) {
  if (lines->source) gzclose(lines->source);
  if (lines->c_locale) freelocale(lines->c_locale);
  free(lines->buffer);
  *lines = (lm_lines){0};
}

lm_status lm_lines_next(lm_lines *lines, char **line) {
  lines->file->line++;
  char *stop = lines->next + strcspn(lines->next, "\r\n");
  /* A line's end is known only with the byte after it, which may be the LF of a CRLF. */
  while (!lines->drained && lines->end - stop < 2) {
    LM_TRY(refill(lines));
    stop = lines->next + strcspn(lines->next, "\r\n");
  }
  if (*stop == 0 && stop < lines->end)
    return lm_bad_file(lines->file,
                       "a zero byte: the file is binary or UTF-16, not ASCII or UTF-8");
  *line = lines->next < lines->end ? lines->next : NULL;
  if (!*line) lines->file->line--;
  lines->next = stop + (*stop == 0 ? 0 : *stop == '\r' && stop[1] == '\n' ? 2 : 1);
  *stop = 0;
  return LM_OK;
}

double lm_lines_most_bytes(const lm_lines *lines) {
  return (double)lines->file->bytes * (gzdirect(lines->source) ? 1 : LM_MOST_DEFLATION);
}

lm_status lm_lines_real(const lm_lines *lines, char *word, double *value) {
  char *end = NULL;
  errno = 0;
  *value = strtod_l(word, &end, lines->c_locale);
  if (*end == 'D' || *end == 'd') {
    char *exponent = end, letter = *end;
    *exponent = 'e';
    *value = strtod_l(word, &end, lines->c_locale);
    *exponent = letter;
  }
  if (*end || end == word)
    return lm_bad_file(lines->file, "'%.40s' is not a number%s", word,
                       *end == ',' ? "; the decimal mark must be a point" : "");
  if (errno == ERANGE && isinf(*value))
    return lm_bad_file(lines->file, "%.40s is too large for f64", word);
  return LM_OK;
}

lm_status lm_lines_integer(const lm_lines *lines, const char *word, const char *name,
                           int64_t *value) {
  char *end = NULL;
  errno = 0;
  *value = strtoll_l(word, &end, 10, lines->c_locale);
  if (*end || end == word)
    return lm_bad_file(lines->file, "%s must be an integer, not '%.40s'", name, word);
  if (errno == ERANGE) return lm_bad_file(lines->file, "%s %.40s is too large for i64", name, word);
  return LM_OK;
}
