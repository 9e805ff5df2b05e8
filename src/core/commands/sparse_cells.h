/* How a card shares out the long rows of a fused product, with no wait to learn their lengths.
 *
 * The rows go in bands, one for each warp, and the entries in cells of a fixed size. A cell that
 * lies wholly inside one band is loose: any warp may sum it, and the band's owner adds those sums.
 */
#pragma once

#include "core/portable.h"

/* A band of even rows is shorter than a cell, so such a matrix has no loose ones. */
enum { LM_BAND_ROWS = 32, LM_CELL_ENTRIES = 1536 };

typedef struct lm_loose_cell {
  int32_t band, cell;
} lm_loose_cell;

/* The cells follow it, in any order. */
typedef struct lm_loose_cells {
  uint32_t count;
  uint32_t tickets, progress; /* of the running product, and zero between launches */
} lm_loose_cells;

LM_INLINE lm_loose_cell *lm_listed_cells(lm_loose_cells *loose) {
  return (lm_loose_cell *)(loose + 1);
}

/* The cells from `first` up to `after` lie wholly among some entries. */
typedef struct lm_cell_range {
  uint32_t first, after;
} lm_cell_range;

LM_INLINE lm_cell_range lm_cells_among(uint32_t begin, uint32_t end) {
  lm_cell_range cells = {(begin + LM_CELL_ENTRIES - 1) / LM_CELL_ENTRIES, end / LM_CELL_ENTRIES};
  return cells;
}
