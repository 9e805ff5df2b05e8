#include "core/recording.h"

#include "core/backend.h"
#include "core/commands/loop.h"
#include "core/fusion.h"

#include <stdlib.h>

lm_command *lm_recorded_new(const lm_command *command) {
  lm_command *copy = malloc(command->size);
  if (!copy) return NULL;
  memcpy(copy, command, command->size);
  for (int i = 0; i < copy->operand_count; i++) lm_storage_retain(copy->operands[i]);
  return copy;
}

void lm_recorded_free(lm_command *command) {
  for (int i = 0; i < command->operand_count; i++) lm_storage_release(command->operands[i]);
  free(command);
}

/* --- Making one --- */

lm_status lm_recording_open(lm_context *context, lm_recording **recording) {
  *recording = malloc(sizeof **recording);
  if (!*recording) return lm_no_host_memory(context);
  **recording = (lm_recording){.context = context, .outer = context->recording};
  lm_context_retain(context);
  context->recording = *recording;
  return LM_OK;
}

static lm_status make_room(lm_recording *recording) {
  if (recording->count < recording->capacity) return LM_OK;
  int64_t capacity = 2 * recording->capacity + 8;
  lm_command **commands = realloc(recording->commands, (size_t)capacity * sizeof(lm_command *));
  if (!commands) return lm_no_host_memory(recording->context);
  recording->commands = commands;
  recording->capacity = capacity;
  return LM_OK;
}

lm_status lm_recording_append(lm_recording *recording, const lm_command *command) {
  if (recording->device && recording->device != command->device)
    return lm_refuse(recording->context, "work on %s cannot be done inside a recording on %s",
                     command->device->name, recording->device->name);
  LM_TRY(make_room(recording));
  lm_command *copy = lm_recorded_new(command);
  if (!copy) return lm_no_host_memory(recording->context);
  recording->commands[recording->count++] = copy;
  recording->device = command->device;
  lm_temporaries_note(recording->temporaries, copy);
  return LM_OK;
}

static void leave(lm_recording *recording) {
  if (recording->context->recording == recording) recording->context->recording = recording->outer;
  recording->outer = NULL;
  lm_temporaries_free(recording->temporaries);
  recording->temporaries = NULL;
}

static lm_status share_workspace(lm_recording *recording) {
  int64_t bytes = 0;
  for (int64_t i = 0; i < recording->count; i++)
    bytes = lm_max(bytes, recording->commands[i]->workspace_bytes);
  if (bytes == 0) return LM_OK;
  LM_TRY(lm_array_new(recording->device, LM_U8, &LM_SHAPE(bytes), &recording->workspace));
  for (int64_t i = 0; i < recording->count; i++)
    if (recording->commands[i]->workspace_bytes > 0)
      recording->commands[i]->workspace = recording->workspace.data;
  return LM_OK;
}

/* A loop seals the faults of its body itself. */
static lm_status end_reports(lm_recording *recording) {
  lm_device *device = recording->device;
  recording->reporter_shape = device->reporter_shape;
  recording->reporter_ticket = device->reporter_ticket;
  const lm_command *last = recording->commands[recording->count - 1];
  if (recording->condition.storage) return LM_OK;
  if (last->kind == LM_COMMAND_LOOP && ((const lm_loop_command *)last)->on.fault) return LM_OK;
  lm_command seal = LM_COMMAND(SEAL, lm_command, device);
  return lm_submit(&seal);
}

lm_status lm_recording_finish(lm_recording *recording) {
  if (recording->reports && recording->count > 0) LM_TRY(end_reports(recording));
  leave(recording);
  LM_TRY(lm_recording_fuse(recording));
  return share_workspace(recording);
}

void lm_recording_free(lm_recording *recording) {
  if (!recording) return;
  leave(recording);
  if (recording->graph) recording->device->backend->discard(recording);
  for (int64_t i = 0; i < recording->count; i++) lm_recorded_free(recording->commands[i]);
  free(recording->commands);
  lm_array_release(&recording->workspace);
  lm_array_release(&recording->condition);
  lm_context_release(recording->context);
  free(recording);
}

static bool command_uses(const lm_command *command, const lm_storage *storage) {
  for (int i = 0; i < command->operand_count; i++)
    if (command->operands[i] == storage) return true;
  return command->kind == LM_COMMAND_LOOP &&
         lm_recording_uses(((const lm_loop_command *)command)->body, storage);
}

bool lm_recording_uses(const lm_recording *recording, const lm_storage *storage) {
  for (int64_t i = 0; i < recording->count; i++)
    if (command_uses(recording->commands[i], storage)) return true;
  return false;
}

/* --- Running one --- */

lm_status lm_recording_capture(lm_recording *recording) {
  lm_device *device = recording->device;
  if (!device || recording->graph || !device->backend->capture) return LM_OK;
  return device->backend->capture(recording);
}

static lm_status append_all(lm_recording *open, const lm_recording *recording) {
  for (int64_t i = 0; i < recording->count; i++)
    LM_TRY(lm_recording_append(open, recording->commands[i]));
  open->draws += recording->draws;
  open->reports |= recording->reports;
  return LM_OK;
}

/* The device counts the draws of a run from where the host's stream has got. */
static lm_status lend_stream(const lm_recording *recording) {
  lm_context *context = recording->context;
  lm_device *device = recording->device;
  lm_stream stream = {context->seed, context->draws};
  context->draws += recording->draws;
  return device->backend->upload(device, device->draw, &stream, sizeof stream);
}

lm_status lm_recording_replay(lm_recording *recording) {
  lm_context *context = recording->context;
  lm_device *device = recording->device;
  if (!device) return LM_OK;
  if (recording->reports) {
    device->reporter_shape = recording->reporter_shape;
    device->reporter_ticket = recording->reporter_ticket;
  }
  if (context->recording) return append_all(context->recording, recording);
  LM_TRY(lm_recording_capture(recording));
  if (recording->draws > 0) LM_TRY(lend_stream(recording));
  context->stats.launches++;
  LM_TRY(device->backend->replay(recording));
  /* A script may do nothing but replay, so an interrupt cannot be left to its next wait. */
  return context->interrupted ? lm_wait(device) : LM_OK;
}
