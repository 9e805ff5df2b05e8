// A tape whose STAGED inputs lie along axis 1 while the first output lies along axis 0.
//
// A block owns a tile over axes 0, 1 and 2, and `axes` counts tiles. Its threads read the staged
// inputs along axis 1 into shared memory, whose rows have an odd length so that neither direction
// meets a bank conflict. Then they compute and write along axis 0, UNROLL cells each.
#include "cuda/kernels/map.cuh"

// The array's extent along an axis, a whole tile's side, and 2^shift / side rounded up.
struct Head {
  struct {
    uint64_t extent, side, reciprocal, shift;
  } axes[3];
};

constexpr int CELLS = THREADS * UNROLL;
constexpr int FIXED_SIDES[3] = {FIXED_ACROSS, CELLS / FIXED_ACROSS, 1};

template <int AXIS> LM_INLINE int side(const Head &head) {
  constexpr int FIXED = FIXED_SIDES[AXIS];
  return FIXED_TILE ? FIXED : (int)head.axes[AXIS].side;
}

// Exact while n is below 2^15. Integer multiplications bound this kernel, and a high half costs
// two.
template <int AXIS> LM_INLINE int over_side(const Head &head, unsigned n) {
  return n * (unsigned)head.axes[AXIS].reciprocal >> (int)head.axes[AXIS].shift;
}

struct Cell {
  int at[3];
  int slot;    // in shared memory
  bool inside; // the array, as well as the tile

  template <class T> __device__ T &of(T *corner, const Operand &operand) const {
    __builtin_assume(__isGlobal(corner));
    return corner[at[0] * (Offset)operand.strides[0] + at[1] * (Offset)operand.strides[1] +
                  at[2] * (Offset)operand.strides[2]];
  }
};

// This thread's cell `u`, when cells are numbered along axis FAST first.
template <int FAST> LM_INLINE Cell cell_of(const Head &head, const int (&left)[3], int u) {
  constexpr int SLOW = 1 - FAST;
  Cell cell;
  int line;
  if constexpr (FIXED_TILE) {
    constexpr int SIDE = FIXED_SIDES[FAST];
    int first = threadIdx.x / SIDE, ahead = u * (THREADS / SIDE);
    cell.at[FAST] = threadIdx.x % SIDE;
    cell.at[SLOW] = line = first + ahead;
    cell.at[2] = 0;
    cell.inside = ahead < (cell.at[FAST] < left[FAST] ? left[SLOW] - first : 0);
  } else {
    int number = threadIdx.x + u * THREADS;
    line = over_side<FAST>(head, number);
    cell.at[FAST] = number - line * side<FAST>(head);
    cell.at[2] = over_side<SLOW>(head, line);
    cell.at[SLOW] = line - cell.at[2] * side<SLOW>(head);
    cell.inside = cell.at[0] < left[0] && cell.at[1] < left[1] && cell.at[2] < left[2];
  }
  cell.slot = (FAST == 1 ? line : cell.at[2] * side<0>(head) + cell.at[0]) * (side<1>(head) | 1) +
              cell.at[1];
  return cell;
}

// Turns the tile's number along an axis into its first index, and gives how much of it is in use.
template <int AXIS> LM_INLINE int enter_tile(const Head &head, Place &corner) {
  corner.at[AXIS] *= side<AXIS>(head);
  return (int)min((Offset)side<AXIS>(head), (Offset)head.axes[AXIS].extent - corner.at[AXIS]);
}

// Other blocks load while one stores, so take no more registers than the inputs need.
#define SIZE(k, T, access) +(sizeof(T) < 4 ? 4 : sizeof(T))
constexpr int HELD_BYTES = UNROLL * (0 INPUTS(SIZE));
constexpr int RESIDENT_BLOCKS = HELD_BYTES <= 64 && sizeof(Index) == 4 ? 4 : 2;

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    map_tiles(const __grid_constant__ Arguments<Head> arguments) {
#define DECLARE(k, T, access)                                                                      \
  T *corner##k = opaque(arguments.operands[k].element<T>(corner)), x##k[UNROLL];
#define SHARE(k, T, access) __shared__ T tile##k[access == STAGED ? SLOTS : 1];
#define LOAD(k, T, access)                                                                         \
  if constexpr (access != STAGED) x##k[u] = {};                                                    \
  if (Cell cell = cell_of<access == STAGED>(head, left, u); cell.inside)                           \
    x##k[u] = cell.of(corner##k, arguments.operands[k]);
#define STAGE(k, T, access)                                                                        \
  if constexpr (access == STAGED) tile##k[cell.slot] = x##k[u];
#define PASS_INPUT(k, T, access) , access == STAGED ? tile##k[slot] : x##k[u]
#define PASS_OUTPUT(k, T, access) , x##k[u]
#define STORE(k, T, access)                                                                        \
  if (T &place = cell.of(corner##k, arguments.operands[k]); cell.inside) place = x##k[u];
  const Head &head = arguments.head;
  Place corner = arguments.place(blockIdx.x);
  const int left[3] = {enter_tile<0>(head, corner), enter_tile<1>(head, corner),
                       enter_tile<2>(head, corner)};
  INPUTS(DECLARE)
  OUTPUTS(DECLARE)
  INPUTS(SHARE)
#pragma unroll
  for (int u = 0; u < UNROLL; u++) {
    INPUTS(LOAD)
  }
  __syncwarp(); // or the assembler moves each store up to its load, and one load is in flight
#pragma unroll
  for (int u = 0; u < UNROLL; u++)
    if (Cell cell = cell_of<1>(head, left, u); cell.inside) {
      INPUTS(STAGE)
    }
  __syncthreads();
#pragma unroll
  for (int u = 0; u < UNROLL; u++) {
    // A cell outside computes too, on any values, which is cheaper than a branch round it.
    Cell cell = cell_of<0>(head, left, u);
    int slot = FIXED_TILE || cell.inside ? cell.slot : 0;
    evaluate(arguments.numbers INPUTS(PASS_INPUT) OUTPUTS(PASS_OUTPUT));
    OUTPUTS(STORE)
  }
}
