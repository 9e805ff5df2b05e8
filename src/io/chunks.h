/* Takes batches from the host through a device a chunk at a time, and collects the results. The
 * caller takes each chunk with lm_chunks_next, and gives its results to lm_chunks_put. */
#pragma once

#include "io/batch_end.h"
#include "ops/conveyor.h"

/* It starts zeroed, and the caller fills the first group of fields. */
typedef struct lm_chunks {
  lm_batch_end sources[LM_MOST_PARCELS], targets[LM_MOST_PARCELS];
  int source_count, target_count; /* the second is 0 if the first chunk's results decide it */
  int64_t size;                   /* members in a chunk; 0 for a good size */

  int64_t members, count;     /* the count of chunks is at least 1 */
  int64_t computed, stored;   /* chunks whose results were put, and are in the targets */
  uint64_t tickets[LM_SEATS]; /* the last that was handed out for each seat's chunk */
  lm_conveyor conveyor;
} lm_chunks;

lm_status lm_chunks_open(lm_device *device, lm_chunks *chunks);

/* The next chunk of each source is `on_device` of these parcels. */
lm_status lm_chunks_next(lm_chunks *chunks, const lm_parcel **parcels);
lm_status lm_chunks_put(lm_chunks *chunks, const lm_array results[], int count);

/* After the last chunk: waits, and puts the files in place. The targets' arrays are then whole. */
lm_status lm_chunks_finish(lm_chunks *chunks);

/* Releases everything, and drops unfinished files. Harmless at any time, and twice. */
void lm_chunks_close(lm_chunks *chunks);
