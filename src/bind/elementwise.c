/* The rows of the operator table as functions, methods and operators: on arrays, on plain numbers
 * and on traced values. */
#include "bind/sparse_elementwise.h"
#include "bind/tracing.h"
#include "expr/evaluate.h"
#include "ops/map.h"

#include <stdio.h>

/* `operands` has a term for each number among the arguments, and `arrays` the others. */
static int map_arrays(const lm_call *call, lm_term operands[], lm_map_arrays *arrays, int out) {
  lm_context *context = call->context;
  lm_op op = call->tag;
  lm_formula formula;
  lm_term result;
  lm_formula_start(&formula);
  for (int i = 0; i < lm_operators[op].arity; i++)
    if (!operands[i].is_number)
      lm_check(call, lm_formula_input(context, &formula, operands[i].dtype, &operands[i]));
  lm_check(call, lm_formula_apply(context, &formula, op, operands, &result));
  lm_check(call, lm_formula_output(context, &formula, result));
  arrays->outs[0] = out ? lm_check_array(call, out, "out") : NULL;
  if (out)
    lua_pushvalue(call->L, out);
  else
    arrays->results[0] = lm_push_array(call);
  lm_check(call, lm_map(&formula, arrays));
  return 1;
}

static int map_numbers(const lm_call *call, const lm_term operands[]) {
  lm_value result;
  lm_check(call, lm_evaluate(call->context, call->tag, operands, &result));
  lm_push_value(call, result);
  return 1;
}

/* The operands are the first arguments, and `out` is the index of that option, or 0. */
static int apply(const lm_call *call, int out, bool keeps_zeros) {
  if (out && lm_is_sparse(call, out)) return lm_apply_with_sparse(call, out, keeps_zeros);
  lm_term operands[LM_MAX_ARITY];
  lm_map_arrays arrays;
  int count = 0;
  for (int i = 0; i < lm_operators[call->tag].arity; i++) {
    const char *name = lm_operand_name(i + 1);
    const lm_array *array = lm_to_array(call, i + 1, name);
    operands[i] = (lm_term){.is_number = !array, .dtype = array ? array->dtype : LM_F64};
    if (array) {
      arrays.names[count] = name;
      arrays.inputs[count++] = array;
    } else if (!lm_to_value(call, i + 1, &operands[i].value)) {
      if (lm_is_sparse(call, i + 1)) return lm_apply_with_sparse(call, out, keeps_zeros);
      if (!lm_is_traced(call->L, i + 1))
        lm_raise_expected(call, i + 1, name, "an array or a number");
      if (out) lm_raise(call, "out cannot be used with traced values; return the value instead");
      return lm_trace_operator(call, call->tag, i + 1);
    }
  }
  return count > 0 || out ? map_arrays(call, operands, &arrays, out) : map_numbers(call, operands);
}

static int function(const lm_call *call) {
  int arity = lm_operators[call->tag].arity;
  int options = lm_check_options(call, arity + 1, "out keep_zeros");
  if (!options) return apply(call, 0, false);
  int out = lm_option(call, options, "out");
  bool has_sparse = out && lm_is_sparse(call, out);
  for (int index = 1; index <= arity; index++) has_sparse |= lm_is_sparse(call, index);
  return apply(call, out, lm_option_keep_zeros(call, options, has_sparse));
}

static int metamethod(const lm_call *call) { return apply(call, 0, false); }

/* A real array needs no copy, so its conjugate transpose is a view. */
static int conjugate_transpose(const lm_call *call) {
  const lm_array *array = lm_check_array(call, 1, "A");
  lm_push_view(call, lm_array_transposed(array));
  if (!lm_dtype_is_complex(array->dtype)) return 1;
  lua_insert(call->L, 1);
  apply(call, 0, false);
  lm_free_array(call, 1);
  return 1;
}

/* --- What Lua cannot do elementwise --- */

static int refuse_order(const lm_call *call) {
  lm_raise(call, "Lua makes one boolean of this comparison; use lt, le, gt or ge for a mask, and "
                 "item for the number in an array");
}

static int refuse_equality(const lm_call *call) {
  lm_raise(call, "Lua makes one boolean of this comparison; use eq for a mask, allclose for one "
                 "answer, or rawequal for identity");
}

/* --- Complex numbers --- */

static int complex_equal(const lm_call *call) {
  lm_value a = lm_check_value(call, 1, "z"), b = lm_check_value(call, 2, "w");
  lua_pushboolean(call->L, a.re == b.re && a.im == b.im);
  return 1;
}

static int complex_text(const lm_call *call) {
  lm_value z = lm_check_value(call, 1, "z");
  char text[64];
  snprintf(text, sizeof text, "%.14g%+.14gi", isnan(z.re) ? NAN : z.re, isnan(z.im) ? NAN : z.im);
  lua_pushstring(call->L, text);
  return 1;
}

static int refuse_complex_order(const lm_call *call) {
  lm_raise(call, "complex numbers have no order; compare their lm.abs, .re or .im");
}

/* --- Traced values --- */

static int traced_text(const lm_call *call) {
  lua_pushliteral(call->L, "<traced value>");
  return 1;
}

/* What a traced value has besides its methods. */
static int traced_field(const lm_call *call) {
  const char *key = lua_type(call->L, 2) == LUA_TSTRING ? lua_tostring(call->L, 2) : "[i]";
  if (strcmp(key, "dtype") == 0) return lm_push_traced_dtype(call);
  if (strcmp(key, "re") == 0) return lm_trace_operator(call, LM_OP_real, 1);
  if (strcmp(key, "im") == 0) return lm_trace_operator(call, LM_OP_imag, 1);
  lm_raise(
      call,
      "a traced value stands for one element, so it has the elementwise methods but no '%.40s'",
      key);
}

/* Its upvalues are the table of methods and the binding of traced_field. */
static int index_traced(lua_State *L) {
  lua_settop(L, 2);
  lua_pushvalue(L, 2);
  lua_rawget(L, lua_upvalueindex(1));
  if (!lua_isnil(L, -1)) return 1;
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_insert(L, 1);
  lua_call(L, 3, 1);
  return 1;
}

/* --- Registering --- */

/* Stores one function in `count` tables that lie together on the stack. Lua calls a comparison's
 * metamethod only if both operands have the very same one. */
static void set_in_tables(lua_State *L, int first, int count, const lm_binding *binding) {
  lm_push_binding(L, binding);
  for (int table = first; table < first + count; table++) {
    lua_pushvalue(L, -1);
    lua_setfield(L, table, binding->name);
  }
  lua_pop(L, 1);
}

static void bind_functions(lua_State *L) {
  static const lm_binding numpy_names[] = {
      {"subtract", function, 0, LM_OP_sub}, {"multiply", function, 0, LM_OP_mul},
      {"divide", function, 0, LM_OP_div},   {"power", function, 0, LM_OP_pow},
      {"negative", function, 0, LM_OP_neg}, {"remainder", function, 0, LM_OP_mod},
  };
  int tables = lua_gettop(L) + 1;
  lm_push_core(L, "lm");
  lm_push_core(L, "methods");
  lm_push_core(L, "sparse_methods");
  lua_newtable(L);
  for (int op = 0; op < LM_OPS; op++)
    set_in_tables(L, tables, 4, &(lm_binding){lm_operators[op].name, function, 0, op});
  for (int i = 0; i < LM_COUNT(numpy_names); i++) set_in_tables(L, tables, 4, &numpy_names[i]);
  set_in_tables(L, tables + 3, 1, &(lm_binding){"astype", lm_trace_astype});

  lm_push_binding(L, &(lm_binding){"broadcast", traced_field});
  lua_pushcclosure(L, index_traced, 2);
  lm_push_traced_meta(L);
  lua_insert(L, -2);
  lua_setfield(L, -2, "__index");
  lua_pushliteral(L, LM_TRACED_META);
  lua_setfield(L, -2, "__metatable");
}

static void bind_operators(lua_State *L) {
  static const lm_binding arithmetic[] = {
      {"__add", metamethod, 0, LM_OP_add, "add"}, {"__sub", metamethod, 0, LM_OP_sub, "sub"},
      {"__mul", metamethod, 0, LM_OP_mul, "mul"}, {"__div", metamethod, 0, LM_OP_div, "div"},
      {"__mod", metamethod, 0, LM_OP_mod, "mod"}, {"__pow", metamethod, 0, LM_OP_pow, "pow"},
      {"__unm", metamethod, 0, LM_OP_neg, "neg"},
  };
  static const lm_binding comparisons[] = {
      {"__lt", refuse_order, 0, 0, "<"},
      {"__le", refuse_order, 0, 0, "<="},
      {"__eq", refuse_equality, 0, 0, "=="},
  };
  static const lm_binding of_complex[] = {
      {"__lt", refuse_complex_order, 0, 0, "<"},
      {"__le", refuse_complex_order, 0, 0, "<="},
      {"__eq", complex_equal, 0, 0, "=="},
      {"__tostring", complex_text, 0, 0, "tostring"},
  };
  int tables = lua_gettop(L) + 1;
  lm_push_traced_meta(L);
  lm_push_core(L, "array_meta");
  lm_push_core(L, "complex_meta");
  lm_push_core(L, "sparse_meta");
  for (int i = 0; i < LM_COUNT(arithmetic); i++) set_in_tables(L, tables, 4, &arithmetic[i]);
  for (int i = 0; i < LM_COUNT(comparisons); i++) set_in_tables(L, tables, 2, &comparisons[i]);
  for (int i = 0; i < LM_COUNT(of_complex); i++) set_in_tables(L, tables + 2, 1, &of_complex[i]);
  set_in_tables(L, tables, 1, &(lm_binding){"__tostring", traced_text});
}

void lm_bind_elementwise(lua_State *L) {
  static const lm_binding bindings[] = {
      {"broadcast", lm_broadcast, LM_FUNCTION},
      {"H", conjugate_transpose, LM_PROPERTY, LM_OP_conj},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
  bind_functions(L);
  bind_operators(L);
}
