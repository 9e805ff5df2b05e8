/* Other forms and parts of a sparse matrix. */
#include "ops/sparse_parts.h"
#include "bind/arrays.h"
#include "bind/sparse.h"
#include "ops/sparse.h"
#include "ops/transfer.h"

#include <inttypes.h>

static int todense(const lm_call *call) {
  lm_check_count(call, 1);
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  lm_check(call, lm_sparse_to_dense(matrix, lm_push_array(call)));
  return 1;
}

/* The tag is the format. Like any other result, it has values of its own. */
static int to_format(const lm_call *call) {
  lm_check_count(call, 1);
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  lm_sparse *result = lm_push_sparse(call);
  lm_format format = (lm_format)call->tag;
  lm_check(call, format == matrix->format ? lm_sparse_astype(matrix, matrix->values.dtype, result)
                                          : lm_sparse_to_format(matrix, format, result));
  return 1;
}

static int triplets(const lm_call *call) {
  lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  int base = lm_option_base(call, lm_check_options(call, 2, "base"));
  lm_array *rows = lm_push_array(call), *cols = lm_push_array(call), *values = lm_push_array(call);
  lm_check(call, lm_sparse_coordinates(matrix, base, rows, cols));
  lm_check(call, lm_transfer(&matrix->values, lm_sparse_device(matrix), values));
  return 3;
}

static int first_coordinates(const lm_call *call) {
  lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  int64_t most = lm_max(lm_check_integer(call, 2, "the count"), 0);
  lm_array *rows = lm_push_array(call), *cols = lm_push_array(call);
  lm_check(call, lm_sparse_first_coordinates(matrix, most, 1, rows, cols));
  return 2;
}

static int prune(const lm_call *call) {
  lm_check_count(call, 1);
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  lm_check(call, lm_sparse_prune(matrix, lm_push_sparse(call)));
  return 1;
}

/* The tag is 1 for the upper one. */
static int triangle(const lm_call *call) {
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  int64_t offset = lm_check_offset(call, 2, "k");
  lm_check(call, lm_sparse_triangle(matrix, offset, call->tag, lm_push_sparse(call)));
  return 1;
}

static int diagonal(const lm_call *call) {
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  int64_t offset = lm_check_offset(call, 2, "offset");
  lm_check(call, lm_sparse_diagonal(matrix, offset, lm_push_array(call)));
  return 1;
}

static int diagonal_blocks(const lm_call *call) {
  lm_check_count(call, 2);
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  int64_t size = lm_check_integer(call, 2, "n");
  lm_check(call, lm_sparse_diagonal_blocks(matrix, size, lm_push_array(call)));
  return 1;
}

/* The index along an axis, which is argument axis + 2, counted from 0. */
static int64_t check_place(const lm_call *call, const lm_sparse *matrix, int axis) {
  int64_t index = lm_check_integer(call, axis + 2, "an index");
  int64_t extent = lm_sparse_shape(matrix).extents[axis];
  if (index == 0 || index > extent || index < -extent)
    lm_raise(call, "index %" PRId64 " is out of range for axis %d of extent %" PRId64 "%s", index,
             axis + 1, extent, index == 0 ? "; indices count from 1" : "");
  return index < 0 ? extent + index : index - 1;
}

static lm_range check_axis_range(const lm_call *call, const lm_sparse *matrix, int axis) {
  if (lua_isnoneornil(call->L, axis + 2)) return (lm_range){1, -1, 1};
  if (lua_istable(call->L, axis + 2)) return lm_check_range(call, axis + 2);
  int64_t index = check_place(call, matrix, axis) + 1;
  return (lm_range){index, index, 1};
}

static int slice(const lm_call *call) {
  lm_check_count(call, 3);
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  lm_range ranges[] = {check_axis_range(call, matrix, 0), check_axis_range(call, matrix, 1)};
  lm_check(call, lm_sparse_slice(matrix, ranges, lm_push_sparse(call)));
  return 1;
}

static int get(const lm_call *call) {
  lm_check_count(call, 3);
  const lm_sparse *matrix = lm_check_sparse(call, 1, "S");
  int64_t row = check_place(call, matrix, 0), column = check_place(call, matrix, 1);
  lm_array *element = lm_push_array(call);
  lm_value value;
  lm_check(call, lm_sparse_element(matrix, row, column, element));
  lm_check(call, lm_download_value(element, &value));
  lm_array_release(element);
  lm_push_value(call, value);
  return 1;
}

void lm_register_sparse_parts(lua_State *L) {
  static const lm_binding bindings[] = {
      {"todense", todense, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"tocsr", to_format, LM_SPARSE_OVERLOAD_AND_METHOD, LM_CSR},
      {"tocsc", to_format, LM_SPARSE_OVERLOAD_AND_METHOD, LM_CSC},
      {"triplets", triplets, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"first_coordinates", first_coordinates, LM_INTERNAL, 0, "tostring"},
      {"prune", prune, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"tril", triangle, LM_SPARSE_OVERLOAD_AND_METHOD, 0},
      {"triu", triangle, LM_SPARSE_OVERLOAD_AND_METHOD, 1},
      {"diagonal", diagonal, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"diagonal_blocks", diagonal_blocks, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"slice", slice, LM_SPARSE_OVERLOAD_AND_METHOD},
      {"get", get, LM_SPARSE_OVERLOAD_AND_METHOD},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
