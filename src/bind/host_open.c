/* Opening and closing a host's context. */
#include "bind/host.h"

#include <luajit.h>
#include <lualib.h>
#include <stdlib.h>

/* CUDA's handles for its legacy and per-thread default streams are 0 or 1, and 2. A graph cannot be
 * captured on the first, and the second is another stream on each thread. */
#define LAST_DEFAULT_STREAM 2

/* --- A state of our own --- */

static void *allocate_within_limit(void *data, void *block, size_t old_size, size_t new_size) {
  lumat_context *host = data;
  if (!block) old_size = 0;
  bool grows = host->heap.limited && new_size > old_size;
  if (grows && host->heap.bytes + (new_size - old_size) > host->heap.limit) return NULL;
  void *result = host->heap.allocate(host->heap.pool, block, old_size, new_size);
  if (result || new_size == 0) host->heap.bytes += new_size - old_size;
  return result;
}

static void limit_heap(lumat_context *host, size_t limit) {
  lua_State *L = host->state;
  host->heap.allocate = lua_getallocf(L, &host->heap.pool);
  host->heap.bytes = (size_t)lua_gc(L, LUA_GCCOUNT, 0) * 1024 + (size_t)lua_gc(L, LUA_GCCOUNTB, 0);
  host->heap.limit = limit;
  lua_setallocf(L, allocate_within_limit, host);
}

static int refuse_exit(lua_State *L) {
  return luaL_error(L, "os.exit: a script cannot end the program that embeds lumat");
}

static void open_libraries(lua_State *L) {
  luaL_openlibs(L);
  lua_getglobal(L, "os");
  lua_pushcfunction(L, refuse_exit);
  lua_setfield(L, -2, "exit");
  lua_pop(L, 1);
}

/* --- Any state --- */

static int new_slot(lua_State *L) {
  lua_pushboolean(L, false);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

static int enter_state(lua_State *L) {
  lumat_context *host = lua_touserdata(L, 1);
  if (host->state) open_libraries(L);
  luaL_findtable(L, LUA_REGISTRYINDEX, "_LOADED", 0);
  luaopen_lumat(L);
  lua_setfield(L, -2, "lumat");
  host->strings_slot = new_slot(L);
  host->transfer_slot = new_slot(L);
  host->values_slot = lm_new_weak_table(L, "v");
  host->thread = lua_newthread(L);
  host->thread_slot = luaL_ref(L, LUA_REGISTRYINDEX);
  host->lua = lm_lua_of(L);
  host->context = host->lua->context;
  lm_context_retain(host->context);
  return 0;
}

/* Compiled code calls no hook, and LuaJIT can crash if an allocation fails in it. */
static int keep_to_interpreter(lua_State *L) {
  const lumat_options *options = lua_touserdata(L, 1);
  luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
  luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_FLUSH);
  if (options->flags & LUMAT_INTERRUPTIBLE) lm_watch_interrupts(L);
  return 0;
}

/* Opens the card on the host's stream. */
static lm_status share_stream(lumat_context *host, const char *name) {
  lm_context *context = host->context;
  if (strcmp(name, "cpu") == 0)
    return lm_refuse(context, "a stream is given, but the device is cpu");
  context->offered_stream = host->stream;
  lm_status status = lm_context_device(context, name, &host->sharing);
  context->offered_stream = NULL;
  LM_TRY(status);
  if (host->sharing->stream != host->stream)
    return lm_refuse(context, "the Lua state already uses %s on another stream", name);
  context->current = host->sharing;
  return LM_OK;
}

static lm_status set_up_devices(lumat_context *host, const lumat_options *options) {
  lm_context *context = host->context;
  if (options->memory_limit)
    context->memory_limit =
        options->memory_limit > INT64_MAX ? INT64_MAX : (int64_t)options->memory_limit;
  host->stream = options->stream;
  if ((uintptr_t)host->stream > LAST_DEFAULT_STREAM)
    return share_stream(host, options->device ? options->device : "cuda");
  return options->device ? lm_context_device(context, options->device, &context->current) : LM_OK;
}

static lumat_status refuse(lumat_context *host, lumat_status status, const char *message) {
  return lm_host_fail(host, status, "lumat_open", message);
}

static lumat_status open_host(lumat_context *host, const lumat_options *given) {
  static const lumat_status blame = LUMAT_ERROR_SCRIPT;
  lumat_options options = {0};
  if (given && !lm_read_sized(given, sizeof given->size, &options, sizeof options))
    return refuse(host, LUMAT_ERROR_ARGUMENT,
                  "options->size is not set, or a field is set that lumat " LUMAT_VERSION " lacks");
  if (options.flags & ~(uint64_t)LUMAT_INTERRUPTIBLE)
    return refuse(host, LUMAT_ERROR_ARGUMENT, "a flag is set that lumat " LUMAT_VERSION " lacks");
  if (options.state && options.heap_limit)
    return refuse(host, LUMAT_ERROR_ARGUMENT, "heap_limit cannot apply to the host's own state");

  lua_State *L = options.state ? options.state : (host->state = luaL_newstate());
  if (!L) return refuse(host, LUMAT_ERROR_MEMORY, "out of host memory");
  lumat_status status = lm_host_protect(host, L, enter_state, host, &blame);
  if (status == LUMAT_OK && (options.flags & LUMAT_INTERRUPTIBLE || options.heap_limit))
    status = lm_host_protect(host, L, keep_to_interpreter, &options, &blame);
  if (status != LUMAT_OK) return status;
  if (options.heap_limit) limit_heap(host, options.heap_limit);
  status = lm_host_status(set_up_devices(host, &options));
  return status == LUMAT_OK ? status : refuse(host, status, host->context->message);
}

lumat_context *lumat_open(const lumat_options *options) {
  lumat_context *host = calloc(1, sizeof *host);
  if (host) host->opened = open_host(host, options);
  return host;
}

/* Giving a reference back may allocate. */
static int leave_state(lua_State *L) {
  const lumat_context *host = lua_touserdata(L, 1);
  luaL_unref(L, LUA_REGISTRYINDEX, host->strings_slot);
  luaL_unref(L, LUA_REGISTRYINDEX, host->transfer_slot);
  luaL_unref(L, LUA_REGISTRYINDEX, host->values_slot);
  luaL_unref(L, LUA_REGISTRYINDEX, host->thread_slot);
  return 0;
}

void lumat_close(lumat_context *context) {
  if (!context) return;
  if (context->state) {
    /* LuaJIT frees its allocator's own memory only if it finds that allocator in place. */
    if (context->heap.allocate)
      lua_setallocf(context->state, context->heap.allocate, context->heap.pool);
    lua_close(context->state);
  } else if (context->context && context->context->collect) {
    lua_cpcall(context->thread, leave_state, context);
  }
  if (context->context) lm_context_release(context->context);
  free(context->error_text);
  free(context);
}

void lumat_interrupt(lumat_context *context) {
  if (context && context->context) lm_context_interrupt(context->context);
}
