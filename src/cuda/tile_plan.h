/* The host's side of kernels/tile.cuh. These are pure functions. */
#pragma once

#include "core/batch.h"
#include "core/text.h"

/* The template arguments of a Tile in kernels/tile.cuh, in elements. */
typedef struct lm_tile {
  int by_columns, line_pad, member_pad, copied, access;
} lm_tile;

/* A team's matrices, each of which a group of `lanes` holds. */
typedef struct lm_tile_shape {
  int element_bytes, rows, columns, lanes;
  bool reads_columns; /* lanes read their columns of a row-major tile as well as their rows */
} lm_tile_shape;

/* The least padding that gives the fewest bank conflicts. */
lm_tile lm_tile_plan(const lm_tile_shape *shape, bool by_columns, bool row_at_once);
int lm_tile_bytes(const lm_tile_shape *shape, const lm_tile *tile);
/* Defines <name>_TILE in a kernel's source. */
void lm_tile_write(lm_text *source, const char *name, lm_tile tile);

/* Whether members of this size are closer to column-major than to row-major. */
bool lm_tile_by_columns(const lm_batch *batch, int64_t rows, int64_t columns);
/* Whether the items follow each other with no gaps from an aligned address. Each member is cut into
 * `spans` items of n by `columns`. */
bool lm_tile_is_packed(const lm_batch *batch, const lm_batch_shape *shape, int64_t n,
                       int64_t columns, int64_t spans);
