/* Storage on memory that a host has lent. Its last reference ends the loan, and the memory goes
 * back, by the lender's callback, once the work that was queued until then is done.
 *
 * Any thread may end a loan, but the context's own thread returns a card's, since only it knows
 * when the card's stream may be touched.
 */
#pragma once

#include "core/device.h"

/* Storage with one reference on `bytes` from `data`. `release` may be NULL, and is not called if
 * this fails. */
lm_status lm_storage_borrow(lm_device *device, char *data, int64_t bytes, void (*release)(void *),
                            void *owner, lm_storage **storage);

/* For lm_storage_release. If the storage has a `mark`, that is awaited instead of the device. */
void lm_end_loan(lm_storage *storage);

/* Returns the ended loans whose work is done; with `wait`, all of them. */
void lm_return_loans(lm_device *device, bool wait);

/* For an owner that is leaving: returns the ended loans, and from now on each as it ends. */
void lm_abandon_loans(lm_context *context);
