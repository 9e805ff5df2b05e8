/* Reads lines from a terminal, with editing, completion and a history that outlasts the run. */
#pragma once

#include <stdbool.h>

typedef struct cli_editor cli_editor;

/* What to insert after `text`, and what to list if that is nothing. Both may be NULL. */
typedef struct cli_completion {
  const char *insertion, *choices;
} cli_completion;
typedef cli_completion cli_completer(void *owner, const char *text, int length, int columns);

/* NULL if there is no memory. */
cli_editor *cli_editor_open(cli_completer *complete, void *owner);
void cli_editor_close(cli_editor *editor);

/* The line with its newline, which lasts until the next one. NULL at the end of the input, and if a
 * signal came, which sets `*cancelled`. */
const char *cli_editor_read(cli_editor *editor, const char *prompt, bool *cancelled);
