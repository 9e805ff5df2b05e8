// The steps of an exponential of any size, between cuBLAS's products; see expm_arguments.h.
//
// Only the card knows how often a member must be squared, so the squarings are one launch. Its
// blocks draw tickets for tiles of the products, round by round, and wait for the member's round
// before. Every earlier ticket is in the hands of a running block, so a wait always ends.
#include "core/commands/expm.h"
#include "cuda/expm_arguments.h"
#include "cuda/kernels/warp_sum.cuh"

using Real = Element<T>::Real;
constexpr bool SINGLE = sizeof(Real) == 4;
constexpr int THREADS = LM_EXPM_STEP_THREADS, TILE = LM_EXPM_TILE, SIDE = 16, SLOTS = TILE / SIDE;
__constant__ Real COEFFICIENTS[] = {LM_EXPM_COEFFICIENTS};

LM_INLINE int early_halvings(const lm_expm_state &state) {
  return lm_expm_early_halvings(state.norms[0], SINGLE);
}
LM_INLINE int late_halvings(const lm_expm_state &state) {
  return lm_expm_late_halvings(state.norms[1], state.norms[2]);
}
LM_INLINE int squarings(const lm_expm_state &state) {
  return early_halvings(state) + late_halvings(state);
}
// An odd number of squarings is followed by a copy, so that all results end in one place.
LM_INLINE int rounds(const lm_expm_state &state) { return (squarings(state) + 1) & ~1; }

// Numbers that are not negative order as their bits do, with NaN last.
LM_INLINE void measure_row(const T *row, int64_t n, double *norm) {
  Real sum = 0;
  for (int64_t j = threadIdx.x % WARP; j < n; j += WARP) sum += abs1(row[j]);
  sum = sum_of_lanes(sum);
  if (threadIdx.x % WARP == 0)
    atomicMax(reinterpret_cast<uint64_t *>(norm), uint64_t(__double_as_longlong(sum)));
}

LM_INLINE void shrink_row(T *row, int64_t n, int halvings) {
  Real factor = lm_expm_shrinkage(halvings);
  for (int64_t j = threadIdx.x % WARP; j < n && halvings > 0; j += WARP)
    row[j] = scale(row[j], factor);
}

// A warp takes one row, counted over all members.
LM_INLINE void step_row(const lm_expm_matrices &on, int64_t row) {
  lm_expm_state &state = on.states[row / on.n];
  auto of = [&](void *matrices) { return static_cast<T *>(matrices) + row * on.n; };
  if (on.step == LM_EXPM_MEASURE) {
    measure_row(of(on.powers[on.index]), on.n, &state.norms[on.index]);
  } else if (on.step == LM_EXPM_HALVE_EARLY) {
    shrink_row(of(on.powers[0]), on.n, early_halvings(state));
  } else if (on.step == LM_EXPM_HALVE_LATE) {
    for (int i = 0; i < 3; i++) shrink_row(of(on.powers[i]), on.n, (i + 1) * late_halvings(state));
    if (row % on.n == 0 && threadIdx.x % WARP == 0)
      atomicMax(&on.progress->most_rounds, rounds(state));
  } else {
    const Real *c = COEFFICIENTS + 3 * on.index;
    bool highest = on.index == LM_EXPM_BLOCKS(SINGLE) - 1;
    for (int64_t j = threadIdx.x % WARP, diagonal = row % on.n; j < on.n; j += WARP)
      of(on.sums[on.index % 2])[j] =
          (highest ? scale(of(on.powers[2])[j], c[3]) : T{}) + scale(of(on.powers[1])[j], c[2]) +
          scale(of(on.powers[0])[j], c[1]) + Element<T>::make(j == diagonal ? c[0] : 0);
  }
}

// The tile at (top, left) of a matrix's square, of which a thread sums SLOTS by SLOTS neighbours.
LM_INLINE void square_tile(const T *source, T *target, int64_t n, int64_t top, int64_t left) {
  __shared__ __align__(16) T of_rows[SIDE][TILE + SLOTS], of_columns[SIDE][TILE];
  auto element = [&](int64_t i, int64_t j) { return i < n && j < n ? source[i * n + j] : T{}; };
  int high = threadIdx.x / SIDE, low = threadIdx.x % SIDE;
  T sums[SLOTS][SLOTS] = {};
  for (int64_t first = 0; first < n; first += SIDE) {
#pragma unroll
    for (int part = 0; part < TILE; part += SIDE) {
      of_rows[low][part + high] = element(top + part + high, first + low);
      of_columns[high][part + low] = element(first + high, left + part + low);
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < SIDE; k++) {
#pragma unroll
      for (int slot = 0; slot < SLOTS * SLOTS; slot++) {
        int i = slot / SLOTS, j = slot % SLOTS;
        sums[i][j] =
            add_product(sums[i][j], of_rows[k][high * SLOTS + i], of_columns[k][low * SLOTS + j]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int slot = 0; slot < SLOTS * SLOTS; slot++) {
    int64_t i = top + high * SLOTS + slot / SLOTS, j = left + low * SLOTS + slot % SLOTS;
    if (i < n && j < n) target[i * n + j] = sums[slot / SLOTS][slot % SLOTS];
  }
}

LM_INLINE void copy_tile(const T *source, T *target, int64_t n, int64_t top, int64_t left) {
  for (int index = threadIdx.x; index < TILE * TILE; index += THREADS) {
    int64_t i = top + index / TILE, j = left + index % TILE;
    if (i < n && j < n) target[i * n + j] = source[i * n + j];
  }
}

LM_INLINE int64_t draw_ticket(lm_expm_progress *progress) {
  __shared__ int64_t ticket;
  __syncthreads();
  if (threadIdx.x == 0) ticket = atomicAdd(&progress->tickets, 1);
  __syncthreads();
  return ticket;
}

LM_INLINE void await_tiles(const lm_expm_state &state, uint64_t count) {
  if (threadIdx.x == 0) {
    while (static_cast<const volatile uint64_t &>(state.finished_tiles) < count) __nanosleep(100);
    __threadfence();
  }
  __syncthreads();
}

LM_INLINE void finish_tile(lm_expm_state &state) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  atomicAdd(&state.finished_tiles, 1);
}

LM_INLINE void square_all(const lm_expm_matrices &on) {
  int64_t side = lm_ceil_div(on.n, TILE), tiles = side * side;
  for (;;) {
    int64_t ticket = draw_ticket(on.progress), tile = ticket % tiles;
    int64_t member = ticket / tiles % on.count, round = ticket / tiles / on.count;
    if (round >= on.progress->most_rounds) return;
    lm_expm_state &state = on.states[member];
    if (round >= rounds(state)) continue;
    await_tiles(state, round * tiles);
    const T *source = static_cast<T *>(on.sums[round % 2]) + member * on.n * on.n;
    T *target = static_cast<T *>(on.sums[1 - round % 2]) + member * on.n * on.n;
    if (round < squarings(state))
      square_tile(source, target, on.n, tile / side * TILE, tile % side * TILE);
    else
      copy_tile(source, target, on.n, tile / side * TILE, tile % side * TILE);
    finish_tile(state);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    expm_step(const __grid_constant__ lm_expm_matrices on) {
  if (on.step == LM_EXPM_SQUARE) return square_all(on);
  int64_t row = (int64_t(blockIdx.x) * THREADS + threadIdx.x) / WARP;
  if (row < on.count * on.n) step_row(on, row);
}
