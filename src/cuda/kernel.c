#include "cuda/kernel.h"

#include "cuda/compiler.h"
#include "cuda/launcher.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  BUCKETS = 1024,
  /* On an H100 a launcher takes 115 KB of the card's memory, and to make it as long as it saves in
   * about this many launches. */
  FINDS_BEFORE_LAUNCHER = 16,
};

struct lm_kernel {
  lm_kernel *next; /* in its bucket */
  const lm_kernel_family *family;
  CUmodule module;
  CUfunction function;
  lm_launcher *launcher; /* once it has been found often */
  int finds, shared_bytes;
  size_t key_size;
  char key[];
};

struct lm_kernels {
  lm_compiler *compiler;
  lm_kernel *buckets[BUCKETS];
};

lm_status lm_kernels_open(lm_cuda *cuda) {
  cuda->kernels = calloc(1, sizeof *cuda->kernels);
  if (!cuda->kernels) return lm_no_host_memory(cuda->base.context);
  return lm_compiler_open(cuda->base.context, cuda->card.arch, &cuda->kernels->compiler);
}

static void discard(lm_cuda *cuda, lm_kernel *kernel) {
  lm_launcher_free(cuda, kernel->launcher);
  if (kernel->module) cuda->driver.cuModuleUnload(kernel->module);
  free(kernel);
}

void lm_kernels_close(lm_cuda *cuda) {
  lm_kernels *kernels = cuda->kernels;
  if (!kernels) return;
  for (int i = 0; i < BUCKETS; i++)
    while (kernels->buckets[i]) {
      lm_kernel *kernel = kernels->buckets[i];
      kernels->buckets[i] = kernel->next;
      discard(cuda, kernel);
    }
  lm_compiler_close(kernels->compiler);
  free(kernels);
  cuda->kernels = NULL;
}

int lm_kernels_compiler_version(const lm_cuda *cuda) {
  return lm_compiler_version(cuda->kernels->compiler);
}

static lm_status load(lm_cuda *cuda, lm_kernel *kernel, const lm_bytes *cubin) {
  int static_bytes = 0;
  LM_TRY(LM_CU(cuda, cuModuleLoadData, &kernel->module, cubin->data));
  LM_TRY(
      LM_CU(cuda, cuModuleGetFunction, &kernel->function, kernel->module, kernel->family->entry));
  LM_TRY(LM_CU(cuda, cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
               kernel->function));
  return LM_CU(cuda, cuFuncSetAttribute, kernel->function,
               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               cuda->card.block_shared_bytes - static_bytes);
}

/* Leaves the source in FOLDER/ENTRY-HASH.sm_ARCH, for CI to choose from. */
static lm_status list(lm_cuda *cuda, const char *folder, const char *entry, const lm_text *source) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s-%016" PRIx64 ".sm_%d", folder, entry,
           lm_hash(LM_HASH_START, source->chars, source->length), cuda->card.arch);
  FILE *file = fopen(path, "we");
  bool written = file && fputs(source->chars, file) >= 0;
  if (file && fclose(file) == 0 && written) return LM_OK;
  return lm_refuse(cuda->base.context, "LUMAT_KERNEL_LIST: cannot write %s", path);
}

static lm_status build(lm_cuda *cuda, lm_kernel *kernel, const void *key) {
  if (kernel->family->shared_bytes) kernel->shared_bytes = kernel->family->shared_bytes(key);
  if (kernel->shared_bytes > cuda->card.block_shared_bytes) return LM_OK;
  LM_SCOPED_TEXT lm_text source = {0};
  kernel->family->write(&source, key);
  if (source.failed) return lm_no_host_memory(cuda->base.context);
  const char *folder = lm_cuda_is_dry(cuda) ? getenv("LUMAT_KERNEL_LIST") : NULL;
  if (folder && *folder) return list(cuda, folder, kernel->family->entry, &source);
  lm_bytes cubin = {0};
  lm_status status =
      lm_compile(cuda->kernels->compiler, kernel->family->entry, source.chars, &cubin);
  if (status == LM_OK && !lm_cuda_is_dry(cuda)) status = load(cuda, kernel, &cubin);
  free(cubin.data);
  return status;
}

/* While there is no memory for a launcher, plain launches do. */
static lm_status find_again(lm_cuda *cuda, lm_kernel *known, const lm_kernel **kernel) {
  *kernel = known;
  if (known->launcher || !known->function || cuda->base.context->recording ||
      ++known->finds < FINDS_BEFORE_LAUNCHER)
    return LM_OK;
  known->finds = 0;
  lm_status status = lm_launcher_new(cuda, known->function, &known->launcher);
  return status == LM_ERROR_MEMORY ? LM_OK : status;
}

lm_status lm_kernel_find(lm_cuda *cuda, const lm_kernel_family *family, const void *key,
                         size_t key_size, const lm_kernel **kernel) {
  lm_kernel **bucket = &cuda->kernels->buckets[lm_hash_key(key, key_size) % BUCKETS];
  for (lm_kernel *known = *bucket; known; known = known->next)
    if (known->family == family && known->key_size == key_size &&
        memcmp(known->key, key, key_size) == 0)
      return find_again(cuda, known, kernel);
  lm_kernel *fresh = malloc(sizeof *fresh + key_size);
  if (!fresh) return lm_no_host_memory(cuda->base.context);
  *fresh = (lm_kernel){.next = *bucket, .family = family, .key_size = key_size};
  memcpy(fresh->key, key, key_size);
  lm_status status = build(cuda, fresh, key);
  if (status == LM_OK)
    *kernel = *bucket = fresh;
  else
    discard(cuda, fresh);
  return status;
}

int lm_kernel_shared_bytes(const lm_kernel *kernel) { return kernel->shared_bytes; }

static lm_status launch_early(lm_cuda *cuda, const lm_kernel *kernel, lm_launch launch,
                              void *parameters[]) {
  CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                             .value.programmaticStreamSerializationAllowed = 1};
  CUlaunchConfig config = {.gridDimX = (unsigned)launch.blocks,
                           .gridDimY = (unsigned)lm_max(launch.blocks_y, 1),
                           .gridDimZ = 1,
                           .blockDimX = (unsigned)launch.threads,
                           .blockDimY = 1,
                           .blockDimZ = 1,
                           .sharedMemBytes = (unsigned)launch.shared_bytes,
                           .hStream = cuda->base.stream,
                           .attrs = &early,
                           .numAttrs = 1};
  return LM_CU(cuda, cuLaunchKernelEx, &config, kernel->function, parameters, NULL);
}

lm_status lm_kernel_launch(lm_cuda *cuda, const lm_kernel *kernel, lm_launch launch,
                           const void *arguments) {
  if (launch.blocks == 0) return LM_OK;
  if (launch.blocks > INT32_MAX)
    return lm_refuse(cuda->base.context,
                     "the work needs %" PRId64 " blocks, more than one launch has", launch.blocks);
  void *parameters[] = {(void *)arguments};
  if (launch.starts_early) return launch_early(cuda, kernel, launch, parameters);
  if (kernel->launcher && !cuda->capture)
    return lm_launcher_run(cuda, kernel->launcher, launch, arguments);
  return LM_CU(cuda, cuLaunchKernel, kernel->function, (unsigned)launch.blocks,
               (unsigned)lm_max(launch.blocks_y, 1), 1, (unsigned)launch.threads, 1, 1,
               (unsigned)launch.shared_bytes, cuda->base.stream, parameters, NULL);
}
