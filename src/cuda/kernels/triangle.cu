// The loop of core/commands/triangle.h, with one entry for each thread.
//
// Defined before this file: MOVE_ENTRIES, for the element's type; THREADS.
#include "core/commands/triangle.h"

extern "C" __global__ void __launch_bounds__(THREADS)
    triangle(const __grid_constant__ lm_triangle_operands on) {
  int64_t entry = (int64_t)blockIdx.x * THREADS + threadIdx.x, line = entry / on.n;
  if (line < on.count * on.n) MOVE_ENTRIES(&on, line, entry - line * on.n, 1);
}
