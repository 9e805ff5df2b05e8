// LU of members that are too large to suit lu.cu, by panels of WIDTH columns. A block factors
// one member in a row-major copy, which it keeps using while the second-level cache holds it.
//
// A thread first holds one row of the panel, which the block eliminates with one barrier a step.
// The panel then stays in shared memory, and each thread takes one of the other columns: it swaps
// that column's rows, solves for its part of U, and with that in registers updates the rows below.
//
// lu_panels.c defines T, WIDTH, THREADS, which is at least n, and RESIDENT_BLOCKS.
#include "cuda/kernels/lu_verdict.cuh"

constexpr int N = THREADS, LANES = THREADS;
#include "cuda/kernels/team.cuh"

constexpr int WARPS = THREADS / WARP, PIECE = 16 / sizeof(T);
constexpr int PITCH = WIDTH + PIECE; // an odd number of pieces keeps rows in different banks
constexpr int AHEAD = sizeof(T) == 16 ? 4 : 8; // rows whose loads are in flight together
using Piece = Pack<T, PIECE>;

// A warp's best row for a pivot. Magnitudes compare as integers, so a NaN beats all.
struct alignas(16) Candidate {
  int64_t magnitude;
  int position;
};

struct Shared {
  Candidate candidates[2][WARPS];
  Piece candidate_rows[2][WARPS][WIDTH / PIECE];
  int origins[WIDTH];      // the rows that become the panel's first
  int destinations[WIDTH]; // where its first rows go
};

LM_INLINE void read_row(const T *row, T (&values)[WIDTH], int first = 0, int end = WIDTH) {
#pragma unroll
  for (int j = 0; j < WIDTH; j += PIECE) {
    if (j + PIECE <= first || j >= end) continue;
    Piece piece = load_pack(reinterpret_cast<const Piece *>(row + j));
#pragma unroll
    for (int i = 0; i < PIECE; i++) values[j + i] = piece.at[i];
  }
}

LM_INLINE void write_row(T *row, const T (&values)[WIDTH], int first = 0) {
#pragma unroll
  for (int j = 0; j < WIDTH; j += PIECE) {
    if (j + PIECE <= first) continue;
    Piece piece;
#pragma unroll
    for (int i = 0; i < PIECE; i++) piece.at[i] = values[j + i];
    *reinterpret_cast<Piece *>(row + j) = piece;
  }
}

// One thread's row of a panel. Rows and columns count from the panel's corner.
struct PanelRow {
  T a[WIDTH];
  int position; // where the swaps have put it so far
  bool active;  // it is a row of the member, and no pivot yet

  // LAPACK's choice within the warp: the largest to the last bit, and of equals the first.
  __device__ __forceinline__ void nominate(Shared &shared, int step, bool pivoting) const {
    Real size = pivoting ? abs1(a[step]) : 0;
    int high = active ? leading_word(size) & 0x7fffffff : -1, low = trailing_word(size);
    int best = lanes_max<WARP>(high);
    bool leads = high == best;
    if constexpr (sizeof(Real) == 8) {
      constexpr int LEAST = -0x7fffffff - 1;
      leads &= (low ^ LEAST) == lanes_max<WARP>(leads ? low ^ LEAST : LEAST);
    }
    if (lanes_max<WARP>(leads ? -position : -THREADS) != -position) return;
    int64_t magnitude = uint64_t(unsigned(high)) << 32 | unsigned(low);
    shared.candidates[step % 2][threadIdx.x / WARP] = {magnitude, position};
    write_row(shared.candidate_rows[step % 2][threadIdx.x / WARP]->at, a, step);
  }

  __device__ __forceinline__ void eliminate(const T *pivot_row, int step) {
    T above[WIDTH];
    read_row(pivot_row, above, step);
    if (__builtin_expect(!is_moderate(above[step]), 0)) {
      a[step] = scale(a[step], moderate(above[step]));
      asm volatile(""); // keeps this a branch
    }
    a[step] = Divisor<T>(above[step]).divide(a[step]);
#pragma unroll
    for (int j = 0; j < WIDTH; j++)
      if (j > step) a[j] = sub_product(a[j], a[step], above[j]);
  }

  // Returns the position that the pivot row came from. Only the first `warps` have rows.
  __device__ __forceinline__ int take_step(Shared &shared, int step, int warps, bool pivoting) {
    bool has_rows = threadIdx.x / WARP < warps;
    if (has_rows) nominate(shared, step, pivoting);
    __syncthreads();
    if (!has_rows) return step;
    Candidate best = shared.candidates[step % 2][0];
    int winner = 0;
#pragma unroll 1
    for (int warp = 1; warp < warps; warp++) {
      Candidate other = shared.candidates[step % 2][warp];
      if (other.magnitude > best.magnitude ||
          (other.magnitude == best.magnitude && other.position < best.position))
        best = other, winner = warp;
    }
    if (position == best.position)
      position = step, active = false;
    else if (position == step)
      position = best.position;
    if (active) eliminate(shared.candidate_rows[step % 2][winner]->at, step);
    return best.position;
  }
};

// The member from row and column `first` on: `rows` by `rows`, of which `width` are the panel.
struct Stage {
  Shared &shared;
  T *panel, *corner;
  int n, first, rows, width;

  // Calls move(shared, global, inside) for this thread's elements of the panel.
  template <class Move> __device__ __forceinline__ void each_of_panel(Move move) const {
    int column = threadIdx.x % WIDTH;
#pragma unroll 4
    for (int row = threadIdx.x / WIDTH; row < rows; row += THREADS / WIDTH)
      move(panel[row * PITCH + column], corner + (row * n + column), column < width);
  }

  // `swaps` is null with no pivoting.
  __device__ __forceinline__ void factor_panel(int *swaps) const {
    each_of_panel([](T &here, T *there, bool inside) { here = inside ? *there : T{}; });
    __syncthreads();
    int own = threadIdx.x, swap = 0;
    PanelRow row;
    row.position = own, row.active = own < rows;
    read_row(panel + min(own, rows - 1) * PITCH, row.a);
#pragma unroll
    for (int step = 0; step < WIDTH; step++) {
      if (step >= width) break;
      int from = row.take_step(shared, step, (rows + WARP - 1) / WARP, swaps);
      if (own == step) swap = from;
    }
    if (own < rows) write_row(panel + row.position * PITCH, row.a);
    if (row.position < WIDTH) shared.origins[row.position] = own;
    if (own < WIDTH) shared.destinations[own] = row.position;
    if (swaps && own < width) swaps[first + own] = first + swap + 1;
    __syncthreads();
    each_of_panel([](T &here, T *there, bool inside) {
      if (inside) *there = here;
    });
  }

  // Takes the pivot rows' elements, and puts those that they displace in their places.
  __device__ __forceinline__ void swap_rows(T *column, T (&top)[WIDTH]) const {
#pragma unroll
    for (int i = 0; i < WIDTH; i++) top[i] = i < width ? column[shared.origins[i] * n] : T{};
#pragma unroll 1
    for (int start = 0; start < (rows > WIDTH ? WIDTH : 0); start += AHEAD) {
      T displaced[AHEAD];
#pragma unroll
      for (int i = 0; i < AHEAD; i++) displaced[i] = column[(start + i) * n];
#pragma unroll
      for (int i = 0; i < AHEAD; i++)
        if (shared.destinations[start + i] >= WIDTH)
          column[shared.destinations[start + i] * n] = displaced[i];
    }
  }

  // value - the first `count` multipliers of a row times u.
  __device__ __forceinline__ T reduced(T value, int row, const T (&u)[WIDTH], int count) const {
    T multipliers[WIDTH];
    read_row(panel + row * PITCH, multipliers, 0, count);
#pragma unroll
    for (int k = 0; k < WIDTH; k++)
      if (k < count) value = sub_product(value, multipliers[k], u[k]);
    return value;
  }

  // The panel has room for AHEAD rows beyond its last, whose results are dropped.
  __device__ __forceinline__ void update(T *column, const T (&u)[WIDTH]) const {
    T next[AHEAD];
#pragma unroll
    for (int i = 0; i < AHEAD; i++) next[i] = column[min(WIDTH + i, rows - 1) * n];
#pragma unroll 1
    for (int row = WIDTH; row < rows; row += AHEAD) {
      T values[AHEAD];
#pragma unroll
      for (int i = 0; i < AHEAD; i++) {
        values[i] = next[i];
        if (row + AHEAD + i < rows) next[i] = column[(row + AHEAD + i) * n];
      }
#pragma unroll
      for (int k = 0; k < WIDTH; k += PIECE)
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
          Piece piece = load_pack(reinterpret_cast<const Piece *>(panel + (row + i) * PITCH + k));
#pragma unroll
          for (int j = 0; j < PIECE; j++) values[i] = sub_product(values[i], piece.at[j], u[k + j]);
        }
#pragma unroll
      for (int i = 0; i < AHEAD; i++)
        if (row + i < rows) column[(row + i) * n] = values[i];
    }
  }

  // The columns after the panel go to the first threads, and those before it to the next. Blocks
  // start at different warps, which spreads the last updates over a multiprocessor's quarters.
  __device__ __forceinline__ void take_column() const {
    int turn = (threadIdx.x + blockIdx.x % WARPS * WARP) % THREADS, after = rows - width;
    if (turn >= n - width) return;
    T *column = corner + (turn < after ? width + turn : turn - after - first), top[WIDTH];
    swap_rows(column, top);
    if (turn < after) {
#pragma unroll
      for (int i = 1; i < WIDTH; i++) top[i] = reduced(top[i], i, top, i);
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
      if (i < width) column[i * n] = top[i];
    if (turn < after) update(column, top);
  }
};

// Whether all of the member is finite.
LM_INLINE bool copy_member(const T *source, const lm_batch &strides, T *target, int n) {
  bool finite = true;
  source += threadIdx.x * strides.col_stride, target += threadIdx.x;
#pragma unroll 1
  for (int row = 0; row < (threadIdx.x < n ? n : 0); row += 2 * AHEAD) {
    T values[2 * AHEAD];
#pragma unroll
    for (int i = 0; i < 2 * AHEAD; i++)
      values[i] = source[min(row + i, n - 1) * strides.row_stride];
#pragma unroll
    for (int i = 0; i < 2 * AHEAD; i++) {
      finite &= is_finite(values[i]);
      if (row + i < n) target[(row + i) * n] = values[i];
    }
  }
  return __syncthreads_and(finite);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    lu_panels(const __grid_constant__ lm_lu_step_arguments arguments) {
  extern __shared__ __align__(16) char panel[];
  __shared__ Shared shared;
  const lm_lu_operands &on = arguments.on;
  int n = on.n;
  int64_t member = blockIdx.x;
  T *factors = member_of<T>(arguments.factors, on, member);
  int *swaps = arguments.swaps.data ? member_of<int>(arguments.swaps, on, member) : nullptr;
  // A member that has exponents has been copied and scaled already.
  if (!arguments.exponents.data && !copy_member(member_of<T>(on.a, on, member), on.a, factors, n))
    arguments.verdicts[member] = LM_VERDICT_NOT_FINITE;
#pragma unroll 1
  for (int first = 0; first < n; first += WIDTH) {
    Stage stage = {shared,    reinterpret_cast<T *>(panel), factors + first * (n + 1), n, first,
                   n - first, min(n - first, WIDTH)};
    stage.factor_panel(swaps);
    stage.take_column();
    __syncthreads();
  }
}
