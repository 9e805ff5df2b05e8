/* What the bindings of dense factorisations share. */
#pragma once

#include "bind/bind.h"
#include "ops/dense.h"

/* Like lm_check_operand, but left out if `index` is 0 or nil is there. */
lm_operand lm_optional_operand(const lm_call *call, int index, const char *name);

/* Reads whichever of `check`, `info`, `sizes` and `out` the function takes, once `a` is read.
 * `checks` is the default of `check`. Returns the index of `out`, or 0. */
int lm_read_dense_options(const lm_call *call, int options, bool checks, lm_dense_request *request);

/* Returns `rcond` with that option in it, or NULL if it is left out. */
const double *lm_read_rcond(const lm_call *call, int options, double *rcond);

/* Pushes the owners of `count` results, of which the first is the value at `out` unless that is 0.
 * They are lists if an operand is one. */
lm_dense_results lm_push_dense_results(const lm_call *call, const lm_dense_request *request,
                                       int count, int out);

/* Turns those owners, on top of the stack, into what Lua sees. Returns `count`. */
int lm_finish_dense_results(const lm_call *call, const lm_dense_results *results, int count);

/* Both of those, around lm_dense. */
int lm_run_dense(const lm_call *call, const lm_dense_job *job, const lm_dense_request *request,
                 int out);
