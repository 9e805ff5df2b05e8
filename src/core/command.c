#include "core/backend.h"
#include "core/fusion.h"

#include <assert.h>
#include <stdlib.h>

void lm_command_use(lm_command *command, const lm_array *array) {
  assert(command->operand_count < LM_MAX_OPERANDS);
  if (array->storage) command->operands[command->operand_count++] = array->storage;
}

/* Both need the device entered. */
static lm_status prepare(lm_command *command) {
  const lm_executor *executor = command->device->backend->executors[command->kind];
  return executor->prepare ? executor->prepare(command) : LM_OK;
}

static lm_status prepare_and_run(lm_command *command) {
  LM_TRY(prepare(command));
  LM_SCOPED lm_array workspace = {0};
  if (command->workspace_bytes > 0) {
    LM_TRY(lm_array_new(command->device, LM_U8, &LM_SHAPE(command->workspace_bytes), &workspace));
    command->workspace = workspace.data;
  }
  command->device->context->stats.launches++;
  return command->device->backend->executors[command->kind]->run(command);
}

static lm_status on_device(lm_status (*step)(lm_command *), lm_command *command) {
  LM_TRY(command->device->backend->enter(command->device));
  lm_status status = step(command);
  command->device->backend->leave(command->device);
  return status;
}

static lm_status prepare_dry(const lm_command *command, lm_device *dry) {
  LM_AUTO_FREE lm_command *copy = malloc(command->size);
  if (!copy) return lm_no_host_memory(dry->context);
  memcpy(copy, command, command->size);
  copy->device = dry;
  return on_device(prepare, copy);
}

static lm_status on_devices(lm_status (*step)(lm_command *), lm_command *command) {
  lm_context *context = command->device->context;
  for (int i = 0; i < LM_MAX_DRY_DEVICES && context->dry[i]; i++)
    LM_TRY(prepare_dry(command, context->dry[i]));
  return on_device(step, command);
}

lm_status lm_command_prepare(lm_command *command) {
  lm_recording *recording = command->device->context->recording;
  if (recording) recording->preparing = true;
  lm_status status = on_devices(prepare, command);
  if (recording) recording->preparing = false;
  return status;
}

lm_status lm_submit(lm_command *command) {
  lm_recording *recording = command->device->context->recording;
  command->call = command->device->context->call;
  if (!recording) return on_devices(prepare_and_run, command);
  if (!lm_is_prepared_late(command)) LM_TRY(lm_command_prepare(command));
  return lm_recording_append(recording, command);
}
