// The eigenvalues of a real tridiagonal matrix, by Cuppen's divide and conquer. A block takes one
// member, tears it into single rows, and makes all the merges of a depth at once. A team of lanes
// has one index, which in turn names a row, a root and a column of its merge.
//
// A merge decomposes diag(values) + coupling z z^T, where z is the last row of one half's
// eigenvectors and the first row of the other's. So only those two rows are carried along. The
// merges' own eigenvectors are written out as factors, for eigh_vectors.cu to multiply.
#include "cuda/kernels/eigh_secular.cuh"

// What deflation may neglect, in a matrix whose largest element is between 1 and 2.
constexpr Real NEGLIGIBLE = 2 * EPS;
constexpr Real BEYOND_ALL_VALUES = 64;

// Rows whose values are close form a chain, which is rotated so that it has one pole. Its first row
// gets a root for its column, and each other a vector in the chain that is orthogonal to z. A row
// with a negligible z has a negative chain of its own, and a unit vector.
struct Row {
  Real pole, weight; // a root's vector has weight / (pole - root) here
  Real z;
  int chain;
};

struct Column {
  Root root;
  Real own; // the element in the row of the same index; 0 for a root's vector
  Real unit;
  int chain;
};

// The elements of a column of eigenvectors in the first and last rows.
struct alignas(2 * sizeof(Real)) Ends {
  Real first, last;
};

struct Sums {
  Real squares, first, last;

  __device__ __forceinline__ Sums operator+(const Sums &other) const {
    return {squares + other.squares, first + other.first, last + other.last};
  }
};

// Each merge has the part of each array that its Span gives.
struct Shared {
  Real beside[MOST_ROWS], values[MOST_ROWS];
  // In the order of the halves' values:
  Real sorted[MOST_ROWS];
  Ends ends[MOST_ROWS];
  Row rows[MOST_ROWS];
  Column columns[MOST_ROWS];
  Real squares_before[MOST_ROWS]; // of z, earlier in the row's chain
  // For each chain:
  Pole poles[MOST_ROWS];
  Root roots[MOST_ROWS];
  int chain_count[MOST_ROWS];
};

static_assert(sizeof(Shared) == MOST_ROWS * LM_EIGH_DIVIDE_BYTES(sizeof(Real)));
extern __shared__ Shared shared[];

// Teams past the last index repeat its work, and write nothing.
struct Worker {
  Team team;
  int index;
  bool exists, writes;

  __device__ __forceinline__ Worker(int n, int lanes)
      : team{lanes, int(threadIdx.x) % lanes}, index(min(int(threadIdx.x) / lanes, n - 1)),
        exists(threadIdx.x < n * lanes), writes(exists && team.rank == 0) {}
};

// The place of this worker's value among those from `first` to `end`.
LM_INLINE int sorted_place(const Worker &worker, int first, int end) {
  Real value = shared->values[worker.index];
  int lower = 0;
#pragma unroll 4
  for (int i = first + worker.team.rank; i < end; i += worker.team.size)
    lower += shared->values[i] == value ? i < worker.index : shared->values[i] < value;
  return first + worker.team.sum(lower);
}

// Finds the chains, their poles, and the values of the columns that need no root, by LAPACK's
// tests. One thread does this for a merge.
LM_INLINE void deflate(Span span, Real coupling) {
  int chain = span.first - 1;
  Real pole = 0, squares = 0, length = 0;
  Real next_value = shared->sorted[span.first], next_z = shared->rows[span.first].z;
#pragma unroll 1
  for (int i = span.first; i < span.end; i++) {
    Real value = next_value, z = next_z, gap = value - pole;
    next_value = shared->sorted[min(i + 1, span.end - 1)];
    next_z = shared->rows[min(i + 1, span.end - 1)].z;
    bool counts = coupling * fabs(z) > NEGLIGIBLE;
    Real joined = fma(z, z, squares);
    bool joins = counts && squares > 0 && gap * length * fabs(z) <= NEGLIGIBLE * joined;
    shared->squares_before[i] = joins ? squares : 0;
    if (joins) {
      Real shift = gap * squares * reciprocal(joined);
      shared->values[i] = pole + shift;
      pole = fmax(pole, value - shift), squares = joined, length = moderate_root(joined);
    } else {
      shared->values[i] = value;
      if (counts) chain++, pole = value, squares = z * z, length = fabs(z);
    }
    if (counts) shared->poles[chain] = {pole, coupling * squares};
    shared->rows[i].chain = counts ? chain : -1 - i;
  }
  shared->chain_count[span.first] = chain + 1 - span.first;
}

// Gives a row the z for which the roots that were found are exact. That keeps their vectors
// orthogonal (Gu and Eisenstat).
LM_INLINE void weigh_row(const Worker &worker, Span span) {
  Row &row = shared->rows[worker.index];
  int chain = row.chain, end = chain < 0 ? 0 : span.first + shared->chain_count[span.first];
  Pole pole = chain < 0 ? Pole{BEYOND_ALL_VALUES, 1} : shared->poles[chain];
  Real product = 1;
#pragma unroll 4
  for (int k = span.first + worker.team.rank; k < end; k += worker.team.size) {
    Real apart = k == chain ? pole.weight : pole.place - shared->poles[k].place;
    product *= shared->roots[k].distance_to(pole.place) * reciprocal(apart);
  }
  product = fabs(worker.team.product(product));
  if (worker.writes) row.pole = pole.place, row.weight = chain < 0 ? 0 : row.z * sqrt(product);
}

// Element (i, j) of a merge's eigenvectors, before they are normalised.
LM_INLINE Real element(const Row &row, int i, const Column &column, int j) {
  Real of_root = row.weight * reciprocal(column.root.distance_to(row.pole));
  Real of_chain = i == j ? column.own : row.chain == column.chain && i < j ? row.z : 0;
  return column.own == 0 ? of_root : of_chain;
}

// Sets this worker's column and its value, and returns its ends.
LM_INLINE Ends make_column(const Worker &worker, Span span) {
  int j = worker.index, chain = shared->rows[j].chain;
  Real before = shared->squares_before[j];
  Column column = {{-BEYOND_ALL_VALUES, 0}, 1, 1, chain};
  if (chain >= 0 && before == 0) column.root = shared->roots[chain], column.own = 0;
  if (before > 0) column.own = -before * reciprocal(shared->rows[j].z);
  Sums sums = {};
#pragma unroll 4
  for (int i = span.first + worker.team.rank; i < span.end; i += worker.team.size) {
    Real x = element(shared->rows[i], i, column, j);
    sums = sums + Sums{x * x, x * shared->ends[i].first, x * shared->ends[i].last};
  }
  sums = worker.team.sum(sums);
  column.unit = 1 / sqrt(sums.squares);
  if (worker.writes) shared->columns[j] = column;
  if (worker.writes && column.own == 0) shared->values[j] = column.root.origin + column.root.offset;
  return {sums.first * column.unit, sums.last * column.unit};
}

// Writes this worker's row of a factor, which is the merge's row `place`.
LM_INLINE void write_row(const Worker &worker, Span span, int place, Real *factor, int n,
                         int width) {
  Row row = shared->rows[place];
#pragma unroll 4
  for (int k = worker.team.rank; k < width; k += worker.team.size) {
    int j = min(span.first + k, span.end - 1);
    Real x = element(row, place, shared->columns[j], j) * shared->columns[j].unit;
    factor[k * n + worker.index] = span.first + k < span.end ? x : 0;
  }
}

// Moves this worker's column of a half to its place in the merge, which it returns.
LM_INLINE int enter(const Worker &worker, Span span, Real beside, Ends ends) {
  int place = sorted_place(worker, span.first, span.end);
  if (!worker.writes) return place;
  bool is_upper = worker.index < span.middle, is_alone = span.end - span.first == 1;
  shared->sorted[place] = shared->values[worker.index];
  shared->rows[place].z = is_upper ? ends.last : beside < 0 ? -ends.first : ends.first;
  shared->ends[place] = is_alone ? ends : is_upper ? Ends{ends.first, 0} : Ends{0, ends.last};
  return place;
}

LM_INLINE Ends merge(const Worker &worker, const Slot &slot, int depth, Ends ends, Real *factor) {
  int n = slot.n;
  Span span(n, depth, worker.index);
  Real beside = span.end - span.first > 1 ? shared->beside[span.middle] : 0;
  int place = enter(worker, span, beside, ends);
  __syncthreads();
  if (worker.writes && worker.index == span.first) deflate(span, fabs(beside));
  __syncthreads();
  // The squares of z sum to 2.
  Root root = find_root(shared->poles + span.first, shared->chain_count[span.first],
                        worker.index - span.first, Real(2.01) * fabs(beside), worker.team);
  if (worker.writes) shared->roots[worker.index] = root;
  __syncthreads();
  weigh_row(worker, span);
  __syncthreads();
  ends = make_column(worker, span);
  __syncthreads();
  if (slot.has_vectors) {
    if (worker.exists) write_row(worker, span, place, factor, n, lm_eigh_factor_width(n, depth));
    __syncthreads();
  }
  return ends;
}

// Scales the matrix to about 1 once more, and takes each coupling from the diagonal on both sides.
LM_INLINE PowerScale<Real, 0> tear(const Worker &worker, const Slot &slot) {
  int field = 0, i = worker.index;
  for (int k = lane(); k < 2 * slot.n; k += WARP)
    field = max(field, Exponent<Real>::field(slot.diagonal[k]));
  PowerScale<Real, 0> scaling(max_of_lanes(field));
  Real above = slot.beside[i], below = i + 1 < slot.n ? slot.beside[i + 1] : 0;
  if (worker.writes) {
    shared->beside[i] = scaling.apply(above);
    shared->values[i] = scaling.apply(slot.diagonal[i] - fabs(above) - fabs(below));
  }
  __syncthreads();
  return scaling;
}

extern "C" __global__ void __launch_bounds__(LM_EIGH_DIVIDE_THREADS)
    eigh_divide(const __grid_constant__ lm_eigh_arguments chunk) {
  const lm_spectral_operands &on = chunk.on;
  Slot slot(chunk, blockIdx.x);
  int n = slot.n, field = *slot.exponent;
  int code = field == Exponent<Real>::MASK ? LM_INFO_NOT_FINITE : 0;
  if (threadIdx.x == 0) announce_code(on, on.shape, slot.member, code);
  if (code != 0) {
    fill_with_nan<Real>(on.values, on.shape, slot.member, n, 1, threadIdx.x, blockDim.x);
    return fill_with_nan<T>(on.u, on.shape, slot.member, n, n, threadIdx.x, blockDim.x);
  }
  Worker worker(n, chunk.team_lanes);
  PowerScale<Real, 0> scaling = tear(worker, slot);
  Ends ends = {1, 1};
  Real *factor = slot.factors + lm_eigh_factor_columns(n) * n;
#pragma unroll 1
  for (int depth = 31 - __clz(n - 1); depth >= 0; depth--) {
    factor -= lm_eigh_factor_width(n, depth) * n;
    ends = merge(worker, slot, depth, ends, factor);
  }
  int place = sorted_place(worker, 0, n);
  if (!worker.writes) return;
  if (slot.has_vectors) slot.order[place] = worker.index;
  address_of<Real>(on.values, on.shape, slot.member)[place * on.values.row_stride] =
      PowerScale<Real, 0>(field).undo(scaling.undo(shared->values[worker.index]));
}
