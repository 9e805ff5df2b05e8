/* Recordings and loops: the same commands, run again. */
#include "core/commands/loop.h"
#include "core/recording.h"
#include "cpu/cpu.h"

lm_status lm_cpu_replay(const lm_recording *recording) {
  for (int64_t i = 0; i < recording->count; i++) {
    const lm_command *command = recording->commands[i];
    LM_TRY(lm_cpu_backend.executors[command->kind]->run(command));
  }
  return LM_OK;
}

/* An interrupt ends the loop as it would on a card, and the next wait raises it. */
static lm_status run_loop(const lm_command *base) {
  const lm_loop_command *loop = (const lm_loop_command *)base;
  for (bool again = lm_loop_start(&loop->on); again;) {
    LM_TRY(lm_cpu_replay(loop->body));
    again = lm_loop_count_round(&loop->on, *loop->on.condition) &&
            !__atomic_load_n(base->device->stop, __ATOMIC_RELAXED);
  }
  return LM_OK;
}

static lm_status run_seal(const lm_command *command) {
  lm_fault_seal(command->device->fault);
  return LM_OK;
}

const lm_executor lm_cpu_loop = {.run = run_loop};
const lm_executor lm_cpu_seal = {.run = run_seal};
