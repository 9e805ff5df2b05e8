// Singular values of medium square matrices G V^H, by Jacobi rotations of the columns of both G and
// the unitary V. The host defines T, MOST_THREADS, LANES (a power of two up to a warp) and
// SLOTS, the packs of a column that a lane holds in registers, or 0 if columns are too long.
//
// A panel is a few columns. A task brings two panels to shared memory and rotates each column of
// one against each of the other. A group of lanes takes a pair of G's columns, and a group in the
// second half of the block does the same to V a round later. The tasks of a step have all the
// panels between them, and in the steps of a sweep each panel meets each other.
//
// A member has as many blocks as a step has tasks. They draw its tasks in order and wait only for
// earlier steps, so those that are running can do all the work, and with the same result.
#include "cuda/kernels/async_load.cuh"
#include "cuda/kernels/signal.cuh"
#include "cuda/kernels/svd_block_pair.cuh"

constexpr int MOST_SWEEPS = 300; // at n = 256, members take up to 10
// A singular value below this is given as zero.
constexpr Real LEAST_VALUE = LARGEST * EPS * EPS;
// A negligible column gets random elements up to this, which the rotations make into a vector that
// U lacks.
constexpr Real NOISE = LEAST_VALUE / 256;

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

// A block's two panels, which follow each other in `held`.
struct Task {
  const lm_svd_block_arguments &arguments;
  Elements *held;
  int64_t member;
  int step;
  int2 panels;
  const lm_svd_panels &cut = arguments.cut;
  int panel_packs = cut.width * cut.packs, g_threads = arguments.u ? blockDim.x / 2 : blockDim.x;
  bool has_v = threadIdx.x >= g_threads;
  int group = (threadIdx.x - has_v * g_threads) / unsigned(LANES);
  // Lanes that fill up a warp join its shuffles, with columns of no length.
  bool is_spare = group >= cut.width;

  template <class E> __device__ E *of_member(const void *all, int size) const {
    return static_cast<E *>(const_cast<void *>(all)) + member * size;
  }
  __device__ Elements *home(int panel) const {
    return of_member<Elements>(arguments.panels, 2 * cut.pairs * panel_packs) + panel * panel_packs;
  }
  __device__ Elements *column_at(int place) const { return held + place * cut.packs; }
  __device__ Real &square_of(Elements *column) const {
    return *reinterpret_cast<Real *>(column + cut.packs - 1);
  }

  // Calls visit(column's number, column) in whole warps. A spare group gets padding's number.
  template <class Visit> __device__ void each_column(Visit visit) const {
#pragma unroll 1
    for (int side = has_v; side < 2; side += arguments.u ? 2 : 1)
      visit(is_spare ? cut.columns : (side ? panels.y : panels.x) * cut.width + group,
            column_at(is_spare ? 0 : side * cut.width + group));
  }

  __device__ void start() const {
    int n = cut.columns;
    const T *a = of_member<T>(arguments.a, n * n), *q = of_member<T>(arguments.vh, n * n);
    each_column([&](int number, Elements *column) {
      int length = is_spare ? 0 : cut.packs * PACKED;
      unsigned rows = number < n ? n : 0, v_rows = arguments.u ? rows : 0;
      T *all = column->at;
#pragma unroll 4
      for (int i = group_lane(); i < length; i += LANES) {
        unsigned of_v = i - cut.g_packs * PACKED;
        all[i] = i < rows        ? scale(a[number * n + i], LARGEST)
                 : of_v < v_rows ? conj(q[number * n + of_v])
                                 : T{};
      }
    });
    measure(false);
  }

  __device__ void load() const {
    const Elements *left = home(panels.x), *right = home(panels.y);
#pragma unroll 2
    for (int i = threadIdx.x; i < panel_packs; i += blockDim.x)
      start_load<16>(held + i, left + i), start_load<16>(held + panel_packs + i, right + i);
    await_loads();
  }

  __device__ void store() const {
    Elements *left = home(panels.x), *right = home(panels.y);
#pragma unroll 2
    for (int i = threadIdx.x; i < panel_packs; i += blockDim.x) {
      Elements x = load_pack(held + i), y = load_pack(held + panel_packs + i);
      left[i] = x, right[i] = y;
    }
  }

  // Sums the squared norms anew, since their updates lose digits. With `fills`, returns whether it
  // has put noise in a column.
  __device__ bool measure(bool fills) const {
    bool filled = false;
    each_column([&](int number, Elements *column) {
      T *g = column->at;
      int rows = number < cut.columns ? cut.columns : 0;
      Real square = 0;
#pragma unroll 4
      for (int i = group_lane(); i < rows; i += LANES) square += squared(g[i]);
      square = sum_of_lanes<LANES>(square);
      __syncwarp();
      if (fills && rows > 0 && square <= NEGLIGIBLE) {
#pragma unroll 1
        for (int i = group_lane(); i < rows; i += LANES) g[i] = noise_at(i, number, step);
        square = NOISE * NOISE * rows / 2, filled = true; // near enough until the next sum
      }
      if (rows > 0 && group_lane() == 0) square_of(column) = square;
    });
    return filled;
  }

  // Puts each column at the place that its norm has among all the member's.
  __device__ void finish() const {
    int n = cut.columns;
    each_column([&](int number, Elements *column) {
      Real square = square_of(column);
      int place = 0;
#pragma unroll 4
      for (int j = group_lane(); j < n; j += LANES) {
        Real other = __ldcg(&square_of(home(0) + j * cut.packs));
        place += other == square ? j < number : other > square;
      }
      place = sum_of_lanes<LANES>(place);
      if (number >= n) return;
      Real norm = sqrt(square), unit = square > NEGLIGIBLE ? 1 / norm : 0;
      if (group_lane() == 0)
        of_member<Real>(arguments.values, n)[place] = norm < LEAST_VALUE ? 0 : norm / LARGEST;
      if (!arguments.u) return;
      const T *g = column->at, *v = column[cut.g_packs].at;
      T *u = of_member<T>(arguments.u, n * n) + place * n, *vh = of_member<T>(arguments.vh, n * n);
      for (int i = group_lane(); i < n; i += LANES)
        u[i] = scale(g[i], unit), vh[i * n + place] = conj(v[i]);
    });
  }
};

// A group's part in the rounds of a task. Columns go by the shared addresses of their squared
// norms.
struct Player {
  const Task &task;
  unsigned passed; // where G's group leaves rotations for V's, in even and odd turns
  int width = kept(task.cut.width), group = task.group, has_v = kept(int(task.has_v));
  unsigned stride = kept(task.cut.packs * unsigned(sizeof(Elements)));
  unsigned first = kept(unsigned(__cvta_generic_to_shared(&task.square_of(task.held))));
  int skipped = has_v * task.cut.g_packs + group_lane();
  int to_part = kept((skipped + 1 - task.cut.packs) * int(sizeof(Elements)));
  int packs = kept(task.is_spare ? 0 : (has_v ? task.cut.packs - 1 : task.cut.g_packs) - skipped);
  Real tolerance = tolerance_for(task.cut.g_packs);
  int unsettled = 0;

  __device__ __forceinline__ Elements *part_of(unsigned column) const {
    return in_shared<Elements>(column + to_part);
  }

  // `own` has this group's part of the column `left`.
  template <class Column>
  __device__ __forceinline__ void play(Column &own, unsigned left, unsigned right, int round) {
    Rotation by = {}, *slot = in_shared<Rotation>(passed) + (round & 1);
    bool plays = own.packs > 0;
    own.meet(part_of(right));
    if (has_v) {
      if (plays) by = *slot;
    } else {
      Real &left_place = *in_shared<Real>(left), &right_place = *in_shared<Real>(right);
      Real left_square = plays ? left_place : 0, right_square = plays ? right_place : 0;
      T between = sum_of_lanes<LANES>(own.product_share());
      __syncwarp();
      by = rotation_for(left_square, right_square, between, tolerance, unsettled);
      if (plays && group_lane() == 0)
        left_place = left_square, right_place = right_square, *slot = by;
    }
    if (!is_zero(by.sine)) own.rotate(by);
  }

  // Calls visit(round) for each, with V's groups a round behind.
  template <class Visit> __device__ __forceinline__ void each_round(int rounds, Visit visit) const {
#pragma unroll 1
    for (int turn = 0; turn <= rounds; turn++) {
      if (unsigned(turn - has_v) < unsigned(rounds)) visit(turn - has_v);
      __syncthreads();
    }
  }

  // If the width is odd, pair 0 of each panel has a player too few, and the last group rests.
  __device__ __forceinline__ void rotate_within() {
    int half = width / 2, pairs = kept(width - half), side = group >= half;
    int pair = kept(group - side * half + width % 2), length = kept(group < 2 * half ? packs : 0);
    unsigned panel = kept(first + side * width * stride);
    each_round(2 * pairs - 1, [&](int round) {
      int2 places = match(pairs, round, pair);
      unsigned left = panel + places.x * stride;
      auto own = take_column(part_of(left), length);
      play(own, left, panel + places.y * stride, round);
      own.put_back();
    });
  }

  __device__ __forceinline__ void rotate_across() {
    unsigned left = kept(first + group * stride), panel = kept(width * stride);
    unsigned right = left + panel, end = kept(first + 2 * panel);
    auto own = take_column(part_of(left), packs);
    each_round(width, [&](int round) {
      play(own, left, right, round);
      right += stride;
      if (right == end) right -= panel;
    });
    own.put_back();
    __syncthreads();
  }
};

// The first step of a sweep also has the pairs within each panel. Returns whether this group has
// made a rotation of any weight.
LM_INLINE bool rotate(const Task &task, bool is_first) {
  __shared__ Rotation passed[LM_SVD_BLOCK_WIDEST][2];
  Player player = {task, kept(unsigned(__cvta_generic_to_shared(passed)) +
                              task.group * unsigned(sizeof *passed))};
  if (is_first) player.rotate_within();
  player.rotate_across();
  return player.unsettled;
}

// The step after a sweep's worth of quiet ones writes the results, and the next sends blocks home.
// A task may see `quiet_from` raised by another of its own step, but then neither is in those
// steps.
extern "C" __global__ void __launch_bounds__(MOST_THREADS)
    svd_block(const __grid_constant__ lm_svd_block_arguments arguments) {
  extern __shared__ uint4 shared[];
  __shared__ int ticket;
  int pairs = arguments.cut.pairs, member = blockIdx.x / pairs, sweep = 2 * pairs - 1;
  lm_svd_progress *progress = arguments.progress + member;
  bool completes = arguments.completes && arguments.exponents[member] != Exponent<Real>::MASK;
  bool leads = threadIdx.x == 0;
  for (int drawn = leads ? atomicAdd(&progress->drawn, 1) : 0;;) {
    if (leads) ticket = drawn, wait_until(&progress->done, drawn - drawn % pairs);
    __syncthreads();
    int step = ticket / pairs, settled = __ldcg(&progress->quiet_from) + sweep;
    Task task = {arguments, reinterpret_cast<Elements *>(shared), member, step,
                 match(pairs, step % sweep, ticket % pairs)};
    step == 0 ? task.start() : task.load();
    int last = min(settled, MOST_SWEEPS * sweep);
    if (step > last) return;
    __syncthreads();
    bool unsettled = step < last && rotate(task, step % sweep == 0);
    if (leads) drawn = atomicAdd(&progress->drawn, 1);
    if (step < last) {
      unsettled = __syncthreads_or(task.measure(completes) || unsettled);
      if (unsettled && leads) atomicMax(&progress->quiet_from, step + 1);
      task.store();
    } else {
      task.finish();
      if (leads && last < settled) arguments.codes[member] = 1;
    }
    __syncthreads();
    if (leads) count_one(&progress->done);
  }
}
