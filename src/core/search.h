/* Searches in the rising arrays of a sparse pattern, for CPU loops and for kernels. */
#pragma once

#include "core/portable.h"

/* A pattern as a command sees it; core/sparse.h has the rules. */
typedef struct lm_pattern_view {
  const int32_t *starts, *indices;
  int32_t lines, width;
} lm_pattern_view;

/* The first place from `low` up to `end` that holds more than `value`, or else `end`. */
LM_INLINE int32_t lm_first_above(const int32_t *rising, int32_t low, int32_t end, int32_t value) {
  while (low < end) {
    int32_t middle = low + (end - low) / 2;
    if (rising[middle] > value)
      end = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* The same, and quick if that place is at or soon after `low`. */
LM_INLINE int32_t lm_next_above(const int32_t *rising, int32_t low, int32_t end, int32_t value) {
  enum { NEXT = 2, SOON = 64 };
  if (low == end || rising[low] > value) return low;
  if (end - low > NEXT && rising[low + NEXT] > value)
    end = low + NEXT;
  else if (end - low > SOON && rising[low + SOON] > value)
    end = low + SOON;
  return lm_first_above(rising, low + 1, end, value);
}

/* The line of an entry, given a line that is not after it. */
LM_INLINE int32_t lm_line_of(const lm_pattern_view *pattern, int32_t entry, int32_t from_line) {
  return lm_next_above(pattern->starts + 1, from_line, pattern->lines, entry);
}
