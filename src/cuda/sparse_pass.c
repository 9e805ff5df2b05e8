#include "core/commands/sparse_pass.h"
#include "cuda/kernel.h"

enum { THREADS = 256, WARP = 32 };

typedef struct stride {
  int rounds, apart; /* a thread's steps */
} stride;

/* A key of the transpose costs little but the search for its line, which is short from a near one.
 * Both were measured on an H200. */
static stride stride_of(lm_sparse_job job) {
  return job == LM_SPARSE_TRANSPOSED_KEYS ? (stride){16, WARP} : (stride){4, THREADS};
}

typedef struct plan {
  const lm_kernel *kernel;
} plan;

static void write_source(lm_text *source, const void *key) {
#define JOB_NAME(NAME) #NAME,
  static const char *const names[] = {LM_SPARSE_JOBS(JOB_NAME)};
  lm_sparse_job job = *(const lm_sparse_job *)key;
  lm_text_add(source,
              "#define JOB LM_SPARSE_%s\n"
              "constexpr int THREADS = %d, ROUNDS = %d, APART = %d;\n"
              "#include \"cuda/kernels/sparse_pass.cu\"\n",
              names[job], THREADS, stride_of(job).rounds, stride_of(job).apart);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"sparse_pass", write_source};
  const lm_sparse_job *job = &((const lm_sparse_pass_command *)base)->job;
  return lm_kernel_find(lm_cuda_of(base), &family, job, sizeof *job, &LM_PLAN(plan, base)->kernel);
}

static lm_status run(const lm_command *base) {
  const lm_sparse_pass_command *command = (const lm_sparse_pass_command *)base;
  const lm_sparse_operands *on = &command->on;
  lm_launch launch = {lm_ceil_div(on->steps, (int64_t)THREADS * stride_of(command->job).rounds),
                      THREADS};
  return lm_kernel_launch(lm_cuda_of(base), LM_PLAN(const plan, base)->kernel, launch, on);
}

const lm_executor lm_cuda_sparse_pass = {prepare, run};
