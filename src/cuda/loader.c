#include "cuda/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static void *open_in(const char *folder, const char *below, const char *file) {
  if (!folder || !*folder) return NULL;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s%s/%s", folder, below, file);
  return dlopen(path, RTLD_LAZY | RTLD_NODELETE);
}

static void *open_library(const char *file) {
  void *library = dlopen(file, RTLD_LAZY | RTLD_NODELETE);
  if (!library) library = open_in(getenv("CUDA_HOME"), "/lib64", file);
  if (!library) library = open_in(LUMAT_CUDA_LIBRARY_DIR, "", file);
  return library;
}

lm_status lm_load_library(lm_context *context, const char *file, const lm_symbol symbols[],
                          int count, void *table) {
  void *library = open_library(file);
  if (!library)
    return lm_fail(context, LM_ERROR_DEVICE,
                   "no library %s on the loader's path or in CUDA_HOME/lib64 (%s)", file,
                   dlerror());
  for (int i = 0; i < count; i++) {
    void *function = dlsym(library, symbols[i].name);
    if (!function)
      return lm_fail(context, LM_ERROR_DEVICE, "%s is too old: it has no %s", file,
                     symbols[i].name);
    memcpy((char *)table + symbols[i].offset, &function, sizeof function);
  }
  return LM_OK;
}
