#include "cpu/cpu.h"

#include "core/launch.h"
#include "core/text.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };
/* Waking a thread costs a few microseconds, which is about this much arithmetic. */
#define OPERATIONS_PER_THREAD 32768.0

typedef struct cpu_device {
  lm_device base;
  lm_fault fault;
  int32_t raised, stop;
  lm_stream draw;
} cpu_device;

int lm_cpu_threads(double operations) {
  int all = omp_get_max_threads();
  return operations >= OPERATIONS_PER_THREAD * fmax(2, all / 8.0) ? all : 1;
}

static lm_status open_cpu(lm_device *device) {
  cpu_device *cpu = (cpu_device *)device;
  struct sysinfo system;
  if (sysinfo(&system) != 0)
    return lm_fail(device->context, LM_ERROR_DEVICE, "the size of its memory cannot be read");
  int threads = lm_launch_threads();
  if (threads > 0) omp_set_num_threads(threads);
  device->is_host = true;
  device->memory_bytes = (int64_t)(system.totalram + system.totalswap) * system.mem_unit;
  device->fault = &cpu->fault;
  device->raised = &cpu->raised;
  device->stop = &cpu->stop;
  device->draw = &cpu->draw;
  return LM_OK;
}

static void describe(lm_device *device, lm_text *text) {
  (void)device;
  lm_text_add(text, "name\tCPU (%s)\nthreads\t%d\nblas\t%s\n", openblas_get_corename(),
              omp_get_max_threads(), openblas_get_config());
}

static lm_status allocate(lm_device *device, size_t bytes, void **block) {
  (void)device;
  bool huge = bytes >= (size_t)2 * HUGE_PAGE;
  if (posix_memalign(block, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0) return LM_ERROR_MEMORY;
  if (huge) madvise(*block, bytes, MADV_HUGEPAGE);
  return LM_OK;
}

static void deallocate(lm_device *device, void *block) {
  (void)device;
  free(block);
}

static lm_status copy(lm_device *device, void *target, const void *source, size_t bytes) {
  (void)device;
  memcpy(target, source, bytes);
  return LM_OK;
}

static lm_status succeed(lm_device *device) { return (void)device, LM_OK; }
static void do_nothing(lm_device *device) { (void)device; }

#define EXECUTOR(KIND, name) [LM_COMMAND_##KIND] = &lm_cpu_##name,

const lm_backend lm_cpu_backend = {
    .device_size = sizeof(cpu_device),
    .open = open_cpu,
    .close = do_nothing,
    .describe = describe,
    .allocate = allocate,
    .deallocate = deallocate,
    .trim = do_nothing,
    .upload = copy,
    .download = copy,
    .synchronize = succeed,
    .catch_up = succeed,
    .replay = lm_cpu_replay,
    .enter = succeed,
    .leave = do_nothing,
    .executors = {LM_COMMANDS(EXECUTOR)},
};
