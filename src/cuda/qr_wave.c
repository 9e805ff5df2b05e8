/* Launches kernels/qr_wave.cu. */
#include "cuda/qr.h"
#include "cuda/scratch.h"

static void write_kernel(lm_text *source, const void *key) {
  const lm_qr_wave *wave = key;
  lm_text_add(source, "constexpr int SLOTS = %d, OWN = %d, WARPS = %d, RESIDENT_BLOCKS = %d;\n",
              wave->slots, wave->own, wave->warps, wave->resident_blocks);
  lm_scratch_write_typed(source, &wave->dtype, "qr_wave");
}

lm_status lm_qr_wave_prepare(lm_qr_command *command, const lm_qr_wave *wave) {
  static const lm_kernel_family family = {"qr_wave", write_kernel};
  lm_qr_plan *plan = lm_qr_plan_of(command);
  plan->launch = (lm_launch){.threads = wave->warps * 32, .shared_bytes = lm_qr_wave_bytes(wave)};
  plan->panel_columns = wave->warps * wave->own;
  return lm_kernel_find(lm_cuda_of(&command->base), &family, wave, sizeof *wave, &plan->wave);
}

lm_status lm_qr_wave_run(const lm_qr_command *command, const lm_qr_systems *systems, bool factors,
                         void *tickets) {
  const lm_qr_plan *plan = lm_qr_plan_of(command);
  int64_t of_a = factors ? lm_ceil_div(systems->n, plan->panel_columns) : 0;
  int64_t of_sides =
      systems->step == LM_QR_STEP_FACTOR ? 0 : lm_ceil_div(systems->columns, plan->panel_columns);
  lm_launch launch = plan->launch;
  launch.blocks = systems->count * (of_a + of_sides);
  return lm_kernel_launch(lm_cuda_of(&command->base), plan->wave, launch,
                          &(lm_qr_wave_arguments){*systems, of_a, tickets});
}
