#include "cuda/cublas_lt.h"

#include "core/text.h"

#include <stdlib.h>

enum { CHOICES = 64, ALIGNMENT = 16, MATRICES = 3 };

/* All that decides the choice; it has no padding. Each array is for a, b and c. */
typedef struct problem {
  int64_t m, n, k, leading[MATRICES];
  uint32_t alignments[MATRICES];
  int32_t in, out, op_a, op_b, spare;
} problem;

typedef struct choice {
  problem key;
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t layouts[MATRICES];
  cublasLtMatmulPreference_t preference;
  cublasLtMatmulHeuristicResult_t result;
  int found;
} choice;

/* A new problem takes the place of the one with its hash. */
struct lm_lt_choices {
  choice slots[CHOICES];
};

#define LT(cuda, function, ...)                                                                    \
  lm_cublas_check(cuda, (cuda)->cublas->function(__VA_ARGS__), #function)

/* The limits are where an H200 takes about as long as the host does, 15 to 25 microseconds. */
bool lm_lt_suits(const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  double products = (double)on->m * (double)on->n * (double)on->k;
  return lm_dtype_kind(command->dtype) == LM_KIND_REAL && !command->tf32 && on->shape.count == 1 &&
         !lm_matmul_has_lists(on) && !on->by.alpha.address && !on->by.beta.address && on->k > 0 &&
         products <= (lm_dtype_is_blas(command->dtype) ? 0x1p27 : 0x1p33);
}

static void forget(const lm_cublas *cublas, choice *slot) {
  if (slot->operation) cublas->cublasLtMatmulDescDestroy(slot->operation);
  if (slot->preference) cublas->cublasLtMatmulPreferenceDestroy(slot->preference);
  for (int i = 0; i < MATRICES; i++)
    if (slot->layouts[i]) cublas->cublasLtMatrixLayoutDestroy(slot->layouts[i]);
  memset(slot, 0, sizeof *slot);
}

void lm_lt_close(lm_cuda *cuda) {
  lm_lt_choices *choices = cuda->cublas->choices;
  for (int i = 0; choices && i < CHOICES; i++) forget(cuda->cublas, &choices->slots[i]);
  free(choices);
}

static lm_status describe(lm_cuda *cuda, const problem *key, choice *slot) {
  bool doubles = key->in == CUDA_R_64F, plain_a = key->op_a == CUBLAS_OP_N,
       plain_b = key->op_b == CUBLAS_OP_N;
  LM_TRY(LT(cuda, cublasLtMatmulDescCreate, &slot->operation,
            doubles ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, doubles ? CUDA_R_64F : CUDA_R_32F));
  LM_TRY(LT(cuda, cublasLtMatmulDescSetAttribute, slot->operation, CUBLASLT_MATMUL_DESC_TRANSA,
            &key->op_a, sizeof key->op_a));
  LM_TRY(LT(cuda, cublasLtMatmulDescSetAttribute, slot->operation, CUBLASLT_MATMUL_DESC_TRANSB,
            &key->op_b, sizeof key->op_b));
  int64_t rows[] = {plain_a ? key->m : key->k, plain_b ? key->k : key->n, key->m};
  int64_t columns[] = {plain_a ? key->k : key->m, plain_b ? key->n : key->k, key->n};
  for (int i = 0; i < MATRICES; i++)
    LM_TRY(LT(cuda, cublasLtMatrixLayoutCreate, &slot->layouts[i], i < 2 ? key->in : key->out,
              rows[i], columns[i], key->leading[i]));
  return LM_OK;
}

/* Partial sums stay in the type of the sums, as LM_CUBLAS_MATH asks of cuBLAS. */
static lm_status prefer(lm_cuda *cuda, const problem *key, choice *slot) {
  const uint32_t in_sum_type = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
  const uint64_t workspace_bytes = LM_CUBLAS_WORKSPACE_BYTES;
  const struct {
    cublasLtMatmulPreferenceAttributes_t name;
    const void *value;
    size_t size;
  } wishes[] = {
      {CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes, sizeof(uint64_t)},
      {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &in_sum_type, sizeof(uint32_t)},
      {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, &key->alignments[0], sizeof(uint32_t)},
      {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, &key->alignments[1], sizeof(uint32_t)},
      {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, &key->alignments[2], sizeof(uint32_t)},
      {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, &key->alignments[2], sizeof(uint32_t)},
  };
  LM_TRY(LT(cuda, cublasLtMatmulPreferenceCreate, &slot->preference));
  for (int i = 0; i < LM_COUNT(wishes); i++)
    LM_TRY(LT(cuda, cublasLtMatmulPreferenceSetAttribute, slot->preference, wishes[i].name,
              wishes[i].value, wishes[i].size));
  return LM_OK;
}

/* A cuBLAS handle is a cuBLASLt handle too. */
static cublasLtHandle_t handle_of(const lm_cuda *cuda) {
  return (cublasLtHandle_t)cuda->cublas->handle;
}

static lm_status choose(lm_cuda *cuda, const problem *key, choice *slot) {
  forget(cuda->cublas, slot);
  LM_TRY(describe(cuda, key, slot));
  LM_TRY(prefer(cuda, key, slot));
  cublasStatus_t status = cuda->cublas->cublasLtMatmulAlgoGetHeuristic(
      handle_of(cuda), slot->operation, slot->layouts[0], slot->layouts[1], slot->layouts[2],
      slot->layouts[2], slot->preference, 1, &slot->result, &slot->found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED)
    slot->found = 0;
  else
    LM_TRY(lm_cublas_check(cuda, status, "cublasLtMatmulAlgoGetHeuristic"));
  slot->key = *key;
  return LM_OK;
}

static uint32_t alignment_of(const lm_batch *matrix) {
  uintptr_t bits = (uintptr_t)matrix->data | ALIGNMENT;
  return (uint32_t)(bits & -bits);
}

lm_status lm_lt_multiply(const lm_matmul_command *command, bool *done) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_cublas *cublas = cuda->cublas;
  const lm_matmul_operands *on = &command->on;
  problem key = {on->m,
                 on->n,
                 on->k,
                 {lm_matmul_leading(&on->a, command->op_a),
                  lm_matmul_leading(&on->b, command->op_b), on->c.col_stride},
                 {alignment_of(&on->a), alignment_of(&on->b), alignment_of(&on->c)},
                 lm_cuda_type(command->dtype),
                 lm_cuda_type(command->result_dtype),
                 command->op_a == LM_NO_TRANSPOSE ? CUBLAS_OP_N : CUBLAS_OP_T,
                 command->op_b == LM_NO_TRANSPOSE ? CUBLAS_OP_N : CUBLAS_OP_T};
  if (!cublas->choices) cublas->choices = calloc(1, sizeof *cublas->choices);
  if (!cublas->choices) return lm_no_host_memory(cuda->base.context);
  choice *slot = &cublas->choices->slots[lm_hash_key(&key, sizeof key) % CHOICES];
  if (memcmp(&slot->key, &key, sizeof key) != 0) LM_TRY(choose(cuda, &key, slot));
  *done = slot->found > 0;
  if (!*done) return LM_OK;
  return LT(cuda, cublasLtMatmul, handle_of(cuda), slot->operation, &on->by.alpha.number,
            on->a.data, slot->layouts[0], on->b.data, slot->layouts[1], &on->by.beta.number,
            on->c.data, slot->layouts[2], on->c.data, slot->layouts[2], &slot->result.algo,
            cublas->workspace, LM_CUBLAS_WORKSPACE_BYTES, cuda->base.stream);
}
