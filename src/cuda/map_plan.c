#include "cuda/map_plan.h"

#include <stdlib.h>

enum {
  /* Below this a launch costs more than the work, so one plain variant serves every layout. */
  SMALL_ELEMENTS = 1 << 15,
  PACK_BYTES = 16,
  BYTES_IN_FLIGHT = 32, /* for each thread and operand */
  TILE_BYTES_IN_FLIGHT = 64,
  /* A thread holds its inputs in registers, and its code has the tape once for each element. */
  MOST_HELD_BYTES = 128,
  MOST_UNROLLED_STEPS = 256,
  MOST_ELEMENTS = 16,
  FEWEST_CELLS = 4,
  MOST_SHARED_BYTES = 40 << 10,
  /* A warp reads all of a transposed matrix this small, so the cache does what a tile would. */
  CACHED_MATRIX_BYTES = 1024,
  NARROW_LIMIT = INT32_MAX - (1 << 16), /* leaves room for a last block that overhangs */
};

static int64_t size_of(const lm_map_command *command, int operand) {
  return lm_dtype_size(lm_tape_dtype(&command->formula.tape, operand));
}

static int64_t widest_size(const lm_map_command *command) {
  int64_t widest = 1;
  for (int i = 0; i < lm_tape_operands(&command->formula.tape); i++)
    widest = lm_max(widest, size_of(command, i));
  return widest;
}

static int64_t extent_of(const lm_map_command *command, int axis) {
  return axis < 0 ? 1 : command->shape.extents[axis];
}

static bool needs_wide(const lm_map_command *command, int64_t count) {
  int64_t most = count;
  for (int i = 0; i < lm_tape_operands(&command->formula.tape); i++) {
    int64_t reach = 0;
    for (int axis = 0; axis < command->shape.ndim; axis++)
      reach += (command->shape.extents[axis] - 1) * llabs(command->operands[i].strides[axis]);
    most = lm_max(most, reach);
  }
  return most > NARROW_LIMIT;
}

/* How many elements a thread should take: a power of two. */
static int elements_per_thread(const lm_map_command *command, int bytes_in_flight) {
  const lm_tape *tape = &command->formula.tape;
  int64_t held = 0, elements = lm_min(MOST_ELEMENTS, bytes_in_flight / widest_size(command));
  for (int i = 0; i < tape->inputs; i++) held += size_of(command, i);
  while (elements > 1 &&
         (elements * held > MOST_HELD_BYTES || elements * tape->length > MOST_UNROLLED_STEPS))
    elements /= 2;
  return (int)elements;
}

/* The last axis first, then `second` unless that is -1, then the others from the inside out. */
static void order_axes(int ndim, int second, lm_map_plan *plan) {
  int place = 0;
  plan->axes[place++] = ndim - 1;
  if (second >= 0) plan->axes[place++] = second;
  for (int axis = ndim - 2; axis >= 0; axis--)
    if (axis != second) plan->axes[place++] = axis;
  while (place < LM_MAX_AXES) plan->axes[place++] = -1;
}

/* --- Rows --- */

static lm_access pack_access(const lm_map_command *command, int index, int width) {
  const lm_map_operand *operand = &command->operands[index];
  int last = command->shape.ndim - 1;
  if (operand->strides[last] == 0) return LM_REPEATED;
  bool packed = operand->strides[last] == 1 &&
                (uintptr_t)operand->data % (uintptr_t)(width * size_of(command, index)) == 0;
  for (int axis = 0; axis < last; axis++) packed = packed && operand->strides[axis] % width == 0;
  return packed ? LM_PACKED : LM_STRIDED;
}

static bool packs_fit(const lm_map_command *command, int width) {
  const lm_tape *tape = &command->formula.tape;
  int last = command->shape.ndim - 1;
  if (last > 0 && command->shape.extents[last] % width != 0) return false;
  for (int i = tape->inputs; i < lm_tape_operands(tape); i++)
    if (pack_access(command, i, width) != LM_PACKED) return false;
  return true;
}

static void choose_packs(const lm_map_command *command, lm_map_variant *variant) {
  int elements = elements_per_thread(command, BYTES_IN_FLIGHT);
  int width = (int)lm_min(elements, PACK_BYTES / widest_size(command));
  while (width > 1 && !packs_fit(command, width)) width /= 2;
  variant->width = (uint16_t)width;
  variant->unroll = (uint16_t)(elements / width);
  for (int i = 0; width > 1 && i < lm_tape_operands(&command->formula.tape); i++)
    variant->access[i] = pack_access(command, i, width);
}

static void plan_rows(const lm_map_command *command, int64_t count, lm_map_plan *plan) {
  lm_map_variant *variant = &plan->variant;
  int ndim = command->shape.ndim;
  order_axes(ndim, -1, plan);
  if (count < SMALL_ELEMENTS) {
    variant->rank = ndim == 1 ? 1 : ndim <= 4 ? 4 : LM_MAX_AXES;
    plan->blocks = lm_ceil_div(count, LM_MAP_THREADS);
    return;
  }
  variant->rank = (uint8_t)ndim;
  choose_packs(command, variant);
  int64_t each = (int64_t)LM_MAP_THREADS * variant->width * variant->unroll;
  plan->whole_blocks = count / each;
  plan->blocks = plan->whole_blocks + lm_ceil_div(count % each, LM_MAP_THREADS);
}

/* --- Tiles --- */

/* The side, at most `most`, that cuts an extent into the fewest pieces and most evenly. */
static int64_t even_side(int64_t extent, int64_t most) {
  return lm_ceil_div(extent, lm_ceil_div(extent, most));
}

static bool suits_side(int64_t extent, int64_t side) {
  return extent % side == 0 || extent >= 4 * side;
}

static void choose_sides(const lm_map_command *command, int cells, lm_map_plan *plan) {
  int64_t *sides = plan->sides, slots = lm_tile_slots(cells);
  int64_t across = extent_of(command, plan->axes[0]), down = extent_of(command, plan->axes[1]);
  sides[0] = lm_tile_across(cells);
  sides[1] = cells / sides[0];
  plan->variant.fixed_tile = suits_side(across, sides[0]) && suits_side(down, sides[1]);
  if (plan->variant.fixed_tile) return;
  int64_t least_lines = lm_min(across, sides[0]);
  sides[1] = even_side(down, lm_min(cells / least_lines, slots / least_lines - 1));
  int64_t lines = lm_min(cells / sides[1], slots / (sides[1] | 1));
  sides[0] = even_side(across, lines);
  sides[2] = lm_min(extent_of(command, plan->axes[2]), lines / sides[0]);
  /* A cell costs the same whether or not it is in use. */
  plan->variant.unroll = (uint16_t)lm_ceil_div(sides[0] * sides[1] * sides[2], LM_MAP_THREADS);
}

/* The axis of the first input that is worth staging, or -1. */
static int staged_axis(const lm_map_command *command) {
  int last = command->shape.ndim - 1;
  for (int i = 0; i < command->formula.tape.inputs; i++) {
    int axis = lm_map_crossing_axis(command, i);
    if (axis < 0) continue;
    int64_t bytes = size_of(command, i);
    for (int inner = axis; inner <= last; inner++) bytes *= command->shape.extents[inner];
    if (bytes > CACHED_MATRIX_BYTES) return axis;
  }
  return -1;
}

static void plan_tiles(const lm_map_command *command, int axis, lm_map_plan *plan) {
  lm_map_variant *variant = &plan->variant;
  variant->tiled = true;
  variant->rank = (uint8_t)lm_max(command->shape.ndim, 3);
  variant->unroll =
      (uint16_t)lm_max(elements_per_thread(command, TILE_BYTES_IN_FLIGHT), FEWEST_CELLS);
  int cells = variant->cells = (uint16_t)(LM_MAP_THREADS * variant->unroll);
  int64_t shared_bytes = 0;
  for (int i = 0; i < command->formula.tape.inputs; i++) {
    if (lm_map_crossing_axis(command, i) != axis) continue;
    shared_bytes += lm_tile_slots(cells) * size_of(command, i);
    if (shared_bytes <= MOST_SHARED_BYTES) variant->access[i] = LM_STAGED;
  }
  order_axes(command->shape.ndim, axis, plan);
  choose_sides(command, cells, plan);
  plan->blocks = 1;
  for (int place = 0; place < variant->rank; place++)
    plan->blocks *= lm_ceil_div(extent_of(command, plan->axes[place]), plan->sides[place]);
}

void lm_map_choose(const lm_map_command *command, lm_map_plan *plan) {
  int64_t count = lm_shape_size(&command->shape);
  *plan = (lm_map_plan){.variant = {.wide = needs_wide(command, count), .width = 1, .unroll = 1}};
  for (int place = 0; place < LM_MAX_AXES; place++) plan->sides[place] = 1;
  bool may_tile = count >= SMALL_ELEMENTS && command->formula.tape.length <= MOST_UNROLLED_STEPS;
  int axis = may_tile ? staged_axis(command) : -1;
  if (axis >= 0)
    plan_tiles(command, axis, plan);
  else
    plan_rows(command, count, plan);
}

/* --- The argument --- */

lm_divisor lm_divisor_of(int64_t value, int bits) {
  uint64_t divisor = (uint64_t)value, shift = value == 1 ? 0 : 64 - __builtin_clzll(divisor - 1);
  unsigned __int128 excess = (UINT64_C(1) << shift) - divisor;
  return (lm_divisor){divisor, (uint64_t)((excess << bits) / divisor) + 1, shift};
}

static uint64_t *put_divisor(uint64_t *words, const lm_map_plan *plan, int64_t value) {
  *(lm_divisor *)words = lm_divisor_of(value, plan->variant.wide ? 64 : 32);
  return words + sizeof(lm_divisor) / sizeof *words;
}

static uint64_t *put_head(const lm_map_command *command, const lm_map_plan *plan, uint64_t *words) {
  if (!plan->variant.tiled) {
    *words++ = (uint64_t)lm_shape_size(&command->shape);
    *words++ = (uint64_t)plan->whole_blocks;
    return words;
  }
  for (int place = 0; place < 3; place++) {
    *words++ = (uint64_t)extent_of(command, plan->axes[place]);
    *words++ = (uint64_t)plan->sides[place];
    int shift = 16 + 64 - __builtin_clzll((uint64_t)plan->sides[place]);
    *words++ = (uint64_t)lm_ceil_div(INT64_C(1) << shift, plan->sides[place]);
    *words++ = (uint64_t)shift;
  }
  return words;
}

void lm_map_arguments(const lm_map_command *command, const lm_map_plan *plan, uint64_t words[]) {
  const lm_tape *tape = &command->formula.tape;
  const int *axes = plan->axes;
  words = put_head(command, plan, words);
  for (int place = 0; place < plan->variant.rank; place++)
    words =
        put_divisor(words, plan, lm_ceil_div(extent_of(command, axes[place]), plan->sides[place]));
  for (int i = 0; i < lm_tape_operands(tape); i++) {
    const lm_map_operand *operand = &command->operands[i];
    *words++ = (uintptr_t)operand->data;
    for (int place = 0; place < plan->variant.rank; place++)
      *words++ = axes[place] < 0 ? 0 : (uint64_t)operand->strides[axes[place]];
  }
  memcpy(words, command->formula.numbers, tape->number_words * sizeof *words);
  words[tape->number_words] = 0;
}
