/* Compiled kernels on disk, in $XDG_CACHE_HOME/lumat. Every failure here costs only time. */
#pragma once

#include "core/portable.h"

#define LM_CACHE_BYTES (INT64_C(256) << 20)

typedef struct lm_bytes {
  char *data;
  size_t size;
} lm_bytes;

/* Finds the intact entry with exactly this identity. The caller frees `cubin->data`. */
bool lm_cache_read(const char *identity, lm_bytes *cubin);

/* Stores an entry atomically, and drops the least recently used ones beyond `limit_bytes`. */
void lm_cache_write(const char *identity, const lm_bytes *cubin, int64_t limit_bytes);
