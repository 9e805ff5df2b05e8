/* Singular values of medium members, as a solver of spectral_copies.c.
 *
 * With A = Q1 R1 and transpose(R1) = Q2 R2, Jacobi's method gets transpose(R2) transpose(Q2), and U
 * is Q1 times its U. Those columns are nearer to orthogonal than A's, the more so the further the
 * singular values spread. One factorisation is not enough: at n = 256 it leaves 22 sweeps for a
 * Hilbert matrix and 40 for columns that grow, where two leave 9. */
#include "cuda/cublas_steps.h"
#include "cuda/qr.h"
#include "cuda/spectral.h"

static bool has_vectors(const lm_spectral_command *command) {
  return lm_batch_given(&command->on.u);
}

bool lm_svd_triangles_fit(const lm_spectral_command *command) {
  lm_qr_problem first = {command->dtype, LM_QR_FACTOR, 1, command->on.rows, command->on.columns};
  return lm_svd_block_fits(command) && !lm_qr_is_too_large(&first);
}

/* a = q r for `count` members with no gaps. a and q are column-major, and r is row-major. */
typedef struct factoring {
  int64_t count, rows;
  char *a, *q, *r;
} factoring;

/* A plan has no room for another, so each run prepares this anew, which only finds its kernels. */
static lm_status prepare_qr(const lm_spectral_command *command, factoring of, lm_qr_command *qr) {
  int64_t m = of.rows, n = command->on.columns;
  lm_batch a = {.data = of.a, .row_stride = 1, .col_stride = m, .strides = {m * n}}, q = a;
  q.data = has_vectors(command) ? of.q : NULL;
  *qr = (lm_qr_command){
      .base = LM_COMMAND(QR, lm_qr_command, command->base.device),
      .job = LM_QR_FACTOR,
      .dtype = command->dtype,
      .on = {.shape = {.count = of.count, .ndim = 1, .extents = {of.count}},
             .m = m,
             .n = n,
             .a = a,
             .q = q,
             .r = {.data = of.r, .row_stride = n, .col_stride = 1, .strides = {n * n}}}};
  return lm_cuda_qr.prepare(&qr->base);
}

static lm_status factor(const lm_spectral_command *command, factoring of, char *workspace) {
  lm_qr_command qr;
  LM_TRY(prepare_qr(command, of, &qr));
  qr.base.workspace = workspace;
  return lm_cuda_qr.run(&qr.base);
}

/* The workspace has a triangle for each member, and then what the steps take turns in. */
static lm_status reserve(const lm_spectral_command *command, int64_t count, size_t *bytes) {
  char *any = lm_scratch_nowhere();
  lm_qr_command first, second;
  LM_TRY(prepare_qr(command, (factoring){count, command->on.rows, any, any, any}, &first));
  LM_TRY(prepare_qr(command, (factoring){count, command->on.columns, any, any, any}, &second));
  LM_TRY(lm_svd_block_solver.reserve(command, count, bytes));
  int64_t for_qr = lm_max(first.base.workspace_bytes, second.base.workspace_bytes);
  *bytes = (size_t)(lm_spectral_part_bytes(command, count, command->on.columns) +
                    lm_max(for_qr, (int64_t)*bytes));
  return LM_OK;
}

static lm_status prepare(lm_spectral_command *command) {
  if (has_vectors(command)) LM_TRY(lm_cublas_open(lm_cuda_of(&command->base)));
  return lm_svd_block_solver.prepare(command);
}

static lm_status run(const lm_spectral_command *command, const lm_spectral_step_arguments *chunk,
                     char *workspace) {
  int64_t count = chunk->count, m = command->on.rows, n = command->on.columns;
  char *q1 = chunk->a, *r1 = has_vectors(command) ? chunk->u : workspace;
  char *r2 = has_vectors(command) ? workspace : chunk->a;
  char *rest = workspace + lm_spectral_part_bytes(command, count, n);
  LM_TRY(factor(command, (factoring){count, m, chunk->a, q1, r1}, rest));
  LM_TRY(factor(command, (factoring){count, n, r1, chunk->vh, r2}, rest));
  lm_spectral_step_arguments squares = *chunk;
  squares.a = squares.u = r2;
  LM_TRY(lm_svd_block_solver.run(command, &squares, rest));
  if (!has_vectors(command)) return LM_OK;
  lm_cublas_product product = {command->dtype, count, m, n, n};
  return lm_cublas_multiply(lm_cuda_of(&command->base), &product, q1, squares.u, chunk->u);
}

const lm_spectral_solver lm_svd_triangles_solver = {prepare, reserve, run};
