#include "cpu/loops.h"
#include "expr/complex.h"

#define LM_TYPE c64
LM_DEFINE_LOOP(lm_loop_c64, LM_COMPLEX_COLUMN)
#undef LM_TYPE

#define LM_TYPE c128
LM_DEFINE_LOOP(lm_loop_c128, LM_COMPLEX_COLUMN)
#undef LM_TYPE
