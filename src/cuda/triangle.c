#include "core/commands/triangle.h"
#include "cuda/kernel.h"

enum { THREADS = 256 };

static void write_source(lm_text *source, const void *key) {
  lm_text_add(source,
              "#define MOVE_ENTRIES lm_move_entries_%s\n"
              "constexpr int THREADS = %d;\n"
              "#include \"cuda/kernels/triangle.cu\"\n",
              lm_dtype_name(*(const lm_dtype *)key), THREADS);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"triangle", write_source};
  const lm_triangle_command *command = (const lm_triangle_command *)base;
  return lm_kernel_find(lm_cuda_of(base), &family, &command->dtype, sizeof command->dtype,
                        LM_PLAN(const lm_kernel *, base));
}

static lm_status run(const lm_command *base) {
  const lm_triangle_operands *on = &((const lm_triangle_command *)base)->on;
  lm_launch launch = {lm_ceil_div(on->count * on->n * on->n, THREADS), THREADS};
  return lm_kernel_launch(lm_cuda_of(base), *LM_PLAN(const lm_kernel *, base), launch, on);
}

const lm_executor lm_cuda_triangle = {prepare, run};
