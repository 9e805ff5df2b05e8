// The steps around the solvers of spectral_copies.c. The host defines T and STEP.
//
// A solver gets each member scaled to about 1, and zeros in place of one that is not finite, on
// which it might iterate for long. The same number of blocks takes each member of a chunk.
#include "cuda/kernels/outcome.cuh"
#include "cuda/kernels/power_scale.cuh"
#include "cuda/kernels/warp_sum.cuh"
#include "cuda/spectral_arguments.h"

struct Member {
  const lm_spectral_step_arguments &arguments;
  const lm_spectral_operands &on = arguments.on;
  unsigned blocks = gridDim.x / unsigned(arguments.count), index = blockIdx.x / blocks;
  int64_t thread = int64_t(blockIdx.x % blocks) * LM_SPECTRAL_STEP_THREADS + threadIdx.x;

  template <class E> __device__ E *operand(const lm_batch &batch) const {
    return address_of<E>(batch, on.shape, arguments.first + index);
  }

  template <class E> __device__ E *scratch(void *chunk, int64_t rows) const {
    return static_cast<E *>(chunk) + index * rows * on.columns;
  }

  // Calls visit(row, column) for this thread's share of a matrix. Neighbouring threads take patches
  // of 8 rows by 4 columns, so that either order of storage is read in long pieces.
  template <class Visit> __device__ void each(int64_t rows, Visit visit) const {
    int64_t down = lm_ceil_div(rows, 8), patches = down * lm_ceil_div(on.columns, 4);
    int64_t step = int64_t(blocks) * (LM_SPECTRAL_STEP_THREADS / WARP);
    for (int64_t patch = thread / WARP; patch < patches; patch += step) {
      int64_t row = patch % down * 8 + thread % 8, column = patch / down * 4 + thread % WARP / 8;
      if (row < rows && column < on.columns) visit(row, column);
    }
  }

  // A Hermitian matrix is what its lower triangle makes it.
  __device__ T input(const T *a, int64_t row, int64_t column) const {
    bool hermitian = arguments.job == LM_SPECTRAL_EIGH;
    if (hermitian && row < column) return conj(a[column * on.a.row_stride + row * on.a.col_stride]);
    T x = a[row * on.a.row_stride + column * on.a.col_stride];
    return hermitian && row == column ? Element<T>::make(real(x)) : x;
  }

  __device__ bool is_finite() const { return arguments.exponents[index] != Exponent<Real>::MASK; }
  __device__ auto scaling() const { return PowerScale<Real, 0>(arguments.exponents[index]); }
};

LM_INLINE void measure(const Member &member) {
  const T *a = member.operand<T>(member.on.a);
  int field = 0;
  member.each(member.on.rows, [&](int64_t row, int64_t column) {
    field = max(field, Exponent<Real>::field(member.input(a, row, column)));
  });
  field = max_of_lanes(field);
  if (threadIdx.x % WARP == 0) atomicMax(&member.arguments.exponents[member.index], field);
}

// Moves an element off the diagonal by up to its last place plus eps^2 of the largest. cuSOLVER's
// tridiagonal reduction squares columns without scaling them. Those of a steeply graded or exactly
// low-rank matrix underflow there, which in CUDA 13.0 gives NaN or vectors that are not orthogonal.
LM_INLINE T dithered(T x, int64_t row, int64_t column) {
  uint64_t hash = uint64_t(max(row, column) << 20 | min(row, column)) * 0x9e3779b97f4a7c15ull;
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ull;
  Real noise = row == column ? 0 : int(hash >> 32) * Real(0x1p-31) * EPS;
  return x + scale(x + Element<T>::make(EPS), noise);
}

LM_INLINE void copy_in(const Member &member) {
  int64_t rows = member.on.rows;
  const T *a = member.operand<T>(member.on.a);
  T *copy = member.scratch<T>(member.arguments.a, rows);
  member.each(rows, [&](int64_t row, int64_t column) {
    T x = member.is_finite() ? member.scaling().apply(member.input(a, row, column)) : T{};
    copy[row + column * rows] =
        member.arguments.job == LM_SPECTRAL_EIGH ? dithered(x, row, column) : x;
  });
}

// vh = diag(1 / s) vh, so that u vh is the conjugate of the transposed pseudo-inverse.
LM_INLINE void invert(const Member &member) {
  int64_t n = member.on.columns;
  const Real *values = member.scratch<Real>(member.arguments.values, 1);
  T *vh = member.scratch<T>(member.arguments.vh, n);
  member.each(n, [&](int64_t row, int64_t column) {
    Real weight = values[row] > member.on.rcond * values[0] ? 1 / values[row] : 0;
    vh[row + column * n] = scale(vh[row + column * n], weight);
  });
}

LM_INLINE void copy_out(const Member &member) {
  const lm_spectral_step_arguments &arguments = member.arguments;
  const lm_spectral_operands &on = member.on;
  int code = member.is_finite() ? abs(arguments.codes[member.index]) : LM_INFO_NOT_FINITE;
  if (member.thread == 0)
    announce_code(on, on.shape, arguments.first + member.index, code, LM_FAULT_NOT_CONVERGED);
  bool inverse = arguments.job == LM_SPECTRAL_PINV;
  auto copy = [&](const lm_batch &batch, void *chunk, int64_t rows) {
    if (!lm_batch_given(&batch)) return;
    T *target = member.operand<T>(batch), *source = member.scratch<T>(chunk, rows);
    member.each(rows, [&](int64_t row, int64_t column) {
      T x = code ? Element<T>::make(NAN, NAN) : source[row + column * rows];
      target[row * batch.row_stride + column * batch.col_stride] =
          inverse ? member.scaling().apply(conj(x)) : x;
    });
  };
  copy(on.u, arguments.job == LM_SPECTRAL_SVD ? arguments.u : arguments.a, on.rows);
  copy(on.vh, arguments.vh, on.columns);
  if (!lm_batch_given(&on.values)) return;
  Real *values = member.operand<Real>(on.values),
       *found = member.scratch<Real>(arguments.values, 1);
  member.each(1, [&](int64_t, int64_t k) {
    values[k * on.values.row_stride] = code ? NAN : member.scaling().undo(found[k]);
  });
}

extern "C" __global__ void __launch_bounds__(LM_SPECTRAL_STEP_THREADS)
    spectral_step(const __grid_constant__ lm_spectral_step_arguments arguments) {
  Member member = {arguments};
  if constexpr (STEP == LM_SPECTRAL_STEP_MEASURE) measure(member);
  if constexpr (STEP == LM_SPECTRAL_STEP_COPY_IN) copy_in(member);
  if constexpr (STEP == LM_SPECTRAL_STEP_INVERT) invert(member);
  if constexpr (STEP == LM_SPECTRAL_STEP_COPY_OUT) copy_out(member);
}
