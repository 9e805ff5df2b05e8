/* A context's part in a job of several processes. */
#pragma once

#include "core/array.h"
#include "core/transport.h"

/* Starts zeroed, but for the context. */
typedef struct lm_job {
  lm_context *context;
  const lm_transport *transport; /* NULL if no launcher started the process */
  int rank, size;                /* the size is 0 until it has joined */
  bool claimed;
  bool all_know;   /* the latest failure came from the transport, so no rank needs to be told */
  lm_device *card; /* of the first array on a card that took part */
  lm_link *link;   /* for that card, if each rank has its own */
  int64_t sent_bytes, messages, collectives, nccl_calls;
} lm_job;

/* Sets the rank and the size. Under a launcher it loads the plug-in, and meets the other ranks. */
lm_status lm_job_join(lm_job *job);
/* Starts a collective: joins, refuses a recording, and claims the transport for this context. */
lm_status lm_job_enter(lm_job *job);
void lm_job_close(lm_job *job);

/* Turns what a function of the transport gave into a status. */
lm_status lm_job_check(lm_job *job, const char *cause);

/* Waits until every rank has pledged. Fails on all of them if one failed or gave another text. */
lm_status lm_job_agree(lm_job *job, const char *text);
/* Answers the others' current or next collective with this rank's failure, and does not wait. */
void lm_job_dissent(lm_job *job, const char *message);

/* The link for arrays on that device, or NULL if they go through the host. The first time that it
 * is a card, this is a collective, and `text` is its pledge. */
lm_status lm_job_link(lm_job *job, const char *text, lm_device *device, lm_link **link);
