#include "cuda/loader.h"

#include <dlfcn.h>

lm_status lm_load_library(lm_context *context, const char *file, const lm_symbol symbols[],
                          int count, void *table) {
  void *library = lm_open_library(file);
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
