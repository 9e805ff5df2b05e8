/* A tape, run at every index of a shape. */
#pragma once

#include "core/command.h"
#include "expr/tape.h"

#define LM_MAX_MAP_OPERANDS (LM_MAX_INPUTS + LM_MAX_OUTPUTS)
_Static_assert(LM_MAX_MAP_OPERANDS < LM_MAX_OPERANDS, "a command must hold a tape's operands");

typedef struct lm_map_operand {
  char *data;
  int64_t strides[LM_MAX_AXES]; /* in elements; 0 along an axis that an input is broadcast over */
} lm_map_operand;

/* An output overlaps no other operand, except that it may be exactly an input. Only the parts in
 * use are ever written, and `base.size` ends at the tape's last step. */
typedef struct lm_map_command {
  lm_command base;
  /* Merged, with at least one axis and one element. The first output's strides fall in size. */
  lm_shape shape;
  lm_map_operand operands[LM_MAX_MAP_OPERANDS]; /* the tape's inputs, then its outputs */
  lm_formula formula;
} lm_map_command;

/* The axis along which an operand's elements lie closest, if that is not the last; else -1. Walking
 * such an operand along the last axis would use one element of each cache line. */
LM_INLINE int lm_map_crossing_axis(const lm_map_command *command, int operand) {
  const int64_t *strides = command->operands[operand].strides;
  int last = command->shape.ndim - 1, closest = last;
  for (int axis = 0; axis < last; axis++)
    if (strides[axis] != 0 && __builtin_llabs(strides[axis]) < __builtin_llabs(strides[closest]))
      closest = axis;
  return closest == last ? -1 : closest;
}
