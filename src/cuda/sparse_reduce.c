#include "core/commands/sparse_reduce.h"
#include "cuda/kernel.h"

enum { THREADS = 128 };

typedef struct variant {
  int32_t reduction, work;
} variant;

static void write_source(lm_text *source, const void *key) {
  const variant *wanted = key;
  lm_text_add(source,
              "#define LM_PART_TYPE %s\n"
              "constexpr int REDUCTION = %d, IS_COMPLEX = %d, THREADS = %d;\n"
              "#include \"cuda/kernels/sparse_reduce.cu\"\n",
              lm_dtype_name(lm_dtypes[wanted->work].real), wanted->reduction,
              lm_dtype_is_complex(wanted->work), THREADS);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"sparse_reduce", write_source};
  const lm_sparse_reduce_command *command = (const lm_sparse_reduce_command *)base;
  variant key = {command->reduction, command->work};
  base->workspace_bytes = lm_tree_bytes(command);
  return lm_kernel_find(lm_cuda_of(base), &family, &key, sizeof key,
                        LM_PLAN(const lm_kernel *, base));
}

static lm_status run(const lm_command *base) {
  for (int launch = 1; launch <= LM_TREE_LEVELS; launch++) {
    lm_sparse_reduce_operands on = lm_tree_launch((const lm_sparse_reduce_command *)base, launch);
    LM_TRY(lm_kernel_launch(lm_cuda_of(base), *LM_PLAN(const lm_kernel *, base),
                            (lm_launch){lm_ceil_div(on.steps, THREADS), THREADS}, &on));
  }
  return LM_OK;
}

const lm_executor lm_cuda_sparse_reduce = {prepare, run};
