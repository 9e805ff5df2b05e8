/* The steps of core/commands/sparse_pass.h, for CPU loops and for kernels. The job is a constant,
 * so that lm_sparse_step folds to one case; the type of the values is not.
 *
 * A thread takes its steps in rising order, and carries a `cursor`, 0 at first, that remembers
 * where its last search ended.
 */
#pragma once

#include "core/commands/sparse_pass.h"
#include "core/half.h"

/* --- Values, as bits --- */

typedef struct lm_bits {
  uint64_t low, high;
} lm_bits;

LM_INLINE lm_bits lm_bits_load(const char *array, int size, int64_t at) {
  lm_bits bits = {0, 0};
  if (size == 4)
    bits.low = ((const uint32_t *)array)[at];
  else if (size == 8)
    bits.low = ((const uint64_t *)array)[at];
  else if (size == 2)
    bits.low = ((const uint16_t *)array)[at];
  else if (size == 1)
    bits.low = ((const uint8_t *)array)[at];
  else
    bits = ((const lm_bits *)array)[at];
  return bits;
}

LM_INLINE void lm_bits_store(char *array, int size, int64_t at, lm_bits bits) {
  if (size == 4)
    ((uint32_t *)array)[at] = (uint32_t)bits.low;
  else if (size == 8)
    ((uint64_t *)array)[at] = bits.low;
  else if (size == 2)
    ((uint16_t *)array)[at] = (uint16_t)bits.low;
  else if (size == 1)
    ((uint8_t *)array)[at] = (uint8_t)bits.low;
  else
    ((lm_bits *)array)[at] = bits;
}

LM_INLINE bool lm_bits_are_zero(lm_dtype dtype, lm_bits bits) {
  uint64_t signs = dtype >= LM_F64 ? 1ull << 63 : 0;
  if (dtype == LM_F32 || dtype == LM_C64) signs |= 1u << 31;
  if (dtype == LM_F16 || dtype == LM_BF16) signs = 1u << 15;
  return ((bits.low | bits.high) & ~signs) == 0;
}

/* --- Given indices --- */

/* Counted from 0. The lowest i64 wraps to the highest, which is as far out of range. */
LM_INLINE int64_t lm_given_index(const lm_index_vector *vector, int64_t step, int base) {
  int64_t at = step * vector->stride, index;
  if (vector->dtype == LM_I32)
    index = ((const lm_i32 *)vector->data)[at];
  else if (vector->dtype == LM_I64)
    index = ((const lm_i64 *)vector->data)[at];
  else if (vector->dtype == LM_U32)
    index = ((const lm_u32 *)vector->data)[at];
  else if (vector->dtype == LM_U8)
    index = ((const lm_u8 *)vector->data)[at];
  else
    index = (int64_t)((const lm_i8 *)vector->data)[at];
  return (int64_t)((uint64_t)index - (uint64_t)base);
}

LM_INLINE void lm_read_start(const lm_sparse_operands *on, int64_t line) {
  int64_t start = lm_given_index(&on->given_lines, line, on->base);
  bool fits =
      line == 0 ? start == 0 : start >= lm_given_index(&on->given_lines, line - 1, on->base);
  fits &= line == on->pattern.lines ? start == on->candidates : start <= on->candidates;
  if (!fits) lm_report(&on->reporter, line, LM_FAULT_BAD_POINTER, 0);
  on->out.starts[line] = (int32_t)start;
}

/* The detail is 1 for an index that is in range, but out of order. */
LM_INLINE void lm_check_entry(const lm_sparse_operands *on, int64_t entry, int32_t *cursor) {
  const lm_pattern_view *pattern = &on->pattern;
  *cursor = lm_line_of(pattern, (int32_t)entry, *cursor);
  int32_t index = pattern->indices[entry];
  bool in_range = index >= 0 && index < pattern->width;
  bool first = entry == 0 || entry == pattern->starts[*cursor];
  if (in_range && (first || pattern->indices[entry - 1] < index)) return;
  lm_report(&on->reporter, entry, on->lines_are_columns ? LM_FAULT_BAD_ROW : LM_FAULT_BAD_COLUMN,
            in_range);
}

/* --- Keys --- */

LM_INLINE uint64_t lm_key(const lm_sparse_operands *on, int64_t line, int64_t index) {
  return (uint64_t)line << on->index_bits | (uint64_t)index;
}

LM_INLINE uint64_t lm_triplet_key(const lm_sparse_operands *on, int64_t step) {
  int64_t line = lm_given_index(&on->given_lines, step, on->base);
  int64_t index = lm_given_index(&on->given_indices, step, on->base);
  bool bad_line = line < 0 || line >= on->pattern.lines;
  if (!bad_line && index >= 0 && index < on->pattern.width) return lm_key(on, line, index);
  bool bad_column = bad_line == on->lines_are_columns;
  lm_report(&on->reporter, step, bad_column ? LM_FAULT_BAD_COLUMN : LM_FAULT_BAD_ROW, 0);
  return lm_key(on, on->pattern.lines, 0);
}

LM_INLINE bool lm_is_stored(const lm_sparse_operands *on, int64_t entry) {
  return entry < on->pattern.starts[on->pattern.lines];
}

LM_INLINE uint64_t lm_transposed_key(const lm_sparse_operands *on, int64_t entry, int32_t *cursor) {
  if (!lm_is_stored(on, entry)) return lm_key(on, on->pattern.width, 0);
  *cursor = lm_line_of(&on->pattern, (int32_t)entry, *cursor);
  return lm_key(on, on->pattern.indices[entry], *cursor);
}

/* The keys are distinct, but for those that are left out at the end. */
LM_INLINE void lm_fill_transpose(const lm_sparse_operands *on, int64_t step) {
  if (step < on->candidates)
    on->out.indices[step] = (int32_t)(on->keys[step] & (lm_key(on, 1, 0) - 1));
  if (step > on->pattern.lines) return;
  uint64_t lowest = lm_key(on, step, 0);
  int32_t start = 0;
  for (int32_t end = (int32_t)on->candidates; start < end;) {
    int32_t middle = start + (end - start) / 2;
    if (on->keys[middle] < lowest)
      start = middle + 1;
    else
      end = middle;
  }
  on->out.starts[step] = start;
}

/* --- Sums of duplicates, in their input order --- */

/* Where the keys that equal the one at `first` end. */
LM_INLINE int64_t lm_run_end(const lm_sparse_operands *on, int64_t first) {
  uint64_t key = on->keys[first];
  int64_t last = first, reach = 1;
  for (; last + reach < on->candidates && on->keys[last + reach] == key; reach *= 2) last += reach;
  while ((reach /= 2) > 0)
    if (last + reach < on->candidates && on->keys[last + reach] == key) last += reach;
  return last + 1;
}

LM_INLINE int64_t lm_term_place(const lm_sparse_operands *on, int64_t at) {
  return on->order ? on->order[at] * on->strides[0] : at;
}

/* Sums the terms from `first` up to `end`, which have `parts` components of type t. */
#define LM_DEFINE_RUN_SUM(t, Sum, widen, narrow)                                                   \
  LM_INLINE void lm_run_sum_##t(const lm_sparse_operands *on, int64_t first, int64_t end,          \
                                int64_t entry, int parts) {                                        \
    for (int part = 0; part < parts; part++) {                                                     \
      const lm_##t *terms = (const lm_##t *)on->values + part;                                     \
      Sum sum = widen(terms[lm_term_place(on, first) * parts]);                                    \
      for (int64_t at = first + 1; at < end; at++)                                                 \
        sum += widen(terms[lm_term_place(on, at) * parts]);                                        \
      ((lm_##t *)on->out.values)[entry * parts + part] = narrow(sum);                              \
    }                                                                                              \
  }
LM_DEFINE_RUN_SUM(f16, float, lm_widen_f16, lm_narrow_f16)
LM_DEFINE_RUN_SUM(bf16, float, lm_widen_bf16, lm_narrow_bf16)
LM_DEFINE_RUN_SUM(f32, float, , )
LM_DEFINE_RUN_SUM(f64, double, , )

/* Integers wrap, and booleans give their `or`. */
LM_INLINE void lm_run_sum_whole(const lm_sparse_operands *on, int64_t first, int64_t end,
                                int64_t entry) {
  lm_bits sum = {0, 0};
  for (int64_t at = first; at < end; at++)
    sum.low += lm_bits_load(on->values, on->size, lm_term_place(on, at)).low;
  if (on->dtype == LM_BOOL) sum.low = sum.low != 0;
  lm_bits_store(on->out.values, on->size, entry, sum);
}

LM_INLINE void lm_run_sum(const lm_sparse_operands *on, int64_t first, int64_t entry) {
  int64_t end = lm_run_end(on, first);
  lm_dtype dtype = on->dtype;
  int parts = dtype >= LM_C64 ? 2 : 1;
  if (dtype == LM_F32 || dtype == LM_C64)
    lm_run_sum_f32(on, first, end, entry, parts);
  else if (dtype >= LM_F64)
    lm_run_sum_f64(on, first, end, entry, parts);
  else if (dtype == LM_F16)
    lm_run_sum_f16(on, first, end, entry, 1);
  else if (dtype == LM_BF16)
    lm_run_sum_bf16(on, first, end, entry, 1);
  else
    lm_run_sum_whole(on, first, end, entry);
}

/* --- Candidates --- */

typedef struct lm_candidate {
  bool kept;
  int32_t line, index;
  lm_bits value;
} lm_candidate;

LM_INLINE lm_candidate lm_key_candidate(const lm_sparse_operands *on, int64_t at) {
  uint64_t key = on->keys[at];
  int32_t line = (int32_t)(key >> on->index_bits);
  lm_candidate candidate = {line < on->pattern.lines && (at == 0 || on->keys[at - 1] != key),
                            line,
                            (int32_t)(key ^ lm_key(on, line, 0)),
                            {0, 0}};
  return candidate;
}

LM_INLINE lm_candidate lm_dense_candidate(const lm_sparse_operands *on, int64_t at,
                                          int32_t *cursor) {
  int64_t width = on->pattern.width;
  if (at - *cursor * width >= width) *cursor = (int32_t)(at / width);
  int64_t index = at - *cursor * width;
  lm_bits value =
      lm_bits_load(on->values, on->size, *cursor * on->strides[0] + index * on->strides[1]);
  lm_candidate candidate = {!lm_bits_are_zero(on->dtype, value), *cursor, (int32_t)index, value};
  return candidate;
}

/* The new number of a place; negative if the stretch leaves it out. */
LM_INLINE int32_t lm_renumbered(lm_stretch stretch, int32_t place) {
  int32_t number = place - stretch.first;
  if (stretch.step != 1) number = number % stretch.step == 0 ? number / stretch.step : -1;
  return number < stretch.count ? number : -1;
}

LM_INLINE lm_candidate lm_stored_candidate(const lm_sparse_operands *on, int64_t at,
                                           int32_t *cursor) {
  const lm_sparse_filter *filter = &on->filter;
  lm_candidate candidate = {false, 0, 0, {0, 0}};
  if (!lm_is_stored(on, at)) return candidate;
  *cursor = lm_line_of(&on->pattern, (int32_t)at, *cursor);
  int32_t index = on->pattern.indices[at], offset = index - *cursor;
  candidate.line = lm_renumbered(filter->lines, *cursor);
  candidate.index = lm_renumbered(filter->indices, index);
  candidate.value = lm_bits_load(on->values, on->size, at);
  candidate.kept = candidate.line >= 0 && candidate.index >= 0 && offset >= filter->lowest &&
                   offset <= filter->highest &&
                   !(filter->drops_zeros && lm_bits_are_zero(on->dtype, candidate.value));
  return candidate;
}

/* `source` is the COUNT job of the source. */
LM_INLINE lm_candidate lm_candidate_at(lm_sparse_job source, const lm_sparse_operands *on,
                                       int64_t at, int32_t *cursor) {
  if (source == LM_SPARSE_COUNT_KEYS) return lm_key_candidate(on, at);
  if (source == LM_SPARSE_COUNT_DENSE) return lm_dense_candidate(on, at, cursor);
  return lm_stored_candidate(on, at, cursor);
}

/* Of a chunk's mask. */
LM_INLINE int lm_count_bits(unsigned mask) {
  const uint64_t of_nibbles = 0x4332322132212110ull;
  return (int)((of_nibbles >> (mask & 15) * 4 & 15) + (of_nibbles >> (mask >> 4) * 4 & 15));
}

LM_INLINE void lm_count_chunk(lm_sparse_job source, const lm_sparse_operands *on, int64_t chunk,
                              int32_t *cursor) {
  int64_t first = chunk * LM_SPARSE_CHUNK, end = lm_min(first + LM_SPARSE_CHUNK, on->candidates);
  unsigned mask = 0;
  for (int64_t at = first; at < end; at++)
    mask |= (unsigned)lm_candidate_at(source, on, at, cursor).kept << (at - first);
  on->masks[chunk] = (uint8_t)mask;
  on->counts[chunk] = (uint8_t)lm_count_bits(mask);
}

LM_INLINE void lm_fill_entry(lm_sparse_job source, const lm_sparse_operands *on, int64_t at,
                             int32_t *cursor) {
  int64_t chunk = at / LM_SPARSE_CHUNK;
  unsigned mask = on->masks[chunk], later = mask >> at % LM_SPARSE_CHUNK;
  bool from_keys = source == LM_SPARSE_COUNT_KEYS;
  int64_t entry = on->ranks[chunk] - lm_count_bits(later >> 1) - 1;
  if (from_keys && on->out.slots)
    on->out.slots[on->order[at]] =
        on->keys[at] < lm_key(on, on->pattern.lines, 0) ? (int32_t)entry + 1 : 0;
  if (!(later & 1)) return;
  lm_candidate candidate = lm_candidate_at(source, on, at, cursor);
  on->out.lines[entry] = candidate.line;
  on->out.indices[entry] = candidate.index;
  if (!from_keys)
    lm_bits_store(on->out.values, on->size, entry, candidate.value);
  else if (on->values)
    lm_run_sum(on, at, entry);
}

LM_INLINE void lm_find_start(const lm_sparse_operands *on, int64_t line, int32_t *cursor) {
  int32_t count = (int32_t)on->ranks[(on->candidates - 1) / LM_SPARSE_CHUNK];
  on->out.starts[line] = *cursor = lm_next_above(on->out.lines, *cursor, count, (int32_t)line - 1);
}

/* --- Other jobs --- */

/* SplitMix64's finaliser. */
LM_INLINE uint64_t lm_scrambled(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
  return bits ^ bits >> 31;
}

/* A Feistel network permutes the numbers of twice `index_bits` bits. Applying it until the number
 * is that of an element permutes the elements. */
LM_INLINE void lm_sample(const lm_sparse_operands *on, int64_t step) {
  enum { FEISTEL_ROUNDS = 8 };
  uint64_t width = (uint64_t)on->pattern.width, mask = (1ull << on->index_bits) - 1;
  uint64_t element = (uint64_t)step;
  do
    for (uint64_t round = 0; round < FEISTEL_ROUNDS; round++) {
      uint64_t low = element & mask, noise = lm_scrambled(on->seed + (round << 32 | low));
      element = low << on->index_bits | ((element >> on->index_bits ^ noise) & mask);
    }
  while (element >= (uint64_t)on->pattern.lines * width);
  on->out.lines[step] = (int32_t)(element / width);
  on->out.indices[step] = (int32_t)(element % width);
}

LM_INLINE void lm_write_coordinates(const lm_sparse_operands *on, int64_t entry, int32_t *cursor) {
  *cursor = lm_line_of(&on->pattern, (int32_t)entry, *cursor);
  on->out.lines[entry] = *cursor + on->base;
  if (on->out.indices) on->out.indices[entry] = on->pattern.indices[entry] + on->base;
}

LM_INLINE void lm_permute_value(const lm_sparse_operands *on, int64_t entry) {
  if (!lm_is_stored(on, entry)) return;
  lm_bits_store(on->out.values, on->size, entry,
                lm_bits_load(on->values, on->size, on->order[entry]));
}

LM_INLINE void lm_scatter_entry(const lm_sparse_operands *on, int64_t entry, int32_t *cursor) {
  if (!lm_is_stored(on, entry)) return;
  *cursor = lm_line_of(&on->pattern, (int32_t)entry, *cursor);
  int64_t at = *cursor * on->strides[0] + on->pattern.indices[entry] * on->strides[1];
  lm_bits_store(on->out.values, on->size, at, lm_bits_load(on->values, on->size, entry));
}

LM_INLINE lm_bits lm_value_at(const lm_sparse_operands *on, int64_t line, int64_t index) {
  const lm_pattern_view *pattern = &on->pattern;
  int32_t end = pattern->starts[line + 1];
  int32_t entry = lm_first_above(pattern->indices, pattern->starts[line], end, (int32_t)index - 1);
  if (entry < end && pattern->indices[entry] == index)
    return lm_bits_load(on->values, on->size, entry);
  lm_bits zero = {0, 0};
  return zero;
}

/* The blocks are written row-major. */
LM_INLINE void lm_look_up(const lm_sparse_operands *on, int64_t step) {
  const lm_sparse_blocks *blocks = &on->blocks;
  int64_t row = step / blocks->size, column = row - row % blocks->size + step % blocks->size;
  int64_t line = blocks->first_line + (on->lines_are_columns ? column : row);
  int64_t index = blocks->first_index + (on->lines_are_columns ? row : column);
  lm_bits value = {row == column ? blocks->one : 0, 0};
  if (line < on->pattern.lines && index < on->pattern.width) value = lm_value_at(on, line, index);
  lm_bits_store(on->out.values, on->size, step, value);
}

LM_INLINE void lm_sparse_step(lm_sparse_job job, const lm_sparse_operands *on, int64_t step,
                              int32_t *cursor) {
  switch (job) {
  case LM_SPARSE_READ_STARTS: lm_read_start(on, step); break;
  case LM_SPARSE_CHECK_ENTRY: lm_check_entry(on, step, cursor); break;
  case LM_SPARSE_TRIPLET_KEYS: on->keys[step] = lm_triplet_key(on, step); break;
  case LM_SPARSE_TRANSPOSED_KEYS: on->keys[step] = lm_transposed_key(on, step, cursor); break;
  case LM_SPARSE_FILL_TRANSPOSE: lm_fill_transpose(on, step); break;
  case LM_SPARSE_COUNT_KEYS:
  case LM_SPARSE_COUNT_DENSE:
  case LM_SPARSE_COUNT_STORED: lm_count_chunk(job, on, step, cursor); break;
  case LM_SPARSE_FILL_KEYS: lm_fill_entry(LM_SPARSE_COUNT_KEYS, on, step, cursor); break;
  case LM_SPARSE_FILL_DENSE: lm_fill_entry(LM_SPARSE_COUNT_DENSE, on, step, cursor); break;
  case LM_SPARSE_FILL_STORED: lm_fill_entry(LM_SPARSE_COUNT_STORED, on, step, cursor); break;
  case LM_SPARSE_STARTS: lm_find_start(on, step, cursor); break;
  case LM_SPARSE_SAMPLE: lm_sample(on, step); break;
  case LM_SPARSE_COORDINATES: lm_write_coordinates(on, step, cursor); break;
  case LM_SPARSE_PERMUTE: lm_permute_value(on, step); break;
  case LM_SPARSE_SCATTER: lm_scatter_entry(on, step, cursor); break;
  case LM_SPARSE_LOOK_UP: lm_look_up(on, step); break;
  }
}
