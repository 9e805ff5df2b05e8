/* How a Lua call enters a binding, and how an error leaves it. */
#include "bind/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct closure {
  lm_binding binding;
  lm_lua *lua;
  lm_binding overload; /* for sparse arguments, if it has a function */
} closure;

static bool in_device_mode(lua_State *L, const lm_lua *lua) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, lua->device_modes);
  lua_pushthread(L);
  lua_rawget(L, -2);
  bool device_mode = lua_toboolean(L, -1);
  lua_pop(L, 2);
  return device_mode;
}

void lm_resume_call(const lm_call *call) {
  call->lua->running = call->L;
  call->context->call = call->name;
  call->context->device_mode = in_device_mode(call->L, call->lua);
}

static bool has_sparse_argument(const lm_call *call) {
  for (int index = lua_gettop(call->L); index > 0; index--)
    if (lm_is_sparse(call, index)) return true;
  return false;
}

LM_INLINE lm_call call_of(lua_State *L, const closure *self) {
  return (lm_call){L, self->lua->context, self->binding.shown_as, self->binding.tag, self->lua};
}

LM_INLINE int dispatch(lua_State *L, const closure *self) {
  lm_call call = call_of(L, self);
  lm_collect_if_due(L, call.lua);
  lm_resume_call(&call);
  const lm_binding *chosen =
      self->overload.function && has_sparse_argument(&call) ? &self->overload : &self->binding;
  call.tag = chosen->tag;
  int results = chosen->function(&call);
  if (call.lua->has_long_lists) lm_end_lists(&call);
  return results;
}

static int enter_profiled(lua_State *L) {
  return dispatch(L, lua_touserdata(L, lua_upvalueindex(1)));
}

static int enter(lua_State *L) {
  const closure *self = lua_touserdata(L, lua_upvalueindex(1));
  lm_call call = call_of(L, self);
  if (!call.context) lm_raise(&call, "lumat has been closed");
  if (call.lua->collecting) lm_raise(&call, "cannot run in a finalizer while memory is short");
  lm_check_interrupt(L, call.lua, 1);
  if (call.lua->profiler) return lm_call_profiled(L, call.lua, call.name, enter_profiled);
  return dispatch(L, self);
}

bool lm_interrupts_call(const lm_call *call) {
  if (lua_gc(call->L, LUA_GCISRUNNING, 0)) return false;
  bool found = false;
  lua_Debug frame;
  for (int level = 1; !found && lua_getstack(call->L, level, &frame); level++) {
    lua_getinfo(call->L, "f", &frame);
    found = lua_tocfunction(call->L, -1) == enter;
    lua_pop(call->L, 1);
  }
  return found;
}

void lm_push_binding(lua_State *L, const lm_binding *binding) {
  closure *self = lua_newuserdata(L, sizeof *self);
  *self = (closure){*binding, lm_lua_of(L)};
  if (!binding->shown_as) self->binding.shown_as = binding->name;
  lua_pushcclosure(L, enter, 1);
}

void lm_push_as_own(const lm_call *call, const char *function) {
  lua_State *L = call->L;
  lm_push_core(L, "lm");
  lua_getfield(L, -1, function);
  lua_remove(L, -2);
  if (lua_tocfunction(L, -1) != enter) return; /* a script has put its own there */
  lua_getupvalue(L, -1, 1);
  lm_binding binding = ((const closure *)lua_touserdata(L, -1))->binding;
  lua_pop(L, 2);
  binding.shown_as = call->name;
  lm_push_binding(L, &binding);
}

void lm_push_core(lua_State *L, const char *field) {
  lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
  lua_getfield(L, -1, "lumat.core");
  lua_getfield(L, -1, field);
  lua_replace(L, -3);
  lua_pop(L, 1);
}

/* Leaves the table that holds `name` on top of the stack, and returns the key in it. */
static const char *push_holder(lua_State *L, const char *table, const char *name) {
  lm_push_core(L, table);
  const char *dot = strchr(name, '.');
  if (!dot) return name;
  lua_pushlstring(L, name, (size_t)(dot - name));
  luaL_findtable(L, -2, lua_tostring(L, -1), 0);
  return dot + 1;
}

/* Stores the function on top of the stack, and leaves it there. */
static void place(lua_State *L, const char *table, const char *name) {
  int top = lua_gettop(L);
  name = push_holder(L, table, name);
  lua_pushvalue(L, top);
  lua_setfield(L, -2, name);
  lua_settop(L, top);
}

/* The binding's own function is on top of the stack, and stays there. */
static void overload(lua_State *L, const lm_binding *binding) {
  int top = lua_gettop(L);
  const char *table = strncmp(binding->name, "__", 2) == 0 ? "array_meta" : "lm";
  lua_getfield(L, -1, push_holder(L, table, binding->name));
  bool found = lua_tocfunction(L, -1) == enter && lua_getupvalue(L, -1, 1);
  if (found) ((closure *)lua_touserdata(L, -1))->overload = *binding;
  lua_settop(L, top);
  if (!found) place(L, table, binding->name);
}

void lm_register(lua_State *L, const lm_binding bindings[], int count) {
  static const char *const tables[] = {
      "lm",       "methods",        "properties",       "array_meta",
      "internal", "sparse_methods", "sparse_properties"};
  for (int i = 0; i < count; i++) {
    lm_push_binding(L, &bindings[i]);
    for (int bit = 0; bit < LM_COUNT(tables); bit++)
      if (bindings[i].places & 1 << bit) place(L, tables[bit], bindings[i].name);
    if (bindings[i].places & LM_SPARSE_OVERLOAD) overload(L, &bindings[i]);
    lua_pop(L, 1);
  }
}

/* --- Errors --- */

_Noreturn void lm_raise_text(lua_State *L, const char *message) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline > 0 && strncmp(frame.source, "=lumat/", 7) != 0) {
      lua_pushfstring(L, "%s:%d: %s", frame.short_src, frame.currentline, message);
      lua_error(L);
    }
  }
  lua_pushstring(L, message);
  lua_error(L);
  __builtin_unreachable();
}

_Noreturn void lm_raise(const lm_call *call, const char *format, ...) {
  char message[sizeof call->context->message + 64];
  int length = snprintf(message, sizeof message, "%.60s: ", call->name);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
  va_end(arguments);
  lm_raise_text(call->L, message);
}

_Noreturn void lm_raise_expected(const lm_call *call, int index, const char *name,
                                 const char *expected) {
  lua_State *L = call->L;
  const lm_array *array = lm_to_array(call, index, name);
  lm_value value;
  if (array)
    lm_raise(call, "%s must be %s, not an array of shape %s", name, expected,
             lm_shape_text(&array->shape).text);
  if (lm_to_sparse(call, index, name))
    lm_raise(call, "%s must be %s, not a sparse matrix", name, expected);
  if (lua_isnoneornil(L, index)) lm_raise(call, "%s must be %s, not nil", name, expected);
  if (lua_type(L, index) == LUA_TSTRING)
    lm_raise(call, "%s must be %s, not '%.40s'", name, expected, lua_tostring(L, index));
  if (lua_type(L, index) == LUA_TNUMBER)
    lm_raise(call, "%s must be %s, not %s", name, expected, lua_tostring(L, index));
  if (luaL_testudata(L, index, LM_TRACED_META))
    lm_raise(call, "%s must be %s, not a traced value, which stands for one element", name,
             expected);
  bool is_complex = lm_to_value(call, index, &value) && value.kind == LM_KIND_COMPLEX;
  lm_raise(call, "%s must be %s, not a %s", name, expected,
           is_complex ? "complex number" : luaL_typename(L, index));
}

void lm_check(const lm_call *call, lm_status status) {
  if (status != LM_OK) call->lua->failure = status;
  if (status == LM_ERROR_INTERRUPTED) call->lua->stopping = call->lua->host_calls > 0;
  if (status == LM_ERROR_FAULT) lm_raise_text(call->L, call->context->message);
  if (status != LM_OK) lm_raise(call, "%s", call->context->message);
}
