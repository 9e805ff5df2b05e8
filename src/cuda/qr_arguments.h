/* What kernels/qr_block.cu, qr_wave.cu and qr_tall.cu are launched with. */
#pragma once

#include "core/portable.h"

enum { LM_QR_BLOCK_THREADS = 1024, LM_QR_SPAN_COLUMNS = 32 };

typedef enum lm_qr_step {
  LM_QR_STEP_FACTOR,        /* geqrf */
  LM_QR_STEP_FORM_Q,        /* orgqr */
  LM_QR_STEP_JUDGE_RANK,    /* passes a verdict on R's diagonal */
  LM_QR_STEP_LEAST_SQUARES, /* sides = R \ Q^H sides */
  LM_QR_STEP_LEAST_NORM,    /* sides = Q (R^H \ sides) */
} lm_qr_step;

/* Column-major members of m rows that follow each other. */
typedef struct lm_qr_systems {
  lm_qr_step step;
  int64_t count, m, n, columns;
  void *factors, *taus, *sides; /* of n columns, of min(m, n) elements, and of `columns` */
  int32_t *sizes, *verdicts;    /* as in scratch_arguments.h */
  double tolerance;
  bool leaves_q; /* a solution's step only substitutes, since another kernel applies Q */
} lm_qr_systems;

/* Factors, if it has panels of a, and then takes the step on `sides`, but for any substitution. Q
 * is formed there too, and there are two taus for each reflector. */
typedef struct lm_qr_wave_arguments {
  lm_qr_systems on;
  int64_t panels_of_a; /* in each member */
  unsigned *tickets;   /* a counter, then a signal for each reflector: 0 before they are made */
} lm_qr_wave_arguments;

enum { LM_QR_TALL_THREADS = 256, LM_QR_TALL_SLABS = 1024 };

typedef enum lm_qr_phase { LM_QR_PHASE_SUM, LM_QR_PHASE_SETTLE, LM_QR_PHASE_UPDATE } lm_qr_phase;

/* Reflector k of one member goes over `columns` columns from `target` on. */
typedef struct lm_qr_reflection {
  lm_qr_step step;
  lm_qr_phase phase;
  int64_t m, k, columns;
  void *vector, *tau, *target; /* columns start at row 0 */
  void *sums;                  /* for each column and one more: a sum for each slab */
} lm_qr_reflection;
