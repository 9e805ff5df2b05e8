/* Takes a batch through column-major scratch memory a chunk at a time, as the vendor's routines
 * need it, and passes verdicts on its members. */
#pragma once

#include "cuda/kernel.h"
#include "cuda/scratch_arguments.h"

enum { LM_SCRATCH_ALIGNMENT = 256 }; /* of each part of a workspace */

/* The source of a kernel in cuda/kernels/ that needs only its type T, which `dtype` points to. */
void lm_scratch_write_typed(lm_text *source, const void *dtype, const char *name);

/* For `prepare`. */
lm_status lm_scratch_find(lm_cuda *cuda, lm_dtype dtype, const lm_kernel **kernel);

/* How many of `count` members a chunk has, if each needs `scratch_bytes` and brings `input_bytes`.
 * The workspace then stays below 256 MiB or the input's size, unless one member needs more. */
int64_t lm_scratch_chunk_members(int64_t count, int64_t scratch_bytes, int64_t input_bytes);

/* The next part of a command's workspace, of which `*used` bytes are taken. NULL in `prepare`. */
void *lm_scratch_take(const lm_command *command, int64_t *used, int64_t bytes);

/* An aligned address that stands for a part of the workspace before there is one. */
char *lm_scratch_nowhere(void);

/* For `run`. */
lm_status lm_scratch_clear(lm_cuda *cuda, void *start, int64_t bytes);
lm_status lm_scratch_move(lm_cuda *cuda, const lm_kernel *kernel, const lm_chunk *chunk,
                          const lm_scratch_copy *copy);
lm_status lm_scratch_conclude(lm_cuda *cuda, const lm_kernel *kernel, const lm_chunk *chunk,
                              const lm_scratch_conclusion *conclusion);
