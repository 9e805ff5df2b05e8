/* Opening, calling, errors and limits. */
#include "host.h"

#include <lauxlib.h>
#include <lualib.h>

static void check_options_of_other_versions(void) {
  struct {
    lumat_options known;
    uint64_t later;
  } newer = {{sizeof newer, "cpu"}};
  lumat_context *context = lumat_open(&newer.known);
  RUN(context, "assert(require('lumat').device() == 'cpu')");
  lumat_close(context);

  newer.later = 1;
  context = lumat_open(&newer.known);
  FAILS(context, lumat_sync(context), ARGUMENT, "a field is set that lumat");
  lumat_close(context);

  /* The limit lies past the end of this older struct, so it does not count. */
  lumat_options older = {offsetof(lumat_options, stream), "cpu", .memory_limit = 1};
  context = lumat_open(&older);
  RUN(context, "local lm = require 'lumat'; assert(lm.ones{100}:sum() == 100)");
  lumat_close(context);
}

static void check_failed_open(lumat_options options, lumat_status expected, const char *words) {
  lumat_context *context = lumat_open(&options);
  lumat_value result = NUMBER(1);
  CHECK(context && lumat_error(context));
  CHECK(ended_with(context, lumat_call(context, "print", NULL, 0, &result, 1), expected, words));
  CHECK(result.type == LUMAT_NIL);
  lumat_interrupt(context);
  lumat_close(context);
}

static void check_failed_opens(void) {
  size_t size = sizeof(lumat_options);
  check_failed_open((lumat_options){0}, LUMAT_ERROR_ARGUMENT, "size is not set");
  check_failed_open((lumat_options){size, "tpu"}, LUMAT_ERROR_ARGUMENT, "unknown device 'tpu'");
  check_failed_open((lumat_options){size, "cuda:15"}, LUMAT_ERROR_DEVICE, "is not available");
  check_failed_open((lumat_options){size, .flags = 2}, LUMAT_ERROR_ARGUMENT, "a flag is set");
  check_failed_open((lumat_options){size, "cpu", &size}, LUMAT_ERROR_ARGUMENT, "a stream is given");
  FAILS(NULL, lumat_run_string(NULL, ""), MEMORY, "out of host memory");
  lumat_close(NULL);
}

static void check_values(lumat_context *context) {
  RUN(context, "ns = {echo = function(...) collectgarbage() return ... end}");
  lumat_value given[] = {NUMBER(-2.5),
                         {LUMAT_NIL},
                         {LUMAT_BOOLEAN, .as.boolean = 7},
                         {LUMAT_STRING, .as.string = {"a\0bc", 3}},
                         {LUMAT_COMPLEX, .as.parts = {1, -2}}};
  lumat_value got[6];
  SUCCEEDS(context, lumat_call(context, "ns.echo", given, COUNT(given), got, COUNT(got)));
  SUCCEEDS(context, lumat_collect(context));
  CHECK(got[0].type == LUMAT_NUMBER && got[0].as.number == -2.5);
  CHECK(got[1].type == LUMAT_NIL && got[5].type == LUMAT_NIL);
  CHECK(got[2].type == LUMAT_BOOLEAN && got[2].as.boolean == 1);
  CHECK(got[3].as.string.length == 3 && memcmp(got[3].as.string.chars, "a\0b", 4) == 0);
  CHECK(got[4].type == LUMAT_COMPLEX && got[4].as.parts[0] == 1 && got[4].as.parts[1] == -2);
  /* One list may hold the arguments and then the results. */
  SUCCEEDS(context, lumat_call(context, "string.upper", &got[3], 1, &got[3], 1));
  CHECK(memcmp(got[3].as.string.chars, "A\0B", 4) == 0);
  CHECK(CALL(context, "lumat.sqrt", NUMBER(9)).as.number == 3);
  RUN(context, "package.loaded['app.solver'] = {steps = {first = math.abs}}");
  CHECK(CALL(context, "app.solver.steps.first", NUMBER(-2)).as.number == 2);
}

static void check_script_errors(lumat_context *context) {
  RUN(context, "local function inner() error('broken') end\n function outer() inner() end");
  FAILS(context, lumat_call(context, "outer", NULL, 0, NULL, 0), SCRIPT, ":1: broken\nstack trace");
  CHECK(strstr(lumat_error(context), "in function 'inner'"));
  FAILS(context, lumat_run_string(context, "x = = 1"), SCRIPT, "unexpected symbol");
  FAILS(context, lumat_run_string(context, "error({})"), SCRIPT, "a table value");
  FAILS(context, lumat_run_string(context, "os.exit(3)"), SCRIPT, "os.exit: a script cannot end");
  FAILS(context, lumat_run_string(context, "coroutine.yield()"), SCRIPT, "yield");
  FAILS(context, lumat_run_string(context, "local function f() f() end f()"), SCRIPT, "overflow");
  FAILS(context, lumat_run_string(context, "lm.zeros{2} :solve(1)"), SCRIPT, "solve: ");
  FAILS(context, lumat_run_file(context, "spec/no such file.lua"), FILE, "no such file.lua");
  FAILS(context, lumat_run_string(context, "lm.load 'spec/none.npy'"), FILE, "none.npy");
  FAILS(context, lumat_run_string(context, "pcall(lm.load, 'spec/none.npy') error 'other'"), SCRIPT,
        "other");
}

static void check_faults(lumat_context *context) {
  RUN(context, "function singular() return lm.zeros{3, 2, 2}:solve(lm.ones{3, 2}) end");
  FAILS(context, lumat_run_string(context, "singular()"), DATA, "solve: member 1 is singular");
  double waits = evaluate(context, "lm.stats().waits").as.number;
  lumat_release(evaluate(context, "lm.pointer_mode('device', singular)").as.array);
  CHECK(evaluate(context, "lm.stats().waits").as.number == waits);
  FAILS(context, lumat_sync(context), DATA, "solve: member 1 is singular");
  SUCCEEDS(context, lumat_sync(context));
}

static void check_wrong_calls(lumat_context *context) {
  lumat_value results[2], unknown = {99};
  FAILS(context, lumat_call(context, "a.b.c", NULL, 0, NULL, 0), ARGUMENT, "no function 'a.b.c'");
  FAILS(context, lumat_call(context, "math.pi", NULL, 0, NULL, 0), ARGUMENT, "no function");
  FAILS(context, lumat_call(context, "", NULL, 0, NULL, 0), ARGUMENT, "no function");
  FAILS(context, lumat_call(context, NULL, NULL, 0, NULL, 0), ARGUMENT, "name is NULL");
  FAILS(context, lumat_call(context, "type", NULL, 1, NULL, 0), ARGUMENT, "are NULL");
  FAILS(context, lumat_call(context, "type", NULL, -1, NULL, 0), ARGUMENT, "negative");
  FAILS(context, lumat_call(context, "type", &unknown, 1, NULL, 0), ARGUMENT, "unknown type 99");
  FAILS(context, lumat_call(context, "type", &ARRAY(NULL), 1, NULL, 0), ARGUMENT, "is NULL");
  RUN(context, "function mixed() return lm.ones{1000}, {} end");
  FAILS(context, lumat_call(context, "mixed", NULL, 0, results, 2), SCRIPT, "result 2 is a table");
  CHECK(results[0].type == LUMAT_NIL);
  RUN(context, "collectgarbage() assert(lm.stats().bytes == 0)");
}

static void check_memory_limit(void) {
  lumat_context *context = open_with((lumat_options){.memory_limit = 1 << 20});
  RUN(context, "for _ = 1, 50 do lm.zeros{50000} end assert(lm.stats().peak_bytes <= 2^20)");
  lumat_array *held = evaluate(context, "lm.zeros{100000}").as.array;
  FAILS(context, lumat_run_string(context, "lm.zeros{50000}"), MEMORY, "limit of 1");
  lumat_release(held);
  RUN(context, "lm.zeros{2^17}");
  lumat_close(context);
}

static void check_full_heap(void) {
  lumat_context *context = open_with((lumat_options){.heap_limit = 1 << 20});
  const char *fill = "while true do kept = {kept} end";
  FAILS(context, lumat_run_string(context, fill), MEMORY, "not enough memory");
  FAILS(context, lumat_run_string(context, "more = ('x'):rep(1000)"), MEMORY, "not enough memory");
  RUN(context, "kept = nil");
  RUN(context, "more = ('x'):rep(100000)");
  lumat_close(context);
}

/* Each limit makes a different allocation the one that fails. */
static void check_heap_limit(void) {
  for (uint64_t limit = 1; limit < 1500000; limit += 30011) {
    lumat_context *context =
        lumat_open(&(lumat_options){sizeof(lumat_options), "cpu", .heap_limit = limit});
    const char *code = "local lm, kept = require 'lumat', {} for i = 1, math.huge do"
                       "  kept[i] = {tostring(lm.eye(2) * i), lm.sparse.eye(2)} end";
    FAILS(context, lumat_run_string(context, code), MEMORY, "not enough memory");
    if (limit > 1000000) RUN(context, "assert(require('lumat').stats().bytes == 0)");
    lumat_close(context);
  }
}

/* doubled(x): a Lua function of the host's, which calls back into Lua. */
static int doubled(lua_State *L) {
  lumat_context *context = lua_touserdata(L, lua_upvalueindex(1));
  lumat_value value;
  if (lumat_get(context, L, 1, &value) != LUMAT_OK)
    return luaL_error(L, "%s", lumat_error(context));
  lumat_value result = CALL(context, "twice", value);
  SUCCEEDS(context, lumat_push(context, L, &result));
  lumat_release(value.as.array), lumat_release(result.as.array);
  return 1;
}

static void check_own_state(bool state_closes_first) {
  lua_State *L = luaL_newstate(), *stranger = luaL_newstate();
  luaL_openlibs(L);
  lumat_context *context = open_with((lumat_options){.state = L});
  lua_pushlightuserdata(L, context);
  lua_pushcclosure(L, doubled, 1);
  lua_setglobal(L, "doubled");
  const char *code =
      "function twice(x) return 2 * x end\n"
      "assert(coroutine.wrap(doubled)(lm.ones{3}):sum() == 6)\n"
      "assert(select(2, pcall(doubled, {})):find 'is a table')\n"
      "lm.pointer_mode('device', function() assert(lm.is_array(doubled(lm.ones{3}):sum())) end)";
  CHECK(luaL_dostring(L, code) == 0);
  RUN(context, code);
  lumat_value value;
  SUCCEEDS(context, lumat_get(context, L, 5, &value));
  CHECK(value.type == LUMAT_NIL && lua_gettop(L) == 0);
  FAILS(context, lumat_push(context, stranger, &value), ARGUMENT, "not of the context's state");
  lua_close(stranger);
  if (state_closes_first) {
    lua_close(L);
    FAILS(context, lumat_sync(context), ARGUMENT, "state has been closed");
  }
  lumat_close(context);
  if (state_closes_first) return;
  CHECK(luaL_dostring(L, "assert(lm.ones{4}:sum() == 4)") == 0);
  lua_close(L);
}

int main(void) {
  CHECK(strcmp(lumat_version(), LUMAT_VERSION) == 0);
  check_options_of_other_versions();
  check_failed_opens();
  lumat_context *context = open_with((lumat_options){0});
  check_values(context);
  check_script_errors(context);
  check_faults(context);
  check_wrong_calls(context);
  lumat_close(context);
  check_memory_limit();
  check_full_heap();
  check_heap_limit();
  check_own_state(true);
  check_own_state(false);
  return 0;
}
