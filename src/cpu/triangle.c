/* Threads take bands of lines, a square at a time, so that what is read across stays cached. */
#include "core/commands/triangle.h"
#include "cpu/cpu.h"

enum { BAND = 32, RUN = 64 };

typedef void mover(const lm_triangle_operands *on, int64_t line, int64_t first, int64_t count);

static lm_status run(const lm_command *base) {
  static mover *const movers[LM_DTYPES] = {
      [LM_U8] = lm_move_entries_u8,   [LM_F16] = lm_move_entries_f16,
      [LM_I32] = lm_move_entries_i32, [LM_I64] = lm_move_entries_i64,
      [LM_C64] = lm_move_entries_c64, [LM_C128] = lm_move_entries_c128};
  const lm_triangle_command *command = (const lm_triangle_command *)base;
  const lm_triangle_operands *on = &command->on;
  int64_t lines = on->count * on->n;
#pragma omp parallel for num_threads(lm_cpu_threads((double)(lines * on->n)))
  for (int64_t band = 0; band < lines; band += BAND)
    for (int64_t first = 0; first < on->n; first += RUN)
      for (int64_t line = band; line < lm_min(band + BAND, lines); line++)
        movers[command->dtype](on, line, first, lm_min(RUN, on->n - first));
  return LM_OK;
}

const lm_executor lm_cpu_triangle = {.run = run};
