/* Products of arrays, and of lists, whose members share commands by size class or by layout. */
#include "ops/copy.h"
#include "ops/list_copy.h"
#include "ops/matmul_work.h"

#include <inttypes.h>
#include <stdlib.h>

enum { A, B, C, OPERANDS, WIDEST_ALIGNMENT = 256 };

/* `result` is filled if `c` is NULL. */
static lm_status multiply(const lm_matmul_request *request, const lm_array *a, const lm_array *b,
                          const lm_array *c, lm_array *result) {
  lm_product product;
  LM_TRY(lm_product_check(request, a, b, c, &product));
  if (request->sizes) LM_TRY(lm_require_sizes(request->sizes, lm_array_device(a), &product.batch));
  if (!c) LM_TRY(lm_product_new_result(&product, result));
  if (request->sizes) return lm_product_submit_sized(request, &product);
  return lm_product_submit(request, &product);
}

/* --- Lists --- */

/* A request with every operand as a list, and with the copies that keep c from overwriting them. */
typedef struct listed {
  lm_matmul_request request;
  lm_operand lists[OPERANDS], copies[OPERANDS]; /* the lists borrow their members */
  lm_array alpha, beta;
  bool in_order; /* the members of c may overlap each other */
  lm_array *results;
} listed;

static void release_listed(listed *work) {
  for (int i = 0; i < OPERANDS; i++) {
    lm_release_members(&work->copies[i]);
    free(work->lists[i].arrays);
  }
  lm_array_release(&work->alpha);
  lm_array_release(&work->beta);
}

static int member_axes(lm_matmul_form form, int operand) {
  return operand != A && (form == LM_FORM_MATVEC || form == LM_FORM_GEMV) ? 1 : 2;
}

/* Beside a list, an array is a batch of as many members, or one factor for all of them. */
static lm_status make_list(lm_context *context, listed *work, int operand,
                           const lm_operand *given) {
  const char *name = lm_matmul_names(work->request.form)[operand];
  int64_t count = lm_matmul_leader(&work->request)->count;
  int axes = member_axes(work->request.form, operand);
  const lm_array *array = given->arrays;
  bool repeats = !given->is_list && operand != C && array->shape.ndim <= axes;
  if (given->is_list && given->count != count)
    return lm_refuse(context, "%s has %" PRId64 " members, but another list has %" PRId64, name,
                     given->count, count);
  bool is_batch = !given->is_list && !repeats;
  if (is_batch && (array->shape.ndim != axes + 1 || array->shape.extents[0] != count))
    return lm_refuse(context, "%s has shape %s, but beside a list it needs %" PRId64 " members",
                     name, lm_shape_text(&array->shape).text, count);
  lm_operand *list = &work->lists[operand];
  if (is_batch) return lm_rows_as_list(array, list);
  *list = (lm_operand){calloc((size_t)count + 1, sizeof(lm_array)), count, true};
  if (!list->arrays) return lm_no_host_memory(context);
  for (int64_t place = 0; place < count; place++)
    list->arrays[place] = given->arrays[repeats ? 0 : place];
  return LM_OK;
}

static const lm_array *member(const listed *work, int operand, int64_t place) {
  return work->lists[operand].arrays ? &work->lists[operand].arrays[place] : NULL;
}

static lm_status check_member(lm_context *context, const listed *work, int64_t place,
                              lm_product *product) {
  const char *const *names = lm_matmul_names(work->request.form);
  for (int operand = 0; operand < OPERANDS; operand++) {
    const lm_array *array = member(work, operand, place);
    int axes = member_axes(work->request.form, operand);
    if (array && array->shape.ndim > axes)
      return lm_refuse(context, "%s has shape %s, but a list holds single %s", names[operand],
                       lm_shape_text(&array->shape).text, axes == 1 ? "vectors" : "matrices");
  }
  LM_TRY(lm_require_device(member(work, A, place), names[A], lm_array_device(member(work, A, 0))));
  return lm_product_check(&work->request, member(work, A, place), member(work, B, place),
                          member(work, C, place), product);
}

static lm_status check_members(lm_context *context, const listed *work) {
  for (int64_t place = 0; place < work->lists[A].count; place++) {
    lm_product product;
    if (check_member(context, work, place, &product) != LM_OK)
      return lm_refuse(context, "in member %" PRId64 ", %s", place + 1, context->message);
  }
  return LM_OK;
}

static lm_status copy_members(listed *work, int operand, lm_dtype dtype) {
  lm_operand *list = &work->lists[operand];
  LM_SCOPED_MEMBERS lm_operand earlier = work->copies[operand];
  LM_TRY(lm_copy_members(list, dtype, &work->copies[operand]));
  memcpy(list->arrays, work->copies[operand].arrays, (size_t)list->count * sizeof(lm_array));
  return LM_OK;
}

static lm_status protect_scalar(const lm_operand *written, lm_scalar *scalar, lm_array *held) {
  for (int64_t place = 0; scalar->array && place < written->count; place++)
    if (lm_array_overlaps(scalar->array, &written->arrays[place])) {
      LM_TRY(lm_copy(scalar->array, scalar->array->dtype, (lm_layout){0}, held));
      scalar->array = held;
      break;
    }
  return LM_OK;
}

/* Copies the inputs that a member of c may overwrite before another member has read them. */
static lm_status protect_inputs(listed *work) {
  const lm_operand *written = &work->lists[C];
  LM_TRY(lm_operands_overlap(written, NULL, &work->in_order));
  for (int operand = A; operand <= B; operand++) {
    bool overlap = false;
    LM_TRY(lm_operands_overlap(written, &work->lists[operand], &overlap));
    if (overlap) LM_TRY(copy_members(work, operand, LM_OWN_TYPES));
  }
  LM_TRY(protect_scalar(written, &work->request.alpha, &work->alpha));
  return protect_scalar(written, &work->request.beta, &work->beta);
}

static lm_status multiply_member(const listed *work, int64_t place) {
  return multiply(&work->request, member(work, A, place), member(work, B, place),
                  member(work, C, place), work->results ? &work->results[place] : NULL);
}

static int alignment_of(const listed *work, const lm_group *group) {
  uintptr_t bits = WIDEST_ALIGNMENT;
  for (int operand = 0; operand < OPERANDS; operand++)
    for (int64_t i = 0; work->lists[operand].arrays && i < group->count; i++)
      bits |= (uintptr_t)member(work, operand, group->places[i])->data;
  return (int)(bits & -bits);
}

/* Widens the view of a group's first member to the group. */
static void stack_group(const lm_group *group, int operand, lm_stack *stack) {
  stack->array = lm_array_unsqueezed(&stack->array, 0);
  stack->array.shape.extents[0] = group->count;
  stack->addresses = group->stacks[operand].addresses;
}

static lm_status multiply_group(const lm_group *group, void *data) {
  const listed *work = data;
  int64_t first = group->places[0];
  lm_product product;
  LM_TRY(lm_product_check(&work->request, member(work, A, first), member(work, B, first),
                          member(work, C, first), &product));
  product.batch = LM_SHAPE(group->count);
  product.list_alignment = alignment_of(work, group);
  stack_group(group, A, &product.a);
  stack_group(group, B, &product.b);
  LM_SCOPED lm_array batch = {0};
  if (work->results)
    LM_TRY(lm_product_new_result(&product, &batch));
  else
    stack_group(group, C, &product.c);
  if (group->count > 1 && lm_product_is_direct(&product)) {
    if (work->results) lm_group_scatter(group, &batch, work->results);
    return lm_product_submit(&work->request, &product);
  }
  lm_array_release(&batch);
  for (int64_t i = 0; i < group->count; i++) LM_TRY(multiply_member(work, group->places[i]));
  return LM_OK;
}

/* Whether the members of a list all have one type and number of axes. */
static bool is_even(const lm_operand *list) {
  for (int64_t place = 1; list->arrays && place < list->count; place++)
    if (list->arrays[place].dtype != list->arrays->dtype ||
        list->arrays[place].shape.ndim != list->arrays->shape.ndim)
      return false;
  return true;
}

static bool suits_classes(const listed *work) {
  const lm_operand *a = &work->lists[A], *b = &work->lists[B];
  return a->count > 1 && lm_goes_by_classes(&work->request.a) &&
         lm_goes_by_classes(&work->request.b) &&
         (lm_is_varied(a) || lm_is_varied(b) || a->arrays->dtype != b->arrays->dtype) &&
         is_even(a) && is_even(b) && is_even(&work->lists[C]);
}

static lm_status multiply_classes(listed *given) {
  lm_dtype dtype = lm_dtype_promote(member(given, A, 0)->dtype, member(given, B, 0)->dtype);
  for (int operand = A; operand <= B; operand++)
    if (member(given, operand, 0)->dtype != dtype) LM_TRY(copy_members(given, operand, dtype));
  listed work = *given;
  lm_product first;
  LM_TRY(lm_product_check(&work.request, member(&work, A, 0), member(&work, B, 0),
                          member(&work, C, 0), &first));
  if (work.results) work.lists[C] = (lm_operand){work.results, work.lists[A].count, true};
  work.results = NULL;
  __attribute__((cleanup(lm_list_classes_release))) lm_list_classes sorted = {0};
  LM_TRY(lm_multiply_classes(&work.request, &first, work.lists, &sorted));
  const int64_t *large = &sorted.starts[LM_LIST_CLASSES];
  return lm_for_groups_at(sorted.places + large[0], large[1] - large[0], OPERANDS, work.lists,
                          multiply_group, &work);
}

static lm_status multiply_lists(lm_context *context, const lm_matmul_request *request,
                                lm_array results[]) {
  __attribute__((cleanup(release_listed)))
  listed work = {*request, .results = request->c.arrays ? NULL : results};
  if (request->sizes) return lm_refuse_sizes_of_list(context);
  LM_TRY(make_list(context, &work, A, &request->a));
  LM_TRY(make_list(context, &work, B, &request->b));
  if (request->c.arrays) LM_TRY(make_list(context, &work, C, &request->c));
  LM_TRY(check_members(context, &work));
  if (request->c.arrays) LM_TRY(protect_inputs(&work));
  if (!work.in_order && suits_classes(&work)) return multiply_classes(&work);
  if (!work.in_order)
    return lm_for_each_group(context, OPERANDS, work.lists, lm_matmul_names(request->form),
                             multiply_group, &work);
  for (int64_t place = 0; place < work.lists[C].count; place++)
    LM_TRY(multiply_member(&work, place));
  return LM_OK;
}

const lm_operand *lm_matmul_leader(const lm_matmul_request *request) {
  if (request->a.is_list) return &request->a;
  return request->b.is_list ? &request->b : request->c.is_list ? &request->c : &request->a;
}

lm_status lm_matmul(lm_context *context, const lm_matmul_request *request, lm_array results[]) {
  if (lm_matmul_leader(request)->is_list) return multiply_lists(context, request, results);
  return multiply(request, request->a.arrays, request->b.arrays, request->c.arrays, results);
}
