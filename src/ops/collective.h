/* Moving arrays between ranks. All ranks make the same call, after lm_job_enter. Each does what can
 * fail first, and then compares `what`, with the array's type and place, with the others'. */
#pragma once

#include "ops/job.h"

/* A new array of the same type. */
lm_status lm_allreduce(lm_job *job, const char *what, const lm_array *terms, lm_combination how,
                       lm_array *result);

/* The root's array overwrites the others', which are contiguous. */
lm_status lm_bcast(lm_job *job, const char *what, const lm_array *array, int root);

/* Rows from `first`, counted from 0, that go to a rank or come from it. */
typedef struct lm_consignment {
  int peer;
  bool outgoing;
  int64_t first, count;
} lm_consignment;

typedef struct lm_exchange_plan {
  const lm_consignment *consignments; /* the incoming ones cover the target */
  int count;
  /* Few rows, which need not wait for the agreement. In device mode, not even the call does. */
  bool brief;
} lm_exchange_plan;

/* The target is contiguous, and has the source's type, device and shape of a row. */
lm_status lm_exchange(lm_job *job, const char *what, const lm_array *source, const lm_array *target,
                      lm_exchange_plan plan);

/* The elements in row-major order on the host, as a view if they are so already. Waits. */
lm_status lm_on_host(const lm_array *array, lm_array *result);
