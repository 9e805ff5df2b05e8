/* cuSOLVER as the solver of spectral_copies.c. */
#include "cuda/cusolver.h"
#include "cuda/spectral.h"

/* At n = 520 and 1024, XsyevBatched takes about as long as this many calls of Xsyevd on an H200. */
enum { SHORTEST_BATCH = 8 };

/* From one member on. The addresses are NULL in a query. */
typedef struct members {
  cudaDataType type, real;
  int64_t rows, columns;
  bool has_vectors;
  char *a, *values, *u, *vh;
} members;

static members describe(const lm_spectral_command *command) {
  return (members){lm_cuda_type(command->dtype), lm_cuda_type(lm_dtypes[command->dtype].real),
                   command->on.rows, command->on.columns, lm_batch_given(&command->on.u)};
}

static members members_from(const lm_spectral_command *command,
                            const lm_spectral_step_arguments *chunk, int64_t member) {
  members on = describe(command);
  int64_t size = lm_dtype_size(command->dtype), columns = member * on.columns;
  int64_t factor_columns = on.has_vectors && command->job != LM_SPECTRAL_EIGH ? columns : 0;
  on.a = (char *)chunk->a + columns * on.rows * size;
  on.values = (char *)chunk->values + columns * lm_dtype_size(lm_dtypes[command->dtype].real);
  on.u = (char *)chunk->u + factor_columns * on.rows * size;
  on.vh = (char *)chunk->vh + factor_columns * on.columns * size;
  return on;
}

#define EIGH_OPERANDS(on)                                                                          \
  cuda->cusolver->params,                                                                          \
      (on).has_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,                    \
      CUBLAS_FILL_MODE_LOWER, (on).rows, (on).type, (on).a, (on).rows, (on).real, (on).values,     \
      (on).type

#define SVD_OPERANDS(on)                                                                           \
  cuda->cusolver->params, (on).has_vectors ? 'S' : 'N', (on).has_vectors ? 'S' : 'N', (on).rows,   \
      (on).columns, (on).type, (on).a, (on).rows, (on).real, (on).values, (on).type, (on).u,       \
      (on).rows, (on).type, (on).vh, (on).columns, (on).type

#define WORKSPACES(workspace, plan)                                                                \
  workspace, (plan)->solver_bytes, cuda->cusolver->host_workspace, (plan)->host_bytes

static lm_status prepare(lm_spectral_command *command) {
  return lm_cusolver_open(lm_cuda_of(&command->base));
}

static lm_status ask_for_memory(const lm_spectral_command *command, int64_t count, size_t *device,
                                size_t *host) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  members on = describe(command);
  if (command->job != LM_SPECTRAL_EIGH)
    return LM_CUSOLVER(cuda, cusolverDnXgesvd_bufferSize, SVD_OPERANDS(on), device, host);
#if LM_HAS_SYEV_BATCHED
  if (count >= SHORTEST_BATCH)
    return LM_CUSOLVER(cuda, cusolverDnXsyevBatched_bufferSize, EIGH_OPERANDS(on), device, host,
                       count);
#endif
  return LM_CUSOLVER(cuda, cusolverDnXsyevd_bufferSize, EIGH_OPERANDS(on), device, host);
}

static lm_status reserve(const lm_spectral_command *command, int64_t count, size_t *bytes) {
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  size_t host = 0;
  *bytes = 0;
  if (lm_cuda_is_dry(lm_cuda_of(&command->base))) return LM_OK;
  LM_TRY(ask_for_memory(command, count, bytes, &host));
  if (host > plan->host_bytes) plan->host_bytes = host;
  return lm_cusolver_reserve_host(lm_cuda_of(&command->base), plan->host_bytes);
}

static lm_status run(const lm_spectral_command *command, const lm_spectral_step_arguments *chunk,
                     char *workspace) {
  const lm_spectral_plan *plan = lm_spectral_plan_of(command);
  lm_cuda *cuda = lm_cuda_of(&command->base);
#if LM_HAS_SYEV_BATCHED
  if (command->job == LM_SPECTRAL_EIGH && chunk->count >= SHORTEST_BATCH) {
    members all = members_from(command, chunk, 0);
    return LM_CUSOLVER(cuda, cusolverDnXsyevBatched, EIGH_OPERANDS(all),
                       WORKSPACES(workspace, plan), chunk->codes, chunk->count);
  }
#endif
  for (int64_t member = 0; member < chunk->count; member++) {
    members one = members_from(command, chunk, member);
    int *code = chunk->codes + member;
    LM_TRY(command->job == LM_SPECTRAL_EIGH
               ? LM_CUSOLVER(cuda, cusolverDnXsyevd, EIGH_OPERANDS(one),
                             WORKSPACES(workspace, plan), code)
               : LM_CUSOLVER(cuda, cusolverDnXgesvd, SVD_OPERANDS(one), WORKSPACES(workspace, plan),
                             code));
  }
  return LM_OK;
}

const lm_spectral_solver lm_spectral_vendor_solver = {prepare, reserve, run};
