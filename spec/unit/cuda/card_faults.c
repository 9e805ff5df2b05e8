/* Runs card_faults.lua on mocks of NVIDIA's libraries, to which the linker sends lumat's dlopen and
 * dlsym. The mock card has memory and copies, but its kernels do nothing. */
#include "cuda/loader.h"
#include "script.h"

#include <stdbool.h>

enum { CARDS = 16, SHARED_BYTES = 227 << 10 };

static struct {
  char missing[64]; /* the start of a library's or a function's name */
  long calls, first_failure, failures;
  CUresult failure, sticky;
  enum { PROMPT, LATE, UNSUPPORTED, LOST_IN_A_CRASH } tickets;
  int entered, captures, blocks, driver_waits;
} mock;

/* Any function with no effect that matters here. */
static CUresult answer(void) {
  long place = ++mock.calls - mock.first_failure;
  return place >= 0 && place < mock.failures ? mock.failure : mock.sticky;
}

static CUresult succeed(void) { return CUDA_SUCCESS; }
static int answer_as_library(void) { return answer() != CUDA_SUCCESS; }
static const char *name_status(void) { return "a mock's status"; }

#define MOCK(effect)                                                                               \
  CUresult result = answer();                                                                      \
  if (result == CUDA_SUCCESS) effect;                                                              \
  return result

static CUresult name_error(CUresult error, const char **name) {
  *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "a mock's error";
  return CUDA_SUCCESS;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute) {
  MOCK(*value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR                ? 9
                : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR              ? 0
                : attribute == CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO ? 2
                : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT                  ? 132
                : attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR        ? 2048
                                                                                  : SHARED_BYTES);
}

static CUresult get_version(int *version) { MOCK(*version = CUDA_VERSION); }
static CUresult count_cards(int *count) { MOCK(*count = CARDS); }
static CUresult get_memory(size_t *bytes) { MOCK(*bytes = 1 << 30); }
static CUresult make_handle(void **handle) { MOCK(*handle = &mock); }
static CUresult allocate(void **block, size_t bytes) {
  MOCK((mock.blocks++, *block = calloc(1, bytes)));
}
static CUresult copy(void *to, const void *from, size_t bytes) { MOCK(memmove(to, from, bytes)); }
static CUresult set(void *to, unsigned char byte, size_t bytes) { MOCK(memset(to, byte, bytes)); }
static CUresult begin_capture(void) { MOCK(mock.captures++); }
static CUresult end_capture(void) { return mock.captures--, answer(); }
static CUresult push(void) { return mock.entered++, CUDA_SUCCESS; }
static CUresult pop(void) { return mock.entered--, CUDA_SUCCESS; }
static CUresult release(void *block) { return mock.blocks--, free(block), CUDA_SUCCESS; }
static int get_cubin_size(void *program, size_t *size) { return (void)program, *size = 1, 0; }

static CUresult synchronize(void) { MOCK(mock.driver_waits++); }

static CUresult write_ticket(CUstream stream, uint32_t *place, uint32_t ticket) {
  (void)stream;
  CUresult result = mock.tickets == UNSUPPORTED ? CUDA_ERROR_NOT_SUPPORTED : answer();
  if (result == CUDA_SUCCESS && mock.tickets == PROMPT) *place = ticket;
  if (mock.tickets == LOST_IN_A_CRASH) mock.sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  return result;
}

static CUresult describe_capture(CUstream stream, CUstreamCaptureStatus *state, void *id,
                                 CUgraph *graph, const CUgraphNode **latest) {
  static CUgraphNode node;
  (void)stream, (void)id, (void)graph;
  if (latest) *latest = &node;
  MOCK(*state = CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

static CUresult add_loop(CUgraphNode *node, CUgraph graph, void *after, void *edges, size_t count,
                         CUgraphNodeParams *loop) {
  static CUgraph body;
  (void)node, (void)after, (void)edges, (void)count;
  body = graph;
  MOCK(loop->conditional.phGraph_out = &body);
}

/* The first row whose text is in a function's name gives its mock, which may take fewer arguments.
 */
static const struct {
  const char *text;
  void *function;
} mocks[] = {
    {"cuGetError", name_error},
    {"GetErrorString", name_status},
    {"GetErrorName", name_status},
    {"GetStatusName", name_status},
    {"Destroy", succeed},
    {"nvrtcGetCUBINSize", get_cubin_size},
    {"nvrtc", answer_as_library},
    {"cublas", answer_as_library},
    {"cusolver", answer_as_library},
    {"cusparse", answer_as_library},
    {"cuDriverGetVersion", get_version},
    {"cuDeviceGetCount", count_cards},
    {"cuDeviceGetAttribute", get_attribute},
    {"cuDeviceTotalMem", get_memory},
    {"PushCurrent", push},
    {"PopCurrent", pop},
    {"Alloc", allocate},
    {"Free", release},
    {"cuMemcpy", copy},
    {"cuMemset", set},
    {"cuStreamSynchronize", synchronize},
    {"cuStreamWriteValue", write_ticket},
    {"BeginCapture", begin_capture},
    {"EndCapture", end_capture},
    {"GetCaptureInfo", describe_capture},
    {"cuGraphAddNode", add_loop},
    {"HandleCreate", answer},
    {"Create", make_handle},
    {"CtxRetain", make_handle},
    {"Instantiate", make_handle},
    {"cuModuleGetFunction", make_handle},
    {"", answer},
};

static bool is_missing(const char *name) {
  return *mock.missing && strncmp(name, mock.missing, strlen(mock.missing)) == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__wrap_dlopen(const char *path, int flags);
void *__wrap_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *path, int flags) {
  (void)flags;
  return is_missing(basename(path)) ? NULL : &mock;
}

void *__wrap_dlsym(void *library, const char *name) {
  (void)library;
  int row = 0;
  while (!strstr(name, mocks[row].text)) row++;
  return is_missing(name) ? NULL : mocks[row].function;
}
// NOLINTEND(bugprone-reserved-identifier)

/* --- For the script --- */

static int hide(lua_State *L) {
  snprintf(mock.missing, sizeof mock.missing, "%s", luaL_optstring(L, 1, ""));
  return 0;
}

/* fail(first, count, for_memory) fails so many calls from the first-th to come. It returns how many
 * were made since its last call. */
static int fail(lua_State *L) {
  mock.first_failure = luaL_optlong(L, 1, 0);
  mock.failures = luaL_optlong(L, 2, 0);
  mock.failure = lua_toboolean(L, 3) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_INVALID_VALUE;
  lua_pushinteger(L, mock.calls);
  mock.calls = 0;
  return 1;
}

/* tickets(fate) sets what becomes of a checked call's ticket. It returns how often the driver has
 * waited since its last call. */
static int tickets(lua_State *L) {
  static const char *const fates[] = {"prompt", "late", "unsupported", "lost in a crash", NULL};
  mock.tickets = luaL_checkoption(L, 1, "prompt", fates);
  lua_pushinteger(L, mock.driver_waits);
  mock.driver_waits = 0;
  return 1;
}

static int is_at_rest(lua_State *L) {
  lua_pushboolean(L, mock.entered == 0 && mock.captures == 0);
  return 1;
}

int main(void) {
  /* No cache can be made there, so the mock's cubins reach no real card. */
  CHECK(setenv("XDG_CACHE_HOME", "/dev/null", 1) == 0);
  CHECK(unsetenv("LUMAT_DEVICE") == 0 && unsetenv("LUMAT_COMPILE_FOR") == 0);
  const luaL_Reg functions[] = {
      {"hide", hide}, {"fail", fail}, {"tickets", tickets}, {"is_at_rest", is_at_rest}, {0}};
  run_script("spec/unit/cuda/card_faults.lua", functions, "");
  CHECK(mock.blocks == 0 && mock.entered == 0);
  return 0;
}
