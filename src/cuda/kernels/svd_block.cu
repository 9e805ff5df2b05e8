// Singular values of medium matrices, by Jacobi rotations of the columns of G = A V and of V, which
// starts as the identity. The host defines T and LANES, a power of two up to a warp.
//
// A column of G and that of V lie end to end, and a panel is a few such columns. A task brings two
// panels to shared memory and rotates each column of one against each of the other; a group of
// lanes takes a pair of columns. The tasks of a step have all the panels between them, and in the
// steps of a sweep each panel meets each other. A member's blocks draw its tasks in order and wait
// only for earlier steps, so any number of them can do the work, and with the same result.
#include "cuda/kernels/power_scale.cuh"
#include "cuda/kernels/warp_sum.cuh"
#include "cuda/svd_block_arguments.h"

using Real = Element<T>::Real;

constexpr int PACKED = LM_SVD_BLOCK_PACK_BYTES / sizeof(T);
using Elements = Pack<T, PACKED>;

constexpr int MOST_SWEEPS = 300; // at n = 256, random members take 11 and steeply graded rows 80
constexpr Real EPS = sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52;
// A's largest element goes from about 1 to this, so that squares of far smaller ones are in range.
constexpr Real LARGEST = 0x1p40;
// A singular value below this is given as zero.
constexpr Real LEAST_VALUE = LARGEST * EPS * EPS;
// A column with a squared norm below this is not rotated. If U is wanted, it gets random elements
// up to NOISE, and the rotations make those into a vector that U lacks.
constexpr Real NEGLIGIBLE = (LEAST_VALUE * EPS) * (LEAST_VALUE * EPS), NOISE = LEAST_VALUE / 256;

// --- A pair of columns ---

// Their squared norms, and their inner product.
struct Gram {
  Real left, right;
  T between;
};

LM_INLINE Gram operator+(Gram a, Gram b) {
  return {a.left + b.left, a.right + b.right, a.between + b.between};
}

LM_INLINE int group_lane() { return threadIdx.x % unsigned(LANES); }

LM_INLINE void add_to(Gram &sum, const Elements &x, const Elements &y) {
#pragma unroll
  for (int k = 0; k < PACKED; k++)
    sum = {sum.left + squared(x.at[k]), sum.right + squared(y.at[k]),
           add_product(sum.between, conj(x.at[k]), y.at[k])};
}

// In Rutishauser's form, with the tangent of half the angle. A cosine would round to 1 in the many
// slight rotations, and each of them would lengthen the columns.
struct Rotation {
  T sine, tangent;
  bool weighs; // what it does to other pairs is not below rounding

  __device__ __forceinline__ void apply(Elements &x, Elements &y) const {
#pragma unroll
    for (int k = 0; k < PACKED; k++) {
      T a = x.at[k], b = y.at[k];
      x.at[k] = sub_product(a, conj(sine), add_product(b, tangent, a));
      y.at[k] = add_product(b, sine, sub_product(a, conj(tangent), b));
    }
  }
};

// What makes two columns orthogonal, from each lane's share of their products. False if they are.
LM_INLINE bool find_rotation(Gram share, int g_packs, Rotation &by) {
  Gram gram = sum_of_lanes<LANES>(share);
  bool counts = min(gram.left, gram.right) > NEGLIGIBLE;
  if constexpr (sizeof(Real) == 4) {
    Real unit = 0x1p55f * reciprocal(gram.left + gram.right);
    gram = {gram.left * unit, gram.right * unit, scale(gram.between, unit)};
  }
  Real size = gram.left * gram.right, coupling = squared(gram.between);
  // A lane's rounding errors may all fall one way, and no rotation would get below them.
  Real tolerance = max(Real(2), g_packs * (PACKED / Real(8 * LANES))) * EPS;
  if (!counts || coupling <= tolerance * tolerance * size) return false;

  Real gap = (gram.right - gram.left) * Real(0.5), square = fma(gap, gap, coupling);
  Real adjacent = fma(square, rsqrt(square), fabs(gap));
  square = fma(adjacent, adjacent, coupling);
  Real unit = rsqrt(square);
  by.sine = scale(gram.between, copysign(unit, gap));
  by.tangent = scale(gram.between, copysign(reciprocal(fma(square, unit, adjacent)), gap));
  by.weighs = squared(by.sine) > EPS / 4 || coupling > EPS / 4 * size;
  return true;
}

// A column that meets others in turn. `meet` returns whether its rotation weighs.
struct ColumnInPlace {
  Elements *own;
  int g_packs, packs;

  __device__ __forceinline__ bool meet(Elements *other) {
    Gram share = {};
#pragma unroll 2
    for (int i = group_lane(); i < g_packs; i += LANES)
      add_to(share, load_pack(own + i), load_pack(other + i));
    Rotation by;
    if (!find_rotation(share, g_packs, by)) return false;
    int i = group_lane();
#pragma unroll 1
    for (; i + LANES < packs; i += 2 * LANES) {
      Elements x = load_pack(own + i), next_x = load_pack(own + i + LANES);
      Elements y = load_pack(other + i), next_y = load_pack(other + i + LANES);
      by.apply(x, y), by.apply(next_x, next_y);
      own[i] = x, other[i] = y, own[i + LANES] = next_x, other[i + LANES] = next_y;
    }
    if (i < packs) {
      Elements x = load_pack(own + i), y = load_pack(other + i);
      by.apply(x, y);
      own[i] = x, other[i] = y;
    }
    return by.weighs;
  }

  __device__ __forceinline__ void put_back() const {}
};

// The same for one that is short enough for registers, which saves most of the traffic.
struct ColumnHeld {
  Elements *own;
  int g_packs, packs;
  Elements held[SLOTS > 0 ? SLOTS : 1];

  LM_INLINE int pack_in(int slot) { return slot * LANES + group_lane(); }
  __device__ __forceinline__ bool is_used(int slot) const {
    return slot < SLOTS - 1 || pack_in(slot) < packs;
  }

  __device__ __forceinline__ void read(const Elements *column, Elements *slots) const {
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++)
      slots[slot] = is_used(slot) ? load_pack(column + pack_in(slot)) : Elements{};
  }

  __device__ __forceinline__ void write(Elements *column, const Elements *slots) const {
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++)
      if (is_used(slot)) column[pack_in(slot)] = slots[slot];
  }

  __device__ __forceinline__ ColumnHeld(Elements *own, int g_packs, int packs)
      : own(own), g_packs(g_packs), packs(packs) {
    if (g_packs > 0) read(own, held);
  }

  __device__ __forceinline__ bool meet(Elements *other) {
    Elements met[SLOTS > 0 ? SLOTS : 1];
    Gram share = {};
    if (g_packs > 0) {
      read(other, met);
#pragma unroll
      for (int slot = 0; slot < G_SLOTS; slot++)
        if (slot < G_SLOTS - 1 || pack_in(slot) < g_packs) add_to(share, held[slot], met[slot]);
    }
    Rotation by;
    if (!find_rotation(share, g_packs, by)) return false;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) by.apply(held[slot], met[slot]);
    write(other, met);
    return by.weighs;
  }

  __device__ __forceinline__ void put_back() const {
    if (g_packs > 0) write(own, held);
  }
};

LM_INLINE auto take_column(Elements *own, int g_packs, int packs) {
  if constexpr (SLOTS > 0)
    return ColumnHeld(own, g_packs, packs);
  else
    return ColumnInPlace{own, g_packs, packs};
}

// --- A task ---

// Who meets whom in a round of a tournament of 2 `pairs` players.
LM_INLINE int2 match(int pairs, int round, int pair) {
  int ring = 2 * pairs - 1, up = round + pair, down = round - pair;
  up -= up >= ring ? ring : 0;
  down = pair == 0 ? ring : down < 0 ? down + ring : down;
  return {min(up, down), max(up, down)};
}

LM_INLINE T noise_at(int row, int column, int step) {
  uint64_t hash = (uint64_t(step) << 40 | uint64_t(column) << 20 | row) + 1;
#pragma unroll
  for (int turn = 0; turn < 3; turn++) hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ull;
  return scale(Element<T>::make(int(hash >> 32), int(hash >> 8)), NOISE * Real(0x1p-31));
}

// A block's two panels, which follow each other in `held`. Outside the rounds, group g has column g
// of each.
struct Task {
  const lm_svd_block_arguments &arguments;
  Elements *held;
  int64_t member;
  int step;
  int2 panels;
  const lm_svd_panels &cut = arguments.cut;
  int group = threadIdx.x / unsigned(LANES), panel_packs = cut.width * cut.packs;
  // Lanes that fill up the last warp join its shuffles, with columns of no length.
  bool is_spare = group >= cut.width;
  int g_packs = is_spare ? 0 : cut.g_packs;

  template <class E> __device__ E *of_member(const void *all, int size) const {
    return static_cast<E *>(const_cast<void *>(all)) + member * size;
  }
  __device__ Elements *home(int panel) const {
    return of_member<Elements>(arguments.panels, 2 * cut.pairs * panel_packs) + panel * panel_packs;
  }
  __device__ Real *squares() const { return of_member<Real>(arguments.squares, cut.columns); }
  __device__ Elements *column_at(int place) const { return held + place * cut.packs; }

  // Calls visit(column's number, its G, its V) in whole warps. A spare group gets padding's number.
  template <class Visit> __device__ void each_column(Visit visit) const {
#pragma unroll 1
    for (int side = 0; side < 2; side++) {
      T *g = column_at(is_spare ? 0 : side * cut.width + group)->at;
      visit(is_spare ? cut.columns : (side ? panels.y : panels.x) * cut.width + group, g,
            g + cut.g_packs * PACKED);
    }
  }

  __device__ void start() const {
    const T *a = of_member<T>(arguments.a, cut.rows * cut.columns);
    each_column([&](int column, T *g, T *v) {
      if (is_spare) return;
      bool exists = column < cut.columns;
#pragma unroll 4
      for (int i = group_lane(); i < cut.g_packs * PACKED; i += LANES)
        g[i] = exists && i < cut.rows ? scale(a[column * cut.rows + i], LARGEST) : T{};
      for (int i = group_lane(); i < (cut.packs - cut.g_packs) * PACKED; i += LANES)
        v[i] = Element<T>::make(i == column);
    });
  }

  __device__ void load() const {
    auto *left = reinterpret_cast<uint4 *>(home(panels.x)), *to = reinterpret_cast<uint4 *>(held);
    auto *right = reinterpret_cast<uint4 *>(home(panels.y));
#pragma unroll 4
    for (int i = threadIdx.x; i < panel_packs; i += blockDim.x)
      to[i] = __ldcg(left + i), to[panel_packs + i] = __ldcg(right + i);
  }

  __device__ void store() const {
    Elements *left = home(panels.x), *right = home(panels.y);
#pragma unroll 4
    for (int i = threadIdx.x; i < panel_packs; i += blockDim.x)
      left[i] = load_pack(held + i), right[i] = load_pack(held + panel_packs + i);
  }

  // These two return whether a rotation of this group's weighs. If the width is odd, pair 0 of each
  // panel has a player too few, and the last group rests.
  __device__ bool rotate_within() const {
    int width = cut.width, half = width / 2, pairs = width - half, side = group >= half;
    bool unsettled = false, rests = group >= 2 * half;
#pragma unroll 1
    for (int round = 0; round < 2 * pairs - 1; round++) {
      int2 places = match(pairs, round, group - side * half + width % 2);
      auto left = take_column(column_at(side * width + places.x), rests ? 0 : g_packs, cut.packs);
      unsettled |= left.meet(column_at(side * width + places.y));
      left.put_back();
      __syncthreads();
    }
    return unsettled;
  }

  __device__ bool rotate_across() const {
    bool unsettled = false;
    auto left = take_column(column_at(group), g_packs, cut.packs);
#pragma unroll 1
    for (int round = 0; round < cut.width; round++) {
      int place = group + round;
      unsettled |= left.meet(column_at(place < cut.width ? place + cut.width : place));
      __syncthreads();
    }
    left.put_back();
    return unsettled;
  }

  // Notes the columns' squared norms. Returns whether it has put noise in one of them.
  __device__ bool measure(bool completes) const {
    bool filled = false;
    each_column([&](int column, T *g, T *) {
      Real square = 0;
      for (int i = group_lane(); i < g_packs * PACKED; i += LANES) square += squared(g[i]);
      square = sum_of_lanes<LANES>(square);
      if (column >= cut.columns) return;
      if (group_lane() == 0) squares()[column] = square;
      if (!completes || square > NEGLIGIBLE) return;
      for (int i = group_lane(); i < cut.rows; i += LANES) g[i] = noise_at(i, column, step);
      filled = true;
    });
    return filled;
  }

  // Puts each column at the place that its norm has among all the member's.
  __device__ void finish() const {
    int m = cut.rows, n = cut.columns;
    each_column([&](int column, T *g, T *v) {
      Real square = __ldcg(squares() + min(column, n - 1));
      int place = 0;
#pragma unroll 4
      for (int j = group_lane(); j < n; j += LANES) {
        Real other = __ldcg(squares() + j);
        place += other == square ? j < column : other > square;
      }
      place = sum_of_lanes<LANES>(place);
      if (column >= n) return;
      Real norm = sqrt(square), unit = square > NEGLIGIBLE ? 1 / norm : 0;
      if (group_lane() == 0)
        of_member<Real>(arguments.values, n)[place] = norm < LEAST_VALUE ? 0 : norm / LARGEST;
      if (!arguments.u) return;
      T *u = of_member<T>(arguments.u, m * n) + place * m, *vh = of_member<T>(arguments.vh, n * n);
      for (int i = group_lane(); i < m; i += LANES) u[i] = scale(g[i], unit);
      for (int i = group_lane(); i < n; i += LANES) vh[i * n + place] = conj(v[i]);
    });
  }
};

// --- A member ---

struct Turn {
  int ticket, quiet_from;
};

// For one thread. It returns when the steps before that of the ticket are done.
LM_INLINE Turn draw(lm_svd_progress *progress, int pairs) {
  volatile lm_svd_progress *seen = progress;
  int ticket = atomicAdd(&progress->drawn, 1), earlier = ticket - ticket % pairs;
  while (seen->done < earlier) continue;
  __threadfence();
  return {ticket, seen->quiet_from};
}

// The step after a sweep's worth of quiet ones writes the results, and the next sends blocks home.
// A task may see `quiet_from` raised by another of its own step, but then neither is in that step.
extern "C" __global__ void __launch_bounds__(MOST_THREADS)
    svd_block(const __grid_constant__ lm_svd_block_arguments arguments) {
  extern __shared__ uint4 shared[];
  __shared__ Turn turn;
  int member = blockIdx.x / arguments.team, pairs = arguments.cut.pairs, sweep = 2 * pairs - 1;
  lm_svd_progress *progress = arguments.progress + member;
  bool completes = arguments.completes && arguments.exponents[member] != Exponent<Real>::MASK;
  for (;;) {
    if (threadIdx.x == 0) turn = draw(progress, pairs);
    __syncthreads();
    int step = turn.ticket / pairs, settled = turn.quiet_from + sweep;
    int last = min(settled, MOST_SWEEPS * sweep);
    if (step > last) return;
    Task task = {arguments, reinterpret_cast<Elements *>(shared), member, step,
                 match(pairs, step % sweep, turn.ticket % pairs)};
    step == 0 ? task.start() : task.load();
    __syncthreads();
    if (step == last) {
      task.finish();
      if (threadIdx.x == 0) arguments.codes[member] = last < settled;
    } else {
      bool unsettled = step % sweep == 0 && task.rotate_within();
      unsettled |= task.rotate_across();
      __syncwarp();
      unsettled = __syncthreads_or(task.measure(completes) || unsettled);
      if (unsettled && threadIdx.x == 0) atomicMax(&progress->quiet_from, step + 1);
      task.store();
    }
    __syncthreads();
    if (threadIdx.x == 0) __threadfence(), atomicAdd(&progress->done, 1);
  }
}
