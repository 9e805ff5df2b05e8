/* Members of any size, a chunk at a time, in scaled column-major copies that a solver decomposes.
 */
#include "cuda/cublas_steps.h"
#include "cuda/scratch.h"
#include "cuda/spectral.h"

enum {
  WORKSPACE_BYTES = 256 << 20,
  /* XsyevBatched has refused more. */
  LONGEST_CHUNK = 16000,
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

static void *place_of(const lm_spectral_command *command, part which) {
  return command->base.workspace + offset_of(command, which);
}

/* --- The command --- */

static const lm_spectral_solver *solver_of(const lm_spectral_command *command) {
  if (!lm_svd_triangles_fit(command)) return &lm_spectral_vendor_solver;
  return lm_svd_gram_pays(command) ? &lm_svd_gram_solver : &lm_svd_triangles_solver;
}

/* Sizes the solver's workspace for a whole chunk and for the last one. */
static lm_status size_solver(const lm_spectral_command *command) {
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  int64_t rest = command->on.shape.count % plan->chunk;
  size_t for_rest = 0;
  LM_TRY(solver_of(command)->reserve(command, plan->chunk, &plan->solver_bytes));
  if (rest > 0) LM_TRY(solver_of(command)->reserve(command, rest, &for_rest));
  if (for_rest > plan->solver_bytes) plan->solver_bytes = for_rest;
  return LM_OK;
}

/* Shrinks the chunk until the workspace is at most the input's size, or WORKSPACE_BYTES. */
static lm_status choose_chunk(lm_spectral_command *command) {
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  int64_t count = command->on.shape.count, each = member_bytes(command, A);
  int64_t room = lm_max(WORKSPACE_BYTES, lm_min(count * each, INT32_MAX));
  plan->chunk = lm_max(1, lm_min(lm_min(count, LONGEST_CHUNK), room / lm_max(each, 1)));
  for (;;) {
    if (command->on.columns > 0) LM_TRY(size_solver(command));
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
  if (command->on.columns == 0) return choose_chunk(command);
  LM_TRY(solver_of(command)->prepare(command));
  if (command->job == LM_SPECTRAL_PINV) LM_TRY(lm_cublas_open(cuda));
  return choose_chunk(command);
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
    LM_TRY(solver_of(command)->run(command, chunk, place_of(command, SOLVER)));
  }
  if (command->on.columns > 0 && command->job == LM_SPECTRAL_PINV) {
    LM_TRY(run_step(command, LM_SPECTRAL_STEP_INVERT, chunk));
    int64_t n = command->on.columns;
    lm_cublas_product product = {command->dtype, chunk->count, command->on.rows, n, n};
    LM_TRY(lm_cublas_multiply(cuda, &product, chunk->u, chunk->vh, chunk->a));
  }
  return run_step(command, LM_SPECTRAL_STEP_COPY_OUT, chunk);
}

static lm_status run(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  lm_spectral_step_arguments chunk = {.on = command->on,
                                      .job = command->job,
                                      .exponents = place_of(command, EXPONENTS),
                                      .codes = place_of(command, CODES),
                                      .a = place_of(command, A),
                                      .values = place_of(command, VALUES),
                                      .u = place_of(command, U),
                                      .vh = place_of(command, VH)};
  for (; chunk.first < command->on.shape.count; chunk.first += chunk.count) {
    chunk.count =
        lm_min(lm_spectral_plan_of(command)->chunk, command->on.shape.count - chunk.first);
    LM_TRY(run_chunk(command, &chunk));
  }
  return LM_OK;
}

const lm_executor lm_spectral_copies = {prepare, run};
