/* Merges the patterns of a SPARSE_MERGE between two cuts that lie close enough for the cache. */
#pragma once

#include "core/merge_path.h"
#include "cpu/sparse_entries.h"

enum { LM_TILE_CELLS = 4096 }; /* the most entries and line ends */

/* A place is one where any pattern has an entry. */
typedef struct lm_tile {
  int32_t line, line_ends;
  int count;                      /* of places */
  int32_t ends[LM_TILE_CELLS];    /* the count at each line end */
  int32_t indices[LM_TILE_CELLS]; /* of each place */
  lm_spread spreads[LM_CUT_PATTERNS];
  uint16_t places[LM_TILE_CELLS + LM_CUT_PATTERNS]; /* of each spread, with `count` after each */
  _Alignas(64) char results[LM_TILE_CELLS * sizeof(lm_c128)];
} lm_tile;

/* Fills in all but the results. */
void lm_merge_tile(const lm_sparse_command *command, const lm_cut *start, const lm_cut *finish,
                   lm_tile *tile);
