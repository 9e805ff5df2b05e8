/* Small members, interleaved: each element of the working matrix is a vector that holds that
 * element of several members. All lanes take the same steps, and only their row swaps differ. */
#include "cpu/lu.h"

/* Right-hand sides are solved this many at a time. */
enum { PANEL_COLUMNS = 8 };

typedef struct lanes_plan {
  int threads;
  int64_t thread_bytes;
} lanes_plan;

/* Odd, so that a column does not fall into a few cache sets. */
LM_INLINE int64_t row_length(int64_t n) { return n | 1; }

static void *thread_scratch(const lm_lu_command *command, int thread) {
  return command->base.workspace + thread * LM_PLAN(const lanes_plan, &command->base)->thread_bytes;
}

#define LM_TYPE f32
#define COMPONENTS 1
#include "cpu/lu_lanes_typed.h"
#define LM_TYPE f64
#define COMPONENTS 1
#include "cpu/lu_lanes_typed.h"
#define LM_TYPE c64
#define COMPONENTS 2
#include "cpu/lu_lanes_typed.h"
#define LM_TYPE c128
#define COMPONENTS 2
#include "cpu/lu_lanes_typed.h"

static lm_status prepare(lm_command *base) {
  const lm_lu_command *command = (const lm_lu_command *)base;
  int64_t n = command->on.n, real_size = lm_dtype_size(lm_dtypes[command->dtype].real);
  int64_t lanes = LM_LU_VECTOR_BYTES / real_size;
  int64_t elements = n * (row_length(n) + PANEL_COLUMNS) * lanes;
  lanes_plan *plan = LM_PLAN(lanes_plan, base);
  plan->threads = (int)lm_min(lm_cpu_threads(lm_cpu_lu_operations(command)),
                              lm_ceil_div(command->on.shape.count, lanes));
  plan->thread_bytes = lm_cpu_scratch_bytes(elements * lm_dtype_size(command->dtype));
  base->workspace_bytes = plan->threads * plan->thread_bytes;
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_lu_command *command = (const lm_lu_command *)base;
  lm_cpu_share(LM_PLAN(const lanes_plan, base)->threads, command->on.shape.count,
               LM_VISITOR_FOR(command->dtype, lm_visit_members), command);
  return LM_OK;
}

const lm_executor lm_cpu_lu_lanes = {prepare, run};
