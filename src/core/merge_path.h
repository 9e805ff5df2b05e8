/* Cuts the merge of several patterns into parts of equal work, for the host and for kernels.
 *
 * The work before a place (line, index) is the number of entries before it, plus one for each line
 * end, summed over the patterns. So long lines are cut within, and empty ones count too. */
#pragma once

#include "core/commands/sparse_broadcast.h"

/* A cut may fall short of its target by this much, which spares most searches within a line. It is
 * at least twice the number of patterns. */
#define LM_CUT_SLACK 64

#ifdef __CUDACC_RTC__
#define LM_CUT_PATTERNS PATTERNS
#else
#define LM_CUT_PATTERNS LM_MAX_INPUTS
_Static_assert(LM_CUT_SLACK >= 2 * LM_CUT_PATTERNS, "a search within a line must end");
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

/* Moves each `at` to the first entry before `end` whose index is at least `index`. The searches go
 * in step, so that their loads overlap. */
LM_INLINE void lm_skip_to_index(const lm_pattern_lines patterns[], int count, int32_t index,
                                int32_t at[], const int32_t end[]) {
  int32_t left[LM_CUT_PATTERNS], probes[LM_CUT_PATTERNS];
  for (int p = 0; p < count; p++) left[p] = end[p] - at[p];
  for (int32_t any = 1; any;) {
    any = 0;
    for (int p = 0; p < count; p++)
      probes[p] = left[p] > 0 ? patterns[p].indices[at[p] + (left[p] >> 1)] : index;
    for (int p = 0; p < count; p++) {
      int32_t half = left[p] >> 1;
      at[p] += probes[p] < index ? half + 1 : 0;
      left[p] = probes[p] < index ? left[p] - half - 1 : half;
      any |= left[p];
    }
  }
}

/* Moves a cut from the start of its line by about `work`, which is less than the line has. */
LM_INLINE void lm_cut_within_line(const lm_pattern_lines patterns[], int count, int32_t width,
                                  int64_t work, lm_cut *cut) {
  int32_t end[LM_CUT_PATTERNS], at[LM_CUT_PATTERNS];
  for (int p = 0; p < count; p++) end[p] = patterns[p].starts[cut->line + 1];
  for (int32_t low = 0, high = width; work > LM_CUT_SLACK;) {
    int32_t middle = low + (high - low) / 2;
    int64_t passed = 0;
    for (int p = 0; p < count; p++) at[p] = cut->entries[p];
    lm_skip_to_index(patterns, count, middle, at, end);
    for (int p = 0; p < count; p++) passed += at[p] - cut->entries[p];
    if (passed <= work) {
      for (int p = 0; p < count; p++) cut->entries[p] = at[p];
      low = middle, work -= passed;
    } else {
      for (int p = 0; p < count; p++) end[p] = at[p];
      high = middle;
    }
  }
}

/* A place common to all patterns, with at most `work` before it. */
LM_INLINE void lm_cut_at(const lm_pattern_lines patterns[], int count, int32_t lines, int32_t width,
                         int64_t work, lm_cut *cut) {
  int32_t line = 0;
  for (int32_t left = lines + 1; left > 1; left -= left >> 1)
    if (lm_work_before(patterns, count, line + (left >> 1)) <= work) line += left >> 1;
  cut->line = line;
  for (int p = 0; p < count; p++) cut->entries[p] = patterns[p].starts[line];
  if (line < lines)
    lm_cut_within_line(patterns, count, width, work - lm_work_before(patterns, count, line), cut);
}
