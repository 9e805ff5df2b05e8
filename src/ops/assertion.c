#include "ops/assertion.h"
#include "core/commands/assertion.h"

lm_status lm_assert(const lm_array *condition, const char *message) {
  lm_device *device = lm_array_device(condition);
  if (condition->shape.ndim > 0 || condition->dtype != LM_BOOL)
    return lm_refuse(device->context, "the condition must be a 0-d bool array, not %s of shape %s",
                     lm_dtype_name(condition->dtype), lm_shape_text(&condition->shape).text);
  lm_assertion_command command = {LM_COMMAND(ASSERTION, lm_assertion_command, device)};
  command.on.holds = (const uint8_t *)condition->data;
  command.on.reporter = lm_reporter_new(device, &condition->shape);
  command.on.reporter.call = message;
  lm_command_use(&command.base, condition);
  LM_TRY(lm_submit(&command.base));
  return lm_check_faults(device);
}
