/* The backend on the CUDA libraries. This header alone may be included from outside src/cuda/. */
#pragma once

#include "core/backend.h"

extern const lm_backend lm_cuda_backend;
