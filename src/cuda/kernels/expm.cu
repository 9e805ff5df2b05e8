// Exponentials of members that fit a block, with each read from memory once; core/commands/expm.h
// has the method.
//
// Every matrix is dealt over a mesh of lanes (mesh.cuh). A and its square stay in registers. The
// factors of a product are in shared memory, and each lane sums its own slots of the result.
//
// expm.c defines T, N, the mesh, MATRIX_STAGE, RIGHT_AT, BUFFERS_AT and TEAM_BYTES.
#include "core/commands/expm.h"
#include "cuda/kernels/divisor.cuh"
#include "cuda/kernels/stage.cuh"

using Real = Element<T>::Real;
using Staged = Stage<MATRIX_STAGE>;
constexpr bool SINGLE = sizeof(Real) == 4;
constexpr int DOWN = ROW_SLOTS<N>, ACROSS = COLUMN_SLOTS<N>, BLOCKS = LM_EXPM_BLOCKS(SINGLE);
__constant__ Real COEFFICIENTS[] = {LM_EXPM_COEFFICIENTS};

// A lane's slots of a matrix. Those beyond its edges are no larger than the others.
struct Matrix {
  T at[DOWN][ACROSS];

  template <class Values> __device__ __forceinline__ void set(Values value_at) {
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
#pragma unroll
      for (int j = 0; j < ACROSS; j++) at[i][j] = value_at(i, j);
    }
  }

  __device__ __forceinline__ void shrink(int halvings) {
    Real factor = lm_expm_shrinkage(halvings);
    set([&](int i, int j) { return scale(at[i][j], factor); });
  }

  // Waits until the team has read what the stage held.
  __device__ __forceinline__ void publish(Staged stage) const {
    team_sync();
    stage.write([&](int i, int j) { return at[i][j]; });
    team_sync();
  }

  LM_INLINE Matrix product(Staged left, Staged right) {
    Matrix sum = {};
#pragma unroll(N <= 8 ? N : 4)
    for (int k = 0; k < N; k++) {
      T row[ACROSS];
#pragma unroll
      for (int j = 0; j < ACROSS; j++)
        row[j] = right.element(k, within(mesh_column(j), ACROSS * COLUMN_LANES));
#pragma unroll
      for (int i = 0; i < DOWN; i++) {
        T factor = left.element(within(mesh_row(i), DOWN * ROW_LANES), k);
#pragma unroll
        for (int j = 0; j < ACROSS; j++) sum.at[i][j] = add_product(sum.at[i][j], factor, row[j]);
      }
    }
    return sum;
  }

  // The largest row sum, or a little less in double precision. It is not finite if a slot is not.
  __device__ __forceinline__ Real norm(Mesh &mesh) const {
    int largest = 0;
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
      Real sum = 0;
#pragma unroll
      for (int j = 0; j < ACROSS; j++)
        if (ACROSS * COLUMN_LANES == N || mesh_column(j) < N) sum += abs1(at[i][j]);
      sum = join_columns(sum, [](Real x, Real y) { return x + y; });
      largest = max(largest, leading_word(sum) & 0x7fffffff);
    }
    largest = mesh.largest(largest);
    return SINGLE ? Real(__int_as_float(largest)) : Real(__hiloint2double(largest, 0));
  }

  __device__ __forceinline__ bool is_all_finite() const {
    bool finite = true;
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
#pragma unroll
      for (int j = 0; j < ACROSS; j++) finite &= is_finite(at[i][j]);
    }
    return finite;
  }

private:
  // Slots beyond the edges repeat the last row or column.
  LM_INLINE int within(int index, int extent) { return extent == N ? index : min(index, N - 1); }
};

// The terms of the polynomial from 3 * block to 3 * block + 2, divided by X^(3 * block).
LM_INLINE Matrix terms(int block, const Matrix &x, const Matrix &square) {
  const Real *c = COEFFICIENTS + 3 * block;
  Matrix sum;
  sum.set([&](int i, int j) {
    return scale(square.at[i][j], c[2]) + scale(x.at[i][j], c[1]) +
           Element<T>::make(mesh_row(i) == mesh_column(j) ? c[0] : 0);
  });
  return sum;
}

// Leaves the polynomial of the member in `left`, where that was, and gives its number of squarings.
LM_INLINE int sum_series(Mesh &mesh, Staged left, Staged right, Matrix &sum) {
  Matrix x;
  left.read(x.at, N);
  int early = lm_expm_early_halvings(x.norm(mesh), SINGLE);
  x.shrink(early);
  x.publish(right);
  Matrix square = Matrix::product(right, right);
  square.publish(left);
  Matrix cube = Matrix::product(left, right);
  Real of_square = square.norm(mesh), of_cube = cube.norm(mesh);
  int late = lm_expm_late_halvings(of_square, of_cube);
  x.shrink(late), square.shrink(2 * late), cube.shrink(3 * late);
  cube.publish(right);
  sum = terms(BLOCKS - 1, x, square);
  sum.set(
      [&](int i, int j) { return sum.at[i][j] + scale(cube.at[i][j], COEFFICIENTS[3 * BLOCKS]); });
  sum.publish(left);
#pragma unroll 1
  for (int block = BLOCKS - 2; block >= 0; block--) {
    sum = Matrix::product(left, right);
    Matrix lower = terms(block, x, square);
    sum.set([&](int i, int j) { return sum.at[i][j] + lower.at[i][j]; });
    sum.publish(left);
  }
  return early + late;
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    expm(const __grid_constant__ lm_expm_operands on) {
  extern __shared__ __align__(16) char shared[];
  Share share{on.shape, shared};
  if (!share.take(TEAM_BYTES)) return;
  Staged left{reinterpret_cast<T *>(share.shared)},
      right{reinterpret_cast<T *>(share.shared + RIGHT_AT)};
  left.start_loading(share, {on.a, N, N});
  finish_loads();

  Mesh mesh;
  mesh.buffers = share.shared + BUFFERS_AT;
  Matrix result;
#pragma unroll 1
  for (int remaining = sum_series(mesh, left, right, result); team_any(remaining > 0);
       remaining--) {
    Matrix square = Matrix::product(left, left);
    if (remaining > 0) result = square;
    result.publish(left);
  }
  left.store(share, {on.x, N, N});

  int code = mesh.least(result.is_all_finite()) ? 0 : LM_INFO_NOT_FINITE;
  team_sync();
  if (!share.writes) return;
  if (group_lane() == 0) announce_code(on, on.shape, share.member, code);
  if (code != 0) fill_with_nan<T>(on.x, on.shape, share.member, N, N, group_lane(), LANES);
}
