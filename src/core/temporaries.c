/* A recording keeps every array that it makes, so a long one would grow with its length. Once it
 * has made enough, a new array takes over the storage of one of the same size that has been
 * dropped. Commands run in order, so the old array's last use comes before the new one's first. */
#include "core/recording.h"

#include <stdlib.h>

/* Smaller arrays are never shared, so that scalars and short bodies stay easy to fuse. */
#define LEAST_SHARED_BYTES (INT64_C(256) << 10)
/* What is handed out between two runs of the collector, which finds the arrays that Lua dropped. */
#define BYTES_PER_COLLECTION (INT64_C(64) << 20)

typedef struct temporary {
  lm_storage *storage; /* retained */
  int64_t uses;        /* the references of the recording's own commands */
} temporary;

struct lm_temporaries {
  int64_t recent_bytes; /* handed out since the last collection */
  bool shares;
  int64_t count;
  temporary made[];
};

static lm_storage *find_dropped(const lm_temporaries *all, const lm_device *device, int64_t bytes) {
  for (int64_t i = 0; all->shares && i < all->count; i++) {
    lm_storage *storage = all->made[i].storage;
    if (storage->bytes == bytes && storage->device == device && !storage->on_release &&
        storage->references == all->made[i].uses + 1)
      return storage;
  }
  return NULL;
}

static lm_status make_room(lm_recording *recording) {
  lm_temporaries *all = recording->temporaries;
  size_t count = all ? (size_t)all->count : 0;
  lm_temporaries *grown = realloc(all, sizeof *all + (count + 1) * sizeof(temporary));
  if (!grown) return lm_no_host_memory(recording->context);
  if (!recording->temporaries) memset(grown, 0, sizeof *grown);
  recording->temporaries = grown;
  return LM_OK;
}

lm_status lm_temporary_new(lm_recording *recording, lm_device *device, int64_t bytes,
                           lm_storage **storage) {
  lm_context *context = recording->context;
  if (bytes < LEAST_SHARED_BYTES || recording->preparing)
    return lm_storage_new(device, bytes, storage);
  LM_TRY(make_room(recording));
  lm_temporaries *all = recording->temporaries;
  *storage = find_dropped(all, device, bytes);
  if (!*storage && all->recent_bytes >= BYTES_PER_COLLECTION) {
    if (context->collect) context->collect(context->owner);
    all->recent_bytes = 0;
    all->shares = true;
    *storage = find_dropped(all, device, bytes);
  }
  if (!*storage) {
    LM_TRY(lm_storage_new(device, bytes, storage));
    all->made[all->count++] = (temporary){*storage};
  }
  all->recent_bytes += bytes;
  lm_storage_retain(*storage);
  return LM_OK;
}

void lm_temporaries_note(lm_temporaries *temporaries, const lm_command *command) {
  for (int i = 0; temporaries && i < command->operand_count; i++) {
    if (command->operands[i]->bytes < LEAST_SHARED_BYTES) continue;
    for (int64_t j = 0; j < temporaries->count; j++)
      temporaries->made[j].uses += temporaries->made[j].storage == command->operands[i];
  }
}

void lm_temporaries_free(lm_temporaries *temporaries) {
  for (int64_t i = 0; temporaries && i < temporaries->count; i++)
    lm_storage_release(temporaries->made[i].storage);
  free(temporaries);
}
