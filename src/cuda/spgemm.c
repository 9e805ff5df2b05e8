#include "cuda/spgemm.h"

#include <stdlib.h>

typedef lm_sparse_product_command command;

typedef struct method {
  cusparseSpGEMMAlg_t algorithm;
  float chunk; /* the share of all products of entries that ALG3 holds at once */
} method;

/* From the fastest to the leanest. */
static const method methods[] = {{CUSPARSE_SPGEMM_DEFAULT, 1},
                                 {CUSPARSE_SPGEMM_ALG2, 1},
                                 {CUSPARSE_SPGEMM_ALG3, 0.2f},
                                 {CUSPARSE_SPGEMM_ALG3, 0.02f}};

typedef struct attempt {
  lm_cuda *cuda;
  method by;
  cudaDataType type;
  lm_coefficients plain;
  cusparseSpMatDescr_t a, b, c;
  cusparseSpGEMMDescr_t progress;
  lm_array estimates, products;
} attempt;

/* Every phase starts with the same arguments. */
#define OPERANDS(work)                                                                             \
  CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &(work)->plain.alpha.number, \
      (work)->a, (work)->b, &(work)->plain.beta.number, (work)->c, (work)->type,                   \
      (work)->by.algorithm, (work)->progress

static void clear(attempt *work) {
  const lm_cusparse *cusparse = work->cuda->cusparse;
  if (work->progress) cusparse->cusparseSpGEMM_destroyDescr(work->progress);
  if (work->a) cusparse->cusparseDestroySpMat(work->a);
  if (work->b) cusparse->cusparseDestroySpMat(work->b);
  if (work->c) cusparse->cusparseDestroySpMat(work->c);
  lm_array_release(&work->estimates);
  lm_array_release(&work->products);
  *work = (attempt){work->cuda};
}

static void release(void *owner) {
  attempt *work = owner;
  lm_device *device = &work->cuda->base;
  bool entered = device->backend->enter(device) == LM_OK;
  clear(work);
  if (entered) device->backend->leave(device);
  free(work);
}

static lm_status start(const command *self, method by, attempt *work) {
  lm_cuda *cuda = work->cuda;
  *work = (attempt){cuda, by, lm_cuda_type(self->dtype), lm_cusparse_plain(self->dtype)};
  LM_TRY(lm_cusparse_describe(cuda, &self->on.a, self->dtype, &work->a));
  LM_TRY(lm_cusparse_describe(cuda, &self->on.b, self->dtype, &work->b));
  LM_TRY(lm_cusparse_describe(cuda, &self->c, self->dtype, &work->c));
  return LM_DESCRIBE(cuda, cusparseSpGEMM_createDescr, &work->progress);
}

/* The bytes that the computation needs. The leaner methods work them out in a phase of their own.
 */
static lm_status measure(attempt *work, size_t *bytes) {
  lm_cuda *cuda = work->cuda;
  if (work->by.algorithm == CUSPARSE_SPGEMM_DEFAULT)
    return LM_CUSPARSE(cuda, cusparseSpGEMM_compute, OPERANDS(work), bytes, NULL);
  size_t scratch_bytes = 0;
  LM_SCOPED lm_array scratch = {0};
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpGEMM_estimateMemory, OPERANDS(work), work->by.chunk,
                     &scratch_bytes, NULL, NULL));
  LM_TRY(lm_cusparse_buffer(cuda, scratch_bytes, &scratch));
  return LM_CUSPARSE(cuda, cusparseSpGEMM_estimateMemory, OPERANDS(work), work->by.chunk,
                     &scratch_bytes, scratch.data, bytes);
}

static lm_status compute(const command *self, method by, attempt *work) {
  lm_cuda *cuda = work->cuda;
  size_t estimate_bytes = 0, product_bytes = 0;
  int64_t rows = 0, columns = 0;
  LM_TRY(start(self, by, work));
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpGEMM_workEstimation, OPERANDS(work), &estimate_bytes, NULL));
  LM_TRY(lm_cusparse_buffer(cuda, estimate_bytes, &work->estimates));
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpGEMM_workEstimation, OPERANDS(work), &estimate_bytes,
                     work->estimates.data));
  LM_TRY(measure(work, &product_bytes));
  LM_TRY(lm_cusparse_buffer(cuda, product_bytes, &work->products));
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpGEMM_compute, OPERANDS(work), &product_bytes,
                     work->products.data));
  LM_TRY(LM_DESCRIBE(cuda, cusparseSpMatGetSize, work->c, &rows, &columns, self->count));
  if (*self->count < 0) *self->count = (int64_t)INT32_MAX + 1; /* a 32-bit count has wrapped */
  return LM_OK;
}

lm_status lm_spgemm_count(const command *self) {
  lm_context *context = self->base.device->context;
  attempt *work = malloc(sizeof *work);
  if (!work) return lm_no_host_memory(context);
  *work = (attempt){lm_cuda_of(&self->base)};
  self->slot->owner = work;
  self->slot->on_release = release;
  for (int i = 0; i < LM_COUNT(methods); i++) {
    lm_status status = compute(self, methods[i], work);
    if (status != LM_ERROR_MEMORY) return status;
    clear(work);
  }
  return lm_fail(context, LM_ERROR_MEMORY,
                 "the product is too large for the card's memory or for 32-bit indices (%s)",
                 context->message);
}

lm_status lm_spgemm_fill(const command *self) {
  attempt *work = self->slot->owner;
  const lm_rows *c = &self->c;
  LM_TRY(
      LM_DESCRIBE(work->cuda, cusparseCsrSetPointers, work->c, c->starts, c->indices, c->values));
  return LM_CUSPARSE(work->cuda, cusparseSpGEMM_copy, OPERANDS(work));
}
