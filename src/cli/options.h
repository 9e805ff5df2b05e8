/* The program's command line. */
#pragma once

#include <stdbool.h>

enum { CLI_SUCCESS, CLI_FAILURE, CLI_WRONG_USAGE };

typedef struct cli_options {
  int count;
  char **words;
  const char *device;
  const char **chunks; /* the code of each -e, in order */
  int chunk_count;
  int script;      /* its place in `words`, or 0 */
  bool read_input; /* the script is standard input */
  bool prompt, profile, info, version, help;
} cli_options;

extern const char cli_usage[];

/* Reads `words` into the other fields; `chunks` must have room for `count`. False, after a message
 * on standard error, if the usage is wrong. */
bool cli_parse(cli_options *options);
