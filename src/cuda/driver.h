/* The functions of the CUDA driver that lumat calls. */
#pragma once

#include "cuda/loader.h"

#define LM_DRIVER_FUNCTIONS(X)                                                                     \
  X(cuInit)                                                                                        \
  X(cuDriverGetVersion)                                                                            \
  X(cuGetErrorName)                                                                                \
  X(cuGetErrorString)                                                                              \
  X(cuDeviceGetCount)                                                                              \
  X(cuDeviceGet)                                                                                   \
  X(cuDeviceGetUuid_v2)                                                                            \
  X(cuDeviceGetName)                                                                               \
  X(cuDeviceGetAttribute)                                                                          \
  X(cuDeviceTotalMem)                                                                              \
  X(cuDevicePrimaryCtxRetain)                                                                      \
  X(cuDevicePrimaryCtxRelease)                                                                     \
  X(cuCtxPushCurrent)                                                                              \
  X(cuCtxPopCurrent)                                                                               \
  X(cuStreamCreate)                                                                                \
  X(cuStreamDestroy)                                                                               \
  X(cuStreamSynchronize)                                                                           \
  X(cuStreamWriteValue32)                                                                          \
  X(cuStreamGetCtx)                                                                                \
  X(cuStreamWaitEvent)                                                                             \
  X(cuEventCreate)                                                                                 \
  X(cuEventDestroy)                                                                                \
  X(cuEventRecord)                                                                                 \
  X(cuEventQuery)                                                                                  \
  X(cuEventSynchronize)                                                                            \
  X(cuPointerGetAttributes)                                                                        \
  X(cuMemPoolCreate)                                                                               \
  X(cuMemPoolDestroy)                                                                              \
  X(cuMemPoolSetAttribute)                                                                         \
  X(cuMemPoolTrimTo)                                                                               \
  X(cuMemAllocFromPoolAsync)                                                                       \
  X(cuMemFreeAsync)                                                                                \
  X(cuMemHostAlloc)                                                                                \
  X(cuMemHostRegister)                                                                             \
  X(cuMemHostUnregister)                                                                           \
  X(cuMemFreeHost)                                                                                 \
  X(cuMemcpyHtoDAsync)                                                                             \
  X(cuMemcpyDtoHAsync)                                                                             \
  X(cuMemcpyDtoDAsync)                                                                             \
  X(cuMemcpyAsync)                                                                                 \
  X(cuMemsetD8Async)                                                                               \
  X(cuModuleLoadData)                                                                              \
  X(cuModuleUnload)                                                                                \
  X(cuModuleGetFunction)                                                                           \
  X(cuFuncGetAttribute)                                                                            \
  X(cuFuncGetParamInfo)                                                                            \
  X(cuFuncSetAttribute)                                                                            \
  X(cuStreamBeginCaptureToGraph)                                                                   \
  X(cuStreamGetCaptureInfo_v3)                                                                     \
  X(cuStreamEndCapture)                                                                            \
  X(cuGraphCreate)                                                                                 \
  X(cuGraphDestroy)                                                                                \
  X(cuGraphConditionalHandleCreate)                                                                \
  X(cuGraphAddNode_v2)                                                                             \
  X(cuGraphAddKernelNode)                                                                          \
  X(cuGraphExecKernelNodeSetParams)                                                                \
  X(cuGraphGetNodes)                                                                               \
  X(cuGraphNodeGetType)                                                                            \
  X(cuGraphInstantiateWithFlags)                                                                   \
  X(cuGraphExecDestroy)                                                                            \
  X(cuGraphLaunch)                                                                                 \
  X(cuLaunchKernelEx)                                                                              \
  X(cuLaunchKernel)

typedef struct lm_driver {
  LM_DRIVER_FUNCTIONS(LM_SYMBOL_FIELD)
} lm_driver;
