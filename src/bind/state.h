/* What the bindings keep for each lua_State. Only the base files of src/bind/ include this. */
#pragma once

#include "bind/bind.h"

struct lm_lua {
  lm_context *context;      /* NULL once the state is closing */
  lua_State *running;       /* the coroutine of the current call */
  bool collecting;          /* a failed allocation is running finalizers in the middle of a call */
  int64_t collect_at_bytes; /* the live bytes at which the next call runs the collector */
  int array_meta, complex_meta, bundle_meta;     /* references in the registry */
  const void *array_identity, *complex_identity; /* those metatables' addresses */
  int sparse_meta;
  const void *sparse_identity;
  lm_status failure; /* of the latest error that came from below the bindings */
  int profiler;      /* a reference to the function that makes every call, or 0 */
  int host_calls;    /* lumat_call and its like that are running */
  bool stopping;     /* an interrupt has been raised, and is raised again until those have ended */
  int spare_bundles,
      last_spare;      /* a reference to a weak table, and the slot that was filled last */
  bool has_long_lists; /* the running call may have bundles that are worth keeping */
  int device_modes;    /* a reference to the weak set of coroutines that are in device mode */
};

/* The state's lm_lua, which luaopen_lumat has made. */
lm_lua *lm_lua_of(lua_State *L);

/* A reference in the registry to a new table with that __mode. */
int lm_new_weak_table(lua_State *L, const char *mode);

/* Makes the metatables of arrays and complex numbers, and of the lists' owner. */
void lm_open_values(lua_State *L, lm_lua *lua);
void lm_open_lists(lua_State *L, lm_lua *lua);

/* The array at `index`, or NULL if it is freed or something else is there. */
const lm_array *lm_to_live_array(const lm_call *call, int index);
/* Keeps the bundles on the stack of a binding that has returned, for later calls. */
void lm_end_lists(const lm_call *call);

/* Whether the running binding was called by a finalizer that interrupted another binding. */
bool lm_interrupts_call(const lm_call *call);

/* Runs the collector if enough bytes were allocated since it last ran (collector.c). */
void lm_collect_if_due(lua_State *L, lm_lua *lua);
/* The context's `collect`. */
void lm_collect_now(void *owner);

/* Raises "interrupted" after lm_context_interrupt, unless the function at that level of the stack
 * is lumat's own (interrupts.c). */
void lm_check_interrupt(lua_State *L, lm_lua *lua, int level);
/* Makes plain Lua code check too, as far as it is interpreted. */
void lm_watch_interrupts(lua_State *L);
void lm_end_stopping(lua_State *L, lm_lua *lua);

/* Has the profiler call `run`, with the running binding's upvalue and arguments (profile.c). */
int lm_call_profiled(lua_State *L, const lm_lua *lua, const char *name, lua_CFunction run);
void lm_bind_profile(lua_State *L);
