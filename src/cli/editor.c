#include "cli/editor.h"

#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000 };

struct cli_editor {
  EditLine *line;
  History *history;
  char history_path[PATH_MAX]; /* empty with no home folder */
  bool unsaved;                /* the file lacks some of the history */
  bool pasting;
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

/* --- Pasting, in which Tab is text --- */

/* Asks the terminal to put marks around what is pasted. */
static void mark_pastes(EditLine *line, bool on) {
  const char *terminal = "dumb";
  if (isatty(STDOUT_FILENO)) el_get(line, EL_TERMINAL, &terminal);
  if (strcmp(terminal, "dumb") != 0) fputs(on ? "\033[?2004h" : "\033[?2004l", stdout);
  fflush(stdout);
}

static unsigned char start_paste(EditLine *line, int key) {
  (void)key;
  editor_of(line)->pasting = true;
  return CC_NORM;
}

static unsigned char end_paste(EditLine *line, int key) {
  (void)key;
  editor_of(line)->pasting = false;
  return CC_NORM;
}

/* Ctrl-C discards the rest of a paste, and its closing mark with it. */
static bool is_pasting(const cli_editor *editor) {
  return editor->pasting && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0;
}

/* --- Completion and history --- */

static unsigned char complete_word(EditLine *line, int key) {
  (void)key;
  const cli_editor *editor = editor_of(line);
  const LineInfo *typed = el_line(line);
  int length = (int)(typed->cursor - typed->buffer), columns = 0;
  el_get(line, EL_GETTC, "co", &columns, NULL);
  cli_completion found = is_pasting(editor)
                             ? (cli_completion){"\t"}
                             : editor->complete(editor->owner, typed->buffer, length, columns);
  if (found.insertion) return el_insertstr(line, found.insertion) == 0 ? CC_REFRESH : CC_ERROR;
  if (!found.choices) return CC_ERROR;
  printf("\n%s\n", found.choices);
  return CC_REDISPLAY;
}

/* Reading the file first keeps the lines of other prompts that are open. */
static void remember(cli_editor *editor, const char *line) {
  HistEvent event;
  char *entry = strndup(line, strcspn(line, "\n"));
  if (!editor->unsaved && history(editor->history, &event, H_LOAD, editor->history_path) > 0) {
    history(editor->history, &event, H_CLEAR);
    history(editor->history, &event, H_LOAD, editor->history_path);
  }
  if (entry) history(editor->history, &event, H_ENTER, entry);
  editor->unsaved = history(editor->history, &event, H_SAVE, editor->history_path) < 0;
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

/* --- The editor --- */

static void bind_keys(EditLine *line) {
  static const char *const keys[][2] = {
      {"^I", "lumat-complete"},           {"^R", "em-inc-search-prev"},
      {"^W", "ed-delete-prev-word"},      {"\033[3~", "ed-delete-next-char"},
      {"\033[1;5C", "em-next-word"},      {"\033[1;5D", "ed-prev-word"},
      {"\033[1;3C", "em-next-word"},      {"\033[1;3D", "ed-prev-word"},
      {"\033[200~", "lumat-start-paste"}, {"\033[201~", "lumat-end-paste"}};
  el_set(line, EL_EDITOR, "emacs");
  /* The narrow form leaks its copies of these names. */
  el_wset(line, EL_ADDFN, L"lumat-complete", L"Complete a name", complete_word);
  el_wset(line, EL_ADDFN, L"lumat-start-paste", L"Take Tab as text", start_paste);
  el_wset(line, EL_ADDFN, L"lumat-end-paste", L"Let Tab complete again", end_paste);
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
    el_set(line, EL_BIND, keys[i][0], keys[i][1], NULL);
}

/* In the C locale, libedit drops every character that is not ASCII. */
static void choose_encoding(void) {
  (void)setlocale(LC_CTYPE, "");
  if (strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968") == 0) (void)setlocale(LC_CTYPE, "C.UTF-8");
}

cli_editor *cli_editor_open(cli_completer *complete, void *owner) {
  choose_encoding();
  cli_editor *editor = malloc(sizeof *editor);
  if (!editor) return NULL;
  *editor = (cli_editor){el_init("lumat", stdin, stdout, stderr), history_init(),
                         .complete = complete, .owner = owner};
  if (!editor->line || !editor->history) {
    cli_editor_close(editor);
    return NULL;
  }
  el_set(editor->line, EL_CLIENTDATA, editor);
  el_set(editor->line, EL_SIGNAL, 1);
  el_set(editor->line, EL_PROMPT, prompt_of);
  bind_keys(editor->line);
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
  mark_pastes(editor->line, true);
  const char *line = el_gets(editor->line, &count);
  *cancelled = !line && count < 0 && errno == EINTR;
  mark_pastes(editor->line, false);
  if (line && line[strspn(line, " \t\n")]) remember(editor, line);
  if (!line) putchar('\n');
  return line;
}
