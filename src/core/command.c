#include "core/backend.h"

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

static lm_status run(lm_command *command) {
  command->device->context->stats.launches++;
  return command->device->backend->executors[command->kind]->run(command);
}

static lm_status on_device(lm_status (*step)(lm_command *), lm_command *command) {
  LM_TRY(command->device->backend->enter(command->device));
  lm_status status = step(command);
  command->device->backend->leave(command->device);
  return status;
}

static lm_command *duplicate(const lm_command *command) {
  lm_command *copy = malloc(command->size);
  return copy ? memcpy(copy, command, command->size) : NULL;
}

static lm_status prepare_dry(const lm_command *command, lm_device *dry) {
  LM_AUTO_FREE lm_command *copy = duplicate(command);
  if (!copy) return lm_no_host_memory(dry->context);
  copy->device = dry;
  return on_device(prepare, copy);
}

static lm_status record(lm_recording *recording, const lm_command *command) {
  lm_context *context = command->device->context;
  if (recording->count == recording->capacity) {
    int64_t capacity = 2 * recording->capacity + 8;
    lm_command **commands = realloc(recording->commands, (size_t)capacity * sizeof(lm_command *));
    if (!commands) return lm_no_host_memory(context);
    recording->commands = commands;
    recording->capacity = capacity;
  }
  lm_command *copy = duplicate(command);
  if (!copy) return lm_no_host_memory(context);
  for (int i = 0; i < copy->operand_count; i++) lm_storage_retain(copy->operands[i]);
  recording->commands[recording->count++] = copy;
  return LM_OK;
}

static lm_status submit(lm_command *command) {
  lm_context *context = command->device->context;
  LM_TRY(prepare(command));
  LM_SCOPED lm_array workspace = {0};
  if (command->workspace_bytes > 0) {
    LM_TRY(lm_array_new(command->device, LM_U8, &LM_SHAPE(command->workspace_bytes), &workspace));
    command->workspace = workspace.data;
    lm_command_use(command, &workspace);
  }
  return context->recording ? record(context->recording, command) : run(command);
}

lm_status lm_submit(lm_command *command) {
  lm_context *context = command->device->context;
  for (int i = 0; i < LM_MAX_DRY_DEVICES && context->dry[i]; i++)
    LM_TRY(prepare_dry(command, context->dry[i]));
  return on_device(submit, command);
}

lm_status lm_recording_replay(const lm_recording *recording) {
  for (int64_t i = 0; i < recording->count; i++) LM_TRY(on_device(run, recording->commands[i]));
  return LM_OK;
}

void lm_recording_clear(lm_recording *recording) {
  for (int64_t i = 0; i < recording->count; i++) {
    lm_command *command = recording->commands[i];
    for (int j = 0; j < command->operand_count; j++) lm_storage_release(command->operands[j]);
    free(command);
  }
  free(recording->commands);
  *recording = (lm_recording){0};
}
