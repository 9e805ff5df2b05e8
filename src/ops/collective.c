#include "ops/collective.h"

#include "core/backend.h"
#include "ops/copy.h"
#include "ops/transfer.h"

#include <stdio.h>
#include <stdlib.h>

/* The way that one call's data takes. */
typedef struct route {
  lm_job *job;
  lm_device *device;
  lm_link *link; /* NULL through the host */
  char pledge[LM_PLEDGE_TEXT];
} route;

static lm_status find_route(lm_job *job, const char *what, const lm_array *array, route *way) {
  lm_device *device = lm_array_device(array);
  const char *place = device->is_host                     ? "the cpu"
                      : !job->card || device == job->card ? "its card"
                                                          : "a second card";
  way->job = job, way->device = device;
  snprintf(way->pledge, sizeof way->pledge, "%s, %s on %s", what, lm_dtype_name(array->dtype),
           place);
  return lm_job_link(job, way->pledge, device, &way->link);
}

lm_status lm_on_host(const lm_array *array, lm_array *result) {
  if (lm_array_device(array)->is_host) {
    LM_TRY(lm_contiguous(array, result));
    return lm_wait(lm_array_device(array));
  }
  LM_TRY(lm_host_array_new(lm_array_context(array), array->dtype, &array->shape, result));
  return lm_download(array, result->data);
}

/* The array as the transport can read it. */
static lm_status stage_source(const route *way, const lm_array *array, lm_array *staged) {
  return way->link ? lm_contiguous(array, staged) : lm_on_host(array, staged);
}

/* Where the transport can write a contiguous array's elements, for `deliver` to put them there. */
static lm_status stage_target(const route *way, const lm_array *array, lm_array *staged) {
  return way->link || way->device->is_host
             ? lm_contiguous(array, staged)
             : lm_host_array_new(lm_array_context(array), array->dtype, &array->shape, staged);
}

static lm_status deliver(const lm_array *staged, const lm_array *array) {
  return staged->storage == array->storage ? LM_OK : lm_upload(array, staged->data);
}

/* These two bracket a transfer. */
static lm_status set_out(const route *way) {
  LM_TRY(lm_job_agree(way->job, way->pledge));
  way->job->nccl_calls += way->link != NULL;
  return way->link ? way->device->backend->enter(way->device) : LM_OK;
}

static lm_status arrive(const route *way, const char *cause) {
  if (way->link) way->device->backend->leave(way->device);
  return lm_job_check(way->job, cause);
}

/* --- allreduce --- */

/* NCCL has no complex product, and its min and max drop NaN. */
static bool nccl_combines(lm_dtype dtype, lm_combination how) {
  lm_kind kind = lm_dtype_kind(dtype);
  return how == LM_SUM || kind == LM_KIND_INTEGER || (how == LM_PRODUCT && kind == LM_KIND_REAL);
}

static lm_status combine(route *way, const lm_array *totals, lm_combination how) {
  lm_job *job = way->job;
  LM_SCOPED lm_array staged = {0};
  if (!nccl_combines(totals->dtype, how)) way->link = NULL;
  LM_TRY(stage_source(way, totals, &staged));
  lm_terms terms = {staged.data, lm_array_size(totals), totals->dtype, how};
  if (!way->link && lm_array_bytes(totals) <= LM_PLEDGE_TERM_BYTES) {
    job->collectives++;
    LM_TRY(lm_job_check(job, job->transport->agree(&(lm_pledge){way->pledge, .terms = terms})));
  } else {
    LM_TRY(set_out(way));
    LM_TRY(arrive(way, job->transport->allreduce(way->link, terms)));
  }
  job->sent_bytes += lm_array_bytes(totals);
  return deliver(&staged, totals);
}

lm_status lm_allreduce(lm_job *job, const char *what, const lm_array *terms, lm_combination how,
                       lm_array *result) {
  if (lm_dtype_is_complex(terms->dtype) && how >= LM_LEAST)
    return lm_refuse(job->context, "A has type %s, but min and max need real numbers",
                     lm_dtype_name(terms->dtype));
  if (!job->transport) return lm_copy(terms, terms->dtype, (lm_layout){0}, result);
  route way;
  LM_SCOPED lm_array totals = {0};
  LM_TRY(lm_copy(terms, lm_adding_dtype(terms->dtype), (lm_layout){0}, &totals));
  LM_TRY(find_route(job, what, terms, &way));
  LM_TRY(combine(&way, &totals, how));
  return lm_converted(&totals, terms->dtype, result);
}

/* --- bcast --- */

lm_status lm_bcast(lm_job *job, const char *what, const lm_array *array, int root) {
  if (!job->transport) return LM_OK;
  route way;
  LM_SCOPED lm_array staged = {0};
  LM_TRY(find_route(job, what, array, &way));
  LM_TRY((job->rank == root ? stage_source : stage_target)(&way, array, &staged));
  LM_TRY(set_out(&way));
  LM_TRY(
      arrive(&way, job->transport->broadcast(way.link, staged.data, lm_array_bytes(array), root)));
  if (job->rank != root) return deliver(&staged, array);
  job->sent_bytes += lm_array_bytes(array);
  return LM_OK;
}

/* --- Messages --- */

/* Gives how many are not empty. */
static int address_messages(lm_exchange_plan plan, const lm_array *source, const lm_array *target,
                            lm_message messages[]) {
  int count = 0;
  for (int i = 0; i < plan.count; i++) {
    lm_consignment rows = plan.consignments[i];
    const lm_array *array = rows.outgoing ? source : target;
    if (rows.count == 0 || lm_array_bytes(array) == 0) continue;
    int64_t row_bytes = lm_array_bytes(array) / array->shape.extents[0];
    messages[count++] = (lm_message){rows.peer, rows.outgoing, array->data + rows.first * row_bytes,
                                     rows.count * row_bytes};
  }
  return count;
}

static lm_status send_messages(const route *way, const lm_message messages[], int count,
                               bool brief) {
  lm_job *job = way->job;
  if (brief && !way->link) {
    job->collectives++;
    bool patient = !job->context->device_mode;
    return lm_job_check(job, job->transport->trade(way->pledge, messages, count, patient));
  }
  LM_TRY(set_out(way));
  return arrive(way, job->transport->exchange(way->link, messages, count));
}

lm_status lm_exchange(lm_job *job, const char *what, const lm_array *source, const lm_array *target,
                      lm_exchange_plan plan) {
  if (!job->transport) return lm_assign(target, source);
  route way;
  LM_SCOPED lm_array outgoing = {0}, incoming = {0};
  LM_AUTO_FREE lm_message *messages = calloc((size_t)plan.count + 1, sizeof *messages);
  if (!messages) return lm_no_host_memory(job->context);
  LM_TRY(find_route(job, what, source, &way));
  LM_TRY(stage_source(&way, source, &outgoing));
  LM_TRY(stage_target(&way, target, &incoming));
  int count = address_messages(plan, &outgoing, &incoming, messages);
  LM_TRY(send_messages(&way, messages, count, plan.brief));
  for (int i = 0; i < count; i++) {
    if (!messages[i].outgoing || messages[i].peer == job->rank) continue;
    job->sent_bytes += messages[i].bytes;
    job->messages++;
  }
  return deliver(&incoming, target);
}
