#include "cli/interrupt.h"

#include <lua.h>
#include <signal.h>

enum { HOOK_PERIOD = 1000 };

static lumat_context *volatile running;
static lua_State *volatile script;

/* Every call of the library raises a pending interrupt. */
static void call_library(lua_State *L, lua_Debug *event) {
  (void)event;
  luaopen_lumat(L);
  lua_getfield(L, -1, "stats");
  lua_call(L, 0, 0);
  lua_pop(L, 1);
}

static void interrupt(int number) {
  (void)number;
  lumat_interrupt(running);
  if (script) lua_sethook(script, call_library, LUA_MASKCOUNT, HOOK_PERIOD);
}

static void handle(void (*handler)(int), int flags, lumat_context *context, lua_State *L) {
  struct sigaction before, action = {.sa_handler = handler, .sa_flags = flags};
  running = context, script = L;
  if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
    sigaction(SIGINT, &action, NULL);
}

void cli_interrupt_script(lumat_context *context, lua_State *L) {
  handle(interrupt, (int)SA_RESETHAND, context, L);
}

void cli_interrupt_statement(lumat_context *context) { handle(interrupt, 0, context, NULL); }

void cli_interrupt_process(void) { handle(SIG_DFL, 0, NULL, NULL); }
