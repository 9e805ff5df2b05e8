/* Cuts the merge of several patterns into parts of equal work, for the host and for kernels.
 *
 * The work before a place (line, index) is the number of entries before it, plus one for each line
 * end, summed over the patterns. So long lines are cut within, and empty ones count too. */
#pragma once

#include "core/commands/sparse_broadcast.h"

/* A cut may fall short of its target by this much, which spares most searches within a line. It is
 * at least the number of patterns. */
#define LM_CUT_SLACK 64

#define LM_NO_INDEX 0x7fffffff /* above every index */

#ifdef __CUDACC_RTC__
#define LM_CUT_PATTERNS PATTERNS
#else
#define LM_CUT_PATTERNS LM_MAX_INPUTS
_Static_assert(LM_CUT_SLACK >= LM_CUT_PATTERNS, "a cut within a line leaves room for twins");
#endif

typedef struct lm_cut {
  int32_t line;                     /* the number of lines once all the work is done */
  int32_t entries[LM_CUT_PATTERNS]; /* each pattern's first one after the cut */
} lm_cut;

LM_INLINE int64_t lm_work_before(const lm_pattern_lines patterns[], int count, int32_t line) {
  int64_t work = (int64_t)count * line;
  for (int p = 0; p < count; p++) work += patterns[p].starts[line];
  return work;
}

/* --- Passing the least entries of one line, in the order of index and then pattern ---
 *
 * Each pattern's entries are those from `at` up to `end`. */

/* Passes `step` entries of the pattern in which they end lowest, and gives the last one's index.
 * They are among the least count * (step - 1) + 1 of all, and there must be as many. */
LM_INLINE int32_t lm_pass_lowest(const int32_t *const indices[], int count, int32_t step,
                                 int32_t at[], const int32_t end[]) {
  int32_t lowest = LM_NO_INDEX;
  int chosen = 0;
  for (int p = 0; p < count; p++) {
    int32_t index = step <= end[p] - at[p] ? indices[p][at[p] + step - 1] : LM_NO_INDEX;
    if (index < lowest) lowest = index, chosen = p;
  }
  for (int p = 0; p < count; p++) at[p] += p == chosen ? step : 0;
  return lowest;
}

/* Passes what is left of the entries at the highest index passed, which must not be parted. */
LM_INLINE void lm_pass_twins(const int32_t *const indices[], int count, int32_t index, int32_t at[],
                             const int32_t end[]) {
  for (int p = 0; p < count; p++) at[p] += at[p] < end[p] && indices[p][at[p]] == index;
}

/* Moves a cut from the start of its line by about `work`, which is less than the line has. */
LM_INLINE void lm_cut_within_line(const lm_pattern_lines patterns[], int count, int64_t work,
                                  lm_cut *cut) {
  const int32_t *indices[LM_CUT_PATTERNS];
  int32_t end[LM_CUT_PATTERNS], highest = -1;
  for (int p = 0; p < count; p++)
    indices[p] = patterns[p].indices, end[p] = patterns[p].starts[cut->line + 1];
  for (int64_t left = work - count; left > 0;) {
    int32_t step = (int32_t)lm_ceil_div(left, count);
    highest = (int32_t)lm_max(highest, lm_pass_lowest(indices, count, step, cut->entries, end));
    left -= step;
  }
  lm_pass_twins(indices, count, highest, cut->entries, end);
}

/* A place common to all patterns, with at most `work` before it. */
LM_INLINE void lm_cut_at(const lm_pattern_lines patterns[], int count, int32_t lines, int64_t work,
                         lm_cut *cut) {
  int32_t line = 0;
  for (int32_t left = lines + 1; left > 1; left -= left >> 1)
    if (lm_work_before(patterns, count, line + (left >> 1)) <= work) line += left >> 1;
  cut->line = line;
  for (int p = 0; p < count; p++) cut->entries[p] = patterns[p].starts[line];
  work -= lm_work_before(patterns, count, line);
  if (line < lines && work > LM_CUT_SLACK) lm_cut_within_line(patterns, count, work, cut);
}
