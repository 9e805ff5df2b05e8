/* Solves, factors, inverses and determinants of batches and lists. */
#pragma once

#include "core/commands/lu.h"
#include "ops/batch.h"

typedef enum lm_lu_trans { LM_LU_PLAIN, LM_LU_TRANSPOSE, LM_LU_ADJOINT } lm_lu_trans;

/* What a caller asks for. All but `job` and `a` may be left out. */
typedef struct lm_lu_request {
  lm_lu_job job;
  lm_lu_trans trans;
  lm_operand a, b;
  lm_operand pivots;       /* APPLY: the row swaps that go with the factors in `a` */
  const lm_array *earlier; /* APPLY: the codes that factoring gave */
  lm_operand out;          /* where x goes, instead of a new array */
  const lm_array *info;
  bool no_pivoting;
  bool check;        /* failed members are reported */
  bool as_lapack;    /* `out` is b or a, types must agree, and failed factors are kept */
  bool from_object;  /* a, pivots and earlier are the fields of lm.lu's result, and named so */
  bool caller_waits; /* it reads the result at once, which raises what was reported */
} lm_lu_request;

/* Zeroed arrays to fill, which the caller releases. `x` is left out if there is an `out`. It is a
 * list if a or b is one, except that determinants are always one array. FACTOR fills `info` and,
 * with pivoting, `pivots`, which is a list if lm_lu_sizes_differ. SLOGDET fills `logabs`. */
typedef struct lm_lu_results {
  lm_operand x, pivots;
  lm_array *logabs, *info;
} lm_lu_results;

/* Checks everything before it writes anything. */
lm_status lm_lu(lm_context *context, const lm_lu_request *request, const lm_lu_results *results);

bool lm_lu_sizes_differ(const lm_operand *a);
