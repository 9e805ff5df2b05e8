/* Packed 1 by 1 members, factored on kernels/lu_scalar.cu. */
#include "cuda/lu.h"
#include "cuda/tile_plan.h"

/* On an H100, 512 threads and 2 to 8 members for each were no faster. */
enum { THREADS = 256 };

static void write_kernel(lm_text *source, const void *key) {
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\nconstexpr int THREADS = %d;\n"
              "#include \"cuda/kernels/lu_scalar.cu\"\n",
              lm_dtype_name(*(const int *)key), THREADS);
}

static bool is_packed(const lm_lu_operands *on, const lm_batch *batch) {
  return lm_tile_is_packed(batch, &on->shape, 1, 1, 1);
}

static bool suits_kernel(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  return on->n == 1 && command->job == LM_LU_FACTOR && command->pivoting && !on->in_class.entries &&
         is_packed(on, &on->a) && is_packed(on, &on->x) && is_packed(on, &on->pivots);
}

lm_status lm_lu_scalar_prepare(lm_lu_command *command) {
  static const lm_kernel_family family = {"lu_scalar", write_kernel};
  if (!suits_kernel(command)) return LM_OK;
  lm_lu_plan *plan = lm_lu_plan_of(command);
  int key = command->dtype;
  plan->launch = (lm_launch){lm_ceil_div(command->on.shape.count, THREADS), THREADS};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &plan->kernel);
}
