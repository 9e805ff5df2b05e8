/* Reads an alpha or a beta. */
#pragma once

#include "bind/bind.h"
#include "ops/coefficient.h"

/* A number, an lm.complex or a 0-d array. `name` is static text. */
lm_scalar lm_check_scalar(const lm_call *call, int index, const char *name);
