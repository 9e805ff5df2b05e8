/* cuBLAS, and a kernel of ours for the complex spmv and spr that it lacks. */
#include "core/commands/blas.h"
#include "cuda/cublas_coefficients.h"

enum { THREADS = 256, WARP = 32 };

typedef struct variant {
  int32_t routine, dtype;
} variant;

typedef struct plan {
  const lm_kernel *kernel; /* NULL for cuBLAS */
  lm_cublas_staging staging;
} plan;

/* Calls one of a routine's two real or two complex forms. */
#define CUBLAS_REAL(cuda, dtype, name, ...)                                                        \
  ((dtype) == LM_F32 ? LM_CUBLAS(cuda, cublasS##name, __VA_ARGS__)                                 \
                     : LM_CUBLAS(cuda, cublasD##name, __VA_ARGS__))
#define CUBLAS_COMPLEX(cuda, dtype, name, ...)                                                     \
  ((dtype) == LM_C64 ? LM_CUBLAS(cuda, cublasC##name, __VA_ARGS__)                                 \
                     : LM_CUBLAS(cuda, cublasZ##name, __VA_ARGS__))

/* cuBLAS takes an operand as two arguments. */
#define PASS(operand) (operand).data, (operand).step

static lm_status call_cublas(const lm_command *base, const void *alpha, const void *beta) {
  static const cublasOperation_t operations[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
  const lm_blas_command *command = (const lm_blas_command *)base;
  const lm_blas_operands *on = &command->on;
  lm_cuda *cuda = lm_cuda_of(base);
  lm_dtype dtype = command->dtype;
  cublasSideMode_t side = on->flags.right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
  cublasFillMode_t uplo = on->flags.lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  cublasDiagType_t diag = on->flags.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  cublasOperation_t trans = operations[on->flags.trans];
  lm_blas_operand a = on->a, b = on->b, x = on->x, y = on->y;
  int64_t m = on->m, n = on->n;
  switch (command->routine) {
  case LM_BLAS_GER:
    if (lm_dtype_is_complex(dtype))
      return CUBLAS_COMPLEX(cuda, dtype, geru_64, m, n, alpha, PASS(x), PASS(y), PASS(a));
    return CUBLAS_REAL(cuda, dtype, ger_64, m, n, alpha, PASS(x), PASS(y), PASS(a));
  case LM_BLAS_GERC:
    return CUBLAS_COMPLEX(cuda, dtype, gerc_64, m, n, alpha, PASS(x), PASS(y), PASS(a));
  case LM_BLAS_SYMV:
    return LM_CUBLAS_BY_TYPE(cuda, dtype, symv_64, uplo, n, alpha, PASS(a), PASS(x), beta, PASS(y));
  case LM_BLAS_TRSV:
    return LM_CUBLAS_BY_TYPE(cuda, dtype, trsv_64, uplo, trans, diag, n, PASS(a), PASS(x));
  case LM_BLAS_SYRK:
    return LM_CUBLAS_BY_TYPE(cuda, dtype, syrk_64, uplo, trans, n, on->k, alpha, PASS(a), beta,
                             PASS(b));
  case LM_BLAS_TRSM:
    return LM_CUBLAS_BY_TYPE(cuda, dtype, trsm_64, side, uplo, trans, diag, m, n, alpha, PASS(a),
                             PASS(b));
  case LM_BLAS_SPMV:
    return CUBLAS_REAL(cuda, dtype, spmv_64, uplo, n, alpha, a.data, PASS(x), beta, PASS(y));
  case LM_BLAS_HPMV:
    return CUBLAS_COMPLEX(cuda, dtype, hpmv_64, uplo, n, alpha, a.data, PASS(x), beta, PASS(y));
  case LM_BLAS_SPR: return CUBLAS_REAL(cuda, dtype, spr_64, uplo, n, alpha, PASS(x), a.data);
  case LM_BLAS_HPR: return CUBLAS_COMPLEX(cuda, dtype, hpr_64, uplo, n, alpha, PASS(x), a.data);
  default: return LM_CUBLAS_BY_TYPE(cuda, dtype, tpsv_64, uplo, trans, diag, n, a.data, PASS(x));
  }
}

static void write_source(lm_text *source, const void *key) {
  const variant *wanted = key;
  lm_text_add(source,
              "#include \"core/scalar.h\"\n"
              "using T = lm_%s;\n"
              "constexpr int ROUTINE = %d, THREADS = %d;\n"
              "#include \"cuda/kernels/packed.cu\"\n",
              lm_dtype_name(wanted->dtype), wanted->routine, THREADS);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"packed", write_source};
  const lm_blas_command *command = (const lm_blas_command *)base;
  plan *chosen = LM_PLAN(plan, base);
  bool in_cublas = !lm_dtype_is_complex(command->dtype) ||
                   (command->routine != LM_BLAS_SPMV && command->routine != LM_BLAS_SPR);
  if (in_cublas) return lm_cublas_prepare_scaled(base, &command->on.coefficients, &chosen->staging);
  variant key = {command->routine, command->dtype};
  return lm_kernel_find(lm_cuda_of(base), &family, &key, sizeof key, &chosen->kernel);
}

static lm_status run(const lm_command *base) {
  const lm_blas_command *command = (const lm_blas_command *)base;
  const plan *chosen = LM_PLAN(const plan, base);
  if (!chosen->kernel)
    return lm_cublas_run_scaled(base, &command->on.coefficients, &chosen->staging, call_cublas);
  lm_launch launch = {lm_ceil_div(command->on.n, THREADS / WARP), THREADS};
  return lm_kernel_launch(lm_cuda_of(base), chosen->kernel, launch, &command->on);
}

const lm_executor lm_cuda_blas = {prepare, run};
