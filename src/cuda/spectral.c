#include "cuda/spectral.h"

static const lm_executor *choose_method(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  if (command->on.columns == 0 || command->on.columns > LM_SPECTRAL_OWN_COLUMNS)
    return &lm_spectral_vendor;
  return lm_jacobi_fits(command) ? &lm_spectral_jacobi : &lm_spectral_tall;
}

static lm_status prepare(lm_command *command) { return choose_method(command)->prepare(command); }
static lm_status run(const lm_command *command) { return choose_method(command)->run(command); }

const lm_executor lm_cuda_eigh = {prepare, run}, lm_cuda_svd = {prepare, run};
