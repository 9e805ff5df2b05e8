// What the two map kernels share. The generated source defines:
//   evaluate             the tape, as expr/printer.h prints it
//   INPUTS(X) OUTPUTS(X) X(operand's number, its type, its Access)
//   OPERANDS, NUMBER_WORDS, THREADS, and the RANK, WIDTH and UNROLL of cuda/map_plan.h
//   Index, Offset        unsigned and signed integers that hold every position and offset
#pragma once

#include "cuda/kernels/prelude.cuh"

enum Access { STRIDED, PACKED, REPEATED, STAGED };

// Division by a number that the host knows, as a multiplication; see lm_divisor_of.
struct Divisor {
  uint64_t value, multiplier, shift;

  __device__ Index quotient(Index n) const {
    if constexpr (sizeof(Index) == 4)
      return (__umulhi(n, (uint32_t)multiplier) + n) >> (int)shift;
    else
      return (__umul64hi(n, multiplier) + n) >> (int)shift;
  }
};

// An index along each axis. Axis 0 is the one along which the first output is closest.
struct Place {
  Offset at[RANK];
};

struct Operand {
  char *data;
  int64_t strides[RANK];

  template <class T> __device__ T *element(const Place &place) const {
    Offset offset = 0;
#pragma unroll
    for (int axis = 0; axis < RANK; axis++) offset += place.at[axis] * (Offset)strides[axis];
    return (T *)data + offset;
  }
};

// lm_map_arguments writes this, word by word.
template <class Head> struct Arguments {
  Head head;
  Divisor axes[RANK];
  Operand operands[OPERANDS];
  uint64_t numbers[NUMBER_WORDS + 1];

  __device__ Place place(Index position) const {
    Place place;
#pragma unroll
    for (int axis = 0; axis < RANK - 1; axis++) {
      Index outer = axes[axis].quotient(position);
      place.at[axis] = position - outer * (Index)axes[axis].value;
      position = outer;
    }
    place.at[RANK - 1] = position;
    return place;
  }
};
