/* A host's streams and current context. With no card there is nothing to check. */
#include "bind/dlpack.h"
#include "cuda/loader.h"
#include "host.h"

#include "core/context.h"

#include <semaphore.h>
#include <unistd.h>

#define FUNCTIONS(X)                                                                               \
  X(cuDevicePrimaryCtxRetain)                                                                      \
  X(cuCtxSetCurrent)                                                                               \
  X(cuCtxGetCurrent)                                                                               \
  X(cuStreamCreate)                                                                                \
  X(cuStreamQuery)                                                                                 \
  X(cuStreamSynchronize)                                                                           \
  X(cuLaunchHostFunc)                                                                              \
  X(cuMemAlloc)                                                                                    \
  X(cuMemHostAlloc)                                                                                \
  X(cuMemsetD32Async)                                                                              \
  X(cuMemcpyDtoHAsync)

typedef struct driver {
  FUNCTIONS(LM_SYMBOL_FIELD)
} driver;

#define CU(function, ...) CHECK(cu.function(__VA_ARGS__) == CUDA_SUCCESS)

enum { LENGTH = 1024 };

static driver cu;
static void *memory;    /* LENGTH i32 on the card */
static int32_t *pinned; /* and on the host */
static sem_t gate;

static void wait_at_gate(void *unused) {
  (void)unused;
  while (sem_wait(&gate) != 0) {
  }
}

/* Nothing that is queued after this runs until the gate opens. */
static void close_gate(CUstream stream) { CU(cuLaunchHostFunc, stream, wait_at_gate, NULL); }

static CUstream new_stream(void) {
  CUstream stream = NULL;
  CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

static lumat_array *borrow_memory(lumat_context *context, int *returns) {
  lumat_array *array = NULL;
  lumat_view view = {sizeof view, memory, "i32", "cuda", 1, .shape = SHAPE(LENGTH)};
  SUCCEEDS(context, lumat_borrow(context, &view, count_call, returns, &array));
  return array;
}

/* Loading a kernel may wait for every stream, so that is done before any gate closes. */
static lumat_context *open_warm(CUstream stream) {
  lumat_context *context = open_with((lumat_options){.device = "cuda", .stream = stream});
  RUN(context, "function triple(x) x:assign(x * 3) x:free() end\n"
               "triple(lm.zeros({1024}, {dtype = 'i32'})) collectgarbage() lm.sync()");
  return context;
}

static void check_order_and_return(CUstream stream) {
  lumat_context *context = open_warm(stream);
  int returns = 0;
  close_gate(stream);
  CU(cuMemsetD32Async, (CUdeviceptr)memory, 7, LENGTH, stream);
  lumat_array *array = borrow_memory(context, &returns);
  CALL(context, "triple", ARRAY(array));
  lumat_release(array);
  CU(cuMemcpyDtoHAsync, pinned, (CUdeviceptr)memory, sizeof(int32_t[LENGTH]), stream);
  for (int poll = 0; poll < 5; poll++, usleep(2000)) RUN(context, "collectgarbage()");
  CHECK(returns == 0);
  sem_post(&gate);
  CU(cuStreamSynchronize, stream);
  CHECK(pinned[0] == 21 && pinned[LENGTH - 1] == 21);
  for (int poll = 0; poll < 5000 && returns == 0; poll++, usleep(1000)) RUN(context, "");
  CHECK(returns == 1);
  RUN(context, "local x = lm.ones{9} assert(lm.record(function() return x + x end)():sum() == 18)");
  lumat_close(context);
  CU(cuStreamSynchronize, stream);
}

static void check_export(void) {
  CUstream producer = new_stream(), consumer = new_stream();
  lumat_context *context = open_warm(producer);
  int returns = 0;
  close_gate(producer);
  CU(cuMemsetD32Async, (CUdeviceptr)memory, 5, LENGTH, producer);
  lumat_array *array = borrow_memory(context, &returns);
  CALL(context, "triple", ARRAY(array));
  DLManagedTensorVersioned *tensor = NULL;
  SUCCEEDS(context, lumat_to_dlpack(context, array, consumer, &tensor));
  lumat_release(array);
  CHECK(tensor->dl_tensor.device_type == DL_CUDA && tensor->dl_tensor.data == memory);
  CU(cuMemcpyDtoHAsync, pinned, (CUdeviceptr)memory, sizeof(int32_t[LENGTH]), consumer);
  usleep(10000);
  sem_post(&gate);
  CU(cuStreamSynchronize, consumer);
  CHECK(pinned[0] == 15);

  close_gate(consumer);
  tensor->deleter(tensor);
  for (int poll = 0; poll < 5; poll++, usleep(2000)) RUN(context, "collectgarbage()");
  CHECK(returns == 0);
  sem_post(&gate);
  SUCCEEDS(context, lumat_sync(context));
  CHECK(returns == 1);
  lumat_close(context);
}

static void check_wrong_memory(void) {
  lumat_context *context = open_with((lumat_options){.device = "cuda"});
  int32_t on_stack = 0;
  lumat_array *array = NULL;
  lumat_view view = {sizeof view, &on_stack, "i32", "cuda"};
  FAILS(context, lumat_borrow(context, &view, NULL, NULL, &array), ARGUMENT, "memory of cuda:0");
  view = (lumat_view){sizeof view, memory, "i32", "cpu"};
  FAILS(context, lumat_borrow(context, &view, NULL, NULL, &array), ARGUMENT, "memory of cpu");
  view = (lumat_view){sizeof view, memory, "i32", "cuda", 1, .shape = SHAPE(INT64_C(1) << 46)};
  FAILS(context, lumat_borrow(context, &view, NULL, NULL, &array), ARGUMENT, "memory of cuda:0");
  view = (lumat_view){sizeof view, (char *)memory + 8, "c128", "cuda"};
  FAILS(context, lumat_borrow(context, &view, NULL, NULL, &array), ARGUMENT, "aligned to 16");
  pinned[0] = 42;
  view = (lumat_view){sizeof view, pinned, "i32", "cuda"};
  SUCCEEDS(context, lumat_borrow(context, &view, NULL, NULL, &array));
  CHECK(CALL(context, "lumat.sum", ARRAY(array)).as.number == 42);
  lumat_release(array);
  lumat_close(context);
}

static void check_current_context_stays(void) {
  CUcontext current = NULL;
  lumat_context *context = open_with((lumat_options){.device = "cuda"});
  RUN(context, "local A = lm.random{300, 300} A:matmul(A):solve(A) lm.sparse(A):matmul(A):sum()");
  lumat_close(context);
  CU(cuCtxGetCurrent, &current);
  CHECK(!current);
}

static bool find_card(void) {
#define SYMBOL(function) LM_SYMBOL(driver, function)
  static const lm_symbol symbols[] = {FUNCTIONS(SYMBOL)};
  lumat_context *context = lumat_open(&(lumat_options){sizeof(lumat_options), "cuda"});
  bool found = !lumat_error(context);
  lumat_close(context);
  lm_context messages = {0};
  if (found)
    CHECK(lm_load_library(&messages, "libcuda.so.1", symbols, COUNT(symbols), &cu) == LM_OK);
  return found;
}

int main(void) {
  if (!find_card()) return puts("no card"), 0;
  alarm(120); /* a call that waits behind a closed gate would never return */
  CUcontext primary = NULL;
  CU(cuDevicePrimaryCtxRetain, &primary, 0);
  check_current_context_stays();
  CU(cuCtxSetCurrent, primary);
  CU(cuMemAlloc, (CUdeviceptr *)&memory, sizeof(int32_t[LENGTH]));
  CU(cuMemHostAlloc, (void **)&pinned, sizeof(int32_t[LENGTH]), CU_MEMHOSTALLOC_DEVICEMAP);
  sem_init(&gate, 0, 0);
  check_order_and_return(new_stream());
  check_order_and_return(NULL);
  check_order_and_return(CU_STREAM_PER_THREAD);
  check_export();
  check_wrong_memory();
  return 0;
}
