/* The product of two sparse matrices: count its entries, make room for them, and fill it. */
#include "ops/sparse.h"
#include "ops/copy.h"
#include "ops/matmul_work.h"
#include "ops/sparse_factor.h"
#include "ops/sparse_product.h"
#include "ops/transfer.h"

#include <inttypes.h>

/* c = a b, with lines as rows. */
typedef struct factors {
  const lm_sparse *a, *b;
} factors;

static lm_sparse_product_command step_of(lm_product_job job, factors of) {
  lm_sparse_product_command command =
      LM_SPARSE_PRODUCT(job, of.a->values.dtype, lm_sparse_device(of.a));
  command.on.a = lm_command_rows(&command.base, of.a);
  command.on.b = lm_command_rows(&command.base, of.b);
  return command;
}

static lm_status require_room(lm_context *context, int64_t count) {
  if (count <= LM_SPARSE_LIMIT) return LM_OK;
  return lm_refuse(context,
                   "the product has at least %" PRId64
                   " entries, which is past the limit of 32-bit indices, %" PRId64,
                   count, LM_SPARSE_LIMIT);
}

/* Counting billions of entries takes long, so a cheap bound comes first where there may be as many.
 * Either way this is the call's wait: one after the count would leave a card idle. */
static lm_status refuse_early(factors of) {
  const lm_pattern *a = of.a->pattern, *b = of.b->pattern;
  if (lm_min(a->lines, a->count) * lm_min(b->width, b->count) <= LM_SPARSE_LIMIT)
    return lm_wait(lm_sparse_device(of.a));
  lm_sparse_product_command command = step_of(LM_SPARSE_BOUND, of);
  LM_SCOPED lm_array least = {0};
  int64_t count = 0;
  LM_TRY(lm_array_new(command.base.device, LM_I64, &(lm_shape){0}, &least));
  LM_TRY(lm_upload(&least, &count));
  command.on.least = (uint64_t *)least.data;
  LM_TRY(lm_submit(&command.base));
  LM_TRY(lm_download(&least, &count));
  return require_room(lm_array_context(&least), count);
}

static lm_status submit(lm_product_job job, factors of, const lm_array *slot, const lm_sparse *c,
                        int64_t *count) {
  lm_sparse_product_command command = step_of(job, of);
  command.c = lm_command_rows(&command.base, c);
  command.slot = slot->storage;
  command.count = count;
  return lm_submit(&command.base);
}

static lm_status resize(lm_array *vector, int64_t count) {
  LM_SCOPED lm_array old = *vector;
  *vector = (lm_array){0};
  return lm_array_new(lm_array_device(&old), old.dtype, &LM_SHAPE(count), vector);
}

/* c comes with no room for entries. */
static lm_status multiply(factors of, lm_sparse *c) {
  lm_device *device = lm_sparse_device(c);
  LM_SCOPED lm_array slot = {0};
  int64_t count = 0;
  if (of.a->pattern->count > 0 && of.b->pattern->count > 0) {
    LM_TRY(refuse_early(of));
    LM_TRY(lm_array_new(device, LM_U8, &LM_SHAPE(0), &slot));
    LM_TRY(submit(LM_SPARSE_COUNT, of, &slot, c, &count));
    LM_TRY(require_room(device->context, count));
  }
  c->pattern->count = count;
  if (count == 0) return lm_fill(&c->pattern->starts, lm_number(0));
  LM_TRY(resize(&c->pattern->indices, count));
  LM_TRY(resize(&c->values, count));
  return submit(LM_SPARSE_FILL, of, &slot, c, NULL);
}

/* Gives the type that they are multiplied in. */
static lm_status check(const lm_sparse *a, const lm_sparse *b, lm_dtype *dtype) {
  lm_array left = lm_sparse_outline(a), right = lm_sparse_outline(b);
  lm_product product;
  LM_TRY(lm_product_check(&(lm_matmul_request){.form = LM_FORM_MATMUL}, &left, &right, NULL,
                          &product));
  *dtype = product.dtype;
  return LM_OK;
}

lm_status lm_sparse_times_sparse(lm_sparse *a, lm_sparse *b, lm_sparse *result) {
  lm_dtype dtype = LM_F64;
  LM_TRY(check(a, b, &dtype));
  lm_dtype sums = lm_sparse_sum_dtype(dtype);
  lm_shape shape = LM_SHAPE(lm_sparse_shape(a).extents[0], lm_sparse_shape(b).extents[1]);
  LM_SCOPED_SPARSE lm_sparse left = {0}, right = {0}, product = {0};
  LM_TRY(lm_sparse_new(lm_sparse_device(a), sums, &shape, a->format, 0, &product));
  LM_TRY(lm_sparse_settle(a));
  LM_TRY(lm_sparse_settle(b));
  LM_TRY(lm_sparse_factor(a, a->format, sums, false, &left));
  LM_TRY(lm_sparse_factor(b, a->format, sums, false, &right));
  /* By columns, the lines hold the transposes, and (a b)^T = b^T a^T. */
  LM_TRY(multiply(a->format == LM_CSR ? (factors){&left, &right} : (factors){&right, &left},
                  &product));
  return lm_sparse_factor(&product, product.format, dtype == LM_I8 ? LM_I32 : dtype, false, result);
}
