/* lm.broadcast, and the traced values that stand for elements while its function runs. */
#pragma once

#include "bind/bind.h"
#include "expr/operators.h"

/* "operand 2" for 2. */
const char *lm_operand_name(int number);

/* Pushes the metatable of traced values, which is made on first use. */
void lm_push_traced_meta(lua_State *L);
bool lm_is_traced(lua_State *L, int index);

/* Pushes the traced result of `op` on the first arguments. The one at `traced` is a traced value.
 */
int lm_trace_operator(const lm_call *call, lm_op op, int traced);
/* x:astype(dtype) and x.dtype, for a traced x. */
int lm_trace_astype(const lm_call *call);
int lm_push_traced_dtype(const lm_call *call);

int lm_broadcast(const lm_call *call);
