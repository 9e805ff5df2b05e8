#include "cuda/reduce_plan.h"

enum {
  THREADS = LM_REDUCE_THREADS,
  WARP = 32,
  PACK_BYTES = 16,
  ITEM_BYTES = 32,
  BYTES_IN_FLIGHT = 64, /* for each thread */
  SHORT_ITEMS = 4,      /* of a slot whose items are too short to keep that much in flight */
  WAVES = 4,            /* this many rounds of blocks hide a last one that is not full */
  FEW_STEPS = 4         /* fewer do not pay for merging lanes or splits */
};

static int64_t power_of_two_from(int64_t least) {
  int64_t power = 1;
  while (power < least) power *= 2;
  return power;
}

/* Blocks that run at once. */
static int64_t wave_of(const lm_card *card) {
  return LM_REDUCE_BLOCKS * (int64_t)card->multiprocessors;
}

/* Whether every pack along the fastest axis of `packed` is whole and aligned in the operand whose
 * strides are at `field`. */
static bool packs_align(const lm_reduce_operands *on, const lm_axes *packed, const char *data,
                        lm_dtype dtype, size_t field, int pack) {
  if ((uintptr_t)data % (uintptr_t)(pack * lm_dtype_size(dtype)) != 0) return false;
  const lm_axes *both[] = {&on->kept, &on->reduced};
  for (int i = 0; i < 2; i++)
    for (int axis = 0; axis < both[i]->ndim; axis++) {
      int64_t stride = *(const int64_t *)((const char *)&both[i]->strides[axis] + field);
      bool is_packed = both[i] == packed && axis == packed->ndim - 1;
      if (is_packed ? stride != 1 : stride % pack != 0) return false;
    }
  return lm_fastest_extent(packed) % pack == 0;
}

static int64_t element_bytes(const lm_reduce_command *command) {
  return lm_max(lm_dtype_size(command->types.x), lm_dtype_size(command->types.y));
}

/* The size of the kernel's Stored. */
static int64_t partial_bytes(const lm_reduce_command *command) {
  lm_dtype work = command->types.work;
  int64_t bytes = lm_reduction_parts(command->reduction, lm_dtype_is_complex(work)) *
                  lm_dtype_size(lm_dtypes[work].real);
  return lm_reduction_has_place(command->reduction) ? lm_round_up(bytes, 8) + 8 : bytes;
}

/* A pack stops short of 16 bytes where its widened elements, or their partial results, would take
 * too many registers. */
static int choose_pack(const lm_reduce_command *command, bool across) {
  const lm_reduce_operands *on = &command->on;
  const lm_axes *packed = across ? &on->kept : &on->reduced;
  int pack = (int)lm_min(PACK_BYTES / element_bytes(command), across ? 4 : 8);
  while (across && pack * partial_bytes(command) > ITEM_BYTES) pack /= 2;
  bool aligned = packs_align(on, packed, on->x, command->types.x, offsetof(lm_offsets, x), pack) &&
                 packs_align(on, packed, on->y, command->types.y, offsetof(lm_offsets, y), pack);
  return aligned ? pack : 1;
}

lm_reduce_operands lm_packed_operands(const lm_reduce_operands *on, lm_reduce_variant variant) {
  lm_reduce_operands packed = *on;
  lm_axes *axes = variant.across ? &packed.kept : &packed.reduced;
  int last = axes->ndim - 1;
  axes->count /= variant.pack;
  axes->extents[last] /= variant.pack;
  axes->strides[last] = lm_offsets_moved((lm_offsets){0}, axes->strides[last], variant.pack);
  return packed;
}

/* Whether reduce_short.cu can take the work, and there is enough of it to be worth a kernel. */
static bool suits_short(const lm_card *card, const lm_reduce_operands *on,
                        lm_reduce_variant variant) {
  if (on->kept.ndim > 1 || variant.nested || (variant.across && variant.pack > 1)) return false;
  int64_t packs = on->reduced.count / variant.pack;
  if (packs > variant.depth * (variant.across ? 1 : WARP)) return false;
  lm_offsets kept = on->kept.strides[0], reduced = on->reduced.strides[0];
  double results = THREADS * variant.depth, places = (double)on->reduced.count;
  return on->kept.count * packs >= wave_of(card) * THREADS &&
         results * fabs((double)kept.x) + places * fabs((double)reduced.x) < INT32_MAX &&
         results * fabs((double)kept.y) + places * fabs((double)reduced.y) < INT32_MAX;
}

/* Shares a thread's loads between several results. Lanes stay close enough to read whole lines. */
static lm_reduce_variant shortened(lm_reduce_variant variant, int64_t packs) {
  int loads = variant.depth;
  int64_t lanes = variant.across ? 1 : lm_ceil_div(packs, loads / SHORT_ITEMS);
  variant.lanes = (int)power_of_two_from(lm_min(lanes, WARP));
  variant.depth = (int)lm_ceil_div(packs, variant.lanes);
  variant.items = (int)lm_min(loads / variant.depth, 2 * (int64_t)SHORT_ITEMS);
  variant.across = false;
  return variant;
}

static lm_reduce_variant choose_variant(const lm_card *card, const lm_reduce_command *command) {
  const lm_reduce_operands *on = &command->on;
  lm_reduce_variant variant = {.across = lm_runs_across(on), .nested = on->reduced.ndim > 1};
  variant.pack = choose_pack(command, variant.across);
  int64_t bytes = variant.pack * element_bytes(command);
  variant.depth = (int)lm_min(BYTES_IN_FLIGHT / bytes, variant.pack > 1 ? 32 / variant.pack : 16);
  if (suits_short(card, on, variant)) return shortened(variant, on->reduced.count / variant.pack);
  /* Two operands share the bytes in flight. A nested load has its own code to divide its place. */
  if (lm_reduction_operands(command->reduction) == 2) variant.depth /= 2;
  if (variant.nested) variant.depth = (int)lm_min(variant.depth, 4);
  return variant;
}

/* Lanes are a power of two: enough for one step, or fewer while that leaves blocks enough. */
static lm_reduce_grid shape_along(const lm_card *card, const lm_reduce_operands *on,
                                  lm_reduce_variant variant) {
  int64_t steps = lm_ceil_div(on->reduced.count, variant.depth);
  int64_t lanes = power_of_two_from(lm_min(steps, THREADS));
  while (lanes > WARP && steps < FEW_STEPS * lanes &&
         on->kept.count * lanes / 2 >= WAVES * wave_of(card) * THREADS)
    lanes /= 2;
  return (lm_reduce_grid){.slots = (int)(THREADS / lanes), .lanes = (int)lanes};
}

/* Slots cover an even share of the fastest kept axis, of a few cache lines, and lanes fill the
 * block. Where items alone fill the card, slots take the place of lanes. */
static lm_reduce_grid shape_across(const lm_card *card, const lm_reduce_operands *on,
                                   lm_reduce_variant variant) {
  int64_t extent = lm_fastest_extent(&on->kept);
  int64_t most_slots = variant.pack == 1 ? 2 * WARP : extent >= THREADS ? WARP : WARP / 2;
  int64_t slots = lm_ceil_div(extent, lm_ceil_div(extent, most_slots));
  int64_t useful = lm_min(lm_ceil_div(on->reduced.count, variant.depth),
                          WAVES * wave_of(card) * THREADS / on->kept.count);
  int64_t lanes = power_of_two_from(useful);
  if (lanes < THREADS / slots) slots = THREADS / lanes;
  return (lm_reduce_grid){.slots = (int)slots, .lanes = (int)(THREADS / slots)};
}

/* Few tiles are split to fill one wave; more of them, to fill several. */
static void split(const lm_card *card, int64_t packs, int depth, lm_reduce_grid *grid) {
  int64_t wave = wave_of(card), step = (int64_t)depth * grid->lanes;
  int64_t steps = lm_max(lm_ceil_div(packs, step), 1), splits = 1;
  if (steps > FEW_STEPS && grid->tiles <= LM_CUDA_ARRIVALS)
    splits = grid->tiles <= wave / WAVES
                 ? wave / grid->tiles
                 : lm_min(lm_max(WAVES * wave / grid->tiles, 1), steps / FEW_STEPS);
  int64_t split_steps = lm_ceil_div(steps, splits);
  grid->split_packs = split_steps * step;
  grid->splits = (int)lm_ceil_div(steps, split_steps);
}

lm_reduce_plan lm_plan_reduce(const lm_card *card, const lm_reduce_command *command) {
  lm_reduce_variant variant = choose_variant(card, command);
  lm_reduce_operands on = lm_packed_operands(&command->on, variant);
  lm_reduce_plan plan = {.variant = variant};
  lm_reduce_grid *grid = &plan.grid;
  if (variant.items) {
    grid->tiles = lm_ceil_div(on.kept.count, (int64_t)THREADS / variant.lanes * variant.items);
    return plan;
  }
  *grid = variant.across ? shape_across(card, &on, variant) : shape_along(card, &on, variant);
  grid->tiles = lm_ceil_div(on.kept.count, grid->slots);
  split(card, on.reduced.count, variant.depth, grid);
  int width = variant.across ? variant.pack : 1;
  plan.packs_out = width > 1 && packs_align(&command->on, &command->on.kept, on.out,
                                            command->types.out, offsetof(lm_offsets, out), width);
  if (grid->splits > 1)
    plan.workspace_bytes =
        grid->tiles * grid->splits * grid->slots * width * partial_bytes(command);
  return plan;
}
