/* The meshes and shared memory of the QR kernel, and the choice of a method. */
#include "cuda/qr_geometry.h"
#include "check.h"

static const lm_card hopper = {90, 132, 232448};

static bool choose(lm_qr_problem problem, lm_qr_variant *variant) {
  return lm_qr_choose_variant(&problem, (lm_mesh){0}, variant);
}

/* No pad may split a 16-byte copy or one of a lane's accesses. */
static void check_stage(const lm_qr_variant *variant, lm_stage stage, int room) {
  int size = (int)lm_dtype_size(variant->dtype), pack = 16 / size;
  int members = lm_mesh_team(&variant->mesh) / lm_mesh_lanes(&variant->mesh);
  int elements = stage.height * stage.width;
  CHECK(stage.row_step == stage.width || (stage.row_step % pack == 0 && stage.width % pack == 0));
  CHECK(stage.member_step >= stage.height * stage.row_step);
  CHECK(stage.member_step == elements ||
        (stage.member_step % pack == 0 && (!stage.exact || elements % pack == 0)));
  CHECK(stage.row_step % stage.access == 0 && stage.member_step % stage.access == 0);
  CHECK(members * stage.member_step * size <= stage.bytes && stage.bytes <= room);
}

static void check_variant(const lm_qr_variant *variant, int m) {
  lm_qr_memory memory = lm_qr_lay_out(variant);
  CHECK(variant->exact ? variant->rows == m : variant->rows >= m && m > variant->n);
  CHECK(variant->mesh.threads % lm_mesh_team(&variant->mesh) == 0 && variant->mesh.threads <= 1024);
  CHECK(memory.b_at % 16 == 0 && memory.buffers_at % 16 == 0 && memory.team_bytes % 16 == 0);
  check_stage(variant, memory.a, memory.b_at);
  if (variant->job == LM_QR_FACTOR) {
    check_stage(variant, memory.q, memory.b_at);
    check_stage(variant, memory.r, memory.b_at);
  } else {
    check_stage(variant, memory.b, memory.buffers_at - memory.b_at);
    check_stage(variant, memory.x, memory.b_at);
  }
}

static void check_all_shapes(lm_dtype dtype, lm_qr_job job) {
  for (int n = 1; n <= 130; n += n < 34 ? 1 : 12)
    for (int m = job == LM_QR_FACTOR ? 1 : n + 1; m <= 3000; m += 1 + m / 6) {
      lm_qr_variant variant;
      bool fits = choose((lm_qr_problem){dtype, job, 1000, m, n, job == LM_QR_FACTOR ? 0 : m % 7},
                         &variant);
      CHECK(fits || n > 32 || m > 128);
      if (fits) check_variant(&variant, m);
    }
}

static void check_classes_of_rows(void) {
  lm_qr_variant variant, previous = {0};
  int kernels = 0;
  for (int m = 33; m <= 4096; m++) {
    CHECK(choose((lm_qr_problem){LM_F32, LM_QR_LEAST_SQUARES, 1000, m, 3, 1}, &variant));
    kernels += memcmp(&variant, &previous, sizeof variant) != 0;
    previous = variant;
  }
  CHECK(kernels <= 64);
}

static void check_methods(void) {
  lm_qr_variant variant;
  CHECK(!choose((lm_qr_problem){LM_F32, LM_QR_FACTOR, 1, (int64_t)1 << 40, 2}, &variant));
  CHECK(!choose((lm_qr_problem){LM_F32, LM_QR_LEAST_SQUARES, 1, 20, 4, 100000}, &variant));
  CHECK(lm_qr_prefers_vendor(&hopper, &(lm_qr_problem){LM_F32, LM_QR_FACTOR, 2, 4096, 4096}));
  CHECK(!lm_qr_prefers_vendor(&hopper, &(lm_qr_problem){LM_F32, LM_QR_FACTOR, 500, 256, 256}));
}

/* A column fits the slots, a panel's diagonal one of them, and a block the shared memory of any
 * card. */
static void check_waves(lm_dtype dtype) {
  lm_qr_wave wave;
  int m = 1;
  for (; lm_qr_choose_wave(&(lm_qr_problem){dtype, LM_QR_FACTOR, 1, m, 300}, &wave); m++) {
    CHECK(wave.slots * 32 >= m && wave.slots * 32 < 64 + 1.5 * m);
    CHECK(32 % (wave.own * wave.warps) == 0 && wave.resident_blocks >= 1);
    CHECK(lm_qr_wave_bytes(&wave) < 48 << 10);
  }
  CHECK((m - 1) * lm_dtype_size(dtype) == 8192);
  CHECK(lm_qr_choose_wave(&(lm_qr_problem){dtype, LM_QR_FACTOR, 1, 32, 3000000}, &wave));
  CHECK(
      !lm_qr_choose_wave(&(lm_qr_problem){dtype, LM_QR_LEAST_SQUARES, 1, 500, 200, 100000}, &wave));
  CHECK(
      lm_qr_choose_wave(&(lm_qr_problem){dtype, LM_QR_LEAST_SQUARES, 1, 32, 16, 15000000}, &wave));
}

static void check_vendor_limits(void) {
  lm_qr_problem tall = {LM_F32, LM_QR_FACTOR, 1, 20000000, 2},
                wide = {LM_F32, LM_QR_FACTOR, 1, 2, (int64_t)1 << 31};
  CHECK(!lm_qr_prefers_vendor(&hopper, &tall) && !lm_qr_is_too_large(&tall));
  CHECK(!lm_qr_prefers_vendor(&hopper, &wide) && !lm_qr_is_too_large(&wide));
  CHECK(lm_qr_is_tall(&tall) && !lm_qr_is_tall(&wide));
  CHECK(!lm_qr_prefers_vendor(&hopper, &(lm_qr_problem){LM_C128, LM_QR_FACTOR, 1, 513, 2100000}));
  lm_qr_problem square = {LM_F32, LM_QR_FACTOR, 1, 40000, 40000};
  CHECK(lm_qr_prefers_vendor(&hopper, &square) && !lm_qr_is_too_large(&square));
  square.job = LM_QR_LEAST_SQUARES;
  CHECK(lm_qr_is_too_large(&square));
}

int main(void) {
  for (lm_dtype dtype = LM_F32; dtype <= LM_C128; dtype++)
    for (lm_qr_job job = LM_QR_FACTOR; job <= LM_QR_LEAST_NORM; job++) check_all_shapes(dtype, job);
  for (lm_dtype dtype = LM_F32; dtype <= LM_C128; dtype++) check_waves(dtype);
  check_classes_of_rows();
  check_methods();
  check_vendor_limits();
}
