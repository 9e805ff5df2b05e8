/* One launch of a kernel of our own, since cuSPARSE's routine is deprecated. */
#include "cuda/kernel.h"
#include "cuda/kernels/incomplete_lu_arguments.h"

enum { THREADS = 128 };

typedef struct plan {
  const lm_kernel *kernel;
} plan;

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
                        &LM_PLAN(plan, base)->kernel);
}

static lm_status run(const lm_command *base) {
  const lm_incomplete_lu_command *self = (const lm_incomplete_lu_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  int32_t *words = (int32_t *)base->workspace;
  lm_incomplete_lu_arguments arguments = {self->on, words, words + 1};
  LM_TRY(LM_CU(cuda, cuMemsetD8Async, (CUdeviceptr)words, 0, (size_t)base->workspace_bytes,
               cuda->base.stream));
  return lm_kernel_launch(cuda, LM_PLAN(const plan, base)->kernel,
                          (lm_launch){lm_ceil_div(self->on.a.rows, THREADS), THREADS}, &arguments);
}

const lm_executor lm_cuda_incomplete_lu = {prepare, run};
