/* What the bindings that make, view and change arrays share. */
#pragma once

#include "bind/bind.h"
#include "ops/views.h"

/* Where a new array goes, and how it lies there. */
typedef struct lm_placement {
  lm_device *device;
  lm_layout layout;
} lm_placement;

/* Pushes the array of the value or nested table at `index`. With `dtype` as LM_DTYPES, the values
 * choose among bool, f64 and c128 (tables.c). */
const lm_array *lm_push_from_table(const lm_call *call, int index, const char *name, lm_dtype dtype,
                                   lm_placement placement);
/* The same on the CPU, filled now even inside a recording, for the caller itself to read. */
lm_array *lm_push_host_table(const lm_call *call, int index, const char *name, lm_dtype dtype);
/* Pushes the elements as nested tables. With `exact`, those of an i64 array are decimal strings,
 * since a Lua number may round them. Waits, once (tables.c). */
void lm_push_as_table(const lm_call *call, const lm_array *array, bool exact);

/* Raises unless the type holds the value (tables.c). */
void lm_check_fits(const lm_call *call, lm_value value, lm_dtype dtype, const char *name);

/* Writes the value, nested table or array at `index` to `target`, broadcast (arrays.c). */
void lm_write_argument(const lm_call *call, const lm_array *target, int index, const char *name);

/* The view of `array` at the indices in the arguments from 2 to `last` (views.c). */
lm_array lm_check_indices(const lm_call *call, const lm_array *array, int last);
/* Argument `index`, the last: a whole number, or options that hold it as `name`, or 0 (views.c). */
int64_t lm_check_offset(const lm_call *call, int index, const char *name);
/* A table {first, last, step}, each of which may be missing (views.c). */
lm_range lm_check_range(const lm_call *call, int index);
void lm_register_views(lua_State *L);
