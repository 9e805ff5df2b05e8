/* From a kernel's source to its cubin, through the disk cache or NVRTC. It needs no card. */
#pragma once

#include "core/status.h"
#include "cuda/cache.h"

typedef struct lm_compiler lm_compiler;

lm_status lm_compiler_open(lm_context *context, int arch, lm_compiler **compiler);
/* Takes NULL too. */
void lm_compiler_close(lm_compiler *compiler);
/* As 13000 for NVRTC 13.0. */
int lm_compiler_version(const lm_compiler *compiler);

/* The caller frees `cubin->data`, also after a failure. With LUMAT_KERNEL_LOG set to a folder, each
 * kernel that is compiled leaves its source, its cubin and its use of registers there. */
lm_status lm_compile(lm_compiler *compiler, const char *name, const char *source, lm_bytes *cubin);
