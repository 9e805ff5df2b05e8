#include "core/commands/assertion.h"
#include "cuda/kernel.h"

static void write_source(lm_text *source, const void *key) {
  (void)key;
  lm_text_add(source, "#include \"cuda/kernels/assertion.cu\"\n");
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"assertion", write_source};
  return lm_kernel_find(lm_cuda_of(base), &family, "", 1, LM_PLAN(const lm_kernel *, base));
}

static lm_status run(const lm_command *base) {
  return lm_kernel_launch(lm_cuda_of(base), *LM_PLAN(const lm_kernel *, base), (lm_launch){1, 1},
                          &((const lm_assertion_command *)base)->on);
}

const lm_executor lm_cuda_assertion = {prepare, run};
