/* The plug-in's parts. MPI belongs to the process, so unlike the library they have global state. */
#pragma once

#include "core/transport.h"

#include <mpi.h>

typedef struct dist_world {
  MPI_Comm ranks; /* our own, so that no message meets one of a host's */
  int rank, size;
  const _Atomic bool *interrupted; /* the claimant's; NULL while there is none */
  bool broken;                     /* a transfer was given up half way */
} dist_world;

extern dist_world dist;

#define DIST_TRY(call)                                                                             \
  do {                                                                                             \
    const char *tried = (call);                                                                    \
    if (tried) return tried;                                                                       \
  } while (0)

/* --- world.c --- */

const char *dist_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Turns MPI's result into a cause. Nothing can be sent after one. */
const char *dist_check(int result);
/* Whether the requests have all ended. Fails after an interrupt. */
const char *dist_test(MPI_Request requests[], int count, bool *done);
const char *dist_wait(MPI_Request requests[], int count);

/* --- pledges.c --- */

const char *dist_open_pledges(void);
const char *dist_agree(const lm_pledge *pledge);
/* Starts comparing, after hearing the verdict on the last pledge. Gives a tag for messages. */
const char *dist_pledge(const lm_pledge *pledge, int *tag);
/* Whether the latest pledge is known by now to differ from another rank's. */
const char *dist_is_disputed(bool *disputed);
/* Waits for the verdict on the latest pledge, unless it has been heard. */
const char *dist_hear_verdict(void);
/* Answers every collective with a refusal, until all ranks have finished. */
void dist_take_leave(void);

/* --- combine.c --- */

/* terms = terms combined with `others`. Swapping the two gives the same bits, NaN's aside. */
void dist_combine(lm_terms terms, const void *others);
int dist_term_bytes(lm_dtype dtype);

/* --- host.c --- */

const char *dist_host_allreduce(lm_terms terms);
const char *dist_host_broadcast(void *data, int64_t bytes, int root);
const char *dist_host_exchange(const lm_message messages[], int count);
const char *dist_trade(const char *text, const lm_message messages[], int count, bool patient);

/* --- nccl.c. Each falls to the one above if `link` is NULL. --- */

const char *dist_allreduce(lm_link *link, lm_terms terms);
const char *dist_broadcast(lm_link *link, void *data, int64_t bytes, int root);
const char *dist_exchange(lm_link *link, const lm_message messages[], int count);
bool dist_has_nccl(void);
const char *dist_open_link(int card, void *stream, lm_link **link);
