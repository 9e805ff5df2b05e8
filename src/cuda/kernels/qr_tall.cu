// One Householder reflection of a member of millions of rows, in the form of qr_block.cu, in three
// launches. A block SUMs a slab of the vector's product with one column. One block SETTLEs row k,
// and leaves in each column's first sum how much of the vector it loses. Then a thread UPDATEs each
// row below.
//
// While factoring, the vector is still a plain column. The last sums are then of its squares, and
// SETTLE leaves there the factor that makes it v.
#include "cuda/kernels/householder.cuh"
#include "cuda/kernels/warp_sum.cuh"
#include "cuda/qr_arguments.h"

constexpr int THREADS = LM_QR_TALL_THREADS, SLABS = LM_QR_TALL_SLABS, WARPS = THREADS / WARP;

struct Reflection {
  const lm_qr_reflection &on;
  T *vector = static_cast<T *>(on.vector), *target = static_cast<T *>(on.target);
  T *sums = static_cast<T *>(on.sums);

  __device__ __forceinline__ void sum_slab() const {
    __shared__ T of_warps[WARPS];
    unsigned columns = gridDim.x / SLABS, j = blockIdx.x % columns, slab = blockIdx.x / columns;
    const T *column = j < on.columns ? target + j * on.m : vector;
    T sum = {};
#pragma unroll 4
    for (int64_t i = slab * THREADS + threadIdx.x; i < on.m; i += SLABS * THREADS)
      sum = add_product(sum, i > on.k ? conj(vector[i]) : T{}, i > on.k ? column[i] : T{});
    sum = sum_of_lanes(sum);
    if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = sum;
    __syncthreads();
    sum = sum_of_lanes(threadIdx.x < WARPS ? of_warps[threadIdx.x] : T{});
    if (threadIdx.x == 0) sums[j * int64_t(SLABS) + slab] = sum;
  }

  // The whole warp calls it.
  __device__ __forceinline__ T total(int64_t j) const {
    T sum = {};
    for (int slab = threadIdx.x % WARP; slab < SLABS; slab += WARP)
      sum = sum + sums[j * SLABS + slab];
    sum = sum_of_lanes(sum);
    __syncwarp();
    return sum;
  }

  // Stores R's diagonal element and tau, and returns tau.
  __device__ __forceinline__ T make_reflector(T &inverse) const {
    Reflector reflector(vector[on.k], real(total(on.columns)));
    bool identity = is_zero(reflector.head);
    inverse = identity ? T{} : Element<T>::make(1) / reflector.head;
    T tau = identity ? T{} : -reflector.head / Element<T>::make(reflector.diagonal);
    __syncthreads();
    if (threadIdx.x > 0) return tau;
    vector[on.k] = Element<T>::make(reflector.diagonal);
    sums[on.columns * SLABS] = inverse;
    return *static_cast<T *>(on.tau) = tau;
  }

  __device__ __forceinline__ void settle() const {
    T inverse = Element<T>::make(1);
    T tau = on.step == LM_QR_STEP_FACTOR ? make_reflector(inverse) : *static_cast<T *>(on.tau);
    bool adjoint = on.step == LM_QR_STEP_FACTOR || on.step == LM_QR_STEP_LEAST_SQUARES;
    for (int64_t j = threadIdx.x / WARP; j < on.columns; j += WARPS) {
      T below = total(j), &top = target[j * on.m + on.k];
      if (threadIdx.x % WARP > 0) continue;
      T lost = (adjoint ? conj(tau) : tau) * add_product(top, conj(inverse), below);
      top = top - lost;
      sums[j * SLABS] = lost;
    }
  }

  __device__ __forceinline__ void update_row() const {
    int64_t i = int64_t(blockIdx.x) * THREADS + threadIdx.x;
    if (i >= on.m) return;
    T v = i > on.k ? vector[i] : Element<T>::make(i == on.k);
    if (on.step == LM_QR_STEP_FORM_Q)
      vector[i] = sub_product(Element<T>::make(i == on.k), *static_cast<T *>(on.tau), v);
    if (i <= on.k) return;
    if (on.step == LM_QR_STEP_FACTOR) vector[i] = v = v * sums[on.columns * SLABS];
    for (int64_t j = 0; j < on.columns; j++)
      target[j * on.m + i] = sub_product(target[j * on.m + i], v, sums[j * SLABS]);
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    qr_tall(const __grid_constant__ lm_qr_reflection on) {
  Reflection reflection = {on};
  if (on.phase == LM_QR_PHASE_SUM) reflection.sum_slab();
  if (on.phase == LM_QR_PHASE_SETTLE) reflection.settle();
  if (on.phase == LM_QR_PHASE_UPDATE) reflection.update_row();
}
