/* A tape as CUDA source. */
#pragma once

#include "core/text.h"
#include "expr/tape.h"

/* Appends one device function, `void name(const uint64_t *numbers, T x0, ..., T &xn, ...)`, that
 * takes an element of each input and sets one of each output, in their own types. It needs
 * cuda/kernels/formula.cuh before it. */
void lm_print_tape(lm_text *source, const lm_tape *tape, const char *name);
