/* A tape over sparse and dense operands. SPARSE_MAP runs it at the entries of one pattern, and
 * SPARSE_MERGE at those of any of several, which makes a new one. */
#pragma once

#include "core/portable.h"

typedef struct lm_pattern_lines {
  const int32_t *starts, *indices;
} lm_pattern_lines;

/* How an operand's element follows from an entry's place. The first four are dense. */
typedef enum lm_entry_access {
  LM_ACCESS_SCALAR,
  LM_ACCESS_BY_LINE,
  LM_ACCESS_BY_INDEX,
  LM_ACCESS_BY_BOTH,
  LM_ACCESS_VALUES, /* of one of the patterns; zero where that has no entry */
  LM_ACCESS_STORED, /* no array: whether any pattern before the last, that of `out`, has the entry
                     */
} lm_entry_access;

typedef struct lm_entry_operand {
  char *data;
  int64_t line_stride, index_stride; /* of a dense one, in elements */
} lm_entry_operand;

/* The last of the `count` sorted numbers from `at` that is at most `value`; else the first. */
LM_INLINE int32_t lm_last_at_most(const int32_t *sorted, int32_t at, int32_t count, int32_t value) {
  while (count > 1) {
    int32_t half = count >> 1;
    at += sorted[at + half] <= value ? half : 0;
    count -= half;
  }
  return at;
}

/* The number of an entry, or -1 if the pattern has none there. */
LM_INLINE int32_t lm_find_entry(const lm_pattern_lines *pattern, int32_t line, int32_t index) {
  int32_t start = pattern->starts[line], count = pattern->starts[line + 1] - start;
  int32_t at = lm_last_at_most(pattern->indices, start, count, index);
  return count > 0 && pattern->indices[at] == index ? at : -1;
}

/* The line of an entry, found from that of an earlier one. It is `last` at most. */
LM_INLINE int32_t lm_line_after(const int32_t *starts, int32_t line, int32_t last, int32_t entry) {
  if (entry < starts[line + 1]) return line;
  if (entry < starts[line + 2]) return line + 1;
  return lm_last_at_most(starts, line + 2, last - line - 1, entry);
}

#ifndef __CUDACC_RTC__
#include "core/command.h"
#include "core/commands/map.h"

/* One for each input, and the one of `out`. */
#define LM_MAX_PATTERNS (LM_MAX_INPUTS + 1)
_Static_assert(2 * LM_MAX_PATTERNS + LM_MAX_MAP_OPERANDS + 2 < LM_MAX_OPERANDS,
               "a command must hold the patterns, the tape's operands and a merge's result");

/* All that code depends on, besides the tape. What is not in use is zero. */
typedef struct lm_entry_layout {
  uint8_t patterns;
  uint8_t walked; /* SPARSE_MAP: the others are searched for each of its entries */
  bool is_crossed[LM_MAX_PATTERNS]; /* SPARSE_MAP: its lines run across the walked pattern's */
  uint8_t access[LM_MAX_MAP_OPERANDS];
  uint8_t pattern_of[LM_MAX_MAP_OPERANDS]; /* for LM_ACCESS_VALUES */
} lm_entry_layout;

/* An output overlaps no other operand, except that values on the walked pattern may be exactly an
 * input. A merge has one output, the values of its result. `base.size` ends with the tape. */
typedef struct lm_sparse_command {
  lm_command base;
  int32_t lines, width;
  int64_t bound;       /* on the entries of the walked pattern, or of all merged ones together */
  bool bound_is_count; /* SPARSE_MAP */
  bool keeps_zeros;    /* SPARSE_MERGE, like the next four */
  int64_t capacity;    /* of the result */
  int32_t *result_starts, *result_indices;
  int64_t *count; /* if not NULL, it gets the count of the result, and nothing else is written */
  lm_entry_layout layout;
  lm_pattern_lines patterns[LM_MAX_PATTERNS];
  lm_entry_operand operands[LM_MAX_MAP_OPERANDS]; /* the tape's inputs, then its outputs */
  lm_formula formula;
} lm_sparse_command;

/* Whether the operand is values in the order of SPARSE_MAP's walk. */
LM_INLINE bool lm_is_walked(const lm_entry_layout *layout, int operand) {
  return layout->access[operand] == LM_ACCESS_VALUES &&
         layout->pattern_of[operand] == layout->walked;
}

/* `coordinate` is LM_ACCESS_BY_LINE or LM_ACCESS_BY_INDEX, here and below. */
LM_INLINE bool lm_has_dense_along(const lm_entry_layout *layout, lm_entry_access coordinate) {
  return memchr(layout->access, coordinate, sizeof layout->access) ||
         memchr(layout->access, LM_ACCESS_BY_BOTH, sizeof layout->access);
}

/* Whether SPARSE_MAP must know that coordinate of each entry. */
LM_INLINE bool lm_walk_needs(const lm_entry_layout *layout, lm_entry_access coordinate) {
  return layout->patterns > 1 || lm_has_dense_along(layout, coordinate);
}
#endif
