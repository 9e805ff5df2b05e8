/* Loads NVIDIA's libraries on first use, into structs of function pointers. */
#pragma once

#include "core/status.h"

#include <cuda.h>

typedef struct lm_symbol {
  const char *name;
  size_t offset;
} lm_symbol;

/* NVIDIA's headers rename functions by macro, so names are expanded before they become text. */
#define LM_QUOTE_TOKEN(token) #token
#define LM_QUOTE(token) LM_QUOTE_TOKEN(token)
#define LM_SYMBOL_FIELD(function) __typeof__(function) *(function);
#define LM_SYMBOL(table, function) {LM_QUOTE(function), offsetof(table, function)},

/* The library called `file`, from the loader's path or else the toolkit, or NULL. It stays loaded
 * until the process ends. */
void *lm_open_library(const char *file);

/* Fills `table` from such a library. */
lm_status lm_load_library(lm_context *context, const char *file, const lm_symbol symbols[],
                          int count, void *table);

/* Libraries load only in the major version whose headers lumat was built with. */
#define LM_CUSPARSE_FILE "libcusparse.so.12"
#if CUDA_VERSION >= 13000
#define LM_NVRTC_FILE "libnvrtc.so.13"
#define LM_CUBLAS_FILE "libcublas.so.13"
#define LM_CUSOLVER_FILE "libcusolver.so.12"
#else
#define LM_NVRTC_FILE "libnvrtc.so.12"
#define LM_CUBLAS_FILE "libcublas.so.12"
#define LM_CUSOLVER_FILE "libcusolver.so.11"
#endif
