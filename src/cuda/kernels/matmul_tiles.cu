// Products of any size, layout and alignment, with no size compiled in.
//
// A block owns one tile of a member's c, and its thread (x, y) the rows x + 16 i and the columns
// y + 16 j of the tile, for i and j below SPAN. Panels of a and b pass through shared memory,
// widened and conjugated. The includer defines SPAN, CONJUGATE_A, CONJUGATE_B and SIZED.
#include "cuda/kernels/matmul.cuh"

constexpr int SIDE = 16, THREADS = SIDE * SIDE, TILE = SIDE * SPAN, DEPTH = 32 / (SPAN / 2);
using Panel = Sum[DEPTH][TILE + 1];

// The rows of a, or the columns of b, that a tile needs.
struct Strip {
  const In *start;
  int64_t outer, outer_stride, depth_stride;

  // Neighbouring threads read neighbouring elements. What lies outside the operand is 0.
  template <bool CONJUGATE>
  __device__ __forceinline__ void stage(Panel &panel, int64_t first, int64_t k) const {
    bool by_depth = outer_stride != 1;
#pragma unroll
    for (unsigned round = 0; round < DEPTH * TILE / THREADS; round++) {
      unsigned index = round * THREADS + threadIdx.x;
      int place = by_depth ? index / DEPTH : index % TILE;
      int depth = by_depth ? index % DEPTH : index / TILE;
      Sum value{};
      if (place < outer && first + depth < k)
        value = widen(start[place * outer_stride + (first + depth) * depth_stride]);
      panel[depth][place] = CONJUGATE ? conj(value) : value;
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    matmul_tiles(const __grid_constant__ lm_matmul_operands on) {
  __shared__ Panel a_panel, b_panel;
  unsigned down = lm_ceil_div(on.m, TILE), across = lm_ceil_div(on.n, TILE);
  int64_t row = int64_t(blockIdx.x % down) * TILE;
  int64_t column = int64_t(blockIdx.x / down % across) * TILE;
  int64_t member = blockIdx.x / down / across;
  int size = SIZED ? on.c.sizes[member] : 0;
  if (size < 0) return;
  auto cut = [=](int64_t extent) { return SIZED ? lm_min(extent, size) : extent; };
  int64_t k = SIZED && (row >= size || column >= size) ? 0 : cut(on.k);
  Strip a = {member_of<In>(on.a, on.shape, member) + row * on.a.row_stride, cut(on.m) - row,
             on.a.row_stride, on.a.col_stride};
  Strip b = {member_of<In>(on.b, on.shape, member) + column * on.b.col_stride, cut(on.n) - column,
             on.b.col_stride, on.b.row_stride};
  Coefficients coefficients(on.by, on.k);
  int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;

  Sum sums[SPAN][SPAN] = {};
  for (int64_t first = 0; first < k; first += DEPTH) {
    a.stage<CONJUGATE_A>(a_panel, first, k);
    b.stage<CONJUGATE_B>(b_panel, first, k);
    __syncthreads();
    int depths = lm_round_up(lm_min(DEPTH, k - first), 4);
#pragma unroll 4
    for (int depth = 0; depth < depths; depth++)
#pragma unroll
      for (int j = 0; j < SPAN; j++)
#pragma unroll
        for (int i = 0; i < SPAN; i++)
          sums[j][i] =
              add_product(sums[j][i], a_panel[depth][x + SIDE * i], b_panel[depth][y + SIDE * j]);
    __syncthreads();
  }

  Out *c = member_of<Out>(on.c, on.shape, member) + row + column * on.c.col_stride;
#pragma unroll
  for (int j = 0; j < SPAN; j++)
#pragma unroll
    for (int i = 0; i < SPAN; i++) {
      bool inside = x + SIDE * i < a.outer && y + SIDE * j < b.outer;
      if (SIZED && !inside) sums[j][i] = Sum{};
      if (SIZED ? row + x + SIDE * i < on.m && column + y + SIDE * j < on.n : inside)
        coefficients.store<1>(c + x + SIDE * i + (y + SIDE * j) * on.c.col_stride, &sums[j][i]);
    }
}
