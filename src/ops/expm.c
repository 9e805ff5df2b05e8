#include "ops/expm.h"

#include "core/commands/expm.h"

static lm_status submit(lm_dense_part *part) {
  if (part->n == 0 && !part->stacks[LM_DENSE_INFO].array.storage) return LM_OK;
  lm_expm_command command = {LM_COMMAND(EXPM, lm_expm_command, part->device), part->dtype,
                             .on = {.n = part->n, .reporter = part->reporter}};
  lm_expm_operands *on = &command.on;
  lm_batch *batches[LM_DENSE_ROLES] = {
      [LM_DENSE_A] = &on->a, [LM_DENSE_X] = &on->x, [LM_DENSE_INFO] = &on->info};
  lm_dense_describe(part, &command.base, batches, &on->shape);
  return lm_submit(&command.base);
}

const lm_dense_job lm_expm_job = {1, {{LM_A_ROWS, LM_A_ROWS}}, .in_place = true, .submit = submit};
