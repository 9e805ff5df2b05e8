/* Arrays in files, whose format goes by the extension. */
#pragma once

#include "core/array.h"

typedef struct lm_load_options {
  lm_device *device;
  lm_dtype dtype; /* LM_DTYPES for the file's own */
  bool dense;     /* a sparse file may become a dense array */
} lm_load_options;

lm_status lm_load(const char *path, const lm_load_options *options, lm_array *result);

/* Replaces the file in one step, or leaves it as it was. */
lm_status lm_save(const char *path, const lm_array *array);
