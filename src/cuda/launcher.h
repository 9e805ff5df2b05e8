/* A graph of one kernel, through which a kernel that runs often is launched. On an H200 with driver
 * 580 that takes the host 3.3 us with new arguments and 2 us with the last ones, against 4.6. */
#pragma once

#include "cuda/kernel.h"

typedef struct lm_launcher lm_launcher;

/* Leaves `*launcher` alone if it fails. */
lm_status lm_launcher_new(lm_cuda *cuda, CUfunction function, lm_launcher **launcher);
void lm_launcher_free(lm_cuda *cuda, lm_launcher *launcher);

/* Launches that are already queued keep their arguments. The stream must not be capturing. */
lm_status lm_launcher_run(lm_cuda *cuda, lm_launcher *launcher, lm_launch launch,
                          const void *arguments);
