/* Kernels: found in memory, else in the disk cache, else compiled by NVRTC. */
#pragma once

#include "core/text.h"
#include "cuda/device.h"

/* One `extern "C" __global__` function, in as many variants as it has keys. */
typedef struct lm_kernel_family {
  const char *entry;
  /* Writes the variant's source: a few definitions, then an #include of the file in cuda/kernels/.
   * It depends on the key alone. Includes are by path below src/, and the dialect is C++17. */
  void (*write)(lm_text *source, const void *key);
  /* Optional: the dynamic shared memory of a variant, for when it is slow to work out. */
  int (*shared_bytes)(const void *key);
} lm_kernel_family;

typedef struct lm_kernel lm_kernel;

/* For `prepare`. Keys are compared as bytes, so clear their padding. The kernel lasts as long as
 * the device. */
lm_status lm_kernel_find(lm_cuda *cuda, const lm_kernel_family *family, const void *key,
                         size_t key_size, const lm_kernel **kernel);

/* What the family's `shared_bytes` gave. If the card has less, the kernel must not be launched. */
int lm_kernel_shared_bytes(const lm_kernel *kernel);

typedef struct lm_launch {
  int64_t blocks;   /* along x; more than the grid's limit is an error */
  int threads;      /* along x */
  int shared_bytes; /* dynamic, up to the card's block_shared_bytes */
  int blocks_y;     /* up to 65,535; 0 means 1 */
  /* From sm_90: it may start before the kernel ahead of it ends, and itself waits for that. */
  bool starts_early;
} lm_launch;

/* For `run`. Every kernel takes one struct, as `const __grid_constant__ T arguments`. */
lm_status lm_kernel_launch(lm_cuda *cuda, const lm_kernel *kernel, lm_launch launch,
                           const void *arguments);

lm_status lm_kernels_open(lm_cuda *cuda);
void lm_kernels_close(lm_cuda *cuda);
/* As 13000 for NVRTC 13.0. */
int lm_kernels_compiler_version(const lm_cuda *cuda);
