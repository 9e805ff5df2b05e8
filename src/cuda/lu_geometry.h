/* How kernels/lu.cu is cut for one problem. These are pure functions of the problem and the card.
 */
#pragma once

#include "core/commands/lu.h"
#include "cuda/device.h"
#include "cuda/tile_plan.h"

/* From this many doubles a row, a multiprocessor of Hopper's has no room for two whole members. */
enum { LM_LU_LEAST_CROWDED = 112 };

/* What the caller decides. All fields are ints, so that a variant has no padding. */
typedef struct lm_lu_problem {
  int dtype, n, job, pivoting, transposed, has_b;
  int chunk;     /* columns solved at once */
  int one_chunk; /* that is all of them */
  int a_by_columns, b_by_columns, x_by_columns;
  int sized; /* the members are those of a size class */
} lm_lu_problem;

/* What tuning decides. */
typedef struct lm_lu_tuning {
  int lanes;          /* threads for each member: up to 10, 16, or a multiple of 32 */
  int panel;          /* columns that are eliminated before the rest is updated */
  int threads;        /* in a block */
  int resident_warps; /* on one multiprocessor, which caps the registers; 0 for no cap */
} lm_lu_tuning;

/* One team's shared memory, in bytes. The members, and then their factors, are at its start. */
typedef struct lm_lu_memory {
  lm_tile a, b, x, lu, pivots;
  int pivot_rows_step; /* elements from one member's part of a panel's pivot rows to the next's */
  int pivot_rows_at;   /* elements before those rows, where U is packed */
  int ordered_row_step, ordered_member_step; /* the factors that an inverse is made from */
  int b_at, x_at, order_at, pivots_at, buffers_at, buffer_bytes, team_bytes;
} lm_lu_memory;

/* The largest n for which our kernel beats the vendor's routines. */
int lm_lu_largest(lm_dtype dtype, bool inverts);

/* The columns that pass through registers at once, of `columns` in all. */
int lm_lu_chunk(lm_dtype dtype, int64_t columns);

LM_INLINE bool lm_lu_inverts(const lm_lu_problem *problem) {
  return problem->job == LM_LU_SOLVE && !problem->has_b;
}

/* Whether b is eliminated along with A. */
bool lm_lu_carries_b(const lm_lu_problem *problem);

/* Whether shared memory holds only half of A at a time, and then only U, with no gaps. */
bool lm_lu_packs_u(const lm_lu_problem *problem, int lanes);

/* The columns of A that pass through shared memory at once. */
LM_INLINE int lm_lu_staged_columns(const lm_lu_problem *problem, int lanes) {
  return lm_lu_packs_u(problem, lanes) ? lanes / 2 : problem->n;
}

/* Whether row-major factors are stored with a lane for each column. */
bool lm_lu_stores_by_rows(const lm_lu_problem *problem, int lanes);

/* With `lanes` 0, it chooses those too. */
lm_lu_tuning lm_lu_tune(const lm_lu_problem *problem, int lanes);

/* The one impure function: bench/tune_lu.lua tries other geometries by LUMAT_LU_TUNING, where -1
 * keeps a field. */
lm_lu_tuning lm_lu_read_trial(void);
lm_lu_tuning lm_lu_with_trial(lm_lu_tuning tuning, lm_lu_tuning trial);

lm_lu_memory lm_lu_lay_out(const lm_lu_problem *problem, const lm_lu_tuning *tuning);

LM_INLINE int lm_lu_team(int lanes) { return lanes > 32 ? lanes : 32; }
