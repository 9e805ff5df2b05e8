/* Products on a card: our exact-size, tiled, tensor-core and matrix-vector kernels, and cuBLAS. */
#include "cuda/cublas_coefficients.h"
#include "cuda/cublas_lt.h"
#include "cuda/kernels/matmul_arguments.h"
#include "cuda/matmul_plan.h"
#include "cuda/matmul_tensor_plan.h"

#include <stdlib.h>

enum { TILE_THREADS = 256, TILE_THREADS_A_SIDE = 16, LISTING_THREADS = 256, WARP = 32 };

typedef struct plan {
  lm_matmul_method method;
  const lm_kernel *kernel; /* beside cuBLAS, only for what it may refuse */
  lm_launch launch;
  lm_matmul_tiling tiling;
  const lm_kernel *lister;
  lm_cublas_staging staging;
} plan;

static void write_types(lm_text *source, lm_dtype dtype, lm_dtype result_dtype) {
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing In = lm_%s;\nusing Sum = lm_%s;\n"
              "using Out = lm_%s;\n",
              lm_dtype_name(dtype), lm_dtype_name(lm_matmul_sum_dtype(dtype)),
              lm_dtype_name(result_dtype));
}

/* --- The exact-size kernel --- */

static void write_factor(lm_text *source, const char *name, const char *outer,
                         const lm_matmul_staging *staging) {
  lm_text_add(source, "using %s = Factor<%s, %d, %d, %d, %d, %d, %d, %d>;\n", name, outer,
              staging->by_depth, staging->packed, staging->shared, staging->conjugated,
              staging->copied, staging->line_pad, staging->member_pad);
}

static void write_exact(lm_text *source, const void *key) {
  const lm_matmul_geometry *geometry = key;
  write_types(source, geometry->dtype, geometry->result_dtype);
  lm_text_add(source,
              "constexpr int M = %d, N = %d, K = %d, MEMBERS = %d, THREADS = %d;\n"
              "constexpr int ROWS = %d, COLUMNS = %d, DEPTHS = %d, PACKED_C = %d, SIZED = %d;\n"
              "#include \"cuda/kernels/matmul_factor.cuh\"\n",
              geometry->m, geometry->n, geometry->k, geometry->members, geometry->threads,
              geometry->rows, geometry->columns, geometry->depths, geometry->packed_c,
              geometry->sized);
  write_factor(source, "A", "M", &geometry->a);
  write_factor(source, "B", "N", &geometry->b);
  lm_text_add(source, "#include \"cuda/kernels/matmul_exact.cu\"\n");
}

/* The operands as the exact-size kernel takes them, in `split` if they differ. */
static const lm_matmul_operands *exact_operands(const lm_matmul_command *command,
                                                lm_matmul_operands *split) {
  if (!lm_matmul_splits_columns(&command->on)) return &command->on;
  *split = lm_matmul_split_columns(&command->on);
  return split;
}

static lm_status prepare_exact(const lm_matmul_command *command, plan *chosen) {
  static const lm_kernel_family family = {"matmul_exact", write_exact};
  lm_matmul_operands split;
  const lm_matmul_operands *on = exact_operands(command, &split);
  lm_matmul_geometry key = lm_matmul_geometry_of(command, on);
  chosen->launch =
      (lm_launch){lm_ceil_div(on->shape.count, key.members), key.threads, key.shared_bytes};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &chosen->kernel);
}

/* --- The tiled kernel --- */

typedef struct tiles_key {
  int32_t dtype, result_dtype, span, conjugates_a, conjugates_b, sized;
} tiles_key;

static void write_tiles(lm_text *source, const void *key) {
  const tiles_key *wanted = key;
  write_types(source, wanted->dtype, wanted->result_dtype);
  lm_text_add(source,
              "constexpr int SPAN = %d, CONJUGATE_A = %d, CONJUGATE_B = %d, SIZED = %d;\n"
              "#include \"cuda/kernels/matmul_tiles.cu\"\n",
              wanted->span, wanted->conjugates_a, wanted->conjugates_b, wanted->sized);
}

static lm_status prepare_tiles(const lm_matmul_command *command, plan *chosen) {
  static const lm_kernel_family family = {"matmul_tiles", write_tiles};
  const lm_matmul_operands *on = &command->on;
  tiles_key key = {command->dtype,
                   command->result_dtype,
                   lm_min(on->m, on->n) > (int64_t)4 * TILE_THREADS_A_SIDE ? 4 : 2,
                   command->op_a == LM_ADJOINT,
                   command->op_b == LM_ADJOINT,
                   on->c.sizes != NULL};
  int64_t tile = (int64_t)key.span * TILE_THREADS_A_SIDE;
  chosen->launch = (lm_launch){
      on->shape.count * lm_ceil_div(on->m, tile) * lm_ceil_div(on->n, tile), TILE_THREADS};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &chosen->kernel);
}

/* --- The tensor-core kernel --- */

static void write_tensor(lm_text *source, const void *key) {
  const lm_matmul_tensor_variant *variant = key;
  const lm_matmul_tile *tile = &variant->tile;
  write_types(source, variant->dtype, variant->result_dtype);
  lm_text_add(source,
              "constexpr int WARPS_DOWN = %d, WARPS_ACROSS = %d, DOWN = %d, ACROSS = %d;\n"
              "constexpr int DEPTH = %d, STAGES = %d, RESIDENT = %d;\n"
              "constexpr bool A_BY_DEPTH = %d, B_BY_DEPTH = %d, ALIGNED = %d, STRIDED = %d;\n"
              "constexpr bool CACHES_A = %d, CACHES_B = %d;\n"
              "#include \"cuda/kernels/matmul_tensor.cu\"\n",
              tile->warps_down, tile->warps_across, tile->down, tile->across, tile->depth,
              tile->stages, tile->resident, variant->a_by_depth, variant->b_by_depth,
              variant->aligned, variant->strided, variant->caches_a, variant->caches_b);
}

static lm_status prepare_tensor(const lm_matmul_command *command, plan *chosen) {
  static const lm_kernel_family family = {"matmul_tensor", write_tensor};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_matmul_tensor_variant key = lm_matmul_tensor_variant_of(&cuda->card, command);
  chosen->launch = lm_matmul_tensor_launch(&command->on, &key);
  chosen->tiling = lm_matmul_tiling_of(&command->on, &key.tile);
  return lm_kernel_find(cuda, &family, &key, sizeof key, &chosen->kernel);
}

static lm_status run_tensor(const lm_matmul_command *command, const plan *chosen) {
  lm_matmul_tensor_arguments arguments = {chosen->tiling, command->on};
  return lm_kernel_launch(lm_cuda_of(&command->base), chosen->kernel, chosen->launch, &arguments);
}

/* --- The matrix-vector kernel --- */

static void write_vector(lm_text *source, const void *key) {
  const lm_matmul_vector_variant *variant = key;
  write_types(source, variant->dtype, variant->result_dtype);
  lm_text_add(source,
              "constexpr int ACROSS = %d, PACK = %d, SLOTS = %d, CONJUGATE = %d;\n"
              "#include \"cuda/kernels/matmul_vector.cu\"\n",
              variant->across, variant->pack, variant->slots, variant->conjugated);
}

static lm_status prepare_vector(const lm_matmul_command *command, plan *chosen) {
  static const lm_kernel_family family = {"matmul_vector", write_vector};
  lm_matmul_vector_variant key = lm_matmul_vector_variant_of(command);
  int results = key.across ? key.slots * key.pack : LM_VECTOR_THREADS / WARP;
  chosen->launch =
      (lm_launch){lm_ceil_div(command->on.m * command->on.n, results), LM_VECTOR_THREADS};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &chosen->kernel);
}

static lm_status run_vector(const lm_matmul_command *command, const plan *chosen) {
  const lm_matmul_operands *on = &command->on;
  lm_matmul_gemv form = lm_matmul_vector_form(command);
  lm_matmul_vector_arguments arguments = {.by = on->by,
                                          .matrix = form.matrix->data,
                                          .x = form.x->data,
                                          .y = on->c.data,
                                          .leading = form.leading,
                                          .x_step = form.x_step,
                                          .y_step = form.y_step,
                                          .results = (int32_t)(on->m * on->n),
                                          .depth = (int32_t)on->k};
  return lm_kernel_launch(lm_cuda_of(&command->base), chosen->kernel, chosen->launch, &arguments);
}

/* --- cuBLAS --- */

static void write_lister(lm_text *source, const void *key) {
  (void)key;
  lm_text_add(source, "#include \"cuda/kernels/matmul_addresses.cu\"\n");
}

static bool lists_members(const lm_matmul_operands *on) {
  return lm_matmul_needs_addresses(on) && !(on->a.members && on->b.members && on->c.members);
}

static lm_status prepare_vendor(lm_matmul_command *command, plan *chosen) {
  static const lm_kernel_family family = {"matmul_addresses", write_lister};
  static const int32_t only_variant = 0;
  if (command->dtype == LM_I8) LM_TRY(prepare_tiles(command, chosen));
  if (lists_members(&command->on)) {
    command->base.workspace_bytes = 3 * command->on.shape.count * (int64_t)sizeof(void *);
    LM_TRY(lm_kernel_find(lm_cuda_of(&command->base), &family, &only_variant, sizeof only_variant,
                          &chosen->lister));
  }
  return lm_cublas_prepare_scaled(&command->base, &command->on.by, &chosen->staging);
}

static lm_status list_members(const lm_matmul_command *command, const lm_kernel *lister) {
  lm_matmul_listing listing = {command->on, lm_dtype_size(command->dtype),
                               lm_dtype_size(command->result_dtype),
                               (void **)command->base.workspace};
  lm_launch launch = {lm_ceil_div(command->on.shape.count, LISTING_THREADS), LISTING_THREADS};
  return lm_kernel_launch(lm_cuda_of(&command->base), lister, launch, &listing);
}

static cublasComputeType_t compute_type(const lm_matmul_command *command) {
  if (command->dtype == LM_I8) return CUBLAS_COMPUTE_32I;
  if (lm_dtypes[command->dtype].real == LM_F64) return CUBLAS_COMPUTE_64F;
  bool rounds = command->tf32 && lm_dtype_is_blas(command->dtype) &&
                lm_cuda_of(&command->base)->card.arch >= 80 &&
                lm_matmul_suits_tensor_cores(command);
  return rounds ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

static cublasStatus_t call_gemm(const lm_matmul_command *command, const void *alpha,
                                const void *beta) {
  static const cublasOperation_t ops[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
  const lm_cublas *cublas = lm_cuda_of(&command->base)->cublas;
  const lm_matmul_operands *on = &command->on;
  cublasOperation_t op_a = ops[command->op_a], op_b = ops[command->op_b];
  cudaDataType in = lm_cuda_type(command->dtype), out = lm_cuda_type(command->result_dtype);
  cublasComputeType_t compute = compute_type(command);
  int64_t lda = lm_matmul_leading(&on->a, command->op_a), ldc = on->c.col_stride;
  int64_t ldb = lm_matmul_leading(&on->b, command->op_b), count = on->shape.count;
  if (lm_matmul_needs_addresses(on)) {
    char *const *listed = lists_members(on) ? (char *const *)command->base.workspace : NULL;
    const void *a = listed ? listed : on->a.members, *b = listed ? listed + count : on->b.members;
    const void *c = listed ? listed + 2 * count : on->c.members;
    return cublas->cublasGemmBatchedEx_64(cublas->handle, op_a, op_b, on->m, on->n, on->k, alpha, a,
                                          in, lda, b, in, ldb, beta, c, out, ldc, count, compute,
                                          CUBLAS_GEMM_DEFAULT);
  }
  if (count == 1)
    return cublas->cublasGemmEx_64(cublas->handle, op_a, op_b, on->m, on->n, on->k, alpha,
                                   on->a.data, in, lda, on->b.data, in, ldb, beta, on->c.data, out,
                                   ldc, compute, CUBLAS_GEMM_DEFAULT);
  return cublas->cublasGemmStridedBatchedEx_64(
      cublas->handle, op_a, op_b, on->m, on->n, on->k, alpha, on->a.data, in, lda, on->a.strides[0],
      on->b.data, in, ldb, on->b.strides[0], beta, on->c.data, out, ldc, on->c.strides[0], count,
      compute, CUBLAS_GEMM_DEFAULT);
}

static lm_status call_gemv(const lm_matmul_command *command, const lm_matmul_gemv *form,
                           const void *alpha, const void *beta) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  const lm_matmul_operands *on = &command->on;
  cublasOperation_t op = form->conjugated   ? CUBLAS_OP_C
                         : form->transposed ? CUBLAS_OP_T
                                            : CUBLAS_OP_N;
  void *matrix = form->matrix->data, *x = form->x->data, *y = on->c.data;
  if (on->shape.count == 1)
    return LM_CUBLAS_BY_TYPE(cuda, command->dtype, gemv_64, op, form->rows, form->columns, alpha,
                             matrix, form->leading, x, form->x_step, beta, y, form->y_step);
  return LM_CUBLAS_BY_TYPE(cuda, command->dtype, gemvStridedBatched_64, op, form->rows,
                           form->columns, alpha, matrix, form->leading, form->matrix->strides[0], x,
                           form->x_step, form->x->strides[0], beta, y, form->y_step,
                           on->c.strides[0], on->shape.count);
}

static lm_status call_vendor(const lm_command *base, const void *alpha, const void *beta) {
  const lm_matmul_command *command = (const lm_matmul_command *)base;
  const plan *chosen = LM_PLAN(const plan, base);
  lm_matmul_gemv form;
  if (lm_dtype_is_blas(command->dtype) && !lm_matmul_needs_addresses(&command->on) &&
      lm_matmul_as_gemv(command, &form) && (form.transposed || !form.conjugated))
    return call_gemv(command, &form, alpha, beta);
  bool done = false;
  if (lm_lt_suits(command)) LM_TRY(lm_lt_multiply(command, &done));
  if (done) return LM_OK;
  cublasStatus_t status = call_gemm(command, alpha, beta);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED && chosen->kernel)
    return lm_kernel_launch(lm_cuda_of(base), chosen->kernel, chosen->launch, &command->on);
  return lm_cublas_check(lm_cuda_of(base), status, "cublasGemmEx");
}

/* --- The executor --- */

/* LUMAT_MATMUL_METHOD is how specs and benchmarks reach each method at any size. */
static lm_matmul_method wanted_method(void) {
  static const char *const names[LM_MATMUL_METHODS] = {"exact", "tiles", "tensor", "vector",
                                                       "cublas"};
  const char *name = getenv("LUMAT_MATMUL_METHOD");
  for (lm_matmul_method method = 0; name && method < LM_MATMUL_METHODS; method++)
    if (strcmp(name, names[method]) == 0) return method;
  return LM_MATMUL_METHODS;
}

static lm_status prepare(lm_command *base) {
  lm_matmul_command *command = (lm_matmul_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  plan *chosen = LM_PLAN(plan, base);
  if (!lm_cuda_is_dry(cuda))
    LM_TRY(lm_matmul_require_card(cuda->base.context, &cuda->card, command->dtype));
  chosen->method = lm_matmul_choose(&cuda->card, command, wanted_method());
  if (chosen->method == LM_MATMUL_EXACT) return prepare_exact(command, chosen);
  if (chosen->method == LM_MATMUL_TILES) return prepare_tiles(command, chosen);
  if (chosen->method == LM_MATMUL_TENSOR) return prepare_tensor(command, chosen);
  if (chosen->method == LM_MATMUL_VECTOR) return prepare_vector(command, chosen);
  return prepare_vendor(command, chosen);
}

static lm_status run(const lm_command *base) {
  const lm_matmul_command *command = (const lm_matmul_command *)base;
  const plan *chosen = LM_PLAN(const plan, base);
  if (chosen->method == LM_MATMUL_VENDOR) {
    if (chosen->lister) LM_TRY(list_members(command, chosen->lister));
    return lm_cublas_run_scaled(base, &command->on.by, &chosen->staging, call_vendor);
  }
  if (chosen->method == LM_MATMUL_TENSOR) return run_tensor(command, chosen);
  if (chosen->method == LM_MATMUL_VECTOR) return run_vector(command, chosen);
  lm_matmul_operands split;
  const lm_matmul_operands *on =
      chosen->method == LM_MATMUL_EXACT ? exact_operands(command, &split) : &command->on;
  return lm_kernel_launch(lm_cuda_of(base), chosen->kernel, chosen->launch, on);
}

const lm_executor lm_cuda_matmul = {prepare, run};
