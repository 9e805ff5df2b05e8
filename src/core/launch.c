#include "core/launch.h"

#include "core/portable.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* The number that the variable starts with, or 0. */
static int variable(const char *name) {
  const char *text = getenv(name);
  long number = text ? strtol(text, NULL, 10) : 0;
  return number > 0 && number <= INT32_MAX ? (int)number : 0;
}

/* Slurm comes last, since mpirun starts its daemons with srun. A batch script is no step. */
lm_launch lm_launch_read(void) {
  static const char *const launchers[][4] = {
      {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
       "OMPI_COMM_WORLD_LOCAL_SIZE"},
      {"PMI_SIZE", "PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
      {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
  };
  for (int i = 0; i < LM_COUNT(launchers); i++) {
    const char *const *names = launchers[i];
    if (variable(names[0]) && getenv(names[2]))
      return (lm_launch){variable(names[0]), variable(names[1]), variable(names[2]),
                         variable(names[3])};
  }
  return (lm_launch){variable("PMI_SIZE"), variable("PMI_RANK")};
}

/* A launcher makes each rank the leader of a process group. A rank's children only inherit its
 * variables, and with no PMIx server MPI cannot start. */
bool lm_launch_is_expected(void) {
  return lm_launch_read().size > 1 && getenv("PMIX_RANK") && getpgrp() == getpid();
}

static int cores_of(pid_t process) {
  cpu_set_t cores;
  return sched_getaffinity(process, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/* The launcher's cores are those that its ranks have between them, however it has bound each. */
int lm_launch_threads(void) {
  int ranks = lm_launch_read().local_size, granted = variable("SLURM_CPUS_PER_TASK");
  if (ranks < 2 || getenv("OMP_NUM_THREADS")) return 0;
  return (int)lm_min(cores_of(0), granted ? granted : lm_max(1, cores_of(getppid()) / ranks));
}
