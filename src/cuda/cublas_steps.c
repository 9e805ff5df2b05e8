#include "cuda/cublas_steps.h"

#include "core/scalar.h"

typedef struct element {
  _Alignas(16) lm_c128 room;
} element;

static element element_of(lm_dtype dtype, double number) {
  element result = {0};
  lm_value_store(lm_number(number), dtype, &result);
  return result;
}

lm_status lm_cublas_multiply(lm_cuda *cuda, const lm_cublas_product *product, const void *a,
                             const void *b, void *c) {
  lm_dtype dtype = product->dtype;
  cudaDataType type = lm_cuda_type(dtype);
  cublasComputeType_t compute =
      lm_dtypes[dtype].real == LM_F64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  element alpha = element_of(dtype, 1), beta = element_of(dtype, product->kept);
  int64_t m = product->m, n = product->n, k = product->k;
  int64_t a_leading = product->op_a == CUBLAS_OP_N ? m : k;
  int64_t b_leading = product->op_b == CUBLAS_OP_N ? k : n;
  return LM_CUBLAS(cuda, cublasGemmStridedBatchedEx_64, product->op_a, product->op_b, m, n, k,
                   &alpha, a, type, a_leading, m * k, b, type, b_leading, k * n, &beta, c, type, m,
                   m * n, product->count, compute, CUBLAS_GEMM_DEFAULT);
}

lm_status lm_cublas_substitute(lm_cuda *cuda, const lm_cublas_system *system, const void *a,
                               void *x) {
  if (system->columns == 1)
    return LM_CUBLAS_BY_TYPE(cuda, system->dtype, trsv_64, system->triangle, system->operation,
                             system->diagonal, system->n, a, system->a_leading, x, 1);
  element one = element_of(system->dtype, 1);
  return LM_CUBLAS_BY_TYPE(cuda, system->dtype, trsm_64, CUBLAS_SIDE_LEFT, system->triangle,
                           system->operation, system->diagonal, system->n, system->columns,
                           (void *)&one, a, system->a_leading, x, system->x_leading);
}

lm_status lm_cublas_substitute_lists(lm_cuda *cuda, const lm_cublas_system *system, void *const a[],
                                     void *const x[], int64_t count) {
  element one = element_of(system->dtype, 1);
  return LM_CUBLAS_BY_TYPE(cuda, system->dtype, trsmBatched_64, CUBLAS_SIDE_LEFT, system->triangle,
                           system->operation, system->diagonal, system->n, system->columns,
                           (void *)&one, (void *)a, system->a_leading, (void *)x, system->x_leading,
                           count);
}
