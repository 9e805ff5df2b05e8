/* The complex functions behind the operator table, in c64 and c128, for the host and for kernels.
 */
#pragma once

#include "expr/functions.h"

#define LM_TYPE c64
#include "expr/complex_typed.h"
#undef LM_TYPE

#define LM_TYPE c128
#include "expr/complex_typed.h"
#undef LM_TYPE
