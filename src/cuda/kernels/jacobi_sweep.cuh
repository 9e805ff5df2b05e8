// Jacobi rotations of the columns of G = A V and of V, which starts as the identity.
//
// They make a Hermitian matrix diagonal that is never formed: G^H G for singular values, V^H G for
// eigenvalues. Each lane holds whole rows, so it rotates them by itself, and only the three inner
// products that decide a rotation are summed over the group. A round rotates N / 2 disjoint pairs
// of columns, and then the columns move one place around a ring, so that one copy of the code
// serves every round of a sweep.
#pragma once

#include "cuda/kernels/power_scale.cuh"
#include "cuda/kernels/team.cuh"

constexpr bool EIGEN = JOB == LM_SPECTRAL_EIGH, KEEPS_V = EIGEN || VECTORS;
constexpr int G_ROWS = (HEIGHT + LANES - 1) / LANES;
constexpr int RING = N % 2 ? N : N - 1, PAIRS = N / 2;
// Sums over a wide group are dear, so there the diagonal is summed once a sweep, and each rotation
// updates it in shared memory. A sweep of slight rotations, which ends the work, keeps it accurate.
// On an H200 that saved 5 to 17% from 8 lanes on, and cost as much with 4.
constexpr bool TRACKS_DIAGONAL = LANES >= 8;
constexpr int MOST_SWEEPS = 100; // random members take about 8, and strongly graded rows 30

// A's largest element is scaled to 2^TOP, so that squares of far smaller ones are in range.
constexpr int TOP = 40;
constexpr Real LARGEST = 1ll << TOP;
// A column of G whose squared norm is less counts as zero.
constexpr Real NEGLIGIBLE = (LARGEST * EPS * EPS * EPS) * (LARGEST * EPS * EPS * EPS);

struct Columns {
  T g[G_ROWS][N], v[ROWS][N];
};

// The two diagonal elements of a pair of columns, and the one between them.
struct Block {
  Real left, right;
  T between;
};

struct Rotation {
  Real cosine;
  T sine;
};

constexpr __device__ int right_of(int pair) { return pair < RING / 2 ? RING - 1 - pair : N - 1; }

// The same sum in every lane of a group, to the last bit.
template <class V> LM_INLINE V group_sum(V value) {
#pragma unroll
  for (int bit = LANES / 2; bit > 0; bit /= 2) value = value + from_partner(value, bit);
  return value;
}

LM_INLINE bool group_any(bool condition) {
  if constexpr (LANES == 1) return condition;
  unsigned votes = __ballot_sync(ALL_LANES, condition) >> team_member() * LANES;
  return votes & ALL_LANES >> (WARP - LANES);
}

// sum + the real part of conj(a) b
LM_INLINE Real add_inner(Real sum, T a, T b) {
  sum = fma(real(a), real(b), sum);
  return Element<T>::is_complex ? fma(imag(a), imag(b), sum) : sum;
}

// This lane's share of a diagonal element.
LM_INLINE Real diagonal_share(const Columns &held, int j) {
  Real sum = 0;
#pragma unroll
  for (int i = 0; i < G_ROWS; i++)
    sum = add_inner(sum, EIGEN ? held.v[i][j] : held.g[i][j], held.g[i][j]);
  return sum;
}

// Rounding leaves V^H G not quite Hermitian, and only its Hermitian part can be made diagonal.
LM_INLINE auto block_share(const Columns &held, int p, int q) {
  T sum = {};
#pragma unroll
  for (int i = 0; i < G_ROWS; i++) {
    sum = add_product(sum, conj(held.g[i][p]), EIGEN ? held.v[i][q] : held.g[i][q]);
    if constexpr (EIGEN) sum = add_product(sum, conj(held.v[i][p]), held.g[i][q]);
  }
  if constexpr (TRACKS_DIAGONAL)
    return sum;
  else
    return Block{diagonal_share(held, p), diagonal_share(held, q), sum};
}

// The rotation that makes the block diagonal; none if it is so to rounding. Sets `unsettled` unless
// the rotation is so slight that what it does to other pairs is below rounding too.
LM_INLINE Rotation rotation_for(Block block, bool active, bool &unsettled) {
  Real size, tolerance; // the square of what `between` is judged against, and of the least ratio
  if constexpr (EIGEN) {
    block.between = scale(block.between, Real(0.5));
    size = squared(fabs(block.left) + fabs(block.right) + 16 * N * EPS * LARGEST);
    tolerance = EPS * EPS;
  } else {
    active &= min(block.left, block.right) > NEGLIGIBLE;
    if constexpr (sizeof(Real) == 4) {
      Real unit = 0x1p55f * reciprocal(block.left + block.right + abs1(block.between));
      block = {block.left * unit, block.right * unit, scale(block.between, unit)};
    }
    size = block.left * block.right;
    tolerance = (G_ROWS > 16 ? G_ROWS / 4 : 4) * EPS * EPS;
  }
  Real coupling = squared(block.between), gap = (block.right - block.left) * Real(0.5);
  active &= coupling > tolerance * size;

  Real square = fma(gap, gap, coupling), adjacent = fma(square, rsqrt(square), fabs(gap));
  Real unit = rsqrt(fma(adjacent, adjacent, coupling));
  Real cosine = adjacent * unit;
  T sine = scale(block.between, copysign(unit, gap));
  // The hardware's roots are rough, and V would drift from unit length over hundreds of rotations.
  Real shortfall = (fma(-cosine, cosine, Real(1)) - squared(sine)) * Real(0.5);
  unsettled |= active && (squared(sine) > EPS / 4 || (!EIGEN && coupling > EPS / 4 * size));
  return {active ? fma(cosine, shortfall, cosine) : Real(1),
          active ? sine + scale(sine, shortfall) : T{}};
}

// A member's state during one round.
struct Round {
  Real *diagonal; // if it is tracked
  int number;
  bool active, unsettled;

  __device__ __forceinline__ Real &diagonal_at(int place) const {
    return diagonal[place == RING ? place : place - number + (place < number ? RING : 0)];
  }

  __device__ __forceinline__ Rotation rotation(Block block, int, bool) {
    return rotation_for(block, active, unsettled);
  }

  __device__ __forceinline__ Rotation rotation(T between, int pair, bool owned) {
    Real &left = diagonal_at(owned ? pair : 0), &right = diagonal_at(owned ? right_of(pair) : 0);
    Block block = {owned ? left : 0, owned ? right : 0, between};
    Rotation by = rotation_for(block, active && owned, unsettled);
    Real shift = add_inner(0, by.sine, between) * reciprocal(EIGEN ? 2 * by.cosine : by.cosine);
    if (owned) left = block.left - shift, right = block.right + shift;
    return by;
  }
};

LM_INLINE Block operator+(Block a, Block b) {
  return {a.left + b.left, a.right + b.right, a.between + b.between};
}

LM_INLINE T choose(bool first, T a, T b) {
  return Element<T>::make(first ? real(a) : real(b), first ? imag(a) : imag(b));
}

LM_INLINE Block choose(bool first, Block a, Block b) {
  return {first ? a.left : b.left, first ? a.right : b.right, choose(first, a.between, b.between)};
}

// Sums the lanes' shares of the pairs from `first` up to `end`, and finds their rotations. At each
// step two lanes divide the pairs between them, so that each rotation is worked out once.
// `owner_of` says where it ends up.
template <int BIT, int COUNT, class Share>
LM_INLINE void find_rotations(const Share (&shares)[COUNT], int first, int end, Round &round,
                              Rotation *rotations) {
  if constexpr (BIT == 0) {
#pragma unroll
    for (int k = 0; k < COUNT; k++)
      rotations[k] = round.rotation(shares[k], first + k, first + k < end);
  } else {
    constexpr int HALF = (COUNT + 1) / 2;
    bool upper = threadIdx.x & BIT;
    Share sums[HALF];
#pragma unroll
    for (int k = 0; k < HALF; k++) {
      Share low = shares[k], high = COUNT == 1         ? low
                                    : k + HALF < COUNT ? shares[k + HALF]
                                                       : Share{};
      sums[k] = choose(upper, high, low) + from_partner(choose(upper, low, high), BIT);
    }
    find_rotations<BIT / 2>(sums, upper ? first + HALF : first,
                            upper ? end : min(end, first + HALF), round, rotations);
  }
}

struct Owner {
  int lane, slot;
};

LM_INLINE Owner owner_of(int pair) {
  Owner owner = {0, pair};
  int count = PAIRS;
#pragma unroll
  for (int bit = LANES / 2; bit > 0; bit /= 2) {
    count = (count + 1) / 2;
    if (owner.slot >= count) owner = {owner.lane + bit, owner.slot - count};
  }
  return owner;
}

template <int COUNT> LM_INLINE void rotate(T (&rows)[COUNT][N], int p, int q, Rotation by) {
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    T left = rows[i][p], right = rows[i][q];
    rows[i][p] = sub_product(scale(left, by.cosine), conj(by.sine), right);
    rows[i][q] = add_product(scale(right, by.cosine), by.sine, left);
  }
}

template <int COUNT> LM_INLINE void turn_ring(T (&rows)[COUNT][N]) {
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    T last = rows[i][RING - 1];
#pragma unroll
    for (int j = RING - 1; j > 0; j--) rows[i][j] = rows[i][j - 1];
    rows[i][0] = last;
  }
}

LM_INLINE void play_round(Columns &held, Round &round) {
  constexpr int COUNT = PAIRS > 0 ? PAIRS : 1;
  decltype(block_share(held, 0, 0)) shares[COUNT] = {};
  Rotation rotations[COUNT];
#pragma unroll
  for (int pair = 0; pair < PAIRS; pair++) shares[pair] = block_share(held, pair, right_of(pair));
  if constexpr (TRACKS_DIAGONAL) team_sync();
  find_rotations<LANES / 2>(shares, 0, PAIRS, round, rotations);
#pragma unroll
  for (int pair = 0; pair < PAIRS; pair++) {
    Owner owner = owner_of(pair);
    Rotation by = from_group_lane(rotations[owner.slot], owner.lane);
    rotate(held.g, pair, right_of(pair), by);
    if constexpr (KEEPS_V) rotate(held.v, pair, right_of(pair), by);
  }
  turn_ring(held.g);
  if constexpr (KEEPS_V) turn_ring(held.v);
}

LM_INLINE void sum_diagonal(const Columns &held, Real *diagonal) {
  team_sync();
#pragma unroll
  for (int j = 0; j < N; j++) {
    Real sum = group_sum(diagonal_share(held, j));
    if (group_lane() == 0) diagonal[j] = sum;
  }
}

// Sweeps until the whole warp has settled, and returns whether this member has. One that settles
// early is left alone, so its result does not depend on its neighbours. `spare` is shared memory
// for N numbers a member.
LM_INLINE bool diagonalise(Columns &held, Real *spare) {
  Round round = {spare + team_member() * N, 0, N > 1};
#pragma unroll 1
  for (int sweep = 0; sweep < MOST_SWEEPS && team_any(round.active); sweep++) {
    if constexpr (TRACKS_DIAGONAL) sum_diagonal(held, round.diagonal);
    round.unsettled = false;
#pragma unroll(N <= 4 && G_ROWS <= 8 ? RING : 1)
    for (round.number = 0; round.number < RING; round.number++) play_round(held, round);
    round.active = group_any(round.unsettled);
  }
  team_sync();
  return !round.active;
}
