/* A head start for svd_triangles.c, as a solver of spectral_copies.c.
 *
 * With W for the eigenvectors of A^H A, the columns of B = A W are nearly orthogonal, and
 * A = U s (Vh W^H) if B = U s Vh. Squaring loses the values below the root of eps, but W is unitary
 * regardless, so that only leaves sweeps for Jacobi's method: up to 10, where a well-conditioned
 * member needs 1 or 2. */
#include "cuda/cublas_steps.h"
#include "cuda/spectral.h"

/* From either size on, on an H200, this saves a random square member 35 to 70% of the time and
 * costs a graded one 5 to 30%. Below them it costs more than it saves. */
enum { LEAST_BYTES_OF_SQUARES = 6 << 20, LONG_ROW_BYTES = 4096 };

/* In a taller member, the QR factorisation takes more of the time, and B more of the memory. */
enum { MOST_ROWS_FOR_A_COLUMN = 2 };

bool lm_svd_gram_pays(const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  int64_t row_bytes = on->columns * lm_dtype_size(command->dtype);
  return lm_batch_given(&on->u) && on->rows <= MOST_ROWS_FOR_A_COLUMN * on->columns &&
         (row_bytes > LONG_ROW_BYTES ||
          on->shape.count >= lm_ceil_div(LEAST_BYTES_OF_SQUARES, on->columns * row_bytes));
}

/* From the chunk's vh to W, greatest first. As in svd_triangles.c, each run prepares it anew. */
static lm_status prepare_eigh(const lm_spectral_command *command,
                              const lm_spectral_step_arguments *chunk, char *last_column,
                              lm_spectral_command *eigh) {
  int64_t n = command->on.columns;
  *eigh = (lm_spectral_command){
      .base = LM_COMMAND(EIGH, lm_spectral_command, command->base.device),
      .job = LM_SPECTRAL_EIGH,
      .dtype = command->dtype,
      .on = {.shape = {.count = chunk->count, .ndim = 1, .extents = {chunk->count}},
             .rows = n,
             .columns = n,
             .a = {.data = chunk->vh, .row_stride = 1, .col_stride = n, .strides = {n * n}},
             .u = {.data = last_column, .row_stride = 1, .col_stride = -n, .strides = {n * n}},
             .values = {.data = chunk->values, .row_stride = 1, .strides = {n}},
             .info = {.data = (char *)chunk->codes, .strides = {1}}}};
  return lm_cuda_eigh.prepare(&eigh->base);
}

/* The workspace has W, then B, and then what the steps take turns in. */
static lm_status reserve(const lm_spectral_command *command, int64_t count, size_t *bytes) {
  char *any = lm_scratch_nowhere();
  lm_spectral_step_arguments chunk = {.count = count, .values = any, .vh = any};
  lm_spectral_command eigh;
  LM_TRY(prepare_eigh(command, &chunk, any, &eigh));
  LM_TRY(lm_svd_triangles_solver.reserve(command, count, bytes));
  *bytes = (size_t)(lm_spectral_part_bytes(command, count, command->on.columns) +
                    lm_spectral_part_bytes(command, count, command->on.rows) +
                    lm_max(eigh.base.workspace_bytes, (int64_t)*bytes));
  return LM_OK;
}

static lm_status prepare(lm_spectral_command *command) {
  return lm_svd_triangles_solver.prepare(command);
}

static lm_status run(const lm_spectral_command *command, const lm_spectral_step_arguments *chunk,
                     char *workspace) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  int64_t count = chunk->count, m = command->on.rows, n = command->on.columns;
  char *w = workspace, *b = w + lm_spectral_part_bytes(command, count, n);
  char *rest = b + lm_spectral_part_bytes(command, count, m);
  lm_cublas_product gram = {command->dtype, count, n, n, m, .op_a = CUBLAS_OP_C};
  LM_TRY(lm_cublas_multiply(cuda, &gram, chunk->a, chunk->a, chunk->vh));

  lm_spectral_command eigh;
  LM_TRY(prepare_eigh(command, chunk, w + (n - 1) * n * lm_dtype_size(command->dtype), &eigh));
  eigh.base.workspace = rest;
  LM_TRY(lm_cuda_eigh.run(&eigh.base));
  lm_cublas_product turn = {command->dtype, count, m, n, n};
  LM_TRY(lm_cublas_multiply(cuda, &turn, chunk->a, w, b));

  lm_spectral_step_arguments turned = *chunk;
  turned.a = b, turned.vh = chunk->a;
  LM_TRY(lm_svd_triangles_solver.run(command, &turned, rest));
  lm_cublas_product turn_back = {command->dtype, count, n, n, n, .op_b = CUBLAS_OP_C};
  return lm_cublas_multiply(cuda, &turn_back, turned.vh, w, chunk->vh);
}

const lm_spectral_solver lm_svd_gram_solver = {prepare, reserve, run};
