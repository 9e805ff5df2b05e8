/* The loops that make patterns and move values between them. Each is a number of independent steps,
 * which core/sparse_steps.h spells out once for both backends.
 *
 * A new pattern comes from a source of candidate entries in four passes: COUNT those of each chunk
 * that are kept, take the running sum, FILL them in, and find the STARTS of the lines.
 */
#pragma once

#include "core/dtype.h"
#include "core/fault.h"
#include "core/search.h"

/* Each row is a job, and what one of its steps stands for. */
#define LM_SPARSE_JOBS(X)                                                                          \
  X(READ_STARTS)     /* a given pointer: check it, and copy it to out.starts */                    \
  X(CHECK_ENTRY)     /* an entry of a pattern that a host has lent: check its index */             \
  X(TRIPLET_KEYS)    /* a given line and index: check them, and make their key */                  \
  X(TRANSPOSED_KEYS) /* an entry: make its key in the transpose */                                 \
  X(FILL_TRANSPOSE)  /* a sorted key and a line: give the one's index and the other's start */     \
  X(COUNT_KEYS)      /* a chunk of sorted keys, of which each first of equal ones is kept */       \
  X(FILL_KEYS)       /* a key; the values of equal ones are summed */                              \
  X(COUNT_DENSE)     /* a chunk of a dense matrix, whose zeros are dropped */                      \
  X(FILL_DENSE)      /* an element */                                                              \
  X(COUNT_STORED)    /* a chunk of a pattern's entries, which pass through `filter` */             \
  X(FILL_STORED)     /* an entry */                                                                \
  X(STARTS)          /* a line: find its start in out.lines */                                     \
  X(SAMPLE)          /* an entry: draw a line and an index that no other step draws */             \
  X(COORDINATES)     /* an entry: its line and index, from `base` */                               \
  X(PERMUTE)         /* an entry: out.values = values[order] */                                    \
  X(SCATTER)         /* an entry: write it to the dense out.values */                              \
  X(LOOK_UP)         /* an element of the diagonal blocks: find its value */

typedef enum lm_sparse_job {
#define LM_JOB(NAME) LM_SPARSE_##NAME,
  LM_SPARSE_JOBS(LM_JOB)
#undef LM_JOB
} lm_sparse_job;

enum { LM_SPARSE_CHUNK = 8 };

typedef struct lm_index_vector {
  const char *data;
  int64_t stride;
  lm_dtype dtype;
} lm_index_vector;

/* first, first + step, ..., counted from 0. They are numbered anew from 0. */
typedef struct lm_stretch {
  int32_t first, count, step;
} lm_stretch;

typedef struct lm_sparse_filter {
  lm_stretch lines, indices;
  int64_t lowest, highest; /* of index - line */
  bool drops_zeros;
} lm_sparse_filter;

/* Square blocks along a diagonal that starts at this line and index. */
typedef struct lm_sparse_blocks {
  int64_t size, first_line, first_index;
  uint64_t one; /* the low bits of the value that pads their diagonal */
} lm_sparse_blocks;

typedef struct lm_sparse_operands {
  int64_t steps;
  lm_pattern_view pattern; /* only the extents, if the source is not a pattern */
  const char *values;      /* NULL if only a pattern is made */
  int64_t strides[2];      /* of a dense matrix, by line and by index; or of a vector of values */
  lm_dtype dtype;
  int32_t size; /* of a value, in bytes */

  lm_index_vector given_lines, given_indices;
  int32_t base;
  bool lines_are_columns;
  lm_reporter reporter;

  /* A key is line << index_bits | index. One that is left out has the line past the last. */
  uint64_t *keys;
  const int32_t *order; /* NULL if the values were sorted with the keys */
  int32_t index_bits;

  int64_t candidates;
  uint8_t *masks, *counts; /* which candidates of each chunk are kept, and how many */
  const int64_t *ranks;    /* the running sum of the counts */
  lm_sparse_filter filter;
  lm_sparse_blocks blocks;
  uint64_t seed;

  struct {
    int32_t *starts, *lines, *indices;
    int32_t *slots; /* optional: the entry of each key before the sort, from 1 */
    char *values;
  } out;
} lm_sparse_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_sparse_pass_command {
  lm_command base;
  lm_sparse_job job;
  lm_sparse_operands on;
} lm_sparse_pass_command;
#endif
