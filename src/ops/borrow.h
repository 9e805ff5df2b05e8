/* Arrays on a host program's memory. */
#pragma once

#include "core/array.h"

typedef struct lm_loan_terms {
  lm_device *device;
  bool read_only;
  void (*release)(void *owner); /* may be NULL; not called if borrowing fails */
  void *owner;
} lm_loan_terms;

/* Checks `layout`, an array with no storage, and makes an array of it. One whose elements may share
 * addresses, other than along an expanded axis, is read-only. */
lm_status lm_array_borrow(const lm_array *layout, const lm_loan_terms *terms, lm_array *result);
