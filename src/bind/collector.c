/* Lua's collector sees only its own heap, so the bytes held by arrays have to drive it. */
#include "bind/state.h"

/* Garbage may grow to the live bytes or to this, whichever is more. */
#define LEAST_GARBAGE_BYTES (INT64_C(192) << 20)
/* A collection takes time in proportion to Lua's heap, so a large heap earns more garbage. */
#define GARBAGE_PER_HEAP_BYTE 32
#define MOST_HEAP_GARBAGE_BYTES (INT64_C(2) << 30)

static int collect(lua_State *L) {
  bool stopped = !lua_gc(L, LUA_GCISRUNNING, 0);
  lua_gc(L, LUA_GCCOLLECT, 0);
  if (stopped) lua_gc(L, LUA_GCSTOP, 0);
  return 0;
}

static int64_t allowed_garbage(lua_State *L, int64_t live) {
  int64_t for_heap = (int64_t)lua_gc(L, LUA_GCCOUNT, 0) * 1024 * GARBAGE_PER_HEAP_BYTE;
  return lm_max(lm_max(live, LEAST_GARBAGE_BYTES), lm_min(for_heap, MOST_HEAP_GARBAGE_BYTES));
}

/* A host gets its memory back only when the arrays on it are collected. */
static int64_t held_bytes(const lm_context *context) {
  return context->stats.bytes + context->borrowed_bytes;
}

void lm_collect_if_due(lua_State *L, lm_lua *lua) {
  int64_t live = held_bytes(lua->context);
  if (live >= lua->collect_at_bytes) {
    if (lua->collect_at_bytes > 0 && lua_gc(L, LUA_GCISRUNNING, 0)) collect(L);
    live = held_bytes(lua->context);
    lua->collect_at_bytes = live + allowed_garbage(L, live);
  } else if (2 * live + MOST_HEAP_GARBAGE_BYTES / 4 < lua->collect_at_bytes) {
    /* Much was freed since the mark was set. */
    lua->collect_at_bytes = lm_min(lua->collect_at_bytes, live + allowed_garbage(L, live));
  }
}

void lm_collect_now(void *owner) {
  lm_lua *lua = owner;
  lua->collecting = true;
  if (lua_cpcall(lua->running, collect, NULL) != 0) lua_pop(lua->running, 1);
  lua->collecting = false;
}
