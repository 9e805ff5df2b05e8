#include "cuda/compiler.h"

#include "core/context.h"
#include "core/embedded.h"
#include "core/text.h"
#include "cuda/loader.h"
#include "cuda/signals.h"

#include <inttypes.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
  X(nvrtcVersion)                                                                                  \
  X(nvrtcGetErrorString)                                                                           \
  X(nvrtcCreateProgram)                                                                            \
  X(nvrtcDestroyProgram)                                                                           \
  X(nvrtcCompileProgram)                                                                           \
  X(nvrtcGetProgramLogSize)                                                                        \
  X(nvrtcGetProgramLog)                                                                            \
  X(nvrtcGetCUBINSize)                                                                             \
  X(nvrtcGetCUBIN)

struct lm_compiler {
  NVRTC_FUNCTIONS(LM_SYMBOL_FIELD)
  lm_context *context;
  int version, header_count;
  const char **header_names, **header_texts;
  char target[32];
};

static const char *const fixed_options[] = {"--std=c++17", "--ptxas-options=-v",
                                            "--diag-suppress=128,177,186,550"};

static lm_status check(const lm_compiler *compiler, nvrtcResult result, const char *function) {
  if (result == NVRTC_SUCCESS) return LM_OK;
  return lm_fail(compiler->context, LM_ERROR_DEVICE, "%s failed with %s", function,
                 compiler->nvrtcGetErrorString(result));
}
#define NVRTC(compiler, function, ...) check(compiler, (compiler)->function(__VA_ARGS__), #function)

static lm_status list_headers(lm_compiler *self) {
  while (lm_embedded_kernels[self->header_count].name) self->header_count++;
  self->header_names = (const char **)calloc(2 * (size_t)self->header_count + 1, sizeof(char *));
  if (!self->header_names) return lm_no_host_memory(self->context);
  self->header_texts = self->header_names + self->header_count;
  for (int i = 0; i < self->header_count; i++) {
    self->header_names[i] = lm_embedded_kernels[i].name;
    self->header_texts[i] = lm_embedded_kernels[i].text;
  }
  return LM_OK;
}

lm_status lm_compiler_open(lm_context *context, int arch, lm_compiler **compiler) {
#define SYMBOL(function) LM_SYMBOL(lm_compiler, function)
  static const lm_symbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};
  lm_compiler *self = *compiler = calloc(1, sizeof *self);
  if (!self) return lm_no_host_memory(context);
  self->context = context;
  LM_TRY(lm_load_library(context, LM_NVRTC_FILE, symbols, LM_COUNT(symbols), self));
  int major = 0, minor = 0;
  LM_TRY(NVRTC(self, nvrtcVersion, &major, &minor));
  self->version = 1000 * major + 10 * minor;
  snprintf(self->target, sizeof self->target, "--gpu-architecture=sm_%d", arch);
  return list_headers(self);
}

void lm_compiler_close(lm_compiler *compiler) {
  if (compiler) free((void *)compiler->header_names);
  free(compiler);
}

int lm_compiler_version(const lm_compiler *compiler) { return compiler->version; }

/* Adds the text of every header that `text` includes, at any depth, to the hash. */
static uint64_t hash_includes(const lm_compiler *compiler, const char *text, bool seen[],
                              uint64_t hash) {
  static const char directive[] = "#include \"";
  while ((text = strstr(text, directive))) {
    text += strlen(directive);
    for (int i = 0; i < compiler->header_count; i++) {
      const char *name = compiler->header_names[i], *header = compiler->header_texts[i];
      if (seen[i] || strncmp(text, name, strlen(name)) != 0) continue;
      seen[i] = true;
      hash = hash_includes(compiler, header, seen, lm_hash(hash, header, strlen(header)));
    }
  }
  return hash;
}

/* All that decides the cubin. */
static void write_identity(const lm_compiler *compiler, const char *source, lm_text *identity) {
  bool seen[compiler->header_count];
  memset(seen, 0, sizeof seen);
  lm_text_add(identity, "// nvrtc %d, headers %016" PRIx64 ", %s", compiler->version,
              hash_includes(compiler, source, seen, LM_HASH_START), compiler->target);
  for (int i = 0; i < LM_COUNT(fixed_options); i++) lm_text_add(identity, " %s", fixed_options[i]);
  lm_text_add(identity, "\n%s", source);
}

static lm_status read_log(const lm_compiler *compiler, nvrtcProgram program, char **log) {
  size_t size = 0;
  LM_TRY(NVRTC(compiler, nvrtcGetProgramLogSize, program, &size));
  *log = calloc(size + 1, 1);
  if (!*log) return lm_no_host_memory(compiler->context);
  return NVRTC(compiler, nvrtcGetProgramLog, program, *log);
}

static lm_status build(const lm_compiler *compiler, nvrtcProgram program, char **log,
                       lm_bytes *cubin) {
  const char *options[LM_COUNT(fixed_options) + 1] = {compiler->target};
  memcpy(options + 1, fixed_options, sizeof fixed_options);
  sigset_t mask;
  lm_shield_signals(&mask);
  lm_status status = NVRTC(compiler, nvrtcCompileProgram, program, LM_COUNT(options), options);
  lm_restore_signals(&mask);
  LM_TRY(read_log(compiler, program, log));
  if (status != LM_OK)
    return lm_fail(compiler->context, status, "%s\n%s", compiler->context->message, *log);
  LM_TRY(NVRTC(compiler, nvrtcGetCUBINSize, program, &cubin->size));
  cubin->data = malloc(cubin->size);
  if (!cubin->data) return lm_no_host_memory(compiler->context);
  return NVRTC(compiler, nvrtcGetCUBIN, program, cubin->data);
}

static void log_file(const char *name, const lm_text *identity, const char *extension,
                     const char *data, size_t size) {
  const char *folder = getenv("LUMAT_KERNEL_LOG");
  if (!folder || !*folder) return;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s-%016" PRIx64 ".%s", folder, name,
           lm_hash(LM_HASH_START, identity->chars, identity->length), extension);
  FILE *file = fopen(path, "wb");
  if (!file) return;
  fwrite(data, 1, size, file);
  fclose(file);
}

lm_status lm_compile(lm_compiler *compiler, const char *name, const char *source, lm_bytes *cubin) {
  LM_SCOPED_TEXT lm_text identity = {0};
  write_identity(compiler, source, &identity);
  if (identity.failed) return lm_no_host_memory(compiler->context);
  if (lm_cache_read(identity.chars, cubin)) return LM_OK;

  compiler->context->stats.compiles++;
  log_file(name, &identity, "cu", identity.chars, identity.length);
  nvrtcProgram program = NULL;
  LM_AUTO_FREE char *log = NULL;
  LM_TRY(NVRTC(compiler, nvrtcCreateProgram, &program, source, name, compiler->header_count,
               compiler->header_texts, compiler->header_names));
  lm_status status = build(compiler, program, &log, cubin);
  compiler->nvrtcDestroyProgram(&program);
  LM_TRY(status);
  log_file(name, &identity, "log", log, strlen(log));
  log_file(name, &identity, "cubin", cubin->data, cubin->size);
  lm_cache_write(identity.chars, cubin, LM_CACHE_BYTES);
  return LM_OK;
}
