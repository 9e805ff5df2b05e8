/* Every plan must cover its work within the limits that the reduction kernels rely on. */
#include "cuda/reduce_plan.h"

#include "check.h"

static const lm_card cards[] = {{75, 40}, {90, 132}, {100, 300}};

/* A sum along one axis, from 0, of a row-major matrix that starts `offset` elements into a block.
 */
static lm_reduce_command sum_of(lm_dtype dtype, int64_t rows, int64_t columns, int axis,
                                int offset) {
  static _Alignas(16) char memory[32];
  const char *x = memory + offset * lm_dtype_size(dtype);
  lm_axes down = {1, rows, {rows}, {{columns, columns, axis == 1}}};
  lm_axes along = {1, columns, {columns}, {{1, 1, axis == 0}}};
  return (lm_reduce_command){
      .reduction = LM_REDUCE_SUM,
      .types = {dtype, dtype, lm_total_dtype(dtype), lm_work_dtype(dtype)},
      .on = {x, x, memory, axis == 0 ? along : down, axis == 0 ? down : along},
  };
}

static bool is_power_of_two(int64_t n) { return n > 0 && (n & (n - 1)) == 0; }

static void check_short(const lm_reduce_plan *plan, const lm_reduce_operands *on) {
  lm_reduce_variant variant = plan->variant;
  CHECK(!variant.across && is_power_of_two(variant.lanes) && variant.lanes <= 32);
  CHECK(on->reduced.count > 0 && (int64_t)variant.lanes * variant.depth >= on->reduced.count);
  int64_t results = (int64_t)LM_REDUCE_THREADS / variant.lanes * variant.items;
  CHECK(plan->grid.tiles == lm_ceil_div(on->kept.count, results));
  CHECK(results * on->kept.strides[0].x + on->reduced.count * on->reduced.strides[0].x < INT32_MAX);
  CHECK(plan->workspace_bytes == 0);
}

static void check_general(const lm_reduce_plan *plan, const lm_reduce_operands *on) {
  lm_reduce_grid grid = plan->grid;
  CHECK(grid.slots >= 1 && grid.lanes >= 1 && grid.slots * grid.lanes <= LM_REDUCE_THREADS);
  CHECK(plan->variant.across || grid.slots * grid.lanes == LM_REDUCE_THREADS);
  CHECK(grid.tiles == lm_ceil_div(on->kept.count, grid.slots));
  CHECK(grid.splits == lm_ceil_div(on->reduced.count, grid.split_packs) && grid.splits <= 65535);
  CHECK(grid.splits == 1 || grid.tiles <= LM_CUDA_ARRIVALS);
  CHECK((grid.splits > 1) == (plan->workspace_bytes > 0) && plan->workspace_bytes < 64 << 20);
}

static void check_plan(const lm_card *card, lm_reduce_command command) {
  lm_reduce_plan plan = lm_plan_reduce(card, &command);
  lm_reduce_operands on = lm_packed_operands(&command.on, plan.variant);
  int64_t pack_bytes = plan.variant.pack * lm_dtype_size(command.types.x);
  CHECK(on.kept.count * on.reduced.count * plan.variant.pack ==
        command.on.kept.count * command.on.reduced.count);
  CHECK(plan.variant.depth >= 1 && pack_bytes <= 16 && (uintptr_t)on.x % pack_bytes == 0);
  CHECK(on.kept.strides[0].x % plan.variant.pack == 0);
  CHECK(on.reduced.strides[0].x % plan.variant.pack == 0);
  (plan.variant.items ? check_short : check_general)(&plan, &on);
}

static void check_all_shapes(const lm_card *card, lm_dtype dtype) {
  static const int64_t extents[] = {
      2,   3,   4,    7,    16,   33,    64,      129,           512,
      513, 600, 2047, 4100, 8192, 70001, 1 << 20, (1 << 24) + 1, 3LL << 30};
  for (int i = 0; i < LM_COUNT(extents); i++)
    for (int j = 0; j < LM_COUNT(extents); j++)
      for (int way = 0; way < 4 && extents[i] < (1LL << 40) / extents[j]; way++)
        check_plan(card, sum_of(dtype, extents[i], extents[j], way % 2, way / 2));
}

static void check_large_sums_fill_the_card(const lm_card *card) {
  for (int64_t columns = 4; columns <= 1 << 24; columns *= 2)
    for (int axis = 0; axis < 2; axis++) {
      lm_reduce_command command = sum_of(LM_F32, (1 << 26) / columns, columns, axis, 0);
      lm_reduce_plan plan = lm_plan_reduce(card, &command);
      CHECK(plan.variant.pack == 4);
      CHECK(plan.grid.tiles * lm_max(plan.grid.splits, 1) >= 3 * (int64_t)card->multiprocessors);
      CHECK(plan.workspace_bytes <= (4 << 26) / 32);
    }
}

int main(void) {
  for (int i = 0; i < LM_COUNT(cards); i++)
    for (lm_dtype dtype = 0; dtype < LM_DTYPES; dtype++) check_all_shapes(&cards[i], dtype);
  check_large_sums_fill_the_card(&cards[1]);
  return 0;
}
