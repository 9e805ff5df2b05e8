/* Where NVIDIA's libraries are looked for. The plug-in in src/dist/ links this too. */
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

void *lm_open_library(const char *file) {
  void *library = dlopen(file, RTLD_LAZY | RTLD_NODELETE);
  if (!library) library = open_in(getenv("CUDA_HOME"), "/lib64", file);
  if (!library) library = open_in(LUMAT_CUDA_LIBRARY_DIR, "", file);
  return library;
}
