/* Device memory. Freed blocks are kept by size for the next array: a device has one stream, so a
 * block can be used again at once, and the system's allocator costs more than a small kernel. */
#pragma once

#include "core/status.h"

#include <pthread.h>

#define LM_POOL_CLASSES 200

typedef struct lm_device lm_device;

/* The memory behind an array and all its views. */
typedef struct lm_storage lm_storage;
struct lm_storage {
  _Atomic int64_t references;
  lm_device *device;
  char *data;
  int64_t bytes;
  /* Called when the last reference has gone, before the memory returns to the pool. */
  void (*on_release)(void *owner);
  void *owner;
  int size_class; /* -1 for a block that is not kept */
  lm_storage *next_idle;
  bool read_only;
  /* Someone else's memory (core/loan.h), who sees every write, and may lend it more than once. */
  bool borrowed;
  void *mark; /* the place in a stream after which borrowed memory goes back */
};

typedef struct lm_pool {
  pthread_mutex_t lock; /* the last reference may go on any thread */
  lm_storage *idle[LM_POOL_CLASSES];
  int64_t idle_bytes;
  _Atomic int64_t live_bytes;
  lm_storage *ended_loans; /* with no reference left, but perhaps with queued work */
  bool unattended;         /* the context's owner has gone, so nobody will look at those */
  bool keeps_blocks;       /* false with LUMAT_POOL=off, so that memory checkers see each array */
} lm_pool;

void lm_pool_open(lm_pool *pool);
void lm_pool_close(lm_device *device);

/* New storage with one reference. When memory is short, it collects, trims and tries again. */
lm_status lm_storage_new(lm_device *device, int64_t bytes, lm_storage **storage);
void lm_storage_retain(lm_storage *storage);
/* Takes NULL too. */
void lm_storage_release(lm_storage *storage);
