/* Cholesky commands of few members, which leave a card room to spare: kernels/cholesky_wave.cu
 * factors, and kernels/cholesky_sides.cu substitutes. */
#include "cuda/cholesky.h"
#include "cuda/cholesky_geometry.h"
#include "cuda/scratch.h"

#include <stdlib.h>

enum { WARP = 32, LEAST_ROWS = 65, MOST_ROWS = 1920, MOST_COLUMNS = 4 };

static void write_wave(lm_text *source, const void *dtype) {
  lm_scratch_write_typed(source, dtype, "cholesky_wave");
}

static void write_sides(lm_text *source, const void *dtype) {
  lm_scratch_write_typed(source, dtype, "cholesky_sides");
}

/* The limits are where the other methods catch up on an H200. LUMAT_CHOLESKY_TUNING asks for those
 * of a long batch. */
bool lm_cholesky_prefers_wave(const lm_cholesky_command *command) {
  const lm_cholesky_operands *on = &command->on;
  const char *trial = getenv("LUMAT_CHOLESKY_TUNING");
  const lm_card *card = &lm_cuda_of(&command->base)->card;
  int64_t count = on->shape.count, most = card->multiprocessors;
  if (on->n < LEAST_ROWS || on->n > MOST_ROWS || on->in_class.entries || (trial && *trial))
    return false;
  /* The wave does twice the arithmetic. */
  if (on->n > LM_CHOLESKY_PANELS_LARGEST && lm_card_is_slow_at(card, command->dtype)) return false;
  if (lm_cholesky_factors(command->job))
    most = lm_min(command->dtype == LM_F32 ? most / 2 : most,
                  (LM_CUDA_ARRIVALS - 1) / lm_cholesky_wave_counters((int)on->n));
  if (count > most) return false;
  if (command->job == LM_CHOLESKY_FACTOR) return true;
  /* Each column reads the triangle anew, while kernels/cholesky.cu takes several at once. */
  int most_columns = on->n > lm_cholesky_largest(command->dtype, command->job) ? MOST_COLUMNS : 1;
  return on->n <= LM_CHOLESKY_PANELS_LARGEST && on->columns > 0 && on->columns <= most_columns;
}

static lm_cholesky_wave_arguments lay_out(const lm_cholesky_command *command, int64_t *bytes) {
  const lm_command *base = &command->base;
  lm_cholesky_wave_arguments arguments = {command->on, command->job, lm_cuda_of(base)->arrivals};
  if (!lm_cholesky_factors(command->job)) return arguments;
  int64_t count = command->on.shape.count, pitch = lm_round_up(command->on.n, WARP);
  arguments.factors =
      lm_scratch_take(base, bytes, count * pitch * pitch * lm_dtype_size(command->dtype));
  arguments.verdicts = lm_scratch_take(base, bytes, count * (int64_t)sizeof(int32_t));
  return arguments;
}

lm_status lm_cholesky_wave_prepare(lm_cholesky_command *command) {
  static const lm_kernel_family wave = {"cholesky_wave", write_wave};
  static const lm_kernel_family sides = {"cholesky_sides", write_sides};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  int64_t bytes = 0;
  lay_out(command, &bytes);
  command->base.workspace_bytes = bytes;
  if (lm_cholesky_factors(command->job))
    LM_TRY(lm_kernel_find(cuda, &wave, &command->dtype, sizeof command->dtype, &plan->wave));
  if (command->job == LM_CHOLESKY_FACTOR) return LM_OK;
  return lm_kernel_find(cuda, &sides, &command->dtype, sizeof command->dtype, &plan->sides);
}

lm_status lm_cholesky_wave_run(const lm_cholesky_command *command) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  int64_t count = command->on.shape.count, bytes = 0;
  lm_cholesky_wave_arguments arguments = lay_out(command, &bytes);
  lm_launch tiles = {count * lm_cholesky_wave_blocks((int)command->on.n), LM_CHOLESKY_WAVE_THREADS};
  if (plan->wave) LM_TRY(lm_kernel_launch(cuda, plan->wave, tiles, &arguments));
  if (!plan->sides) return LM_OK;
  return lm_kernel_launch(cuda, plan->sides, (lm_launch){count, LM_CHOLESKY_SIDES_THREADS},
                          &arguments);
}
