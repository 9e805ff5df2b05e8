// Cholesky factors of few members, as a wave that runs through their tiles of WARP by WARP.
//
// A block makes one tile below the diagonal. It holds that and the diagonal tile above it, which
// every block of the column works out for itself: so one signal, not two, lies between a column of
// tiles and the next. The last column has one block, with no tile of its own. A lane holds a row of
// both tiles and a warp OWN of their columns. Finished columns pass through shared memory, whether
// they come from other warps or, by way of a column-major copy, from blocks with lower tickets.
//
// The includer defines T.
#include "cuda/kernels/cholesky_member.cuh"
#include "cuda/kernels/cholesky_root.cuh"
#include "cuda/kernels/signal.cuh"

constexpr int THREADS = LM_CHOLESKY_WAVE_THREADS, OWN = WARP * WARP / THREADS;
constexpr int PIECE = 16 / sizeof(T);

struct alignas(16) Columns {
  T diagonal[WARP][WARP], below[WARP][WARP]; // by columns
};

// A thread's share of the tiles at rows `left` and `top`, and column `left`.
struct Tiles {
  int n, top, left, lane, first; // `first` is its first column in a tile
  T diagonal[OWN], below[OWN];

  // Pads with the identity, and says whether all is finite.
  __device__ __forceinline__ bool load(Matrix a) {
    bool finite = true;
#pragma unroll
    for (int c = 0; c < OWN; c++) {
      int j = first + c;
      diagonal[c] =
          j <= lane && left + lane < n ? a.at(left + lane, left + j) : Element<T>::make(j == lane);
      below[c] = top + lane < n ? a.at(top + lane, left + j) : T{};
    }
#pragma unroll
    for (int c = 0; c < OWN; c++) {
      diagonal[c] = as_read(diagonal[c], first + c == lane, LM_CHOLESKY_FACTOR, false);
      finite &= is_finite(diagonal[c]) && is_finite(below[c]);
    }
    return finite;
  }

  // Takes out OWN finished columns.
  __device__ __forceinline__ void subtract(const Columns &finished, int from) {
#pragma unroll
    for (int k = from; k < from + OWN; k++) {
      T of_diagonal = finished.diagonal[k][lane], of_below = finished.below[k][lane];
#pragma unroll
      for (int c = 0; c < OWN; c += PIECE) {
        auto piece =
            load_pack(reinterpret_cast<const Pack<T, PIECE> *>(&finished.diagonal[k][first + c]));
#pragma unroll
        for (int i = 0; i < PIECE; i++) {
          diagonal[c + i] = sub_product(diagonal[c + i], of_diagonal, conj(piece.at[i]));
          below[c + i] = sub_product(below[c + i], of_below, conj(piece.at[i]));
        }
      }
    }
  }

  // Takes out the tiles of the factor that start at this column.
  __device__ __forceinline__ void catch_up(Matrix factor, int column, Columns &finished) {
    T fetched[2][OWN];
#pragma unroll
    for (int c = 0; c < OWN; c++) {
      fetched[0][c] = factor.at(left + lane, column + first + c);
      fetched[1][c] = top < n ? factor.at(top + lane, column + first + c) : T{};
    }
    publish(fetched[0], fetched[1], finished);
    __syncthreads();
#pragma unroll 2
    for (int from = 0; from < WARP; from += OWN) subtract(finished, from);
    __syncthreads();
  }

  __device__ __forceinline__ void publish(const T (&upper)[OWN], const T (&lower)[OWN],
                                          Columns &finished) const {
#pragma unroll
    for (int c = 0; c < OWN; c++) {
      finished.diagonal[first + c][lane] = upper[c];
      finished.below[first + c][lane] = lower[c];
    }
  }

  // The warp finishes its columns. A pivot's lane finds it with no help from the others.
  __device__ __forceinline__ void finish(int &verdict) {
    Real pivot = real(diagonal[0]);
#pragma unroll
    for (int c = 0; c < OWN; c++) {
      Root root(from_lane(pivot, first + c));
      // It is NaN unless the pivot is positive and finite.
      if (!(root.value > 0) && left + first + c < n)
        verdict = max(verdict, pivot_verdict(left + first + c));
      T divided = root.divide(diagonal[c]);
      if (c + 1 < OWN) pivot = real(sub_product(diagonal[c + 1], divided, conj(divided)));
      diagonal[c] = lane == first + c ? Element<T>::make(root.value) : divided;
      below[c] = root.divide(below[c]);
#pragma unroll
      for (int j = c + 1; j < OWN; j++) {
        T beside = conj(from_lane(divided, first + j));
        diagonal[j] = sub_product(diagonal[j], divided, beside);
        below[j] = sub_product(below[j], below[c], beside);
      }
    }
  }

  __device__ __forceinline__ void factor(Matrix factor, Columns &finished, int &verdict) {
#pragma unroll 1
    for (int from = 0; from < min(WARP, n - left); from += OWN) {
      if (first == from) {
        finish(verdict);
        publish(diagonal, below, finished);
        if (top < n)
#pragma unroll
          for (int c = 0; c < OWN; c++) factor.at(top + lane, left + first + c) = below[c];
      }
      __syncthreads();
      if (first > from) subtract(finished, from);
    }
  }

  __device__ __forceinline__ void store_diagonal(Matrix x, bool keeps_upper) const {
#pragma unroll
    for (int c = 0, j = first; c < OWN; c++, j++)
      if (left + max(lane, j) < n && (j <= lane || !keeps_upper))
        x.at(left + lane, left + j) = j <= lane ? diagonal[c] : T{};
  }

  __device__ __forceinline__ void store_below(Matrix x, bool keeps_upper) const {
    if (top + lane >= n) return;
#pragma unroll
    for (int c = 0; c < OWN; c++) {
      x.at(top + lane, left + first + c) = below[c];
      if (!keeps_upper) x.at(left + first + c, top + lane) = T{};
    }
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    cholesky_wave(const __grid_constant__ lm_cholesky_wave_arguments arguments) {
  __shared__ Columns finished;
  __shared__ int greatest;
  const lm_cholesky_operands &on = arguments.on;
  if (threadIdx.x == 0) greatest = LM_CHOLESKY_FINE;
  unsigned ticket = draw_ticket(arguments.counters), count = on.shape.count;
  int n = on.n, side = lm_ceil_div(n, WARP), blocks = lm_cholesky_wave_blocks(n);
  int member = ticket % count, j = 0, i = ticket / count + 1;
  for (; i >= side && j < side - 1; j++) i -= side - j - 2;
  // A signal for each tile, whose place in the last column counts all blocks; then a count for each
  // column, and the verdict.
  unsigned *signals = arguments.counters + 1 + member * lm_cholesky_wave_counters(n);
  unsigned *of_columns = signals + blocks, *of_verdict = of_columns + side - 1;
  auto signal_of = [=](int row, int column) {
    return signals + column * (2 * side - column - 3) / 2 + row - 1;
  };
  Matrix factor = {static_cast<T *>(arguments.factors) + member * side * side * WARP * WARP, 1,
                   side * WARP};
  Tiles tiles = {n, i * WARP, j * WARP, int(threadIdx.x % WARP),
                 from_lane(int(threadIdx.x / WARP), 0) * OWN};
  bool finite = tiles.load(Matrix::of(on.a, on.shape, member));
  int verdict = finite ? LM_CHOLESKY_FINE : LM_CHOLESKY_NOT_FINITE;
#pragma unroll 1
  for (int k = 0; k < j; k++) {
    const unsigned *awaited = signal_of(threadIdx.x % 2 && i < side ? i : j, k);
    while (!__all_sync(ALL_LANES, is_signalled(awaited))) {
    }
    __syncwarp();
    tiles.catch_up(factor, k * WARP, finished);
  }
  tiles.factor(factor, finished, verdict);
  if (threadIdx.x == 0 && i < side) signal(signal_of(i, j));

  if (verdict != LM_CHOLESKY_FINE) atomicMax(of_verdict, unsigned(verdict));
  if (arguments.job == LM_CHOLESKY_FACTOR) {
    Matrix x = Matrix::of(on.x, on.shape, member);
    tiles.store_below(x, on.keeps_upper);
    // x may be a, whose diagonal tile all blocks of the column must have read.
    if (j >= side - 2 || arrives_last(of_columns + j, side - 1 - j))
      tiles.store_diagonal(x, on.keeps_upper);
  } else if (i == j + 1) {
    tiles.store_diagonal(factor, true);
  }
  if (!arrives_last(signals + blocks - 1, blocks)) return;
  for (int index = threadIdx.x; index < blocks - 1; index += THREADS) signals[index] = 0;
  verdict = threadIdx.x == 0 ? atomicExch(of_verdict, 0u) : 0;
  if (arguments.job == LM_CHOLESKY_FACTOR)
    conclude_member(on, LM_CHOLESKY_FACTOR, member, verdict, greatest);
  else if (threadIdx.x == 0)
    arguments.verdicts[member] = verdict;
}
