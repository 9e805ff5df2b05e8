#include "core/backend.h"
#include "core/launch.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

lm_context *lm_context_new(const lm_backend *cpu, const lm_backend *cuda) {
  lm_context *context = calloc(1, sizeof *context);
  if (!context) return NULL;
  atomic_init(&context->references, 1);
  context->cpu_backend = cpu;
  context->cuda_backend = cuda;
  context->call = "lumat";
  return context;
}

static void close_device(lm_device *device) {
  if (!device) return;
  lm_pool_close(device);
  device->backend->close(device);
  free(device);
}

void lm_context_retain(lm_context *context) { context->references++; }

void lm_context_release(lm_context *context) {
  if (--context->references > 0) return;
  close_device(context->cpu);
  for (int i = 0; i < LM_MAX_CARDS; i++) close_device(context->cards[i]);
  for (int i = 0; i < LM_MAX_DRY_DEVICES; i++) close_device(context->dry[i]);
  free(context);
}

/* Leaves an open device in `slot`, which may hold one already. */
static lm_status open_device(lm_context *context, const lm_backend *backend, const char *name,
                             int index, lm_device **slot) {
  if (*slot) return LM_OK;
  if (!backend)
    return lm_fail(context, LM_ERROR_DEVICE, "%s is not available: lumat was built without CUDA",
                   name);
  lm_device *device = calloc(1, backend->device_size);
  if (!device) return lm_no_host_memory(context);
  device->context = context;
  device->backend = backend;
  device->index = index;
  device->stream = context->offered_stream;
  snprintf(device->name, sizeof device->name, "%s", name);
  lm_pool_open(&device->pool);
  lm_status status = backend->open(device);
  if (status == LM_OK) {
    __atomic_store_n(slot, device, __ATOMIC_RELEASE);
    return LM_OK;
  }
  lm_set_message(context, "%s is not available: %s", name, context->message);
  close_device(device);
  return status;
}

/* The ranks on one machine take its cards in turn. */
static long own_card(lm_context *context) {
  int rank = lm_launch_read().local_rank;
  int cards = rank > 0 && context->cuda_backend ? context->cuda_backend->count_cards(context) : 0;
  return cards > 0 ? rank % lm_min(cards, LM_MAX_CARDS) : 0;
}

/* The N of "cuda:N", the process's own for "cuda", and -1 for any other name. */
static long card_index(lm_context *context, const char *name) {
  if (strcmp(name, "cuda") == 0) return own_card(context);
  if (strncmp(name, "cuda:", 5) != 0 || name[5] < '0' || name[5] > '9') return -1;
  char *end = NULL;
  long index = strtol(name + 5, &end, 10);
  return *end ? -1 : index;
}

lm_status lm_context_device(lm_context *context, const char *name, lm_device **device) {
  if (strcmp(name, "cpu") == 0) {
    LM_TRY(open_device(context, context->cpu_backend, name, 0, &context->cpu));
    *device = context->cpu;
    return LM_OK;
  }
  long index = card_index(context, name);
  if (index < 0) return lm_refuse(context, "unknown device '%.40s'; use cpu, cuda or cuda:N", name);
  if (index >= LM_MAX_CARDS)
    return lm_fail(context, LM_ERROR_DEVICE, "%.40s is not available: no card; the last is cuda:%d",
                   name, LM_MAX_CARDS - 1);
  char full_name[32];
  snprintf(full_name, sizeof full_name, "cuda:%ld", index);
  LM_TRY(
      open_device(context, context->cuda_backend, full_name, (int)index, &context->cards[index]));
  *device = context->cards[index];
  return LM_OK;
}

static lm_status choose_default(lm_context *context) {
  const char *name = getenv("LUMAT_DEVICE");
  if (name && *name) {
    lm_status status = lm_context_device(context, name, &context->current);
    return status == LM_OK ? status
                           : lm_fail(context, status, "LUMAT_DEVICE: %s", context->message);
  }
  if (lm_context_device(context, "cuda", &context->current) == LM_OK) return LM_OK;
  return lm_context_device(context, "cpu", &context->current);
}

lm_status lm_context_current(lm_context *context, lm_device **device) {
  if (!context->current) LM_TRY(choose_default(context));
  *device = context->current;
  return LM_OK;
}

lm_status lm_context_open_dry(lm_context *context) {
  const char *names = getenv("LUMAT_COMPILE_FOR");
  char name[16];
  int length = 0;
  for (int i = 0; names && i < LM_MAX_DRY_DEVICES; i++, names += length) {
    if (sscanf(names + (*names == ','), "%15[^,]%n", name, &length) != 1) break;
    length += *names == ',';
    LM_TRY(open_device(context, context->cuda_backend, name, -1, &context->dry[i]));
  }
  return LM_OK;
}

lm_status lm_context_sync(lm_context *context) {
  LM_TRY(lm_require_no_wait(context));
  bool any_card = false;
  for (int i = 0; i < LM_MAX_CARDS; i++) {
    if (!context->cards[i]) continue;
    any_card = true;
    LM_TRY(lm_wait(context->cards[i]));
  }
  /* The CPU has nothing queued, so beside a card it only counts when it has a fault to raise. */
  if (context->cpu && (!any_card || *context->cpu->raised)) return lm_wait(context->cpu);
  return LM_OK;
}

/* Another thread may be opening the device, or running a loop on it. */
static void set_stop(lm_device *const *slot, int32_t stop) {
  const lm_device *device = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  if (device) __atomic_store_n(device->stop, stop, __ATOMIC_SEQ_CST);
}

static void set_stops(lm_context *context, int32_t stop) {
  set_stop(&context->cpu, stop);
  for (int i = 0; i < LM_MAX_CARDS; i++) set_stop(&context->cards[i], stop);
}

/* The flag comes first, so that a wait on another thread sees it once a loop has stopped. A request
 * that finds one pending joins it. */
void lm_context_interrupt(lm_context *context) {
  if (atomic_exchange(&context->interrupted, true)) return;
  set_stops(context, 1);
  context->stops_set = true;
}

bool lm_context_take_interrupt(lm_context *context) {
  if (!context->interrupted) return false;
  /* Stops that the other thread set after we had cleared them would cut later loops short. */
  while (!atomic_exchange(&context->stops_set, false)) sched_yield();
  set_stops(context, 1);
  for (int i = 0; i < LM_MAX_CARDS; i++)
    if (context->cards[i]) (void)context->cards[i]->backend->synchronize(context->cards[i]);
  set_stops(context, 0);
  context->interrupted = false;
  return true;
}

lm_status lm_require_not_recording(lm_context *context, const char *what) {
  return context->recording ? lm_refuse(context, "%s inside a recording", what) : LM_OK;
}

lm_status lm_require_no_wait(lm_context *context) {
  return lm_require_not_recording(context, "it must wait for the device, which cannot be done");
}
