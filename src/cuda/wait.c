#include "cuda/wait.h"

#include "core/clock.h"
#include "cuda/graph.h"

/* Longer work has little to gain. After a fatal error no ticket comes, and the driver says why. */
static const double LONGEST_WATCH_SECONDS = 500e-6;

lm_status lm_cuda_synchronize(lm_device *device) {
  LM_TRY(LM_ON_CARD(device, cuStreamSynchronize, device->stream));
  lm_graph_sweep((lm_cuda *)device);
  return LM_OK;
}

static bool ticket_comes(const lm_cuda *cuda) {
  double end = lm_seconds() + LONGEST_WATCH_SECONDS;
  while (__atomic_load_n(&cuda->mapped->ticket, __ATOMIC_ACQUIRE) != cuda->ticket)
    if (lm_seconds() > end) return false;
  return true;
}

lm_status lm_cuda_catch_up(lm_device *device) {
  lm_cuda *cuda = (lm_cuda *)device;
  LM_TRY(device->backend->enter(device));
  CUresult queued =
      cuda->driver.cuStreamWriteValue32(device->stream, (CUdeviceptr)&cuda->mapped->ticket,
                                        ++cuda->ticket, CU_STREAM_WRITE_VALUE_DEFAULT);
  device->backend->leave(device);
  if (queued == CUDA_ERROR_NOT_SUPPORTED) return lm_cuda_synchronize(device);
  LM_TRY(lm_cuda_check(cuda, queued, "cuStreamWriteValue32"));
  if (!ticket_comes(cuda)) return lm_cuda_synchronize(device);
  lm_graph_sweep(cuda);
  return LM_OK;
}
