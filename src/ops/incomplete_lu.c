#include "ops/incomplete_lu.h"
#include "core/commands/incomplete_lu.h"
#include "ops/copy.h"
#include "ops/sparse.h"
#include "ops/sparse_factor.h"

lm_status lm_sparse_incomplete_lu(lm_sparse *a, lm_sparse *result) {
  lm_shape shape = lm_sparse_shape(a);
  lm_device *device = lm_sparse_device(a);
  lm_dtype dtype = lm_sparse_sum_dtype(a->values.dtype);
  if (shape.extents[0] != shape.extents[1])
    return lm_refuse(device->context, "A has shape %s, but must be square",
                     lm_shape_text(&shape).text);
  LM_SCOPED_SPARSE lm_sparse rows = {0};
  LM_TRY(lm_sparse_settle(a));
  LM_TRY(lm_sparse_factor(a, LM_CSR, a->values.dtype, false, &rows));
  LM_TRY(lm_sparse_on(rows.pattern, LM_CSR, dtype, result));
  lm_array source = lm_sparse_values(&rows), target = lm_sparse_values(result);
  LM_TRY(lm_assign(&target, &source));
  if (shape.extents[0] == 0) return LM_OK;
  lm_incomplete_lu_command command = {LM_COMMAND(INCOMPLETE_LU, lm_incomplete_lu_command, device),
                                      dtype};
  command.on.a = lm_command_rows(&command.base, result);
  command.on.reporter = lm_reporter_new(device, &LM_SHAPE(shape.extents[0]));
  LM_TRY(lm_submit(&command.base));
  return lm_check_faults(device);
}
