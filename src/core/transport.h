/* What the library asks of the plug-in in src/dist/, which alone knows MPI and NCCL. It works on
 * plain buffers, and calls nothing of the library's. */
#pragma once

#include "core/dtype.h"

#define LM_TRANSPORT_FILE "lumat-dist.so"
#define LM_TRANSPORT_SYMBOL "lumat_transport"
enum { LM_TRANSPORT_VERSION = 1, LM_PLEDGE_TEXT = 1024, LM_PLEDGE_TERM_BYTES = 320 };

typedef enum lm_combination { LM_SUM, LM_PRODUCT, LM_LEAST, LM_GREATEST } lm_combination;

/* Elements to combine in place, of a type of four bytes or more. */
typedef struct lm_terms {
  void *data;
  int64_t count;
  lm_dtype dtype;
  lm_combination how;
} lm_terms;

/* What a rank is about to do. All ranks compare their pledges before any relies on the others. */
typedef struct lm_pledge {
  const char *text; /* everything that must be the same on all ranks, or why this one has failed */
  bool failed;      /* then the rank does not wait for the others */
  lm_terms terms;   /* on the host, and at most LM_PLEDGE_TERM_BYTES: they travel with the pledge */
} lm_pledge;

typedef struct lm_message {
  int peer;
  bool outgoing;
  char *data;
  int64_t bytes;
} lm_message;

/* An NCCL communicator with the card's stream. */
typedef struct lm_link lm_link;

/* A function that gives text gives NULL for success, and else the cause, which lasts until its
 * thread's next call. Those after `release` are for the claimant alone. With a link, data is on its
 * card, which is current, and the work is only queued; with NULL, it is on the host. */
typedef struct lm_transport {
  int version;
  /* Starts MPI unless it runs. The process then ends the job when it exits with a failure. */
  const char *(*join)(int *rank, int *size);
  /* Waiting for other ranks stops for good once `*interrupted` is set. */
  const char *(*claim)(const _Atomic bool *interrupted);
  void (*release)(void);

  /* Fails on every rank if any has failed, or if the texts differ. */
  const char *(*agree)(const lm_pledge *pledge);
  /* Host messages that start at once, beside the comparing of pledges. Unless `patient`, it returns
   * when they are done, and the next call may be the one to report a disagreement. */
  const char *(*trade)(const char *text, const lm_message messages[], int count, bool patient);

  /* These follow an agreement. */
  const char *(*allreduce)(lm_link *link, lm_terms terms);
  const char *(*broadcast)(lm_link *link, void *data, int64_t bytes, int root);
  const char *(*exchange)(lm_link *link, const lm_message messages[], int count);

  /* Whether NCCL can be loaded. If so on all ranks, all may open a link, which lasts. */
  bool (*has_nccl)(void);
  const char *(*open_link)(int card, void *stream, lm_link **link);
} lm_transport;
