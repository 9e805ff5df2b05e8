#include "cli/prompt.h"

#include "cli/editor.h"
#include "cli/interrupt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct prompt {
  lumat_context *context;
  bool continues, interrupted; /* the latest statement is unfinished; Ctrl-C has stopped it */
  bool failed;                 /* any statement */
} prompt;

static lumat_value text_value(const char *text, size_t length) {
  return (lumat_value){LUMAT_STRING, .as.string = {text, length}};
}

static const char *text_of(lumat_value value) {
  return value.type == LUMAT_STRING ? value.as.string.chars : NULL;
}

static cli_completion complete(void *context, const char *text, int length, int columns) {
  lumat_value arguments[] = {text_value(text, (size_t)length),
                             {LUMAT_NUMBER, .as.number = columns}},
              found[2];
  lumat_call(context, "lumat.repl.complete", arguments, 2, found, 2);
  return (cli_completion){text_of(found[0]), text_of(found[1])};
}

/* Calls one of the functions of repl.lua that give `continues` and an error's line. */
static void step(prompt *self, const char *function, const char *line) {
  lumat_value argument = text_value(line, strlen(line)), results[2];
  cli_interrupt_statement(self->context);
  lumat_status status = lumat_call(self->context, function, &argument, 1, results, 2);
  cli_interrupt_statement(NULL);
  const char *error = status == LUMAT_OK ? text_of(results[1]) : lumat_error(self->context);
  self->continues = results[0].type == LUMAT_BOOLEAN && results[0].as.boolean;
  fflush(stdout);
  if (error) fprintf(stderr, "%.*s\n", (int)strcspn(error, "\n"), error);
  self->failed |= error != NULL;
  /* Running nothing takes a Ctrl-C that came too late, which would stop the next statement. */
  self->interrupted =
      status == LUMAT_ERROR_INTERRUPTED || lumat_run_string(self->context, "") != LUMAT_OK;
  if (self->interrupted) clearerr(stdin), clearerr(stdout);
}

static bool read_terminal(prompt *self) {
  cli_editor *editor = cli_editor_open(complete, self->context);
  if (!editor) return false;
  step(self, "lumat.repl.greet", "");
  for (bool cancelled = false;;) {
    const char *line = cli_editor_read(editor, self->continues ? "  ...> " : "lumat> ", &cancelled);
    if (!line && !cancelled) break;
    step(self, line ? "lumat.repl.feed" : "lumat.repl.cancel", line ? line : "");
  }
  cli_editor_close(editor);
  return true;
}

/* Ctrl-C ends the run, since the statements that follow count on the one that it stopped. */
static bool read_stream(prompt *self) {
  char *line = NULL;
  for (size_t room = 0; !self->interrupted && getline(&line, &room, stdin) >= 0;)
    step(self, "lumat.repl.feed", line);
  free(line);
  if (ferror(stdin)) perror("lumat: cannot read standard input");
  if (ferror(stdin) || self->interrupted) return false;
  step(self, "lumat.repl.finish", "");
  return !self->failed;
}

bool cli_prompt(struct lua_State *L) {
  lumat_options options = {sizeof options, .flags = LUMAT_INTERRUPTIBLE, .state = L};
  prompt self = {lumat_open(&options)};
  bool started = lumat_run_string(self.context, "require('lumat.repl').start()") == LUMAT_OK;
  if (!started) fprintf(stderr, "lumat: %s\n", lumat_error(self.context));
  bool succeeded = started && (isatty(STDIN_FILENO) ? read_terminal(&self) : read_stream(&self));
  cli_interrupt_process();
  lumat_close(self.context);
  return succeeded;
}
