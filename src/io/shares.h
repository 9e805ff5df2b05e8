/* A .npy batch of which each rank holds a share. All ranks make these calls, after lm_job_enter. */
#pragma once

#include "ops/job.h"

/* Places along a first axis, from 0. */
typedef struct lm_share {
  int64_t first, count;
} lm_share;

/* An even split, in which the lowest ranks have one more. */
lm_share lm_share_of(int64_t total, int rank, int size);

lm_status lm_load_share(lm_job *job, const char *path, lm_device *device, lm_array *result);

/* The ranks have agreed on the path, the type and the shape of a row, and their rows make `total`.
 * The file is replaced only when all of them have written. */
lm_status lm_save_share(lm_job *job, const char *path, const lm_array *rows, int64_t first,
                        int64_t total);
