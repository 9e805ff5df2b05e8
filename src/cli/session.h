/* Runs what the command line asks for, in a Lua state of its own. */
#pragma once

#include "cli/options.h"

/* The exit status. Errors have gone to standard error. */
int cli_run(const cli_options *options);

/* Flushes standard output. False, after a message, if any write to it has failed. */
bool cli_flush_output(void);
