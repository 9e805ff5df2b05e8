#include "cuda/lu.h"

static lm_status prepare(lm_command *base) {
  lm_lu_command *command = (lm_lu_command *)base;
  LM_TRY(lm_lu_scalar_prepare(command));
  LM_TRY(lm_lu_pair_prepare(command));
  LM_TRY(lm_lu_single_prepare(command));
  if (!lm_lu_plan_of(command)->kernel) LM_TRY(lm_lu_small_prepare(command));
  return lm_lu_plan_of(command)->kernel ? LM_OK : lm_lu_vendor_prepare(command);
}

static lm_status run(const lm_command *base) {
  const lm_lu_command *command = (const lm_lu_command *)base;
  return lm_lu_plan_of(command)->kernel ? lm_lu_small_run(command) : lm_lu_vendor_run(command);
}

const lm_executor lm_cuda_lu = {prepare, run};
