/* Text that grows. Start from zeros; after a failed allocation, appends do nothing. */
#pragma once

#include "core/status.h"

typedef struct lm_text {
  char *chars; /* terminated; NULL while empty */
  size_t length, capacity;
  bool failed;
} lm_text;

void lm_text_add(lm_text *text, const char *format, ...) LM_PRINTF(2, 3);
void lm_text_free(lm_text *text);
#define LM_SCOPED_TEXT __attribute__((cleanup(lm_text_free)))

/* FNV-1a. Start from LM_HASH_START, and pass the result on to hash more. */
#define LM_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t lm_hash(uint64_t hash, const void *bytes, size_t count);

/* A quicker hash, a word at a time, for the tables that every launch looks into. */
uint32_t lm_hash_key(const void *key, size_t size);
