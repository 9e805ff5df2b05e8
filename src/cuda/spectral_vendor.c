/* Members of any size, a chunk at a time, in scaled column-major copies: on cuSOLVER, or on
 * svd_block.c where that takes them. */
#include "cuda/cublas_steps.h"
#include "cuda/cusolver.h"
#include "cuda/scratch.h"
#include "cuda/spectral.h"
#include "cuda/svd_block.h"

enum {
  WORKSPACE_BYTES = 256 << 20,
  /* XsyevBatched has refused more. */
  LONGEST_CHUNK = 16000,
  /* At n = 520 and 1024, a call of it takes about as long as this many of Xsyevd on an H200. */
  SHORTEST_BATCH = 8,
  ELEMENTS_PER_THREAD = 8,
};

typedef struct step_key {
  lm_dtype dtype;
  lm_spectral_step step;
} step_key;

static void write_step(lm_text *source, const void *key) {
  const step_key *self = key;
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\nconstexpr int STEP = %d;\n"
              "#include \"cuda/kernels/spectral_step.cu\"\n",
              lm_dtype_name(self->dtype), self->step);
}

/* --- The workspace --- */

typedef enum part { EXPONENTS, CODES, VALUES, A, U, VH, SOLVER, PARTS } part;

static int64_t member_bytes(const lm_spectral_command *command, part which) {
  int64_t m = command->on.rows, n = command->on.columns, size = lm_dtype_size(command->dtype);
  bool factors = command->job != LM_SPECTRAL_EIGH && lm_batch_given(&command->on.u);
  switch (which) {
  case VALUES: return n * lm_dtype_size(lm_dtypes[command->dtype].real);
  case A: return m * n * size;
  case U: return factors ? m * n * size : 0;
  case VH: return factors ? n * n * size : 0;
  default: return sizeof(int32_t);
  }
}

static int64_t offset_of(const lm_spectral_command *command, part which) {
  int64_t offset = 0, chunk = lm_spectral_plan_of(command)->chunk;
  for (part earlier = 0; earlier < which; earlier++)
    offset += lm_round_up(chunk * member_bytes(command, earlier), LM_SCRATCH_ALIGNMENT);
  return offset;
}

/* NULL while the command is being prepared. */
static void *place_of(const lm_spectral_command *command, part which, int64_t member) {
  char *workspace = command->base.workspace;
  if (!workspace) return NULL;
  return workspace + offset_of(command, which) + member * member_bytes(command, which);
}

/* --- cuSOLVER's routines, and their queries --- */

#define SOLVER_MEMORY(command)                                                                     \
  place_of(command, SOLVER, 0), lm_spectral_plan_of(command)->solver_bytes,                        \
      cuda->cusolver->host_workspace, lm_spectral_plan_of(command)->host_bytes

#define EIGH_OPERANDS(command, member)                                                             \
  cuda->cusolver->params,                                                                          \
      lm_batch_given(&(command)->on.u) ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,    \
      CUBLAS_FILL_MODE_LOWER, (command)->on.rows, type, place_of(command, A, member),              \
      (command)->on.rows, real, place_of(command, VALUES, member), type

#define SVD_OPERANDS(command, member)                                                              \
  cuda->cusolver->params, vectors, vectors, (command)->on.rows, (command)->on.columns, type,       \
      place_of(command, A, member), (command)->on.rows, real, place_of(command, VALUES, member),   \
      type, place_of(command, U, member), (command)->on.rows, type, place_of(command, VH, member), \
      (command)->on.columns, type

/* The workspaces that a chunk of `count` members needs. */
static lm_status ask_for_memory(const lm_spectral_command *command, int64_t count, size_t *device,
                                size_t *host) {
  if (lm_svd_block_fits(command)) {
    *device = (size_t)lm_svd_block_bytes(command, count);
    return LM_OK;
  }
  lm_cuda *cuda = lm_cuda_of(&command->base);
  cudaDataType type = lm_cuda_type(command->dtype);
  cudaDataType real = lm_cuda_type(lm_dtypes[command->dtype].real);
  signed char vectors = lm_batch_given(&command->on.u) ? 'S' : 'N';
  if (command->job != LM_SPECTRAL_EIGH)
    return LM_CUSOLVER(cuda, cusolverDnXgesvd_bufferSize, SVD_OPERANDS(command, 0), device, host);
#if LM_HAS_SYEV_BATCHED
  if (count >= SHORTEST_BATCH)
    return LM_CUSOLVER(cuda, cusolverDnXsyevBatched_bufferSize, EIGH_OPERANDS(command, 0), device,
                       host, count);
#endif
  return LM_CUSOLVER(cuda, cusolverDnXsyevd_bufferSize, EIGH_OPERANDS(command, 0), device, host);
}

static lm_status decompose(const lm_spectral_command *command, int64_t count) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  cudaDataType type = lm_cuda_type(command->dtype);
  cudaDataType real = lm_cuda_type(lm_dtypes[command->dtype].real);
  signed char vectors = lm_batch_given(&command->on.u) ? 'S' : 'N';
#if LM_HAS_SYEV_BATCHED
  if (command->job == LM_SPECTRAL_EIGH && count >= SHORTEST_BATCH)
    return LM_CUSOLVER(cuda, cusolverDnXsyevBatched, EIGH_OPERANDS(command, 0),
                       SOLVER_MEMORY(command), place_of(command, CODES, 0), count);
#endif
  for (int64_t member = 0; member < count; member++) {
    int *code = place_of(command, CODES, member);
    LM_TRY(command->job == LM_SPECTRAL_EIGH
               ? LM_CUSOLVER(cuda, cusolverDnXsyevd, EIGH_OPERANDS(command, member),
                             SOLVER_MEMORY(command), code)
               : LM_CUSOLVER(cuda, cusolverDnXgesvd, SVD_OPERANDS(command, member),
                             SOLVER_MEMORY(command), code));
  }
  return LM_OK;
}

/* A = U VH. */
static lm_status multiply_factors(const lm_spectral_command *command, int64_t count) {
  return lm_cublas_multiply(lm_cuda_of(&command->base), command->dtype, count, command->on.rows,
                            command->on.columns, place_of(command, U, 0), place_of(command, VH, 0),
                            0, place_of(command, A, 0));
}

/* --- The command --- */

/* Sizes cuSOLVER's workspaces for a whole chunk and for the last one. */
static lm_status size_solver(const lm_spectral_command *command) {
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  LM_TRY(ask_for_memory(command, plan->chunk, &plan->solver_bytes, &plan->host_bytes));
  int64_t rest = command->on.shape.count % plan->chunk;
  size_t device = 0, host = 0;
  if (rest > 0) LM_TRY(ask_for_memory(command, rest, &device, &host));
  if (device > plan->solver_bytes) plan->solver_bytes = device;
  if (host > plan->host_bytes) plan->host_bytes = host;
  return LM_OK;
}

/* Shrinks the chunk until the workspace is at most the input's size, or WORKSPACE_BYTES. */
static lm_status choose_chunk(lm_spectral_command *command, bool calls_solver) {
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  int64_t count = command->on.shape.count, each = member_bytes(command, A);
  int64_t room = lm_max(WORKSPACE_BYTES, lm_min(count * each, INT32_MAX));
  plan->chunk = lm_max(1, lm_min(lm_min(count, LONGEST_CHUNK), room / lm_max(each, 1)));
  for (;;) {
    if (calls_solver) LM_TRY(size_solver(command));
    int64_t bytes = offset_of(command, SOLVER) + (int64_t)plan->solver_bytes;
    command->base.workspace_bytes = bytes;
    if (bytes <= room || plan->chunk == 1) return LM_OK;
    plan->chunk = lm_max(1, plan->chunk * room / bytes);
  }
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"spectral_step", write_step, NULL};
  lm_spectral_command *command = (lm_spectral_command *)base;
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  lm_cuda *cuda = lm_cuda_of(base);
  for (lm_spectral_step step = 0; step < LM_SPECTRAL_STEPS; step++) {
    step_key key = {command->dtype, step};
    if (step == LM_SPECTRAL_STEP_INVERT && command->job != LM_SPECTRAL_PINV) continue;
    LM_TRY(lm_kernel_find(cuda, &family, &key, sizeof key, &plan->steps[step]));
  }
  if (lm_svd_block_fits(command)) LM_TRY(lm_svd_block_prepare(command));
  if (lm_cuda_is_dry(cuda) || command->on.columns == 0) return choose_chunk(command, false);
  if (command->job == LM_SPECTRAL_PINV) LM_TRY(lm_cublas_open(cuda));
  if (lm_svd_block_fits(command)) return choose_chunk(command, true);
  LM_TRY(lm_cusolver_open(cuda));
  LM_TRY(choose_chunk(command, true));
  return lm_cusolver_reserve_host(cuda, plan->host_bytes);
}

static lm_status run_step(const lm_spectral_command *command, lm_spectral_step step,
                          const lm_spectral_step_arguments *arguments) {
  int64_t blocks = lm_ceil_div(command->on.rows * command->on.columns,
                               (int64_t)LM_SPECTRAL_STEP_THREADS * ELEMENTS_PER_THREAD);
  lm_launch launch = {.blocks = arguments->count * lm_max(blocks, 1),
                      .threads = LM_SPECTRAL_STEP_THREADS};
  return lm_kernel_launch(lm_cuda_of(&command->base), lm_spectral_plan_of(command)->steps[step],
                          launch, arguments);
}

static lm_status run_chunk(const lm_spectral_command *command,
                           const lm_spectral_step_arguments *chunk) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  LM_TRY(lm_scratch_clear(cuda, command->base.workspace, offset_of(command, VALUES)));
  if (command->on.columns > 0) {
    LM_TRY(run_step(command, LM_SPECTRAL_STEP_MEASURE, chunk));
    LM_TRY(run_step(command, LM_SPECTRAL_STEP_COPY_IN, chunk));
    LM_TRY(lm_svd_block_fits(command)
               ? lm_svd_block_run(command, chunk, place_of(command, SOLVER, 0))
               : decompose(command, chunk->count));
  }
  if (command->on.columns > 0 && command->job == LM_SPECTRAL_PINV) {
    LM_TRY(run_step(command, LM_SPECTRAL_STEP_INVERT, chunk));
    LM_TRY(multiply_factors(command, chunk->count));
  }
  return run_step(command, LM_SPECTRAL_STEP_COPY_OUT, chunk);
}

static lm_status run(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  lm_spectral_step_arguments chunk = {.on = command->on,
                                      .job = command->job,
                                      .exponents = place_of(command, EXPONENTS, 0),
                                      .codes = place_of(command, CODES, 0),
                                      .a = place_of(command, A, 0),
                                      .values = place_of(command, VALUES, 0),
                                      .u = place_of(command, U, 0),
                                      .vh = place_of(command, VH, 0)};
  for (; chunk.first < command->on.shape.count; chunk.first += chunk.count) {
    chunk.count =
        lm_min(lm_spectral_plan_of(command)->chunk, command->on.shape.count - chunk.first);
    LM_TRY(run_chunk(command, &chunk));
  }
  return LM_OK;
}

const lm_executor lm_spectral_vendor = {prepare, run};
