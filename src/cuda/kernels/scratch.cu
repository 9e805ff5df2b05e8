// The way into and out of column-major scratch memory, for one type T; see scratch_arguments.h.
//
// A block moves a square tile through shared memory, so that both sides are read and written along
// their shorter stride. To conclude, the blocks along x are members.
#include "cuda/kernels/column_size.cuh"
#include "cuda/kernels/outcome.cuh"
#include "cuda/kernels/warp_sum.cuh"
#include "cuda/scratch_arguments.h"

using Real = Element<T>::Real;
constexpr int TILE = LM_SCRATCH_TILE, LINES = LM_SCRATCH_THREADS / TILE;

// One member's side of a copy.
struct Side {
  T *first;
  int64_t row_stride, col_stride, rows;

  // Calls visit(element, row, column) for this thread's part of a tile, with the place in the tile.
  // The element is null beyond the edges.
  template <class Visit>
  __device__ __forceinline__ void each(int64_t top, int64_t left, int64_t columns,
                                       Visit visit) const {
    bool by_columns = abs(row_stride) <= abs(col_stride);
#pragma unroll
    for (int line = threadIdx.x / TILE, done = 0; done < TILE / LINES; line += LINES, done++) {
      int along = threadIdx.x % TILE, i = by_columns ? along : line, j = by_columns ? line : along;
      bool inside = top + i < rows && left + j < columns;
      visit(inside ? first + (top + i) * row_stride + (left + j) * col_stride : nullptr, i, j);
    }
  }
};

// A warp holds a part of one column.
LM_INLINE void raise_size(int32_t *size, T value) {
  int field = max_of_lanes(Exponent<Real>::field(value));
  if (threadIdx.x % WARP == 0 && field > 0 && field > *static_cast<volatile int32_t *>(size))
    atomicMax(size, field);
}

LM_INLINE T converted(const lm_scratch_copy &copy, const int32_t *sizes, T value, int64_t row,
                      int64_t column) {
  if (copy.upper && row > column) return T{};
  if (copy.conjugated) value = conj(value);
  if (copy.scaling <= LM_SCRATCH_MEASURE) return value;
  auto size = ColumnSize<Real>::of(sizes[copy.scaling == LM_SCRATCH_DIVIDE_ROWS ? row : column]);
  return scale(value, copy.scaling == LM_SCRATCH_MULTIPLY_COLUMNS ? size.value() : size.inverse());
}

LM_INLINE void move_tile(const lm_chunk &chunk, const lm_scratch_copy &copy, int64_t member,
                         int64_t top, int64_t left) {
  __shared__ T tile[TILE][TILE + 1];
  Side outer{address_of<T>(copy.batch, chunk.shape, chunk.first + member), copy.batch.row_stride,
             copy.batch.col_stride, copy.rows};
  Side inner{static_cast<T *>(copy.scratch) + member * copy.height * copy.width, 1, copy.height,
             copy.outward ? copy.rows : copy.height};
  int32_t *sizes = copy.sizes + member * copy.sizes_step;
  bool finite = true;
  (copy.outward ? inner : outer).each(top, left, copy.columns, [&](T *source, int i, int j) {
    T value = source ? converted(copy, sizes, *source, top + i, left + j) : T{};
    finite &= is_finite(value);
    tile[i][j] = value;
  });
  if (__syncthreads_or(!finite) && threadIdx.x == 0)
    atomicMax(chunk.verdicts + member, copy.verdict);
  (copy.outward ? outer : inner).each(top, left, copy.columns, [&](T *target, int i, int j) {
    if (copy.scaling == LM_SCRATCH_MEASURE)
      raise_size(sizes + left + j, tile[i][j]);
    else if (target)
      *target = tile[i][j];
  });
  __syncthreads();
}

LM_INLINE void conclude(const lm_chunk &chunk, const lm_scratch_conclusion &conclusion) {
  int64_t member = chunk.first + blockIdx.x, thread = blockIdx.y * blockDim.x + threadIdx.x;
  int verdict = max(chunk.verdicts[blockIdx.x], conclusion.common ? *conclusion.common : 0);
  int code = LM_SCRATCH_INPUT_NOT_FINITE - verdict;
  if (code == 0 || verdict == LM_SCRATCH_RESULT_NOT_FINITE) code = LM_INFO_NOT_FINITE;
  if (thread == 0)
    announce_code(conclusion, chunk.shape, member, verdict ? code : 0, conclusion.kind);
  if (verdict == 0) return;
  for (const lm_scratch_result &result : conclusion.results)
    fill_with_nan<T>(result.batch, chunk.shape, member, result.rows, result.columns, thread,
                     gridDim.y * blockDim.x);
}

extern "C" __global__ void __launch_bounds__(LM_SCRATCH_THREADS)
    scratch(const __grid_constant__ lm_scratch_arguments arguments) {
  if (arguments.concludes) return conclude(arguments.chunk, arguments.conclusion);
  const lm_scratch_copy &copy = arguments.copy;
  int64_t down = lm_ceil_div(copy.outward ? copy.rows : copy.height, TILE);
  int64_t tiles = down * lm_ceil_div(copy.columns, TILE);
  for (int64_t item = blockIdx.x; item < tiles * arguments.chunk.count; item += gridDim.x)
    move_tile(arguments.chunk, copy, item / tiles, item % tiles % down * TILE,
              item % tiles / down * TILE);
}
