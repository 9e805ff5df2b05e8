#include "cuda/spectral.h"

static const lm_executor *choose_method(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  if (lm_divide_fits(command)) return &lm_spectral_divide;
  if (lm_jacobi_fits(command)) return &lm_spectral_jacobi;
  bool is_narrow = command->on.columns > 0 && command->on.columns <= LM_SPECTRAL_OWN_COLUMNS;
  return is_narrow ? &lm_spectral_tall : &lm_spectral_copies;
}

static lm_status prepare(lm_command *command) { return choose_method(command)->prepare(command); }
static lm_status run(const lm_command *command) { return choose_method(command)->run(command); }

const lm_executor lm_cuda_eigh = {prepare, run}, lm_cuda_svd = {prepare, run};
