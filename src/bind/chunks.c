/* lm.pinned, and the steps of lm.chunked. chunked.lua takes them, and keeps the paths' strings
 * alive. */
#include "io/chunks.h"
#include "bind/bind.h"
#include "ops/pinned.h"

#define CHUNKS_META "lumat.chunks"

/* Its conveyor needs the devices, which a closing state may have let go before this finalizer. */
typedef struct boxed_chunks {
  lm_chunks chunks;
  lm_context *context; /* retained; NULL once closed */
} boxed_chunks;

static int close_chunks(lua_State *L) {
  boxed_chunks *box = luaL_checkudata(L, 1, CHUNKS_META);
  if (!box->context) return 0;
  lm_chunks_close(&box->chunks);
  lm_context_release(box->context);
  box->context = NULL;
  return 0;
}

static int new_chunks(const lm_call *call) {
  boxed_chunks *box = memset(lua_newuserdata(call->L, sizeof *box), 0, sizeof *box);
  luaL_getmetatable(call->L, CHUNKS_META);
  lua_setmetatable(call->L, -2);
  lm_context_retain(box->context = call->context);
  lua_pushcfunction(call->L, close_chunks);
  return 2;
}

static lm_chunks *check_chunks(const lm_call *call) {
  boxed_chunks *box = luaL_checkudata(call->L, 1, CHUNKS_META);
  if (!box->context) lm_raise(call, "it has ended");
  return &box->chunks;
}

static void check_end(const lm_call *call, int index, const char *name, lm_batch_end *end) {
  const lm_array *array = lm_to_array(call, index, name);
  if (array)
    end->array = lm_array_share(array);
  else if (lua_type(call->L, index) == LUA_TSTRING)
    end->draft.file.path = lm_check_string(call, index, name);
  else
    lm_raise_expected(call, index, name, "an array on the cpu or the path of a .npy file");
}

static int check_ends(const lm_call *call, int list, const char *name, const char *each,
                      lm_batch_end ends[]) {
  int count = (int)lua_objlen(call->L, list);
  if (count < 1 || count > LM_MOST_PARCELS)
    lm_raise(call, "there must be 1 to %d of %s, not %d", LM_MOST_PARCELS, name, count);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(call->L, list, i + 1);
    check_end(call, lua_gettop(call->L), each, &ends[i]);
    lua_pop(call->L, 1);
  }
  return count;
}

/* open(chunks, batches, options) gives the count of chunks. `out` is a list. */
static int open_chunks(const lm_call *call) {
  lm_chunks *chunks = check_chunks(call);
  int options = lm_check_options(call, 3, "size device out");
  int size = lm_option(call, options, "size"), out = lm_option(call, options, "out");
  chunks->size = size ? lm_check_integer(call, size, "size") : 0;
  if (size && chunks->size < 1) lm_raise_expected(call, size, "size", "1 or more");
  chunks->source_count = check_ends(call, 2, "the batches", "each batch", chunks->sources);
  chunks->target_count = out ? check_ends(call, out, "out", "out", chunks->targets) : 0;
  lm_check(call, lm_chunks_open(lm_option_device(call, options), chunks));
  lua_pushnumber(call->L, (double)chunks->count);
  return 1;
}

static int next_chunk(const lm_call *call) {
  lm_chunks *chunks = check_chunks(call);
  const lm_parcel *parcels = NULL;
  lm_check(call, lm_chunks_next(chunks, &parcels));
  luaL_checkstack(call->L, chunks->source_count + LUA_MINSTACK, "too many batches");
  for (int i = 0; i < chunks->source_count; i++) lm_push_view(call, parcels[i].on_device);
  return chunks->source_count;
}

static int put_results(const lm_call *call) {
  lm_array results[LM_MOST_PARCELS];
  int count = lua_gettop(call->L) - 1;
  if (count > LM_MOST_PARCELS) lm_raise(call, "fn may return %d results at most", LM_MOST_PARCELS);
  for (int i = 0; i < count; i++) results[i] = *lm_check_array(call, i + 2, "each result of fn");
  lm_check(call, lm_chunks_put(check_chunks(call), results, count));
  return 0;
}

/* Gives a list of the results' arrays, with a hole for a file. */
static int finish_chunks(const lm_call *call) {
  lm_chunks *chunks = check_chunks(call);
  lm_check(call, lm_chunks_finish(chunks));
  lua_newtable(call->L);
  for (int i = 0; i < chunks->target_count; i++) {
    if (!chunks->targets[i].array.storage) continue;
    lm_push_view(call, chunks->targets[i].array);
    lua_rawseti(call->L, -2, i + 1);
  }
  return 1;
}

static int pinned(const lm_call *call) {
  lm_shape shape = lm_check_shape(call, 1, "the shape");
  int options = lm_check_options(call, 2, "dtype");
  lm_dtype dtype = lm_option_dtype(call, options, LM_F64);
  lm_device *device = lm_option_device(call, 0);
  lm_check(call, lm_pinned_new(device, dtype, &shape, lm_push_array(call)));
  return 1;
}

void lm_bind_chunks(lua_State *L) {
  static const lm_binding bindings[] = {
      {"pinned", pinned, LM_FUNCTION},
      {"new_chunks", new_chunks, LM_INTERNAL, 0, "chunked"},
      {"open_chunks", open_chunks, LM_INTERNAL, 0, "chunked"},
      {"next_chunk", next_chunk, LM_INTERNAL, 0, "chunked"},
      {"put_results", put_results, LM_INTERNAL, 0, "chunked"},
      {"finish_chunks", finish_chunks, LM_INTERNAL, 0, "chunked"},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
  luaL_newmetatable(L, CHUNKS_META);
  lm_set_finalizer(L, close_chunks);
}
