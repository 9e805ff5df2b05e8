/* Reduces each line of a sparse matrix, or all of it, with the zeros that are not stored.
 *
 * The work is balanced by entries through a tree over them that knows nothing of lines: a node of
 * level k stands for FAN^k consecutive entries, and level 0 is the entries themselves. Levels are
 * built upwards; then each line merges the fewer than 2 FAN nodes a level that cover it exactly.
 * Nodes that cross a line's end are never used, so they are not computed.
 */
#pragma once

#include "core/commands/reduce.h"
#include "core/search.h"

enum { LM_FAN_BITS = 5, LM_FAN = 1 << LM_FAN_BITS, LM_TREE_LEVELS = 7, LM_NODE_BYTES = 32 };

typedef struct lm_sparse_reduce_operands {
  lm_pattern_view pattern;
  const char *values;
  char *out; /* contiguous */
  char *nodes;
  int32_t level_starts[LM_TREE_LEVELS]; /* where each level from 1 lies among the nodes */
  lm_dtype dtype, out_dtype;
  bool whole;    /* all lines count as one, in their order */
  int32_t level; /* the one to build, or 0 for the results */
  int64_t steps; /* its nodes, or the results */
} lm_sparse_reduce_operands;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_sparse_reduce_command {
  lm_command base;
  lm_reduction reduction;
  lm_dtype work;
  int64_t bound; /* of the entries */
  lm_sparse_reduce_operands on;
} lm_sparse_reduce_command;

LM_INLINE int64_t lm_tree_nodes(const lm_sparse_reduce_command *command, int level) {
  return command->bound >> level * LM_FAN_BITS;
}

LM_INLINE int64_t lm_tree_bytes(const lm_sparse_reduce_command *command) {
  return command->bound / (LM_FAN - 1) * LM_NODE_BYTES;
}

/* The operands of the launches, in order: `launch` runs from 1 to LM_TREE_LEVELS, and the last one
 * gives the results. */
LM_INLINE lm_sparse_reduce_operands lm_tree_launch(const lm_sparse_reduce_command *command,
                                                   int launch) {
  lm_sparse_reduce_operands on = command->on;
  on.nodes = command->base.workspace;
  for (int level = 2; level < LM_TREE_LEVELS; level++)
    on.level_starts[level] =
        on.level_starts[level - 1] + (int32_t)lm_tree_nodes(command, level - 1);
  on.level = launch % LM_TREE_LEVELS;
  on.steps = on.level > 0 ? lm_tree_nodes(command, on.level) : on.whole ? 1 : on.pattern.lines;
  return on;
}
#endif
