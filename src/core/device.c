#include "core/backend.h"
#include "core/recording.h"

#include <inttypes.h>
#include <stdio.h>

lm_reporter lm_reporter_new(lm_device *device, const lm_shape *batch) {
  if (device->context->recording) device->context->recording->reports = true;
  device->reporter_shape = *batch;
  device->reporter_ticket = ++device->context->tickets;
  return (lm_reporter){.record = device->fault,
                       .raised = device->raised,
                       .ticket = device->reporter_ticket,
                       .call = device->context->call};
}

/* "7", or "(2, 3)" if the batch has several axes and its shape is still known. */
static lm_label place_text(const lm_shape *batch, int64_t place) {
  lm_label label;
  snprintf(label.text, sizeof label.text, "%" PRId64, place + 1);
  if (!batch || batch->ndim < 2) return label;
  lm_shape indices = *batch;
  for (int axis = batch->ndim - 1; axis >= 0; axis--) {
    indices.extents[axis] = place % batch->extents[axis] + 1;
    place /= batch->extents[axis];
  }
  return lm_shape_text(&indices);
}

static lm_label cause_text(lm_fault_kind kind, int detail) {
  static const char *const causes[] = {
      [LM_FAULT_NOT_FINITE] = "is not finite (it holds NaN or infinity, or overflows)",
      [LM_FAULT_BAD_PIVOT] = "has a pivot index out of range",
      [LM_FAULT_RANK_DEFICIENT] = "is rank-deficient (the option rcond solves such members)",
      [LM_FAULT_NOT_CONVERGED] = "did not converge",
      [LM_FAULT_BAD_SIZE] = "has an entry of sizes that is out of range",
  };
  lm_label label;
  if (kind == LM_FAULT_SINGULAR)
    snprintf(label.text, sizeof label.text, "is singular (pivot %d is exactly zero)", detail);
  else if (kind == LM_FAULT_NOT_DEFINITE)
    snprintf(label.text, sizeof label.text, "is not positive definite (at pivot %d)", detail);
  else
    snprintf(label.text, sizeof label.text, "%s", causes[kind]);
  return label;
}

static lm_status describe_fault(const lm_device *device, const lm_fault *fault) {
  uint64_t first = ~fault->first;
  int detail = (int)(first & ((1u << LM_FAULT_DETAIL_BITS) - 1));
  lm_fault_kind kind = (first >> LM_FAULT_DETAIL_BITS) & ((1u << LM_FAULT_KIND_BITS) - 1);
  int64_t place = (int64_t)(first >> (LM_FAULT_DETAIL_BITS + LM_FAULT_KIND_BITS));
  uint64_t ticket = fault->ticket & ~LM_FAULT_SEALED;
  const lm_shape *batch = ticket == device->reporter_ticket ? &device->reporter_shape : NULL;
  bool many = fault->count > 1;
  if (kind == LM_FAULT_ASSERTION)
    return lm_fail(device->context, LM_ERROR_FAULT, "%s", fault->call);
  if (kind == LM_FAULT_BAD_FACTOR)
    return lm_fail(device->context, LM_ERROR_FAULT, "%s: row %" PRId64 " %s", fault->call,
                   place + 1,
                   detail ? "has a zero pivot; ILU(0) does not pivot, and needs the diagonal stored"
                          : "is not finite (it holds NaN or infinity, or overflows)");
  if (kind == LM_FAULT_BAD_POINTER)
    return lm_fail(device->context, LM_ERROR_FAULT,
                   "%s: entry %s of ptr is out of order; the pointers must rise from the first "
                   "entry to just past the last",
                   fault->call, place_text(batch, place).text);
  const char *indices = kind == LM_FAULT_BAD_INDEX    ? "the indices"
                        : kind == LM_FAULT_BAD_ROW    ? "rows"
                        : kind == LM_FAULT_BAD_COLUMN ? "cols"
                                                      : NULL;
  if (indices)
    return lm_fail(device->context, LM_ERROR_FAULT,
                   "%s: entry %s of %s is out of %s; %" PRIu64 " bad %s", fault->call,
                   place_text(batch, place).text, indices, detail ? "order" : "range", fault->count,
                   many ? "indices" : "index");
  if (kind == LM_FAULT_ZERO_DIAGONAL)
    return lm_fail(device->context, LM_ERROR_FAULT,
                   "%s: A is singular: its diagonal is zero or missing in row %" PRId64 "; %" PRIu64
                   " such %s",
                   fault->call, place + 1, fault->count, many ? "rows" : "row");
  return lm_fail(device->context, LM_ERROR_FAULT, "%s: member %s %s; %" PRIu64 " %s failed",
                 fault->call, place_text(batch, place).text, cause_text(kind, detail).text,
                 fault->count, many ? "members" : "member");
}

static lm_status raise_fault(lm_device *device) {
  static const lm_fault cleared;
  const lm_backend *backend = device->backend;
  *device->raised = 0;
  lm_fault fault;
  LM_TRY(backend->download(device, &fault, device->fault, sizeof fault));
  LM_TRY(backend->upload(device, device->fault, &cleared, sizeof cleared));
  LM_TRY(backend->synchronize(device));
  return describe_fault(device, &fault);
}

static lm_status wait_by(lm_device *device, lm_status (*method)(lm_device *device)) {
  lm_context *context = device->context;
  LM_TRY(lm_require_no_wait(context));
  context->stats.waits++;
  LM_TRY(method(device));
  lm_status status = *device->raised ? raise_fault(device) : LM_OK;
  if (!lm_context_take_interrupt(context)) return status;
  return lm_fail(context, LM_ERROR_INTERRUPTED, "interrupted");
}

lm_status lm_wait(lm_device *device) { return wait_by(device, device->backend->synchronize); }

lm_status lm_check_faults(lm_device *device) {
  return device->context->device_mode ? LM_OK : wait_by(device, device->backend->catch_up);
}
