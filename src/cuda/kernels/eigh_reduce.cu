// Reduces a Hermitian matrix, scaled to about 1, to a real tridiagonal one by reflectors, last
// column first. A block takes one member and keeps both of its triangles: in shared memory, but
// for the columns that go first if the host defines SPILLS as true.
//
// A step has one barrier and one pass over the matrix. Every warp works out the step's reflector
// for itself, with a lane for every 32nd row. Then the warps share the columns: each gets the
// change that the step before left pending, and is multiplied by the new reflector's vector.
#include "cuda/kernels/eigh.cuh"

struct Matrix {
  const Slot &slot;
  T *shared;
  int shared_columns;
  int pitch = slot.n | 1; // in shared memory; odd, to keep a row's elements in different banks
  int warp = warp_number(), warps = blockDim.x / WARP;

  __device__ __forceinline__ T *column(int j) const {
    return SPILLS && j >= shared_columns ? slot.reflectors + j * slot.n : shared + j * pitch;
  }
};

// For the reflector H = I - weight u u^H: H^H A H = A - w u^H - u w^H, where p = weight A u and
// w = p - u Re(conj(weight) u^H p) / 2.
struct Pending {
  T *u, *p;

  // Steps take turns with two places.
  __device__ __forceinline__ Pending(T *vectors, int n, int m)
      : u(vectors + (m & 1) * 2 * lm_eigh_whole_groups(n)), p(u + lm_eigh_whole_groups(n)) {}
};

// The pending change, as far as the first m rows.
template <int USED> struct Change {
  Pending pending;
  Strip<USED> u, w;
  Real along;

  __device__ __forceinline__ Change(Pending pending, T weight, int m) : pending(pending) {
    u.load(pending.u, m), w.load(pending.p, m);
    T in_row_m = conj(pending.u[m]) * pending.p[m];
    Real own = real(conj(weight) * u.dot(w.at));
    along = (sum_of_lanes(own) + real(conj(weight) * in_row_m)) / 2;
#pragma unroll
    for (int tile = 0; tile < USED; tile++) w.at[tile] = w.at[tile] - scale(u.at[tile], along);
  }

  __device__ __forceinline__ void apply(Strip<USED> &column, T u_j, T p_j) const {
    T w_j = p_j - scale(u_j, along);
#pragma unroll
    for (int tile = 0; tile < USED; tile++)
      column.at[tile] =
          sub_product(sub_product(column.at[tile], w.at[tile], conj(u_j)), u.at[tile], conj(w_j));
  }
};

// Turns a column of m into the vector of the reflector that clears all but its last element.
template <int USED> LM_INLINE Reflector make_reflector(Strip<USED> &x, int m) {
  T last = {};
#pragma unroll
  for (int tile = x.FULL; tile < USED; tile++)
    if (tile * WARP + lane() == m - 1) last = x.at[tile], x.at[tile] = T{};
  Reflector reflector(from_lane(last, (m - 1) & (WARP - 1)), sum_of_lanes(real(x.dot(x.at))));
#pragma unroll
  for (int tile = x.FULL; tile < USED; tile++)
    if (tile * WARP + lane() == m - 1) x.at[tile] = reflector.head;
  return reflector;
}

// Changes the first m columns, and sets p = weight A u.
template <int USED> struct Pass {
  static constexpr int GROUP = USED * sizeof(T) <= 32 ? LM_EIGH_GROUP : LM_EIGH_GROUP / 2;
  struct alignas(GROUP * sizeof(T) < 16 ? 8 : 16) Group {
    T at[GROUP];
  };

  int m;
  const Change<USED> &change;
  const Strip<USED> &u;
  T weight, *p;

  // The group from column j, which starts at `first`. What it makes of columns from m on is
  // dropped.
  __device__ __forceinline__ void take_group(int j, T *first, int pitch) const {
    Strip<USED> columns[GROUP];
    T products[GROUP];
#pragma unroll
    for (int i = 0; i < GROUP; i++) columns[i].load(first + i * pitch, m);
    Group u_j = *reinterpret_cast<Group *>(change.pending.u + j);
    Group p_j = *reinterpret_cast<Group *>(change.pending.p + j);
#pragma unroll
    for (int i = 0; i < GROUP; i++) {
      change.apply(columns[i], u_j.at[i], p_j.at[i]);
      products[i] = columns[i].dot(u.at);
      if (i == 0 || j + i < m) columns[i].store(first + i * pitch, m);
    }
    T product = weight * sum_for_lane(products);
    if (lane() < GROUP && j + lane() < m) p[j + lane()] = product;
  }

  // This warp's share. Half of the warps start outside shared memory, to keep both memories busy.
  __device__ __forceinline__ void take_share(const Matrix &matrix) const {
    int stride = matrix.warps * GROUP, n = matrix.slot.n;
    int shared_end = SPILLS ? min(m, matrix.shared_columns) : m;
#pragma unroll 1
    for (int turn = 0; turn < 1 + SPILLS; turn++) {
      if (!SPILLS || turn == matrix.warp / 4 % 2)
#pragma unroll 1
        for (int j = matrix.warp * GROUP; j < shared_end; j += stride)
          take_group(j, matrix.shared + j * matrix.pitch, matrix.pitch);
      else
#pragma unroll 1
        for (int j = shared_end + (matrix.warps - 1 - matrix.warp) * GROUP; j < m; j += stride)
          take_group(j, matrix.slot.reflectors + j * n, n);
    }
  }
};

// Finishes column m. Takes the last step's weight, and returns its own.
template <int USED> LM_INLINE T take_step(const Matrix &matrix, T *vectors, int m, T weight) {
  const Slot &slot = matrix.slot;
  Pending next(vectors, slot.n, m);
  Strip<USED> u;
  u.load(matrix.column(m), m);
  T corner = matrix.column(m)[m];
  Change<USED> change(Pending(vectors, slot.n, m + 1), weight, m);
  T u_m = change.pending.u[m], p_m = change.pending.p[m];
  change.apply(u, u_m, p_m);
  Reflector reflector = make_reflector(u, m);
  Pass<USED>{m, change, u, reflector.weight, next.p}.take_share(matrix);
  if (matrix.warp == matrix.warps - 1) {
    u.store(next.u, m);
    if (slot.has_vectors) u.store(slot.reflector(m), m);
  }
  if (threadIdx.x == blockDim.x - 1) {
    slot.diagonal[m] = real(corner) - 2 * real((p_m - scale(u_m, change.along)) * conj(u_m));
    slot.beside[m] = reflector.diagonal;
    if (slot.has_vectors) slot.reflector(m)[m] = reflector.weight;
  }
  __syncthreads();
  return reflector.weight;
}

// The steps from column m down.
template <int USED> LM_INLINE void reduce(const Matrix &matrix, T *vectors, int m, T weight) {
  constexpr int FEWER = LM_EIGH_FEWER_TILES(USED);
#pragma unroll 1
  for (; m > (FEWER > 0 ? FEWER * WARP : -1); m--)
    weight = take_step<USED>(matrix, vectors, m, weight);
  if constexpr (FEWER > 0) reduce<FEWER>(matrix, vectors, m, weight);
}

// Calls visit(element, row, column) for this thread's share of the lower triangle.
template <class Visit>
LM_INLINE void each_element(const lm_batch &batch, const T *a, int n, Visit visit) {
  bool by_rows = abs(batch.col_stride) < abs(batch.row_stride);
  int64_t along = by_rows ? batch.col_stride : batch.row_stride;
  int64_t across = by_rows ? batch.row_stride : batch.col_stride;
#pragma unroll(TILES <= 4 ? 2 : 1)
  for (int line = threadIdx.x / WARP; line < n; line += blockDim.x / WARP) {
    auto is_read = [&](int i) { return by_rows ? i <= line : i >= line && i < n; };
    T x[TILES];
#pragma unroll
    for (int tile = 0, i = lane(); tile < TILES; tile++, i += WARP)
      x[tile] = is_read(i) ? a[line * across + i * along] : T{};
#pragma unroll
    for (int tile = 0, i = lane(); tile < TILES; tile++, i += WARP)
      if (is_read(i))
        visit(i == line ? Element<T>::make(real(x[tile])) : x[tile], max(i, line), min(i, line));
  }
}

LM_INLINE int largest_field(const lm_batch &batch, const T *a, int n) {
  __shared__ int fields[WARP];
  int field = 0;
  each_element(batch, a, n, [&](T x, int, int) { field = max(field, Exponent<Real>::field(x)); });
  field = max_of_lanes(field);
  if (lane() == 0) fields[threadIdx.x / WARP] = field;
  __syncthreads();
  return max_of_lanes(lane() < blockDim.x / WARP ? fields[lane()] : 0);
}

extern "C" __global__ void __launch_bounds__(LM_EIGH_REDUCE_THREADS(TILES * sizeof(T)))
    eigh_reduce(const __grid_constant__ lm_eigh_arguments chunk) {
  extern __shared__ __align__(16) char shared[];
  Slot slot(chunk, blockIdx.x);
  const T *a = address_of<T>(chunk.on.a, chunk.on.shape, slot.member);
  int n = slot.n, field = largest_field(chunk.on.a, a, n);
  if (threadIdx.x == 0) *slot.exponent = field;
  if (field == Exponent<Real>::MASK) return;
  T *vectors = reinterpret_cast<T *>(shared);
  int padded = lm_eigh_whole_groups(n);
  Matrix matrix = {slot, vectors + 4 * padded, chunk.shared_columns};
  PowerScale<Real, 0> scaling(field);
  each_element(chunk.on.a, a, n, [&](T x, int row, int column) {
    matrix.column(row)[column] = conj(scaling.apply(x));
    matrix.column(column)[row] = scaling.apply(x);
  });
#pragma unroll 1
  for (int i = threadIdx.x; i < 4 * padded; i += blockDim.x) vectors[i] = T{};
#pragma unroll 1
  for (int i = threadIdx.x; i < (padded - n) * n; i += blockDim.x)
    matrix.column(n + i / n)[i % n] = T{};
  __syncthreads();
  reduce<TILES>(matrix, vectors, n - 1, T{});
}
