/* Which map kernel suits a command, with its grid and its argument. Nothing here needs a card. */
#pragma once

#include "core/commands/map.h"

#define LM_MAP_THREADS 256

/* How a kernel reaches an operand; cuda/kernels/map.cuh has the same list. */
typedef enum lm_access {
  LM_STRIDED,  /* one element at a time */
  LM_PACKED,   /* `width` aligned neighbours at once */
  LM_REPEATED, /* one element that stands for `width` */
  LM_STAGED,   /* through a tile in shared memory */
} lm_access;

/* All that a kernel's source depends on, besides the tape. It has no padding. */
typedef struct lm_map_variant {
  uint8_t tiled;      /* map_tiles.cu, not map_rows.cu */
  uint8_t fixed_tile; /* its sides are compiled in */
  uint8_t wide;       /* positions or offsets need 64 bits */
  uint8_t rank;       /* at least the command's axes; the others have extent 1 */
  uint16_t width;     /* elements in a pack */
  uint16_t unroll;    /* packs or cells for each thread */
  uint16_t cells;     /* that a tile has room for */
  uint8_t access[LM_MAX_MAP_OPERANDS];
} lm_map_variant;

typedef struct lm_map_plan {
  lm_map_variant variant;
  int axes[LM_MAX_AXES];      /* the command's axis behind each of the kernel's, or -1 */
  int64_t sides[LM_MAX_AXES]; /* of a tile; 1 with no tiles */
  int64_t blocks, whole_blocks;
} lm_map_plan;

void lm_map_choose(const lm_map_command *command, lm_map_plan *plan);

/* For a tile of this many cells: its side along axis 0 when that is fixed, and its shared slots. */
LM_INLINE int lm_tile_across(int cells) { return cells >= 64 * 64 ? 64 : 32; }
LM_INLINE int lm_tile_slots(int cells) { return cells + cells / 32; }

/* n / value = (the high half of n * multiplier, plus n) >> shift, for n below 2^(bits - 1). */
typedef struct lm_divisor {
  uint64_t value, multiplier, shift;
} lm_divisor;
lm_divisor lm_divisor_of(int64_t value, int bits);

#define LM_MAP_ARGUMENT_WORDS                                                                      \
  (12 + 3 * LM_MAX_AXES + LM_MAX_MAP_OPERANDS * (1 + LM_MAX_AXES) + LM_MAX_NUMBER_WORDS + 1)

/* Writes the kernel's `Arguments`, whose size depends on the variant and the tape. */
void lm_map_arguments(const lm_map_command *command, const lm_map_plan *plan, uint64_t words[]);
