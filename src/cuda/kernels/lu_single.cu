// Solves packed small members with one right-hand side each.
//
// A warp takes MEMBERS members, and a group of LANES holds one, lane g its rows g, g + LANES and so
// on. Once the members are in registers, their shared memory passes rows, and then the solutions.
//
// lu_single.c defines T, N and these:
//   BY_COLUMNS                  the matrices are column-major
//   LANES, STAGE, THREADS       the geometry
//   BULK                        the copy engine of sm_90 does the loads
//   HURRIES                     a step spends a few more shuffles to wait less for them
//   A_PAD, *_AT, TEAM_BYTES     a warp's shared memory
#include "cuda/kernels/lu_single_careful.cuh"
#include "cuda/kernels/lu_single_quick.cuh"

// Reads neighbouring elements in the widest accesses that their count allows.
template <int COUNT> LM_INLINE void read_run(const T *source, T *values) {
  constexpr int WIDTH = COUNT % PIECE == 0 ? PIECE : COUNT % 2 == 0 ? 2 : 1;
#pragma unroll
  for (int first = 0; first < COUNT; first += WIDTH) {
    auto pack = load_pack(reinterpret_cast<const Pack<T, WIDTH> *>(source + first));
#pragma unroll
    for (int j = 0; j < WIDTH; j++) values[first + j] = pack.at[j];
  }
}

LM_INLINE void read_whole_member(const Inputs &inputs, Equation (&rows)[ROWS]) {
  T a[N * N], b[N];
  read_run<N * N>(inputs.a.own(), a);
  read_run<N>(inputs.b.own(), b);
#pragma unroll
  for (int i = 0; i < ROWS; i++) {
#pragma unroll
    for (int j = 0; j < N; j++) rows[i][j] = a[place_in_matrix(i, j)];
    rows[i][N] = b[i];
  }
}

// A slot with no row is a hole from the start.
LM_INLINE void read_own_rows(const Inputs &inputs, Equation (&rows)[ROWS]) {
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++) {
#pragma unroll
    for (T &element : rows[slot]) element = {};
    if (!owns_row(slot)) continue;
    const T *row = inputs.a.own() + place_in_matrix(own_row(slot), 0);
    if constexpr (BY_COLUMNS) {
#pragma unroll
      for (int j = 0; j < N; j++) rows[slot][j] = row[j * N];
    } else {
      read_run<N>(row, rows[slot]);
    }
    rows[slot][N] = inputs.b.own()[own_row(slot)];
  }
}

// Loads the members anew, and replaces a solution that is not `trusted`. Returns the verdict.
LM_INLINE int solve_again(const Inputs &inputs, bool trusted, T (&x)[ROWS]) {
  inputs.load_by_elements();
  int verdict = CarefulSolver{inputs.a.own(), inputs.b.own()}.solve();
  if (trusted) return LM_VERDICT_FINE;
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++)
    if (owns_row(slot))
      x[slot] = verdict == LM_VERDICT_FINE ? T(inputs.b.own()[own_row(slot)])
                                           : Element<T>::make(NAN, NAN);
  return verdict;
}

LM_INLINE void store(const Inputs &inputs, const T (&x)[ROWS]) {
  Vectors staged{{inputs.a.elements}};
  __syncwarp();
#pragma unroll
  for (int slot = 0; slot < ROWS; slot++)
    if (owns_row(slot)) staged.own()[own_row(slot)] = x[slot];
  __syncwarp();
  T *global = reinterpret_cast<T *>(inputs.on.x.data) + inputs.first * N;
  if (inputs.count() == MEMBERS)
    staged.store_packed(global);
  else
    store_end(staged, global, inputs.count());
}

LM_INLINE void solve(const Inputs &inputs) {
  const lm_lu_operands &on = inputs.on;
  QuickSolver solver(reinterpret_cast<Piece *>(inputs.a.elements));
  inputs.load();
  if constexpr (LANES == 1)
    read_whole_member(inputs, solver.a);
  else
    read_own_rows(inputs, solver.a);
  solver.eliminate();
  T x[ROWS];
  bool trusted = solver.substitute(x);
  int64_t member = inputs.first + own_member();
  bool speaks = own_lane() == 0 && member < on.shape.count;
  int verdict = LM_VERDICT_FINE;
  if (__builtin_expect(team_any(!trusted), 0)) {
    verdict = solve_again(inputs, trusted, x);
    if (speaks) report(on, LM_LU_SOLVE, member, verdict);
  }
  store(inputs, x);
  if (speaks && on.info.data)
    reinterpret_cast<int *>(on.info.data)[member * on.info.strides[0]] = code_of(verdict);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    lu_single(const __grid_constant__ lm_lu_arguments arguments) {
  extern __shared__ __align__(128) char shared[];
  // The shuffle tells the compiler that a warp agrees on its team, and so stays together.
  int team = THREADS == WARP ? 0 : from_lane(int(threadIdx.x / WARP), 0);
  int64_t first = (int64_t(blockIdx.x) * (THREADS / WARP) + team) * MEMBERS;
  if (first < arguments.on.shape.count) solve({arguments.on, first, shared + team * TEAM_BYTES});
}
