/* Products of members of mixed sizes. The command itself cuts small members to their `sizes`; all
 * others become plain products of copies that are padded with zeros. */
#include "ops/copy.h"
#include "ops/matmul_work.h"
#include "ops/size_classes.h"

#include <stdlib.h>

enum { A, B, C, OPERANDS };

typedef struct mixed_product {
  const lm_matmul_request *request;
  const lm_product *like; /* for the type and the conjugates */
  lm_mixed operands[OPERANDS];
  lm_sorted_sizes sorted;
  double input_bytes;
} mixed_product;

static void release_mixed(mixed_product *self) {
  for (int i = 0; i < OPERANDS; i++) lm_array_release(&self->operands[i].storage);
  lm_array_release(&self->sorted.storage);
}

typedef struct extents {
  int64_t m, k, n;
} extents;

static int64_t largest_of(extents of) { return lm_max(of.m, lm_max(of.k, of.n)); }

static lm_status multiply_chunk(const mixed_product *self, const lm_array *const padded[OPERANDS],
                                const lm_array *places) {
  const lm_matmul_request *request = self->request;
  lm_product product = *self->like;
  lm_stack *stacks[OPERANDS] = {&product.a, &product.b, &product.c};
  product.batch = places->shape;
  for (int i = 0; i < OPERANDS; i++) {
    *stacks[i] = lm_stack_of(lm_array_sliced(padded[i], 0, 0, lm_array_size(places), 1));
    if (i != C || request->form >= LM_FORM_GEMM)
      LM_TRY(lm_pad(&self->operands[i], places, LM_PAD_ZEROS, &stacks[i]->array));
  }
  LM_TRY(lm_product_submit(request, &product));
  return lm_crop(&self->operands[C], places, &product.c.array);
}

static lm_status multiply_padded(const mixed_product *self, const lm_array *places, extents of) {
  lm_device *device = lm_array_device(places);
  lm_dtype dtype = self->like->dtype, result_dtype = self->operands[C].dtype;
  double member_bytes = ((double)(of.m + of.n) * (double)of.k + (double)of.m * (double)of.n) *
                        (double)lm_dtype_size(result_dtype);
  int64_t count = lm_array_size(places);
  int64_t length = lm_chunk_length(count, member_bytes, self->input_bytes);
  LM_SCOPED lm_array a = {0}, b = {0}, c = {0};
  LM_TRY(lm_array_new(device, dtype, &LM_SHAPE(length, of.m, of.k), &a));
  LM_TRY(lm_array_new(device, dtype, &LM_SHAPE(length, of.k, of.n), &b));
  LM_TRY(lm_array_new(device, result_dtype, &LM_SHAPE(length, of.m, of.n), &c));
  for (int64_t first = 0; first < count; first += length) {
    lm_array chunk = lm_array_sliced(places, 0, first, lm_min(length, count - first), 1);
    LM_TRY(multiply_chunk(self, (const lm_array *const[]){&a, &b, &c}, &chunk));
  }
  return LM_OK;
}

/* --- A padded batch with sizes --- */

/* The factor in the product's type, where no chunk of c can overwrite it. */
static lm_status set_aside(const lm_product *product, const lm_array *factor, lm_array *held) {
  if (!lm_array_overlaps(factor, &product->c.array))
    return lm_converted(factor, product->dtype, held);
  return lm_copy(factor, product->dtype, (lm_layout){0}, held);
}

static lm_status multiply_sized(mixed_product *self, const lm_product *product, extents of) {
  if (largest_of(of) <= LM_MATMUL_LARGEST_SIZED && lm_product_is_direct(product)) {
    lm_product cut = *product;
    cut.sized = &self->sorted;
    return lm_product_submit(self->request, &cut);
  }
  LM_SCOPED lm_array a = {0}, b = {0}, places = {0};
  LM_TRY(set_aside(product, &product->a.array, &a));
  LM_TRY(set_aside(product, &product->b.array, &b));
  const lm_array *arrays[OPERANDS] = {&a, &b, &product->c.array};
  for (int i = 0; i < OPERANDS; i++)
    self->operands[i] = lm_mixed_of_array(arrays[i], 2, &product->batch, &self->sorted, true);
  self->input_bytes = lm_bytes_in_use(&a) + lm_bytes_in_use(&b);
  LM_TRY(lm_all_places(lm_array_device(&a), lm_shape_size(&product->batch), &places));
  LM_TRY(multiply_padded(self, &places, of));
  return lm_clear_padding(&self->operands[C]);
}

lm_status lm_product_submit_sized(const lm_matmul_request *request, const lm_product *product) {
  const lm_array *c = &product->c.array;
  lm_device *device = lm_array_device(c);
  extents of = {lm_extent_back(c, 2), lm_extent_back(&product->a.array, 1), lm_extent_back(c, 1)};
  __attribute__((cleanup(release_mixed))) mixed_product self = {request, product};
  if (lm_shape_size(&product->batch) > 0) {
    LM_TRY(lm_sort_sizes(request->sizes, &product->batch, lm_min(largest_of(of), INT32_MAX), false,
                         lm_reporter_new(device, &product->batch), &self.sorted));
    LM_TRY(multiply_sized(&self, product, of));
  }
  return lm_check_faults(device);
}

/* --- Lists --- */

static extents extents_of(const lm_matmul_request *request, const lm_operand lists[],
                          int64_t place) {
  const lm_shape *a = &lists[A].arrays[place].shape, *b = &lists[B].arrays[place].shape;
  bool turns_a = request->op_a != LM_NO_TRANSPOSE, turns_b = request->op_b != LM_NO_TRANSPOSE;
  return (extents){a->ndim == 1 ? 1 : a->extents[turns_a], b->extents[b->ndim == 2 && turns_b],
                   b->ndim == 1 ? 1 : b->extents[!turns_b]};
}

static lm_status make_results(const lm_matmul_request *request, const lm_product *first,
                              const lm_operand lists[]) {
  for (int64_t place = 0; place < lists[C].count; place++) {
    extents of = extents_of(request, lists, place);
    lm_array *result = &lists[C].arrays[place];
    result->dtype = lm_product_result_dtype(first);
    if (!first->drops_rows) result->shape.extents[result->shape.ndim++] = of.m;
    if (!first->drops_columns) result->shape.extents[result->shape.ndim++] = of.n;
    lm_pack_member(result, false);
  }
  return lm_allocate_members(lm_array_device(lists[A].arrays), &lists[C]);
}

/* A member's class is that of its largest extent. */
static void classify(mixed_product *self, const lm_operand lists[], uint8_t class_of[],
                     extents needs[]) {
  for (int64_t place = 0; place < lists[A].count; place++) {
    extents of = extents_of(self->request, lists, place);
    class_of[place] = (uint8_t)lm_min(lm_class_of(largest_of(of)), LM_LIST_CLASSES);
    extents *need = &needs[class_of[place]];
    *need = (extents){lm_max(need->m, of.m), lm_max(need->k, of.k), lm_max(need->n, of.n)};
    self->input_bytes += (double)of.k * (double)((of.m + of.n) * lm_dtype_size(self->like->dtype));
  }
}

static int64_t widened(int64_t extent) {
  return extent <= 1 ? extent : lm_class_size(lm_class_of(extent));
}

lm_status lm_multiply_classes(const lm_matmul_request *request, const lm_product *first,
                              const lm_operand lists[], lm_list_classes *sorted) {
  lm_device *device = lm_array_device(lists[A].arrays);
  __attribute__((cleanup(release_mixed))) mixed_product self = {request, first};
  if (!lists[C].arrays->storage) LM_TRY(make_results(request, first, lists));
  bool transposed[OPERANDS] = {first->drops_rows || request->op_a != LM_NO_TRANSPOSE,
                               request->op_b != LM_NO_TRANSPOSE, first->drops_rows};
  for (int i = 0; i < OPERANDS; i++)
    LM_TRY(lm_mixed_of_list(&lists[i], transposed[i], &self.operands[i]));
  LM_AUTO_FREE uint8_t *class_of = malloc((size_t)lists[A].count);
  if (!class_of) return lm_no_host_memory(device->context);
  extents needs[LM_LIST_CLASSES + 1] = {0};
  classify(&self, lists, class_of, needs);
  LM_TRY(lm_sort_list(device, class_of, lists[A].count, LM_LIST_CLASSES + 1, sorted));
  for (int i = 0; i < LM_LIST_CLASSES; i++) {
    lm_array places = lm_places_of_class(sorted, i);
    extents of = {widened(needs[i].m), widened(needs[i].k), widened(needs[i].n)};
    if (lm_array_size(&places) > 0) LM_TRY(multiply_padded(&self, &places, of));
  }
  return LM_OK;
}
