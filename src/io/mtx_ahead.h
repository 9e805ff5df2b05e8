/* Parses the entries in a buffer of text ahead of the reader, on several threads.
 *
 * It takes only lines that are plainly right. From the first other one to the end of the buffer the
 * reader goes on by itself, so that it alone decides what is an error.
 */
#pragma once

#include "io/lines.h"
#include "io/mtx_header.h"

enum { LM_MTX_PARTS = 32 };

/* Whole lines, from `start` to `end`, of which those before `stop` gave `count` entries. */
typedef struct lm_mtx_part {
  char *start, *stop, *end;
  lm_mtx_entry *entries;
  int64_t count;
} lm_mtx_part;

typedef struct lm_mtx_ahead {
  lm_mtx_entry *room;
  lm_mtx_part parts[LM_MTX_PARTS];
  int next_part;
  const lm_mtx_entry *next, *end; /* what is left of the current part */
  int64_t refills;                /* of the lines, when they were last parsed */
} lm_mtx_ahead;

/* Close a zeroed or failed one too. */
lm_status lm_mtx_ahead_open(lm_mtx_ahead *ahead, lm_context *context);
void lm_mtx_ahead_close(lm_mtx_ahead *ahead);

/* Moves to the next part that has entries, and moves the lines past them. False if there is none.
 */
bool lm_mtx_ahead_advance(lm_mtx_ahead *ahead, lm_lines *lines, const lm_mtx_header *header);

/* The next line's entry, with no place in an array file. False if the reader must read the line. */
LM_INLINE bool lm_mtx_ahead_next(lm_mtx_ahead *ahead, lm_lines *lines, const lm_mtx_header *header,
                                 lm_mtx_entry *entry) {
  if (ahead->next == ahead->end && !lm_mtx_ahead_advance(ahead, lines, header)) return false;
  *entry = *ahead->next++;
  lines->file->line++;
  return true;
}
