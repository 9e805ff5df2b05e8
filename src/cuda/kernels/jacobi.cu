// Eigenvalues, singular values and pseudo-inverses of small matrices, by Jacobi's method.
//
// The host defines T, JOB, VECTORS, N columns, a HEIGHT of at least the members' rows, LANES (a
// power of two up to a warp), THREADS and which operands are stored by rows.
//
// A group of lanes takes a member. Lane g holds rows g, g + LANES, ... of G = A V and of V in
// registers; rows past the member's are zero. Shared memory is the way in and out, and where
// columns are put in order. A tile's "row" there is a column of A, U or V.
#include "cuda/kernels/jacobi_sweep.cuh"
#include "cuda/kernels/outcome.cuh"
#include "cuda/kernels/tile.cuh"
#include "cuda/spectral_arguments.h"

// Odd steps between what neighbouring lanes touch avoid bank conflicts.
template <int LENGTH, bool BY_ROWS> struct Padding {
  static constexpr int LINE = LANES > 1 && (BY_ROWS ? N : LENGTH) % 2 == 0;
  static constexpr int MEMBER = LANES == 1 && N * LENGTH % 2 == 0;
  static constexpr bool WHOLE_PACKS =
      !LINE && !MEMBER && MEMBERS * N * LENGTH * sizeof(T) % 16 == 0;
  using Padded = Tile<T, LENGTH, BY_ROWS, LINE, MEMBER, WHOLE_PACKS ? 16 / sizeof(T) : 1, 1>;
};

using ATile = Padding<HEIGHT, A_BY_ROWS>::Padded;
using UTile = Padding<HEIGHT, U_BY_ROWS>::Padded;
using VTile = Padding<N, V_BY_ROWS>::Padded;

constexpr bool HAS_V_TILE = VECTORS && !EIGEN;
constexpr int TALL_STEP =
    ATile::MEMBER_STEP > UTile::MEMBER_STEP ? ATile::MEMBER_STEP : UTile::MEMBER_STEP;

struct TeamMemory {
  alignas(16) T tall[MEMBERS * TALL_STEP];
  alignas(16) T square[HAS_V_TILE ? MEMBERS * VTile::MEMBER_STEP : 1];
};

template <class Padded> LM_INLINE T &element(Padded tile, int row, int column) {
  return tile.row(column)[row * Padded::COLUMN_STEP];
}

// The team's members, and this thread's among them.
struct Place {
  const lm_spectral_operands &on;
  int64_t first, member;

  __device__ __forceinline__ bool exists() const { return member < on.shape.count; }
  __device__ __forceinline__ bool is_full() const { return first + MEMBERS <= on.shape.count; }
  __device__ __forceinline__ int rows() const { return HEIGHT == N ? N : int(on.rows); }

  template <class E> __device__ __forceinline__ E *in(const lm_batch &batch) const {
    return exists() ? address_of<E>(batch, on.shape, member) : nullptr;
  }

  template <class Padded> __device__ __forceinline__ T *packed(const lm_batch &batch) const {
    return reinterpret_cast<T *>(batch.data) + first * Padded::SIZE;
  }

  template <class Padded>
  __device__ __forceinline__ void store(Padded tile, const lm_batch &batch, bool is_packed,
                                        int length) const {
    if (is_packed && is_full())
      tile.store_packed(packed<Padded>(batch));
    else
      tile.store_strided(in<T>(batch), batch, length);
  }
};

LM_INLINE T read_element(ATile tile, int row, int column) {
  if constexpr (!EIGEN) return element(tile, row, column);
  T lower = element(tile, max(row, column), min(row, column));
  return Element<T>::make(real(lower), row == column  ? 0
                                       : row > column ? imag(lower)
                                                      : -imag(lower));
}

// Sets G = A and V = I, and returns A's largest exponent field.
LM_INLINE int load(const Place &place, ATile tile, bool is_packed, Columns &held) {
  if (is_packed && place.is_full())
    tile.start_packed_load(place.packed<ATile>(place.on.a));
  else
    tile.start_strided_load(place.in<T>(place.on.a), place.on.a, place.rows());
  finish_loads();
  int field = 0;
#pragma unroll
  for (int j = 0; j < N; j++) {
#pragma unroll
    for (int i = 0; i < G_ROWS; i++) {
      bool inside = place.exists() && held_row(i) < place.rows();
      held.g[i][j] = inside ? read_element(tile, held_row(i), j) : T{};
      field = max(field, Exponent<Real>::field(held.g[i][j]));
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) held.v[i][j] = Element<T>::make(held_row(i) == j);
  }
  team_sync();
  return lanes_max<LANES>(field);
}

template <class Change> LM_INLINE void change_g(Columns &held, Change change) {
#pragma unroll
  for (int i = 0; i < G_ROWS; i++)
#pragma unroll
    for (int j = 0; j < N; j++) held.g[i][j] = change(held.g[i][j]);
}

// The diagonal, spread over the lanes as rows are, and each element's place among the results.
struct Spectrum {
  Real diagonal[ROWS] = {};
  int places[ROWS] = {};

  __device__ __forceinline__ explicit Spectrum(const Columns &held) {
#pragma unroll
    for (int j = 0; j < N; j++) {
      Real sum = group_sum(diagonal_share(held, j));
      if (j % LANES == group_lane()) diagonal[j / LANES] = sum;
    }
#pragma unroll
    for (int j = 0; j < N; j++) {
      Real other = at(j);
#pragma unroll
      for (int i = 0; i < ROWS; i++)
        places[i] += other == diagonal[i] ? j < held_row(i) : (other < diagonal[i]) == EIGEN;
    }
  }

  __device__ __forceinline__ Real at(int j) const {
    return from_group_lane(diagonal[j / LANES], j % LANES);
  }
  __device__ __forceinline__ int place_of(int j) const {
    return from_group_lane(places[j / LANES], j % LANES);
  }
};

template <class Visit> LM_INLINE void each_own_row(int rows, Visit visit) {
#pragma unroll 1
  for (int i = group_lane(); i < rows; i += LANES) visit(i);
}

// The row of U that has the least weight in its first columns.
LM_INLINE int lightest_row(UTile u, int rows, int columns) {
  constexpr int ROW_BITS = 12;
  int least = 0x7fffffff;
  each_own_row(rows, [&](int i) {
    Real weight = 0;
#pragma unroll 1
    for (int j = 0; j < columns; j++) weight += squared(element(u, i, j));
    least = min(least, int(min(weight, Real(1)) * 65536) << ROW_BITS | i);
  });
  return ~lanes_max<LANES>(~least) & ((1 << ROW_BITS) - 1);
}

// Replaces the columns of U from `rank` on by orthonormal ones: each is a unit vector, made
// orthogonal to the earlier columns twice over. A lane touches only its own rows.
LM_OUTLINE void complete(UTile u, int rows, int rank) {
#pragma unroll 1
  for (int k = ~lanes_max<WARP>(~rank); k < N; k++) {
    bool missing = k >= rank;
    int start = lightest_row(u, rows, k);
    if (missing)
      each_own_row(rows, [&](int i) { element(u, i, k) = Element<T>::make(i == start); });
#pragma unroll 1
    for (int step = 0; step < 2 * k; step++) {
      int j = step < k ? step : step - k;
      T along = {};
      each_own_row(rows, [&](int i) {
        along = add_product(along, conj(element(u, i, j)), element(u, i, k));
      });
      along = group_sum(along);
      if (missing)
        each_own_row(rows, [&](int i) {
          element(u, i, k) = sub_product(element(u, i, k), along, element(u, i, j));
        });
    }
    Real length = 0;
    each_own_row(rows, [&](int i) { length += squared(element(u, i, k)); });
    Real unit = rsqrt(group_sum(length));
    if (missing)
      each_own_row(rows, [&](int i) { element(u, i, k) = scale(element(u, i, k), unit); });
  }
}

// `poison` is 1, or NaN for a member that has failed.
LM_INLINE void put_vectors(const Columns &held, const Spectrum &spectrum, int rows, Real poison,
                           UTile u, VTile v) {
  int rank = N;
#pragma unroll
  for (int j = 0; j < N; j++) {
    int place = spectrum.place_of(j);
    Real square = EIGEN ? 1 : spectrum.at(j), unit = EIGEN ? poison : rsqrt(square) * poison;
    rank -= !EIGEN && square <= NEGLIGIBLE && poison == 1;
#pragma unroll
    for (int i = 0; i < G_ROWS; i++)
      if (held_row(i) < HEIGHT)
        element(u, held_row(i), place) = scale(EIGEN ? held.v[i][j] : held.g[i][j], unit);
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      if (HAS_V_TILE && holds_row(i))
        element(v, held_row(i), place) = scale(conj(held.v[i][j]), poison);
  }
  if (!EIGEN && team_any(rank < N)) complete(u, rows, rank);
}

// The transposed pseudo-inverse is conj(G) diag(1 / s^2) V^T.
template <class Finish>
LM_INLINE void put_inverse(Columns &held, const Spectrum &spectrum, Real rcond, UTile x, VTile v,
                           Finish finish) {
  Real largest = 0;
#pragma unroll
  for (int j = 0; j < N; j++) largest = max(largest, spectrum.at(j));
  Real cutoff = max(largest * rcond * rcond, NEGLIGIBLE);
#pragma unroll
  for (int j = 0; j < N; j++) {
    Real square = spectrum.at(j), weight = square > cutoff && rcond < 1 ? reciprocal(square) : 0;
#pragma unroll
    for (int i = 0; i < G_ROWS; i++) held.g[i][j] = scale(conj(held.g[i][j]), weight);
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      if (holds_row(i)) element(v, held_row(i), j) = held.v[i][j];
  }
  team_sync();
#pragma unroll 1
  for (int column = 0; column < N; column++) {
#pragma unroll
    for (int i = 0; i < G_ROWS; i++) {
      T sum = {};
#pragma unroll
      for (int j = 0; j < N; j++) sum = add_product(sum, held.g[i][j], element(v, column, j));
      if (held_row(i) < HEIGHT) element(x, held_row(i), column) = finish(sum);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    jacobi(const __grid_constant__ lm_jacobi_arguments arguments) {
  __shared__ TeamMemory teams[THREADS / TEAM];
  const lm_spectral_operands &on = arguments.on;
  TeamMemory &memory = teams[threadIdx.x / TEAM];
  int64_t first = (int64_t(blockIdx.x) * (THREADS / TEAM) + threadIdx.x / TEAM) * MEMBERS;
  if (first >= on.shape.count) return;
  Place place = {on, first, first + team_member()};

  Columns held;
  int field = load(place, ATile{memory.tall}, arguments.a_packed, held);
  bool finite = field != Exponent<Real>::MASK;
  PowerScale<Real, TOP> scaling(field);
  change_g(held, [&](T x) { return finite ? scaling.apply(x) : T{}; });
  bool converged = diagonalise(held, reinterpret_cast<Real *>(memory.tall));
  int code = !finite ? LM_INFO_NOT_FINITE : !converged;
  if (place.exists() && group_lane() == 0)
    announce_code(on, on.shape, place.member, code, LM_FAULT_NOT_CONVERGED);

  Spectrum spectrum(held);
  Real poison = code == 0 && place.exists() ? 1 : NAN;
  UTile u = {memory.tall};
  VTile v = {memory.square};
  if constexpr (JOB == LM_SPECTRAL_PINV) {
    put_inverse(held, spectrum, Real(on.rcond), u, v,
                [&](T x) { return scale(scaling.apply(x), poison); });
  } else {
    Real *values = place.in<Real>(on.values);
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      if (values && holds_row(i))
        values[spectrum.places[i] * on.values.row_stride] =
            scaling.undo(EIGEN ? spectrum.diagonal[i] : sqrt(spectrum.diagonal[i])) * poison;
    if constexpr (VECTORS) put_vectors(held, spectrum, place.rows(), poison, u, v);
  }
  team_sync();
  if constexpr (VECTORS) place.store(u, on.u, arguments.u_packed, place.rows());
  if constexpr (VECTORS && JOB == LM_SPECTRAL_SVD) place.store(v, on.vh, arguments.vh_packed, N);
}
