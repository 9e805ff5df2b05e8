/* The matrix exponential, as a job for lm_dense. */
#pragma once

#include "ops/dense.h"

extern const lm_dense_job lm_expm_job;
