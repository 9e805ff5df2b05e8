/* A card: its limits, its stream, and the libraries and kernels that it has loaded. */
#pragma once

#include "cuda/backend.h"
#include "cuda/driver.h"

#include <library_types.h>

#define LM_CUDA_EXECUTOR(KIND, name) extern const lm_executor lm_cuda_##name;
LM_COMMANDS(LM_CUDA_EXECUTOR)
#undef LM_CUDA_EXECUTOR

/* All that a launch plan may depend on. */
typedef struct lm_card {
  int arch; /* 90 for sm_90 */
  int multiprocessors;
  int block_shared_bytes; /* the most that one block may ask for */
  int multiprocessor_shared_bytes;
  int multiprocessor_threads;
  int f64_slowdown; /* against f32; 0 on a dry device */
} lm_card;

LM_INLINE bool lm_card_is_slow_at(const lm_card *card, lm_dtype dtype) {
  return lm_dtypes[dtype].real == LM_F64 && card->f64_slowdown > 2;
}

enum { LM_CUDA_ARRIVALS = 4096, LM_CUDA_SPENT_GRAPHS = 64 };

typedef struct lm_capture lm_capture;
typedef struct lm_kernels lm_kernels;
typedef struct lm_cublas lm_cublas;
typedef struct lm_cusolver lm_cusolver;
typedef struct lm_cusparse lm_cusparse;

/* Host memory that the card reaches. The gap gives `ticket` a cache line of its own. */
typedef struct lm_mapped {
  int32_t raised, stop;
  char gap[120];
  uint32_t ticket;
} lm_mapped;

typedef struct lm_cuda {
  lm_device base;
  lm_card card;
  lm_driver driver;
  CUdevice handle;
  CUcontext primary;
  CUmemoryPool memory;
  bool owns_stream;
  CUresult fatal;      /* an error after which the driver does nothing more for this process */
  CUevent ordering;    /* carries one stream's progress to another */
  lm_mapped *mapped;   /* behind base.raised and base.stop */
  uint32_t ticket;     /* the latest that the stream was told to write there */
  uint64_t *looked;    /* in device memory: when a loop last read base.stop */
  lm_capture *capture; /* while a recording's commands are becoming a graph */
  CUgraphExec spent[LM_CUDA_SPENT_GRAPHS]; /* discarded, and perhaps still running */
  int spent_count;
  /* Counters for kernels whose last block finishes the work. Each kernel leaves them at zero. */
  unsigned *arrivals;
  lm_kernels *kernels;
  lm_cublas *cublas;     /* NULL until first used */
  lm_cusolver *cusolver; /* likewise */
  lm_cusparse *cusparse; /* likewise */
} lm_cuda;

LM_INLINE lm_cuda *lm_cuda_of(const lm_command *command) { return (lm_cuda *)command->device; }

/* A dry device has no card. It only prepares commands: kernels compile, no other library loads. */
LM_INLINE bool lm_cuda_is_dry(const lm_cuda *cuda) { return cuda->base.index < 0; }

/* The libraries' name for a floating type, i8 or i32. */
LM_INLINE cudaDataType lm_cuda_type(lm_dtype dtype) {
  static const cudaDataType types[LM_DTYPES] = {
      [LM_I8] = CUDA_R_8I,   [LM_I32] = CUDA_R_32I, [LM_F16] = CUDA_R_16F, [LM_BF16] = CUDA_R_16BF,
      [LM_F32] = CUDA_R_32F, [LM_F64] = CUDA_R_64F, [LM_C64] = CUDA_C_32F, [LM_C128] = CUDA_C_64F};
  return types[dtype];
}

/* Turns a driver's result into a status whose message names the function and the result. */
lm_status lm_cuda_check(lm_cuda *cuda, CUresult result, const char *function);

/* `LM_TRY(LM_CU(cuda, cuMemsetD8Async, pointer, 0, bytes, cuda->base.stream));` */
#define LM_CU(cuda, function, ...)                                                                 \
  lm_cuda_check(cuda, (cuda)->driver.function(__VA_ARGS__), #function)

/* Leaves the device, and returns the status. */
lm_status lm_cuda_leave_with(lm_device *device, lm_status status);

/* One driver call on a device that is not entered yet. */
#define LM_ON_CARD(device, function, ...)                                                          \
  ((device)->backend->enter(device) != LM_OK                                                       \
       ? LM_ERROR_DEVICE                                                                           \
       : lm_cuda_leave_with(device, LM_CU((lm_cuda *)(device), function, __VA_ARGS__)))

extern const struct lm_ferry lm_cuda_ferry;
