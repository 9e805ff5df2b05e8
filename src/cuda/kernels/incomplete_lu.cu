// A thread owns a row, and waits for each earlier row that it needs. Blocks are numbered in the
// order in which they start, so none waits for one that cannot run yet. Needs LM_TYPE.
#include "core/incomplete_lu_typed.h"
#include "cuda/kernels/incomplete_lu_arguments.h"

extern "C" __global__ void incomplete_lu(const __grid_constant__ lm_incomplete_lu_arguments given) {
  __shared__ int block;
  if (threadIdx.x == 0) block = atomicAdd(given.started, 1);
  __syncthreads();
  const lm_rows *a = &given.on.a;
  int64_t row = int64_t(block) * blockDim.x + threadIdx.x;
  unsigned owners = __ballot_sync(ALL_LANES, row < a->rows);
  if (row >= a->rows) return;
  volatile int32_t *finished = given.finished;
  int32_t entry = a->starts[row], middle = lm_diagonal_entry(a, row);
  // One loop holds both the waiting and the publishing. After an inner loop that only waits, the
  // compiler could gather the warp's threads, and so hold back the very row that they wait for.
  for (bool published = false; !__all_sync(owners, published);) {
    if (entry < middle && finished[a->indices[entry]]) {
      __threadfence();
      LM_FN(eliminate_entry)(a, row, entry++);
    }
    if (entry == middle && !published) {
      __threadfence();
      finished[row] = published = true;
    }
  }
  LM_FN(judge_row)(&given.on, row);
}
