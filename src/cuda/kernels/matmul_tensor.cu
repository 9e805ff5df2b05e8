// Real products on the tensor cores, with no size compiled in. f32 takes the f64 instruction: it is
// widened as it leaves shared memory, so nothing is rounded before the sums are stored.
//
// A block owns one tile of a member's c. Panels of a and b, DEPTH deep, reach it through a ring of
// STAGES buffers. Its warps stand WARPS_DOWN by WARPS_ACROSS, and each owns DOWN by ACROSS
// fragments of 16 rows and 8 columns.
//
// The includer defines those sizes, RESIDENT, and the flags of lm_matmul_tensor_variant.
#include "cuda/kernels/matmul.cuh"
#include "cuda/kernels/matmul_arguments.h"

constexpr int THREADS = WARPS_DOWN * WARPS_ACROSS * WARP;
constexpr int ROWS = WARPS_DOWN * DOWN * 16, COLUMNS = WARPS_ACROSS * ACROSS * 8;
constexpr int CHUNK = 16 / sizeof(In), BANKS = 8 * CHUNK, COPIED = ALIGNED ? CHUNK : 1;

// What the instruction takes and gives.
template <bool HALF> struct Unit {
  using Factor = double;
  using Total = double;
};
template <> struct Unit<true> {
  using Factor = In;
  using Total = float;
};
using Factor = Unit<sizeof(In) == 2>::Factor;
using Fragment = Unit<sizeof(In) == 2>::Total[2][2]; // by column, then row

// Writes zeros, and reads nothing, unless `inside`.
template <bool CACHED> LM_INLINE void start_copy(In *target, const In *source, bool inside) {
  unsigned address = __cvta_generic_to_shared(target);
  if constexpr (ALIGNED && !CACHED)
    asm volatile("{.reg .pred outside; setp.eq.u32 outside, %2, 0;\n"
                 "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, outside;}" ::"r"(address),
                 "l"(source), "r"(unsigned(inside)));
  else
    asm volatile("{.reg .pred outside; setp.eq.u32 outside, %2, 0;\n"
                 "cp.async.ca.shared.global.L2::128B [%0], [%1], %3, outside;}" ::"r"(address),
                 "l"(source), "r"(unsigned(inside)), "n"(COPIED * sizeof(In)));
}

// OUTER rows of a or columns of b, in lines as they lie in global memory. To spread a fragment over
// the banks, lines are swizzled if their length allows it; padding makes the copies slower.
template <int OUTER, bool BY_DEPTH, bool CACHED> struct Panel {
  static constexpr int LINE = BY_DEPTH ? DEPTH : OUTER, LINES = BY_DEPTH ? OUTER : DEPTH;
  static constexpr bool SWIZZLED = LINE % BANKS == 0;
  static constexpr int PITCH = SWIZZLED ? LINE : LINE + CHUNK;
  In elements[LINES * PITCH];

  // In line `first + line`. With `first` apart, the compiler sees what differs by a constant.
  LM_INLINE int place(int first, int line, int along) {
    int twist = SWIZZLED ? ((first % 8 + line) & 6) * CHUNK : 0;
    return (first + line) * PITCH +
           (SWIZZLED ? (along & -BANKS) + ((along & (BANKS - 1)) ^ twist) : along);
  }

  // `outer` and `depth` say how much of the operand is left from `corner` on.
  __device__ __forceinline__ void start_filling(const In *corner, int64_t leading, int outer,
                                                int depth) {
    constexpr int COPIES = LINE / COPIED, AT_ONCE = THREADS / COPIES;
    static_assert(AT_ONCE > 0);
    int line = threadIdx.x / COPIES, along = threadIdx.x % COPIES * COPIED;
    if (THREADS % COPIES != 0 && line >= AT_ONCE) return;
    int lines_left = along < (BY_DEPTH ? depth : outer) ? (BY_DEPTH ? outer : depth) - line : 0;
    const In *source = corner + line * leading + along;
#pragma unroll
    for (int first = 0; first < LINES; first += AT_ONCE) {
      if (first + AT_ONCE <= LINES || first + line < LINES)
        start_copy<CACHED>(elements + place(first, line, along), source, first < lines_left);
      source = opaque(source + AT_ONCE * leading);
    }
  }

  // PLACES places that lie APART, at two depths.
  template <int PLACES, int APART>
  __device__ __forceinline__ void read(int outer, int depth, Factor (&values)[2][PLACES]) const {
    constexpr int TOGETHER = BY_DEPTH ? 2 : APART == 1 ? PLACES : 1;
#pragma unroll
    for (int d = 0; d < 2; d += BY_DEPTH ? TOGETHER : 1)
#pragma unroll
      for (int p = 0; p < PLACES; p += BY_DEPTH ? 1 : TOGETHER) {
        int at = BY_DEPTH ? place(p * APART, outer, depth) : place(d, depth, outer + p * APART);
        auto pack = load_pack(reinterpret_cast<const Pack<In, TOGETHER> *>(elements + at));
#pragma unroll
        for (int i = 0; i < TOGETHER; i++)
          values[BY_DEPTH ? i : d][BY_DEPTH ? p : p + i] = pack.at[i];
      }
  }
};

struct Stage {
  Panel<ROWS, A_BY_DEPTH, CACHES_A> a;
  Panel<COLUMNS, B_BY_DEPTH, CACHES_B> b;
};

// Takes the last digit, in the side's base, off `index`.
LM_INLINE int take_place(unsigned &index, const lm_matmul_side &side) {
  unsigned rest = __umul64hi(2 * index, side.inverse), place = index - rest * side.count;
  index = rest;
  return place;
}

struct Tile {
  unsigned member = blockIdx.x;
  int row, column;

  __device__ __forceinline__ Tile(const lm_matmul_tiling &tiling) {
    row = take_place(member, tiling.down) * ROWS;
    column = take_place(member, tiling.across) * COLUMNS;
  }

  template <class T>
  __device__ __forceinline__ T *member_in(const lm_batch &batch,
                                          const lm_batch_shape &shape) const {
    return STRIDED ? reinterpret_cast<T *>(batch.data) + member * batch.strides[0]
                   : member_of<T>(batch, shape, member);
  }
};

// Walks through the tile's panels, ahead of the products.
struct Feeder {
  const lm_matmul_operands &on;
  const In *a, *b;
  int rows, columns, depths; // that are left

  __device__ __forceinline__ Feeder(const lm_matmul_operands &on, const Tile &tile)
      : on(on), a(tile.member_in<In>(on.a, on.shape) + tile.row * on.a.row_stride),
        b(tile.member_in<In>(on.b, on.shape) + tile.column * on.b.col_stride),
        rows(on.m - tile.row), columns(on.n - tile.column), depths(on.k) {}

  // Each call is one group of copies, which is empty after the last panel.
  __device__ __forceinline__ void fill(Stage &stage) {
    if (depths > 0) {
      stage.a.start_filling(a, A_BY_DEPTH ? on.a.row_stride : on.a.col_stride, rows, depths);
      stage.b.start_filling(b, B_BY_DEPTH ? on.b.col_stride : on.b.row_stride, columns, depths);
      a += DEPTH * (A_BY_DEPTH ? 1 : on.a.col_stride);
      b += DEPTH * (B_BY_DEPTH ? 1 : on.b.row_stride);
      depths -= DEPTH;
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  }
};

// A lane holds two rows by two columns of each fragment. The instruction does not care which rows,
// columns and depths it is given, so they are dealt for wide accesses that miss each other's banks.
constexpr int ROWS_APART = ALIGNED ? 1 : 8, COLUMNS_APART = B_BY_DEPTH ? 4 : 1;
template <bool BY_DEPTH> LM_INLINE int dealt(unsigned slot) {
  return BY_DEPTH ? slot % 2 * 4 + (slot & 2) + slot / 4 : slot;
}
LM_INLINE int group() { return threadIdx.x % WARP / 4; }
LM_INLINE int lane_pair() { return threadIdx.x % 4 * 2; }
LM_INLINE int warp_column() { return threadIdx.x / WARP / WARPS_DOWN * ACROSS * 8; }
LM_INLINE int lane_row() {
  int row = dealt<A_BY_DEPTH>(group());
  if (ALIGNED) row = A_BY_DEPTH ? (row & 6) + (row & 1) * 8 : 2 * row;
  return threadIdx.x / WARP % WARPS_DOWN * DOWN * 16 + row;
}

LM_INLINE void add_product(double (&c)[2][2], const double (&a)[2][2], const double (&b)[2][1]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c[0][0]), "+d"(c[1][0]), "+d"(c[0][1]), "+d"(c[1][1])
      : "d"(a[0][0]), "d"(a[0][1]), "d"(a[1][0]), "d"(a[1][1]), "d"(b[0][0]), "d"(b[1][0]));
#else
#pragma unroll
  for (int i = 0; i < 4; i++)
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[0][i % 2]), "+d"(c[1][i % 2])
        : "d"(a[i / 2][i % 2]), "d"(b[i / 2][0]));
#endif
}

#define LM_HALF_PRODUCT(t)                                                                         \
  LM_INLINE void add_product(float(&c)[2][2], const lm_##t(&a)[2][2], const lm_##t(&b)[2][1]) {    \
    auto word = [](lm_##t low, lm_##t high) { return low.bits | unsigned(high.bits) << 16; };      \
    asm("mma.sync.aligned.m16n8k8.row.col.f32." #t "." #t ".f32"                                   \
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"                                     \
        : "+f"(c[0][0]), "+f"(c[1][0]), "+f"(c[0][1]), "+f"(c[1][1])                               \
        : "r"(word(a[0][0], a[1][0])), "r"(word(a[0][1], a[1][1])), "r"(word(b[0][0], b[1][0])));  \
  }
LM_HALF_PRODUCT(f16)
LM_HALF_PRODUCT(bf16)

LM_INLINE void add_eight_depths(const Stage &stage, int first, Fragment (&sums)[ACROSS][DOWN]) {
  int depth = first + lane_pair(), column = warp_column() + dealt<B_BY_DEPTH>(group());
  Factor a[DOWN][2][2], b[2][1];
#pragma unroll
  for (int i = 0; i < DOWN; i++) stage.a.read<2, ROWS_APART>(lane_row() + 16 * i, depth, a[i]);
#pragma unroll
  for (int j = 0; j < ACROSS; j++) {
    stage.b.read<1, 1>(column + 8 * j, depth, b);
#pragma unroll
    for (int i = 0; i < DOWN; i++) add_product(sums[j][i], a[i], b);
  }
}

// The panels hold zeros past `depths`. A small patch takes steps in pairs, whose reads overlap.
LM_INLINE void add_panels(const Stage &stage, int depths, Fragment (&sums)[ACROSS][DOWN]) {
  constexpr int GRAIN = DOWN * ACROSS <= 2 ? 16 : 8;
#pragma unroll
  for (int first = 0; first < DEPTH; first += 8)
    if (first < GRAIN || first / GRAIN * GRAIN < depths) add_eight_depths(stage, first, sums);
}

LM_INLINE void store(const lm_matmul_operands &on, const Coefficients &by, const Tile &tile,
                     const Fragment (&sums)[ACROSS][DOWN]) {
  int row = tile.row + lane_row();
  int column = tile.column + warp_column() + dealt<B_BY_DEPTH>(lane_pair());
  int rows = int(on.m) - row, columns = int(on.n) - column;
  Out *corner = tile.member_in<Out>(on.c, on.shape) + row + column * on.c.col_stride;
#pragma unroll
  for (int j = 0; j < 2 * ACROSS; j++) {
    int across = j / 2 * 8 + j % 2 * COLUMNS_APART, end = across < columns ? rows : 0;
    Out *line = opaque(corner + across * on.c.col_stride);
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
      Sum pair[] = {Sum(sums[j / 2][i][j % 2][0]), Sum(sums[j / 2][i][j % 2][1])};
      if (16 * i < end) by.store<ALIGNED ? 2 : 1>(line + 16 * i, pair);
      if (!ALIGNED && 16 * i + 8 < end) by.store<1>(line + 16 * i + 8, pair + 1);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    matmul_tensor(const __grid_constant__ lm_matmul_tensor_arguments arguments) {
  extern __shared__ __align__(128) uint4 staged[];
  Stage *ring = reinterpret_cast<Stage *>(staged);
  const lm_matmul_operands &on = arguments.on;
  const Tile tile(arguments.tiling);
  Feeder feeder(on, tile);
#pragma unroll 1
  for (int stage = 0; stage < STAGES - 1; stage++) feeder.fill(ring[stage]);

  Fragment sums[ACROSS][DOWN] = {};
  int current = 0, spent = STAGES - 1;
#pragma unroll 1
  for (int depths = on.k; depths > 0; depths -= DEPTH) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    __syncthreads();
    feeder.fill(ring[spent]);
    add_panels(ring[current], depths, sums);
    spent = current, current = current + 1 == STAGES ? 0 : current + 1;
  }

  // Two copies of the stores, so that the usual ones have no branch for the coefficients.
  Coefficients by(on.by, on.k);
  if (by.plain)
    store(on, by, tile, sums);
  else
    store(on, by, tile, sums);
}
