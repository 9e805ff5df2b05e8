// What the two reduction kernels share.
//
// The host defines LM_PART_TYPE, REDUCTION, IS_COMPLEX, the types X, Y and Out with their *_DTYPE,
// and the constants of lm_reduce_variant. Elements are loaded in packs of PACK neighbours. If
// ACROSS, a pack's elements belong to PACK results; if not, to one. An item is a pack's results.
#pragma once

#include "core/reduce_rules.h"
#include "cuda/kernels/prelude.cuh"
#include "cuda/kernels/reduce_arguments.h"

#define RULE (lm_rule{REDUCTION, IS_COMPLEX})
constexpr int PARTS = lm_reduction_parts(REDUCTION, IS_COMPLEX);
constexpr bool HAS_PLACE = lm_reduction_has_place(REDUCTION);
constexpr bool HAS_Y = lm_reduction_operands(REDUCTION) == 2;
constexpr int WIDTH = ACROSS ? PACK : 1; // the results of an item
constexpr int RUN = PACK / WIDTH;        // the places of a pack

// The fields of a partial result that count, for shuffles and memory.
template <bool WITH_PLACE> struct Fields { lm_part parts[PARTS]; };
template <> struct Fields<true> {
  lm_part parts[PARTS];
  int64_t place;
};
using Stored = Fields<HAS_PLACE>;
struct alignas(sizeof(Stored) * WIDTH % 16 ? alignof(Stored) : 16) StoredItem {
  Stored at[WIDTH];
};

template <class From, class To> LM_INLINE To converted(const From &from) {
  To to = {};
#pragma unroll
  for (int i = 0; i < PARTS; i++) to.parts[i] = from.parts[i];
  if constexpr (HAS_PLACE) to.place = from.place;
  return to;
}

// The packs at one place of the reduced axes.
struct Packs {
  Pack<X, PACK> x;
  Pack<Y, PACK> y;
};

LM_INLINE Packs load(const X *x, const Y *y) {
  Packs packs = {*(const Pack<X, PACK> *)x};
  if (HAS_Y) packs.y = *(const Pack<Y, PACK> *)y;
  return packs;
}

struct Item {
  lm_partial at[WIDTH];

  __device__ __forceinline__ Item() {
#pragma unroll
    for (int i = 0; i < WIDTH; i++) at[i] = lm_start(RULE);
  }

  // Takes in the packs at `place`, which counts packs.
  __device__ __forceinline__ void add(const Packs &packs, int64_t place, lm_tolerance tolerance) {
    lm_partial terms[PACK];
#pragma unroll
    for (int i = 0; i < PACK; i++) {
      lm_element x = lm_element_load(X_DTYPE, packs.x.at, i);
      lm_element y = HAS_Y ? lm_element_load(Y_DTYPE, packs.y.at, i) : x;
      terms[i] = lm_term(RULE, x, y, place * RUN + i % RUN, tolerance);
    }
#pragma unroll
    for (int i = 1; i < RUN; i++) terms[0] = lm_merge(RULE, terms[0], terms[i]);
#pragma unroll
    for (int i = 0; i < WIDTH; i++) at[i] = lm_merge(RULE, at[i], terms[i]);
  }

  __device__ __forceinline__ StoredItem stored() const {
    StoredItem result;
#pragma unroll
    for (int i = 0; i < WIDTH; i++) result.at[i] = converted<lm_partial, Stored>(at[i]);
    return result;
  }

  __device__ __forceinline__ void merge(StoredItem other) {
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
      at[i] = lm_merge(RULE, at[i], converted<Stored, lm_partial>(other.at[i]));
  }

  // Merges each group of `lanes` neighbours in a warp, a power of two. The whole warp calls it.
  __device__ __forceinline__ void merge_neighbours(int lanes) {
#pragma unroll
    for (int bit = 1; bit < WARP; bit *= 2)
      if (bit < lanes) merge(from_partner(stored(), bit));
  }
};
