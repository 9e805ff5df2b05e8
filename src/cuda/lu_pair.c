/* Packed 2 by 2 members on kernels/lu_pair.cu, which needs no shared memory. */
#include "cuda/lu.h"
#include "cuda/tile_plan.h"

#include <stdlib.h>

typedef struct variant {
  int dtype, job, by_columns, threads, lanes;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source,
              "#include \"core/commands/lu.h\"\n#include \"core/scalar.h\"\nusing T = lm_%s;\n"
              "constexpr lm_lu_job JOB = lm_lu_job(%d);\nconstexpr bool BY_COLUMNS = %d;\n"
              "constexpr int LANES = %d, THREADS = %d;\n#include \"cuda/kernels/lu_pair.cu\"\n",
              lm_dtype_name(self->dtype), self->job, self->by_columns, self->lanes, self->threads);
}

static bool is_packed(const lm_lu_operands *on, const lm_batch *batch, int columns) {
  return lm_tile_is_packed(batch, &on->shape, 2, columns, 1);
}

static bool suits_kernel(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  if (on->n != 2 || !command->pivoting || command->conjugated || on->in_class.entries ||
      !is_packed(on, &on->a, 2))
    return false;
  if (command->job == LM_LU_SOLVE)
    return on->columns == 1 && is_packed(on, &on->b, 1) && is_packed(on, &on->x, 1);
  return command->job == LM_LU_FACTOR && is_packed(on, &on->x, 2) &&
         on->x.row_stride == on->a.row_stride && is_packed(on, &on->pivots, 1);
}

lm_status lm_lu_pair_prepare(lm_lu_command *command) {
  static const lm_kernel_family family = {"lu_pair", write_kernel};
  const char *trial = getenv("LUMAT_LU_PAIR");
  if (!trial || !*trial || !suits_kernel(command)) return LM_OK;
  lm_lu_plan *plan = lm_lu_plan_of(command);
  variant key = {command->dtype, command->job, lm_tile_by_columns(&command->on.a, 2, 2),
                 (int)strtol(trial, NULL, 10)};
  key.lanes = command->job == LM_LU_FACTOR && !getenv("LUMAT_LU_WHOLE")
                  ? (int)lm_dtype_size(command->dtype) / 4
                  : 1;
  plan->launch =
      (lm_launch){lm_ceil_div(command->on.shape.count, key.threads / key.lanes), key.threads};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &plan->kernel);
}
