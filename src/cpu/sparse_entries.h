/* Runs the tape of a sparse broadcast at a list of places, for both of its commands. */
#pragma once

#include "core/commands/sparse_broadcast.h"
#include "core/scalar.h"
#include "cpu/interpreter.h"

/* On each thread's stack: one group of the largest type for every step and operand. */
enum { LM_ENTRY_SCRATCH = (LM_MAX_STEPS + LM_MAX_MAP_OPERANDS) * LM_LANES * sizeof(lm_c128) };

typedef struct lm_entry_job {
  const lm_sparse_command *command;
  lm_program program;
  int block; /* the most places that one call takes */
} lm_entry_job;

/* A run of a pattern's entries, and the number of each one's place. */
typedef struct lm_spread {
  int32_t first, count;
  const uint16_t *places;
} lm_spread;

/* A merge gives `spreads`, and a map `entries`. */
typedef struct lm_places {
  int32_t first, count;           /* their numbers */
  const int32_t *lines, *indices; /* read only if a dense operand varies along them */
  /* Each pattern's entry at each place, or -1. NULL stands for the entries from `first` on. */
  const int32_t *entries[LM_MAX_PATTERNS];
  const lm_spread *spreads; /* each pattern's entries among them */
} lm_places;

#define LM_MOST_PLACES 1024

void lm_entry_job_plan(const lm_sparse_command *command, lm_entry_job *job);

/* The results go to the command's outputs, or to `merged` if that is not NULL. */
void lm_entry_job_run(const lm_entry_job *job, const lm_places *places, void *merged,
                      char *scratch);
