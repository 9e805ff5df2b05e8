/* The map kernels' divisions, packs and tiles. */
#include "cuda/map_plan.h"

#include "check.h"

static void check_divisor(int64_t value, int bits) {
  lm_divisor divisor = lm_divisor_of(value, bits);
  uint64_t top = (UINT64_C(1) << (bits - 1)) - 1, multiple = top - top % divisor.value;
  const uint64_t numbers[] = {0, divisor.value - 1, divisor.value, multiple - 1, multiple, top};
  CHECK(bits == 64 || divisor.multiplier <= UINT32_MAX);
  for (int i = 0; i < LM_COUNT(numbers); i++) {
    uint64_t high = (uint64_t)((unsigned __int128)numbers[i] * divisor.multiplier >> bits);
    CHECK((high + numbers[i]) >> divisor.shift == numbers[i] / divisor.value);
  }
}

/* The plan of a copy of row-major matrices, read with these strides from this address. */
static lm_map_plan plan_copy(lm_dtype dtype, lm_shape shape, int64_t row_stride, int64_t col_stride,
                             int misalignment) {
  static lm_map_command command;
  static _Alignas(16) char data[16];
  int64_t cols = shape.extents[2], member = shape.extents[1] * cols;
  command.formula.tape = (lm_tape){.length = 1, .inputs = 1, .outputs = 1};
  command.formula.tape.input_dtypes[0] = dtype;
  command.formula.tape.steps[0] = (lm_step){LM_OP_INPUT, dtype};
  command.shape = shape;
  command.operands[0] = (lm_map_operand){data + misalignment, {member, row_stride, col_stride}};
  command.operands[1] = (lm_map_operand){data, {member, cols, 1}};
  lm_map_plan plan;
  lm_map_choose(&command, &plan);
  return plan;
}

static void check_tiles(lm_dtype dtype, int64_t rows, int64_t cols) {
  const int64_t members = 20000;
  lm_map_plan plan = plan_copy(dtype, LM_SHAPE(members, rows, cols), 1, rows, 0);
  CHECK(plan.variant.tiled == (rows * cols * lm_dtype_size(dtype) > 1024));
  if (!plan.variant.tiled) return;
  const int64_t *sides = plan.sides;
  int cells = LM_MAP_THREADS * plan.variant.unroll;
  CHECK(plan.variant.access[0] == LM_STAGED);
  CHECK(sides[0] * sides[1] * sides[2] <= cells);
  CHECK(sides[0] * (sides[1] | 1) * sides[2] <= lm_tile_slots(plan.variant.cells));
  CHECK(!plan.variant.fixed_tile || cells == plan.variant.cells);
  CHECK(plan.blocks ==
        lm_ceil_div(cols, sides[0]) * lm_ceil_div(rows, sides[1]) * lm_ceil_div(members, sides[2]));
  CHECK(4 * members * rows * cols >= plan.blocks * cells);
}

static void check_packs(void) {
  lm_shape shape = LM_SHAPE(3, 100, 400);
  lm_map_plan plan = plan_copy(LM_F32, shape, 400, 1, 0);
  CHECK(plan.variant.width == 4 && plan.variant.access[0] == LM_PACKED && !plan.variant.wide);
  CHECK(plan.whole_blocks == 120000 / 2048 && plan.blocks == plan.whole_blocks + 5);
  CHECK(plan_copy(LM_F32, shape, 400, 1, 4).variant.access[0] == LM_STRIDED);
  CHECK(plan_copy(LM_F32, shape, 402, 1, 0).variant.access[0] == LM_STRIDED);
  CHECK(plan_copy(LM_F32, shape, 1, 0, 0).variant.access[0] == LM_REPEATED);
  CHECK(plan_copy(LM_F32, LM_SHAPE(3, 100, 401), 401, 1, 0).variant.width == 1);
  CHECK(plan_copy(LM_U8, LM_SHAPE(2, 1 << 15, 1 << 15), 1 << 15, 1, 0).variant.wide);
  CHECK(plan_copy(LM_U8, LM_SHAPE(1, 3, 2), -(INT64_C(1) << 30), 1, 0).variant.wide);
}

int main(void) {
  for (int64_t value = 1; value <= INT32_MAX; value += 1 + value / 1000) check_divisor(value, 32);
  for (int64_t value = 1; value < INT64_C(1) << 56; value += 1 + value / 100)
    check_divisor(value, 64);
  const lm_dtype dtypes[] = {LM_U8, LM_F16, LM_F32, LM_F64, LM_C128};
  for (int i = 0; i < LM_COUNT(dtypes); i++)
    for (int64_t rows = 2; rows < 20000; rows += 1 + rows / 70)
      for (int64_t cols = 2; cols < 20000; cols += 1 + cols / 70)
        check_tiles(dtypes[i], rows, cols);
  check_packs();
  return 0;
}
