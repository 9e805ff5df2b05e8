/* What kernels/scratch.cu is launched with. */
#pragma once

#include "core/batch.h"
#include "core/fault.h"

enum { LM_SCRATCH_THREADS = 256, LM_SCRATCH_TILE = 32 };

/* Of several verdicts on one member, the greatest stands. They start at 0, and a positive code k is
 * the verdict LM_SCRATCH_INPUT_NOT_FINITE - k. */
enum { LM_SCRATCH_RESULT_NOT_FINITE = 1, LM_SCRATCH_INPUT_NOT_FINITE = 0x7fffffff };

/* The members of a batch that are in scratch memory together. */
typedef struct lm_chunk {
  lm_batch_shape shape;
  int64_t first, count;
  int32_t *verdicts; /* one for each of them */
} lm_chunk;

/* A column's size is a power of two near its largest magnitude; see kernels/column_size.cuh. */
typedef enum lm_scratch_scaling {
  LM_SCRATCH_UNSCALED,
  LM_SCRATCH_MEASURE, /* inward: raises `sizes`, which start at 0, and copies nothing */
  LM_SCRATCH_DIVIDE_COLUMNS,
  LM_SCRATCH_MULTIPLY_COLUMNS,
  LM_SCRATCH_DIVIDE_ROWS, /* row i by size i */
} lm_scratch_scaling;

/* Between a chunk's members, of `rows` by `columns`, and column-major ones that follow each other
 * in scratch memory. On the way in, the scratch's rows from `rows` on are cleared. */
typedef struct lm_scratch_copy {
  lm_batch batch;
  int64_t rows, columns;
  void *scratch;
  int64_t height, width; /* of a member there */
  bool outward, conjugated;
  bool upper;      /* zeros go below the diagonal */
  int32_t verdict; /* for a member with an element that is not finite */
  lm_scratch_scaling scaling;
  int32_t *sizes;
  int64_t sizes_step; /* from one member's to the next's */
} lm_scratch_copy;

typedef struct lm_scratch_result {
  lm_batch batch; /* optional */
  int64_t rows, columns;
} lm_scratch_result;

/* Turns a chunk's verdicts into codes and reports, and the results of failed members into NaN. */
typedef struct lm_scratch_conclusion {
  lm_batch info; /* optional */
  lm_reporter reporter;
  lm_fault_kind kind;    /* of a positive code */
  const int32_t *common; /* optional: one more verdict, on all members */
  lm_scratch_result results[2];
} lm_scratch_conclusion;

typedef struct lm_scratch_arguments {
  lm_chunk chunk;
  bool concludes;
  lm_scratch_copy copy;
  lm_scratch_conclusion conclusion;
} lm_scratch_arguments;
