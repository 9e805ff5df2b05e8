#include "core/backend.h"
#include "core/loan.h"

#include <stdlib.h>

/* Sizes are rounded up to one of 8 classes an octave, from 256 bytes to 512 MiB. */
enum { CLASS_BITS = 3, SMALLEST_BITS = 8, LARGEST_BITS = 29 };
#define MAX_IDLE_BYTES (INT64_C(1) << 30)
_Static_assert((LARGEST_BITS - SMALLEST_BITS + 1) << CLASS_BITS <= LM_POOL_CLASSES, "too few");

static int size_class(int64_t bytes) {
  if (bytes <= 1 << SMALLEST_BITS) return 0;
  if (bytes > 1 << LARGEST_BITS) return -1;
  int octave = 63 - __builtin_clzll((uint64_t)bytes - 1);
  int step = (int)((bytes - 1) >> (octave - CLASS_BITS)) - (1 << CLASS_BITS) + 1;
  return ((octave - SMALLEST_BITS) << CLASS_BITS) + step;
}

static int64_t class_bytes(int class) {
  int64_t steps = (1 << CLASS_BITS) + (class & ((1 << CLASS_BITS) - 1));
  return steps << ((class >> CLASS_BITS) + SMALLEST_BITS - CLASS_BITS);
}

void lm_pool_open(lm_pool *pool) {
  const char *setting = getenv("LUMAT_POOL");
  pool->keeps_blocks = !setting || strcmp(setting, "off") != 0;
  pthread_mutex_init(&pool->lock, NULL);
}

static void discard(lm_storage *storage) {
  storage->device->backend->deallocate(storage->device, storage->data);
  free(storage);
}

/* A card holds the lock while its stream captures a graph, which a free would become part of. */
static void discard_locked(lm_storage *storage) {
  pthread_mutex_t *lock = &storage->device->pool.lock;
  pthread_mutex_lock(lock);
  discard(storage);
  pthread_mutex_unlock(lock);
}

/* The caller holds the lock, or is the last user. */
static void discard_idle(lm_pool *pool) {
  for (int class = 0; class < LM_POOL_CLASSES; class ++)
    while (pool->idle[class]) {
      lm_storage *storage = pool->idle[class];
      pool->idle[class] = storage->next_idle;
      discard(storage);
    }
  pool->idle_bytes = 0;
}

void lm_pool_close(lm_device *device) {
  discard_idle(&device->pool);
  pthread_mutex_destroy(&device->pool.lock);
}

static lm_storage *take_idle(lm_pool *pool, int class) {
  if (class < 0) return NULL;
  pthread_mutex_lock(&pool->lock);
  lm_storage *storage = pool->idle[class];
  if (storage) {
    pool->idle[class] = storage->next_idle;
    pool->idle_bytes -= class_bytes(class);
  }
  pthread_mutex_unlock(&pool->lock);
  return storage;
}

static void keep_idle(lm_pool *pool, lm_storage *storage) {
  int64_t bytes = class_bytes(storage->size_class);
  pthread_mutex_lock(&pool->lock);
  if (pool->idle_bytes + bytes > MAX_IDLE_BYTES) discard_idle(pool);
  storage->next_idle = pool->idle[storage->size_class];
  pool->idle[storage->size_class] = storage;
  pool->idle_bytes += bytes;
  pthread_mutex_unlock(&pool->lock);
}

/* Idle blocks count against a limit too. */
static void make_room(lm_device *device, int64_t bytes) {
  const lm_context *context = device->context;
  pthread_mutex_lock(&device->pool.lock);
  if (context->stats.bytes + device->pool.idle_bytes + bytes > context->memory_limit)
    discard_idle(&device->pool);
  pthread_mutex_unlock(&device->pool.lock);
}

static lm_status obtain(lm_device *device, int64_t bytes, lm_storage **storage) {
  int class = device->pool.keeps_blocks ? size_class(bytes) : -1;
  *storage = take_idle(&device->pool, class);
  if (*storage) return LM_OK;
  /* A system that overcommits would grant this, and end the process when it is used. */
  if (device->pool.live_bytes + bytes > device->memory_bytes) return LM_ERROR_MEMORY;
  void *block = NULL;
  int64_t block_bytes = class < 0 ? lm_max(bytes, 1) : class_bytes(class);
  if (device->context->memory_limit) make_room(device, block_bytes);
  LM_TRY(device->backend->allocate(device, (size_t)block_bytes, &block));
  *storage = malloc(sizeof **storage);
  if (!*storage) {
    device->backend->deallocate(device, block);
    return LM_ERROR_MEMORY;
  }
  **storage = (lm_storage){.device = device, .data = block, .size_class = class};
  return LM_OK;
}

static void reclaim(lm_device *device) {
  lm_context *context = device->context;
  if (context->collect) context->collect(context->owner);
  lm_return_loans(device, true);
  pthread_mutex_lock(&device->pool.lock);
  discard_idle(&device->pool);
  pthread_mutex_unlock(&device->pool.lock);
  device->backend->trim(device);
}

static bool is_within_limit(const lm_context *context, int64_t bytes) {
  return !context->memory_limit || context->stats.bytes + bytes <= context->memory_limit;
}

static lm_status require_within_limit(lm_device *device, int64_t bytes) {
  lm_context *context = device->context;
  if (is_within_limit(context, bytes)) return LM_OK;
  if (context->collect) context->collect(context->owner);
  if (!is_within_limit(context, bytes)) lm_return_loans(device, true);
  if (is_within_limit(context, bytes)) return LM_OK;
  return lm_fail(context, LM_ERROR_MEMORY,
                 "out of memory on %s: %s requested, with %s of the context's limit of %s in use",
                 device->name, lm_bytes_text((double)bytes).text,
                 lm_bytes_text((double)context->stats.bytes).text,
                 lm_bytes_text((double)context->memory_limit).text);
}

lm_status lm_storage_new(lm_device *device, int64_t bytes, lm_storage **storage) {
  lm_context *context = device->context;
  LM_TRY(require_within_limit(device, bytes));
  lm_status status = obtain(device, bytes, storage);
  if (status == LM_ERROR_MEMORY && bytes <= device->memory_bytes) {
    reclaim(device);
    status = obtain(device, bytes, storage);
  }
  if (status == LM_ERROR_MEMORY)
    return lm_fail(context, status, "out of memory on %s: %s requested, with %s of %s in use",
                   device->name, lm_bytes_text((double)bytes).text,
                   lm_bytes_text((double)device->pool.live_bytes).text,
                   lm_bytes_text((double)device->memory_bytes).text);
  LM_TRY(status);
  atomic_init(&(*storage)->references, 1);
  (*storage)->bytes = bytes;
  (*storage)->on_release = NULL;
  (*storage)->read_only = false;
  device->pool.live_bytes += bytes;
  context->stats.bytes += bytes;
  context->stats.peak_bytes = lm_max(context->stats.peak_bytes, context->stats.bytes);
  lm_context_retain(context);
  return LM_OK;
}

void lm_storage_retain(lm_storage *storage) { storage->references++; }

void lm_storage_release(lm_storage *storage) {
  if (!storage || --storage->references > 0) return;
  if (storage->borrowed) {
    lm_end_loan(storage);
    return;
  }
  lm_device *device = storage->device;
  if (storage->on_release) storage->on_release(storage->owner);
  device->pool.live_bytes -= storage->bytes;
  device->context->stats.bytes -= storage->bytes;
  if (storage->size_class < 0)
    discard_locked(storage);
  else
    keep_idle(&device->pool, storage);
  lm_context_release(device->context);
}
