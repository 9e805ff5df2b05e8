// The eigenvectors of a Hermitian matrix: the first factor's columns, multiplied by the other
// factors of eigh_divide.cu and then by the reflectors of eigh_reduce.cu. A warp keeps a few of
// them in registers, with a lane for every 32nd row, and waits for no other warp.
#include "cuda/kernels/eigh.cuh"

constexpr int COLUMNS = LM_EIGH_WARP_VECTORS(TILES * sizeof(T));

// One row of the warp's vectors, while they are real.
struct alignas(COLUMNS * sizeof(Real) < 16 ? 8 : 16) RealRow {
  Real at[COLUMNS];
};

// Lanes past the last row repeat it.
LM_INLINE int row_of(int tile, int n) {
  return tile < Strip<TILES>::FULL ? tile * WARP + lane() : min(tile * WARP + lane(), n - 1);
}

LM_INLINE void multiply(RealRow (&rows)[TILES], const Real *__restrict__ factor, int n, int depth) {
  __shared__ RealRow copies[LM_EIGH_VECTOR_WARPS][MOST_ROWS];
  RealRow *copy = copies[threadIdx.x / WARP];
  int firsts[TILES];
  __syncwarp();
#pragma unroll
  for (int tile = 0; tile < TILES; tile++) {
    copy[tile * WARP + lane()] = rows[tile], rows[tile] = {};
    firsts[tile] = Span(n, depth, row_of(tile, n)).first;
  }
  __syncwarp();
#pragma unroll(TILES <= 8 ? 4 : 2)
  for (int k = 0; k < lm_eigh_factor_width(n, depth); k++)
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
      Real x = factor[k * n + row_of(tile, n)];
      RealRow other = copy[firsts[tile] + k];
#pragma unroll
      for (int j = 0; j < COLUMNS; j++) rows[tile].at[j] = fma(x, other.at[j], rows[tile].at[j]);
    }
}

// Applies the reflectors of up to USED tiles, shortest first.
template <int USED> LM_INLINE void reflect(T (&vectors)[COLUMNS][TILES], const Slot &slot) {
  constexpr int FEWER = LM_EIGH_FEWER_TILES(USED);
  if constexpr (FEWER > 0) reflect<FEWER>(vectors, slot);
  int m = FEWER * WARP + 1, last = min(USED * WARP, slot.n - 1);
  if (m > last) return;
  Strip<USED> next;
  next.load(slot.reflector(m), m);
  T next_weight = slot.reflector(m)[m];
#pragma unroll 1
  for (; m <= last; m++) {
    Strip<USED> u = next;
    T weight = next_weight, products[COLUMNS];
    int ahead = min(m + 1, last);
    next.load(slot.reflector(ahead), ahead), next_weight = slot.reflector(ahead)[ahead];
#pragma unroll
    for (int j = 0; j < COLUMNS; j++) products[j] = u.dot(vectors[j]);
    T own = weight * sum_for_lane(products);
#pragma unroll
    for (int j = 0; j < COLUMNS; j++) {
      T along = from_lane(own, j);
#pragma unroll
      for (int tile = 0; tile < USED; tile++)
        vectors[j][tile] = sub_product(vectors[j][tile], u.at[tile], along);
    }
  }
}

// The tridiagonal matrix's eigenvectors from `first` on. Those past the last repeat it.
LM_INLINE void multiply_factors(T (&vectors)[COLUMNS][TILES], const Slot &slot, int first) {
  int n = slot.n;
  const Real *factor = slot.factors;
  RealRow rows[TILES];
#pragma unroll
  for (int j = 0; j < COLUMNS; j++)
#pragma unroll
    for (int tile = 0; tile < TILES; tile++)
      rows[tile].at[j] = factor[slot.order[min(first + j, n - 1)] * n + row_of(tile, n)];
#pragma unroll 1
  for (int depth = 1; 1 << depth < n; depth++) {
    factor += lm_eigh_factor_width(n, depth - 1) * n;
    multiply(rows, factor, n, depth);
  }
#pragma unroll
  for (int j = 0; j < COLUMNS; j++)
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) vectors[j][tile] = Element<T>::make(rows[tile].at[j]);
}

extern "C" __global__ void __launch_bounds__(LM_EIGH_VECTOR_WARPS *WARP)
    eigh_vectors(const __grid_constant__ lm_eigh_arguments chunk) {
  const lm_spectral_operands &on = chunk.on;
  unsigned warp = blockIdx.x * LM_EIGH_VECTOR_WARPS + warp_number();
  unsigned member_warps = (unsigned(on.columns) + COLUMNS - 1) / COLUMNS;
  if (warp / member_warps >= chunk.count) return;
  Slot slot(chunk, warp / member_warps);
  if (*slot.exponent == Exponent<Real>::MASK) return;
  int first = warp % member_warps * COLUMNS;
  T vectors[COLUMNS][TILES];
  multiply_factors(vectors, slot, first);
  reflect<TILES>(vectors, slot);
  T *u = address_of<T>(on.u, on.shape, slot.member);
#pragma unroll
  for (int tile = 0, row = lane(); tile < TILES; tile++, row += WARP)
#pragma unroll
    for (int j = 0; j < COLUMNS; j++)
      if (row < slot.n && first + j < slot.n)
        u[row * on.u.row_stride + (first + j) * on.u.col_stride] = vectors[j][tile];
}
