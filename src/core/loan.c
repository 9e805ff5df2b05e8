#include "core/loan.h"

#include "core/backend.h"

#include <stdlib.h>

lm_status lm_storage_borrow(lm_device *device, char *data, int64_t bytes, void (*release)(void *),
                            void *owner, lm_storage **storage) {
  *storage = malloc(sizeof **storage);
  if (!*storage) return lm_no_host_memory(device->context);
  **storage = (lm_storage){.references = 1,
                           .device = device,
                           .data = data,
                           .bytes = bytes,
                           .on_release = release,
                           .owner = owner,
                           .borrowed = true};
  device->context->borrowed_bytes += bytes;
  lm_context_retain(device->context);
  return LM_OK;
}

static void give_back(lm_storage *storage) {
  lm_context *context = storage->device->context;
  context->borrowed_bytes -= storage->bytes;
  if (storage->on_release) storage->on_release(storage->owner);
  free(storage);
  lm_context_release(context);
}

static bool is_done(lm_storage *storage, bool wait) {
  lm_device *device = storage->device;
  if (!storage->mark) storage->mark = device->backend->mark(device, device->stream);
  return !storage->mark || device->backend->passed(device, storage->mark, wait);
}

/* False if nobody would return it later. */
static bool put_off(lm_storage *storage) {
  lm_pool *pool = &storage->device->pool;
  pthread_mutex_lock(&pool->lock);
  bool attended = !pool->unattended;
  if (attended) {
    storage->next_idle = pool->ended_loans;
    pool->ended_loans = storage;
  }
  pthread_mutex_unlock(&pool->lock);
  return attended;
}

void lm_end_loan(lm_storage *storage) {
  if (storage->device->is_host || (!put_off(storage) && is_done(storage, true))) give_back(storage);
}

static lm_storage *take_ended(lm_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  lm_storage *ended = pool->ended_loans;
  pool->ended_loans = NULL;
  pthread_mutex_unlock(&pool->lock);
  return ended;
}

/* A callback may end another loan, so waiting goes on until none is left. */
void lm_return_loans(lm_device *device, bool wait) {
  lm_storage *ended = take_ended(&device->pool);
  while (ended) {
    lm_storage *storage = ended;
    ended = storage->next_idle;
    if (is_done(storage, wait))
      give_back(storage);
    else
      put_off(storage);
    if (!ended && wait) ended = take_ended(&device->pool);
  }
}

void lm_abandon_loans(lm_context *context) {
  for (int i = 0; i < LM_MAX_CARDS; i++) {
    lm_device *card = context->cards[i];
    if (!card) continue;
    pthread_mutex_lock(&card->pool.lock);
    card->pool.unattended = true;
    pthread_mutex_unlock(&card->pool.lock);
    lm_return_loans(card, true);
  }
}
