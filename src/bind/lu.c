/* solve, lu, inv, det, slogdet and lm.lapack's getrf, getrs and getri. */
#include "ops/lu.h"
#include "bind/cholesky.h"
#include "bind/sizes.h"
#include "ops/copy.h"
#include "ops/transfer.h"

#define FACTORS_META "lumat.factors"

/* A call as it is read. */
typedef struct lu_call {
  lm_lu_settings settings;
  lm_dense_request request;
} lu_call;

/* Reads whichever options the function takes. Returns the index of `out`, or 0. */
static int read_options(const lm_call *call, int options, lu_call *self) {
  lm_lu_settings *settings = &self->settings;
  int out = lm_read_dense_options(call, options, !settings->keeps_failed, &self->request);
  settings->pivoting = settings->job != LM_LU_APPLY || self->request.pivots.arrays;
  if (!options) return 0;
  if (!self->request.as_lapack)
    settings->trans = lm_option_choice(call, options, "trans", LM_TRANS_CHOICES);
  settings->pivoting = lm_option_flag(call, options, "pivot", settings->pivoting);
  return out;
}

static void run(const lm_call *call, const lu_call *self, const lm_dense_results *results) {
  lm_check(call, lm_lu(call->context, &self->settings, &self->request, results));
}

/* Runs a call with one result, which goes to the operand at `out` unless that is 0. */
static int push_solution(const lm_call *call, const lu_call *self, int out) {
  lm_dense_results results = lm_push_dense_results(call, &self->request, 1, out);
  run(call, self, &results);
  return lm_finish_dense_results(call, &results, 1);
}

static int solve(const lm_call *call) {
  int options = lm_check_options(call, 3, "trans pivot assume sizes check info out");
  lu_call self = {{LM_LU_SOLVE}};
  self.request.a = lm_check_operand(call, 1, "A");
  self.request.b = lm_check_operand(call, 2, "B");
  int out = read_options(call, options, &self);
  if (!lm_option_choice(call, options, "assume", "general spd"))
    return push_solution(call, &self, out);
  lm_cholesky_settings definite = {LM_CHOLESKY_SOLVE, self.settings.trans};
  return lm_push_cholesky(call, &definite, &self.request, out);
}

static int invert(const lm_call *call) {
  int options = lm_check_options(call, 2, "pivot sizes check info out");
  lu_call self = {{LM_LU_SOLVE}, {.a = lm_check_operand(call, 1, "A")}};
  return push_solution(call, &self, read_options(call, options, &self));
}

/* --- Factors --- */

/* Pushes the factors, the pivots or nil, and the codes. */
static void push_factors(const lm_call *call, const lu_call *self, int out) {
  const lm_operand *a = &self->request.a;
  lm_dense_results results = lm_push_dense_results(call, &self->request, 1, out);
  lm_operand like_pivots = {.count = a->count, .is_list = lm_shapes_differ(a)};
  if (self->settings.pivoting)
    results.values[1] = lm_push_results(call, &like_pivots);
  else
    lua_pushnil(call->L);
  results.info = lm_push_array(call);
  run(call, self, &results);
  lm_finish_results(call, -3, &results.values[0]);
  lm_finish_results(call, -2, &results.values[1]);
}

static int factor(const lm_call *call) {
  lua_State *L = call->L;
  int options = lm_check_options(call, 2, "pivot sizes check info out");
  lu_call self = {{LM_LU_FACTOR}, {.a = lm_check_operand(call, 1, "A")}};
  int out = read_options(call, options, &self);
  const lm_array *sizes = self.request.sizes;
  if (sizes) lm_check(call, lm_copy(sizes, sizes->dtype, (lm_layout){0}, lm_push_array(call)));
  lua_createtable(L, 0, 4);
  luaL_getmetatable(L, FACTORS_META);
  lua_setmetatable(L, -2);
  push_factors(call, &self, out);
  lua_setfield(L, -4, "info");
  lua_setfield(L, -3, "pivots");
  lua_setfield(L, -2, "lu");
  if (!sizes) return 1;
  lua_insert(L, -2);
  lua_setfield(L, -2, "sizes");
  return 1;
}

static int push_field(const lm_call *call, const char *name) {
  lua_pushstring(call->L, name);
  lua_rawget(call->L, 1);
  return lua_gettop(call->L);
}

/* F is a plain table that its user may have changed, so its fields are checked like any operand. */
static int solve_factored(const lm_call *call) {
  if (!lua_istable(call->L, 1))
    lm_raise_expected(call, 1, "F", "what lm.lu returned, as in F:solve(B)");
  int options = lm_check_options(call, 3, "trans check info out");
  lu_call self = {{LM_LU_APPLY}, {.a_name = "F.lu", .pivots_name = "F.pivots"}};
  self.request.a = lm_check_operand(call, push_field(call, "lu"), "F.lu");
  self.request.pivots = lm_optional_operand(call, push_field(call, "pivots"), "F.pivots");
  int info = push_field(call, "info");
  if (!lua_isnil(call->L, info)) self.request.earlier = lm_check_array(call, info, "F.info");
  self.request.b = lm_check_operand(call, 2, "B");
  int out = read_options(call, options, &self), sizes = push_field(call, "sizes");
  if (!lua_isnil(call->L, sizes))
    self.request.sizes = lm_check_sizes(call, sizes, "F.sizes", &self.request.a);
  return push_solution(call, &self, out);
}

/* --- Determinants --- */

/* Pushes a list of the members of a 1-d array: their values if `downloaded`, else views. */
static void push_members(const lm_call *call, const lm_array *array, const char *downloaded) {
  int64_t count = lm_array_size(array);
  lua_createtable(call->L, (int)count, 0);
  for (int64_t i = 0; i < count; i++) {
    if (downloaded)
      lm_push_value(call,
                    lm_value_load(array->dtype, downloaded + i * lm_dtype_size(array->dtype)));
    else
      lm_push_view(call, lm_array_indexed(array, 0, i));
    lua_rawseti(call->L, -2, (int)i + 1);
  }
}

/* Pushes new arrays of numbers as Lua values, or lists of them, with one wait for all. */
static void push_downloaded(const lm_call *call, lm_array *const arrays[], int count) {
  char *values[2];
  for (int i = 0; i < count; i++)
    values[i] = lua_newuserdata(call->L, (size_t)lm_array_bytes(arrays[i]));
  for (int i = 0; i < count; i++) lm_check(call, lm_queue_download(arrays[i], values[i]));
  lm_check(call, lm_wait(lm_array_device(arrays[0])));
  for (int i = 0; i < count; i++) {
    if (arrays[i]->shape.ndim == 0)
      lm_push_value(call, lm_value_load(arrays[i]->dtype, values[i]));
    else
      push_members(call, arrays[i], values[i]);
    lm_array_release(arrays[i]);
  }
}

static int determinant(const lm_call *call) {
  int count = call->tag == LM_LU_SLOGDET ? 2 : 1;
  int options = lm_check_options(call, 2, count == 2 ? "sizes check info" : "sizes check info out");
  lu_call self = {{call->tag}, {.a = lm_check_operand(call, 1, "A")}};
  int out = read_options(call, options, &self);
  bool gives_numbers = !out && (self.request.a.is_list || self.request.a.arrays->shape.ndim == 2);
  self.request.caller_waits = gives_numbers && !call->context->device_mode;
  lm_dense_results results = {0};
  if (out) lua_pushvalue(call->L, out);
  for (int i = out ? 1 : 0; i < count; i++) results.values[i] = lm_operand_of(lm_push_array(call));
  run(call, &self, &results);
  lm_array *arrays[] = {results.values[0].arrays, results.values[1].arrays};
  if (self.request.caller_waits)
    push_downloaded(call, arrays, count);
  else if (self.request.a.is_list && !out)
    for (int i = 0; i < count; i++) push_members(call, arrays[i], NULL);
  return count;
}

/* --- lm.lapack --- */

static int getrf(const lm_call *call) {
  int options = lm_check_options(call, 2, "pivot sizes check info");
  lu_call self = {{LM_LU_FACTOR, .keeps_failed = true}, {.as_lapack = true}};
  self.request.a = lm_check_operand(call, 1, "A");
  read_options(call, options, &self);
  self.request.out = self.request.a;
  push_factors(call, &self, 1);
  return 2;
}

static int getrs(const lm_call *call) {
  int options = lm_check_options(call, 5, "sizes check info");
  lu_call self = {{LM_LU_APPLY}, {.as_lapack = true}};
  self.settings.trans = lm_check_choice(call, 1, "trans", LM_TRANS_CHOICES);
  self.request.a = lm_check_operand(call, 2, "A");
  self.request.pivots = lm_optional_operand(call, 3, "pivots");
  self.request.b = lm_check_operand(call, 4, "B");
  read_options(call, options, &self);
  self.request.out = self.request.b;
  return push_solution(call, &self, 4);
}

static int getri(const lm_call *call) {
  /* With no pivots, the options may come second. An empty list has empty pivots. */
  if (lua_gettop(call->L) == 2 && lm_is_options(call, 2) && !lm_is_options(call, 1)) {
    lua_pushnil(call->L);
    lua_insert(call->L, 2);
  }
  int options = lm_check_options(call, 3, "sizes check info");
  lu_call self = {{LM_LU_APPLY}, {.as_lapack = true}};
  self.request.a = lm_check_operand(call, 1, "A");
  self.request.pivots = lm_optional_operand(call, 2, "pivots");
  read_options(call, options, &self);
  self.request.out = self.request.a;
  return push_solution(call, &self, 1);
}

void lm_bind_lu(lua_State *L) {
  static const lm_binding bindings[] = {
      {"solve", solve, LM_FUNCTION_AND_METHOD},
      {"lu", factor, LM_FUNCTION_AND_METHOD},
      {"inv", invert, LM_FUNCTION_AND_METHOD},
      {"det", determinant, LM_FUNCTION_AND_METHOD, LM_LU_DET},
      {"slogdet", determinant, LM_FUNCTION_AND_METHOD, LM_LU_SLOGDET},
      {"lapack.getrf", getrf, LM_FUNCTION},
      {"lapack.getrs", getrs, LM_FUNCTION},
      {"lapack.getri", getri, LM_FUNCTION},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
  luaL_newmetatable(L, FACTORS_META);
  lua_newtable(L);
  lm_push_binding(L, &(lm_binding){"solve", solve_factored});
  lua_setfield(L, -2, "solve");
  lua_setfield(L, -2, "__index");
}
