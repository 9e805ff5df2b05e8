/* Several recorded commands as one pass over `count` places. Each of them is a part.
 *
 * The parts run in three phases. The head computes scalars from scalars. The body runs at every
 * place: it maps elements of vectors, with scalars from the head, and takes them into reductions.
 * The tail finishes the reductions, computes the scalars that depend on them, and only then stores
 * any scalar.
 */
#pragma once

#include "core/commands/map.h"
#include "core/commands/reduce.h"
#include "core/commands/sparse_product.h"

enum {
  LM_FUSED_PARTS = 48,
  LM_FUSED_VARIABLES = 96,
  LM_FUSED_VECTORS = 12,
  LM_FUSED_REDUCTIONS = 4,
  LM_FUSED_STEPS = 384,
  LM_FUSED_NUMBER_WORDS = 128,
  LM_FUSED_TAPE_BYTES =
      LM_FUSED_PARTS * offsetof(lm_tape, steps) + LM_FUSED_STEPS * sizeof(lm_step),
};

/* A vector stands for its elements in memory, and any number of parts may write it. A scalar is one
 * value: it is either loaded or written by one part. No variable that is written overlaps a vector,
 * other than itself or an input of the part that writes it. */
typedef struct lm_fused_variable {
  uint8_t dtype;
  bool is_vector, loaded, stored;
} lm_fused_variable;

typedef enum lm_part_kind {
  LM_PART_MAP,
  LM_PART_REDUCE,  /* in the body; its output is ready in the tail */
  LM_PART_AXPY,    /* for the CPU alone: x, y and alpha, unless that is a number, give y */
  LM_PART_PRODUCT, /* the command's matrix times its factor; the first part of the body */
} lm_part_kind;

typedef enum lm_phase { LM_PHASE_HEAD, LM_PHASE_BODY, LM_PHASE_TAIL } lm_phase;

typedef struct lm_fused_part {
  uint8_t kind, phase, inputs, outputs;
  uint8_t reduction, work;                /* as in lm_reduce_command */
  uint16_t tape, numbers;                 /* its first byte in `tapes`, and word in `numbers` */
  uint8_t variables[LM_MAX_MAP_OPERANDS]; /* the inputs, then the outputs */
  uint8_t dtypes[LM_MAX_MAP_OPERANDS];    /* as which it takes their bits: a copy moves integers */
} lm_fused_part;

/* All but addresses, sizes and numbers. Equal programs have equal bytes, up to the last tape. */
typedef struct lm_fused_program {
  uint16_t part_count, variable_count, number_words, tape_bytes;
  uint16_t ends_round; /* it ends the body of a loop, whose condition its tail can read */
  lm_fused_variable variables[LM_FUSED_VARIABLES];
  lm_fused_part parts[LM_FUSED_PARTS];
  char tapes[LM_FUSED_TAPE_BYTES];
} lm_fused_program;

typedef struct lm_fused_view {
  char *data;     /* NULL if the variable is neither loaded nor stored */
  int64_t stride; /* in elements; 0 for a scalar */
} lm_fused_view;

/* The reductions all have the same real working type. `base.size` ends at the last tape. */
typedef struct lm_fused_command {
  lm_command base;
  int64_t count;      /* 0 with no body */
  bool follows_fused; /* in its recording */
  lm_rows matrix;
  const void *factor; /* contiguous; no part writes it or the matrix */
  lm_loose_cells *loose;
  lm_fused_view views[LM_FUSED_VARIABLES];
  uint64_t numbers[LM_FUSED_NUMBER_WORDS];
  lm_fused_program program;
} lm_fused_command;

LM_INLINE size_t lm_fused_program_bytes(const lm_fused_program *program) {
  return offsetof(lm_fused_program, tapes) + program->tape_bytes;
}

LM_INLINE const lm_tape *lm_part_tape(const lm_fused_program *program, const lm_fused_part *part) {
  return (const lm_tape *)(program->tapes + part->tape);
}

/* The first part of this kind, or NULL. */
LM_INLINE const lm_fused_part *lm_find_part(const lm_fused_program *program, lm_part_kind kind) {
  for (int i = 0; i < program->part_count; i++)
    if (program->parts[i].kind == kind) return &program->parts[i];
  return NULL;
}
