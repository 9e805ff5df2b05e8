#include "cpu/sparse_reduce.h"

#include "cpu/cpu.h"

/* Threads take this many steps at a time, since lines differ in length. */
enum { BATCH = 1024 };

static lm_status prepare(lm_command *base) {
  base->workspace_bytes = lm_tree_bytes((const lm_sparse_reduce_command *)base);
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_sparse_reduce_command *command = (const lm_sparse_reduce_command *)base;
  lm_dtype part = lm_dtypes[command->work].real;
  lm_sparse_reduce_loop *loop = part == LM_F32   ? lm_sparse_reduce_f32
                                : part == LM_F64 ? lm_sparse_reduce_f64
                                                 : lm_sparse_reduce_i64;
  for (int launch = 1; launch <= LM_TREE_LEVELS; launch++) {
    lm_sparse_reduce_operands on = lm_tree_launch(command, launch);
    if (on.steps == 0) continue;
#pragma omp parallel for schedule(dynamic) num_threads(lm_cpu_threads((double)on.steps *LM_FAN))
    for (int64_t first = 0; first < on.steps; first += BATCH)
      loop(command->reduction, on, first, lm_min(first + BATCH, on.steps));
  }
  return LM_OK;
}

const lm_executor lm_cpu_sparse_reduce = {prepare, run};
