/* LU commands of any size on cuBLAS and cuSOLVER.
 *
 * The vendor factors a column-major copy, and two triangular solves follow on a column-major copy
 * of b whose rows we have swapped ourselves, so a caller's pivots never reach the vendor's code.
 * Batches of middling members are factored by a kernel of ours instead (lu_panels.c).
 */
#include "core/scalar.h"
#include "cuda/cublas_steps.h"
#include "cuda/cusolver.h"
#include "cuda/lu.h"
#include "cuda/scratch.h"

#include <limits.h>

enum { MOST_MEMBERS_A_CALL = 32768 };

static bool factors_anew(const lm_lu_command *command) {
  return command->on.n > 0 && command->job != LM_LU_APPLY && command->job != LM_LU_CHECK_PIVOTS;
}

static bool substitutes(const lm_lu_command *command) {
  return lm_lu_solves(command) && command->on.n > 0 && command->on.columns > 0;
}

/* cuSOLVER takes one matrix at a time but uses the whole card for it. On Hopper, cuBLAS's batched
 * routines overtake it at 2, 4, 9 and 30 members for n = 129, 256, 512 and 1024 in f32, a little
 * later in c128, and at 2, 4, 6 and 13 in f64. */
static bool prefers_batched(const lm_lu_command *command) {
  if (factors_anew(command) && lm_lu_panels_fit(command))
    return lm_lu_panels_beat_cusolver(command);
  double n = (double)command->on.n, count = (double)command->on.shape.count;
  if (command->dtype == LM_F64) return count > fmax(1, 0.5 + n / 110 + n * n / 400000);
  return count > (0.8 + n / 300 + n * n / 40000) * (command->dtype == LM_F32 ? 1 : 1.25);
}

/* One right-hand side for each of many new factorisations goes to a kernel of ours, which wins back
 * the time of copying A. */
static bool substitutes_in_step(const lm_lu_command *command) {
  return command->job == LM_LU_SOLVE && lm_lu_plan_of(command)->batched &&
         command->on.columns == 1 && command->on.n <= LM_LU_LONGEST_SUBSTITUTION;
}

static bool calls_cublas(const lm_lu_command *command) {
  const lm_lu_plan *plan = lm_lu_plan_of(command);
  return (substitutes(command) && !substitutes_in_step(command)) ||
         (plan->batched && !plan->panels);
}

/* The leading dimension if BLAS can read this square matrix as column-major, or else 0. */
static int64_t leading_dimension(int64_t n, int64_t row_stride, int64_t col_stride) {
  return row_stride == 1 && col_stride >= n && col_stride <= INT_MAX ? col_stride : 0;
}

/* Whether given factors can stay where they are. A list's addresses are not known to the host,
 * and complex factors are scaled. */
static bool reads_factors_in_place(const lm_lu_command *command) {
  const lm_batch *a = &command->on.a;
  return command->job == LM_LU_APPLY && !lm_dtype_is_complex(command->dtype) &&
         (!a->members || lm_lu_plan_of(command)->batched) &&
         (leading_dimension(command->on.n, a->row_stride, a->col_stride) ||
          leading_dimension(command->on.n, a->col_stride, a->row_stride));
}

/* --- The workspace --- */

typedef struct workspace {
  lm_lu_step_arguments steps;
  bool copies_a;
  int32_t *vendor_info;
  void *solver;
  int64_t bytes;
} workspace;

/* Column-major members, one after another, or one for all if `shared`. */
static lm_batch take_batch(const lm_lu_command *command, workspace *space, int64_t elements,
                           int64_t element_bytes, bool shared) {
  const lm_lu_operands *on = &command->on;
  lm_batch batch = {.row_stride = 1, .col_stride = on->n};
  int64_t stride = elements;
  for (int axis = on->shape.ndim - 1; axis >= 0 && !shared; axis--) {
    batch.strides[axis] = stride;
    stride *= on->shape.extents[axis];
  }
  batch.data = lm_scratch_take(&command->base, &space->bytes, stride * element_bytes);
  return batch;
}

static workspace lay_out(const lm_lu_command *command) {
  const lm_lu_plan *plan = lm_lu_plan_of(command);
  const lm_lu_operands *on = &command->on;
  int64_t count = on->shape.count, size = lm_dtype_size(command->dtype);
  workspace space = {.steps = lm_lu_step_arguments_of(command)};
  lm_lu_step_arguments *steps = &space.steps;
  lm_scratch_take(&command->base, &space.bytes, count * (int64_t)sizeof(int32_t));
  space.copies_a =
      factors_anew(command) || (substitutes(command) && !reads_factors_in_place(command));
  steps->factors = space.copies_a ? take_batch(command, &space, on->n * on->n, size,
                                               lm_lu_shares_factors(command))
                                  : on->a;
  if (plan->panels) steps->factors.row_stride = on->n, steps->factors.col_stride = 1;
  if (space.copies_a && lm_dtype_is_complex(command->dtype) &&
      (!plan->panels || calls_cublas(command)))
    steps->exponents =
        take_batch(command, &space, on->n, sizeof(int32_t), lm_lu_shares_factors(command));
  steps->swaps = on->pivots;
  steps->swap_bytes = factors_anew(command) && !plan->batched ? 8 : 4;
  if (factors_anew(command)) {
    if (command->pivoting)
      steps->swaps = take_batch(command, &space, on->n, steps->swap_bytes, false);
    space.vendor_info =
        lm_scratch_take(&command->base, &space.bytes, count * (int64_t)sizeof(int32_t));
    space.solver = lm_scratch_take(&command->base, &space.bytes, (int64_t)plan->solver_bytes);
  }
  if (substitutes(command)) {
    steps->solution = take_batch(command, &space, on->n * on->columns, size, false);
    if (command->pivoting)
      steps->row_order =
          lm_scratch_take(&command->base, &space.bytes, count * on->n * (int64_t)sizeof(int32_t));
  }
  if (plan->batched) {
    steps->factor_list =
        lm_scratch_take(&command->base, &space.bytes, count * (int64_t)sizeof(void *));
    steps->solution_list =
        lm_scratch_take(&command->base, &space.bytes, count * (int64_t)sizeof(void *));
  }
  return space;
}

static lm_status size_solver(lm_lu_command *command) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  LM_TRY(lm_cusolver_open(cuda));
  if (lm_cuda_is_dry(cuda)) return LM_OK;
  int64_t n = command->on.n;
  cudaDataType type = lm_cuda_type(command->dtype);
  size_t host_bytes = 0;
  LM_TRY(LM_CUSOLVER(cuda, cusolverDnXgetrf_bufferSize, cuda->cusolver->params, n, n, type, NULL, n,
                     type, &lm_lu_plan_of(command)->solver_bytes, &host_bytes));
  return lm_cusolver_reserve_host(cuda, host_bytes);
}

lm_status lm_lu_vendor_prepare(lm_lu_command *command) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_lu_plan *plan = lm_lu_plan_of(command);
  bool calls_vendor = factors_anew(command) || substitutes(command);
  plan->batched = calls_vendor && !lm_lu_shares_factors(command) && prefers_batched(command);
  LM_TRY(lm_lu_step_prepare(command, LM_LU_STEP_START));
  LM_TRY(lm_lu_step_prepare(command, LM_LU_STEP_INSPECT));
  LM_TRY(lm_lu_step_prepare(command, LM_LU_STEP_CONCLUDE));
  if (calls_vendor) LM_TRY(lm_lu_step_prepare(command, LM_LU_STEP_COPY));
  if (substitutes_in_step(command)) LM_TRY(lm_lu_step_prepare(command, LM_LU_STEP_SUBSTITUTE));
  if (factors_anew(command) && plan->batched) LM_TRY(lm_lu_panels_prepare(command));
  if (calls_cublas(command)) LM_TRY(lm_cublas_open(cuda));
  if (factors_anew(command) && !plan->batched) LM_TRY(size_solver(command));
  command->base.workspace_bytes = lay_out(command).bytes;
  return LM_OK;
}

/* --- Running --- */

static lm_status copy(const lm_lu_command *command, workspace *space, lm_lu_copy what) {
  space->steps.copy = what;
  return lm_lu_step_run(command, LM_LU_STEP_COPY, &space->steps);
}

/* Shared factors are copied once. What is not finite in given factors shows in the solution. */
static lm_status copy_matrices(const lm_lu_command *command, const workspace *space) {
  workspace copier = *space;
  if (lm_lu_shares_factors(command)) copier.steps.on.shape = (lm_batch_shape){1, {1}, 1};
  lm_lu_copy what = {command->on.a,
                     space->steps.factors,
                     command->on.n,
                     .verdict = factors_anew(command) ? LM_VERDICT_NOT_FINITE : LM_VERDICT_FINE,
                     .scaling = LM_LU_MEASURE,
                     .scales_upper = !factors_anew(command)};
  char *exponents = space->steps.exponents.data;
  if (!exponents) return lm_lu_plan_of(command)->panels ? LM_OK : copy(command, &copier, what);
  int64_t bytes = copier.steps.on.shape.count * command->on.n * (int64_t)sizeof(int32_t);
  LM_TRY(lm_scratch_clear(lm_cuda_of(&command->base), exponents, bytes));
  LM_TRY(copy(command, &copier, what));
  what.source = what.target;
  what.scaling = LM_LU_SCALE_COLUMNS;
  return copy(command, &copier, what);
}

static void *member_of(const lm_lu_command *command, const lm_batch *batch, int64_t member,
                       int64_t size) {
  return lm_batch_member(batch, &command->on.shape, member, size);
}

static lm_status factor(const lm_lu_command *command, const workspace *space) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  const lm_lu_plan *plan = lm_lu_plan_of(command);
  const lm_lu_step_arguments *steps = &space->steps;
  int64_t n = command->on.n, count = command->on.shape.count;
  cudaDataType type = lm_cuda_type(command->dtype);
  if (plan->panels) return lm_kernel_launch(cuda, plan->panels, plan->launch, steps);
  for (int64_t first = 0; first < count; first += plan->batched ? MOST_MEMBERS_A_CALL : 1) {
    void *swaps =
        command->pivoting ? member_of(command, &steps->swaps, first, steps->swap_bytes) : NULL;
    if (plan->batched)
      LM_TRY(LM_CUBLAS_BY_TYPE(
          cuda, command->dtype, getrfBatched, (int)n, (void *)(steps->factor_list + first), (int)n,
          swaps, space->vendor_info + first, (int)lm_min(count - first, MOST_MEMBERS_A_CALL)));
    else
      LM_TRY(LM_CUSOLVER(cuda, cusolverDnXgetrf, cuda->cusolver->params, n, n, type,
                         member_of(command, &steps->factors, first, lm_dtype_size(command->dtype)),
                         n, swaps, type, space->solver, plan->solver_bytes,
                         cuda->cusolver->host_workspace, cuda->cusolver->host_bytes,
                         space->vendor_info + first));
  }
  return LM_OK;
}

/* solution = L \ solution or U \ solution, with the triangle transposed if the command is. */
static lm_status solve_triangle(const lm_lu_command *command, const lm_lu_step_arguments *steps,
                                bool with_l) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  const lm_batch *factors = &steps->factors;
  int64_t n = command->on.n, count = command->on.shape.count, size = lm_dtype_size(command->dtype);
  /* BLAS sees row-major factors as their transpose. */
  bool flipped = !leading_dimension(n, factors->row_stride, factors->col_stride);
  lm_cublas_system system = {command->dtype,
                             with_l != flipped ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                             command->transposed != flipped ? CUBLAS_OP_T : CUBLAS_OP_N,
                             with_l ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
                             n,
                             command->on.columns,
                             flipped ? factors->row_stride : factors->col_stride,
                             n};
  if (lm_lu_shares_factors(command)) system.columns *= count, count = 1;
  bool batched = lm_lu_plan_of(command)->batched;
  for (int64_t first = 0; first < count; first += batched ? MOST_MEMBERS_A_CALL : 1)
    LM_TRY(batched ? lm_cublas_substitute_lists(cuda, &system, steps->factor_list + first,
                                                steps->solution_list + first,
                                                lm_min(count - first, MOST_MEMBERS_A_CALL))
                   : lm_cublas_substitute(cuda, &system, member_of(command, factors, first, size),
                                          member_of(command, &steps->solution, first, size)));
  return LM_OK;
}

/* P A D = L U, so x = D (U \ L \ P b), and for the transpose x = P' (L' \ U' \ D b). A conjugate
 * goes to b and x, since BLAS has none without a transpose. */
static lm_status substitute(const lm_lu_command *command, workspace *space) {
  const lm_lu_operands *on = &command->on;
  const lm_lu_step_arguments *steps = &space->steps;
  bool transposed = command->transposed;
  LM_TRY(
      copy(command, space,
           (lm_lu_copy){on->b, steps->solution, on->columns, transposed ? NULL : steps->row_order,
                        NULL, LM_VERDICT_SOLUTION_NOT_FINITE, command->conjugated,
                        transposed ? LM_LU_SCALE_ROWS : LM_LU_UNSCALED}));
  if (substitutes_in_step(command)) {
    LM_TRY(lm_lu_step_run(command, LM_LU_STEP_SUBSTITUTE, steps));
  } else {
    LM_TRY(solve_triangle(command, steps, !transposed));
    LM_TRY(solve_triangle(command, steps, transposed));
  }
  return copy(command, space,
              (lm_lu_copy){steps->solution, on->x, on->columns, NULL,
                           transposed ? steps->row_order : NULL, LM_VERDICT_SOLUTION_NOT_FINITE,
                           command->conjugated, transposed ? LM_LU_UNSCALED : LM_LU_SCALE_ROWS});
}

lm_status lm_lu_vendor_run(const lm_lu_command *command) {
  workspace space = lay_out(command);
  LM_TRY(lm_lu_step_run(command, LM_LU_STEP_START, &space.steps));
  if (space.copies_a) LM_TRY(copy_matrices(command, &space));
  if (factors_anew(command)) LM_TRY(factor(command, &space));
  LM_TRY(lm_lu_step_run(command, LM_LU_STEP_INSPECT, &space.steps));
  if (substitutes(command)) LM_TRY(substitute(command, &space));
  if (command->job == LM_LU_FACTOR && command->on.n > 0)
    LM_TRY(copy(command, &space,
                (lm_lu_copy){space.steps.factors, command->on.x, command->on.n,
                             .verdict = LM_VERDICT_FINE, .scaling = LM_LU_UNSCALE_COLUMNS,
                             .scales_upper = true}));
  return lm_lu_step_run(command, LM_LU_STEP_CONCLUDE, &space.steps);
}
