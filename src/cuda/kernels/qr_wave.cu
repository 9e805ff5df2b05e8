// Householder QR of members in scratch memory, as a wave that runs through their columns.
//
// A warp holds OWN columns in registers, with rows dealt to its lanes in turn, and a block holds a
// panel of them. The block applies the reflectors of earlier panels as those appear in memory, and
// then makes its own, which pass from warp to warp through shared memory. Right-hand sides and the
// columns of Q are further panels, which only apply. Blocks draw tickets, and wait only for lower
// ones.
//
// H = I - weight u u^H is stored as the rest of u below R's diagonal, and its head and weight in
// `taus`. qr_wave.c defines T, OWN, WARPS, RESIDENT_BLOCKS and SLOTS, the elements of a column that
// a lane holds.
#include "cuda/kernels/householder.cuh"
#include "cuda/kernels/signal.cuh"
#include "cuda/kernels/warp_sum.cuh"
#include "cuda/qr_arguments.h"

constexpr int THREADS = WARPS * WARP, PANEL = WARPS * OWN, CHAINS = OWN < 4 ? 4 / OWN : 1;
static_assert(WARP % PANEL == 0, "a panel's diagonal lies in one slot");

using Column = T[SLOTS];

// A reflector, from the slot that holds its head on.
struct Staged {
  T u[SLOTS][WARP], weight;
};

LM_INLINE int lane() { return threadIdx.x % WARP; }

// u^H column, in all lanes.
LM_INLINE T dot(const Column &u, const Column &column) {
  T sums[CHAINS] = {};
#pragma unroll
  for (int r = 0; r < SLOTS; r++)
    sums[r % CHAINS] = add_product(sums[r % CHAINS], conj(u[r]), column[r]);
#pragma unroll
  for (int chain = 1; chain < CHAINS; chain++) sums[0] = sums[0] + sums[chain];
  return sum_of_lanes(sums[0]);
}

LM_INLINE void subtract(Column &column, const Column &u, T factor) {
#pragma unroll
  for (int r = 0; r < SLOTS; r++) column[r] = sub_product(column[r], u[r], factor);
}

// A warp's columns from row `top` on. It slides with the diagonal, which so stays in slot 0.
struct Window {
  T *first;
  int m, columns, top;
  bool starts_empty; // what is stored is not read
  Column held[OWN];

  // Calls visit(element, stored, exists) for this lane's elements in the first COUNT slots.
  template <int COUNT, class Visit> __device__ __forceinline__ void each(Visit visit) {
#pragma unroll
    for (int c = 0; c < OWN; c++) {
      T *column = opaque(first + (c * m + top + lane()));
      int rows = c < columns ? m - top - lane() : 0;
#pragma unroll
      for (int r = 0; r < COUNT; r++) visit(held[c][r], column + r * WARP, r * WARP < rows);
    }
  }

  template <int COUNT> __device__ __forceinline__ void load() {
    each<COUNT>([&](T &element, T *stored, bool exists) {
      element = T{};
      if (exists && !starts_empty) element = *stored;
    });
  }

  template <int COUNT> __device__ __forceinline__ void store() {
    each<COUNT>([](T &element, T *stored, bool exists) {
      if (exists) *stored = element;
    });
  }

  __device__ __forceinline__ void slide_to(int k) {
    if (k >= top + WARP) {
      store<1>();
      top += WARP;
#pragma unroll
      for (Column &column : held)
#pragma unroll
        for (int r = 0; r < SLOTS; r++) column[r] = r + 1 < SLOTS ? column[r + 1] : T{};
    } else if (k < top) {
#pragma unroll
      for (Column &column : held)
#pragma unroll
        for (int r = SLOTS - 1; r > 0; r--) column[r] = column[r - 1];
      top -= WARP;
      load<1>();
    }
  }

  __device__ __forceinline__ void reflect(const Staged &staged) {
    Column u;
    T factors[OWN];
#pragma unroll
    for (int r = 0; r < SLOTS; r++) u[r] = staged.u[r][lane()];
#pragma unroll
    for (int c = 0; c < OWN; c++) factors[c] = staged.weight * dot(u, held[c]);
#pragma unroll
    for (int c = 0; c < OWN; c++) subtract(held[c], u, factors[c]);
  }
};

struct Wave {
  Staged *staged; // one for each warp
  const T *factors;
  T *taus;
  unsigned *signals; // one for each OWN reflectors
  int m, steps, warp;

  __device__ __forceinline__ void stage(int k, bool adjoint) const {
    int row = (k & -WARP) + lane();
    const T *column = opaque(factors + (k * m + row));
    T head = taus[2 * k], weight = taus[2 * k + 1];
    Column u;
#pragma unroll
    for (int r = 0; r < SLOTS; r++) u[r] = r * WARP < m - row ? column[r * WARP] : T{};
    if (row <= k) u[0] = row == k ? head : T{};
#pragma unroll
    for (int r = 0; r < SLOTS; r++) staged[warp].u[r][lane()] = u[r];
    if (lane() == 0) staged[warp].weight = adjoint ? conj(weight) : weight;
  }

  // Waits for reflector k, and counts how many of k, k + stride, ... are there.
  __device__ __forceinline__ int await(int k, int stride) const {
    int own = k + lane() * stride;
    for (;;) {
      bool there = own >= 0 && own < steps && is_signalled(signals + own / OWN);
      int count = __clz(__brev(~__ballot_sync(ALL_LANES, there)));
      __syncwarp();
      if (count > 0) return count;
    }
  }

  // Applies Q^H or Q, for the product Q of the reflectors before `end`. Each warp fetches one of
  // every WARPS.
  __device__ __forceinline__ void apply(Window &window, int end, bool adjoint) const {
    int rounds = (end + WARPS - 1) / WARPS, known = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
      int k = (adjoint ? round : rounds - 1 - round) * WARPS, count = min(end - k, WARPS);
      window.slide_to(k);
      if (warp < count) {
        if (known == 0) known = await(k + warp, adjoint ? WARPS : -WARPS);
        stage(k + warp, adjoint);
        known--;
      }
      __syncthreads();
#pragma unroll 1
      for (int done = 0; done < (window.columns > 0 ? count : 0); done++)
        window.reflect(staged[adjoint ? done : count - 1 - done]);
      __syncthreads();
    }
  }

  // A barrier for the warps from `first` on. The earlier ones are busy storing their columns.
  LM_INLINE void meet(int first) {
    asm volatile("bar.sync 1, %0;" ::"r"((WARPS - first) * WARP) : "memory");
  }

  // Makes reflector k of column c, and applies it to the warp's later columns. Their products with
  // it are summed beside its squares, which halves the chain from one column to the next.
  __device__ __forceinline__ void make_reflector(Window &window, int c, int k) const {
    Column u;
    T sums[OWN], tops[OWN];
    Staged &out = staged[k % 2];
    int head_lane = k % WARP;
#pragma unroll
    for (int r = 0; r < SLOTS; r++) u[r] = r > 0 || lane() > head_lane ? window.held[c][r] : T{};
#pragma unroll
    for (int r = 1; r < SLOTS; r++) out.u[r][lane()] = u[r];
#pragma unroll
    for (int j = c; j < OWN; j++) {
      tops[j] = from_lane(window.held[j][0], head_lane);
      sums[j] = dot(u, window.held[j]);
    }
    Reflector reflector(tops[c], real(sums[c]));
    if (lane() == head_lane) {
      u[0] = taus[2 * k] = reflector.head;
      taus[2 * k + 1] = reflector.weight;
      out.weight = conj(reflector.weight);
      window.held[c][0] = Element<T>::make(reflector.diagonal);
    }
    out.u[0][lane()] = u[0];
    meet(warp);
#pragma unroll
    for (int j = c + 1; j < OWN; j++)
      subtract(window.held[j], u,
               conj(reflector.weight) * add_product(sums[j], conj(reflector.head), tops[j]));
  }

  // The panel starts at column `first`.
  __device__ __forceinline__ void factor(Window &window, int first) const {
    int own = first + warp * OWN;
    window.slide_to(first);
#pragma unroll 1
    for (int k = first; k < min(own, steps); k++) {
      meet((k - first) / OWN);
      if (window.columns > 0) window.reflect(staged[k % 2]);
    }
#pragma unroll
    for (int c = 0; c < OWN; c++)
      if (own + c < steps) make_reflector(window, c, own + c);
  }
};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    qr_wave(const __grid_constant__ lm_qr_wave_arguments arguments) {
  extern __shared__ __align__(16) char pool[];
  const lm_qr_systems &on = arguments.on;
  // All members' first panels come first, so that in a long batch no block waits.
  unsigned ticket = draw_ticket(arguments.tickets);
  int64_t member = ticket % unsigned(on.count), panel = ticket / unsigned(on.count);
  bool of_a = panel < arguments.panels_of_a;
  int64_t first = (of_a ? panel : panel - arguments.panels_of_a) * PANEL;
  int m = on.m, steps = lm_min(on.m, on.n), warp = from_lane(int(threadIdx.x / WARP), 0);
  int64_t width = of_a ? on.n : on.columns, own = first + warp * OWN;
  bool forms_q = !of_a && on.step == LM_QR_STEP_FORM_Q;
  bool adjoint = of_a || on.step == LM_QR_STEP_LEAST_SQUARES;
  int end = lm_min(steps, of_a ? first : forms_q ? first + PANEL : steps);
  Wave wave = {reinterpret_cast<Staged *>(pool),
               opaque(static_cast<T *>(on.factors) + member * m * on.n),
               opaque(static_cast<T *>(on.taus) + member * 2 * steps),
               arguments.tickets + 1 + member * steps,
               m,
               steps,
               warp};
  Window window = {
      opaque(static_cast<T *>(of_a ? on.factors : on.sides) + (member * width + own) * m), m,
      int(lm_min(width - own, OWN)), adjoint ? 0 : (end - 1) / WARP * WARP, forms_q};
  window.load<SLOTS>();
#pragma unroll
  for (int c = 0; c < OWN; c++)
    if (forms_q && lane() == int(own) % WARP + c) window.held[c][0] = Element<T>::make(1);
  wave.apply(window, end, adjoint);
  if (of_a && first < steps) wave.factor(window, first);
  window.store<SLOTS>();
  __syncwarp();
  if (of_a && own < steps && lane() == 0) signal(wave.signals + own / OWN);
}
