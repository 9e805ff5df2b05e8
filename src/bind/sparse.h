/* The other parts of the `sparse` family. */
#pragma once

#include "bind/bind.h"

void lm_register_sparse_creation(lua_State *L);
void lm_register_sparse_parts(lua_State *L);

/* `base`, which is 0 or by default 1. */
int lm_option_base(const lm_call *call, int options);
