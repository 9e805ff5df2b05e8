#pragma once

#include "bind/dense.h"
#include "ops/cholesky.h"

/* Pushes the one result, which goes to the operand at `out` unless that is 0. */
int lm_push_cholesky(const lm_call *call, const lm_cholesky_settings *settings,
                     const lm_dense_request *request, int out);
