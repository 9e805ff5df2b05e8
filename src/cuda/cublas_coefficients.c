#include "cuda/cublas_coefficients.h"

static void write_source(lm_text *source, const void *key) {
  (void)key;
  lm_text_add(source, "#include \"cuda/kernels/store_number.cu\"\n");
}

lm_status lm_prepare_staging(lm_command *command, const lm_coefficients *coefficients,
                             lm_cublas_staging *staging) {
  static const lm_kernel_family family = {"store_number", write_source};
  static const int32_t only_variant = 0;
  lm_cuda *cuda = lm_cuda_of(command);
  *staging = (lm_cublas_staging){0};
  if (!coefficients->alpha.address == !coefficients->beta.address) return LM_OK;
  staging->offset = lm_round_up(command->workspace_bytes, sizeof(lm_any_number));
  command->workspace_bytes = staging->offset + (int64_t)sizeof(lm_any_number);
  return lm_kernel_find(cuda, &family, &only_variant, sizeof only_variant, &staging->store);
}

lm_status lm_cublas_prepare_scaled(lm_command *command, const lm_coefficients *coefficients,
                                   lm_cublas_staging *staging) {
  LM_TRY(lm_cublas_open(lm_cuda_of(command)));
  return lm_prepare_staging(command, coefficients, staging);
}

/* The number travels as a kernel's argument, so a graph that captures the launch keeps it. */
lm_status lm_stage_number(const lm_command *command, const lm_cublas_staging *staging,
                          lm_coefficient *coefficient) {
  coefficient->address = command->workspace + staging->offset;
  return lm_kernel_launch(lm_cuda_of(command), staging->store, (lm_launch){1, 1}, coefficient);
}

lm_status lm_cublas_run_scaled(const lm_command *command, const lm_coefficients *coefficients,
                               const lm_cublas_staging *staging, lm_cublas_scaled *routine) {
  lm_cuda *cuda = lm_cuda_of(command);
  lm_coefficient alpha = coefficients->alpha, beta = coefficients->beta;
  if (!alpha.address && !beta.address) return routine(command, &alpha.number, &beta.number);
  if (staging->store) LM_TRY(lm_stage_number(command, staging, alpha.address ? &beta : &alpha));
  LM_TRY(LM_CUBLAS(cuda, cublasSetPointerMode, CUBLAS_POINTER_MODE_DEVICE));
  lm_status status = routine(command, alpha.address, beta.address);
  lm_status restored = LM_CUBLAS(cuda, cublasSetPointerMode, CUBLAS_POINTER_MODE_HOST);
  return status != LM_OK ? status : restored;
}
