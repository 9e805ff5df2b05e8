/* Where a batch that passes through a device comes from, or goes to: a host array or a .npy file.
 */
#pragma once

#include "io/draft.h"
#include "io/npy_header.h"

/* The caller sets `array`, with a reference of its own, or `draft.file.path`; or for a target
 * neither. */
typedef struct lm_batch_end {
  lm_array array;
  lm_draft draft;       /* of a source, only its file */
  lm_npy_header header; /* the type and the shape of either kind, once it is open */
} lm_batch_end;

lm_status lm_source_open(lm_context *context, const char *name, lm_batch_end *source);
/* Fills a contiguous host array with the members from `first`, counted from 0. */
lm_status lm_source_read(lm_batch_end *source, int64_t first, const lm_array *members);
void lm_source_close(lm_batch_end *source);

/* Checks an array that was given, or makes a new one or a draft of the file. */
lm_status lm_target_open(lm_context *context, lm_dtype dtype, const lm_shape *shape,
                         lm_batch_end *target);
lm_status lm_target_write(lm_batch_end *target, int64_t first, const lm_array *members);
/* A file takes its place if `status` is LM_OK. Returns the outcome, and leaves `array` alone. */
lm_status lm_target_close(lm_batch_end *target, lm_status status);

/* The address of member `first` if a card can copy the members directly, and else NULL. */
char *lm_batch_end_direct(const lm_batch_end *end, const lm_device *device, int64_t first);
