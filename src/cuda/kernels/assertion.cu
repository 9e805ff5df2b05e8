// One thread looks at one flag.
#include "core/commands/assertion.h"

extern "C" __global__ void assertion(const __grid_constant__ lm_assertion on) {
  lm_judge_assertion(&on);
}
