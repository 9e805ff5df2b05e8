#include "core/commands/sparse_pass.h"
#include "cuda/kernel.h"

enum { THREADS = 256, ROUNDS = 4 };

typedef struct plan {
  const lm_kernel *kernel;
} plan;

static void write_source(lm_text *source, const void *key) {
#define JOB_NAME(NAME) #NAME,
  static const char *const names[] = {LM_SPARSE_JOBS(JOB_NAME)};
  lm_text_add(source,
              "#define JOB LM_SPARSE_%s\n"
              "constexpr int THREADS = %d, ROUNDS = %d;\n"
              "#include \"cuda/kernels/sparse_pass.cu\"\n",
              names[*(const lm_sparse_job *)key], THREADS, ROUNDS);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"sparse_pass", write_source};
  const lm_sparse_job *job = &((const lm_sparse_pass_command *)base)->job;
  return lm_kernel_find(lm_cuda_of(base), &family, job, sizeof *job, &LM_PLAN(plan, base)->kernel);
}

static lm_status run(const lm_command *base) {
  const lm_sparse_operands *on = &((const lm_sparse_pass_command *)base)->on;
  lm_launch launch = {lm_ceil_div(on->steps, (int64_t)THREADS * ROUNDS), THREADS};
  return lm_kernel_launch(lm_cuda_of(base), LM_PLAN(const plan, base)->kernel, launch, on);
}

const lm_executor lm_cuda_sparse_pass = {prepare, run};
