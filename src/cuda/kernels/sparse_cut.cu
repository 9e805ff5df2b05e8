// Before a merge: each thread finds the cut before one tile, and clears that tile's word. The
// generated source defines PATTERNS.
#include "core/merge_path.h"
#include "cuda/kernels/sparse_broadcast_head.h"

struct Arguments {
  lm_sparse_head head;
  lm_pattern_lines patterns[PATTERNS];
};

extern "C" __global__ void sparse_cut(const __grid_constant__ Arguments arguments) {
  const lm_sparse_head &head = arguments.head;
  int tile = blockIdx.x * blockDim.x + threadIdx.x;
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;"); // the merge waits for this kernel by itself
#endif
  if (tile > head.tiles) return;
  lm_cut cut;
  lm_cut_at(arguments.patterns, PATTERNS, head.lines, (int64_t)tile * head.tile_work, &cut);
  ((lm_cut *)head.cuts)[tile] = cut;
  head.sums[tile].word = 0;
  if (tile == 0 && !head.count) head.result_starts[0] = 0;
}
