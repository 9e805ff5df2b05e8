// What the kernels of sparse broadcasts share. The generated source defines:
//   evaluate             the tape, as expr/printer.h prints it
//   INPUTS(X) OUTPUTS(X) X(operand's number, its type, its lm_entry_access, its pattern)
//   PATTERNS, OPERANDS, NUMBER_WORDS, THREADS
#pragma once

#include "cuda/kernels/prelude.cuh"
#include "cuda/kernels/sparse_broadcast_head.h"

struct Arguments {
  lm_sparse_head head;
  lm_pattern_lines patterns[PATTERNS];
  lm_entry_operand operands[OPERANDS];
  uint64_t numbers[NUMBER_WORDS + 1];
};

// A place in the matrix, and each pattern's entry there, or -1.
struct Place {
  int line, index;
  int entries[PATTERNS];
};

template <class T, int ACCESS>
LM_INLINE T *dense_element(const lm_entry_operand &operand, int line, int index) {
  return (T *)operand.data + (ACCESS & LM_ACCESS_BY_LINE ? line * operand.line_stride : 0) +
         (ACCESS & LM_ACCESS_BY_INDEX ? index * operand.index_stride : 0);
}

template <class T, int ACCESS, int PATTERN>
LM_INLINE T input_at(const lm_entry_operand &operand, const Place &place) {
  if constexpr (ACCESS == LM_ACCESS_VALUES) {
    int entry = place.entries[PATTERN];
    return entry < 0 ? T{} : ((const T *)operand.data)[entry];
  } else if constexpr (ACCESS == LM_ACCESS_STORED) {
    bool stored = false;
#pragma unroll
    for (int p = 0; p < PATTERNS - 1; p++) stored |= place.entries[p] >= 0;
    return stored;
  } else {
    return *dense_element<T, ACCESS>(operand, place.line, place.index);
  }
}
