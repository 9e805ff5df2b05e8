/* The functions that make arrays. */
#include "bind/arrays.h"
#include "expr/types.h"
#include "ops/assemble.h"
#include "ops/copy.h"
#include "ops/generate.h"
#include "ops/matrices.h"
#include "ops/transfer.h"

#define NEW_OPTIONS "dtype device order align"

enum { UNFILLED = -1, DEFAULT_LINSPACE_COUNT = 50 };

/* The default device is that of `like`, if there is one. */
static lm_placement option_placement(const lm_call *call, int options, const lm_array *like) {
  bool follows = like && !lm_option(call, options, "device");
  return (lm_placement){follows ? lm_array_device(like) : lm_option_device(call, options),
                        lm_option_layout(call, options)};
}

static lm_array *push_new(const lm_call *call, lm_dtype dtype, const lm_shape *shape,
                          lm_placement where) {
  lm_array *result = lm_push_array(call);
  lm_check(call, lm_array_new_laid(where.device, dtype, shape, where.layout, result));
  return result;
}

static int copy_array(const lm_call *call, const lm_array *source, int options) {
  lm_dtype dtype = lm_option_dtype(call, options, source->dtype);
  lm_placement where = option_placement(call, options, source);
  lm_array *moved = lm_push_array(call);
  if (where.device != lm_array_device(source)) {
    lm_check(call, lm_transfer(source, where.device, moved));
    source = moved;
  }
  lm_check(call, lm_copy(source, dtype, where.layout, lm_push_array(call)));
  lm_array_release(moved);
  return 1;
}

static int array(const lm_call *call) {
  int options = lm_check_options(call, 2, NEW_OPTIONS);
  const lm_array *source = lm_to_array(call, 1, "data");
  if (source) return copy_array(call, source, options);
  lm_value value;
  if (!lua_istable(call->L, 1) && !lm_to_value(call, 1, &value))
    lm_raise_expected(call, 1, "data", "a nested table, a number or an array");
  lm_dtype dtype = lm_option_dtype(call, options, LM_DTYPES);
  lm_push_from_table(call, 1, "data", dtype, option_placement(call, options, NULL));
  return 1;
}

/* Of a call that takes a shape and options alone. */
static int check_options_after_shape(const lm_call *call, const char *known) {
  if (lua_type(call->L, 1) == LUA_TNUMBER && lua_type(call->L, 2) == LUA_TNUMBER)
    lm_raise(call, "the extents go into one table, as in lm.%s { 2, 3 }", call->name);
  return lm_check_options(call, 2, known);
}

/* The tag is the value, or UNFILLED. */
static int constant(const lm_call *call) {
  int options = check_options_after_shape(call, NEW_OPTIONS);
  lm_shape shape = lm_check_shape(call, 1, "the shape");
  lm_dtype dtype = lm_option_dtype(call, options, LM_F64);
  lm_array *result = push_new(call, dtype, &shape, option_placement(call, options, NULL));
  if (call->tag != UNFILLED) lm_check(call, lm_fill(result, lm_number(call->tag)));
  return 1;
}

static int full(const lm_call *call) {
  int options = lm_check_options(call, 3, NEW_OPTIONS);
  lm_shape shape = lm_check_shape(call, 1, "the shape");
  const lm_array *source = lm_to_array(call, 2, "the value");
  lm_dtype natural =
      source ? source->dtype : lm_default_dtype(lm_check_value(call, 2, "the value").kind);
  lm_dtype dtype = lm_option_dtype(call, options, natural);
  lm_array *result = push_new(call, dtype, &shape, option_placement(call, options, source));
  lm_write_argument(call, result, 2, "the value");
  return 1;
}

static int64_t check_count(const lm_call *call, int index, const char *name) {
  int64_t count = lm_check_integer(call, index, name);
  if (count < 0) lm_raise_expected(call, index, name, "0 or more");
  return count;
}

/* Leaves nil at `index` if the options were put there in place of an optional operand. Returns
 * whether the operand is given. */
static bool has_operand(const lm_call *call, int index) {
  if (lua_istable(call->L, index)) {
    lm_check_count(call, index);
    lua_pushnil(call->L);
    lua_insert(call->L, index);
  }
  return !lua_isnoneornil(call->L, index);
}

static int eye(const lm_call *call) {
  int64_t rows = check_count(call, 1, "n");
  int64_t columns = has_operand(call, 2) ? check_count(call, 2, "the number of columns") : rows;
  int options = lm_check_options(call, 3, NEW_OPTIONS " k");
  int64_t offset = lm_option_integer(call, options, "k", 0);
  lm_dtype dtype = lm_option_dtype(call, options, LM_F64);
  lm_placement where = option_placement(call, options, NULL);
  lm_check(call, lm_eye(where.device, dtype, &LM_SHAPE(rows, columns), where.layout, offset,
                        lm_push_array(call)));
  return 1;
}

static int range(const lm_call *call) {
  double first = lm_check_number(call, 1, "first"), last = lm_check_number(call, 2, "last");
  double step = has_operand(call, 3) ? lm_check_number(call, 3, "step") : 1;
  int options = lm_check_options(call, 4, "dtype device");
  bool whole = lm_number(first).kind == LM_KIND_INTEGER &&
               lm_number(last).kind == LM_KIND_INTEGER && lm_number(step).kind == LM_KIND_INTEGER;
  lm_dtype dtype = lm_option_dtype(call, options, whole ? LM_I64 : LM_F64);
  lm_device *device = lm_option_device(call, options);
  lm_check(call, lm_steps(device, dtype, first, last, step, lm_push_array(call)));
  return 1;
}

static int linspace(const lm_call *call) {
  double first = lm_check_number(call, 1, "first"), last = lm_check_number(call, 2, "last");
  int64_t count = has_operand(call, 3) ? check_count(call, 3, "count") : DEFAULT_LINSPACE_COUNT;
  int options = lm_check_options(call, 4, "dtype device");
  lm_dtype dtype = lm_option_dtype(call, options, LM_F64);
  lm_device *device = lm_option_device(call, options);
  lm_check(call, lm_linspace(device, dtype, first, last, count, lm_push_array(call)));
  return 1;
}

/* The tag is the distribution. */
static int draw(const lm_call *call) {
  int options = check_options_after_shape(call, NEW_OPTIONS " seed");
  lm_shape shape = lm_check_shape(call, 1, "the shape");
  int seeded = lm_option(call, options, "seed");
  uint64_t own_seed = seeded ? (uint64_t)lm_check_integer(call, seeded, "seed") : 0;
  lm_dtype dtype = lm_option_dtype(call, options, LM_F64);
  lm_placement where = option_placement(call, options, NULL);
  lm_check(call, lm_random(where.device, dtype, &shape, where.layout, (lm_distribution)call->tag,
                           seeded ? &own_seed : NULL, lm_push_array(call)));
  return 1;
}

static int seed(const lm_call *call) {
  lm_check_count(call, 1);
  lm_check(call, lm_require_not_recording(call->context, "the seed cannot be set"));
  call->context->seed = (uint64_t)lm_check_integer(call, 1, "the seed");
  call->context->draws = 0;
  return 0;
}

static int diag(const lm_call *call) {
  const lm_array *source = lm_check_array(call, 1, "A");
  int64_t offset = lm_check_offset(call, 2, "k");
  lm_check(call, lm_diag(source, offset, lm_push_array(call)));
  return 1;
}

/* The tag is 1 for the upper one. */
static int triangle(const lm_call *call) {
  const lm_array *source = lm_check_array(call, 1, "A");
  int64_t offset = lm_check_offset(call, 2, "k");
  lm_check(call, lm_triangle(source, offset, call->tag, lm_push_array(call)));
  return 1;
}

static int make_dominant(const lm_call *call) {
  lm_check_count(call, 1);
  const lm_array *source = lm_check_array(call, 1, "A");
  lm_check(call, lm_diagonally_dominant(source, lm_push_array(call)));
  return 1;
}

/* The tag is 1 if the axis is a new one. */
static int join(const lm_call *call) {
  int options = lm_check_options(call, 2, "axis");
  if (!lua_istable(call->L, 1)) lm_raise_expected(call, 1, "arrays", "a list of arrays");
  lm_operand list = lm_check_operand(call, 1, "arrays");
  if (list.count == 0) lm_raise(call, "arrays is empty, but needs at least one array");
  int ndim = list.arrays[0].shape.ndim + call->tag, given = lm_option(call, options, "axis");
  if (ndim == 0) lm_raise(call, "0-d arrays have no axis to join along; use lm.stack");
  int axis = given ? lm_check_axis(call, given, "axis", ndim) : 0;
  lm_check(call, lm_join(&list, axis, call->tag, lm_push_array(call)));
  return 1;
}

void lm_bind_creation(lua_State *L) {
  static const lm_binding bindings[] = {
      {"array", array, LM_FUNCTION},
      {"zeros", constant, LM_FUNCTION, 0},
      {"ones", constant, LM_FUNCTION, 1},
      {"empty", constant, LM_FUNCTION, UNFILLED},
      {"full", full, LM_FUNCTION},
      {"eye", eye, LM_FUNCTION},
      {"range", range, LM_FUNCTION},
      {"linspace", linspace, LM_FUNCTION},
      {"random", draw, LM_FUNCTION, LM_UNIFORM},
      {"randn", draw, LM_FUNCTION, LM_NORMAL},
      {"seed", seed, LM_FUNCTION},
      {"diag", diag, LM_FUNCTION_AND_METHOD},
      {"tril", triangle, LM_FUNCTION_AND_METHOD, 0},
      {"triu", triangle, LM_FUNCTION_AND_METHOD, 1},
      {"make_diagonally_dominant", make_dominant, LM_FUNCTION_AND_METHOD},
      {"stack", join, LM_FUNCTION, 1},
      {"concat", join, LM_FUNCTION, 0},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
