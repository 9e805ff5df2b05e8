/* lm.sparse and the functions in it. An operand may be a table or an array. */
#include "bind/arrays.h"
#include "bind/sparse.h"
#include "expr/types.h"
#include "ops/copy.h"
#include "ops/sparse.h"
#include "ops/sparse_make.h"
#include "ops/transfer.h"

#include <inttypes.h>

/* --- Operands and options --- */

int lm_option_base(const lm_call *call, int options) {
  int64_t base = lm_option_integer(call, options, "base", 1);
  if (base != 0 && base != 1) lm_raise_expected(call, -1, "base", "0 or 1");
  return (int)base;
}

static lm_format option_format(const lm_call *call, int options, lm_format otherwise) {
  if (!lm_option(call, options, "format")) return otherwise;
  return (lm_format)lm_option_choice(call, options, "format", "csr csc");
}

static lm_shape check_matrix_shape(const lm_call *call, int index) {
  lm_shape shape = lm_check_shape(call, index, "shape");
  lm_check(call, lm_require_sparse_shape(call->context, &shape));
  return shape;
}

/* `device`, else that of the first array among the first `count` arguments, else the default. */
static lm_device *choose_device(const lm_call *call, int options, int count) {
  for (int index = 1; index <= count && !lm_option(call, options, "device"); index++) {
    const lm_array *array = lm_to_array(call, index, "an operand");
    if (array) return lm_array_device(array);
  }
  return lm_option_device(call, options);
}

/* A table, read on the CPU, or an array. With `dtype` as LM_DTYPES, a table's values choose. */
static const lm_array *check_given(const lm_call *call, int index, const char *name,
                                   lm_dtype dtype) {
  const lm_array *array = lm_to_array(call, index, name);
  if (array) return array;
  if (!lua_istable(call->L, index)) lm_raise_expected(call, index, name, "a table or an array");
  lm_check(call, lm_require_new_pattern_allowed(call->context));
  return lm_push_host_table(call, index, name, dtype);
}

/* Moves what came from a table, and an array only if `device` asks for that. */
static const lm_array *placed(const lm_call *call, int options, int index, const lm_array *given,
                              lm_device *device) {
  bool moves = lua_istable(call->L, index) || lm_option(call, options, "device");
  if (!moves || lm_array_device(given) == device) return given;
  lm_array *moved = lm_push_array(call);
  lm_check(call, lm_transfer(given, device, moved));
  return moved;
}

static const lm_array *check_values(const lm_call *call, int options, int index, const char *name,
                                    lm_device *device) {
  lm_dtype dtype = lm_option_dtype(call, options, LM_DTYPES);
  const lm_array *values =
      placed(call, options, index, check_given(call, index, name, dtype), device);
  if (dtype == LM_DTYPES || dtype == values->dtype) return values;
  lm_array *converted = lm_push_array(call);
  lm_check(call, lm_converted(values, dtype, converted));
  return converted;
}

/* The host can see a table's indices, so it checks them itself, in either pointer mode. */
static const lm_array *check_indices(const lm_call *call, int index, const char *name, int base,
                                     int64_t extent) {
  const lm_array *indices = check_given(call, index, name, LM_I64);
  if (!lua_istable(call->L, index)) return indices;
  const int64_t *entries = (const int64_t *)indices->data;
  for (int64_t i = 0; i < lm_array_size(indices); i++)
    if (entries[i] < base || entries[i] >= extent + base)
      lm_raise(call,
               "%s[%" PRId64 "] is %" PRId64
               ", which is out of range; it must be from %d to %" PRId64,
               name, i + 1, entries[i], base, extent + base - 1);
  return indices;
}

static const lm_array *check_pointers(const lm_call *call, int base, int64_t count) {
  const lm_array *pointers = check_given(call, 1, "ptr", LM_I64);
  int64_t last = lm_array_size(pointers) - 1;
  if (!lua_istable(call->L, 1) || last < 0) return pointers;
  const int64_t *entries = (const int64_t *)pointers->data;
  for (int64_t i = 1; i <= last; i++)
    if (entries[i] < entries[i - 1])
      lm_raise(call, "ptr goes backwards: ptr[%" PRId64 "] is %" PRId64 ", after %" PRId64, i + 1,
               entries[i], entries[i - 1]);
  if (entries[0] != base || entries[last] != count + base)
    lm_raise(call,
             "ptr runs from %" PRId64 " to %" PRId64 ", but %" PRId64
             " entries need it to run from %d to %" PRId64,
             entries[0], entries[last], count, base, count + base);
  return pointers;
}

/* Frees the arrays that were pushed after the last argument, and returns the `count` results. */
static int finish(const lm_call *call, int last_argument, int count) {
  lua_State *L = call->L;
  for (int index = lua_gettop(L) - count; index > last_argument; index--)
    if (lm_is_sparse(call, index))
      lm_free_sparse(call, index);
    else if (lua_type(L, index) == LUA_TUSERDATA && !lm_is_freed_array(call, index) &&
             lm_to_array(call, index, "a temporary"))
      lm_free_array(call, index);
  return count;
}

/* --- From indices --- */

/* Arguments 1 and 2. */
static lm_triplets check_places(const lm_call *call, int options, const lm_shape *shape,
                                lm_device *device) {
  lm_triplets triplets = {.base = lm_option_base(call, options),
                          .verified = lua_istable(call->L, 1) && lua_istable(call->L, 2)};
  const lm_array *rows = check_indices(call, 1, "rows", triplets.base, shape->extents[0]);
  const lm_array *cols = check_indices(call, 2, "cols", triplets.base, shape->extents[1]);
  triplets.rows = placed(call, options, 1, rows, device);
  triplets.cols = placed(call, options, 2, cols, device);
  return triplets;
}

static int coo(const lm_call *call) {
  int options = lm_check_options(call, 5, "format base dtype device");
  lm_shape shape = check_matrix_shape(call, 4);
  lm_format format = option_format(call, options, LM_CSR);
  lm_device *device = choose_device(call, options, 3);
  lm_triplets triplets = check_places(call, options, &shape, device);
  triplets.values = check_values(call, options, 3, "values", device);
  lm_check(call, lm_sparse_from_triplets(triplets, &shape, format, lm_push_sparse(call)));
  return finish(call, 5, 1);
}

static int pattern(const lm_call *call) {
  int options = lm_check_options(call, 4, "format base dtype device");
  lm_shape shape = check_matrix_shape(call, 3);
  lm_format format = option_format(call, options, LM_CSR);
  lm_dtype dtype = lm_option_dtype(call, options, LM_F64);
  lm_triplets triplets = check_places(call, options, &shape, choose_device(call, options, 2));
  lm_sparse *result = lm_push_sparse(call);
  lm_check(call,
           lm_sparse_pattern_of(triplets, &shape, format, dtype, result, lm_push_array(call)));
  return finish(call, 4, 2);
}

/* The tag is the format of the arguments. */
static int compressed(const lm_call *call) {
  int options = lm_check_options(call, 5, "format base dtype device");
  lm_shape shape = check_matrix_shape(call, 4);
  lm_compressed given = {.format = (lm_format)call->tag,
                         .base = lm_option_base(call, options),
                         .verified = lua_istable(call->L, 1) && lua_istable(call->L, 2)};
  bool by_rows = given.format == LM_CSR;
  lm_format format = option_format(call, options, given.format);
  lm_device *device = choose_device(call, options, 3);
  const lm_array *indices =
      check_indices(call, 2, by_rows ? "cols" : "rows", given.base, shape.extents[by_rows]);
  const lm_array *pointers = check_pointers(call, given.base, lm_array_size(indices));
  given.pointers = placed(call, options, 1, pointers, device);
  given.indices = placed(call, options, 2, indices, device);
  given.values = check_values(call, options, 3, "values", device);
  lm_check(call, lm_sparse_from_compressed(given, &shape, format, lm_push_sparse(call)));
  return finish(call, 5, 1);
}

/* --- From other matrices --- */

/* Pushes a sparse matrix for a dense one. */
static lm_sparse *push_from_dense(const lm_call *call, int options, int index, const char *name,
                                  lm_format format, lm_device *device) {
  const lm_array *dense = check_values(call, options, index, name, device);
  lm_sparse *result = lm_push_sparse(call);
  lm_check(call, lm_sparse_from_dense(dense, format, result));
  return result;
}

static void push_from_sparse(const lm_call *call, int options, lm_sparse *matrix) {
  lm_format format = option_format(call, options, matrix->format);
  lm_dtype dtype = lm_option_dtype(call, options, matrix->values.dtype);
  if (lm_option(call, options, "device")) {
    lm_device *device = lm_option_device(call, options);
    lm_sparse *moved = lm_push_sparse(call);
    lm_check(call, lm_sparse_transfer(matrix, device, moved));
    matrix = moved;
  }
  lm_sparse *formatted = lm_push_sparse(call);
  lm_check(call, lm_sparse_to_format(matrix, format, formatted));
  lm_check(call, lm_sparse_astype(formatted, dtype, lm_push_sparse(call)));
}

/* lm.sparse(A), which gets the table lm.sparse first. */
static int convert(const lm_call *call) {
  if (lua_gettop(call->L) > 0) lua_remove(call->L, 1);
  int options = lm_check_options(call, 2, "format dtype device");
  lm_sparse *matrix = lm_to_sparse(call, 1, "A");
  if (matrix)
    push_from_sparse(call, options, matrix);
  else
    push_from_dense(call, options, 1, "A", option_format(call, options, LM_CSR),
                    choose_device(call, options, 1));
  return finish(call, 2, 1);
}

static int kron(const lm_call *call) {
  int options = lm_check_options(call, 3, "format");
  lm_sparse *a = lm_to_sparse(call, 1, "A"), *b = lm_to_sparse(call, 2, "B"), *first = a ? a : b;
  lm_format format = option_format(call, options, first ? first->format : LM_CSR);
  lm_device *device = first ? lm_sparse_device(first) : choose_device(call, 0, 2);
  if (!a) a = push_from_dense(call, 0, 1, "A", format, device);
  if (!b) b = push_from_dense(call, 0, 2, "B", format, device);
  lm_check(call, lm_sparse_kron(a, b, format, lm_push_sparse(call)));
  return finish(call, 3, 1);
}

/* --- From a shape --- */

static lm_sparse_form read_form(const lm_call *call, int options, lm_shape shape) {
  lm_check(call, lm_require_sparse_shape(call->context, &shape));
  lm_sparse_form form = {.shape = shape, .format = option_format(call, options, LM_CSR)};
  form.dtype = lm_option_dtype(call, options, LM_F64);
  form.device = lm_option_device(call, options);
  return form;
}

/* A shape, or one extent for a square. */
static lm_shape check_square_or_shape(const lm_call *call, int index, const char *name) {
  lm_shape shape = lm_check_shape(call, index, name);
  return lua_istable(call->L, index) ? shape : LM_SHAPE(shape.extents[0], shape.extents[0]);
}

static int eye(const lm_call *call) {
  int options = lm_check_options(call, 2, "format dtype device k");
  lm_sparse_form form = read_form(call, options, check_square_or_shape(call, 1, "n"));
  int64_t offset = lm_option_integer(call, options, "k", 0);
  lm_array *one = lm_push_array(call);
  lm_check(call, lm_array_new(form.device, form.dtype, &(lm_shape){0}, one));
  lm_check(call, lm_fill(one, lm_number(1)));
  lm_array ones = lm_array_expanded(one, &LM_SHAPE(lm_diagonal_length(&form.shape, offset)));
  lm_check(call, lm_sparse_from_diagonals(&ones, &offset, 1, &form, lm_push_sparse(call)));
  return finish(call, 2, 1);
}

static int random_matrix(const lm_call *call) {
  int options = lm_check_options(call, 3, "format dtype device seed");
  lm_sparse_form form = read_form(call, options, check_square_or_shape(call, 1, "shape"));
  double density = lm_check_number(call, 2, "density");
  if (!(density >= 0 && density <= 1)) lm_raise_expected(call, 2, "density", "from 0 to 1");
  int index = lm_option(call, options, "seed");
  uint64_t seed = index ? (uint64_t)lm_check_integer(call, index, "seed") : 0;
  lm_check(call, lm_sparse_random(&form, density, index ? &seed : NULL, lm_push_sparse(call)));
  return 1;
}

/* --- From diagonals --- */

/* Pushes the offsets, one or a list, as an i64 array on the CPU. */
static const lm_array *check_offsets(const lm_call *call, const lm_shape *shape) {
  if (!lua_istable(call->L, 2)) lm_check_integer(call, 2, "offsets");
  lm_check(call, lm_require_new_pattern_allowed(call->context));
  const lm_array *offsets = lm_push_host_table(call, 2, "offsets", LM_I64);
  if (offsets->shape.ndim > 1) lm_raise(call, "offsets must be a number or a list of numbers");
  const int64_t *entries = (const int64_t *)offsets->data;
  lua_newtable(call->L);
  for (int64_t i = 0; i < lm_array_size(offsets); i++) {
    if (entries[i] < -shape->extents[0] || entries[i] > shape->extents[1])
      lm_raise(call, "offset %" PRId64 " is out of range for the shape %s", entries[i],
               lm_shape_text(shape).text);
    lua_rawgeti(call->L, -1, (int)entries[i]);
    if (!lua_isnil(call->L, -1)) lm_raise(call, "offset %" PRId64 " is listed twice", entries[i]);
    lua_pushboolean(call->L, true);
    lua_rawseti(call->L, -3, (int)entries[i]);
    lua_pop(call->L, 1);
  }
  return offsets;
}

/* Pushes the values of diagonal i: all of argument 1 if the offsets are no list. */
static int push_diagonal(const lm_call *call, const lm_array *offsets, int64_t i) {
  const lm_array *array = lm_to_array(call, 1, "values");
  if (offsets->shape.ndim == 0)
    lua_pushvalue(call->L, 1);
  else if (array)
    lm_push_view(call, lm_array_indexed(array, 0, i));
  else
    lua_rawgeti(call->L, 1, (int)i + 1);
  return lua_gettop(call->L);
}

static void check_diagonal_count(const lm_call *call, const lm_array *offsets) {
  if (offsets->shape.ndim == 0) return;
  const lm_array *array = lm_to_array(call, 1, "values");
  if (array ? array->shape.ndim == 0 : !lua_istable(call->L, 1))
    lm_raise_expected(call, 1, "values", "a list with one entry for each offset");
  int64_t count = array ? array->shape.extents[0] : (int64_t)lua_objlen(call->L, 1);
  if (count != lm_array_size(offsets))
    lm_raise(call, "values has length %" PRId64 ", but offsets has length %" PRId64, count,
             lm_array_size(offsets));
}

/* As in arithmetic, the arrays among the diagonals choose the type, and plain values only raise its
 * kind. They choose the device too. */
static void follow_diagonals(const lm_call *call, int options, const lm_array *offsets,
                             lm_sparse_form *form) {
  lm_dtype of_arrays = LM_BOOL, of_values = LM_BOOL;
  bool has_device = lm_option(call, options, "device");
  for (int64_t i = 0, top = lua_gettop(call->L); i < lm_array_size(offsets); i++) {
    int index = push_diagonal(call, offsets, i);
    const lm_array *array = lm_to_array(call, index, "a diagonal");
    lm_value value;
    if (array) {
      of_arrays = lm_dtype_promote(of_arrays, array->dtype);
      if (!has_device) form->device = lm_array_device(array);
    } else if (lm_to_value(call, index, &value)) {
      of_values = lm_dtype_promote(of_values, lm_default_dtype(value.kind));
    } else {
      of_values =
          lm_dtype_promote(of_values, check_given(call, index, "a diagonal", LM_DTYPES)->dtype);
    }
    lua_settop(call->L, (int)top);
  }
  bool rises = lm_dtype_kind(of_values) > lm_dtype_kind(of_arrays);
  if (lm_array_size(offsets) > 0)
    form->dtype = lm_option_dtype(call, options, rises ? of_values : of_arrays);
}

static void write_diagonal(const lm_call *call, const lm_array *target, int index, int64_t offset) {
  const lm_array *array = lm_to_array(call, index, "a diagonal");
  int64_t length = array                         ? lm_array_size(array)
                   : lua_istable(call->L, index) ? (int64_t)lua_objlen(call->L, index)
                                                 : 1;
  if (length != 1 && length != lm_array_size(target))
    lm_raise(call,
             "the diagonal at offset %" PRId64 " needs %" PRId64 " values or one, but got %" PRId64,
             offset, lm_array_size(target), length);
  lm_write_argument(call, target, index, "a diagonal");
}

static int diags(const lm_call *call) {
  int options = lm_check_options(call, 4, "format dtype device");
  lm_sparse_form form = read_form(call, options, check_square_or_shape(call, 3, "shape"));
  const lm_array *offsets = check_offsets(call, &form.shape);
  const int64_t *entries = (const int64_t *)offsets->data;
  int64_t count = lm_array_size(offsets), total = 0;
  check_diagonal_count(call, offsets);
  follow_diagonals(call, options, offsets, &form);
  for (int64_t i = 0; i < count; i++) total += lm_diagonal_length(&form.shape, entries[i]);
  lm_check(call, lm_require_sparse_count(call->context, (double)total));
  lm_array *values = lm_push_array(call);
  lm_check(call, lm_array_new(form.device, form.dtype, &LM_SHAPE(total), values));
  for (int64_t i = 0, at = 0; i < count; i++, lua_pop(call->L, 1)) {
    lm_array part = lm_array_sliced(values, 0, at, lm_diagonal_length(&form.shape, entries[i]), 1);
    write_diagonal(call, &part, push_diagonal(call, offsets, i), entries[i]);
    at += lm_array_size(&part);
  }
  lm_check(call, lm_sparse_from_diagonals(values, entries, count, &form, lm_push_sparse(call)));
  return finish(call, 4, 1);
}

void lm_register_sparse_creation(lua_State *L) {
  static const lm_binding bindings[] = {
      {"sparse.coo", coo, LM_FUNCTION},
      {"sparse.pattern", pattern, LM_FUNCTION},
      {"sparse.csr", compressed, LM_FUNCTION, LM_CSR},
      {"sparse.csc", compressed, LM_FUNCTION, LM_CSC},
      {"sparse.kron", kron, LM_FUNCTION},
      {"sparse.eye", eye, LM_FUNCTION},
      {"sparse.random", random_matrix, LM_FUNCTION},
      {"sparse.diags", diags, LM_FUNCTION},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
  lm_push_core(L, "lm");
  lua_getfield(L, -1, "sparse");
  lua_newtable(L);
  lm_push_binding(L, &(lm_binding){"sparse", convert});
  lua_setfield(L, -2, "__call");
  lua_setmetatable(L, -2);
}
