/* Moves a triangle of each square matrix into BLAS's packed order, or back.
 *
 * One loop runs over the entries of all the matrices. Elements move as bits, so the types of one
 * size share their code.
 */
#pragma once

#include "core/scalar.h"
#include "core/walk.h"

/* What unpacking puts in the other triangle; the places in "zero symmetric hermitian". */
typedef enum lm_fill_rule { LM_FILL_ZERO, LM_FILL_SYMMETRIC, LM_FILL_HERMITIAN } lm_fill_rule;

/* Strides are the source's, in elements. The target is new, and row-major with no gaps. */
typedef struct lm_triangle_operands {
  const char *source;
  char *target;
  lm_walk members;
  int64_t row_stride, last_stride;
  int64_t count, n;  /* both at least 1 */
  lm_fill_rule fill; /* hermitian only for c64 and c128 */
  bool packs, lower;
} lm_triangle_operands;

/* The place of a stored entry in its packed triangle. */
LM_INLINE int64_t lm_packed_place(int64_t n, bool lower, int64_t row, int64_t column) {
  return row + column * (lower ? 2 * n - column - 1 : column + 1) / 2;
}

/* Defines lm_move_entries_<t>, for `count` entries of one line, from `first`. A line lies together
 * in the target: it is a column when packing, and a row when unpacking. */
#define LM_DEFINE_MOVE_ENTRIES(t, mirror, on_diagonal)                                             \
  LM_INLINE void lm_move_entries_##t(const lm_triangle_operands *on, int64_t line, int64_t first,  \
                                     int64_t count) {                                              \
    int64_t n = on->n, member = line / n, i = line - member * n;                                   \
    const lm_##t *from = (const lm_##t *)on->source + lm_walk_offset(&on->members, member);        \
    lm_##t *to = (lm_##t *)on->target + member * (on->packs ? n * (n + 1) / 2 : n * n);            \
    for (int64_t j = first; j < first + count; j++) {                                              \
      bool stored = i == j || (j < i) == (on->lower != on->packs);                                 \
      if (on->packs) {                                                                             \
        if (stored)                                                                                \
          to[lm_packed_place(n, on->lower, j, i)] =                                                \
              from[j * on->row_stride + i * on->last_stride];                                      \
        continue;                                                                                  \
      }                                                                                            \
      lm_##t x = {0};                                                                              \
      if (stored || on->fill != LM_FILL_ZERO)                                                      \
        x = from[lm_packed_place(n, on->lower, stored ? i : j, stored ? j : i) * on->last_stride]; \
      if (on->fill == LM_FILL_HERMITIAN) x = i == j ? (on_diagonal) : stored ? x : (mirror);       \
      to[i * n + j] = x;                                                                           \
    }                                                                                              \
  }

LM_DEFINE_MOVE_ENTRIES(u8, x, x)
LM_DEFINE_MOVE_ENTRIES(f16, x, x)
LM_DEFINE_MOVE_ENTRIES(i32, x, x)
LM_DEFINE_MOVE_ENTRIES(i64, x, x)
LM_DEFINE_MOVE_ENTRIES(c64, lm_conj_c64(x), lm_make_c64(x.re, 0))
LM_DEFINE_MOVE_ENTRIES(c128, lm_conj_c128(x), lm_make_c128(x.re, 0))

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_triangle_command {
  lm_command base;
  lm_dtype dtype; /* one of those above */
  lm_triangle_operands on;
} lm_triangle_command;
#endif
