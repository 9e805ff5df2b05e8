// What the three kernels for Hermitian matrices share. The host defines T, and TILES, which is how
// many tiles of 32 rows cover a column.
#pragma once

#include "cuda/kernels/householder.cuh"
#include "cuda/kernels/outcome.cuh"
#include "cuda/kernels/power_scale.cuh"
#include "cuda/kernels/warp_sum.cuh"
#include "cuda/spectral_arguments.h"

constexpr int MOST_ROWS = TILES * WARP;

LM_INLINE int lane() { return threadIdx.x % unsigned(WARP); }

// The shuffle shows the compiler that a warp's lanes agree, and so take the same branches.
LM_INLINE int warp_number() { return from_lane(threadIdx.x / WARP, 0); }

// One member's share of the workspace.
struct Slot {
  int n;
  bool has_vectors;
  int64_t member;
  int32_t *exponent, *order;
  Real *diagonal, *beside, *factors;
  T *reflectors;

  __device__ __forceinline__ Slot(const lm_eigh_arguments &chunk, int64_t index)
      : n(int(chunk.on.columns)), has_vectors(chunk.factors), member(chunk.first + index),
        exponent(chunk.exponents + index), order(chunk.orders + index * n),
        diagonal(static_cast<Real *>(chunk.tridiagonals) + index * 2 * n), beside(diagonal + n),
        factors(static_cast<Real *>(chunk.factors) + index * lm_eigh_factor_columns(n) * n),
        reflectors(static_cast<T *>(chunk.reflectors) + index * lm_eigh_whole_groups(n + 1) * n) {}

  __device__ __forceinline__ T *reflector(int length) const {
    return reflectors + (length + 1) * n;
  }
};

// The block that holds a row, once n rows have been halved `depth` times, and its next halving.
struct Span {
  int first, middle, end;

  __device__ __forceinline__ Span(int n, int depth, int row) {
    int block = unsigned(((row + 1) << depth) - 1) / unsigned(n);
    first = block * n >> depth, end = (block + 1) * n >> depth;
    middle = (2 * block + 1) * n >> (depth + 1);
  }
};

// The warp's sum of terms[lane % COUNT]. Lanes trade terms, which takes far fewer shuffles than
// COUNT sums do.
template <int COUNT, int BIT = 1> LM_INLINE T sum_for_lane(const T (&terms)[COUNT]) {
  if constexpr (COUNT == 1) {
    T sum = terms[0];
#pragma unroll
    for (int bit = BIT; bit < WARP; bit *= 2) sum = sum + from_partner(sum, bit);
    return sum;
  } else {
    T halved[COUNT / 2];
    bool odd = lane() & BIT;
#pragma unroll
    for (int i = 0; i < COUNT / 2; i++) {
      T even_term = terms[2 * i], odd_term = terms[2 * i + 1];
      halved[i] = (odd ? odd_term : even_term) + from_partner(odd ? even_term : odd_term, BIT);
    }
    return sum_for_lane<COUNT / 2, 2 * BIT>(halved);
  }
}

// A lane's elements of a column of m, which needs more than FULL tiles; zeros after its end.
template <int USED> struct Strip {
  static constexpr int FULL = LM_EIGH_FEWER_TILES(USED);
  T at[USED];

  LM_INLINE bool has(int tile, int m) { return tile < FULL || tile * WARP + lane() < m; }

  __device__ __forceinline__ void load(const T *column, int m) {
#pragma unroll
    for (int tile = 0; tile < USED; tile++)
      at[tile] = has(tile, m) ? column[tile * WARP + lane()] : T{};
  }

  __device__ __forceinline__ void store(T *column, int m) const {
#pragma unroll
    for (int tile = 0; tile < USED; tile++)
      if (has(tile, m)) column[tile * WARP + lane()] = at[tile];
  }

  // This lane's part of this^H other.
  __device__ __forceinline__ T dot(const T *other) const {
    T sum = conj(at[0]) * other[0];
#pragma unroll
    for (int tile = 1; tile < USED; tile++) sum = add_product(sum, conj(at[tile]), other[tile]);
    return sum;
  }
};
