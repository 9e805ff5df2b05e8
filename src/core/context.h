/* A context holds all of the library's state. One thread at a time may use it. */
#pragma once

#include "core/status.h"

#include <stdatomic.h>

#define LM_MAX_CARDS 16
#define LM_MAX_DRY_DEVICES 4

typedef struct lm_device lm_device;
typedef struct lm_backend lm_backend;
typedef struct lm_recording lm_recording;

typedef struct lm_stats {
  int64_t launches; /* commands run; a replay or a loop is one */
  int64_t waits;
  int64_t compiles; /* kernels that NVRTC compiled; a cached one does not count */
  _Atomic int64_t bytes;
  int64_t peak_bytes;
} lm_stats;

struct lm_context {
  atomic_int references; /* the owner's, and one for each storage */
  const lm_backend *cpu_backend, *cuda_backend;
  lm_device *cpu, *cards[LM_MAX_CARDS]; /* each opened on first use */
  lm_device *current;                   /* NULL until an array needs a default */
  /* Cardless CUDA devices that prepare every command too, so that kernels compile with no GPU. */
  lm_device *dry[LM_MAX_DRY_DEVICES];
  lm_recording *recording; /* where commands go instead of running, if not NULL */

  const char *call;     /* the name of the running function; static text */
  bool device_mode;     /* the pointer mode of its caller */
  uint64_t tickets;     /* handed to reporters so far */
  uint64_t seed, draws; /* the random stream, and how far it has got */
  lm_stats stats;
  int64_t memory_limit; /* on stats.bytes; 0 for none */
  _Atomic int64_t borrowed_bytes;
  void *offered_stream;    /* a host's, for the card that is being opened */
  atomic_bool interrupted; /* see lm_context_interrupt */
  atomic_bool stops_set;   /* that call has finished */

  /* Frees the arrays that the owner has dropped. It must return normally. */
  void (*collect)(void *owner);
  void *owner;

  char message[2048];
};

/* NULL if there is no memory. `cuda` is NULL in a build without it. */
lm_context *lm_context_new(const lm_backend *cpu, const lm_backend *cuda);
void lm_context_retain(lm_context *context);
void lm_context_release(lm_context *context);

/* The device called "cpu", "cuda" or "cuda:N", or an error that says why it cannot be had. */
lm_status lm_context_device(lm_context *context, const char *name, lm_device **device);

/* The default device: the one set, else LUMAT_DEVICE, else the first card, else the CPU. */
lm_status lm_context_current(lm_context *context, lm_device **device);

/* Opens the dry devices that LUMAT_COMPILE_FOR names, as in "sm_75,sm_90". */
lm_status lm_context_open_dry(lm_context *context);

/* Waits for every open device. */
lm_status lm_context_sync(lm_context *context);

/* Ends every running or queued loop after its current round, and makes the next wait fail with
 * "interrupted". Safe in a signal's handler and on any thread. */
void lm_context_interrupt(lm_context *context);

/* Withdraws such a request, once the loops that it stops have ended. False if there was none. */
bool lm_context_take_interrupt(lm_context *context);

/* Fails with "<what> inside a recording" if one is open; `what` is such as "svd of this size cannot
 * run". Scripts tell such refusals from other errors by those last words. */
lm_status lm_require_not_recording(lm_context *context, const char *what);
/* The same for a call that would wait. lm_wait and the downloads check it themselves. */
lm_status lm_require_no_wait(lm_context *context);
