/* Launches kernels/qr_tall.cu, three times for each reflector of each member. */
#include "cuda/qr.h"
#include "cuda/scratch.h"

static void write_kernel(lm_text *source, const void *dtype) {
  lm_scratch_write_typed(source, dtype, "qr_tall");
}

lm_status lm_qr_tall_prepare(lm_qr_command *command, int64_t columns) {
  static const lm_kernel_family family = {"qr_tall", write_kernel};
  lm_qr_plan *plan = lm_qr_plan_of(command);
  plan->solver_elements = (int)((lm_max(columns, command->on.n) + 1) * LM_QR_TALL_SLABS);
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &command->dtype, sizeof command->dtype,
                        &plan->tall);
}

static lm_status reflect(const lm_qr_command *command, lm_qr_reflection *reflection) {
  int64_t sums = reflection->columns + (reflection->step == LM_QR_STEP_FACTOR);
  const int64_t blocks[] = {
      [LM_QR_PHASE_SUM] = sums * LM_QR_TALL_SLABS,
      [LM_QR_PHASE_SETTLE] = 1,
      [LM_QR_PHASE_UPDATE] = lm_ceil_div(reflection->m, LM_QR_TALL_THREADS),
  };
  for (int phase = 0; phase < LM_COUNT(blocks); phase++) {
    reflection->phase = phase;
    LM_TRY(lm_kernel_launch(lm_cuda_of(&command->base), lm_qr_plan_of(command)->tall,
                            (lm_launch){blocks[phase], LM_QR_TALL_THREADS}, reflection));
  }
  return LM_OK;
}

lm_status lm_qr_tall_run(const lm_qr_command *command, const lm_qr_systems *systems, void *sums) {
  int64_t m = systems->m, n = systems->n, size = lm_dtype_size(command->dtype);
  bool of_sides = systems->step >= LM_QR_STEP_LEAST_SQUARES;
  bool forward = systems->step == LM_QR_STEP_FACTOR || systems->step == LM_QR_STEP_LEAST_SQUARES;
  for (int64_t member = 0; member < systems->count; member++)
    for (int64_t done = 0; done < n; done++) {
      int64_t k = forward ? done : n - 1 - done;
      char *vector = (char *)systems->factors + (member * n + k) * m * size;
      char *sides = (char *)systems->sides + member * systems->columns * m * size;
      lm_qr_reflection reflection = {.step = systems->step,
                                     .m = m,
                                     .k = k,
                                     .columns = of_sides ? systems->columns : n - k - 1,
                                     .vector = vector,
                                     .tau = (char *)systems->taus + (member * n + k) * size,
                                     .target = of_sides ? sides : vector + m * size,
                                     .sums = sums};
      LM_TRY(reflect(command, &reflection));
    }
  return LM_OK;
}
