#include "cli/options.h"

#include <stdio.h>
#include <string.h>

const char cli_usage[] = "usage: lumat [options] [script.lua [args]]\n"
                         "With nothing to run, lumat starts its prompt.\n"
                         "  -e code     run the Lua code; may be given several times\n"
                         "  -i          start the prompt after the code and the script\n"
                         "  -           run standard input as the script\n"
                         "  --          end the options\n"
                         "  --device D  use cpu, cuda or cuda:N; the default is LUMAT_DEVICE,\n"
                         "              else the first GPU, else the CPU\n"
                         "  --info      describe the device and the libraries\n"
                         "  --profile   report each operation's time, launches and waits\n"
                         "  --version   print the version\n"
                         "  --help      print this text\n";

static bool refuse(const char *problem, const char *word) {
  fprintf(stderr, "lumat: %s '%s'\n%s", problem, word, cli_usage);
  return false;
}

/* The rest of the word after `prefix`, or NULL if it does not start so. */
static const char *after(const char *word, const char *prefix) {
  return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

/* Reads the option at `*at`, and leaves `*at` on its last word. */
static bool parse_option(cli_options *options, int *at) {
  const char *word = options->words[*at], *value = NULL;
  if (strcmp(word, "-e") == 0 || strcmp(word, "--device") == 0) {
    if (++*at == options->count) return refuse("a value must follow", word);
    value = options->words[*at];
  }
  if (after(word, "-e"))
    options->chunks[options->chunk_count++] = value ? value : after(word, "-e");
  else if (value || after(word, "--device="))
    options->device = value ? value : after(word, "--device=");
  else if (strcmp(word, "-i") == 0)
    options->prompt = true;
  else if (strcmp(word, "--profile") == 0)
    options->profile = true;
  else if (strcmp(word, "--info") == 0)
    options->info = true;
  else if (strcmp(word, "--version") == 0 || strcmp(word, "-v") == 0)
    options->version = true;
  else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
    options->help = true;
  else
    return refuse("unknown option", word);
  return true;
}

bool cli_parse(cli_options *options) {
  for (int at = 1; at < options->count; at++) {
    const char *word = options->words[at];
    if (strcmp(word, "--") == 0) {
      options->script = at + 1 < options->count ? at + 1 : 0;
      break;
    }
    options->read_input = strcmp(word, "-") == 0;
    if (options->read_input || word[0] != '-') {
      options->script = at;
      break;
    }
    if (!parse_option(options, &at)) return false;
  }
  return true;
}
