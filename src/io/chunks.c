#include "io/chunks.h"

#include "core/backend.h"

#include <inttypes.h>
#include <stdlib.h>

/* A chunk's bytes, of all sources together. */
#define CHUNK_BYTES (32.0 * (1 << 20))

static lm_seat *seat_of(lm_chunks *chunks, int64_t chunk) {
  return &chunks->conveyor.seats[chunk % LM_SEATS];
}

static int64_t members_in(const lm_chunks *chunks, int64_t chunk) {
  return lm_min(chunks->size, chunks->members - chunk * chunks->size);
}

static lm_shape with_members(lm_shape shape, int64_t members) {
  shape.extents[0] = members;
  return shape;
}

/* --- Chunks --- */

static lm_status send(lm_chunks *chunks, int64_t chunk) {
  lm_seat *seat = seat_of(chunks, chunk);
  for (int i = 0; i < chunks->source_count; i++) {
    lm_batch_end *source = &chunks->sources[i];
    lm_shape shape = with_members(source->header.shape, members_in(chunks, chunk));
    seat->inputs[i].direct =
        lm_batch_end_direct(source, chunks->conveyor.device, chunk * chunks->size);
    LM_TRY(lm_conveyor_prepare(&chunks->conveyor, seat, i, source->header.dtype, &shape));
    if (!seat->inputs[i].direct)
      LM_TRY(lm_source_read(source, chunk * chunks->size, &seat->inputs[i].on_host));
  }
  return lm_conveyor_send(&chunks->conveyor, seat, chunks->source_count);
}

/* Gives the bytes of one member of all sources. */
static lm_status open_sources(lm_context *context, lm_chunks *chunks, double *bytes) {
  for (int i = 0; i < chunks->source_count; i++) {
    const lm_npy_header *header = &chunks->sources[i].header;
    lm_label name;
    snprintf(name.text, sizeof name.text, "batch %d", i + 1);
    LM_TRY(lm_source_open(context, name.text, &chunks->sources[i]));
    chunks->members = chunks->sources[0].header.shape.extents[0];
    if (header->shape.extents[0] != chunks->members)
      return lm_refuse(context, "%s has %" PRId64 " members, but batch 1 has %" PRId64, name.text,
                       header->shape.extents[0], chunks->members);
    lm_shape member = with_members(header->shape, 1);
    *bytes += (double)lm_shape_size(&member) * (double)lm_dtype_size(header->dtype);
  }
  return LM_OK;
}

/* Results are stored while later chunks are still to be read. */
static lm_status require_apart(lm_context *context, const lm_chunks *chunks) {
  for (int i = 0; i < chunks->target_count; i++)
    for (int j = 0; j < chunks->source_count; j++) {
      const lm_array *target = &chunks->targets[i].array, *source = &chunks->sources[j].array;
      if (target->storage && source->storage && lm_array_overlaps(target, source) &&
          !lm_array_same_view(target, source))
        return lm_refuse(context, "out overlaps batch %d, but is not that same view", j + 1);
    }
  return LM_OK;
}

/* Whether the two keep to separate places within each step of their first axis, as the columns of
 * one array do. */
static bool interleave(const lm_array *a, const lm_array *b) {
  if (a->shape.ndim == 0 || b->shape.ndim == 0) return false;
  int64_t step = a->strides[0] * lm_dtype_size(a->dtype);
  lm_array first = lm_array_indexed(a, 0, 0), second = lm_array_indexed(b, 0, 0);
  lm_span one = lm_array_span(&first), other = lm_array_span(&second);
  uintptr_t reach = one.start < other.start ? other.end - one.start : one.end - other.start;
  return step == b->strides[0] * lm_dtype_size(b->dtype) && reach <= (uintptr_t)llabs(step) &&
         (!lm_array_overlaps(&first, &second) || interleave(&first, &second));
}

static bool share_a_place(const lm_batch_end *a, const lm_batch_end *b) {
  const char *path = a->draft.file.path, *other_path = b->draft.file.path;
  if (path || other_path) return path && other_path && lm_drafts_collide(path, other_path);
  return lm_array_overlaps(&a->array, &b->array) && !interleave(&a->array, &b->array);
}

static lm_status require_distinct_targets(lm_context *context, const lm_chunks *chunks) {
  for (int i = 0; i < chunks->target_count; i++)
    for (int j = 0; j < i; j++)
      if (share_a_place(&chunks->targets[j], &chunks->targets[i]))
        return lm_refuse(context, "members %d and %d of out overlap", j + 1, i + 1);
  return LM_OK;
}

lm_status lm_chunks_open(lm_device *device, lm_chunks *chunks) {
  double bytes = 1;
  LM_TRY(lm_wait(device)); /* an earlier call's fault is no chunk's */
  LM_TRY(open_sources(device->context, chunks, &bytes));
  LM_TRY(require_apart(device->context, chunks));
  LM_TRY(require_distinct_targets(device->context, chunks));
  if (chunks->size == 0) chunks->size = lm_max(1, (int64_t)(CHUNK_BYTES / bytes));
  chunks->count = lm_max(1, lm_ceil_div(chunks->members, chunks->size));
  LM_TRY(lm_conveyor_open(device, &chunks->conveyor));
  return send(chunks, 0);
}

/* The chunk after it is sent first, so that it travels while this one is worked on. */
lm_status lm_chunks_next(lm_chunks *chunks, const lm_parcel **parcels) {
  int64_t chunk = chunks->computed;
  *parcels = seat_of(chunks, chunk)->inputs;
  LM_TRY(lm_conveyor_arrive(&chunks->conveyor));
  return chunk + 1 < chunks->count ? send(chunks, chunk + 1) : LM_OK;
}

/* --- Results --- */

/* A fault counts members within its chunk, which the fault's ticket tells. */
static lm_status wait_naming_chunk(lm_chunks *chunks) {
  lm_device *device = chunks->conveyor.device;
  lm_fault fault = {0};
  LM_TRY(device->backend->download(device, &fault, device->fault, sizeof fault));
  lm_status status = lm_wait(device);
  if (status != LM_ERROR_FAULT) return status;
  int64_t chunk = chunks->stored;
  while (chunk + 1 < chunks->computed && chunks->tickets[chunk % LM_SEATS] < fault.ticket) chunk++;
  int64_t first = chunk * chunks->size;
  return lm_fail(device->context, status,
                 "%s, counting within the chunk of members %" PRId64 " to %" PRId64,
                 device->context->message, first + 1, first + members_in(chunks, chunk));
}

static lm_status store_oldest(lm_chunks *chunks) {
  lm_seat *seat = seat_of(chunks, chunks->stored);
  lm_conveyor_receive(&chunks->conveyor, seat);
  if (*chunks->conveyor.device->raised) LM_TRY(wait_naming_chunk(chunks));
  for (int i = 0; i < chunks->target_count; i++)
    if (!seat->results[i].direct)
      LM_TRY(lm_target_write(&chunks->targets[i], chunks->stored * chunks->size,
                             &seat->results[i].on_host));
  chunks->stored++;
  return LM_OK;
}

/* The first chunk's result opens its target, and the others must be like it. */
static lm_status admit(lm_chunks *chunks, int place, const lm_array *result) {
  lm_device *device = chunks->conveyor.device;
  lm_batch_end *target = &chunks->targets[place];
  int64_t members = members_in(chunks, chunks->computed);
  lm_label name;
  snprintf(name.text, sizeof name.text, "result %d of fn", place + 1);
  LM_TRY(lm_require_device(result, name.text, device));
  if (result->shape.ndim == 0 || result->shape.extents[0] != members)
    return lm_refuse(device->context,
                     "%s has shape %s, but its first axis must be the chunk's, %" PRId64, name.text,
                     lm_shape_text(&result->shape).text, members);
  lm_shape whole = with_members(result->shape, chunks->members);
  if (chunks->computed == 0) return lm_target_open(device->context, result->dtype, &whole, target);
  if (result->dtype == target->header.dtype && lm_shape_equal(&whole, &target->header.shape))
    return LM_OK;
  return lm_refuse(device->context, "%s changed its type or shape between chunks", name.text);
}

lm_status lm_chunks_put(lm_chunks *chunks, const lm_array results[], int count) {
  lm_context *context = chunks->conveyor.device->context;
  int64_t chunk = chunks->computed;
  if (chunk == 0 && chunks->target_count == 0) chunks->target_count = count;
  if (count != chunks->target_count)
    return lm_refuse(context, "fn returned %d results, but %s %d", count,
                     chunk == 0 ? "out has" : "the first chunk had", chunks->target_count);
  lm_seat *seat = seat_of(chunks, chunk);
  for (int i = 0; i < count; i++) {
    LM_TRY(admit(chunks, i, &results[i]));
    seat->results[i].direct =
        lm_batch_end_direct(&chunks->targets[i], chunks->conveyor.device, chunk * chunks->size);
  }
  LM_TRY(lm_conveyor_fetch(&chunks->conveyor, seat, results, count));
  chunks->tickets[chunks->computed++ % LM_SEATS] = context->tickets;
  return chunks->computed - chunks->stored == LM_SEATS ? store_oldest(chunks) : LM_OK;
}

lm_status lm_chunks_finish(lm_chunks *chunks) {
  while (chunks->stored < chunks->computed) LM_TRY(store_oldest(chunks));
  LM_TRY(lm_wait(chunks->conveyor.device));
  for (int i = 0; i < chunks->target_count; i++)
    LM_TRY(lm_target_close(&chunks->targets[i], LM_OK));
  return LM_OK;
}

void lm_chunks_close(lm_chunks *chunks) {
  lm_conveyor_close(&chunks->conveyor);
  for (int i = 0; i < LM_MOST_PARCELS; i++) {
    lm_source_close(&chunks->sources[i]);
    (void)lm_target_close(&chunks->targets[i], LM_ERROR_FILE);
    lm_array_release(&chunks->targets[i].array);
  }
}
