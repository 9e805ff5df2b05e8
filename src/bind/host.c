/* Entering and leaving the library from a host program. */
#include "bind/host.h"
#include "core/backend.h"
#include "core/loan.h"

#include <stdio.h>
#include <stdlib.h>

lumat_status lm_host_status(lm_status status) {
  switch (status) {
  case LM_OK: return LUMAT_OK;
  case LM_ERROR_MEMORY: return LUMAT_ERROR_MEMORY;
  case LM_ERROR_DEVICE: return LUMAT_ERROR_DEVICE;
  case LM_ERROR_FAULT: return LUMAT_ERROR_DATA;
  case LM_ERROR_FILE: return LUMAT_ERROR_FILE;
  case LM_ERROR_INTERRUPTED: return LUMAT_ERROR_INTERRUPTED;
  default: return LUMAT_ERROR_ARGUMENT;
  }
}

void lm_host_set_error(lumat_context *host, const char *name, const char *message) {
  char *text = NULL;
  if (asprintf(&text, "%s%s%s", name ? name : "", name ? ": " : "", message) < 0) text = NULL;
  free(host->error_text);
  host->error_text = text;
  host->error = text ? text : "out of host memory for the message";
}

const char *lumat_error(const lumat_context *context) {
  return context ? context->error : "lumat_open: out of host memory";
}

/* Orders the cards that have a stream of their own after the host's stream, or before it. */
static lm_status keep_in_step(const lumat_context *host, bool entering) {
  for (int i = 0; i < LM_MAX_CARDS; i++) {
    lm_device *card = host->context->cards[i];
    if (!card || card == host->sharing) continue;
    void *other = host->sharing ? NULL : host->stream;
    LM_TRY(entering ? card->backend->order(card, other, card->stream)
                    : card->backend->order(card, card->stream, other));
  }
  return LM_OK;
}

static void return_loans(const lm_context *context, bool wait) {
  for (int i = 0; i < LM_MAX_CARDS; i++)
    if (context->cards[i]) lm_return_loans(context->cards[i], wait);
}

static lumat_status adopt_message(const lm_entry *entry, lm_status status) {
  if (status == LM_OK) return LUMAT_OK;
  const char *name = status == LM_ERROR_FAULT ? NULL : entry->call.name;
  return lm_host_fail(entry->host, lm_host_status(status), name, entry->call.context->message);
}

lumat_status lm_host_begin(lumat_context *host, const char *name, bool queues, lm_entry *entry) {
  if (!host) return LUMAT_ERROR_MEMORY;
  if (host->opened != LUMAT_OK) return host->opened;
  lm_context *context = host->context;
  if (!context->collect)
    return lm_host_fail(host, LUMAT_ERROR_ARGUMENT, name, "the Lua state has been closed");
  *entry = (lm_entry){.host = host,
                      .call = {host->thread, context, name, 0, host->lua},
                      .queues = queues,
                      .outer_thread = host->lua->running,
                      .outer_name = context->call,
                      .outer_mode = context->device_mode};
  if (queues) {
    lumat_status status = adopt_message(entry, keep_in_step(host, true));
    if (status != LUMAT_OK) return status;
  }
  host->lua->running = host->thread;
  context->call = name;
  context->device_mode = false;
  return LUMAT_OK;
}

lumat_status lm_host_end_as(lm_entry *entry, lumat_status status) {
  lumat_context *host = entry->host;
  /* A card that has failed stays so, and the next call reports it: this one's results stand. */
  if (entry->queues) (void)keep_in_step(host, false);
  if (status == LUMAT_OK) host->error = NULL;
  return_loans(host->context, false);
  host->lua->running = entry->outer_thread;
  host->context->call = entry->outer_name;
  host->context->device_mode = entry->outer_mode;
  return status;
}

lumat_status lm_host_end(lm_entry *entry, lm_status status) {
  return lm_host_end_as(entry, adopt_message(entry, status));
}

static lm_status synchronise(lm_context *context) {
  LM_TRY(lm_context_sync(context));
  return_loans(context, true);
  return LM_OK;
}

lumat_status lumat_sync(lumat_context *context) {
  LM_HOST_RETURN(context, true, synchronise(entry.call.context));
}

static lm_status collect(lumat_context *host) {
  lm_collect_now(host->lua);
  return_loans(host->context, true);
  return LM_OK;
}

lumat_status lumat_collect(lumat_context *context) {
  LM_HOST_RETURN(context, true, collect(context));
}

/* --- Structs that grow --- */

/* No version will need more, so a larger size is one that was never set. */
enum { LARGEST_STRUCT = 4096 };

bool lm_read_sized(const void *given, size_t least, void *known, size_t size) {
  size_t given_size = *(const size_t *)given;
  if (given_size < least || given_size > LARGEST_STRUCT) return false;
  for (size_t at = size; at < given_size; at++)
    if (((const char *)given)[at]) return false;
  memset(known, 0, size);
  memcpy(known, given, given_size < size ? given_size : size);
  return true;
}

void lm_write_sized(void *given, const void *known, size_t size) {
  size_t given_size = *(size_t *)given;
  memcpy(given, known, given_size < size ? given_size : size);
  *(size_t *)given = given_size;
}
