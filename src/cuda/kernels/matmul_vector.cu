// One matrix times one vector, in one launch that costs the host less than a call of cuBLAS.
//
// The matrix is read in packs of PACK neighbours. If ACROSS, those belong to PACK results: a block
// owns SLOTS packs of results, its threads take the depths in turn, and their sums meet by shuffles
// and in shared memory. If not, a warp owns one result. The includer also defines CONJUGATE.
#include "cuda/kernels/matmul.cuh"
#include "cuda/kernels/matmul_arguments.h"

constexpr int THREADS = LM_VECTOR_THREADS, WARPS = THREADS / WARP;
constexpr int IN_FLIGHT = PACK <= (ACROSS ? 8 : 1) ? 8 : 4; // packs of the matrix, for each thread
using Packed = Pack<In, PACK>;

LM_INLINE Packed pack_at(const In *first) {
  return load_pack(reinterpret_cast<const Packed *>(first));
}

LM_INLINE Sum entry(In element) { return CONJUGATE ? conj(widen(element)) : widen(element); }
LM_INLINE Sum plus(Sum a, Sum b) {
  if constexpr (sizeof(In) == 1)
    return add_product(a, b, Sum{1}); // which wraps
  else
    return a + b;
}

// The sum over the lanes of a warp whose numbers agree below bit LOWEST.
template <int LOWEST> LM_INLINE Sum sum_of_lanes(Sum sum) {
#pragma unroll
  for (int bits = WARP / 2; bits >= LOWEST; bits /= 2) sum = plus(sum, from_partner(sum, bits));
  return sum;
}

LM_INLINE void store(const lm_matmul_vector_arguments &a, int result, Sum sum) {
  Coefficients(a.by, a.depth).store<1>((Out *)a.y + result * a.y_step, &sum);
}

LM_INLINE void multiply_along(const lm_matmul_vector_arguments &a) {
  int result = blockIdx.x * WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP;
  if (result >= a.results) return;
  const In *line = (const In *)a.matrix + result * a.leading, *x = (const In *)a.x;
  Sum sum{};
#pragma unroll 1
  for (int first = 0; first < a.depth; first += IN_FLIGHT * WARP * PACK) {
    Packed entries[IN_FLIGHT] = {}, factors[IN_FLIGHT] = {};
#pragma unroll
    for (int u = 0; u < IN_FLIGHT; u++)
      if (int depth = first + (u * WARP + lane) * PACK; depth < a.depth) {
        entries[u] = pack_at(line + depth);
        factors[u] = pack_at(x + (PACK > 1 ? depth : depth * a.x_step));
      }
    __syncwarp(); // or the assembler moves each product up to its load
#pragma unroll
    for (int u = 0; u < IN_FLIGHT; u++)
#pragma unroll
      for (int i = 0; i < PACK; i++)
        sum = add_product(sum, entry(entries[u].at[i]), widen(factors[u].at[i]));
  }
  sum = sum_of_lanes<1>(sum);
  if (lane == 0) store(a, result, sum);
}

LM_INLINE void multiply_across(const lm_matmul_vector_arguments &a) {
  constexpr int RESULTS = SLOTS * PACK, LANES = THREADS / SLOTS;
  __shared__ Sum shares[WARPS][RESULTS];
  int place = threadIdx.x % SLOTS * PACK, corner = blockIdx.x * RESULTS;
  int end = corner + place < a.results ? a.depth : 0;
  const In *matrix = (const In *)a.matrix + corner + place, *x = (const In *)a.x;
  Sum sums[PACK] = {};
#pragma unroll 1
  for (int first = threadIdx.x / SLOTS; first < end; first += IN_FLIGHT * LANES) {
    Packed entries[IN_FLIGHT] = {};
    In factors[IN_FLIGHT] = {};
#pragma unroll
    for (int u = 0; u < IN_FLIGHT; u++)
      if (int depth = first + u * LANES; depth < end) {
        entries[u] = pack_at(matrix + depth * a.leading);
        factors[u] = x[depth * a.x_step];
      }
#pragma unroll
    for (int u = 0; u < IN_FLIGHT; u++)
#pragma unroll
      for (int i = 0; i < PACK; i++)
        sums[i] = add_product(sums[i], entry(entries[u].at[i]), widen(factors[u]));
  }
#pragma unroll
  for (int i = 0; i < PACK; i++) {
    Sum share = sum_of_lanes<SLOTS>(sums[i]);
    if (threadIdx.x % WARP < SLOTS) shares[threadIdx.x / WARP][place + i] = share;
  }
  __syncthreads();
  int result = corner + threadIdx.x;
  if (threadIdx.x >= RESULTS || result >= a.results) return;
  Sum sum = shares[0][threadIdx.x];
#pragma unroll
  for (int warp = 1; warp < WARPS; warp++) sum = plus(sum, shares[warp][threadIdx.x]);
  store(a, result, sum);
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    matmul_vector(const __grid_constant__ lm_matmul_vector_arguments a) {
  if constexpr (ACROSS)
    multiply_across(a);
  else
    multiply_along(a);
}
