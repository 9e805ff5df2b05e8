// Eigenvalues of Hermitian matrices that outgrow a warp, by reduction to a real tridiagonal matrix
// and implicit QL steps. A block keeps one member in shared memory, scaled to about 1, and a thread
// takes one of its rows. The member's place goes to the reflectors, then to their product Q, and
// then to the eigenvectors.
//
// The QL steps are one long chain of scalar operations. Each warp goes through it on a copy of its
// own of the tridiagonal matrix, so they need no barrier. The host defines T and VECTORS.
#include "cuda/kernels/outcome.cuh"
#include "cuda/kernels/power_scale.cuh"
#include "cuda/spectral_arguments.h"

using Real = Element<T>::Real;

constexpr Real EPS = sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52;
constexpr Real TINY = sizeof(Real) == 4 ? 0x1p-48 : 0x1p-400; // its square is well in range
constexpr int MOST_STEPS = 30;                                // for each eigenvalue, on average
constexpr int AHEAD = 4; // elements whose loads go before their stores, which might alias them

LM_INLINE int lane() { return threadIdx.x % unsigned(WARP); }

// The sum of term(i) for first <= i < end, the same in all lanes.
template <class Term> LM_INLINE auto warp_sum(int first, int end, Term term) {
  decltype(term(0)) sum = {};
#pragma unroll 1
  for (int i = first + lane(); i < end; i += WARP) sum = sum + term(i);
#pragma unroll
  for (int bit = WARP / 2; bit > 0; bit /= 2) sum = sum + from_partner(sum, bit);
  return sum;
}

// Reflector k is I - weights[k] u u^H, where u starts at row k + 1 with heads[k], and goes on in
// column k.
struct Member {
  int n, pitch; // which is odd, so that neither rows nor columns meet in a bank
  T *elements, *heads, *weights, *product;
  Real *diagonal, *beside; // this warp's

  __device__ __forceinline__ Member(char *shared, int n)
      : n(n), pitch(n | 1), elements(reinterpret_cast<T *>(shared)), heads(elements + n * pitch),
        weights(heads + n), product(weights + n),
        diagonal(reinterpret_cast<Real *>(product + n) + threadIdx.x / WARP * 2 * n),
        beside(diagonal + n) {}

  __device__ __forceinline__ T &at(int row, int column) const {
    return elements[row + column * pitch];
  }

  // The sum of this thread's row times reflector k's vector.
  __device__ __forceinline__ T row_times(int k, T head) const {
    T sums[2] = {at(threadIdx.x, k + 1) * head, T{}};
    int j = k + 2;
#pragma unroll 4
    for (; j + 1 < n; j += 2)
#pragma unroll
      for (int i = 0; i < 2; i++)
        sums[i] = add_product(sums[i], at(threadIdx.x, j + i), at(j + i, k));
    if (j < n) sums[1] = add_product(sums[1], at(threadIdx.x, j), at(j, k));
    return sums[0] + sums[1];
  }

  // Replaces each element x of this thread's row, from column j on, by change(x, j).
  template <class Change> __device__ __forceinline__ void change_row(int j, Change change) const {
#pragma unroll 1
    for (; j + AHEAD <= n; j += AHEAD) {
      T values[AHEAD];
#pragma unroll
      for (int i = 0; i < AHEAD; i++) values[i] = change(at(threadIdx.x, j + i), j + i);
#pragma unroll
      for (int i = 0; i < AHEAD; i++) at(threadIdx.x, j + i) = values[i];
    }
#pragma unroll 1
    for (; j < n; j++) at(threadIdx.x, j) = change(at(threadIdx.x, j), j);
  }

  // Calls visit(row, column) for this thread's share of a batch's member, with neighbours close in
  // memory.
  template <class Visit>
  __device__ __forceinline__ void each(const lm_batch &batch, Visit visit) const {
    bool by_rows = abs(batch.col_stride) < abs(batch.row_stride);
    int own = threadIdx.x;
#pragma unroll 4
    for (int line = 0; line < (own < n ? n : 0); line++)
      visit(by_rows ? line : own, by_rows ? own : line);
  }
};

// Fills both triangles from the lower one, and returns the largest exponent field.
LM_INLINE int load(const Member &member, const lm_batch &batch, const T *__restrict__ a) {
  __shared__ int fields[LM_TRIDIAGONAL_LARGEST / WARP];
  int field = 0;
  member.each(batch, [&](int row, int column) {
    T x = column <= row ? a[row * batch.row_stride + column * batch.col_stride] : T{};
    if (row == column) x = Element<T>::make(real(x));
    field = max(field, Exponent<Real>::field(x));
    if (column <= row) member.at(column, row) = conj(x), member.at(row, column) = x;
  });
  for (int bit = WARP / 2; bit > 0; bit /= 2) field = max(field, from_partner(field, bit));
  if (lane() == 0) fields[threadIdx.x / WARP] = field;
  __syncthreads();
  for (int warp = 0; warp < blockDim.x / WARP; warp++) field = max(field, fields[warp]);
  return field;
}

// A = H^H A H for the reflector H that clears column k below its first element beside the diagonal.
// With p = weight A u, that takes u p^H + (p - u Re(weight p^H u)) u^H from A.
LM_INLINE void reduce_column(const Member &member, int k) {
  int n = member.n, row = threadIdx.x;
  Real squares = warp_sum(k + 1, n, [&](int i) { return squared(member.at(i, k)); });
  bool reflects = squares > TINY * TINY, active = reflects && row > k && row < n;
  Real beside = reflects ? -copysign(sqrt(squares), real(member.at(k + 1, k))) : 0;
  T head = member.at(k + 1, k) - Element<T>::make(beside);
  T weight = reflects ? scale(head, -1 / squared(head)) * Element<T>::make(1 / beside) : T{};
  if (lane() == 0) member.diagonal[k] = real(member.at(k, k)), member.beside[k] = beside;
  if (row == 0) member.heads[k] = head, member.weights[k] = weight;
  if (!reflects) return;
  if (active) member.product[row] = weight * member.row_times(k, head);
  __syncthreads();
  auto u = [&](int i) { return i == k + 1 ? head : member.at(i, k); };
  T along = warp_sum(k + 1, n, [&](int i) { return conj(member.product[i]) * u(i); });
  if (active) {
    T own = u(row), other = member.product[row] - scale(own, real(weight * along));
    auto reduced = [&](T x, int j, T u_j) {
      return sub_product(sub_product(x, own, conj(member.product[j])), other, conj(u_j));
    };
    member.at(row, k + 1) = reduced(member.at(row, k + 1), k + 1, head);
    member.change_row(k + 2, [&](T x, int j) { return reduced(x, j, member.at(j, k)); });
  }
  __syncthreads();
}

// Makes the member Q^H, by multiplying the identity from the right, last reflector first.
LM_INLINE void multiply_reflectors(const Member &member) {
  int n = member.n, row = threadIdx.x;
#pragma unroll 1
  for (int k = n - 2; k >= -1; k--) {
    __syncthreads();
    if (row <= k || row >= n) continue;
    member.at(row, k + 1) = Element<T>::make(row == k + 1);
    if (row == k + 1) member.change_row(k + 2, [](T, int) { return T{}; });
    if (k < 0) continue;
    T head = member.heads[k], factor = member.row_times(k, head) * conj(member.weights[k]);
    member.at(row, k + 1) = sub_product(member.at(row, k + 1), factor, conj(head));
    member.change_row(k + 2,
                      [&](T x, int j) { return sub_product(x, factor, conj(member.at(j, k))); });
  }
  __syncthreads();
}

// The end of the unreduced block that starts at `first`.
LM_INLINE int block_end(const Member &member, int first) {
  for (;; first += WARP) {
    int i = first + lane();
    bool ends =
        i >= member.n - 1 ||
        fabs(member.beside[i]) <=
            EPS / 4 * (fabs(member.diagonal[i]) + fabs(member.diagonal[i + 1]) + Real(0.25));
    unsigned votes = __ballot_sync(ALL_LANES, ends);
    if (votes) return first + __ffs(votes) - 1;
  }
}

// The hardware's root is too rough for vectors that go through hundreds of rotations.
LM_INLINE float inverse_root(float x) {
  float rough;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
  return fma(fma(-x * rough, rough, 1.0f), 0.5f * rough, rough);
}

LM_INLINE double inverse_root(double x) {
  double rough;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  double error = fma(-x * rough, rough, 1.0);
  return fma(fma(error, 0.375, 0.5), error * rough, rough);
}

// One QL step with Wilkinson's shift on the block from `first` to `last`. This thread's row of the
// conjugated eigenvectors, if it has one, is a column of the member.
LM_INLINE void take_step(const Member &member, int first, int last) {
  Real *d = member.diagonal, *e = member.beside;
  Real slope = (d[first + 1] - d[first]) / (2 * e[first]);
  Real lead =
      d[last] - d[first] + e[first] / (slope + copysign(sqrt(fma(slope, slope, Real(1))), slope));
  Real sine = 1, cosine = 1, moved = 0, below = d[last], above = d[last - 1], between = e[last - 1];
  bool rotates = VECTORS && threadIdx.x < member.n;
  T *vector = &member.at(0, threadIdx.x), carried = rotates ? vector[last] : T{};
#pragma unroll 2
  for (int i = last - 1; i >= first; i--) {
    Real next_above = d[max(i - 1, 0)], next_between = e[max(i - 1, 0)];
    T left = rotates ? vector[i] : T{};
    Real bulge = sine * between, kept = cosine * between;
    lead += copysign(TINY, lead);
    Real square = fma(lead, lead, bulge * bulge), unit = inverse_root(square);
    sine = bulge * unit, cosine = lead * unit;
    below -= moved;
    Real turned = fma(above - below, sine, 2 * kept * cosine);
    moved = sine * turned, lead = fma(cosine, turned, -kept);
    __syncwarp();
    if (lane() == 0) d[i + 1] = below + moved, e[i + 1] = i + 1 < last ? square * unit : 0;
    if (rotates) vector[i + 1] = scale(left, sine) + scale(carried, cosine);
    carried = scale(left, cosine) - scale(carried, sine);
    below = above, above = next_above, between = next_between;
  }
  if (rotates) vector[first] = carried;
  if (lane() == 0) d[first] = below - moved, e[first] = lead;
  __syncwarp();
}

// Returns whether it converged.
LM_INLINE bool diagonalise(const Member &member) {
  int steps_left = MOST_STEPS * member.n;
#pragma unroll 1
  for (int first = 0; first < member.n - 1;) {
    int last = block_end(member, first);
    if (last == first)
      first++;
    else if (steps_left-- > 0)
      take_step(member, first, last);
    else
      return false;
  }
  return true;
}

// Whether the member converged.
LM_INLINE bool decompose(const Member &member, PowerScale<Real, 0> scaling) {
  int n = member.n;
  if (threadIdx.x < n) member.change_row(0, [&](T x, int) { return scaling.apply(x); });
  __syncthreads();
#pragma unroll 1
  for (int k = 0; k < n - 1; k++) reduce_column(member, k);
  if (lane() == 0) member.diagonal[n - 1] = real(member.at(n - 1, n - 1));
  __syncwarp();
  if constexpr (VECTORS) multiply_reflectors(member);
  return __syncthreads_and(diagonalise(member));
}

// Writes the results in the order of the eigenvalues.
LM_INLINE void store(const Member &member, const lm_spectral_operands &on,
                     PowerScale<Real, 0> scaling) {
  int own = threadIdx.x, *order = reinterpret_cast<int *>(member.product);
  if (own < member.n) {
    Real value = member.diagonal[own];
    int place = 0;
    for (int j = 0; j < member.n; j++)
      place += member.diagonal[j] == value ? j < own : member.diagonal[j] < value;
    order[place] = own;
    address_of<Real>(on.values, on.shape, blockIdx.x)[place * on.values.row_stride] =
        scaling.undo(value);
  }
  if constexpr (!VECTORS) return;
  __syncthreads();
  T *u = address_of<T>(on.u, on.shape, blockIdx.x);
  member.each(on.u, [&](int row, int column) {
    u[row * on.u.row_stride + column * on.u.col_stride] = conj(member.at(order[column], row));
  });
}

extern "C" __global__ void __launch_bounds__(LM_TRIDIAGONAL_LARGEST)
    tridiagonal(const __grid_constant__ lm_spectral_operands on) {
  extern __shared__ __align__(16) char shared[];
  Member member(shared, int(on.columns));
  int field = load(member, on.a, address_of<T>(on.a, on.shape, blockIdx.x));
  PowerScale<Real, 0> scaling(field);
  int code = field == Exponent<Real>::MASK ? LM_INFO_NOT_FINITE : !decompose(member, scaling);
  if (threadIdx.x == 0) announce_code(on, on.shape, blockIdx.x, code, LM_FAULT_NOT_CONVERGED);
  if (code == 0) return store(member, on, scaling);
  fill_with_nan<Real>(on.values, on.shape, blockIdx.x, member.n, 1, threadIdx.x, blockDim.x);
  fill_with_nan<T>(on.u, on.shape, blockIdx.x, member.n, member.n, threadIdx.x, blockDim.x);
}
