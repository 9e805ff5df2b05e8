#include "core/recording.h"
#include "check.h"
#include "cpu/cpu.h"
#include "ops/copy.h"
#include "ops/generate.h"
#include "ops/indexed.h"
#include "ops/transfer.h"

/* Records totals[1, 2, 3] += 1, 2, 3, by way of a temporary that only the recording keeps. */
static void record_addition(const lm_array *totals, lm_recording **recording) {
  lm_context *context = lm_array_context(totals);
  LM_SCOPED lm_array steps = {0};
  CHECK(lm_recording_open(context, recording) == LM_OK);
  context->device_mode = true;
  CHECK(lm_steps(lm_array_device(totals), LM_I64, 1, 3, 1, &steps) == LM_OK);
  CHECK(lm_scatter_add(totals, (lm_selection){&steps}, &steps) == LM_OK);
  CHECK(lm_download(totals, (int64_t[3]){0}) == LM_ERROR_ARGUMENT);
  CHECK(lm_recording_finish(*recording) == LM_OK);
}

static bool holds_multiples(const lm_array *totals, int64_t factor) {
  int64_t values[3];
  CHECK(lm_download(totals, values) == LM_OK);
  return values[0] == factor && values[1] == 2 * factor && values[2] == 3 * factor;
}

int main(void) {
  lm_context *context = lm_context_new(&lm_cpu_backend, NULL);
  lm_device *cpu = NULL;
  lm_array totals = {0};
  CHECK(context && lm_context_device(context, "cpu", &cpu) == LM_OK);
  CHECK(lm_array_new(cpu, LM_I64, &LM_SHAPE(3), &totals) == LM_OK);
  CHECK(lm_fill(&totals, lm_number(0)) == LM_OK);
  int64_t launches = context->stats.launches, bytes = context->stats.bytes;

  lm_recording *recording = NULL;
  record_addition(&totals, &recording);
  CHECK(recording->count > 0 && context->stats.launches == launches);
  CHECK(context->stats.bytes > bytes && holds_multiples(&totals, 0));

  for (int64_t round = 1; round <= 3; round++) {
    CHECK(lm_recording_replay(recording) == LM_OK);
    CHECK(context->stats.launches == launches + round && holds_multiples(&totals, round));
  }

  lm_recording_free(recording);
  CHECK(context->stats.bytes == bytes);
  lm_array_release(&totals);
  lm_context_release(context);
  return 0;
}
