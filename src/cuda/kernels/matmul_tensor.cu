// Real products on the f64 tensor cores, with no size compiled in. Narrower types are widened as
// they leave shared memory, so nothing is rounded before the sums are stored.
//
// A block takes tiles of c in turn. Panels of a and b, DEPTH deep, reach it through a ring of
// STAGES buffers, whose copies run ahead into the next tile. Its warps stand WARPS_DOWN by
// WARPS_ACROSS, and each owns DOWN by ACROSS fragments of 16 rows and 8 columns.
//
// The includer defines those sizes, RESIDENT, A_BY_DEPTH, B_BY_DEPTH, STRIDED (members lie evenly
// apart) and ALIGNED, which says that every line of a, b and c is whole accesses of 16 bytes.
#include "cuda/kernels/matmul.cuh"
#include "cuda/kernels/matmul_arguments.h"

constexpr int THREADS = WARPS_DOWN * WARPS_ACROSS * WARP;
constexpr int ROWS = WARPS_DOWN * DOWN * 16, COLUMNS = WARPS_ACROSS * ACROSS * 8;
constexpr int CHUNK = 16 / sizeof(In), COPIED = ALIGNED ? CHUNK : 1;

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
using Total = Unit<sizeof(In) == 2>::Total;
using Fragment = Total[2][2]; // by column, then row

// Writes zeros, and reads nothing, unless `inside`.
LM_INLINE void start_copy(unsigned target, const In *source, bool inside) {
  constexpr int BYTES = COPIED * sizeof(In);
  if constexpr (BYTES == 16)
    asm volatile("{.reg .pred outside; setp.eq.u32 outside, %2, 0;\n"
                 "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, outside;}" ::"r"(target),
                 "l"(source), "r"(unsigned(inside)));
  else
    asm volatile("{.reg .pred outside; setp.eq.u32 outside, %2, 0;\n"
                 "cp.async.ca.shared.global.L2::128B [%0], [%1], %3, outside;}" ::"r"(target),
                 "l"(source), "r"(unsigned(inside)), "n"(BYTES));
}

// OUTER rows of a or columns of b, in lines as they lie in global memory. PAD spreads the reads of
// a fragment over the banks.
template <int OUTER, bool BY_DEPTH, int PAD> struct Panel {
  static constexpr int LINE = BY_DEPTH ? DEPTH : OUTER, LINES = BY_DEPTH ? OUTER : DEPTH;
  static constexpr bool SWIZZLED = TRIAL & 8;
  static constexpr int PITCH = LINE + (SWIZZLED ? 0 : PAD), COPIES = LINE / COPIED,
                       AT_ONCE = THREADS / COPIES;
  In elements[LINES * PITCH];

  // `outer` and `depth` say how much of the operand is left from `corner` on.
  __device__ __forceinline__ void start_filling(const In *corner, int64_t leading, int outer,
                                                int depth) {
    int line = threadIdx.x / COPIES, along = threadIdx.x % COPIES * COPIED;
    if (THREADS % COPIES != 0 && line >= AT_ONCE) return;
    int lines_left = along < (BY_DEPTH ? depth : outer) ? (BY_DEPTH ? outer : depth) - line : 0;
    const In *source = corner + line * leading + along;
#pragma unroll
    for (int first = 0; first < LINES;
         first += AT_ONCE, source = opaque(source + AT_ONCE * leading))
      if (first + AT_ONCE <= LINES || first + line < LINES)
        start_copy(__cvta_generic_to_shared(elements + first * PITCH + place(line, along, first)),
                   source, first < lines_left);
  }

  // PLACES places that lie APART, at two depths.
  template <int PLACES, int APART>
  __device__ __forceinline__ void read(int outer, int depth, Factor (&values)[2][PLACES]) const {
    constexpr int TOGETHER = BY_DEPTH ? 2 : APART == 1 ? PLACES : 1;
#pragma unroll
    for (int d = 0; d < 2; d += BY_DEPTH ? TOGETHER : 1)
#pragma unroll
      for (int p = 0; p < PLACES; p += BY_DEPTH ? 1 : TOGETHER) {
        auto pack = load_pack(
            reinterpret_cast<const Pack<In, TOGETHER> *>(at(outer + p * APART, depth + d)));
#pragma unroll
        for (int i = 0; i < TOGETHER; i++)
          values[BY_DEPTH ? i : d][BY_DEPTH ? p : p + i] = pack.at[i];
      }
  }

  __device__ __forceinline__ const In *at(int outer, int depth) const {
    return elements + (BY_DEPTH ? place(outer, depth) : place(depth, outer));
  }

  LM_INLINE int place(int line, int along, int first = 0) {
    return line * PITCH +
           (SWIZZLED ? (along & ~15) + ((along & 15) ^ ((line + first % 8) & 6) * 2) : along);
  }
};

struct Stage {
  Panel<ROWS, A_BY_DEPTH, !A_BY_DEPTH ? CHUNK : ALIGNED && CHUNK <= 4 ? 4 : 8> a;
  Panel<COLUMNS, B_BY_DEPTH, CHUNK> b;
};

// Takes the last digit, in the side's base, off `index`.
LM_INLINE int take_place(unsigned &index, const lm_matmul_side &side) {
  unsigned rest = __umul64hi(2 * index, side.inverse), place = index - rest * side.count;
  index = rest;
  return place;
}

struct Tile {
  unsigned member;
  int row, column;

  __device__ __forceinline__ Tile(const lm_matmul_tiling &tiling, unsigned index) : member(index) {
    row = take_place(member, tiling.down) * ROWS;
    column = take_place(member, tiling.across) * COLUMNS;
  }

  template <class T>
  __device__ __forceinline__ T *in(const lm_batch &batch, const lm_batch_shape &shape) const {
    return STRIDED ? reinterpret_cast<T *>(batch.data) + member * batch.strides[0]
                   : member_of<T>(batch, shape, member);
  }
};

// Walks through the panels of the block's tiles, ahead of the products.
struct Feeder {
  const lm_matmul_tiling &tiling;
  const lm_matmul_operands &on;
  unsigned next_tile;
  const In *a, *b;
  int rows, columns, depths; // that are left

  __device__ __forceinline__ void enter_tile() {
    if (next_tile >= tiling.tiles) return;
    Tile tile(tiling, next_tile);
    a = tile.in<In>(on.a, on.shape) + tile.row * on.a.row_stride;
    b = tile.in<In>(on.b, on.shape) + tile.column * on.b.col_stride;
    rows = on.m - tile.row, columns = on.n - tile.column, depths = on.k;
    next_tile += gridDim.x;
  }

  // Each call is one group of copies, which is empty after the last tile.
  __device__ __forceinline__ void fill(Stage &stage) {
    if (depths > 0) {
      stage.a.start_filling(a, A_BY_DEPTH ? on.a.row_stride : on.a.col_stride, rows, depths);
      stage.b.start_filling(b, B_BY_DEPTH ? on.b.col_stride : on.b.row_stride, columns, depths);
      a += DEPTH * (A_BY_DEPTH ? 1 : on.a.col_stride);
      b += DEPTH * (B_BY_DEPTH ? 1 : on.b.row_stride);
      depths -= DEPTH;
      if (depths <= 0) enter_tile();
    }
#if !(TRIAL & 2)
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
  }
};

// A lane holds two rows by two columns of each fragment. The instruction does not care which rows,
// columns and depths it is given, so they are dealt for wide accesses that miss each other's banks.
constexpr int ROWS_APART = ALIGNED ? 1 : 8, COLUMNS_APART = B_BY_DEPTH ? 4 : 1;
LM_INLINE int group() { return threadIdx.x % WARP / 4; }
LM_INLINE int lane_row() {
  return threadIdx.x / WARP % WARPS_DOWN * DOWN * 16 + group() * (ALIGNED ? 2 : 1);
}
LM_INLINE int warp_column() { return threadIdx.x / WARP / WARPS_DOWN * ACROSS * 8; }
LM_INLINE int dealt_column(int slot) { return B_BY_DEPTH ? __brev(slot) >> 29 : slot; }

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
  int depth = first + threadIdx.x % 4 * 2, column = warp_column() + dealt_column(group());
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

LM_INLINE void store(const lm_matmul_operands &on, const Coefficients &by, const Tile &tile,
                     const Fragment (&sums)[ACROSS][DOWN]) {
  int row = tile.row + lane_row();
  int column = tile.column + warp_column() + dealt_column(threadIdx.x % 4 * 2);
  int rows = int(on.m) - row, columns = int(on.n) - column;
  Out *corner = tile.in<Out>(on.c, on.shape) + row + column * on.c.col_stride;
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

#if TRIAL & 2
__shared__ uint64_t full[STAGES], empty[STAGES];
LM_INLINE unsigned place_of(uint64_t &barrier) { return __cvta_generic_to_shared(&barrier); }
LM_INLINE void await(uint64_t &barrier, unsigned parity) {
  asm volatile("{.reg .pred done; AGAIN: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
               "@!done bra AGAIN;}" ::"r"(place_of(barrier)),
               "r"(parity)
               : "memory");
}
LM_INLINE void arrive_with_copies(uint64_t &barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(place_of(barrier))
               : "memory");
}
#endif

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    matmul_tensor(const __grid_constant__ lm_matmul_tensor_arguments arguments) {
  extern __shared__ uint4 staged[];
  Stage *ring = reinterpret_cast<Stage *>(staged);
  const lm_matmul_tiling &tiling = arguments.tiling;
  const lm_matmul_operands &on = arguments.on;
  Feeder feeder = {tiling, on, blockIdx.x};
  feeder.enter_tile();
#if TRIAL & 2
  if (threadIdx.x < STAGES)
    asm volatile("mbarrier.init.shared.b64 [%0], %2; mbarrier.init.shared.b64 [%1], %2;" ::"r"(
                     place_of(full[threadIdx.x])),
                 "r"(place_of(empty[threadIdx.x])), "n"(THREADS)
                 : "memory");
  __syncthreads();
  unsigned parity = 0, spent_parity = 1;
#endif
#pragma unroll 1
  for (int stage = 0; stage < STAGES - 1; stage++) {
    feeder.fill(ring[stage]);
#if TRIAL & 2
    arrive_with_copies(full[stage]);
#endif
  }

  int current = 0, spent = STAGES - 1;
#pragma unroll 1
  for (unsigned index = blockIdx.x; index < tiling.tiles; index += gridDim.x) {
    Fragment sums[ACROSS][DOWN] = {};
#pragma unroll 1
    for (int depths = on.k; depths > 0; depths -= DEPTH) {
#if TRIAL & 2
      await(full[current], parity);
      if (depths >= DEPTH) {
#pragma unroll
        for (int first = 0; first < DEPTH; first += 8) add_eight_depths(ring[current], first, sums);
      } else {
#pragma unroll 1
        for (int first = 0; first < depths; first += 8)
          add_eight_depths(ring[current], first, sums);
      }
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(place_of(empty[current]))
                   : "memory");
      await(empty[spent], spent_parity);
      feeder.fill(ring[spent]);
      arrive_with_copies(full[spent]);
      spent_parity = parity;
      parity ^= current + 1 == STAGES;
#else
      asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
      __syncthreads();
#if TRIAL & 5
      if (TRIAL & 1) feeder.fill(ring[spent]);
      if (depths >= DEPTH) {
#pragma unroll
        for (int first = 0; first < DEPTH; first += 8) add_eight_depths(ring[current], first, sums);
      } else {
#pragma unroll 1
        for (int first = 0; first < depths; first += 8)
          add_eight_depths(ring[current], first, sums);
      }
      if (TRIAL & 4) feeder.fill(ring[spent]);
#else
      add_eight_depths(ring[current], 0, sums);
      feeder.fill(ring[spent]);
#pragma unroll
      for (int first = 8; first < DEPTH; first += 8)
        if (first < depths) add_eight_depths(ring[current], first, sums);
#endif
#endif
      spent = current, current = current + 1 == STAGES ? 0 : current + 1;
    }
    // The branch is taken once, so that the usual stores have none.
    Coefficients by(on.by, on.k);
    if (by.plain)
      store(on, by, Tile(tiling, index), sums);
    else
      store(on, by, Tile(tiling, index), sums);
  }
#if TRIAL & 2
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
