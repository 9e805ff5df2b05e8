/* Borrowed memory, its return, sparse matrices and DLPack. */
#include "bind/dlpack.h"
#include "host.h"

#include <math.h>

/* Owns the memory that the context under test borrows. */
static lumat_context *lender;

static lumat_array *borrow(lumat_context *context, lumat_view view, int *returns) {
  lumat_array *array = NULL;
  view.size = sizeof view;
  SUCCEEDS(context, lumat_borrow(context, &view, returns ? count_call : NULL, returns, &array));
  return array;
}

static void release_handle(void *handle) { lumat_release(handle); }

/* A vector on the default device, `skip` elements into memory that lasts until it is returned. */
static lumat_array *lend(lumat_context *context, const char *dtype, const void *data, size_t size,
                         int64_t count, int skip) {
  char bytes[256] = {0};
  memcpy(bytes + skip * size, data, count * size);
  lumat_array *memory = place_on_device(lender, bytes, (int64_t)((skip + count) * size)), *array;
  lumat_view view = view_of(lender, memory);
  view.data = (char *)view.data + skip * size, view.dtype = dtype, view.shape = &count;
  SUCCEEDS(context, lumat_borrow(context, &view, release_handle, memory, &array));
  return array;
}

static void check_no_copy(lumat_context *context) {
  double matrix[] = {2, 1, 0, 1, 3, 0}, rhs[] = {4, 7};
  lumat_array *a = borrow(
      context,
      (lumat_view){.data = matrix, "f64", .ndim = 2, .read_only = 1, SHAPE(2, 2), SHAPE(3, 1)},
      NULL);
  lumat_array *b =
      borrow(context, (lumat_view){.data = rhs, "f64", .ndim = 1, .shape = SHAPE(2)}, NULL);
  RUN(context, "function step(A, b) A:solve(b, {out = b}) return A.T end");
  lumat_array *transposed = CALL(context, "step", ARRAY(a), ARRAY(b)).as.array;
  CHECK(fabs(rhs[0] - 1) + fabs(rhs[1] - 2) < 1e-14);
  lumat_view view = view_of(context, transposed);
  CHECK(view.data == matrix && view.read_only && view.ndim == 2 && view.strides[1] == 3);
  CHECK(strcmp(view.dtype, "f64") == 0 && strcmp(view.device, "cpu") == 0);
  FAILS(context, lumat_read(context, transposed, matrix, 8), ARGUMENT, "f64 of shape (2, 2)");
  FAILS(lender, lumat_read(lender, transposed, matrix, 32), ARGUMENT, "another context");
  lumat_release(a), lumat_release(b), lumat_release(transposed);
}

static void check_passing_again(lumat_context *context) {
  lumat_value ones = evaluate(context, "lm.ones{3}");
  RUN(context, "function keep(x) kept = x end function spend(x) local sum = x:sum() x:free() "
               "return sum end");
  CALL(context, "keep", ones);
  for (int round = 0; round < 3; round++) CHECK(CALL(context, "spend", ones).as.number == 3);
  CALL(context, "keep", ones);
  lumat_release(ones.as.array);
  RUN(context, "assert(kept:sum() == 3) kept = nil collectgarbage() assert(lm.stats().bytes == 0)");
}

static void check_refusal(lumat_context *context, lumat_view view, const char *words) {
  int returns = 0;
  lumat_array *array = NULL;
  view.size = view.size ? view.size : sizeof view;
  FAILS(context, lumat_borrow(context, &view, count_call, &returns, &array), ARGUMENT, words);
  CHECK(!array && returns == 0);
}

static void check_refusals(lumat_context *context) {
  double data[4];
  check_refusal(context, (lumat_view){8, data, "f64"}, "view->size");
  check_refusal(context, (lumat_view){.data = data}, "dtype is NULL");
  check_refusal(context, (lumat_view){.data = data, "f128"}, "unknown dtype 'f128'");
  check_refusal(context, (lumat_view){.data = data, "f64", "gpu"}, "unknown device");
  check_refusal(context, (lumat_view){.data = NULL, "f64"}, "data is NULL");
  check_refusal(context, (lumat_view){.data = (char *)data + 4, "f64"}, "aligned to 8");
  check_refusal(context, (lumat_view){.data = data, "f64", .ndim = 9}, "ndim is 9");
  check_refusal(context, (lumat_view){.data = data, "f64", .ndim = 1}, "shape is NULL");
  check_refusal(context, (lumat_view){.data = data, "f64", .ndim = 1, .shape = SHAPE(-1)},
                "negative");
  check_refusal(context, (lumat_view){.data = data, "f64", .ndim = 2, .shape = SHAPE(INT64_MAX, 9)},
                "too large");
  check_refusal(context,
                (lumat_view){.data = data, "f64", .ndim = 1, .shape = SHAPE(2), SHAPE(INT64_MIN)},
                "too large");
}

static void check_odd_views(lumat_context *context) {
  double data[4] = {1, 2, 3, 4};
  int returns = 0;
  lumat_array *empty =
      borrow(context, (lumat_view){.dtype = "f64", .ndim = 2, .shape = SHAPE(0, 3)}, &returns);
  CHECK(CALL(context, "lumat.sum", ARRAY(empty)).as.number == 0);
  lumat_array *windows =
      borrow(context,
             (lumat_view){.data = data, "f64", .ndim = 2, .shape = SHAPE(3, 2), SHAPE(1, 1)}, NULL);
  CHECK(view_of(context, windows).read_only);
  CHECK(CALL(context, "lumat.sum", ARRAY(windows)).as.number == 15);
  lumat_release(empty), lumat_release(windows);
  SUCCEEDS(context, lumat_collect(context));
  CHECK(returns == 1);
}

static void check_return_order(void) {
  lumat_context *context = open_with((lumat_options){0});
  lumat_array *memory = place_on_device(lender, "\1\2\3\4", 4);
  int returns[3] = {0};
  lumat_array *array = borrow(context, view_of(lender, memory), &returns[0]);
  RUN(context, "function keep(x) view = x:slice{2, 3}; x:free() end");
  CALL(context, "keep", ARRAY(array));
  lumat_release(array);
  SUCCEEDS(context, lumat_collect(context));
  RUN(context, "assert(view:sum() == 5 and lm.stats().bytes == 0)\n"
               "do local held = view; step = lm.record(function() return held + held end) end\n"
               "view = nil");
  SUCCEEDS(context, lumat_collect(context));
  CHECK(returns[0] == 0);
  RUN(context, "assert(step():sum() == 10); step = nil");
  SUCCEEDS(context, lumat_collect(context));
  CHECK(returns[0] == 1);

  lumat_array *in_lua = borrow(context, view_of(lender, memory), &returns[1]);
  lumat_array *in_hand = borrow(context, view_of(lender, memory), &returns[2]);
  CALL(context, "keep", ARRAY(in_lua));
  lumat_release(in_lua);
  lumat_close(context);
  CHECK(returns[1] == 1 && returns[2] == 0);
  lumat_release(in_hand);
  CHECK(returns[0] == 1 && returns[2] == 1);
  lumat_release(memory);
}

/* A host that lends new memory at each step must get the old back without asking. */
static void check_returns_keep_up(lumat_context *context) {
  enum { STEPS = 40, BYTES = 100 << 20 };
  char *untouched = malloc(BYTES);
  int returns = 0;
  for (int step = 0; step < STEPS; step++) {
    lumat_array *array = borrow(
        context, (lumat_view){.data = untouched, "u8", .ndim = 1, .shape = SHAPE(BYTES)}, &returns);
    CALL(context, "lumat.is_array", ARRAY(array));
    lumat_release(array);
    CHECK(step - returns < 5);
  }
  SUCCEEDS(context, lumat_collect(context));
  CHECK(returns == STEPS);
  free(untouched);
}

static lumat_sparse lend_parts(lumat_context *context, const int32_t starts[4],
                               const int32_t indices[4], lumat_format format) {
  return (lumat_sparse){sizeof(lumat_sparse),
                        3,
                        3,
                        lend(context, "i32", starts, 4, 4, 1),
                        lend(context, "i32", indices, 4, 4, 3),
                        lend(context, "f64", (double[]){1, 2, 3, 4}, 8, 4, 1),
                        format};
}

static void release_parts(const lumat_sparse *parts) {
  lumat_release(parts->starts), lumat_release(parts->indices), lumat_release(parts->values);
}

static void check_sparse(lumat_context *context, lumat_format format) {
  lumat_sparse given =
      lend_parts(context, (int32_t[]){0, 2, 2, 4}, (int32_t[]){0, 2, 0, 1}, format);
  lumat_array *matrix = NULL;
  SUCCEEDS(context, lumat_join(context, &given, &matrix));
  RUN(context,
      "function apply(S) S.values:assign(S.values * 10) return S:matmul(lm.array{1, 10, 100}) end");
  lumat_array *product = CALL(context, "apply", ARRAY(matrix)).as.array;
  double y[3], values[4];
  SUCCEEDS(context, lumat_read(context, product, y, sizeof y));
  CHECK(format == LUMAT_CSR ? y[0] == 2010 && y[1] == 0 && y[2] == 430
                            : y[0] == 3010 && y[1] == 4000 && y[2] == 20);
  SUCCEEDS(context, lumat_read(context, given.values, values, sizeof values));
  CHECK(values[3] == 40 && view_of(context, given.indices).read_only);
  FAILS(context, lumat_read(context, matrix, y, sizeof y), ARGUMENT, "lumat_split gives");

  lumat_sparse parts = {sizeof parts};
  SUCCEEDS(context, lumat_split(context, matrix, &parts));
  CHECK(parts.format == format && parts.rows == 3);
  CHECK(view_of(context, parts.indices).data == view_of(context, given.indices).data);
  release_parts(&parts), release_parts(&given);
  lumat_release(product), lumat_release(matrix);
}

static void check_split_of_result(lumat_context *context) {
  lumat_value sum =
      evaluate(context, "lm.sparse{{1, 0, 2}, {0, 0, 3}} + lm.sparse{{-1, 5, 0}, {0, 0, 1}}");
  lumat_sparse parts = {sizeof parts};
  int32_t starts[3], indices[3];
  double values[3];
  CHECK(sum.type == LUMAT_SPARSE);
  SUCCEEDS(context, lumat_split(context, sum.as.array, &parts));
  lumat_release(sum.as.array);
  SUCCEEDS(context, lumat_read(context, parts.starts, starts, sizeof starts));
  SUCCEEDS(context, lumat_read(context, parts.indices, indices, sizeof indices));
  SUCCEEDS(context, lumat_read(context, parts.values, values, sizeof values));
  CHECK(parts.rows == 2 && parts.columns == 3 && starts[1] == 2 && starts[2] == 3);
  CHECK(indices[0] == 1 && indices[2] == 2 && values[0] == 5 && values[2] == 4);
  release_parts(&parts);
}

static void check_bad_pattern(lumat_context *context, const int32_t starts[4],
                              const int32_t indices[4], const char *words) {
  lumat_sparse parts = lend_parts(context, starts, indices, LUMAT_CSR);
  lumat_array *matrix = NULL;
  FAILS(context, lumat_join(context, &parts, &matrix), DATA, words);
  CHECK(!matrix && !view_of(context, parts.starts).read_only);
  parts.rows = 4;
  FAILS(context, lumat_join(context, &parts, &matrix), ARGUMENT, "4 rows need 5");
  release_parts(&parts);
}

static void check_bad_patterns(lumat_context *context) {
  const int32_t starts[] = {0, 2, 2, 4}, indices[] = {0, 2, 0, 1};
  check_bad_pattern(context, (int32_t[]){0, 3, 2, 4}, indices, "entry 3 of ptr is out of order");
  check_bad_pattern(context, (int32_t[]){1, 2, 2, 4}, indices, "entry 1 of ptr");
  check_bad_pattern(context, (int32_t[]){0, -9, 1, 2}, indices, "entry 2 of ptr");
  check_bad_pattern(context, starts, (int32_t[]){0, 3, 0, 1}, "entry 2 of cols is out of range");
  check_bad_pattern(context, starts, (int32_t[]){0, 2, -1, 1}, "entry 3 of cols is out of range");
  check_bad_pattern(context, starts, (int32_t[]){0, 2, 1, 1}, "entry 4 of cols is out of order");
}

static void count_deletion(DLManagedTensorVersioned *tensor) { count_call(tensor->manager_ctx); }

static void check_dlpack_import(lumat_context *context) {
  float data[] = {9, 1, 2, 3, 4};
  int deletions = 0;
  DLManagedTensorVersioned tensor = {
      2,
      0,
      &deletions,
      count_deletion,
      DLPACK_READ_ONLY,
      {data, DL_CPU, 0, 2, DL_FLOAT, 32, 2, (int64_t[]){2, 2}, NULL, 4}};
  lumat_array *array = NULL;
  FAILS(context, lumat_from_dlpack(context, &tensor, &array), ARGUMENT, "version 1, not 2");
  tensor.major = 1, tensor.minor = 3;
  FAILS(context, lumat_from_dlpack(context, &tensor, &array), ARGUMENT, "32 bits and 2 lanes");
  tensor.dl_tensor.lanes = 1;
  SUCCEEDS(context, lumat_from_dlpack(context, &tensor, &array));
  CHECK(CALL(context, "lumat.trace", ARRAY(array)).as.number == 5);
  CHECK(view_of(context, array).read_only && deletions == 0);
  lumat_release(array);
  SUCCEEDS(context, lumat_collect(context));
  CHECK(deletions == 1);
}

/* The tensor outlasts its handle and its context. */
static void check_dlpack_round_trip(lumat_context *context, const char *dtype) {
  lumat_context *producer = open_with((lumat_options){0});
  RUN(producer, "function make(t) return lm.array({{1, 0, 1}, {1, 1, 0}}):astype(t).T end");
  lumat_array *made = CALL(producer, "make", STRING(dtype)).as.array, *array = NULL;
  DLManagedTensorVersioned *tensor = NULL;
  SUCCEEDS(producer, lumat_to_dlpack(producer, made, NULL, &tensor));
  CHECK(tensor->flags == 0 && tensor->dl_tensor.data == view_of(producer, made).data);
  CHECK(tensor->dl_tensor.shape[0] == 3 && tensor->dl_tensor.strides[1] == 3);
  lumat_release(made);
  lumat_close(producer);
  SUCCEEDS(context, lumat_from_dlpack(context, tensor, &array));
  RUN(context,
      "function judge(x, t) assert(x.dtype == t and x:astype'c128':real():sum() == 4) end");
  CALL(context, "judge", ARRAY(array), STRING(dtype));
  lumat_release(array);
  SUCCEEDS(context, lumat_collect(context));
}

int main(void) {
  lender = open_with((lumat_options){0});
  lumat_context *context = open_with((lumat_options){0});
  check_no_copy(context);
  check_passing_again(context);
  check_refusals(context);
  check_odd_views(context);
  check_return_order();
  check_returns_keep_up(context);
  check_sparse(context, LUMAT_CSR);
  check_sparse(context, LUMAT_CSC);
  check_split_of_result(context);
  check_bad_patterns(context);
  check_dlpack_import(context);
  const char *const dtypes[] = {"bool", "u8", "i64", "f16", "bf16", "f32", "c128"};
  for (int i = 0; i < COUNT(dtypes); i++) check_dlpack_round_trip(context, dtypes[i]);
  lumat_close(context);
  RUN(lender, "collectgarbage() assert(lm.stats().bytes == 0)");
  lumat_close(lender);
  return 0;
}
