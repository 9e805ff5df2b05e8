/* The steps of a QR command on cuSOLVER and cuBLAS, one member at a time. Its sizes fit an int. */
#include "cuda/cublas_steps.h"
#include "cuda/cusolver.h"
#include "cuda/qr.h"

/* Calls the form for the command's type. Pass element pointers as `void *`. */
#define SOLVER(command, real_name, complex_name, ...)                                              \
  ((command)->dtype == LM_F32                                                                      \
       ? LM_CUSOLVER(lm_cuda_of(&(command)->base), cusolverDnS##real_name, __VA_ARGS__)            \
   : (command)->dtype == LM_F64                                                                    \
       ? LM_CUSOLVER(lm_cuda_of(&(command)->base), cusolverDnD##real_name, __VA_ARGS__)            \
   : (command)->dtype == LM_C64                                                                    \
       ? LM_CUSOLVER(lm_cuda_of(&(command)->base), cusolverDnC##complex_name, __VA_ARGS__)         \
       : LM_CUSOLVER(lm_cuda_of(&(command)->base), cusolverDnZ##complex_name, __VA_ARGS__))

static cublasOperation_t adjoint_of(const lm_qr_command *command) {
  return lm_dtype_is_complex(command->dtype) ? CUBLAS_OP_C : CUBLAS_OP_T;
}

static cublasOperation_t operation_on_q(const lm_qr_command *command) {
  return command->job == LM_QR_LEAST_SQUARES ? adjoint_of(command) : CUBLAS_OP_N;
}

lm_status lm_qr_vendor_prepare(lm_qr_command *command, int64_t columns) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  LM_TRY(lm_cusolver_open(cuda));
  if (columns > 0) LM_TRY(lm_cublas_open(cuda));
  if (lm_cuda_is_dry(cuda)) return LM_OK;
  int m = (int)command->on.m, n = (int)command->on.n, steps = (int)lm_min(m, n);
  int to_factor = 0, to_use = 0;
  LM_TRY(SOLVER(command, geqrf_bufferSize, geqrf_bufferSize, m, n, NULL, m, &to_factor));
  if (lm_batch_given(&command->on.q))
    LM_TRY(SOLVER(command, orgqr_bufferSize, ungqr_bufferSize, m, steps, steps, NULL, m, NULL,
                  &to_use));
  if (columns > 0)
    LM_TRY(SOLVER(command, ormqr_bufferSize, unmqr_bufferSize, CUBLAS_SIDE_LEFT,
                  operation_on_q(command), m, (int)columns, n, NULL, m, NULL, NULL, m, &to_use));
  if (to_factor < 0 || to_use < 0)
    return lm_refuse(cuda->base.context, "cuSOLVER cannot count the workspace for %d by %d", m, n);
  lm_qr_plan_of(command)->solver_elements = (int)lm_max(to_factor, to_use);
  return LM_OK;
}

/* One system, as the vendor takes it. */
typedef struct vendor_system {
  const lm_qr_command *command;
  int m, n, columns;
  void *factors, *taus, *sides, *solver;
  int solver_elements;
  int32_t *info; /* only ever says that an argument is wrong, as the status does */
} vendor_system;

static lm_status apply_q(const vendor_system *on) {
  return SOLVER(on->command, ormqr, unmqr, CUBLAS_SIDE_LEFT, operation_on_q(on->command), on->m,
                on->columns, on->n, on->factors, on->m, on->taus, on->sides, on->m, on->solver,
                on->solver_elements, on->info);
}

static lm_status substitute(const vendor_system *on, cublasOperation_t operation) {
  lm_cublas_system system = {on->command->dtype,
                             CUBLAS_FILL_MODE_UPPER,
                             operation,
                             CUBLAS_DIAG_NON_UNIT,
                             on->n,
                             on->columns,
                             on->m,
                             on->m};
  return lm_cublas_substitute(lm_cuda_of(&on->command->base), &system, on->factors, on->sides);
}

static lm_status take_step(const vendor_system *on, lm_qr_step step) {
  int steps = (int)lm_min(on->m, on->n);
  switch (step) {
  case LM_QR_STEP_FACTOR:
    return SOLVER(on->command, geqrf, geqrf, on->m, on->n, on->factors, on->m, on->taus, on->solver,
                  on->solver_elements, on->info);
  case LM_QR_STEP_FORM_Q:
    return SOLVER(on->command, orgqr, ungqr, on->m, steps, steps, on->factors, on->m, on->taus,
                  on->solver, on->solver_elements, on->info);
  case LM_QR_STEP_LEAST_SQUARES: LM_TRY(apply_q(on)); return substitute(on, CUBLAS_OP_N);
  default: LM_TRY(substitute(on, adjoint_of(on->command))); return apply_q(on);
  }
}

lm_status lm_qr_vendor_run(const lm_qr_command *command, const lm_qr_systems *systems, void *solver,
                           int32_t *vendor_info) {
  int64_t m = systems->m, n = systems->n, size = lm_dtype_size(command->dtype);
  vendor_system on = {command,          (int)m,
                      (int)n,           (int)systems->columns,
                      .solver = solver, lm_qr_plan_of(command)->solver_elements,
                      vendor_info};
  for (int64_t index = 0; index < systems->count; index++) {
    on.factors = (char *)systems->factors + index * m * n * size;
    on.taus = (char *)systems->taus + index * lm_min(m, n) * size;
    on.sides = (char *)systems->sides + index * m * systems->columns * size;
    LM_TRY(take_step(&on, systems->step));
  }
  return LM_OK;
}
