#include "bind/tracing.h"

#include "bind/sparse_elementwise.h"
#include "expr/types.h"
#include "ops/map.h"

#define COMPARE_HINT "for a traced value, use lt, le, gt or ge, and choose with lm.where"

/* What a run has recorded. It is large, so it lies in lm_broadcast's frame and not in Lua's heap.
 */
typedef struct record {
  lm_term inputs[LM_MAX_INPUTS];
  const char *names[LM_MAX_INPUTS];
  bool has_sparse;     /* among the inputs or in `out` */
  int sparse_operands; /* among lm.broadcast's own arguments */
  lm_formula formula;
} record;

/* One run of a traced function. It and its traced values are userdata that share an environment
 * table, which holds the trace at [0] and its input arrays from [1], and so keeps them alive. */
typedef struct trace {
  bool running;
  record *record; /* a traced value reaches it only while `running` */
} trace;

typedef struct traced {
  trace *owner;
  lm_term term;
} traced;

/* A trace, with the stack index of its table. */
typedef struct tracer {
  const lm_call *call;
  trace *trace;
  int table;
} tracer;

const char *lm_operand_name(int number) {
  static const char *const names[] = {"operand 1", "operand 2", "operand 3", "operand 4",
                                      "operand 5", "operand 6", "operand 7", "operand 8"};
  return number <= LM_COUNT(names) ? names[number - 1] : "a later operand";
}

/* --- Traced values --- */

void lm_push_traced_meta(lua_State *L) { luaL_newmetatable(L, LM_TRACED_META); }

bool lm_is_traced(lua_State *L, int index) { return luaL_testudata(L, index, LM_TRACED_META); }

static int push_traced(const tracer *self, lm_term term) {
  lua_State *L = self->call->L;
  *(traced *)lua_newuserdata(L, sizeof(traced)) = (traced){self->trace, term};
  luaL_setmetatable(L, LM_TRACED_META);
  lua_pushvalue(L, self->table);
  lua_setfenv(L, -2);
  return 1;
}

static const traced *check_traced(const lm_call *call, int index, const char *name) {
  const traced *value = luaL_testudata(call->L, index, LM_TRACED_META);
  if (!value) lm_raise_expected(call, index, name, "a traced value");
  if (!value->owner->running)
    lm_raise(call, "%s is a traced value, which is valid only while its lm.broadcast runs", name);
  return value;
}

/* The trace of the traced value at `index`. Pushes its table. */
static tracer tracer_of(const lm_call *call, int index) {
  trace *owner = check_traced(call, index, lm_operand_name(index))->owner;
  lua_getfenv(call->L, index);
  return (tracer){call, owner, lua_gettop(call->L)};
}

/* The array at `index` as an input, which it becomes once however often it is used. */
static lm_term input_term(const tracer *self, int index, lm_dtype dtype, const char *name) {
  lua_State *L = self->call->L;
  record *owner = self->trace->record;
  int count = owner->formula.tape.inputs;
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, self->table, i + 1);
    bool known = lua_rawequal(L, -1, index);
    lua_pop(L, 1);
    if (known) return owner->inputs[i];
  }
  lm_term term;
  lm_check(self->call, lm_formula_input(self->call->context, &owner->formula, dtype, &term));
  owner->inputs[count] = term;
  owner->has_sparse |= lm_is_sparse(self->call, index);
  owner->names[count] = self->trace->running ? "an array that f uses" : name;
  lua_pushvalue(L, index);
  lua_rawseti(L, self->table, count + 1);
  return term;
}

static lm_term check_term(const tracer *self, int index, const char *name) {
  const lm_call *call = self->call;
  lm_value value;
  if (lm_to_value(call, index, &value)) return lm_number_term(value);
  const lm_array *array = lm_to_elements(call, index, name);
  if (array) return input_term(self, index, array->dtype, name);
  if (!lm_is_traced(call->L, index)) lm_raise_expected(call, index, name, "an array or a number");
  const traced *operand = check_traced(call, index, name);
  if (operand->owner != self->trace)
    lm_raise(call, "%s is a traced value of an outer lm.broadcast; pass it as an operand", name);
  return operand->term;
}

int lm_trace_operator(const lm_call *call, lm_op op, int traced_index) {
  tracer self = tracer_of(call, traced_index);
  lm_term operands[LM_MAX_ARITY], result;
  for (int i = 0; i < lm_operators[op].arity; i++)
    operands[i] = check_term(&self, i + 1, lm_operand_name(i + 1));
  lm_check(call,
           lm_formula_apply(call->context, &self.trace->record->formula, op, operands, &result));
  return push_traced(&self, result);
}

int lm_trace_astype(const lm_call *call) {
  lm_check_count(call, 2);
  lm_dtype dtype = lm_check_dtype(call, 2, "the type");
  tracer self = tracer_of(call, 1);
  lm_term term = check_term(&self, 1, "x");
  lm_check(call, lm_formula_convert(call->context, &self.trace->record->formula, dtype, &term));
  return push_traced(&self, term);
}

int lm_push_traced_dtype(const lm_call *call) {
  lua_pushstring(call->L, lm_dtype_name(check_traced(call, 1, "x")->term.dtype));
  return 1;
}

/* --- lm.broadcast --- */

/* Pushes the new trace's table. */
static tracer start_trace(const lm_call *call, record *empty) {
  lua_State *L = call->L;
  lua_createtable(L, 4, 0);
  trace *fresh = lua_newuserdata(L, sizeof *fresh);
  *fresh = (trace){.record = empty};
  empty->has_sparse = false, empty->sparse_operands = 0;
  lm_formula_start(&empty->formula);
  lua_rawseti(L, -2, 0);
  return (tracer){call, fresh, lua_gettop(L)};
}

/* Raises the error on top of the stack again. Lua asks no metamethod about `x < 0` or
 * `math.sin(x)`, so this is the one place where those mistakes can be explained. */
static _Noreturn void raise_from_function(lua_State *L) {
  static const char *const hints[][2] = {
      {"attempt to compare userdata with number", COMPARE_HINT},
      {"attempt to compare number with userdata", COMPARE_HINT},
      {"number expected, got userdata", "for a traced value, use lm.sin and the like, not math"},
  };
  const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
  for (int i = 0; i < LM_COUNT(hints); i++)
    if (strstr(message, hints[i][0]) && !strstr(message, hints[i][1]))
      lua_pushfstring(L, "%s; %s", message, hints[i][1]);
  lua_error(L);
  __builtin_unreachable();
}

/* Calls f with a traced value for each array, and leaves its results above the trace's table. */
static void run_function(const tracer *self, int operand_count) {
  lua_State *L = self->call->L;
  lua_pushvalue(L, 1);
  for (int i = 1; i <= operand_count; i++) {
    lm_term term = check_term(self, i + 1, lm_operand_name(i));
    self->trace->record->sparse_operands += lm_is_sparse(self->call, i + 1);
    if (term.is_number)
      lua_pushvalue(L, i + 1);
    else
      push_traced(self, term);
  }
  self->trace->running = true;
  int failed = lua_pcall(L, operand_count, LUA_MULTRET, 0);
  self->trace->running = false;
  lm_resume_call(self->call);
  if (failed) raise_from_function(L);
}

/* Pushes `count` values: an array, a sparse matrix or nil for each result. */
static void push_outs(const tracer *self, int out, int count) {
  const lm_call *call = self->call;
  lua_State *L = call->L;
  bool is_list = out && lua_istable(L, out);
  int given = is_list ? (int)lm_min((int64_t)lua_objlen(L, out), INT32_MAX) : 1;
  if (out && given != count)
    lm_raise(call, "f returns %d value%s, but out has %d; give a list with an array for each",
             count, count == 1 ? "" : "s", given);
  for (int i = 1; i <= count; i++) {
    if (is_list)
      lua_rawgeti(L, out, i);
    else if (out)
      lua_pushvalue(L, out);
    else
      lua_pushnil(L);
    if (lm_is_sparse(call, -1))
      self->trace->record->has_sparse = true;
    else if (out)
      lm_check_array(call, -1, "out");
  }
}

/* A constant takes the type of its `out` where it fits. */
static void add_output(const tracer *self, int index, const lm_array *out) {
  const lm_call *call = self->call;
  lm_formula *formula = &self->trace->record->formula;
  const traced *own = luaL_testudata(call->L, index, LM_TRACED_META);
  lm_term term =
      own && own->owner == self->trace ? own->term : check_term(self, index, "a result of f");
  if (term.is_number) {
    bool fits = out && lm_value_fits(term.value, out->dtype);
    lm_dtype dtype = fits ? out->dtype : lm_default_dtype(term.value.kind);
    lm_check(call, lm_formula_convert(call->context, formula, dtype, &term));
  }
  lm_check(call, lm_formula_output(call->context, formula, term));
}

static int run_sparse_trace(const tracer *self, int first_out, bool keeps_zeros) {
  lua_State *L = self->call->L;
  const record *recorded = self->trace->record;
  lm_stacked_operands stacked = {lua_gettop(L) + 1, first_out, recorded->names,
                                 recorded->sparse_operands > 1, keeps_zeros};
  luaL_checkstack(L, LM_MAX_INPUTS, "too many operands");
  for (int i = 1; i <= recorded->formula.tape.inputs; i++) lua_rawgeti(L, self->table, i);
  return lm_run_with_sparse(self->call, &recorded->formula, stacked);
}

/* Runs the finished trace, whose function's `count` results are on top of the stack. */
static int run_trace(const tracer *self, int count, int out, int options) {
  const lm_call *call = self->call;
  lua_State *L = call->L;
  const lm_tape *tape = &self->trace->record->formula.tape;
  int outs = lua_gettop(L) + 1;
  lm_map_arrays arrays = {0};
  push_outs(self, out, count);
  for (int i = 0; i < count; i++)
    add_output(self, outs - count + i, lm_to_elements(call, outs + i, "out"));
  bool keeps_zeros = lm_option_keep_zeros(call, options, self->trace->record->has_sparse);
  if (self->trace->record->has_sparse) return run_sparse_trace(self, out ? outs : 0, keeps_zeros);
  for (int i = 0; i < count; i++) {
    arrays.outs[i] = lm_to_array(call, outs + i, "out");
    if (out) continue;
    arrays.results[i] = lm_push_array(call);
    lua_replace(L, outs + i);
  }
  for (int i = 0; i < tape->inputs; i++) {
    lua_rawgeti(L, self->table, i + 1);
    arrays.names[i] = self->trace->record->names[i];
    arrays.inputs[i] = lm_check_array(call, -1, arrays.names[i]);
    lua_pop(L, 1);
  }
  if (tape->inputs == 0 && !out) {
    lua_settop(L, outs - 1); /* with no array anywhere, f's own numbers are the results */
    return count;
  }
  lm_check(call, lm_map(&self->trace->record->formula, &arrays));
  return count;
}

static bool any_traced(lua_State *L, int first, int last) {
  for (int index = first; index <= last; index++)
    if (lm_is_traced(L, index)) return true;
  return false;
}

/* Within a traced function, a broadcast of its values joins the same kernel. */
static int run_inline(const lm_call *call, int operand_count, int out, int options) {
  (void)lm_option_keep_zeros(call, options, false);
  if (out) lm_raise(call, "out cannot be used with traced values; return the value from f instead");
  for (int i = 1; i <= operand_count; i++)
    if (lm_is_traced(call->L, i + 1)) check_traced(call, i + 1, lm_operand_name(i));
  lua_settop(call->L, operand_count + 1);
  lua_call(call->L, operand_count, LUA_MULTRET);
  return lua_gettop(call->L);
}

int lm_broadcast(const lm_call *call) {
  lua_State *L = call->L;
  if (!lua_isfunction(L, 1)) lm_raise_expected(call, 1, "f", "a function");
  int last = lua_gettop(L);
  if (lua_isnil(L, last) || lm_is_options(call, last)) last--;
  int options = lm_check_options(call, last + 1, "out keep_zeros");
  int out = lm_option(call, options, "out");
  if (any_traced(L, 2, last)) return run_inline(call, last - 1, out, options);
  luaL_checkstack(L, last + LUA_MINSTACK, "too many operands");
  record recorded;
  tracer self = start_trace(call, &recorded);
  run_function(&self, last - 1);
  int count = lua_gettop(L) - self.table;
  if (count < 1 || count > LM_MAX_OUTPUTS)
    lm_raise(call, "f must return from 1 to %d values, not %d", LM_MAX_OUTPUTS, count);
  luaL_checkstack(L, count + LUA_MINSTACK, "too many results");
  return run_trace(&self, count, out, options);
}
