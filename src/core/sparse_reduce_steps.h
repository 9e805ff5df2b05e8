/* The steps of core/commands/sparse_reduce.h, for CPU loops and for kernels. A file defines
 * LM_PART_TYPE, as for core/reduce_rules.h. The place of a partial result is an entry's number. */
#pragma once

#include "core/commands/sparse_reduce.h"
#include "core/reduce_rules.h"

LM_INLINE lm_partial lm_element_term(lm_rule rule, lm_element element, int64_t place) {
  lm_tolerance unused = {0, 0, false};
  return lm_term(rule, element, element, place, unused);
}

LM_INLINE lm_partial *lm_node(const lm_sparse_reduce_operands *on, int level, int32_t node) {
  return (lm_partial *)(on->nodes + ((int64_t)on->level_starts[level] + node) * LM_NODE_BYTES);
}

LM_INLINE lm_partial lm_merge_nodes(lm_rule rule, const lm_sparse_reduce_operands *on,
                                    lm_partial total, int level, int32_t first, int32_t end) {
  if (level > 0)
    for (int32_t at = first; at < end; at++) total = lm_merge(rule, total, *lm_node(on, level, at));
  else
    for (int32_t at = first; at < end; at++)
      total = lm_merge(rule, total,
                       lm_element_term(rule, lm_element_load(on->dtype, on->values, at), at));
  return total;
}

LM_INLINE void lm_build_node(lm_rule rule, const lm_sparse_reduce_operands *on, int32_t node,
                             int32_t *line) {
  const lm_pattern_view *pattern = &on->pattern;
  int32_t first = node << on->level * LM_FAN_BITS, end = (node + 1) << on->level * LM_FAN_BITS;
  if (end > pattern->starts[pattern->lines]) return;
  if (!on->whole) *line = lm_line_of(pattern, first, *line);
  if (!on->whole && end > pattern->starts[*line + 1]) return;
  *lm_node(on, on->level, node) =
      lm_merge_nodes(rule, on, lm_start(rule), on->level - 1, node * LM_FAN, (node + 1) * LM_FAN);
}

LM_INLINE lm_partial lm_merge_entries(lm_rule rule, const lm_sparse_reduce_operands *on,
                                      int32_t first, int32_t end) {
  lm_partial total = lm_start(rule);
  for (int level = 0; first < end; level++) {
    int32_t upper_first = (int32_t)lm_ceil_div(first, LM_FAN);
    int32_t upper_end = end / LM_FAN;
    if (upper_first >= upper_end) return lm_merge_nodes(rule, on, total, level, first, end);
    total = lm_merge_nodes(rule, on, total, level, first, upper_first * LM_FAN);
    total = lm_merge_nodes(rule, on, total, level, upper_end * LM_FAN, end);
    first = upper_first, end = upper_end;
  }
  return total;
}

/* Where an entry lies among the elements that are reduced with it. */
LM_INLINE int64_t lm_place_of(const lm_sparse_reduce_operands *on, int32_t entry) {
  int64_t line = on->whole ? lm_line_of(&on->pattern, entry, 0) : 0;
  return line * on->pattern.width + on->pattern.indices[entry];
}

/* The first place that none of these entries has. Places rise, so those before it are 0, 1, ... */
LM_INLINE int64_t lm_first_gap(const lm_sparse_reduce_operands *on, int32_t first, int32_t end) {
  int32_t low = first;
  while (low < end) {
    int32_t middle = low + (end - low) / 2;
    if (lm_place_of(on, middle) > middle - first)
      end = middle;
    else
      low = middle + 1;
  }
  return low - first;
}

/* One zero stands for all that are not stored: a second would change no reduction. */
LM_INLINE void lm_reduce_line(lm_rule rule, const lm_sparse_reduce_operands *on, int32_t line) {
  const lm_pattern_view *pattern = &on->pattern;
  int32_t first = pattern->starts[line],
          end = pattern->starts[on->whole ? pattern->lines : line + 1];
  int64_t elements = (int64_t)pattern->width * (on->whole ? pattern->lines : 1);
  bool has_place = lm_reduction_has_place(rule.reduction);
  lm_partial total = lm_merge_entries(rule, on, first, end);
  if (has_place && first < end) total.place = lm_place_of(on, (int32_t)total.place);
  if (end - first < elements) {
    lm_element zero = {0, 0};
    int64_t gap = has_place ? lm_first_gap(on, first, end) : 0;
    total = lm_merge(rule, total, lm_element_term(rule, zero, gap));
  }
  lm_finish(rule, total, elements, on->out_dtype, on->out, line);
}

/* A thread takes its steps in rising order, and carries `line`, 0 at first, between them. */
LM_INLINE void lm_sparse_reduce_step(lm_rule rule, const lm_sparse_reduce_operands *on,
                                     int64_t step, int32_t *line) {
  if (on->level > 0)
    lm_build_node(rule, on, (int32_t)step, line);
  else
    lm_reduce_line(rule, on, (int32_t)step);
}
