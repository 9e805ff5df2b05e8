/* Packed triangles of any type, with any batch axes. Nothing here waits. */
#pragma once

#include "core/commands/triangle.h"

lm_status lm_pack(const lm_array *a, bool lower, lm_array *result);
lm_status lm_unpack(const lm_array *packed, bool lower, lm_fill_rule fill, lm_array *result);
