/* Checks the types, devices and shapes of a request. */
#include "ops/dense.h"
#include "ops/size_classes.h"

#include <assert.h>
#include <inttypes.h>

/* A fault has room for the step of a zero pivot up to here. */
#define MAX_ORDER ((INT64_C(1) << LM_FAULT_DETAIL_BITS) - 1)

typedef struct checker {
  lm_context *context;
  const lm_dense_request *request;
  lm_dense_work *work;
  const char *a_name, *pivots_name, *out_name;
} checker;

/* The arrays of a whole call, or of one member of a list. All but `a` may be NULL. */
typedef struct linear_system {
  const lm_array *a, *b, *pivots, *out;
} linear_system;

static lm_status check_type(const checker *self, const lm_array *array, const char *name) {
  lm_dense_work *work = self->work;
  LM_TRY(lm_require_device(array, name, work->device));
  if (!lm_dtype_is_blas(array->dtype))
    return lm_refuse(self->context,
                     "%s has type %s, but needs f32, f64, c64 or c128; convert it with astype",
                     name, lm_dtype_name(array->dtype));
  if (array->dtype == work->dtype) return LM_OK;
  if (self->request->as_lapack)
    return lm_refuse(self->context,
                     "%s has type %s, but needs %s, as work in place has one type; use astype",
                     name, lm_dtype_name(array->dtype), lm_dtype_name(work->dtype));
  work->dtype = lm_dtype_promote(work->dtype, array->dtype);
  return LM_OK;
}

static lm_status check_types(const checker *self) {
  const lm_operand *a = &self->request->a, *b = &self->request->b;
  assert(a->arrays && (b->arrays || b->count == 0));
  self->work->dtype = LM_F64;
  if (a->count <= 0 && b->count <= 0) return lm_context_current(self->context, &self->work->device);
  const lm_array *first = a->count > 0 ? a->arrays : b->arrays;
  self->work->dtype = first->dtype;
  self->work->device = lm_array_device(first);
  for (int64_t i = 0; i < a->count; i++) LM_TRY(check_type(self, &a->arrays[i], self->a_name));
  for (int64_t i = 0; i < b->count; i++) LM_TRY(check_type(self, &b->arrays[i], "B"));
  return LM_OK;
}

static lm_status check_matrices(const checker *self, const lm_array *a) {
  bool rectangular = self->work->job->rectangular;
  if (a->shape.ndim < 2 || (!rectangular && lm_extent_back(a, 1) != lm_extent_back(a, 2)))
    return lm_refuse(self->context, "%s has shape %s, but needs %s", self->a_name,
                     lm_shape_text(&a->shape).text,
                     rectangular ? "matrices, (..., m, n)" : "square matrices, (..., n, n)");
  if (lm_extent_back(a, 1) > MAX_ORDER && lm_extent_back(a, 2) > MAX_ORDER)
    return lm_refuse(self->context, "%s has shape %s, but may have at most %" PRId64 " rows%s",
                     self->a_name, lm_shape_text(&a->shape).text, MAX_ORDER,
                     rectangular ? ", or as many columns" : "");
  return LM_OK;
}

/* 1 if b holds vectors, 2 if it holds matrices, 0 if its number of axes fits neither. */
static int member_axes(int a_axes, int b_axes) {
  if (b_axes == 1 || b_axes == a_axes - 1) return 1;
  return b_axes == a_axes || (a_axes == 2 && b_axes > 2) ? 2 : 0;
}

static lm_status refuse_right_side(const checker *self, const lm_array *a, const lm_array *b) {
  lm_shape vectors = lm_shape_leading(&a->shape, a->shape.ndim - 1);
  lm_label needed = lm_shape_text(&vectors);
  return lm_refuse(self->context, "B has shape %s, but %s %s needs %s or %.*s, k)",
                   lm_shape_text(&b->shape).text, self->a_name, lm_shape_text(&a->shape).text,
                   needed.text, (int)strlen(needed.text) - 1, needed.text);
}

/* Widens `batch`, which is that of a, by that of b. */
static lm_status check_right_side(const checker *self, const linear_system *system, lm_shape *batch,
                                  int *b_axes) {
  const lm_array *a = system->a, *b = system->b;
  *b_axes = member_axes(a->shape.ndim, b->shape.ndim);
  if (*b_axes == 0 || lm_extent_back(b, *b_axes) != lm_extent_back(a, 2))
    return refuse_right_side(self, a, b);
  lm_shape own = lm_shape_leading(&b->shape, b->shape.ndim - *b_axes);
  return lm_shape_broadcast(batch, &own) ? LM_OK : refuse_right_side(self, a, b);
}

static lm_status check_integers(const checker *self, const lm_array *array, const char *name,
                                const lm_shape *shape) {
  LM_TRY(lm_require_device(array, name, self->work->device));
  if (array->dtype != LM_I32)
    return lm_refuse(self->context, "%s has type %s, but needs i32; convert it with astype", name,
                     lm_dtype_name(array->dtype));
  if (lm_shape_equal(&array->shape, shape)) return LM_OK;
  return lm_refuse(self->context, "%s has shape %s, but needs %s", name,
                   lm_shape_text(&array->shape).text, lm_shape_text(shape).text);
}

static lm_status check_system(const checker *self, const linear_system *system, lm_shape *batch,
                              int *b_axes) {
  const lm_dense_work *work = self->work;
  const lm_array *a = system->a;
  LM_TRY(check_matrices(self, a));
  *batch = lm_shape_leading(&a->shape, a->shape.ndim - 2);
  if (system->pivots) {
    lm_shape shape = lm_shape_leading(&a->shape, a->shape.ndim - 1);
    LM_TRY(check_integers(self, system->pivots, self->pivots_name, &shape));
  }
  if (system->b) LM_TRY(check_right_side(self, system, batch, b_axes));
  if (!system->out) return LM_OK;
  const lm_dense_form *form = work->job->results;
  lm_shape shape = lm_dense_result_shape(form, batch, a, system->b, *b_axes);
  return lm_require_target(system->out, self->out_name, work->device,
                           lm_dense_result_type(form, work->dtype), &shape);
}

/* --- Lists --- */

/* An array beside a list has one batch axis at most, of the list's length or 1. */
static lm_status check_length(const checker *self, const lm_operand *operand, const char *name,
                              int axes) {
  int64_t length = self->work->batch.extents[0];
  if (!operand->arrays) return LM_OK;
  if (operand->is_list) {
    if (operand->count == length) return LM_OK;
    return lm_refuse(self->context, "%s has %" PRId64 " members, but needs %" PRId64, name,
                     operand->count, length);
  }
  const lm_shape *shape = &operand->arrays->shape;
  bool fits = shape->extents[0] == length || shape->extents[0] == 1;
  if (shape->ndim == axes || (shape->ndim == axes + 1 && fits)) return LM_OK;
  return lm_refuse(self->context, "%s has shape %s, which does not go with a list of %" PRId64,
                   name, lm_shape_text(shape).text, length);
}

static const lm_array *member(const lm_operand *operand, int64_t place, int axes, lm_array *view) {
  const lm_array *array = operand->arrays;
  if (operand->is_list) return &array[place];
  if (!array || array->shape.ndim == axes) return array;
  *view = lm_array_indexed(array, 0, array->shape.extents[0] == 1 ? 0 : place);
  return view;
}

static lm_status check_member(const checker *self, int64_t place) {
  const lm_dense_request *request = self->request;
  lm_array views[3];
  linear_system system = {member(&request->a, place, 2, &views[0]),
                          member(&request->b, place, self->work->b_axes, &views[1]),
                          member(&request->pivots, place, 1, &views[2]),
                          request->out.is_list ? &request->out.arrays[place] : NULL};
  assert(system.a);
  bool a_is_batch = system.a->shape.ndim > 2;
  if (a_is_batch || (system.b && system.b->shape.ndim > 2))
    return lm_refuse(self->context, "%s has shape %s, but a list holds single matrices",
                     a_is_batch ? self->a_name : "B",
                     lm_shape_text(&(a_is_batch ? system.a : system.b)->shape).text);
  lm_shape batch;
  int b_axes = 0;
  return check_system(self, &system, &batch, &b_axes);
}

static lm_status check_list_out(const checker *self) {
  const lm_dense_work *work = self->work;
  const lm_operand *out = &self->request->out;
  bool one_array = lm_dense_is_number(work->job->results);
  if (!out->arrays) return LM_OK;
  if (out->is_list == one_array)
    return lm_refuse(self->context, "%s must be %s when an operand is a list", self->out_name,
                     one_array ? "one array" : "a list");
  if (!one_array) return check_length(self, out, self->out_name, 0);
  return lm_require_target(out->arrays, self->out_name, work->device,
                           lm_dense_result_type(work->job->results, work->dtype), &work->batch);
}

static lm_status check_lists(const checker *self) {
  const lm_dense_request *request = self->request;
  const lm_operand *a = &request->a, *b = &request->b;
  lm_dense_work *work = self->work;
  work->batch = LM_SHAPE(a->is_list ? a->count : b->count);
  if (b->arrays && !b->is_list) work->b_axes = b->arrays->shape.ndim > 2 ? 2 : 1;
  LM_TRY(check_length(self, a, self->a_name, 2));
  LM_TRY(check_length(self, b, "B", work->b_axes));
  LM_TRY(check_length(self, &request->pivots, self->pivots_name, 1));
  LM_TRY(check_list_out(self));
  for (int64_t place = 0; place < work->batch.extents[0]; place++)
    if (check_member(self, place) != LM_OK)
      return lm_refuse(self->context, "member %" PRId64 ": %s", place + 1, self->context->message);
  return LM_OK;
}

/* --- The whole request --- */

static lm_status check_arrays(const checker *self) {
  const lm_dense_request *request = self->request;
  if (request->pivots.is_list || request->out.is_list)
    return lm_refuse(self->context, "%s is a list, but %s is not",
                     request->pivots.is_list ? self->pivots_name : self->out_name, self->a_name);
  linear_system system = {request->a.arrays, request->b.arrays, request->pivots.arrays,
                          request->out.arrays};
  return check_system(self, &system, &self->work->batch, &self->work->b_axes);
}

static lm_status check_codes(const checker *self) {
  const lm_dense_request *request = self->request;
  const lm_dense_work *work = self->work;
  if (request->earlier) {
    const lm_array *a = request->a.arrays;
    lm_shape shape =
        request->a.is_list ? work->batch : lm_shape_leading(&a->shape, a->shape.ndim - 2);
    LM_TRY(check_integers(self, request->earlier, "F.info", &shape));
  }
  if (!request->info) return LM_OK;
  return lm_require_target(request->info, "info", work->device, LM_I32, &work->batch);
}

lm_status lm_dense_check(lm_context *context, const lm_dense_job *job,
                         const lm_dense_request *request, lm_dense_work *work) {
  const char *overwritten = request->b.arrays ? "B" : "A";
  checker self = {.context = context,
                  .request = request,
                  .work = work,
                  .a_name = request->a_name ? request->a_name : "A",
                  .pivots_name = request->pivots_name ? request->pivots_name : "pivots",
                  .out_name = request->as_lapack ? overwritten : "out"};
  *work = (lm_dense_work){.job = job,
                          .sizes = request->sizes,
                          .on_lists = request->a.is_list || request->b.is_list,
                          .operands = {[LM_DENSE_A] = request->a,
                                       [LM_DENSE_B] = request->b,
                                       [LM_DENSE_X] = request->out,
                                       [LM_DENSE_PIVOTS] = request->pivots,
                                       [LM_DENSE_INFO] = lm_operand_of(request->info),
                                       [LM_DENSE_EARLIER] = lm_operand_of(request->earlier)}};
  LM_TRY(check_types(&self));
  LM_TRY(work->on_lists ? check_lists(&self) : check_arrays(&self));
  LM_TRY(check_codes(&self));
  if (work->sizes && work->on_lists) return lm_refuse_sizes_of_list(context);
  if (work->sizes) LM_TRY(lm_require_sizes(work->sizes, work->device, &work->batch));
  work->index_reporter = lm_reporter_new(work->device, &work->batch);
  if (request->check) work->reporter = work->index_reporter;
  return LM_OK;
}
