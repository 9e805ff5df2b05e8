// PAD, CROP and CLEAR, on elements of the type Bits. A rectangle of threads sweeps each member, and
// the blocks along y share the rows of a large one.
#include "cuda/kernels/size_move_arguments.h"

LM_INLINE Bits padded_element(const lm_size_move &move, const lm_member &member, const Bits *source,
                              int64_t row, int64_t column) {
  bool inside = row < member.rows && column < member.columns;
  Bits value = {};
  if (inside)
    value = *source;
  else if (move.padding == LM_PAD_IDENTITY && row == column)
    memcpy(&value, move.one, sizeof value);
  if constexpr (sizeof(Bits) == sizeof(int)) {
    int swap;
    memcpy(&swap, &value, sizeof swap);
    swap = !inside ? int(row + 1) : swap > member.rows ? 0 : swap;
    if (move.padding == LM_PAD_SWAPS) memcpy(&value, &swap, sizeof swap);
  }
  return value;
}

extern "C" __global__ void __launch_bounds__(LM_SIZE_MOVE_THREADS)
    size_move(const __grid_constant__ lm_size_move_arguments arguments) {
  const lm_size_move &move = arguments.move;
  int across = 1 << arguments.across_bits, down = 1 << arguments.down_bits;
  int64_t index = (int64_t(blockIdx.x) * LM_SIZE_MOVE_THREADS + threadIdx.x) >>
                  (arguments.across_bits + arguments.down_bits);
  if (index >= move.count) return;
  lm_member member = lm_mixed_member(&move.mixed, &move.shape,
                                     move.places ? move.places[index] : index, sizeof(Bits));
  if (arguments.job != LM_SIZES_PAD && member.rows == LM_BAD_SIZE) return;
  int64_t first_row = blockIdx.y * down + (threadIdx.x >> arguments.across_bits & (down - 1));
  for (int64_t column = threadIdx.x & (across - 1); column < move.columns; column += across) {
    Bits *own = reinterpret_cast<Bits *>(member.data) + column * member.col_stride;
    Bits *padded =
        reinterpret_cast<Bits *>(move.padded) + index * move.rows * move.columns + column;
    int64_t rows = column < member.columns ? member.rows : 0;
#pragma unroll 4
    for (int64_t row = first_row; row < move.rows; row += gridDim.y * down) {
      Bits *element = own + row * member.row_stride;
      if (arguments.job == LM_SIZES_PAD)
        padded[row * move.columns] = padded_element(move, member, element, row, column);
      else if (arguments.job == LM_SIZES_CROP && row < rows)
        *element = padded[row * move.columns];
      else if (arguments.job == LM_SIZES_CLEAR && row >= rows)
        *element = Bits{};
    }
  }
}
