// Roots of the secular equation 1 + sum of weight / (place - x) = 0, over poles whose places ascend
// and whose weights are positive.
#pragma once

#include "cuda/kernels/eigh.cuh"

// Neighbouring lanes that share a sum's terms. The whole warp must call `sum` and `product`.
struct Team {
  int size, rank;

  template <class V> __device__ __forceinline__ V sum(V value) const {
#pragma unroll 1
    for (int bit = 1; bit < size; bit *= 2) value = value + from_partner(value, bit);
    return value;
  }

  __device__ __forceinline__ Real product(Real value) const {
#pragma unroll 1
    for (int bit = 1; bit < size; bit *= 2) value *= from_partner(value, bit);
    return value;
  }
};

struct alignas(2 * sizeof(Real)) Pole {
  Real place, weight;
};

// A root is kept as an offset from the nearer pole, so that its distance from each has all digits.
struct alignas(2 * sizeof(Real)) Root {
  Real origin, offset;

  __device__ __forceinline__ Real distance_to(Real place) const {
    return (place - origin) - offset;
  }
};

// The terms' sum, that of their magnitudes, and the slopes of those whose poles lie to each side.
struct Terms {
  Real sum, size, left_slope, right_slope;

  __device__ __forceinline__ Terms operator+(const Terms &other) const {
    return {sum + other.sum, size + other.size, left_slope + other.left_slope,
            right_slope + other.right_slope};
  }
};

LM_INLINE Terms terms_at(Root x, const Pole *poles, int count, Team team) {
  Terms terms = {};
#pragma unroll 4
  for (int i = team.rank; i < count; i += team.size) {
    Pole pole = poles[i];
    Real inverse = reciprocal(x.distance_to(pole.place)), term = pole.weight * inverse;
    terms.sum += term, terms.size += fabs(term);
    if (leading_word(inverse) < 0)
      terms.left_slope = fma(term, inverse, terms.left_slope);
    else
      terms.right_slope = fma(term, inverse, terms.right_slope);
  }
  return team.sum(terms);
}

// The zero between 0 and gap of constant - near / y + far / (gap - y).
LM_INLINE Real zero_of_model(Real constant, Real near, Real far, Real gap) {
  Real rest = fma(constant, gap, far), b = rest + near;
  Real root = moderate_root(fma(rest - near, rest - near, 4 * near * far));
  return (b > 0 ? 2 * near * gap : b - root) * reciprocal(b > 0 ? b + root : 2 * constant);
}

// The search for a root's distance y from its origin, mirrored so that the function rises with y.
// Each step fits two poles to the function's value and slope. As in LAPACK, the near one has either
// its true weight or the slope of its whole side, and slow progress changes from one to the other.
struct Search {
  // After the first steps, every other one halves the bracket's logarithm, which closes it in time.
  static constexpr int FREE_STEPS = 16, MOST_STEPS = FREE_STEPS + 2 * (SINGLE ? 32 : 64);
  static constexpr Real NEAREST = SINGLE ? 0x1p-76 : 0x1p-200; // deflation leaves none nearer

  Real gap, weight, y = gap / 2, low = NEAREST, high = y, last_value = 0;
  bool keeps_weight = true;

  // Moves y, and returns whether it is the root.
  __device__ __forceinline__ bool advance(int step, Real value, Real size, Real near_slope,
                                          Real far_slope) {
    (value < 0 ? low : high) = y;
    keeps_weight ^= value * last_value > 0 && fabs(value) > Real(0.1) * fabs(last_value);
    last_value = value;
    Real inverse = reciprocal(y), beyond = gap - y;
    Real near = keeps_weight ? weight : near_slope * y * y;
    if (keeps_weight) far_slope += fmax(near_slope - weight * inverse * inverse, Real(0));
    Real constant = fma(near, inverse, value) - far_slope * beyond;
    Real next = zero_of_model(constant, near, far_slope * beyond * beyond, gap);
    bool found = fabs(value) <= 4 * EPS * size || high - low <= 4 * EPS * low;
    if (next > low && next < high && (step < FREE_STEPS || step % 2 == 0))
      y = next;
    else if (!found)
      y = moderate_root(low) * moderate_root(high);
    return found;
  }
};

// The root after pole k, if k < count. `reach` is at least the sum of the weights. The whole warp
// must call it.
LM_INLINE Root find_root(const Pole *poles, int count, int k, Real reach, Team team) {
  bool found = k >= count, is_last = k >= count - 1;
  Pole left = found ? Pole{0, 1} : poles[k], right = is_last ? left : poles[k + 1];
  Search search = {is_last ? 2 * reach : right.place - left.place, left.weight};
  Real origin = left.place, side = 1;
#pragma unroll 1
  for (int step = 0; step < Search::MOST_STEPS && __any_sync(ALL_LANES, !found); step++) {
    Terms terms = terms_at({origin, side * search.y}, poles, found ? 0 : count, team);
    if (found) continue;
    if (step == 0 && !is_last && 1 + terms.sum < 0)
      origin = right.place, side = -1, search.weight = right.weight;
    found = search.advance(step, side * (1 + terms.sum), 1 + terms.size,
                           side > 0 ? terms.left_slope : terms.right_slope,
                           side > 0 ? terms.right_slope : terms.left_slope);
  }
  return {origin, side * search.y};
}
