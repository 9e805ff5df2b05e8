// Checks sizes and appends each member to its class, with a thread for each member. A block counts
// its members in shared memory, and then claims their places with one addition for each class.
#include "core/commands/size_classes.h"

extern "C" __global__ void __launch_bounds__(THREADS)
    size_sort(const __grid_constant__ lm_size_sort sort) {
  __shared__ unsigned counts[LM_MOST_SORTED_CLASSES];
  __shared__ uint64_t starts[LM_MOST_SORTED_CLASSES];
  int64_t member = int64_t(blockIdx.x) * THREADS + threadIdx.x;
  int size = member < sort.shape.count ? lm_check_size(&sort, member) : LM_BAD_SIZE;
  if (sort.classes == 0) return;
  if (threadIdx.x < LM_MOST_SORTED_CLASSES) counts[threadIdx.x] = 0;
  __syncthreads();
  int own = lm_class_of(size);
  unsigned rank = size == LM_BAD_SIZE ? 0 : atomicAdd(&counts[own], 1u);
  __syncthreads();
  if (threadIdx.x < sort.classes)
    starts[threadIdx.x] = atomicAdd(sort.counts + threadIdx.x, uint64_t(counts[threadIdx.x]));
  __syncthreads();
  if (size != LM_BAD_SIZE)
    sort.entries[own * sort.shape.count + starts[own] + rank] = lm_class_entry(member, size);
}
