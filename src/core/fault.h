/* Errors that only the device sees. Kernels and CPU loops report them here; the next wait raises
 * the first call's and forgets the rest. */
#pragma once

#include "core/portable.h"

typedef enum lm_fault_kind {
  LM_FAULT_SINGULAR, /* detail: the zero pivot's step, from 1 */
  LM_FAULT_NOT_FINITE,
  LM_FAULT_BAD_PIVOT,
  LM_FAULT_BAD_INDEX, /* the "member" is the place in the index array */
  LM_FAULT_BAD_ROW,   /* likewise, for the indices and pointers that make a sparse matrix */
  LM_FAULT_BAD_COLUMN,
  LM_FAULT_BAD_POINTER,
  LM_FAULT_ZERO_DIAGONAL, /* the "member" is the row of a sparse triangle */
  LM_FAULT_NOT_DEFINITE,  /* detail: the order of the leading minor that is not */
  LM_FAULT_RANK_DEFICIENT,
  LM_FAULT_NOT_CONVERGED,
  LM_FAULT_BAD_SIZE,   /* a member's entry in `sizes` */
  LM_FAULT_BAD_FACTOR, /* in a row of an incomplete factorisation; detail: whether it is finite */
  LM_FAULT_ASSERTION,  /* the call's name is the whole message */
} lm_fault_kind;

/* The `info` code of a member that holds NaN or infinity. */
#define LM_INFO_NOT_FINITE (-1)

enum { LM_FAULT_DETAIL_BITS = 20, LM_FAULT_KIND_BITS = 4 };

/* One for each device, in its memory. All zeros means no fault. */
typedef struct lm_fault {
  uint64_t ticket; /* of the call that reported first */
  uint64_t count;
  uint64_t first; /* the complement of (member, kind, detail), so that a maximum finds the first */
  const char *call;
} lm_fault;

#define LM_FAULT_SEALED ((uint64_t)1 << 63)

/* Closes the record to its own call too, so that a later replay does not count the members again.
 */
LM_INLINE void lm_fault_seal(lm_fault *record) {
  if (record->ticket != 0) record->ticket |= LM_FAULT_SEALED;
}

/* What a command needs in order to report. With no `record`, reports are dropped. */
typedef struct lm_reporter {
  lm_fault *record;
  volatile int32_t *raised; /* a word that the host can read with no copy */
  const int64_t *places;    /* for part of a list, each member's place in the whole */
  uint64_t ticket;
  const char *call;
} lm_reporter;

/* Reports one failed member, counted from 0. Any number of threads may report at once. */
LM_INLINE void lm_report(const lm_reporter *reporter, int64_t member, lm_fault_kind kind,
                         int32_t detail) {
  lm_fault *record = reporter->record;
  if (!record) return;
  uint64_t place = (uint64_t)(reporter->places ? reporter->places[member] : member);
  uint64_t first =
      ~((place << LM_FAULT_KIND_BITS | kind) << LM_FAULT_DETAIL_BITS | (uint64_t)detail);
#ifdef __CUDACC_RTC__
  uint64_t owner = atomicCAS(&record->ticket, 0, reporter->ticket);
  if (owner != 0 && owner != reporter->ticket) return;
  atomicAdd(&record->count, 1);
  atomicMax(&record->first, first);
  if (owner == 0) record->call = reporter->call, *reporter->raised = 1;
#else
#pragma omp critical(lm_report)
  if (record->ticket == 0 || record->ticket == reporter->ticket) {
    record->ticket = reporter->ticket;
    record->call = reporter->call;
    record->count++;
    if (first > record->first) record->first = first;
    *reporter->raised = 1;
  }
#endif
}
