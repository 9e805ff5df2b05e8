#include "cli/editor.h"

#include <errno.h>
#include <histedit.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { HISTORY_LINES = 1000 };

struct cli_editor {
  EditLine *line;
  History *history;
  char history_path[PATH_MAX]; /* empty with no home folder */
  const char *prompt;
  cli_completer *complete;
  void *owner;
};

static cli_editor *editor_of(EditLine *line) {
  void *editor = NULL;
  el_get(line, EL_CLIENTDATA, &editor);
  return editor;
}

static const char *prompt_of(EditLine *line) { return editor_of(line)->prompt; }

static unsigned char complete_word(EditLine *line, int key) {
  (void)key;
  const cli_editor *editor = editor_of(line);
  const LineInfo *typed = el_line(line);
  cli_completion found =
      editor->complete(editor->owner, typed->buffer, (int)(typed->cursor - typed->buffer));
  if (found.insertion) return el_insertstr(line, found.insertion) == 0 ? CC_REFRESH : CC_ERROR;
  if (!found.choices) return CC_ERROR;
  printf("\n%s\n", found.choices);
  return CC_REDISPLAY;
}

/* Reading the file first keeps the lines of other prompts that are open. */
static void remember(cli_editor *editor, const char *line) {
  HistEvent event;
  char *entry = strndup(line, strcspn(line, "\n"));
  if (history(editor->history, &event, H_LOAD, editor->history_path) > 0) {
    history(editor->history, &event, H_CLEAR);
    history(editor->history, &event, H_LOAD, editor->history_path);
  }
  if (entry) history(editor->history, &event, H_ENTER, entry);
  history(editor->history, &event, H_SAVE, editor->history_path);
  free(entry);
}

static void open_history(cli_editor *editor) {
  HistEvent event;
  const char *home = getenv("HOME");
  if (home) snprintf(editor->history_path, PATH_MAX, "%s/.lumat_history", home);
  history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
  history(editor->history, &event, H_SETUNIQUE, 1);
  history(editor->history, &event, H_LOAD, editor->history_path);
  el_set(editor->line, EL_HIST, history, editor->history);
}

cli_editor *cli_editor_open(cli_completer *complete, void *owner) {
  (void)setlocale(LC_CTYPE, "");
  cli_editor *editor = malloc(sizeof *editor);
  if (!editor) return NULL;
  *editor = (cli_editor){el_init("lumat", stdin, stdout, stderr), history_init(),
                         .complete = complete, .owner = owner};
  if (!editor->line || !editor->history) {
    cli_editor_close(editor);
    return NULL;
  }
  el_set(editor->line, EL_CLIENTDATA, editor);
  el_set(editor->line, EL_EDITOR, "emacs");
  el_set(editor->line, EL_SIGNAL, 1);
  el_set(editor->line, EL_PROMPT, prompt_of);
  el_set(editor->line, EL_ADDFN, "lumat-complete", "Complete a name", complete_word);
  el_set(editor->line, EL_BIND, "^I", "lumat-complete", NULL);
  el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
  el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
  el_set(editor->line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
  open_history(editor);
  el_source(editor->line, NULL);
  return editor;
}

void cli_editor_close(cli_editor *editor) {
  if (!editor) return;
  if (editor->line) el_end(editor->line);
  if (editor->history) history_end(editor->history);
  free(editor);
}

const char *cli_editor_read(cli_editor *editor, const char *prompt, bool *cancelled) {
  int count = 0;
  editor->prompt = prompt;
  const char *line = el_gets(editor->line, &count);
  *cancelled = !line && count < 0 && errno == EINTR;
  if (line && line[strspn(line, " \t\n")]) remember(editor, line);
  if (!line) putchar('\n');
  return line;
}
