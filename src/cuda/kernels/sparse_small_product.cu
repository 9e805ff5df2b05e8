// The job LM_SPARSE_TIMES_SMALL. A warp owns `across` adjacent elements of one row of y. The lanes
// of each element take the row's entries in turn, and add their sums in a fixed order. With a lane
// for each element, the warp loads the entries together and passes them round. Needs T.
#include "core/commands/sparse_product.h"

constexpr int IN_FLIGHT = 4; // entries that a lane loads before it uses the first

template <bool PERMUTED>
LM_INLINE T lane_sum(const lm_small_product &on, const T *x, int first, int end, int step) {
  const T *values = static_cast<const T *>(on.a.values);
  T sum{};
  for (; first < end; first += IN_FLIGHT * step) {
    T factors[IN_FLIGHT], elements[IN_FLIGHT];
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      int entry = min(first + i * step, end - 1);
      factors[i] = values[PERMUTED ? on.permutation[entry] : entry];
      elements[i] = x[on.a.indices[entry] * on.x.row_stride];
    }
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      T next = add_product(sum, on.conjugated ? conj(factors[i]) : factors[i], elements[i]);
      sum = first + i * step < end ? next : sum;
    }
  }
  return sum;
}

LM_INLINE T warp_sum(const lm_small_product &on, const T *x, int first, int end, int lane) {
  const T *values = static_cast<const T *>(on.a.values);
  T sum{};
  for (; first < end; first += IN_FLIGHT * WARP) {
    T factors[IN_FLIGHT];
    int rows[IN_FLIGHT];
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      int entry = min(first + i * WARP + lane, end - 1);
      T value = values[on.permutation ? on.permutation[entry] : entry];
      factors[i] = on.conjugated ? conj(value) : value;
      rows[i] = on.a.indices[entry];
    }
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      int left = end - first - i * WARP;
      if (left <= 0) break;
      T elements[WARP];
#pragma unroll
      for (int j = 0; j < WARP; j++) elements[j] = x[from_lane(rows[i], j) * on.x.row_stride];
#pragma unroll
      for (int j = 0; j < WARP; j++) {
        T next = add_product(sum, from_lane(factors[i], j), elements[j]);
        sum = j < left ? next : sum;
      }
    }
  }
  return sum;
}

extern "C" __global__ void sparse_small_product(const __grid_constant__ lm_small_product on) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
  if (row >= on.a.rows) return;
  int column = blockIdx.y * on.across + lane % on.across, turn = lane / on.across;
  const T *x = static_cast<const T *>(on.x.data) + min(column, on.columns - 1) * on.x.column_stride;
  int first = on.a.starts[row] + turn, end = on.a.starts[row + 1], step = WARP / on.across;
  T sum = step == 1        ? warp_sum(on, x, first, end, lane)
          : on.permutation ? lane_sum<true>(on, x, first, end, step)
                           : lane_sum<false>(on, x, first, end, step);
  for (int bits = WARP / 2; bits >= on.across; bits /= 2) sum = sum + from_partner(sum, bits);
  if (turn > 0 || column >= on.columns) return;
  T alpha = lm_coefficient_value<T>(on.by.alpha), beta = lm_coefficient_value<T>(on.by.beta);
  T *y = static_cast<T *>(on.y.data) + row * on.y.row_stride + column * on.y.column_stride;
  if (!is_zero(alpha - T{1})) sum = is_zero(alpha) ? T{} : alpha * sum;
  *y = is_zero(beta) ? sum : add_product(sum, beta, *y);
}
