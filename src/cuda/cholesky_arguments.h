/* What the Cholesky kernels are launched with, and the verdicts that they pass on members. */
#pragma once

#include "core/commands/cholesky.h"

/* Of several verdicts on one member, the greatest stands. Pivot k's is LM_CHOLESKY_NOT_FINITE - k.
 */
enum {
  LM_CHOLESKY_FINE,
  LM_CHOLESKY_SOLUTION_NOT_FINITE,
  LM_CHOLESKY_NOT_FINITE = 0x7fffffff,
};

typedef struct lm_cholesky_arguments {
  lm_cholesky_operands on;
  /* The work is `items` pieces: each member's columns are cut into `spans` of `span_columns`. */
  int64_t items, spans, span_columns;
  /* If a member is cut, its verdicts meet here for the step that concludes. With
   * `columns_are_members`, each column has its own. */
  int32_t *verdicts;
  bool columns_are_members;
  /* An operand is packed if the items follow each other with no gaps, from a 16-byte boundary. */
  bool a_packed, b_packed, x_packed;
} lm_cholesky_arguments;

enum { LM_CHOLESKY_PANELS_LARGEST = 256 };

typedef struct lm_cholesky_panels_arguments {
  lm_cholesky_operands on;
  void *factors; /* for a job that factors: n columns for each block, as long as it has threads */
} lm_cholesky_panels_arguments;

enum { LM_CHOLESKY_WAVE_THREADS = 256, LM_CHOLESKY_SIDES_THREADS = 1024 };

/* For kernels/cholesky_wave.cu and cholesky_sides.cu. */
typedef struct lm_cholesky_wave_arguments {
  lm_cholesky_operands on;
  lm_cholesky_job job;
  unsigned *counters; /* the card's arrivals: one for tickets, and then each member's */
  /* For a job that factors. */
  void *factors;     /* column-major, with both sides rounded up to whole tiles */
  int32_t *verdicts; /* on them */
} lm_cholesky_wave_arguments;

/* Both are for one member. */
LM_INLINE int lm_cholesky_wave_blocks(int n) {
  int side = (n + 31) / 32;
  return side * (side - 1) / 2 + 1;
}
LM_INLINE int lm_cholesky_wave_counters(int n) {
  return lm_cholesky_wave_blocks(n) + (n + 31) / 32;
}

/* The steps around a vendor's routine; see kernels/cholesky_step.cu. */
typedef enum lm_cholesky_step {
  LM_CHOLESKY_LOAD_A,
  LM_CHOLESKY_LOAD_B,
  LM_CHOLESKY_STORE_X,
  LM_CHOLESKY_INSPECT,
  LM_CHOLESKY_CONCLUDE,
} lm_cholesky_step;

enum { LM_CHOLESKY_STEP_THREADS = 128, LM_CHOLESKY_COPY_ROWS = 64, LM_CHOLESKY_COPY_COLUMNS = 32 };

/* Members `first` to `first + count - 1`, which the arrays here count from 0. */
typedef struct lm_cholesky_step_arguments {
  lm_cholesky_operands on;
  lm_cholesky_job job;
  lm_cholesky_step step;
  int64_t first, count;
  bool shares_factor;                  /* there is one factor, and one verdict on it, for all */
  int32_t *verdicts, *factor_verdicts; /* the second is optional */
  int32_t *vendor_info;
  void *factors, *solutions;           /* column-major, with no gaps */
  void **factor_list, **solution_list; /* optional: LOAD_A fills them for batched routines */
} lm_cholesky_step_arguments;
