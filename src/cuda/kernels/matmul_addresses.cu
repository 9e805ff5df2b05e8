// Lists the members of three batches, as cuBLAS's batched routines take them. One thread a member.
#include "cuda/kernels/matmul_arguments.h"

extern "C" __global__ void matmul_addresses(const __grid_constant__ lm_matmul_listing listing) {
  const lm_matmul_operands &on = listing.on;
  int64_t count = on.shape.count, index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index >= count) return;
  listing.addresses[index] = lm_batch_member(&on.a, &on.shape, index, listing.size);
  listing.addresses[count + index] = lm_batch_member(&on.b, &on.shape, index, listing.size);
  listing.addresses[2 * count + index] =
      lm_batch_member(&on.c, &on.shape, index, listing.result_size);
}
