// Reductions over a warp. All its lanes must call them, and all get the same bits.
#pragma once

#include "cuda/kernels/prelude.cuh"

// Over each group of WIDTH neighbouring lanes.
template <int WIDTH = WARP, class V> LM_INLINE V sum_of_lanes(V value) {
#pragma unroll
  for (int bit = 1; bit < WIDTH; bit *= 2) value = value + from_partner(value, bit);
  return value;
}

template <class V> LM_INLINE V max_of_lanes(V value) {
#pragma unroll
  for (int bit = 1; bit < WARP; bit *= 2) value = max(value, from_partner(value, bit));
  return value;
}
