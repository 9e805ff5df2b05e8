#include "io/mtx_ahead.h"

#include "io/decimal.h"

#include <stdlib.h>

enum { SHORTEST_LINE = 2, THREADED_BYTES = 1 << 17 };

/* Only the pages that entries reach are ever touched. */
lm_status lm_mtx_ahead_open(lm_mtx_ahead *ahead, lm_context *context) {
  *ahead = (lm_mtx_ahead){.next_part = LM_MTX_PARTS};
  ahead->room = malloc(LM_LINES_BUFFER_BYTES / SHORTEST_LINE * sizeof *ahead->room);
  return ahead->room ? LM_OK : lm_no_host_memory(context);
}

void lm_mtx_ahead_close(lm_mtx_ahead *ahead) {
  free(ahead->room);
  *ahead = (lm_mtx_ahead){0};
}

/* True if there were any. */
static bool skip_blanks(const char **at) {
  const char *start = *at;
  while (**at == ' ' || **at == '\t') ++*at;
  return *at > start;
}

static bool scan_index(const char **at, int64_t extent, int64_t *index) {
  return lm_scan_integer(at, index) && --*index >= 0 && *index < extent;
}

static bool scan_value(const char **at, lm_mtx_field field, locale_t locale, lm_mtx_entry *entry) {
  if (field == LM_MTX_INTEGER) return lm_scan_integer(at, &entry->integer);
  if (!lm_scan_real(at, locale, &entry->re)) return false;
  return field == LM_MTX_REAL || (skip_blanks(at) && lm_scan_real(at, locale, &entry->im));
}

static bool scan_line(const char **at, const lm_mtx_header *header, locale_t locale,
                      lm_mtx_entry *entry) {
  bool has_value = header->field != LM_MTX_PATTERN;
  *entry = (lm_mtx_entry){.re = !has_value};
  skip_blanks(at);
  if (header->coordinate &&
      !(scan_index(at, header->rows, &entry->row) && skip_blanks(at) &&
        scan_index(at, header->columns, &entry->column) && (skip_blanks(at) || !has_value)))
    return false;
  if (has_value && !scan_value(at, header->field, locale, entry)) return false;
  skip_blanks(at);
  *at += **at == '\r';
  return *(*at)++ == '\n';
}

static void scan_part(lm_mtx_part *part, const lm_mtx_header *header, locale_t locale) {
  const char *at = part->start, *stop = at;
  int64_t count = 0;
  for (lm_mtx_entry entry; at < part->end && scan_line(&at, header, locale, &entry); stop = at)
    part->entries[count++] = entry;
  part->count = count;
  part->stop = part->start + (stop - part->start);
}

static void scan_buffer(lm_mtx_ahead *ahead, const lm_lines *lines, const lm_mtx_header *header) {
  char *start = lines->next;
  int64_t bytes = lines->end - start;
  for (int i = 0; i < LM_MTX_PARTS; i++) {
    const char *limit = lines->next + bytes * (i + 1) / LM_MTX_PARTS;
    char *last_break = memrchr(start, '\n', (size_t)(limit - start));
    ahead->parts[i] = (lm_mtx_part){start, start, last_break ? last_break + 1 : start,
                                    ahead->room + (start - lines->next) / SHORTEST_LINE};
    start = ahead->parts[i].end;
  }
#pragma omp parallel for schedule(dynamic) if (bytes >= THREADED_BYTES)
  for (int i = 0; i < LM_MTX_PARTS; i++) scan_part(&ahead->parts[i], header, lines->c_locale);
  ahead->next_part = 0;
  ahead->refills = lines->refills;
}

bool lm_mtx_ahead_advance(lm_mtx_ahead *ahead, lm_lines *lines, const lm_mtx_header *header) {
  if (ahead->refills != lines->refills) scan_buffer(ahead, lines, header);
  while (ahead->next_part < LM_MTX_PARTS) {
    const lm_mtx_part *part = &ahead->parts[ahead->next_part];
    ahead->next_part = part->stop == part->end ? ahead->next_part + 1 : LM_MTX_PARTS;
    ahead->next = part->entries;
    ahead->end = part->entries + part->count;
    lines->next = part->stop;
    if (part->count > 0) return true;
  }
  return false;
}
