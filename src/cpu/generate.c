/* Threads take tiles of blocks. A whole tile of a packed array is made in place, and any other is
 * made on the stack and then scattered. */
#include "core/commands/generate.h"
#include "cpu/cpu.h"
#include "cpu/strided.h"

enum { TILE_BLOCKS = 256, BLOCK_BYTES = 16, OPERATIONS_PER_BLOCK = 16 };

#define DEFINE_RECIPE(recipe, type, count)                                                         \
  LM_VECTORISED static void make_##recipe##_##type(lm_formula formula, int64_t first, int blocks,  \
                                                   void *tile) {                                   \
    lm_##type *values = tile;                                                                      \
    for (int64_t i = 0; i < blocks; i++)                                                           \
      lm_##recipe##_block_##type(&formula, first + i, values + i * (count));                       \
  }
LM_RECIPES(DEFINE_RECIPE)

typedef struct maker {
  void (*make)(lm_formula formula, int64_t first, int blocks, void *tile);
  int64_t value_size, block_values;
} maker;

#define MAKER(recipe, type, count) {make_##recipe##_##type, sizeof(lm_##type), count},
static const maker makers[] = {LM_RECIPES(MAKER)};

/* Stores the elements from `place` up to `end`, one run along the last axis at a time. */
static void scatter(const lm_generate_operands *on, int64_t size, const char *source, int64_t place,
                    int64_t end) {
  int64_t extent = on->walk.extents[on->walk.ndim - 1],
          stride = on->walk.strides[on->walk.ndim - 1];
  while (place < end) {
    int64_t count = lm_min(end - place, extent - place % extent);
    char *target = on->target + lm_walk_offset(&on->walk, place) * size;
    lm_copy_run(size, count, target, stride, source, 1);
    source += count * size;
    place += count;
  }
}

static void make_tile(const lm_generate_operands *on, const maker *how, int64_t tile) {
  int64_t whole = TILE_BLOCKS * how->block_values, first = tile * whole;
  int64_t count = lm_min(whole, on->count - first);
  bool in_place = count == whole && lm_walk_is_packed(&on->walk);
  _Alignas(64) char buffer[TILE_BLOCKS * BLOCK_BYTES];
  how->make(on->formula, tile * TILE_BLOCKS, (int)lm_ceil_div(count, how->block_values),
            in_place ? on->target + first * how->value_size : buffer);
  if (!in_place)
    scatter(on, how->value_size * on->parts, buffer, first / on->parts,
            (first + count) / on->parts);
}

static lm_status run(const lm_command *base) {
  const lm_generate_command *command = (const lm_generate_command *)base;
  const maker *how = &makers[command->recipe];
  lm_generate_operands on = command->on;
  if (on.draw) on.formula.stream = (lm_stream){on.draw->seed, on.draw->draw++};
  int64_t tiles = lm_ceil_div(on.count, TILE_BLOCKS * how->block_values);
#pragma omp parallel for num_threads(                                                              \
    lm_cpu_threads((double)tiles *TILE_BLOCKS *OPERATIONS_PER_BLOCK))
  for (int64_t tile = 0; tile < tiles; tile++) make_tile(&on, how, tile);
  return LM_OK;
}

const lm_executor lm_cpu_generate = {.run = run};
