#include "ops/loop.h"

#include "core/commands/loop.h"
#include "ops/copy.h"

/* The host cannot know how many rounds will draw random numbers, so it sets this many aside. */
#define MOST_DRAWING_ROUNDS (INT64_C(1) << 32)
#define MOST_DRAWS 0x1p48

static void release_body(void *owner) { lm_recording_free(owner); }

static lm_status check_device(const lm_recording *body, const lm_array *condition,
                              lm_loop_bound most) {
  lm_device *device = lm_array_device(condition);
  if (body->device) LM_TRY(lm_require_device(condition, "the result of fn", body->device));
  return most.array ? lm_require_device(most.array, "max", device) : LM_OK;
}

/* `holder` is an empty array that owns the body. */
static lm_status finish_body(lm_recording **body, const lm_array *condition, lm_array *holder) {
  LM_SCOPED lm_array truth = {0};
  LM_TRY(lm_converted(condition, LM_BOOL, &truth));
  (*body)->condition = lm_array_share(&truth);
  LM_TRY(lm_recording_finish(*body));
  LM_TRY(lm_array_new(lm_array_device(condition), LM_U8, &LM_SHAPE(0), holder));
  holder->storage->on_release = release_body;
  holder->storage->owner = *body;
  *body = NULL;
  return LM_OK;
}

static uint64_t draws_of(const lm_recording *body, lm_loop_bound most) {
  int64_t rounds = most.array ? MOST_DRAWING_ROUNDS : lm_min(most.number, MOST_DRAWING_ROUNDS);
  return (uint64_t)fmin((double)body->draws * (double)rounds, MOST_DRAWS);
}

/* Into the open recording. */
static lm_status submit(const lm_array *holder, lm_loop_bound most, const lm_array *rounds,
                        const lm_array *finished) {
  const lm_recording *body = holder->storage->owner;
  lm_device *device = lm_array_device(holder);
  LM_SCOPED lm_array limit = {0};
  if (most.array) LM_TRY(lm_copy(most.array, LM_I64, (lm_layout){0}, &limit));
  lm_loop_command command = {.base = LM_COMMAND(LOOP, lm_loop_command, device),
                             .body = body,
                             .on = {.condition = (const uint8_t *)body->condition.data,
                                    .limit_at = (const int64_t *)limit.data,
                                    .limit = most.number,
                                    .rounds = (int64_t *)rounds->data,
                                    .finished = (uint8_t *)finished->data,
                                    .fault = body->reports ? device->fault : NULL}};
  const lm_array *used[] = {holder, &body->condition, &limit, rounds, finished};
  for (int i = 0; i < LM_COUNT(used); i++) lm_command_use(&command.base, used[i]);
  LM_TRY(lm_submit(&command.base));
  device->context->recording->draws += draws_of(body, most);
  device->context->recording->reports |= body->reports;
  return LM_OK;
}

static void free_recording(lm_recording **recording) { lm_recording_free(*recording); }

lm_status lm_loop(lm_recording **body, const lm_array *condition, lm_loop_bound most,
                  lm_array *rounds, lm_array *finished) {
  lm_device *device = lm_array_device(condition);
  LM_SCOPED lm_array holder = {0};
  LM_TRY(check_device(*body, condition, most));
  LM_TRY(finish_body(body, condition, &holder));
  LM_TRY(lm_array_new(device, LM_I64, &(lm_shape){0}, rounds));
  LM_TRY(lm_array_new(device, LM_BOOL, &(lm_shape){0}, finished));
  if (device->context->recording) return submit(&holder, most, rounds, finished);
  __attribute__((cleanup(free_recording))) lm_recording *whole = NULL;
  LM_TRY(lm_recording_open(device->context, &whole));
  LM_TRY(submit(&holder, most, rounds, finished));
  LM_TRY(lm_recording_finish(whole));
  return lm_recording_replay(whole);
}
