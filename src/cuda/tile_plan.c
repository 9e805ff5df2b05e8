#include "cuda/tile_plan.h"

#include <stdlib.h>

enum { WARP = 32, BANK_ROW_BYTES = 128, WIDEST_ACCESS = 16 };

static int team_of(int lanes) { return lanes > WARP ? lanes : WARP; }

static int line_of(const lm_tile_shape *shape, const lm_tile *tile) {
  return tile->by_columns ? shape->rows : shape->columns;
}

static int member_step(const lm_tile_shape *shape, const lm_tile *tile) {
  int line = line_of(shape, tile);
  return shape->rows * shape->columns / line * (line + tile->line_pad) + tile->member_pad;
}

int lm_tile_bytes(const lm_tile_shape *shape, const lm_tile *tile) {
  int members = team_of(shape->lanes) / shape->lanes;
  return (int)lm_round_up(members * member_step(shape, tile) * shape->element_bytes, WIDEST_ACCESS);
}

/* How many passes shared memory takes when the lanes of each group are `row_step` apart. */
static int passes_at(const lm_tile_shape *shape, const lm_tile *tile, int row_step, int access) {
  int banks = BANK_ROW_BYTES / (access * shape->element_bytes), passes = 0;
  for (int first = 0; first < WARP; first += banks) {
    int hits[WARP] = {0}, most = 0;
    for (int thread = first; thread < first + banks; thread++) {
      int row = thread % shape->lanes;
      int place = thread / shape->lanes * member_step(shape, tile) + row * row_step;
      if (row < shape->rows && thread - row + shape->lanes <= team_of(shape->lanes))
        most = (int)lm_max(most, ++hits[place / access % banks]);
    }
    passes += most;
  }
  return passes;
}

/* When each lane of a warp reads the start of its row, and perhaps of its column. */
static int bank_passes(const lm_tile_shape *shape, const lm_tile *tile) {
  int row_step = tile->by_columns ? 1 : shape->columns + tile->line_pad;
  int down = shape->reads_columns ? tile->access * passes_at(shape, tile, 1, 1) : 0;
  return passes_at(shape, tile, row_step, tile->access) + down;
}

/* The most elements, up to one widest access, whose count divides `count`. */
static int widest_divisor(const lm_tile_shape *shape, int count) {
  int width = WIDEST_ACCESS / shape->element_bytes;
  while (count % width) width /= 2;
  return width;
}

/* A pad never splits a packed access. */
lm_tile lm_tile_plan(const lm_tile_shape *shape, bool by_columns, bool row_at_once) {
  int size = shape->rows * shape->columns, members = team_of(shape->lanes) / shape->lanes;
  lm_tile tile = {.by_columns = by_columns || shape->columns == 1, .access = 1};
  tile.copied = widest_divisor(shape, members * size);
  if (!tile.by_columns && row_at_once) tile.access = widest_divisor(shape, shape->columns);
  bool pads_lines = !tile.by_columns && shape->columns % tile.copied == 0;
  bool pads_members = members > 1 && size % tile.copied == 0;
  int most_member_pad = pads_members ? (int)lm_min(BANK_ROW_BYTES / shape->element_bytes, size) : 0;
  lm_tile best = tile;
  for (tile.line_pad = 0; tile.line_pad <= pads_lines * tile.copied; tile.line_pad += tile.copied)
    for (tile.member_pad = 0; tile.member_pad <= most_member_pad; tile.member_pad += tile.copied)
      if (bank_passes(shape, &tile) < bank_passes(shape, &best)) best = tile;
  return best;
}

void lm_tile_write(lm_text *source, const char *name, lm_tile tile) {
  lm_text_add(source, "#define %s_TILE %d, %d, %d, %d, %d\n", name, tile.by_columns, tile.line_pad,
              tile.member_pad, tile.copied, tile.access);
}

bool lm_tile_by_columns(const lm_batch *batch, int64_t rows, int64_t columns) {
  return rows > 1 && columns > 1 && llabs(batch->row_stride) < llabs(batch->col_stride);
}

bool lm_tile_is_packed(const lm_batch *batch, const lm_batch_shape *shape, int64_t n,
                       int64_t columns, int64_t spans) {
  if (!batch->data || (uintptr_t)batch->data % 16 != 0 || shape->ndim != 1) return false;
  if (shape->count > 1 && batch->strides[0] != n * columns * spans) return false;
  bool column_major =
      (n == 1 || batch->row_stride == 1) && (columns * spans == 1 || batch->col_stride == n);
  return column_major || (spans == 1 && batch->col_stride == 1 && batch->row_stride == columns);
}
