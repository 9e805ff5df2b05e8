#include "core/commands/assertion.h"
#include "cpu/cpu.h"

static lm_status run(const lm_command *base) {
  lm_judge_assertion(&((const lm_assertion_command *)base)->on);
  return LM_OK;
}

const lm_executor lm_cpu_assertion = {NULL, run};
