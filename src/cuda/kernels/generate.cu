// Fills an array by a recipe of core/commands/generate.h. A thread owns ROUNDS blocks of values,
// THREADS apart, and stores each in one access if the array is packed. With no values, one
// thread moves the device's stream on.
//
// Defined before this file: T, the values' type; COUNT, the values in a block; MAKE_BLOCK; THREADS;
// ROUNDS.
#include "core/commands/generate.h"
#include "cuda/kernels/prelude.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    generate(const __grid_constant__ lm_generate_operands on) {
  if (on.count == 0) {
    on.draw->draw++;
    return;
  }
  lm_formula formula = on.formula;
  if (on.draw) formula.stream = *on.draw;
  int64_t packed_blocks = lm_walk_is_packed(&on.walk) ? on.count / COUNT : 0;
  int64_t block = (int64_t)blockIdx.x * (THREADS * ROUNDS) + threadIdx.x;
#pragma unroll 1
  for (int turn = 0; turn < ROUNDS && block * COUNT < on.count; turn++, block += THREADS) {
    Pack<T, COUNT> values;
    MAKE_BLOCK(&formula, block, values.at);
    if (block < packed_blocks) {
      reinterpret_cast<Pack<T, COUNT> *>(on.target)[block] = values;
      continue;
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
      int64_t place = block * COUNT + i;
      if (place < on.count)
        reinterpret_cast<T *>(on.target)[lm_generated_offset(&on, place)] = values.at[i];
    }
  }
}
