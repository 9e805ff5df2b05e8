/* How kernels/cholesky.cu is cut for one problem. These are pure functions. */
#pragma once

#include "core/commands/cholesky.h"
#include "cuda/tile_plan.h"

/* What the caller decides. All fields are ints, so that a variant has no padding. */
typedef struct lm_cholesky_problem {
  int dtype, n, job, keeps_upper;
  int chunk;        /* columns solved at once */
  int one_chunk;    /* that is all of them */
  int lane_columns; /* or else 0; about this many are solved at once, each by one lane */
  int a_by_columns, b_by_columns, x_by_columns;
  int sized; /* the members are those of a size class */
} lm_cholesky_problem;

/* What tuning decides. */
typedef struct lm_cholesky_tuning {
  int lanes;          /* threads for each member: a power of two up to 32 */
  int panel;          /* columns in registers at once: a power of two from 4 on */
  int threads;        /* in a block */
  int resident_warps; /* on one multiprocessor, which caps the registers */
  int skips_upper;    /* what lies above the diagonal is left in the card's memory if it can be */
} lm_cholesky_tuning;

/* One team's shared memory, in bytes. The members are at its start. */
typedef struct lm_cholesky_memory {
  lm_tile a, b, x;
  int b_at, team_bytes;
} lm_cholesky_memory;

/* The largest n for which our kernel beats the vendor's routines. */
int lm_cholesky_largest(lm_dtype dtype, lm_cholesky_job job);

/* For row-major right-hand sides: a problem's `lane_columns`. */
int lm_cholesky_lane_columns(lm_dtype dtype, int64_t n, int64_t columns);

/* The columns that pass through registers at once, of `columns` in all. */
int lm_cholesky_chunk(lm_dtype dtype, int64_t n, int64_t columns);

/* With `lanes` 0, it chooses those too. */
lm_cholesky_tuning lm_cholesky_tune(const lm_cholesky_problem *problem, int lanes);

lm_cholesky_memory lm_cholesky_lay_out(const lm_cholesky_problem *problem, int lanes);
