#include "cli/session.h"
#include "lumat.h"

#include <stdio.h>

static int run(cli_options *options) {
  if (!cli_parse(options)) return CLI_WRONG_USAGE;
  if (options->help) fputs(cli_usage, stdout);
  if (options->version) printf("lumat %s\n", lumat_version());
  if (options->help || options->version) return CLI_SUCCESS;
  options->prompt |= !options->script && options->chunk_count == 0 && !options->info;
  return cli_run(options);
}

int main(int count, char **words) {
  const char *chunks[count + 1];
  cli_options options = {.count = count, .words = words, .chunks = chunks};
  int status = run(&options);
  return status == CLI_SUCCESS && !cli_flush_output() ? CLI_FAILURE : status;
}
