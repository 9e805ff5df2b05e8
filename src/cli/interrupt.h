/* What Ctrl-C does. A program that was started with the signal ignored goes on ignoring it. */
#pragma once

#include "lumat.h"

/* Stops the script at its next call, wait or interpreted instruction. Compiled Lua code sees none
 * of those, so a second Ctrl-C ends the process. */
void cli_interrupt_script(lumat_context *context, struct lua_State *L);

/* Stops the statement that is running in an interruptible context, if that is not NULL; else it
 * only breaks off a read. */
void cli_interrupt_statement(lumat_context *context);

/* Ends the process. */
void cli_interrupt_process(void);
