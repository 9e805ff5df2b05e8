/* Members of few columns that are too tall for a warp. With A = Q R and R = W s Vh, U is Q W.
 * Q is made in U's place, and W in R's. */
#include "core/commands/qr.h"
#include "cuda/scratch.h"
#include "cuda/spectral.h"

typedef struct product_key {
  lm_dtype dtype;
  int columns;
} product_key;

static void write_product(lm_text *source, const void *key) {
  const product_key *self = key;
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\nconstexpr int N = %d;\n"
              "#include \"cuda/kernels/row_product.cu\"\n",
              lm_dtype_name(self->dtype), self->columns);
}

static int64_t triangle_bytes(const lm_spectral_command *command) {
  return lm_spectral_part_bytes(command, command->on.shape.count, command->on.columns);
}

/* The members' R, at the start of the workspace. */
static lm_batch triangles(const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  char *workspace = command->base.workspace;
  lm_batch r = {.data = workspace ? workspace : lm_scratch_nowhere(),
                .row_stride = on->columns,
                .col_stride = 1};
  int64_t stride = on->columns * on->columns;
  for (int axis = on->shape.ndim - 1; axis >= 0; axis--) {
    r.strides[axis] = stride;
    stride *= on->shape.extents[axis];
  }
  return r;
}

/* A member that is not finite leaves NaN in R, for the next step to report. A plan has no room for
 * another, so `run` prepares this command again, which only finds its kernels. */
static lm_status prepare_qr(const lm_spectral_command *command, lm_qr_command *qr) {
  const lm_spectral_operands *on = &command->on;
  *qr = (lm_qr_command){.base = LM_COMMAND(QR, lm_qr_command, command->base.device),
                        .job = LM_QR_FACTOR,
                        .dtype = command->dtype,
                        .on = {.shape = on->shape,
                               .m = on->rows,
                               .n = on->columns,
                               .a = on->a,
                               .q = on->u,
                               .r = triangles(command)}};
  return lm_cuda_qr.prepare(&qr->base);
}

static lm_spectral_operands on_triangles(const lm_spectral_command *command) {
  lm_spectral_operands on = command->on;
  on.rows = on.columns;
  on.a = triangles(command);
  if (lm_batch_given(&on.u)) on.u = on.a;
  return on;
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"row_product", write_product, NULL};
  lm_spectral_command *command = (lm_spectral_command *)base;
  lm_qr_command qr;
  LM_TRY(prepare_qr(command, &qr));
  base->workspace_bytes = triangle_bytes(command) + qr.base.workspace_bytes;
  lm_spectral_operands on = on_triangles(command);
  LM_TRY(lm_jacobi_prepare(command, &on));
  if (!lm_batch_given(&on.u)) return LM_OK;
  product_key key = {command->dtype, (int)on.columns};
  return lm_kernel_find(lm_cuda_of(base), &family, &key, sizeof key,
                        &lm_spectral_plan_of(command)->product);
}

static lm_status run(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  lm_qr_command qr;
  LM_TRY(prepare_qr(command, &qr));
  if (qr.base.workspace_bytes > 0) qr.base.workspace = base->workspace + triangle_bytes(command);
  LM_TRY(lm_cuda_qr.run(&qr.base));
  lm_spectral_operands on = on_triangles(command);
  LM_TRY(lm_jacobi_run(command, &on));
  if (!lm_batch_given(&on.u)) return LM_OK;
  lm_row_product_arguments arguments = {on.shape, command->on.rows, command->on.u, base->workspace,
                                        .conjugated = command->job == LM_SPECTRAL_PINV};
  lm_launch launch = {.blocks =
                          lm_ceil_div(on.shape.count * arguments.rows, LM_ROW_PRODUCT_THREADS),
                      .threads = LM_ROW_PRODUCT_THREADS};
  return lm_kernel_launch(lm_cuda_of(base), lm_spectral_plan_of(command)->product, launch,
                          &arguments);
}

const lm_executor lm_spectral_tall = {prepare, run};
