/* Packed 2 by 2 members on kernels/lu_pair.cu, which needs no shared memory. */
#include "cuda/lu.h"
#include "cuda/tile_plan.h"

/* On an H200, 512 are no faster. */
enum { THREADS = 256, WIDEST_ACCESS = 16 };

typedef struct variant {
  int dtype, job, by_columns;
} variant;

static int lanes_of(const variant *self) {
  return self->job == LM_LU_FACTOR ? 4 * (int)lm_dtype_size(self->dtype) / WIDEST_ACCESS : 1;
}

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source,
              "#include \"core/commands/lu.h\"\n#include \"core/scalar.h\"\nusing T = lm_%s;\n"
              "constexpr lm_lu_job JOB = lm_lu_job(%d);\nconstexpr bool BY_COLUMNS = %d;\n"
              "constexpr int LANES = %d, THREADS = %d;\n#include \"cuda/kernels/lu_pair.cu\"\n",
              lm_dtype_name(self->dtype), self->job, self->by_columns, lanes_of(self), THREADS);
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
  if (!suits_kernel(command)) return LM_OK;
  lm_lu_plan *plan = lm_lu_plan_of(command);
  variant key = {command->dtype, command->job, lm_tile_by_columns(&command->on.a, 2, 2)};
  plan->launch =
      (lm_launch){lm_ceil_div(command->on.shape.count, THREADS / lanes_of(&key)), THREADS};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &plan->kernel);
}
