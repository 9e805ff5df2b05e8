/* A checked request, as the steps of ops/lu.c pass it on. */
#pragma once

#include "ops/lu.h"

/* The operands of core/commands/lu.h. Only the first four can be lists. */
typedef enum lm_lu_role {
  LM_LU_A,
  LM_LU_B,
  LM_LU_X,
  LM_LU_PIVOTS,
  LM_LU_LOGABS,
  LM_LU_INFO,
  LM_LU_EARLIER,
  LM_LU_ROLES
} lm_lu_role;

typedef struct lm_lu_work {
  lm_lu_job job;
  lm_device *device;
  lm_dtype dtype;
  lm_shape batch;
  bool on_lists; /* then `batch` has one axis, along which any array is read as a list */
  int b_axes;    /* of a member of b, if b is an array: 1 or 2 */
  bool pivoting, transposed, conjugated, keeps_failed;
  lm_operand operands[LM_LU_ROLES]; /* a list of zeroed arrays is a result yet to be made */
  lm_reporter reporter, index_reporter;
} lm_lu_work;

LM_INLINE bool lm_lu_is_determinant(lm_lu_job job) {
  return job == LM_LU_DET || job == LM_LU_SLOGDET;
}

LM_INLINE lm_operand lm_operand_of(const lm_array *array) {
  return (lm_operand){(lm_array *)array, array ? 1 : 0, false};
}

/* Fills the device, type, batch, `on_lists` and `b_axes` of `work` (lu_check.c). */
lm_status lm_lu_check(lm_context *context, const lm_lu_request *request, lm_lu_work *work);

/* The shape of x or of the pivots for this batch. `b` may be NULL (lu_submit.c). */
lm_shape lm_lu_result_shape(lm_lu_job job, lm_lu_role role, const lm_shape *batch,
                            const lm_array *a, const lm_array *b, int b_axes);

/* A new x or new pivots for this batch (lu_submit.c). */
lm_status lm_lu_new_result(const lm_lu_work *work, lm_lu_role role, const lm_shape *batch,
                           const lm_array *a, const lm_array *b, int b_axes, lm_array *result);

/* Submits one command, or one for each group of a list (lu_submit.c). */
lm_status lm_lu_submit(const lm_lu_work *work);
