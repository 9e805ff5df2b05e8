/* What kernels/expm_step.cu is launched with. */
#pragma once

#include "core/portable.h"

enum { LM_EXPM_STEP_THREADS = 256, LM_EXPM_TILE = 64 };

typedef enum lm_expm_step {
  LM_EXPM_MEASURE,     /* finds the norm of power `index`, from 0 */
  LM_EXPM_HALVE_EARLY, /* scales the first power */
  LM_EXPM_HALVE_LATE,  /* scales all three, and settles the squarings */
  LM_EXPM_TERMS,       /* puts the terms of block `index` in sums[index % 2] */
  LM_EXPM_SQUARE,      /* squares sums[0] as often as each member needs, by way of sums[1] */
} lm_expm_step;

/* These start at 0. */
typedef struct lm_expm_state {
  double norms[3];
  uint64_t finished_tiles;
} lm_expm_state;

typedef struct lm_expm_progress {
  uint64_t tickets;
  int32_t most_rounds;
} lm_expm_progress;

/* Row-major members of n by n that follow each other. */
typedef struct lm_expm_matrices {
  lm_expm_step step;
  int index;
  int64_t count, n;
  void *powers[3], *sums[2];
  lm_expm_progress *progress;
  lm_expm_state *states; /* one for each member */
} lm_expm_matrices;
