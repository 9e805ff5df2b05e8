/* compile_kernel FILE: compiles a source that LUMAT_KERNEL_LIST wrote, for the architecture that
 * ends its name. */
#include "core/context.h"
#include "cuda/compiler.h"

#include <stdio.h>
#include <stdlib.h>

static char *read_source(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) return NULL;
  char *source = NULL;
  size_t capacity = 0;
  ssize_t length = getdelim(&source, &capacity, 0, file);
  fclose(file);
  if (length > 0) return source;
  free(source);
  return NULL;
}

static lm_status compile(lm_context *context, int arch, const char *source) {
  lm_compiler *compiler = NULL;
  lm_bytes cubin = {0};
  lm_status status = lm_compiler_open(context, arch, &compiler);
  if (status == LM_OK) status = lm_compile(compiler, "kernel", source, &cubin);
  free(cubin.data);
  lm_compiler_close(compiler);
  return status;
}

int main(int argc, char **argv) {
  const char *ending = argc == 2 ? strrchr(argv[1], '_') : NULL;
  LM_AUTO_FREE char *source = ending ? read_source(argv[1]) : NULL;
  lm_context *context = source ? lm_context_new(NULL, NULL) : NULL;
  if (!context) {
    fputs("usage: compile_kernel ENTRY-HASH.sm_ARCH\n", stderr);
    return 2;
  }
  lm_status status = compile(context, (int)strtol(ending + 1, NULL, 10), source);
  if (status != LM_OK) fprintf(stderr, "%s: %s\n%s\n", argv[1], context->message, source);
  lm_context_release(context);
  return status != LM_OK;
}
