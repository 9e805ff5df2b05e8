// The rotation of one pair of columns by a group of lanes, for svd_block.cu. Lane g has the packs
// g, g + LANES, and so on, of each.
#pragma once

#include "cuda/kernels/power_scale.cuh"
#include "cuda/kernels/warp_sum.cuh"
#include "cuda/svd_block_arguments.h"

constexpr int PACKED = LM_SVD_BLOCK_PACK_BYTES / sizeof(T);
using Elements = Pack<T, PACKED>;

// A's largest element goes from about 1 to this, so that squares of far smaller ones are in range.
constexpr Real LARGEST = 0x1p40;
// A column with a squared norm below this is not rotated.
constexpr Real NEGLIGIBLE = (LARGEST * EPS * EPS * EPS) * (LARGEST * EPS * EPS * EPS);

LM_INLINE int group_lane() { return threadIdx.x % unsigned(LANES); }

// A round is short, and the compiler would work out each address anew in it.
template <class Word> LM_INLINE Word kept(Word value) {
  asm("" : "+r"(value));
  return value;
}

template <class E> LM_INLINE E *in_shared(unsigned address) {
  return static_cast<E *>(__cvta_shared_to_generic(address));
}

// These two are for normal numbers only.
LM_INLINE float reciprocal_root(float x) {
  float rough;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
  return rough;
}

LM_INLINE double reciprocal_root(double x) {
  double rough;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  double error = fma(-x * rough, rough, 1.0);
  return fma(fma(error, 0.375, 0.5), error * rough, rough);
}

// In Rutishauser's form, with the tangent of half the angle. A cosine would round to 1 in the many
// slight rotations, and each of them would lengthen the columns.
struct alignas(2 * sizeof(T)) Rotation {
  T sine, tangent;

  __device__ __forceinline__ void apply(Elements &x, Elements &y) const {
#pragma unroll
    for (int k = 0; k < PACKED; k++) {
      T a = x.at[k], b = y.at[k];
      x.at[k] = sub_product(a, conj(sine), add_product(b, tangent, a));
      y.at[k] = add_product(b, sine, sub_product(a, conj(tangent), b));
    }
  }
};

// The squared cosine below which columns count as orthogonal. A lane's rounding errors may all fall
// one way, and no rotation would get below them.
LM_INLINE Real tolerance_for(int packs) {
  return squared(max(Real(2), packs * (PACKED / Real(8 * LANES))) * EPS);
}

// The rotation that makes two columns orthogonal, or none if they are, from their squared norms and
// inner product. It updates the norms, and sets `unsettled` unless it is so slight that what it
// does to other pairs is below rounding.
LM_INLINE Rotation rotation_for(Real &left, Real &right, T between, Real tolerance,
                                int &unsettled) {
  Real shrink = sizeof(Real) == 4 ? 0x1p55f * reciprocal(left + right + abs1(between)) : 1;
  Real size = (left * shrink) * (right * shrink), gap = (right - left) * shrink * Real(0.5);
  T side = scale(between, shrink);
  Real coupling = squared(side);
  if (min(left, right) <= NEGLIGIBLE || coupling <= tolerance * size) return {};

  Real square = fma(gap, gap, coupling), adjacent = fma(square, reciprocal_root(square), fabs(gap));
  square = fma(adjacent, adjacent, coupling);
  Real unit = reciprocal_root(square);
  Rotation by = {scale(side, copysign(unit, gap)),
                 scale(side, copysign(reciprocal(fma(square, unit, adjacent)), gap))};
  Real shift = real(conj(scale(side, copysign(reciprocal(adjacent), gap))) * between);
  left -= shift, right += shift;
  if (squared(by.sine) > EPS / 4 || coupling > EPS / 4 * size) unsettled = 1;
  return by;
}

LM_INLINE T add_products(T sum, const Elements &x, const Elements &y) {
#pragma unroll
  for (int k = 0; k < PACKED; k++) sum = add_product(sum, conj(x.at[k]), y.at[k]);
  return sum;
}

// A column that meets others in turn, and stays in shared memory. Each lane's pointers and `packs`
// count from its own first pack.
struct ColumnInPlace {
  Elements *own;
  int packs;
  Elements *other;

  __device__ __forceinline__ void meet(Elements *column) { other = column; }

  __device__ __forceinline__ T product_share() const {
    T sum = {};
#pragma unroll 4
    for (int i = 0; i < packs; i += LANES)
      sum = add_products(sum, load_pack(own + i), load_pack(other + i));
    return sum;
  }

  __device__ __forceinline__ void rotate(Rotation by) const {
    int i = 0;
#pragma unroll 1
    for (; i + LANES < packs; i += 2 * LANES) {
      Elements x = load_pack(own + i), next_x = load_pack(own + i + LANES);
      Elements y = load_pack(other + i), next_y = load_pack(other + i + LANES);
      by.apply(x, y), by.apply(next_x, next_y);
      own[i] = x, other[i] = y, own[i + LANES] = next_x, other[i + LANES] = next_y;
    }
    if (i >= packs) return;
    Elements x = load_pack(own + i), y = load_pack(other + i);
    by.apply(x, y);
    own[i] = x, other[i] = y;
  }

  __device__ __forceinline__ void put_back() const {}
};

// The same in registers, COUNT packs to a lane, which saves most of the traffic.
template <int COUNT> struct ColumnHeld {
  Elements *own, *other;
  int packs;
  Elements held[COUNT] = {}, met[COUNT] = {};

  template <class Visit> __device__ __forceinline__ void each_slot(Visit visit) const {
#pragma unroll
    for (int slot = 0; slot < COUNT; slot++)
      if (slot * LANES < packs) visit(slot, slot * LANES);
  }

  __device__ __forceinline__ ColumnHeld(Elements *column, int length) : own(column), packs(length) {
    each_slot([&](int slot, int i) { held[slot] = load_pack(own + i); });
  }

  __device__ __forceinline__ void meet(Elements *column) {
    other = column;
    each_slot([&](int slot, int i) { met[slot] = load_pack(other + i); });
  }

  __device__ __forceinline__ T product_share() const {
    T sums[2] = {};
#pragma unroll
    for (int slot = 0; slot < COUNT; slot++)
      sums[slot % 2] = add_products(sums[slot % 2], held[slot], met[slot]);
    return COUNT > 1 ? sums[0] + sums[1] : sums[0];
  }

  __device__ __forceinline__ void rotate(Rotation by) {
#pragma unroll
    for (int slot = 0; slot < COUNT; slot++) by.apply(held[slot], met[slot]);
    each_slot([&](int slot, int i) { other[i] = met[slot]; });
  }

  __device__ __forceinline__ void put_back() const {
    each_slot([&](int slot, int i) { own[i] = held[slot]; });
  }
};

template <int COUNT = SLOTS> LM_INLINE auto take_column(Elements *column, int packs) {
  if constexpr (COUNT > 0)
    return ColumnHeld<COUNT>(column, packs);
  else
    return ColumnInPlace{column, packs};
}
