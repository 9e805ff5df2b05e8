/* Sparse products and triangular solves on cuSPARSE, and small products in one launch. */
#include "cuda/cublas_coefficients.h"
#include "cuda/sparse_setup.h"
#include "cuda/spgemm.h"

enum { THREADS = 256, WARP = 32, FEW_ACROSS = 4 };

typedef lm_sparse_product_command command;

typedef struct plan {
  const lm_sparse_setup *setup;
  lm_cublas_staging staging;
  const lm_kernel *kernel;
} plan;

typedef struct variant {
  int32_t job, dtype;
} variant;

static void write_source(lm_text *source, const void *key) {
  const variant *wanted = key;
  lm_text_add(source,
              "#include \"cuda/kernels/prelude.cuh\"\n"
              "using T = lm_%s;\n"
              "constexpr int JOB = %d;\n"
              "#include \"cuda/kernels/sparse_inspect.cu\"\n",
              lm_dtype_name(wanted->dtype), wanted->job);
}

static void write_small_source(lm_text *source, const void *key) {
  lm_text_add(source,
              "#include \"cuda/kernels/prelude.cuh\"\n"
              "using T = lm_%s;\n"
              "#include \"cuda/kernels/sparse_small_product.cu\"\n",
              lm_dtype_name(*(const lm_dtype *)key));
}

static lm_status find_small(lm_cuda *cuda, lm_dtype dtype, plan *chosen) {
  static const lm_kernel_family family = {"sparse_small_product", write_small_source};
  return lm_kernel_find(cuda, &family, &dtype, sizeof dtype, &chosen->kernel);
}

/* A dry device sees the CPU's commands, so any product there stands for a small one too. */
static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"sparse_inspect", write_source};
  command *self = (command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  plan *chosen = LM_PLAN(plan, base);
  bool reads_values = self->job == LM_SPARSE_CHECK_DIAGONAL;
  if (reads_values || self->job == LM_SPARSE_BOUND || self->job == LM_SPARSE_LIST_CELLS) {
    variant key = {self->job, reads_values ? (int32_t)self->dtype : LM_F32};
    return lm_kernel_find(cuda, &family, &key, sizeof key, &chosen->kernel);
  }
  if (self->job == LM_SPARSE_TIMES_SMALL) return find_small(cuda, self->dtype, chosen);
  LM_TRY(lm_cusparse_open(cuda));
  if (self->job == LM_SPARSE_COUNT || self->job == LM_SPARSE_FILL) return LM_OK;
  LM_TRY(lm_prepare_staging(base, &self->by, &chosen->staging));
  return lm_cuda_is_dry(cuda) ? find_small(cuda, self->dtype, chosen)
                              : lm_sparse_setup_find(self, &chosen->setup);
}

static lm_status multiply_by(const lm_sparse_setup *setup, const void *alpha, const void *beta) {
  if (setup->has_vectors)
    return LM_CUSPARSE(setup->cuda, cusparseSpMV, setup->op, alpha, setup->a, setup->x_vector, beta,
                       setup->y_vector, setup->type, LM_SPMV_ALGORITHM, setup->buffer.data);
  return LM_CUSPARSE(setup->cuda, cusparseSpMM, setup->op, LM_AS_STORED, alpha, setup->a,
                     setup->x_matrix, beta, setup->y_matrix, setup->type, LM_SPMM_ALGORITHM,
                     setup->buffer.data);
}

/* The handle is in host pointer mode afterwards, whatever happened. */
static lm_status multiply(const command *self, const plan *chosen) {
  lm_cuda *cuda = lm_cuda_of(&self->base);
  lm_coefficient alpha = self->by.alpha, beta = self->by.beta;
  LM_TRY(lm_sparse_setup_point(chosen->setup, self));
  if (!alpha.address && !beta.address)
    return multiply_by(chosen->setup, &alpha.number, &beta.number);
  if (chosen->staging.store)
    LM_TRY(lm_stage_number(&self->base, &chosen->staging, alpha.address ? &beta : &alpha));
  LM_TRY(LM_CUSPARSE(cuda, cusparseSetPointerMode, CUSPARSE_POINTER_MODE_DEVICE));
  lm_status status = multiply_by(chosen->setup, alpha.address, beta.address);
  lm_status restored = LM_CUSPARSE(cuda, cusparseSetPointerMode, CUSPARSE_POINTER_MODE_HOST);
  return status != LM_OK ? status : restored;
}

/* The analysis holds a copy of the values, which may have changed since. y is cleared so that the
 * solve never starts from a NaN that the pool left there. */
static lm_status solve(const command *self, const lm_sparse_setup *setup) {
  lm_cuda *cuda = setup->cuda;
  lm_any_number one = lm_cusparse_plain(self->dtype).alpha.number;
  size_t bytes = (size_t)(self->on.a.rows * self->columns * lm_dtype_size(self->dtype));
  LM_TRY(lm_sparse_setup_point(setup, self));
  LM_TRY(LM_CU(cuda, cuMemsetD8Async, (CUdeviceptr)self->y.data, 0, bytes, cuda->base.stream));
  if (setup->has_vectors) {
    LM_TRY(LM_CUSPARSE(cuda, cusparseSpSV_updateMatrix, setup->vector_solve, self->on.a.values,
                       CUSPARSE_SPSV_UPDATE_GENERAL));
    return LM_CUSPARSE(cuda, cusparseSpSV_solve, LM_AS_STORED, &one, setup->a, setup->x_vector,
                       setup->y_vector, setup->type, CUSPARSE_SPSV_ALG_DEFAULT,
                       setup->vector_solve);
  }
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpSM_updateMatrix, setup->matrix_solve, self->on.a.values,
                     CUSPARSE_SPSM_UPDATE_GENERAL));
  return LM_CUSPARSE(cuda, cusparseSpSM_solve, LM_AS_STORED, LM_AS_STORED, &one, setup->a,
                     setup->x_matrix, setup->y_matrix, setup->type, CUSPARSE_SPSM_ALG_DEFAULT,
                     setup->matrix_solve);
}

static lm_status multiply_small(const lm_command *base, const lm_kernel *kernel) {
  lm_small_product on = ((const lm_small_product_command *)base)->on;
  bool reads_whole_lines = on.x.column_stride == 1 && on.columns > WARP / 2;
  on.across = reads_whole_lines ? WARP : on.columns > 2 ? FEW_ACROSS : on.columns;
  lm_launch launch = {lm_ceil_div(on.a.rows, THREADS / WARP), THREADS,
                      .blocks_y = (int)lm_ceil_div(on.columns, on.across)};
  return lm_kernel_launch(lm_cuda_of(base), kernel, launch, &on);
}

static lm_status run(const lm_command *base) {
  const command *self = (const command *)base;
  const plan *chosen = LM_PLAN(const plan, base);
  switch (self->job) {
  case LM_SPARSE_TIMES_VECTOR:
  case LM_SPARSE_TIMES_MATRIX: return multiply(self, chosen);
  case LM_SPARSE_TIMES_SMALL: return multiply_small(base, chosen->kernel);
  case LM_SPARSE_SOLVE: return solve(self, chosen->setup);
  case LM_SPARSE_COUNT: return lm_spgemm_count(self);
  case LM_SPARSE_FILL: return lm_spgemm_fill(self);
  default:
    return lm_kernel_launch(lm_cuda_of(base), chosen->kernel,
                            (lm_launch){lm_ceil_div(self->on.a.rows, THREADS), THREADS}, &self->on);
  }
}

const lm_executor lm_cuda_sparse_product = {prepare, run};
