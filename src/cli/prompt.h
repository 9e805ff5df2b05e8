/* The interactive prompt. It reads lines, and lua/lumat/repl.lua does the rest. */
#pragma once

#include <stdbool.h>

struct lua_State;

/* Runs until the input ends. False if the prompt cannot start, or a statement failed that did not
 * come from a terminal. */
bool cli_prompt(struct lua_State *L);
