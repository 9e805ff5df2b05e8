/* One launch of a kernel of our own, since cuSPARSE's routine is deprecated. */
#include "cuda/kernels/incomplete_lu_arguments.h"
#include "cuda/scratch.h"

enum { THREADS = 128 };

static void write_source(lm_text *source, const void *key) {
  lm_text_add(source,
              "#include \"cuda/kernels/prelude.cuh\"\n"
              "#define LM_TYPE %s\n"
              "#include \"cuda/kernels/incomplete_lu.cu\"\n",
              lm_dtype_name(*(const lm_dtype *)key));
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"incomplete_lu", write_source};
  const lm_incomplete_lu_command *self = (const lm_incomplete_lu_command *)base;
  base->workspace_bytes = (1 + self->on.a.rows) * (int64_t)sizeof(int32_t);
  return lm_kernel_find(lm_cuda_of(base), &family, &self->dtype, sizeof self->dtype,
                        LM_PLAN(const lm_kernel *, base));
}

static lm_status run(const lm_command *base) {
  const lm_incomplete_lu_command *self = (const lm_incomplete_lu_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  int32_t *words = (int32_t *)base->workspace;
  lm_incomplete_lu_arguments arguments = {self->on, words, words + 1};
  LM_TRY(lm_scratch_clear(cuda, words, base->workspace_bytes));
  return lm_kernel_launch(cuda, *LM_PLAN(const lm_kernel *, base),
                          (lm_launch){lm_ceil_div(self->on.a.rows, THREADS), THREADS}, &arguments);
}

const lm_executor lm_cuda_incomplete_lu = {prepare, run};
