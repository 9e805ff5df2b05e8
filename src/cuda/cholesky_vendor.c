/* Cholesky commands of any size on cuSOLVER and cuBLAS, which work on column-major copies of as
 * many members at a time as fit a fixed workspace. */
#include "cuda/cholesky.h"
#include "cuda/cublas_steps.h"
#include "cuda/cusolver.h"
#include "cuda/scratch.h"

enum { MOST_MEMBERS_A_CALL = 32768 };

static bool factors(const lm_cholesky_command *command) {
  return lm_cholesky_factors(command->job) && command->on.n > 0;
}

static bool substitutes(const lm_cholesky_command *command) {
  return command->on.n > 0 && command->on.columns > 0;
}

/* A call for one matrix uses the whole card, which only large ones need. */
static bool prefers_batched(int64_t n, int64_t count) { return count > 1 + n / 1024; }

typedef struct workspace {
  lm_cholesky_step_arguments steps;
  void *solver;
  int64_t bytes;
} workspace;

static workspace lay_out(const lm_cholesky_command *command) {
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  workspace space = {
      .steps = {command->on, command->job, .shares_factor = lm_cholesky_shares_factor(command)}};
  lm_cholesky_step_arguments *steps = &space.steps;
  int64_t n = command->on.n, column_bytes = n * lm_dtype_size(command->dtype);
  int64_t count = plan->chunk, matrices = steps->shares_factor ? 1 : count;
  steps->verdicts =
      lm_scratch_take(&command->base, &space.bytes, (count + matrices) * (int64_t)sizeof(int32_t));
  if (steps->verdicts) steps->factor_verdicts = steps->verdicts + count;
  steps->vendor_info =
      lm_scratch_take(&command->base, &space.bytes, matrices * (int64_t)sizeof(int32_t));
  steps->factors = lm_scratch_take(&command->base, &space.bytes, matrices * n * column_bytes);
  steps->solutions =
      lm_scratch_take(&command->base, &space.bytes, count * command->on.columns * column_bytes);
  if (plan->batched) {
    steps->factor_list =
        lm_scratch_take(&command->base, &space.bytes, count * (int64_t)sizeof(void *));
    steps->solution_list =
        lm_scratch_take(&command->base, &space.bytes, count * (int64_t)sizeof(void *));
  }
  space.solver = lm_scratch_take(&command->base, &space.bytes, (int64_t)plan->solver_bytes);
  return space;
}

static int64_t choose_chunk(const lm_cholesky_command *command) {
  const lm_cholesky_operands *on = &command->on;
  bool shared = lm_cholesky_shares_factor(command);
  int64_t bytes = on->n * ((shared ? 0 : on->n) + on->columns) * lm_dtype_size(command->dtype);
  int64_t members = lm_scratch_chunk_members(on->shape.count, bytes + 32, 0);
  return shared ? members : lm_min(members, MOST_MEMBERS_A_CALL);
}

static lm_status size_solver(lm_cholesky_command *command) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  cudaDataType type = lm_cuda_type(command->dtype);
  size_t host_bytes = 0;
  LM_TRY(LM_CUSOLVER(cuda, cusolverDnXpotrf_bufferSize, cuda->cusolver->params,
                     CUBLAS_FILL_MODE_LOWER, command->on.n, type, NULL, command->on.n, type,
                     &lm_cholesky_plan_of(command)->solver_bytes, &host_bytes));
  return lm_cusolver_reserve_host(cuda, host_bytes);
}

lm_status lm_cholesky_vendor_prepare(lm_cholesky_command *command) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  plan->chunk = choose_chunk(command);
  plan->batched =
      !lm_cholesky_shares_factor(command) && prefers_batched(command->on.n, plan->chunk);
  LM_TRY(lm_cholesky_steps_prepare(command));
  if (substitutes(command)) LM_TRY(lm_cublas_open(cuda));
  if (factors(command)) LM_TRY(lm_cusolver_open(cuda));
  if (factors(command) && !plan->batched && !lm_cuda_is_dry(cuda)) LM_TRY(size_solver(command));
  command->base.workspace_bytes = lay_out(command).bytes;
  return LM_OK;
}

/* --- Running --- */

static void *member_of(const lm_cholesky_command *command, void *first, int64_t columns,
                       int64_t member) {
  return (char *)first + member * command->on.n * columns * lm_dtype_size(command->dtype);
}

static lm_status factor(const lm_cholesky_command *command, const workspace *space) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  const lm_cholesky_step_arguments *steps = &space->steps;
  int n = (int)command->on.n;
  if (plan->batched)
    return LM_CUSOLVER_BY_TYPE(cuda, command->dtype, potrfBatched, CUBLAS_FILL_MODE_LOWER, n,
                               (void *)steps->factor_list, n, steps->vendor_info,
                               (int)steps->count);
  cudaDataType type = lm_cuda_type(command->dtype);
  for (int64_t member = 0; member < steps->count; member++)
    LM_TRY(LM_CUSOLVER(cuda, cusolverDnXpotrf, cuda->cusolver->params, CUBLAS_FILL_MODE_LOWER, n,
                       type, member_of(command, steps->factors, n, member), n, type, space->solver,
                       plan->solver_bytes, cuda->cusolver->host_workspace,
                       cuda->cusolver->host_bytes, steps->vendor_info + member));
  return LM_OK;
}

/* solutions = operation(L) \ solutions. */
static lm_status substitute(const lm_cholesky_command *command,
                            const lm_cholesky_step_arguments *steps, cublasOperation_t operation) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  int64_t n = command->on.n, count = steps->count;
  lm_cublas_system system = {command->dtype,
                             CUBLAS_FILL_MODE_LOWER,
                             operation,
                             CUBLAS_DIAG_NON_UNIT,
                             n,
                             command->on.columns,
                             n,
                             n};
  if (steps->factor_list)
    return lm_cublas_substitute_lists(cuda, &system, steps->factor_list, steps->solution_list,
                                      count);
  if (steps->shares_factor) system.columns *= count, count = 1;
  for (int64_t member = 0; member < count; member++)
    LM_TRY(lm_cublas_substitute(cuda, &system, member_of(command, steps->factors, n, member),
                                member_of(command, steps->solutions, system.columns, member)));
  return LM_OK;
}

static lm_status run_chunk(const lm_cholesky_command *command, workspace *space) {
  lm_cholesky_step_arguments *steps = &space->steps;
  bool has_factor = steps->shares_factor && steps->first > 0;
  int64_t matrices = has_factor ? 0 : steps->shares_factor ? 1 : steps->count;
  int64_t verdicts = lm_cholesky_plan_of(command)->chunk + matrices;
  LM_TRY(lm_scratch_clear(lm_cuda_of(&command->base), steps->verdicts,
                          verdicts * (int64_t)sizeof(int32_t)));
  if (command->on.n > 0 && !has_factor) {
    LM_TRY(lm_cholesky_step_run(command, LM_CHOLESKY_LOAD_A, steps));
    if (factors(command)) LM_TRY(factor(command, space));
    LM_TRY(lm_cholesky_step_run(command, LM_CHOLESKY_INSPECT, steps));
  }
  if (substitutes(command)) {
    LM_TRY(lm_cholesky_step_run(command, LM_CHOLESKY_LOAD_B, steps));
    if (lm_cholesky_goes_forward(command->job)) LM_TRY(substitute(command, steps, CUBLAS_OP_N));
    if (lm_cholesky_goes_backward(command->job)) LM_TRY(substitute(command, steps, CUBLAS_OP_C));
  }
  if (command->job == LM_CHOLESKY_FACTOR ? factors(command) : substitutes(command))
    LM_TRY(lm_cholesky_step_run(command, LM_CHOLESKY_STORE_X, steps));
  return lm_cholesky_step_run(command, LM_CHOLESKY_CONCLUDE, steps);
}

lm_status lm_cholesky_vendor_run(const lm_cholesky_command *command) {
  workspace space = lay_out(command);
  int64_t count = command->on.shape.count, chunk = lm_cholesky_plan_of(command)->chunk;
  for (int64_t first = 0; first < count; first += chunk) {
    space.steps.first = first;
    space.steps.count = lm_min(chunk, count - first);
    LM_TRY(run_chunk(command, &space));
  }
  return LM_OK;
}
