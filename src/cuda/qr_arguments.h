/* What kernels/qr_block.cu is launched with. */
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
} lm_qr_systems;
