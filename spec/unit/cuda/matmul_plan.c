/* The choice of a product's method, and the geometry of the exact-size and tensor-core kernels. */
#include "cuda/matmul_plan.h"
#include "check.h"
#include "cuda/matmul_tensor_plan.h"

static const lm_card hopper = {90, 132, 232448}, turing = {75, 40, 65536}, ada = {89, 128, 101376};
static _Alignas(16) char memory[32];

/* Column-major members with no gaps, `offset` elements past an aligned address. */
static lm_matmul_command packed(lm_dtype dtype, int64_t m, int64_t n, int64_t k, int64_t count,
                                int64_t offset) {
  lm_matmul_command command = {
      .dtype = dtype, .result_dtype = dtype == LM_I8 ? LM_I32 : dtype, .on = {m, n, k}};
  char *factor = memory + offset * lm_dtype_size(dtype);
  command.on.a = (lm_batch){factor, .row_stride = 1, m, {m * k}};
  command.on.b = (lm_batch){factor, .row_stride = 1, k, {k * n}};
  command.on.c = (lm_batch){memory, .row_stride = 1, m, {m * n}};
  command.on.shape = (lm_batch_shape){count, {count}, 1};
  lm_value_store(lm_number(1), lm_matmul_sum_dtype(dtype), &command.on.by.alpha.number);
  return command;
}

static lm_matmul_method method_of(lm_matmul_command command) {
  return lm_matmul_choose(&hopper, &command, LM_MATMUL_METHODS);
}

static void check_methods(void) {
  CHECK(method_of(packed(LM_F32, 4, 4, 4, 1000000, 0)) == LM_MATMUL_EXACT);
  CHECK(method_of(packed(LM_F16, 64, 64, 1, 1000, 0)) == LM_MATMUL_EXACT);
  CHECK(method_of(packed(LM_F32, 3, 1000000, 3, 1, 0)) == LM_MATMUL_EXACT);
  CHECK(method_of(packed(LM_F32, 4, 4, 4, 1, 0)) == LM_MATMUL_TILES);
  CHECK(method_of(packed(LM_F32, 1024, 1, 1024, 1, 0)) == LM_MATMUL_VECTOR);
  CHECK(method_of(packed(LM_F16, 1, 4096, 4096, 1, 0)) == LM_MATMUL_VECTOR);
  CHECK(method_of(packed(LM_F32, 1, 8, 100000, 1, 0)) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_F32, 8192, 1, 8192, 1, 0)) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_F32, 512, 512, 0, 1000, 0)) == LM_MATMUL_TILES);
  CHECK(method_of(packed(LM_F16, 128, 128, 128, 1000, 1)) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_I8, 128, 128, 128, 1, 0)) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_I8, 128, 128, 128, 1, 1)) == LM_MATMUL_TILES);
  CHECK(method_of(packed(LM_I8, 128, 128, 127, 1, 0)) == LM_MATMUL_TILES);
}

static void check_tensor_cores(void) {
  lm_matmul_command odd = packed(LM_F64, 129, 129, 129, 1000, 0);
  CHECK(method_of(odd) == LM_MATMUL_TENSOR);
  CHECK(lm_matmul_choose(&ada, &odd, LM_MATMUL_METHODS) == LM_MATMUL_VENDOR);
  lm_card cut_down = hopper;
  cut_down.f64_slowdown = 64;
  CHECK(lm_matmul_choose(&cut_down, &odd, LM_MATMUL_METHODS) == LM_MATMUL_VENDOR);
  CHECK(lm_matmul_choose(&turing, &odd, LM_MATMUL_TENSOR) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_F32, 256, 256, 256, 1000, 0)) == LM_MATMUL_TENSOR);
  CHECK(method_of(packed(LM_F64, 256, 256, 256, 1, 0)) == LM_MATMUL_TENSOR);
  CHECK(method_of(packed(LM_F16, 16, 4000000, 16, 1, 0)) == LM_MATMUL_TENSOR);
  CHECK(method_of(packed(LM_F64, 256, 256, 256, 1000, 0)) == LM_MATMUL_TENSOR);
  CHECK(method_of(packed(LM_F64, 384, 384, 384, 300, 0)) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_F32, 64, 64, 4096, 1, 0)) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_F16, 128, 128, 128, 1, 1)) == LM_MATMUL_VENDOR);
  CHECK(method_of(packed(LM_C64, 128, 128, 128, 1, 0)) == LM_MATMUL_VENDOR);
}

static void check_tiles(const lm_matmul_command *command) {
  if (!lm_matmul_tensor_can(&ada, command)) return;
  const lm_matmul_operands *on = &command->on;
  lm_matmul_tensor_variant variant = lm_matmul_tensor_variant_of(&ada, command);
  lm_matmul_tiling tiling = lm_matmul_tiling_of(on, &variant.tile);
  lm_launch launch = lm_matmul_tensor_launch(on, &variant);
  CHECK(launch.shared_bytes <= ada.block_shared_bytes);
  CHECK(launch.blocks == on->shape.count * tiling.down.count * tiling.across.count);
  CHECK(!variant.aligned || (uintptr_t)on->a.data % 16 == 0);
  unsigned __int128 last = INT32_MAX;
  CHECK(last * tiling.down.inverse >> 63 == last / tiling.down.count);
}

static void check_geometry(const lm_matmul_command *command) {
  if (lm_matmul_choose(&turing, command, LM_MATMUL_METHODS) != LM_MATMUL_EXACT) return;
  const lm_matmul_operands *on = &command->on;
  lm_matmul_geometry geometry = lm_matmul_geometry_of(command, on);
  int64_t access = geometry.a.copied * lm_dtype_size(command->dtype);
  CHECK(geometry.shared_bytes <= turing.block_shared_bytes);
  CHECK(geometry.threads % 32 == 0 && geometry.threads <= 256);
  CHECK(on->m % geometry.rows == 0 && on->k % geometry.depths == 0);
  CHECK((uintptr_t)on->a.data % (uintptr_t)access == 0);
  CHECK(geometry.members * on->m * on->k % geometry.a.copied == 0);
}

static void check_old_cards(void) {
  static lm_context context;
  CHECK(lm_matmul_require_card(&context, &hopper, LM_BF16) == LM_OK);
  CHECK(lm_matmul_require_card(&context, &turing, LM_F16) == LM_OK);
  CHECK(lm_matmul_require_card(&context, &turing, LM_BF16) == LM_ERROR_DEVICE);
  CHECK(strstr(context.message, "compute capability 8.0, but this card has 7.5"));
}

int main(void) {
  static const lm_dtype dtypes[] = {LM_I8, LM_F16, LM_F32, LM_F64, LM_C128};
  static const int64_t sides[] = {1, 2, 3, 4, 7, 8, 12, 16, 33, 64, 256, 1024};
  enum { SIDES = LM_COUNT(sides) };
  check_methods();
  check_tensor_cores();
  check_old_cards();
  for (int type = 0; type < LM_COUNT(dtypes); type++)
    for (int i = 0; i < 2 * SIDES * SIDES * SIDES; i++) {
      lm_matmul_command command =
          packed(dtypes[type], sides[i % SIDES], sides[i / SIDES % SIDES],
                 sides[i / SIDES / SIDES % SIDES], 1000, i / (SIDES * SIDES * SIDES));
      check_geometry(&command);
      check_tiles(&command);
    }
  return 0;
}
