#include "cuda/launcher.h"

#include <stdlib.h>

struct lm_launcher {
  CUfunction function;
  CUgraph graph;
  CUgraphNode node;
  CUgraphExec executable;
  /* What the executable holds. A launch of no blocks stands for unknown. */
  lm_launch launch;
  size_t argument_bytes;
  char arguments[];
};

static CUDA_KERNEL_NODE_PARAMS node_of(const lm_launcher *launcher, lm_launch launch,
                                       void *parameters[]) {
  return (CUDA_KERNEL_NODE_PARAMS){.func = launcher->function,
                                   .gridDimX = (unsigned)launch.blocks,
                                   .gridDimY = (unsigned)lm_max(launch.blocks_y, 1),
                                   .gridDimZ = 1,
                                   .blockDimX = (unsigned)launch.threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .sharedMemBytes = (unsigned)launch.shared_bytes,
                                   .kernelParams = parameters};
}

static lm_status instantiate(lm_cuda *cuda, lm_launcher *launcher) {
  void *parameters[] = {launcher->arguments};
  CUDA_KERNEL_NODE_PARAMS node = node_of(launcher, (lm_launch){1, 1}, parameters);
  LM_TRY(LM_CU(cuda, cuGraphCreate, &launcher->graph, 0));
  LM_TRY(LM_CU(cuda, cuGraphAddKernelNode, &launcher->node, launcher->graph, NULL, 0, &node));
  return LM_CU(cuda, cuGraphInstantiateWithFlags, &launcher->executable, launcher->graph, 0);
}

lm_status lm_launcher_new(lm_cuda *cuda, CUfunction function, lm_launcher **launcher) {
  size_t offset = 0, bytes = 0;
  LM_TRY(LM_CU(cuda, cuFuncGetParamInfo, function, 0, &offset, &bytes));
  lm_launcher *fresh = calloc(1, sizeof *fresh + bytes);
  if (!fresh) return lm_no_host_memory(cuda->base.context);
  fresh->function = function;
  fresh->argument_bytes = bytes;
  lm_status status = instantiate(cuda, fresh);
  if (status == LM_OK)
    *launcher = fresh;
  else
    lm_launcher_free(cuda, fresh);
  return status;
}

void lm_launcher_free(lm_cuda *cuda, lm_launcher *launcher) {
  if (!launcher) return;
  if (launcher->executable) cuda->driver.cuGraphExecDestroy(launcher->executable);
  if (launcher->graph) cuda->driver.cuGraphDestroy(launcher->graph);
  free(launcher);
}

/* Padding that differs only costs an update. */
static bool holds(const lm_launcher *launcher, lm_launch launch, const void *arguments) {
  const lm_launch *held = &launcher->launch;
  return held->blocks == launch.blocks && held->blocks_y == launch.blocks_y &&
         held->threads == launch.threads && held->shared_bytes == launch.shared_bytes &&
         memcmp(launcher->arguments, arguments, launcher->argument_bytes) == 0;
}

static lm_status update(lm_cuda *cuda, lm_launcher *launcher, lm_launch launch,
                        const void *arguments) {
  void *parameters[] = {memcpy(launcher->arguments, arguments, launcher->argument_bytes)};
  CUDA_KERNEL_NODE_PARAMS node = node_of(launcher, launch, parameters);
  launcher->launch.blocks = 0;
  LM_TRY(LM_CU(cuda, cuGraphExecKernelNodeSetParams, launcher->executable, launcher->node, &node));
  launcher->launch = launch;
  return LM_OK;
}

lm_status lm_launcher_run(lm_cuda *cuda, lm_launcher *launcher, lm_launch launch,
                          const void *arguments) {
  if (!holds(launcher, launch, arguments)) LM_TRY(update(cuda, launcher, launch, arguments));
  return LM_CU(cuda, cuGraphLaunch, launcher->executable, cuda->base.stream);
}
