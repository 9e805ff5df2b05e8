/* Runs a command for a size class as plain commands, each on a list of members of one size. */
#pragma once

#include "core/commands/size_classes.h"
#include "cpu/cpu.h"

enum { LM_CPU_CLASS_OPERANDS = 7 };

/* The fields of a copy of the command, which is changed. Those that it lacks are NULL. */
typedef struct lm_cpu_class {
  lm_command *command;
  lm_class_members *members;
  lm_batch_shape *shape;
  int64_t *n, *square_columns; /* both become the size */
  lm_reporter *reporters[2];
  struct {
    lm_batch *batch;
    int64_t element_size;
    bool is_square_result;
  } operands[LM_CPU_CLASS_OPERANDS];
} lm_cpu_class;

/* Zeroes a member beyond its rows and columns, up to these. `size` is that of an element
 * (size_classes.c). */
void lm_cpu_clear_padding(lm_member member, int64_t rows, int64_t columns, int64_t size);

lm_status lm_cpu_class_prepare(lm_cpu_class fields, const lm_executor *executor,
                               int64_t *workspace_bytes);
lm_status lm_cpu_class_run(lm_cpu_class fields, const lm_executor *executor);
