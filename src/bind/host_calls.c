/* Running Lua code for a host, and the values that cross. */
#include "bind/host.h"
#include "bind/traceback.h"

/* --- Errors --- */

#define NO_MEMORY "not enough memory"

static lumat_status status_of(const lumat_context *host, const char *message, lumat_status blame) {
  const lm_lua *lua = host->lua;
  if (lua && lua->stopping) return LUMAT_ERROR_INTERRUPTED;
  /* Lua's own code for this is lost wherever the error is caught and raised again. */
  if (strncmp(message, NO_MEMORY, strlen(NO_MEMORY)) == 0) return LUMAT_ERROR_MEMORY;
  /* The script may have caught that failure, and raised another. */
  bool from_below = lua && lua->failure != LM_OK && lua->failure != LM_ERROR_ARGUMENT &&
                    strstr(message, host->context->message);
  return from_below ? lm_host_status(lua->failure) : blame;
}

/* Takes the message from the top of the stack. */
static lumat_status fail(lumat_context *host, lua_State *L, lumat_status blame) {
  const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an unknown error";
  lumat_status status = lm_host_fail(host, status_of(host, message, blame), NULL, message);
  lua_pop(L, 1);
  return status;
}

lumat_status lm_host_protect(lumat_context *host, lua_State *L, lua_CFunction step, void *data,
                             const lumat_status *blame) {
  return lua_cpcall(L, step, data) == 0 ? LUMAT_OK : fail(host, L, *blame);
}

/* --- Values --- */

/* What one function of lumat.h asks of Lua. */
typedef struct request {
  lm_entry entry;
  lumat_status blame; /* for an error at this point */
  const char *text;   /* a function's name, a path or source */
  const lumat_value *arguments;
  lumat_value *results;
  int argument_count, result_count;
  int taken; /* results so far; the rest may still be the caller's arguments */
} request;

/* Hosts pass the same handles at each step, and making and finalizing a userdata takes as long as
 * the rest of a call. So a handle keeps its Lua value until that is collected or freed. */
static void push_dense(const lm_entry *entry, lumat_array *handle) {
  const lm_call *call = &entry->call;
  lua_State *L = call->L;
  if (!handle->number) handle->number = ++entry->host->numbered_handles;
  lua_rawgeti(L, LUA_REGISTRYINDEX, entry->host->values_slot);
  lua_pushnumber(L, (double)handle->number);
  lua_rawget(L, -2);
  if (lua_isnil(L, -1) || lm_is_freed_array(call, -1)) {
    lua_pop(L, 1);
    lm_push_view(call, handle->dense);
    lua_pushnumber(L, (double)handle->number);
    lua_pushvalue(L, -2);
    lua_rawset(L, -4);
  }
  lua_remove(L, -2);
}

static void push_handle(const lm_entry *entry, lumat_array *handle) {
  const lm_call *call = &entry->call;
  lm_check(call, lm_require_handle(call->context, handle, "an array argument"));
  if (!handle->is_sparse) {
    push_dense(entry, handle);
    return;
  }
  lm_sparse *matrix = lm_push_sparse(call);
  *matrix = lm_sparse_share(&handle->sparse);
}

static void push_value(const lm_entry *entry, const lumat_value *value) {
  const lm_call *call = &entry->call;
  switch (value->type) {
  case LUMAT_NIL: lua_pushnil(call->L); break;
  case LUMAT_BOOLEAN: lua_pushboolean(call->L, value->as.boolean); break;
  case LUMAT_NUMBER: lua_pushnumber(call->L, value->as.number); break;
  case LUMAT_COMPLEX:
    lm_push_value(call, (lm_value){LM_KIND_COMPLEX, value->as.parts[0], value->as.parts[1]});
    break;
  case LUMAT_STRING:
    if (!value->as.string.chars && value->as.string.length > 0)
      lm_raise(call, "a string argument is NULL");
    lua_pushlstring(call->L, value->as.string.length ? value->as.string.chars : "",
                    value->as.string.length);
    break;
  case LUMAT_ARRAY:
  case LUMAT_SPARSE: push_handle(entry, value->as.array); break;
  default: lm_raise(call, "an argument has the unknown type %d", (int)value->type);
  }
}

static lumat_value handle_value(const lm_call *call, const lm_array *dense,
                                const lm_sparse *sparse) {
  lumat_value value = {sparse ? LUMAT_SPARSE : LUMAT_ARRAY};
  lm_check(call, lm_handle_new(call->context, dense, sparse, &value.as.array));
  return value;
}

static lumat_value read_value(const lm_call *call, int index, int place) {
  lua_State *L = call->L;
  lumat_value value = {LUMAT_STRING};
  switch (lua_type(L, index)) {
  case LUA_TNIL: return (lumat_value){LUMAT_NIL};
  case LUA_TBOOLEAN: return (lumat_value){LUMAT_BOOLEAN, .as.boolean = lua_toboolean(L, index)};
  case LUA_TNUMBER: return (lumat_value){LUMAT_NUMBER, .as.number = lua_tonumber(L, index)};
  case LUA_TSTRING:
    value.as.string.chars = lua_tolstring(L, index, &value.as.string.length);
    return value;
  default: break;
  }
  const lm_array *array = lm_to_array(call, index, "a result");
  if (array) return handle_value(call, array, NULL);
  const lm_sparse *matrix = lm_to_sparse(call, index, "a result");
  if (matrix) return handle_value(call, NULL, matrix);
  lm_value complex_number;
  if (!lm_to_value(call, index, &complex_number))
    lm_raise(call, "result %d is a %s; only nil, booleans, numbers, strings and arrays can cross",
             place + 1, luaL_typename(L, index));
  return (lumat_value){LUMAT_COMPLEX, .as.parts = {complex_number.re, complex_number.im}};
}

/* Reads the values on top of the stack, and keeps their strings from the collector. */
static void take_results(request *self) {
  const lm_call *call = &self->entry.call;
  lua_State *L = call->L;
  int first = lua_gettop(L) - self->result_count + 1;
  self->blame = LUMAT_ERROR_SCRIPT;
  lua_pushboolean(L, false);
  for (int i = 0; i < self->result_count; i++) {
    self->results[i] = read_value(call, first + i, i);
    self->taken++;
    if (self->results[i].type != LUMAT_STRING) continue;
    if (!lua_istable(L, -1)) lua_pop(L, 1), lua_newtable(L);
    lua_pushvalue(L, first + i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_rawseti(L, LUA_REGISTRYINDEX, self->entry.host->strings_slot);
}

static void clear_results(lumat_value results[], int count, bool release) {
  for (int i = 0; results && i < count; i++) {
    if (release && (results[i].type == LUMAT_ARRAY || results[i].type == LUMAT_SPARSE))
      lumat_release(results[i].as.array);
    results[i] = (lumat_value){LUMAT_NIL};
  }
}

/* --- The steps that run protected --- */

/* Lua does not collect when an allocation fails, so garbage must not fill the heap at the start. */
static int call_within_limit(lumat_context *host, lua_State *L, int arguments, int results,
                             int handler) {
  if (host->heap.bytes > host->heap.limit - host->heap.limit / 4) lua_gc(L, LUA_GCCOLLECT, 0);
  bool outer = host->heap.limited;
  host->heap.limited = true;
  int code = lua_pcall(L, arguments, results, handler);
  host->heap.limited = outer;
  return code;
}

/* Calls the function that lies below the arguments. */
static void call_traced(request *self, int argument_count) {
  const lm_call *call = &self->entry.call;
  lua_State *L = call->L;
  int handler = lua_gettop(L) - argument_count;
  lua_pushcfunction(L, lm_add_traceback);
  lua_insert(L, handler);
  self->blame = LUMAT_ERROR_SCRIPT;
  if (call_within_limit(self->entry.host, L, argument_count, self->result_count, handler) != 0)
    lua_error(L);
  if (call->lua->stopping) lm_check_interrupt(L, call->lua, 0);
}

static request *begin_step(lua_State *L, const char *text_name) {
  request *self = lua_touserdata(L, 1);
  const lm_call *call = &self->entry.call;
  lm_check(call, lm_require_given(call->context, self->text, text_name));
  lm_check_interrupt(L, call->lua, 0);
  return self;
}

static int run_loaded(request *self, int code) {
  self->blame = code == LUA_ERRFILE ? LUMAT_ERROR_FILE : LUMAT_ERROR_SCRIPT;
  if (code != 0) return lua_error(self->entry.call.L);
  call_traced(self, 0);
  return 0;
}

static int run_file(lua_State *L) {
  request *self = begin_step(L, "the path");
  return run_loaded(self, luaL_loadfile(L, self->text));
}

static int run_string(lua_State *L) {
  request *self = begin_step(L, "the code");
  return run_loaded(self, luaL_loadstring(L, self->text));
}

/* Replaces the table on top of the stack by the field at that path, or by nil. */
static void follow_path(lua_State *L, const char *path) {
  for (const char *end = path; *end; path = end + 1) {
    end = strchrnul(path, '.');
    if (!lua_istable(L, -1)) {
      lua_pop(L, 1), lua_pushnil(L);
      return;
    }
    lua_pushlstring(L, path, (size_t)(end - path));
    lua_gettable(L, -2);
    lua_remove(L, -2);
  }
}

/* A loaded module goes first, since a missing global is an error in some states. Its name may
 * have dots too. */
static void push_function(const lm_call *call, const char *path) {
  lua_State *L = call->L;
  lua_pushnil(L);
  for (const char *dot = strchr(path, '.'); dot && lua_isnil(L, -1); dot = strchr(dot + 1, '.')) {
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    lua_pushlstring(L, path, (size_t)(dot - path));
    lua_rawget(L, -2);
    lua_replace(L, -3);
    lua_pop(L, 1);
    follow_path(L, dot + 1);
  }
  if (lua_isnil(L, -1)) {
    lua_pushvalue(L, LUA_GLOBALSINDEX);
    follow_path(L, path);
  }
  if (lua_isfunction(L, -1)) return;
  if (!luaL_getmetafield(L, -1, "__call")) lm_raise(call, "there is no function '%.100s'", path);
  lua_pop(L, 1);
}

static int call_function(lua_State *L) {
  request *self = begin_step(L, "the function's name");
  const lm_call *call = &self->entry.call;
  if (self->argument_count < 0 || self->result_count < 0) lm_raise(call, "a count is negative");
  if ((self->argument_count > 0 && !self->arguments) || (self->result_count > 0 && !self->results))
    lm_raise(call, "the arguments or the results are NULL");
  int64_t most = lm_max(self->argument_count, self->result_count);
  if (most > LUAI_MAXCSTACK || !lua_checkstack(L, (int)most + LUA_MINSTACK))
    lm_raise(call, "too many arguments or results");
  push_function(call, self->text);
  for (int i = 0; i < self->argument_count; i++) push_value(&self->entry, &self->arguments[i]);
  call_traced(self, self->argument_count);
  take_results(self);
  return 0;
}

static int push_to_transfer(lua_State *L) {
  request *self = lua_touserdata(L, 1);
  const lm_call *call = &self->entry.call;
  lm_check(call, lm_require_given(call->context, self->arguments, "the value"));
  push_value(&self->entry, self->arguments);
  lua_rawseti(L, LUA_REGISTRYINDEX, self->entry.host->transfer_slot);
  return 0;
}

static int read_transfer(lua_State *L) {
  request *self = lua_touserdata(L, 1);
  const lm_call *call = &self->entry.call;
  lm_check(call, lm_require_given(call->context, self->results, "the value"));
  lua_rawgeti(L, LUA_REGISTRYINDEX, self->entry.host->transfer_slot);
  take_results(self);
  return 0;
}

/* --- The host's functions --- */

/* Runs a step between lm_host_begin and the end of the call. */
static lumat_status finish(request *self, lua_CFunction step) {
  const lm_call *call = &self->entry.call;
  lm_lua *lua = call->lua;
  self->blame = LUMAT_ERROR_ARGUMENT;
  lua->failure = LM_OK;
  lua->host_calls++;
  lumat_status status = lm_host_protect(self->entry.host, call->L, step, self, &self->blame);
  if (--lua->host_calls == 0) lm_end_stopping(call->L, lua);
  if (status != LUMAT_OK) clear_results(self->results, self->taken, true);
  return lm_host_end_as(&self->entry, status);
}

static lumat_status run(lumat_context *host, const char *name, request *self, lua_CFunction step) {
  lumat_status status = lm_host_begin(host, name, true, &self->entry);
  return status == LUMAT_OK ? finish(self, step) : status;
}

lumat_status lumat_run_file(lumat_context *context, const char *path) {
  return run(context, __func__, &(request){.text = path}, run_file);
}

lumat_status lumat_run_string(lumat_context *context, const char *code) {
  return run(context, __func__, &(request){.text = code}, run_string);
}

lumat_status lumat_call(lumat_context *context, const char *function, const lumat_value *arguments,
                        int argument_count, lumat_value *results, int result_count) {
  request self = {.text = function,
                  .arguments = arguments,
                  .argument_count = argument_count,
                  .results = results,
                  .result_count = result_count};
  lumat_status status = run(context, __func__, &self, call_function);
  if (status != LUMAT_OK) clear_results(results, result_count, false);
  return status;
}

/* The slot exists, so using it allocates nothing. */
static void clear_transfer(const lumat_context *host) {
  lua_pushboolean(host->thread, false);
  lua_rawseti(host->thread, LUA_REGISTRYINDEX, host->transfer_slot);
}

static lumat_status begin_on(lumat_context *host, lua_State *L, const char *name, request *self) {
  lumat_status status = lm_host_begin(host, name, true, &self->entry);
  if (status != LUMAT_OK) return status;
  if (L && lua_topointer(L, LUA_REGISTRYINDEX) == lua_topointer(host->thread, LUA_REGISTRYINDEX))
    return LUMAT_OK;
  return lm_host_end(&self->entry, lm_refuse(host->context, "L is not of the context's state"));
}

lumat_status lumat_push(lumat_context *context, lua_State *L, const lumat_value *value) {
  request self = {.arguments = value};
  lumat_status status = begin_on(context, L, __func__, &self);
  if (status == LUMAT_OK) status = finish(&self, push_to_transfer);
  if (status != LUMAT_OK) return status;
  lua_rawgeti(L, LUA_REGISTRYINDEX, context->transfer_slot);
  clear_transfer(context);
  return LUMAT_OK;
}

lumat_status lumat_get(lumat_context *context, lua_State *L, int index, lumat_value *value) {
  request self = {.results = value, .result_count = 1};
  clear_results(value, 1, false);
  lumat_status status = begin_on(context, L, __func__, &self);
  if (status != LUMAT_OK) return status;
  if (lua_isnone(L, index))
    lua_pushnil(L);
  else
    lua_pushvalue(L, index);
  lua_rawseti(L, LUA_REGISTRYINDEX, context->transfer_slot);
  status = finish(&self, read_transfer);
  clear_transfer(context);
  return status;
}
