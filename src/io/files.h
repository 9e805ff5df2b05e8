/* Arrays and sparse matrices in files, whose format goes by the extension. */
#pragma once

#include "core/sparse.h"

typedef struct lm_load_options {
  lm_device *device;
  lm_dtype dtype;   /* LM_DTYPES for the file's own */
  bool dense;       /* a sparse file may become a dense array */
  lm_format format; /* of a sparse result */
} lm_load_options;

/* Both are zeroed, and the file decides which one is filled. */
typedef struct lm_loaded {
  lm_array *dense;
  lm_sparse *sparse;
} lm_loaded;

lm_status lm_load(const char *path, const lm_load_options *options, lm_loaded result);

/* Replaces the file in one step, or leaves it as it was. */
lm_status lm_save(const char *path, const lm_array *array);
lm_status lm_save_sparse(const char *path, lm_sparse *matrix);
