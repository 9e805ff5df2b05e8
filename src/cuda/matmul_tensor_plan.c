#include "cuda/matmul_tensor_plan.h"

enum { ACCESS_BYTES = 16, BANKS_BYTES = 128, WARP = 32, LONGEST_SIDE = 1 << 30, FIRST_ARCH = 80 };

/* From an H100 and an H200. */
enum {
  PRODUCTS_A_COPY = 32,          /* what copying an element costs, beside multiplying */
  MOST_SHORT_PRODUCTS = 3 << 26, /* up to here the host's time for a call of cuBLAS decides */
  MOST_DEPTH = 1024,             /* cuBLAS shares longer sums among blocks */
  MOST_REREAD_BYTES = 8 << 20,   /* each column of tiles reads a again, which must stay in L2 */
  FEWEST_COLUMNS = 24,           /* with fewer, too much of any tile is idle */
  FULL_SIDE = 64,                /* of our most efficient tile, and of cuBLAS's */
  MOST_CACHED_BYTES = 32 << 10,
  FEWEST_CACHED_USES = 8192,
};

static const lm_matmul_tile tiles[] = {
    {1, 4, 1, 1, 32, 4, 4, 10}, /* 16 by 32 */
    {2, 2, 1, 2, 32, 3, 4, 10}, /* 32 by 32 */
    {3, 2, 1, 3, 16, 4, 4, 12}, /* 48 by 48 */
    {2, 2, 2, 4, 16, 3, 4, 12}, /* 64 by 64 */
    {1, 3, 5, 3, 16, 3, 3, 14}, /* 80 by 72 */
    {1, 4, 1, 8, 16, 2, 3, 10}, /* 16 by 256 */
};

static int64_t rows_of(const lm_matmul_tile *tile) {
  return (int64_t)tile->warps_down * tile->down * 16;
}

static int64_t columns_of(const lm_matmul_tile *tile) {
  return (int64_t)tile->warps_across * tile->across * 8;
}

static int64_t tiles_in(const lm_matmul_operands *on, const lm_matmul_tile *tile) {
  return on->shape.count * lm_ceil_div(on->m, rows_of(tile)) * lm_ceil_div(on->n, columns_of(tile));
}

static bool is_aligned(const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  int64_t lengths = on->m | on->c.col_stride | (command->op_a == LM_NO_TRANSPOSE ? on->m : on->k) |
                    (command->op_b == LM_NO_TRANSPOSE ? on->k : on->n) |
                    lm_matmul_leading(&on->a, command->op_a) |
                    lm_matmul_leading(&on->b, command->op_b);
  return lengths * lm_dtype_size(command->dtype) % ACCESS_BYTES == 0 &&
         lm_matmul_least_alignment(command) == ACCESS_BYTES;
}

bool lm_matmul_tensor_can(const lm_card *card, const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  return card->arch >= FIRST_ARCH && lm_dtype_kind(command->dtype) == LM_KIND_REAL && on->k > 0 &&
         lm_max(lm_max(on->m, on->n), on->k) <= LONGEST_SIDE &&
         on->shape.count * lm_ceil_div(on->m, 16) * lm_ceil_div(on->n, 16) <= INT32_MAX &&
         (lm_dtype_is_blas(command->dtype) || is_aligned(command));
}

static int threads_of(const lm_matmul_tile *tile) {
  return tile->warps_down * tile->warps_across * WARP;
}

/* The kernel needs a thread for each copy in a line of a panel. Only b's lines can have more. */
static bool can_fill(const lm_matmul_command *command, const lm_matmul_tile *tile) {
  return columns_of(tile) <= threads_of(tile) || command->op_b == LM_NO_TRANSPOSE ||
         is_aligned(command);
}

/* The tile that leaves the busiest multiprocessor the least to multiply and to copy. */
static const lm_matmul_tile *best_tile(const lm_card *card, const lm_matmul_command *command) {
  const lm_matmul_tile *best = NULL;
  int64_t least = INT64_MAX;
  for (const lm_matmul_tile *tile = tiles; tile < tiles + LM_COUNT(tiles); tile++) {
    int64_t rows = rows_of(tile), columns = columns_of(tile);
    int64_t cost = lm_ceil_div(tiles_in(&command->on, tile), card->multiprocessors) *
                   (rows * columns + PRODUCTS_A_COPY * (rows + columns)) * tile->weight;
    if (cost < least && can_fill(command, tile)) best = tile, least = cost;
  }
  return best;
}

/* In f64, cuBLAS is as fast or faster on much work that fills its tiles and has long sums. On an
 * H100, we are 2% ahead of it on long batches of 256 cubed, and 3% behind at 384. */
static bool suits_f64(const lm_matmul_command *command, double products) {
  int64_t m = command->on.m, n = command->on.n, k = command->on.k;
  bool padded = 4 * m * n < 3 * lm_round_up(m, FULL_SIDE) * lm_round_up(n, FULL_SIDE);
  if (padded || lm_max(lm_max(m, n), k) <= (int64_t)4 * FULL_SIDE) return true;
  return k <= MOST_DEPTH / 2 && (lm_min(lm_min(m, n), k) <= 160 || products <= 0x1p32);
}

/* Whether the f64 tensor cores are as fast as the f32 units. Some models have theirs cut down. */
static bool has_fast_f64(const lm_card *card) {
  return (card->arch == 80 || card->arch == 90) && !lm_card_is_slow_at(card, LM_F64);
}

bool lm_matmul_suits_tensor(const lm_card *card, const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  if (!has_fast_f64(card) || !lm_matmul_tensor_can(card, command) || lm_min(on->m, on->n) == 1 ||
      on->k > MOST_DEPTH)
    return false;
  int64_t m = on->m, n = on->n, k = on->k;
  double products = (double)on->shape.count * (double)lm_round_up(m, rows_of(&tiles[0])) *
                    (double)lm_round_up(n, columns_of(&tiles[0])) * (double)lm_round_up(k, 16);
  if (products <= MOST_SHORT_PRODUCTS) return true;
  if (m <= rows_of(&tiles[0])) return n >= 256 && k <= FULL_SIDE;
  if (n < FEWEST_COLUMNS ||
      (n > FULL_SIDE && m * k > MOST_REREAD_BYTES / lm_dtype_size(command->dtype)))
    return false;
  if (command->dtype == LM_F64) return suits_f64(command, products);
  return command->dtype == LM_F32 ? !command->tf32 : lm_max(m, k) <= FULL_SIDE;
}

/* A small factor that very many blocks read would make them queue at a few slices of L2. */
static bool is_hot(const lm_matmul_command *command, const lm_batch *factor, int64_t own_side,
                   int64_t other_side) {
  const lm_matmul_operands *on = &command->on;
  int64_t members = lm_batch_shared(factor, &on->shape) ? on->shape.count : 1;
  return own_side * on->k <= MOST_CACHED_BYTES / lm_dtype_size(command->dtype) &&
         members * other_side >= FEWEST_CACHED_USES;
}

lm_matmul_tensor_variant lm_matmul_tensor_variant_of(const lm_card *card,
                                                     const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  bool aligned = is_aligned(command);
  lm_matmul_tile tile = *best_tile(card, command);
  /* The largest patch would spill registers in f64. */
  if (command->dtype == LM_F64 && tile.down * tile.across > 8) tile.resident = 2;
  return (lm_matmul_tensor_variant){
      .dtype = command->dtype,
      .result_dtype = command->result_dtype,
      .a_by_depth = command->op_a != LM_NO_TRANSPOSE,
      .b_by_depth = command->op_b == LM_NO_TRANSPOSE,
      .caches_a = aligned && is_hot(command, &on->a, on->m, on->n),
      .caches_b = aligned && is_hot(command, &on->b, on->n, on->m),
      .aligned = aligned,
      .strided = !lm_matmul_needs_addresses(on),
      .tile = tile,
  };
}

/* The size of the kernel's Panel. */
static int64_t panel_bytes(const lm_matmul_tensor_variant *variant, int64_t outer, bool by_depth) {
  int64_t depth = variant->tile.depth;
  int64_t line = (by_depth ? depth : outer) * lm_dtype_size(variant->dtype);
  return (by_depth ? outer : depth) * (line % BANKS_BYTES == 0 ? line : line + ACCESS_BYTES);
}

static lm_matmul_side side_of(int64_t length, int64_t tile_length) {
  uint32_t count = (uint32_t)lm_ceil_div(length, tile_length);
  return (lm_matmul_side){(uint64_t)INT64_MAX / count + 1, count};
}

lm_matmul_tiling lm_matmul_tiling_of(const lm_matmul_operands *on, const lm_matmul_tile *tile) {
  return (lm_matmul_tiling){side_of(on->m, rows_of(tile)), side_of(on->n, columns_of(tile))};
}

lm_launch lm_matmul_tensor_launch(const lm_matmul_operands *on,
                                  const lm_matmul_tensor_variant *variant) {
  const lm_matmul_tile *tile = &variant->tile;
  int64_t used_stages = lm_min(tile->stages, lm_ceil_div(on->k, tile->depth));
  int64_t stage_bytes = panel_bytes(variant, rows_of(tile), variant->a_by_depth) +
                        panel_bytes(variant, columns_of(tile), variant->b_by_depth);
  return (lm_launch){tiles_in(on, tile), threads_of(tile), (int)(used_stages * stage_bytes)};
}
