// One thread puts a coefficient's number at its address.
#include "core/commands/coefficient.h"

extern "C" __global__ void store_number(const __grid_constant__ lm_coefficient coefficient) {
  *static_cast<lm_any_number *>(const_cast<void *>(coefficient.address)) = coefficient.number;
}
