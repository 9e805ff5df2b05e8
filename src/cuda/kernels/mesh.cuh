// A group of team.cuh as a mesh of ROW_LANES by COLUMN_LANES lanes, both powers of two, over which
// a matrix is dealt like cards: a lane's slot (i, j) holds row mesh_row(i), column mesh_column(j).
// The lanes that share a row are neighbours in one warp. The includer also defines T and
// BUFFER_BYTES, which holds one value of a row's slots for each column lane of each warp.
#pragma once

#include "cuda/kernels/team.cuh"

static_assert(LANES == ROW_LANES * COLUMN_LANES && COLUMN_LANES <= WARP);

template <int COUNT> constexpr int ROW_SLOTS = (COUNT + ROW_LANES - 1) / ROW_LANES;
template <int COUNT> constexpr int COLUMN_SLOTS = (COUNT + COLUMN_LANES - 1) / COLUMN_LANES;

LM_INLINE int row_lane() { return unsigned(group_lane()) / COLUMN_LANES; }
LM_INLINE int column_lane() { return threadIdx.x % unsigned(COLUMN_LANES); }
LM_INLINE int mesh_row(int slot) { return slot * ROW_LANES + row_lane(); }
LM_INLINE int mesh_column(int slot) { return slot * COLUMN_LANES + column_lane(); }

// The value in the lane that holds `column` of this lane's rows.
template <class V> LM_INLINE V from_column(V value, int column) {
  return from_lane<COLUMN_LANES>(value, column);
}

// Joins the values of the lanes that hold the same rows, and gives all of them the result.
template <class V, class Join> LM_INLINE V join_columns(V value, Join join) {
#pragma unroll
  for (int bit = 1; bit < COLUMN_LANES; bit *= 2) value = join(value, from_partner(value, bit));
  return value;
}

// Passes values between the lanes that hold the same columns. The whole team makes each call.
struct Mesh : Exchange<T, BUFFER_BYTES> {
  static constexpr int WARPS = TEAM / WARP;

  // Joins each value from FIRST on over those lanes. All of them get the same bits.
  template <int FIRST = 0, class V, int COUNT, class Join>
  __device__ __forceinline__ void join_rows(V (&values)[COUNT], Join join) {
#pragma unroll
    for (int bit = COLUMN_LANES; bit < (WIDE_GROUP ? WARP : LANES); bit *= 2) {
#pragma unroll
      for (int j = FIRST; j < COUNT; j++) values[j] = join(values[j], from_partner(values[j], bit));
    }
    if constexpr (WIDE_GROUP && FIRST < COUNT) {
      V *of_warps = reinterpret_cast<V *>(next_buffer()) + column_lane();
      if (threadIdx.x % WARP < COLUMN_LANES) {
#pragma unroll
        for (int j = FIRST; j < COUNT; j++)
          of_warps[(j * WARPS + threadIdx.x / WARP) * COLUMN_LANES] = values[j];
      }
      __syncthreads();
#pragma unroll
      for (int j = FIRST; j < COUNT; j++) values[j] = join_warps(of_warps, j, join);
    }
  }

  template <int FIRST = 0, class V, int COUNT>
  __device__ __forceinline__ void sum_rows(V (&values)[COUNT]) {
    join_rows<FIRST>(values, [](V a, V b) { return a + b; });
  }

  // Replaces the values with those of the lane that holds `row`.
  template <class V, int COUNT>
  __device__ __forceinline__ void from_row(V (&values)[COUNT], int row) {
    int source = unsigned(row) % ROW_LANES;
    if constexpr (WIDE_GROUP) {
      V *passed = reinterpret_cast<V *>(next_buffer()) + column_lane();
      if (row_lane() == source) {
#pragma unroll
        for (int j = 0; j < COUNT; j++) passed[j * COLUMN_LANES] = values[j];
      }
      __syncthreads();
#pragma unroll
      for (int j = 0; j < COUNT; j++) values[j] = passed[j * COLUMN_LANES];
    } else if constexpr (ROW_LANES > 1) {
#pragma unroll
      for (int j = 0; j < COUNT; j++)
        values[j] = from_lane<LANES>(values[j], source * COLUMN_LANES + column_lane());
    }
  }

private:
  // The row lanes of a warp share the warps' values between them, and join what they have read.
  template <class V, class Join> LM_INLINE V join_warps(const V *of_warps, int j, Join join) {
    constexpr int READERS = WARPS <= 4                    ? 1
                            : WARP / COLUMN_LANES < WARPS ? WARP / COLUMN_LANES
                                                          : WARPS;
    const V *own = of_warps + (j * WARPS + row_lane() % READERS) * COLUMN_LANES;
    V value = own[0];
#pragma unroll
    for (int warp = READERS; warp < WARPS; warp += READERS)
      value = join(value, own[warp * COLUMN_LANES]);
#pragma unroll
    for (int bit = COLUMN_LANES; bit < READERS * COLUMN_LANES; bit *= 2)
      value = join(value, from_partner(value, bit));
    return value;
  }
};
