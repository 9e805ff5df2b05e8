/* Copies and conversions on one device. */
#pragma once

#include "core/array.h"

/* target = source, broadcast and converted as by astype. The two may overlap. */
lm_status lm_assign(const lm_array *target, const lm_array *source);

/* Sets every element. The value must fit the type. */
lm_status lm_fill(const lm_array *target, lm_value value);

/* A new array of this type and layout. */
lm_status lm_copy(const lm_array *source, lm_dtype dtype, lm_layout layout, lm_array *result);

/* The same elements if they already have this type, or else a row-major converted copy. */
lm_status lm_converted(const lm_array *source, lm_dtype dtype, lm_array *result);

/* A plain copy moves bits, so the types of one size share the kernels of this one. */
lm_dtype lm_bits_dtype(lm_dtype dtype);
/* Atomic additions and those between ranks need four bytes: f32 for a half type, i32 for a byte. */
lm_dtype lm_adding_dtype(lm_dtype dtype);
