#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool reserve(lm_text *text, size_t more) {
  size_t needed = text->length + more + 1;
  if (needed <= text->capacity) return true;
  char *chars = realloc(text->chars, 2 * needed);
  if (!chars) return false;
  text->chars = chars;
  text->capacity = 2 * needed;
  return true;
}

void lm_text_add(lm_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  text->failed = text->failed || length < 0 || !reserve(text, (size_t)length);
  if (text->failed) return;
  va_start(arguments, format);
  vsnprintf(text->chars + text->length, (size_t)length + 1, format, arguments);
  va_end(arguments);
  text->length += (size_t)length;
}

void lm_text_free(lm_text *text) {
  free(text->chars);
  *text = (lm_text){0};
}

uint64_t lm_hash(uint64_t hash, const void *bytes, size_t count) {
  for (size_t i = 0; i < count; i++)
    hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
  return hash;
}

uint32_t lm_hash_key(const void *key, size_t size) {
  const char *bytes = key;
  uint64_t hash = size, word = 0;
  size_t at = 0;
  for (; at + sizeof word <= size; at += sizeof word) {
    memcpy(&word, bytes + at, sizeof word);
    hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  }
  return (uint32_t)(lm_hash(hash, bytes + at, size - at) >> 32);
}
