/* Runs a tape over dense buffers, one step at a time for a whole block of elements. */
#pragma once

#include "cpu/loops.h"
#include "expr/tape.h"

/* A formula with a slot of scratch memory for each step. Steps share a slot when they can, so that
 * a block stays in the cache. */
typedef struct lm_program {
  const lm_tape *tape;
  const uint64_t *numbers;
  int slots;
  int widest;                    /* the size of the largest working type */
  int16_t slot_of[LM_MAX_STEPS]; /* -1 for a step that no output needs */
} lm_program;

void lm_program_plan_tape(const lm_tape *tape, const uint64_t *numbers, lm_program *program);

LM_INLINE void lm_program_plan(const lm_formula *formula, lm_program *program) {
  lm_program_plan_tape(&formula->tape, formula->numbers, program);
}

/* `operands` are the tape's inputs and outputs, each `count` elements of its type; an output may be
 * exactly an input. `scratch` holds slots * widest bytes for each element, with `count` rounded up
 * to LM_LANES. */
void lm_program_run(const lm_program *program, int count, void *const operands[], char *scratch);
