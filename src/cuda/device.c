#include "cuda/cublas.h"
#include "cuda/cusolver.h"
#include "cuda/cusparse.h"
#include "cuda/graph.h"
#include "cuda/kernel.h"
#include "cuda/signals.h"
#include "cuda/wait.h"

#include <stdlib.h>

enum { OLDEST_ARCH = 75 };

/* What a card keeps in its own memory. The block is freed by the address of its fault. */
typedef struct cells {
  lm_fault fault;
  lm_stream draw;
  uint64_t looked;
} cells;

static bool is_fatal(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
         result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

lm_status lm_cuda_check(lm_cuda *cuda, CUresult result, const char *function) {
  if (result == CUDA_SUCCESS) return LM_OK;
  const char *name = NULL, *meaning = NULL;
  cuda->driver.cuGetErrorName(result, &name);
  cuda->driver.cuGetErrorString(result, &meaning);
  if (is_fatal(result)) cuda->fatal = result;
  return lm_fail(cuda->base.context,
                 result == CUDA_ERROR_OUT_OF_MEMORY ? LM_ERROR_MEMORY : LM_ERROR_DEVICE,
                 "%s failed with %s (%s)%s", function, name ? name : "an unknown status",
                 meaning ? meaning : "no description",
                 is_fatal(result) ? "; the card cannot be used until the process ends" : "");
}

static lm_status enter(lm_device *device) {
  lm_cuda *cuda = (lm_cuda *)device;
  /* The libraries would only report that their own work has failed. */
  if (cuda->fatal) return lm_cuda_check(cuda, cuda->fatal, "earlier work");
  return lm_cuda_is_dry(cuda) ? LM_OK : LM_CU(cuda, cuCtxPushCurrent, cuda->primary);
}

static void leave(lm_device *device) {
  lm_cuda *cuda = (lm_cuda *)device;
  CUcontext popped = NULL;
  if (!lm_cuda_is_dry(cuda)) cuda->driver.cuCtxPopCurrent(&popped);
}

lm_status lm_cuda_leave_with(lm_device *device, lm_status status) {
  leave(device);
  return status;
}

/* --- Opening and closing --- */

static lm_status load_driver(lm_cuda *cuda) {
#define SYMBOL(function) LM_SYMBOL(lm_driver, function)
  static const lm_symbol symbols[] = {LM_DRIVER_FUNCTIONS(SYMBOL)};
  lm_context *context = cuda->base.context;
  if (lm_load_library(context, "libcuda.so.1", symbols, LM_COUNT(symbols), &cuda->driver) != LM_OK)
    return lm_fail(context, LM_ERROR_DEVICE, "no driver: libcuda.so.1 is missing or too old");
  int version = 0;
  LM_TRY(LM_CU(cuda, cuDriverGetVersion, &version));
  if (version / 1000 < CUDA_VERSION / 1000)
    return lm_fail(context, LM_ERROR_DEVICE, "the driver is for CUDA %d, but lumat needs CUDA %d",
                   version / 1000, CUDA_VERSION / 1000);
  return LM_OK;
}

static int count_cards(lm_context *context) {
  lm_cuda probe = {.base.context = context};
  int count = 0;
  if (load_driver(&probe) == LM_OK && probe.driver.cuInit(0) == CUDA_SUCCESS)
    probe.driver.cuDeviceGetCount(&count);
  return count;
}

static lm_status identify(lm_device *device, int64_t uuid[2]) {
  lm_cuda *cuda = (lm_cuda *)device;
  return LM_CU(cuda, cuDeviceGetUuid_v2, (CUuuid *)uuid, cuda->handle);
}

static lm_status find_card(lm_cuda *cuda) {
  int count = 0;
  CUresult started = cuda->driver.cuInit(0);
  if (started != CUDA_ERROR_NO_DEVICE) {
    LM_TRY(lm_cuda_check(cuda, started, "cuInit"));
    LM_TRY(LM_CU(cuda, cuDeviceGetCount, &count));
  }
  if (cuda->base.index >= count)
    return lm_fail(cuda->base.context, LM_ERROR_DEVICE, "no card: the driver sees %d", count);
  return LM_CU(cuda, cuDeviceGet, &cuda->handle, cuda->base.index);
}

static lm_status read_limits(lm_cuda *cuda) {
  lm_card *card = &cuda->card;
  int major = 0, minor = 0;
  const struct {
    int *value;
    CUdevice_attribute attribute;
  } limits[] = {
      {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {&card->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {&card->block_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {&card->multiprocessor_shared_bytes,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {&card->multiprocessor_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {&card->f64_slowdown, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO},
  };
  for (int i = 0; i < LM_COUNT(limits); i++)
    LM_TRY(LM_CU(cuda, cuDeviceGetAttribute, limits[i].value, limits[i].attribute, cuda->handle));
  card->arch = 10 * major + minor;
  if (card->arch < OLDEST_ARCH)
    return lm_fail(cuda->base.context, LM_ERROR_DEVICE,
                   "the card has compute capability %d.%d, but lumat needs 7.5", major, minor);
  size_t bytes = 0;
  LM_TRY(LM_CU(cuda, cuDeviceTotalMem, &bytes, cuda->handle));
  cuda->base.memory_bytes = (int64_t)bytes;
  return LM_OK;
}

static lm_status allocate(lm_device *device, size_t bytes, void **block) {
  return LM_ON_CARD(device, cuMemAllocFromPoolAsync, (CUdeviceptr *)block, bytes,
                    ((lm_cuda *)device)->memory, device->stream);
}

static lm_status choose_stream(lm_cuda *cuda) {
  lm_device *device = &cuda->base;
  void *offered = device->stream;
  device->stream = NULL;
  cuda->owns_stream = !offered;
  if (!offered)
    return LM_CU(cuda, cuStreamCreate, (CUstream *)&device->stream, CU_STREAM_NON_BLOCKING);
  CUcontext context = NULL;
  LM_TRY(LM_CU(cuda, cuStreamGetCtx, offered, &context));
  if (context != cuda->primary)
    return lm_refuse(device->context, "the stream does not belong to that card's primary context");
  device->stream = offered;
  return LM_OK;
}

static lm_status create_resources(lm_cuda *cuda) {
  lm_device *device = &cuda->base;
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->index}};
  cuuint64_t keep_all = UINT64_MAX;
  LM_TRY(choose_stream(cuda));
  LM_TRY(LM_CU(cuda, cuEventCreate, &cuda->ordering, CU_EVENT_DISABLE_TIMING));
  LM_TRY(LM_CU(cuda, cuMemPoolCreate, &cuda->memory, &properties));
  LM_TRY(LM_CU(cuda, cuMemPoolSetAttribute, cuda->memory, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
               &keep_all));
  LM_TRY(LM_CU(cuda, cuMemHostAlloc, (void **)&cuda->mapped, sizeof *cuda->mapped,
               CU_MEMHOSTALLOC_DEVICEMAP));
  *cuda->mapped = (lm_mapped){0};
  device->raised = &cuda->mapped->raised;
  device->stop = &cuda->mapped->stop;
  size_t arrival_bytes = LM_CUDA_ARRIVALS * sizeof *cuda->arrivals;
  LM_TRY(allocate(device, arrival_bytes, (void **)&cuda->arrivals));
  LM_TRY(
      LM_CU(cuda, cuMemsetD8Async, (CUdeviceptr)cuda->arrivals, 0, arrival_bytes, device->stream));
  cells *kept = NULL;
  LM_TRY(allocate(device, sizeof *kept, (void **)&kept));
  device->fault = &kept->fault;
  device->draw = &kept->draw;
  cuda->looked = &kept->looked;
  return LM_CU(cuda, cuMemsetD8Async, (CUdeviceptr)kept, 0, sizeof *kept, device->stream);
}

/* The limits of a T4, or of an H100 from sm_90 on. */
static lm_status open_dry(lm_cuda *cuda) {
  const char *name = cuda->base.name;
  int arch = strncmp(name, "sm_", 3) == 0 ? (int)strtol(name + 3, NULL, 10) : 0;
  if (arch < OLDEST_ARCH) return lm_refuse(cuda->base.context, "it is not sm_75 or later");
  cuda->card = arch < 90 ? (lm_card){arch, 40, 64 << 10, 64 << 10, 1024}
                         : (lm_card){arch, 132, 227 << 10, 228 << 10, 2048};
  return lm_kernels_open(cuda);
}

static lm_status start_card(lm_cuda *cuda) {
  lm_device *device = &cuda->base;
  LM_TRY(load_driver(cuda));
  LM_TRY(find_card(cuda));
  LM_TRY(read_limits(cuda));
  LM_TRY(lm_kernels_open(cuda));
  LM_TRY(LM_CU(cuda, cuDevicePrimaryCtxRetain, &cuda->primary, cuda->handle));
  LM_TRY(enter(device));
  return lm_cuda_leave_with(device, create_resources(cuda));
}

/* The driver's threads start here, and must not take the signals that a compilation holds back. */
static lm_status open_card(lm_device *device) {
  lm_cuda *cuda = (lm_cuda *)device;
  if (lm_cuda_is_dry(cuda)) return open_dry(cuda);
  sigset_t mask;
  lm_shield_signals(&mask);
  lm_status status = start_card(cuda);
  lm_restore_signals(&mask);
  return status;
}

/* Results are ignored: nobody is left to tell, and the driver may be shutting down. */
static void close_card(lm_device *device) {
  lm_cuda *cuda = (lm_cuda *)device;
  const lm_driver *driver = &cuda->driver;
  if (!cuda->primary || driver->cuCtxPushCurrent(cuda->primary) != CUDA_SUCCESS) {
    lm_kernels_close(cuda);
    return;
  }
  if (device->stream) driver->cuStreamSynchronize(device->stream);
  /* A host may still be reading our memory on the default stream. */
  if (cuda->owns_stream) driver->cuStreamSynchronize(CU_STREAM_LEGACY);
  lm_graph_sweep(cuda);
  lm_cusparse_close(cuda);
  lm_cusolver_close(cuda);
  lm_cublas_close(cuda);
  lm_kernels_close(cuda);
  if (cuda->arrivals) driver->cuMemFreeAsync((CUdeviceptr)cuda->arrivals, device->stream);
  if (device->fault) driver->cuMemFreeAsync((CUdeviceptr)device->fault, device->stream);
  if (device->stream) driver->cuStreamSynchronize(device->stream);
  if (cuda->mapped) driver->cuMemFreeHost(cuda->mapped);
  if (cuda->memory) driver->cuMemPoolDestroy(cuda->memory);
  if (cuda->ordering) driver->cuEventDestroy(cuda->ordering);
  if (device->stream && cuda->owns_stream) driver->cuStreamDestroy(device->stream);
  leave(device);
  driver->cuDevicePrimaryCtxRelease(cuda->handle);
}

static void describe(lm_device *device, lm_text *text) {
  lm_cuda *cuda = (lm_cuda *)device;
  char name[128] = "";
  int driver = 0, compiler = lm_kernels_compiler_version(cuda);
  cuda->driver.cuDeviceGetName(name, sizeof name, cuda->handle);
  cuda->driver.cuDriverGetVersion(&driver);
  lm_text_add(text, "name\t%s\ncapability\t%d.%d\nmultiprocessors\t%d\n", name,
              cuda->card.arch / 10, cuda->card.arch % 10, cuda->card.multiprocessors);
  lm_text_add(text, "driver\tCUDA %d.%d\nnvrtc\t%d.%d\n", driver / 1000, driver % 1000 / 10,
              compiler / 1000, compiler % 1000 / 10);
}

/* --- Memory and copies --- */

/* It may run on any thread and in a finalizer, so it leaves the context's message alone. A failure
 * here is sticky, and the next call reports it. */
static void deallocate(lm_device *device, void *block) {
  lm_cuda *cuda = (lm_cuda *)device;
  if (cuda->driver.cuCtxPushCurrent(cuda->primary) != CUDA_SUCCESS) return;
  cuda->driver.cuMemFreeAsync((CUdeviceptr)block, device->stream);
  leave(device);
}

static void trim(lm_device *device) {
  device->context->stats.waits++;
  if (lm_cuda_synchronize(device) == LM_OK)
    (void)LM_ON_CARD(device, cuMemPoolTrimTo, ((lm_cuda *)device)->memory, 0);
}

/* The driver stages pageable memory in its own buffers before it returns. Memory that it knows,
 * pinned or managed, it reads only when the stream gets there. */
static lm_status await_reading(lm_cuda *cuda, const void *source) {
  unsigned type = 0;
  CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void *answer = &type;
  LM_TRY(LM_CU(cuda, cuPointerGetAttributes, 1, &name, &answer, (CUdeviceptr)source));
  if (type == 0) return LM_OK;
  cuda->base.context->stats.waits++;
  return LM_CU(cuda, cuStreamSynchronize, cuda->base.stream);
}

static lm_status upload(lm_device *device, void *target, const void *source, size_t bytes) {
  lm_cuda *cuda = (lm_cuda *)device;
  LM_TRY(enter(device));
  lm_status status =
      LM_CU(cuda, cuMemcpyHtoDAsync, (CUdeviceptr)target, source, bytes, device->stream);
  return lm_cuda_leave_with(device, status == LM_OK ? await_reading(cuda, source) : status);
}

static lm_status download(lm_device *device, void *target, const void *source, size_t bytes) {
  return LM_ON_CARD(device, cuMemcpyDtoHAsync, target, (CUdeviceptr)source, bytes, device->stream);
}

/* --- Sharing with a host program --- */

/* The driver answers with zeros for an address that it does not know. */
static void locate(lm_device *device, const void *address, bool *for_device, bool *for_host) {
  unsigned type = 0, managed = 0;
  int card = -1;
  CUdeviceptr on_device = 0;
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  void *answers[] = {&type, &managed, &card, &on_device};
  (void)LM_ON_CARD(device, cuPointerGetAttributes, LM_COUNT(names), names, answers,
                   (CUdeviceptr)address);
  *for_host = managed || type != CU_MEMORYTYPE_DEVICE;
  *for_device = managed || (type == CU_MEMORYTYPE_DEVICE && card == device->index) ||
                (type == CU_MEMORYTYPE_HOST && on_device == (CUdeviceptr)address);
}

static lm_status order(lm_device *device, void *earlier, void *later) {
  lm_cuda *cuda = (lm_cuda *)device;
  LM_TRY(enter(device));
  lm_status status = LM_CU(cuda, cuEventRecord, cuda->ordering, earlier);
  if (status == LM_OK) status = LM_CU(cuda, cuStreamWaitEvent, later, cuda->ordering, 0);
  return lm_cuda_leave_with(device, status);
}

static void *mark(lm_device *device, void *stream) {
  lm_cuda *cuda = (lm_cuda *)device;
  const lm_driver *driver = &cuda->driver;
  CUevent event = NULL;
  if (driver->cuCtxPushCurrent(cuda->primary) != CUDA_SUCCESS) return NULL;
  if (driver->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
    event = NULL;
    driver->cuStreamSynchronize(stream);
  } else if (driver->cuEventRecord(event, stream) != CUDA_SUCCESS) {
    driver->cuEventDestroy(event);
    event = NULL;
  }
  leave(device);
  return event;
}

/* A stream that has failed runs nothing more, so its marks count as passed. */
static bool passed(lm_device *device, void *event, bool wait) {
  lm_cuda *cuda = (lm_cuda *)device;
  const lm_driver *driver = &cuda->driver;
  if (driver->cuCtxPushCurrent(cuda->primary) != CUDA_SUCCESS) return true;
  CUresult state = wait ? driver->cuEventSynchronize(event) : driver->cuEventQuery(event);
  if (state != CUDA_ERROR_NOT_READY) driver->cuEventDestroy(event);
  leave(device);
  return state != CUDA_ERROR_NOT_READY;
}

#define EXECUTOR(KIND, name) [LM_COMMAND_##KIND] = &lm_cuda_##name,

const lm_backend lm_cuda_backend = {
    .device_size = sizeof(lm_cuda),
    .count_cards = count_cards,
    .open = open_card,
    .close = close_card,
    .identify = identify,
    .describe = describe,
    .allocate = allocate,
    .deallocate = deallocate,
    .trim = trim,
    .upload = upload,
    .download = download,
    .synchronize = lm_cuda_synchronize,
    .catch_up = lm_cuda_catch_up,
    .locate = locate,
    .order = order,
    .mark = mark,
    .passed = passed,
    .ferry = &lm_cuda_ferry,
    .capture = lm_graph_capture,
    .discard = lm_graph_discard,
    .replay = lm_graph_launch,
    .enter = enter,
    .leave = leave,
    .executors = {LM_COMMANDS(EXECUTOR)},
};
