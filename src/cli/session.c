#include "cli/session.h"

#include "bind/traceback.h"
#include "cli/interrupt.h"
#include "cli/prompt.h"
#include "core/launch.h"

#include <errno.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct session {
  const cli_options *options;
  lumat_context *context;
  int status;
} session;

bool cli_flush_output(void) {
  const char *cause = fflush(stdout) != 0 ? strerror(errno) : "a write failed";
  if (!ferror(stdout)) return true;
  fprintf(stderr, "lumat: cannot write to standard output: %s\n", cause);
  return false;
}

/* --- Errors --- */

static void report(const char *message) {
  lm_launch launch = lm_launch_read();
  char rank[32] = "";
  if (launch.size > 1) snprintf(rank, sizeof rank, "rank %d: ", launch.rank);
  fflush(stdout);
  fprintf(stderr, "lumat: %s%s\n", rank, message ? message : "an error with no message");
}

/* Calls the function that lies below `count` arguments, and raises its error with a traceback. */
static void call_traced(lua_State *L, int count) {
  int handler = lua_gettop(L) - count;
  lua_pushcfunction(L, lm_add_traceback);
  lua_insert(L, handler);
  if (lua_pcall(L, count, 0, handler) != 0) lua_error(L);
  lua_pop(L, 1);
}

/* --- The steps of a run. Each raises its errors. --- */

static void push_function(lua_State *L, const char *module, const char *name) {
  lua_getglobal(L, "require");
  lua_pushstring(L, module);
  lua_call(L, 1, 1);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}

/* A fault that no wait has seen yet must not pass for success. */
static void raise_pending_fault(lua_State *L) {
  luaopen_lumat(L);
  lua_getfield(L, -1, "sync");
  lua_call(L, 0, 0);
  lua_pop(L, 1);
}

/* Ranks that use lm.dist would wait for ever for one that ends before it has. Without the plug-in
 * none is waiting. */
static void meet_other_ranks(lua_State *L) {
  if (!lm_launch_is_expected()) return;
  int top = lua_gettop(L);
  (void)luaL_dostring(L, "require('lumat').dist.rank()");
  lua_settop(L, top);
}

static void call_profile(lua_State *L, const char *function) {
  push_function(L, "lumat.profile", function);
  lua_call(L, 0, 0);
}

/* os.exit, with the checks that end any other successful run. */
static int checked_exit(lua_State *L) {
  bool success = lua_isboolean(L, 1) ? lua_toboolean(L, 1) : luaL_optinteger(L, 1, 0) == 0;
  if (success) raise_pending_fault(L);
  if (success) meet_other_ranks(L);
  if (lua_toboolean(L, lua_upvalueindex(2))) call_profile(L, "report");
  if (success && !cli_flush_output()) exit(CLI_FAILURE);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 0);
  return 0;
}

static void open_libraries(lua_State *L, session *self) {
  luaL_openlibs(L);
  self->context = lumat_open(&(lumat_options){sizeof(lumat_options), .state = L});
  if (lumat_error(self->context)) luaL_error(L, "%s", lumat_error(self->context));
  lua_getglobal(L, "os");
  lua_getfield(L, -1, "exit");
  lua_pushboolean(L, self->options->profile);
  lua_pushcclosure(L, checked_exit, 2);
  lua_setfield(L, -2, "exit");
  lua_settop(L, 0);
}

/* arg[0] is the script, or the program if there is none. */
static void set_arg(lua_State *L, const cli_options *options) {
  lua_newtable(L);
  for (int i = 0; i < options->count; i++) {
    lua_pushstring(L, options->words[i]);
    lua_rawseti(L, -2, i - options->script);
  }
  lua_setglobal(L, "arg");
}

/* A misspelt name is wrong usage, and a card that is missing is a failure. */
static void choose_device(lua_State *L, session *self) {
  push_function(L, "lumat", "set_device");
  lua_pushstring(L, self->options->device);
  if (lua_pcall(L, 1, 0, 0) == 0) return;
  const char *message = luaL_gsub(L, lua_tostring(L, -1), "set_device: ", "--device: ");
  if (strstr(message, "unknown device")) self->status = CLI_WRONG_USAGE;
  lua_error(L);
}

static void run_chunk(lua_State *L, const char *code) {
  if (luaL_loadbuffer(L, code, strlen(code), "=(command line)") != 0) lua_error(L);
  call_traced(L, 0);
}

static void print_info(lua_State *L, const cli_options *options) {
  push_function(L, "lumat.device_report", "text");
  lua_pushboolean(L, options->device != NULL);
  lua_call(L, 1, 1);
  fputs(lua_tostring(L, -1), stdout);
  lua_pop(L, 1);
}

static void run_script(lua_State *L, const cli_options *options) {
  if (luaL_loadfile(L, options->read_input ? NULL : options->words[options->script]) != 0)
    lua_error(L);
  int count = options->script ? options->count - options->script - 1 : 0;
  luaL_checkstack(L, count + 1, "too many arguments");
  for (int i = 1; i <= count; i++) lua_pushstring(L, options->words[options->script + i]);
  call_traced(L, count);
}

static int run_code(lua_State *L) {
  session *self = lua_touserdata(L, 1);
  const cli_options *options = self->options;
  for (int i = 0; i < options->chunk_count; i++) run_chunk(L, options->chunks[i]);
  if (options->script || options->read_input) run_script(L, options);
  raise_pending_fault(L);
  if (!options->prompt || cli_prompt(L)) self->status = CLI_SUCCESS;
  if (self->status == CLI_SUCCESS) meet_other_ranks(L);
  return 0;
}

static int run_steps(lua_State *L) {
  session *self = lua_touserdata(L, 1);
  const cli_options *options = self->options;
  open_libraries(L, self);
  set_arg(L, options);
  if (options->device) choose_device(L, self);
  if (options->info) print_info(L, options);
  if (options->profile) call_profile(L, "start");
  cli_interrupt_script(self->context, L);
  if (lua_cpcall(L, run_code, self) != 0) report(lua_tostring(L, -1));
  cli_interrupt_process();
  if (options->profile) call_profile(L, "report");
  return 0;
}

int cli_run(const cli_options *options) {
  session self = {options, .status = CLI_FAILURE};
  lua_State *L = luaL_newstate();
  if (!L) {
    report("out of host memory");
    return CLI_FAILURE;
  }
  if (lua_cpcall(L, run_steps, &self) != 0) report(lua_tostring(L, -1));
  lumat_close(self.context);
  lua_close(L);
  return self.status;
}
