#include "cpu/loops.h"
#include "expr/functions.h"

#define LM_TYPE i32
LM_VECTORISED static LM_DEFINE_LOOP(loop_i32, LM_INTEGER_COLUMN);
#undef LM_TYPE

#define LM_TYPE i64
LM_VECTORISED static LM_DEFINE_LOOP(loop_i64, LM_INTEGER_COLUMN);
#undef LM_TYPE

void lm_loop_i32(lm_op op, int groups, void *result, const void *const operands[]) {
  loop_i32(op, groups, result, operands);
}

void lm_loop_i64(lm_op op, int groups, void *result, const void *const operands[]) {
  loop_i64(op, groups, result, operands);
}
