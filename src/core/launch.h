/* What mpirun, mpiexec or srun has told this process through its environment. It needs no MPI, so
 * it can place arrays that are made before the ranks have met. */
#pragma once

#include <stdbool.h>

typedef struct lm_launch {
  int size; /* 0 if no launcher started the process */
  int rank, local_rank, local_size;
} lm_launch;

lm_launch lm_launch_read(void);

/* Whether other ranks may be waiting for this very process to start MPI. */
bool lm_launch_is_expected(void);

/* This rank's share of the machine's cores, or 0 if the usual number of threads should stay. */
int lm_launch_threads(void);
