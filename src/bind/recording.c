/* Opens and closes the recordings of lm.record and lm.loop, whose Lua half is recording.lua. The
 * function is called from C, so it cannot yield and no error can leave a recording open. */
#include "core/recording.h"
#include "bind/bind.h"
#include "core/commands/loop.h"
#include "ops/loop.h"
#include "ops/transfer.h"

#define RECORDING_META "lumat.recording"
/* Each level of nested loops is a level of recursion, here and in the driver. */
enum { MAX_DEPTH = 32 };

static void discard(lm_recording **box) {
  lm_recording_free(*box);
  *box = NULL;
}

static int finalize(lua_State *L) {
  discard(luaL_checkudata(L, 1, RECORDING_META));
  return 0;
}

static lm_recording **push_box(const lm_call *call) {
  int depth = 0;
  for (const lm_recording *open = call->context->recording; open; open = open->outer) depth++;
  if (depth >= MAX_DEPTH) lm_raise(call, "recordings nest at most %d deep", MAX_DEPTH);
  lm_recording **box = lua_newuserdata(call->L, sizeof(lm_recording *));
  *box = NULL;
  luaL_setmetatable(call->L, RECORDING_META);
  return box;
}

static void check_or_discard(const lm_call *call, lm_recording **box, lm_status status) {
  if (status == LM_OK) return;
  discard(box);
  lm_check(call, status);
  __builtin_unreachable();
}

/* Opens a recording, calls argument 1 in it and leaves it open, with `results` values pushed. */
static void call_recorded(const lm_call *call, lm_recording **box, int results) {
  lua_pushvalue(call->L, 1);
  lm_check(call, lm_recording_open(call->context, box));
  if (lua_pcall(call->L, 0, results, 0) != 0) {
    discard(box);
    lua_error(call->L);
    __builtin_unreachable();
  }
  lm_resume_call(call);
  (*box)->owner_bytes = (int64_t)lua_gc(call->L, LUA_GCCOUNT, 0) * 1024;
}

/* Lua's collector sees only the box, and would let any number of dropped recordings pile up. */
static void charge_collector(lua_State *L, const lm_recording *recording) {
  int64_t bytes = 0;
  for (int64_t i = 0; i < recording->count; i++) bytes += (int64_t)recording->commands[i]->size;
  if (lua_gc(L, LUA_GCISRUNNING, 0)) lua_gc(L, LUA_GCSTEP, (int)lm_min(bytes / 1024, 1 << 20));
}

/* (fn) gives the recording. */
static int record(const lm_call *call) {
  lm_recording **box = push_box(call);
  call_recorded(call, box, 0);
  check_or_discard(call, box, lm_recording_finish(*box));
  if (!call->context->recording) check_or_discard(call, box, lm_recording_capture(*box));
  charge_collector(call->L, *box);
  return 1;
}

static int replay(const lm_call *call) {
  lm_recording **box = luaL_checkudata(call->L, 1, RECORDING_META);
  if (!*box) lm_raise(call, "the recording has been freed");
  lm_check(call, lm_recording_replay(*box));
  return 0;
}

static int64_t count_commands(const lm_recording *recording) {
  int64_t count = 0;
  for (int64_t i = 0; i < recording->count; i++) {
    const lm_command *command = recording->commands[i];
    count += command->kind == LM_COMMAND_LOOP
                 ? count_commands(((const lm_loop_command *)command)->body)
                 : 1;
  }
  return count;
}

/* (recording) gives how many commands it has, counting a loop as its body. For tests. */
static int command_count(const lm_call *call) {
  lm_recording **box = luaL_checkudata(call->L, 1, RECORDING_META);
  lua_pushnumber(call->L, *box ? (double)count_commands(*box) : 0);
  return 1;
}

static int check_limit(const lm_call *call) {
  int options = lm_check_options(call, 1, "max fallback");
  bool fallback = lm_option_flag(call, options, "fallback", false);
  int index = lm_option(call, options, "max");
  const lm_array *array = index ? lm_to_array(call, index, "max") : NULL;
  if (!index ||
      (lua_type(call->L, index) == LUA_TNUMBER && lua_tonumber(call->L, index) == INFINITY))
    lua_pushnumber(call->L, 0x1p53);
  else if (array && (array->shape.ndim > 0 || lm_dtype_kind(array->dtype) != LM_KIND_INTEGER))
    lm_raise(call, "max must be a whole number or a 0-d array of integers, not %s of shape %s",
             lm_dtype_name(array->dtype), lm_shape_text(&array->shape).text);
  else if (!array && lm_check_integer(call, index, "max") < 0)
    lm_raise_expected(call, index, "max", "0 or more");
  lua_pushboolean(call->L, fallback);
  return 2;
}

/* Replaces the two arrays on top of the stack by their values, with one wait. */
static void settle(const lm_call *call, lm_array *rounds, lm_array *finished) {
  int64_t count = 0;
  uint8_t ended = 0;
  lm_status status = lm_queue_download(rounds, &count);
  if (status == LM_OK) status = lm_download(finished, &ended);
  lm_array_release(rounds);
  lm_array_release(finished);
  lm_check(call, status);
  lua_pushnumber(call->L, (double)count);
  lua_pushboolean(call->L, ended);
}

/* (fn, max) gives rounds and finished. recording.lua has checked max and checks fn's result. */
static int loop(const lm_call *call) {
  lua_State *L = call->L;
  lua_settop(L, 2);
  const lm_array *limit = lm_to_array(call, 2, "max");
  lm_loop_bound most = {.number = limit ? 0 : lm_check_integer(call, 2, "max")};
  if (limit && lm_push_view(call, *limit)) most.array = lm_to_array(call, 3, "max");
  lm_recording **box = push_box(call);
  lm_array *rounds = lm_push_array(call), *finished = lm_push_array(call);
  if (!call->context->device_mode) lm_check(call, lm_require_no_wait(call->context));
  call_recorded(call, box, 1);
  const lm_array *condition = lm_is_freed_array(call, -1) ? NULL : lm_to_array(call, -1, "");
  lm_status status = condition && condition->shape.ndim == 0
                         ? lm_loop(box, condition, most, rounds, finished)
                         : lm_refuse(call->context, "fn must return a 0-d array");
  check_or_discard(call, box, status);
  lua_pop(L, 1);
  if (!call->context->device_mode) settle(call, rounds, finished);
  return 2;
}

static int is_recording(const lm_call *call) {
  lm_check_count(call, 0);
  lua_pushboolean(call->L, call->context->recording != NULL);
  return 1;
}

static int is_recorded(const lm_call *call) {
  const lm_sparse *matrix = lm_to_sparse(call, 1, "A");
  const lm_array *array = matrix ? &matrix->values : lm_check_array(call, 1, "A");
  const lm_recording *open = call->context->recording;
  lua_pushboolean(call->L, open && lm_recording_uses(open, array->storage));
  return 1;
}

/* What a signal's handler does, for tests. */
static int interrupt(const lm_call *call) {
  lm_context_interrupt(call->context);
  return 0;
}

void lm_bind_recording(lua_State *L) {
  static const lm_binding bindings[] = {
      {"record", record, LM_INTERNAL},
      {"replay", replay, LM_INTERNAL},
      {"command_count", command_count, LM_INTERNAL},
      {"loop", loop, LM_INTERNAL},
      {"loop_options", check_limit, LM_INTERNAL, 0, "loop"},
      {"is_recording", is_recording, LM_FUNCTION},
      {"is_recorded", is_recorded, LM_INTERNAL},
      {"interrupt", interrupt, LM_INTERNAL},
  };
  luaL_newmetatable(L, RECORDING_META);
  lm_set_finalizer(L, finalize);
  lua_pushliteral(L, RECORDING_META);
  lua_setfield(L, -2, "__metatable");
  lm_register(L, bindings, LM_COUNT(bindings));
}
