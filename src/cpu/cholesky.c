/* The Cholesky command, with the batch divided among threads. Many small members are interleaved,
 * one in each lane of a vector; others go one at a time to LAPACK and BLAS. */
#include "core/commands/cholesky.h"
#include "core/scalar.h"
#include "cpu/class_members.h"
#include "cpu/share.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

enum { VECTOR_BYTES = 32, LARGEST_IN_LANES = 48, PANEL_COLUMNS = 384 };

typedef struct cholesky_plan {
  bool in_lanes;
  int threads;
  int64_t thread_bytes;
} cholesky_plan;

static void *thread_scratch(const lm_cholesky_command *command, int thread) {
  return command->base.workspace +
         thread * LM_PLAN(const cholesky_plan, &command->base)->thread_bytes;
}

static int64_t result_columns(const lm_cholesky_command *command) {
  return command->job == LM_CHOLESKY_FACTOR ? command->on.n : command->on.columns;
}

/* The last step for each member. `code` is what this command found. */
static void conclude(const lm_cholesky_command *command, int64_t member, int32_t code) {
  const lm_cholesky_operands *on = &command->on;
  const int32_t *earlier = lm_batch_given(&on->earlier)
                               ? lm_batch_member(&on->earlier, &on->shape, member, sizeof(int32_t))
                               : NULL;
  if (earlier && *earlier != 0) code = *earlier;
  lm_cholesky_announce(on, command->job, member, code);
  if (code == 0) return;
  int64_t size = lm_dtype_size(command->dtype);
  char *x = lm_batch_member(&on->x, &on->shape, member, size);
  for (int64_t i = 0; i < on->n; i++)
    for (int64_t j = 0; j < (on->keeps_upper ? i + 1 : result_columns(command)); j++)
      lm_value_store((lm_value){lm_dtype_kind(command->dtype), NAN, NAN}, command->dtype,
                     x + (i * on->x.row_stride + j * on->x.col_stride) * size);
}

#define LM_TYPE f32
#define LETTER s
#define COMPLEX 0
#include "cpu/cholesky_typed.h"
#define LM_TYPE f64
#define LETTER d
#define COMPLEX 0
#include "cpu/cholesky_typed.h"
#define LM_TYPE c64
#define LETTER c
#define COMPLEX 1
#include "cpu/cholesky_typed.h"
#define LM_TYPE c128
#define LETTER z
#define COMPLEX 1
#include "cpu/cholesky_typed.h"

static lm_status prepare_plain(lm_command *base) {
  enum { LARGE_ORDER = 512 };
  const lm_cholesky_command *command = (const lm_cholesky_command *)base;
  cholesky_plan *plan = LM_PLAN(cholesky_plan, base);
  int64_t n = command->on.n, count = command->on.shape.count, columns = command->on.columns;
  int64_t lanes = VECTOR_BYTES / lm_dtype_size(lm_dtypes[command->dtype].real);
  double steps = 1 + (double)columns + (lm_cholesky_factors(command->job) ? (double)n / 6 : 0);
  plan->in_lanes = n <= LARGEST_IN_LANES && 2 * count > lanes && (columns < 16 || n < 16);
  plan->threads =
      lm_cpu_member_threads((double)count * (double)(n * n) * steps,
                            plan->in_lanes ? lm_ceil_div(count, lanes) : count, n >= LARGE_ORDER);
  int64_t elements =
      plan->in_lanes ? lanes * (n * (n + 3) / 2) : n * (n + lm_min(columns, PANEL_COLUMNS));
  plan->thread_bytes = lm_cpu_scratch_bytes(elements * lm_dtype_size(command->dtype));
  base->workspace_bytes = plan->threads * plan->thread_bytes;
  return LM_OK;
}

static lm_status run_plain(const lm_command *base) {
  const lm_cholesky_command *command = (const lm_cholesky_command *)base;
  const cholesky_plan *plan = LM_PLAN(const cholesky_plan, base);
  lm_cpu_share(plan->threads, command->on.shape.count,
               plan->in_lanes ? LM_VISITOR_FOR(command->dtype, lm_visit_lanes)
                              : LM_VISITOR_FOR(command->dtype, lm_visit_each),
               command);
  return LM_OK;
}

static lm_cpu_class class_of(lm_cholesky_command *command) {
  lm_cholesky_operands *on = &command->on;
  int64_t size = lm_dtype_size(command->dtype), index = sizeof(int32_t);
  return (lm_cpu_class){&command->base,
                        &on->in_class,
                        &on->shape,
                        &on->n,
                        NULL,
                        {&on->reporter},
                        {{&on->a, size},
                         {&on->b, size},
                         {&on->x, size, command->job == LM_CHOLESKY_FACTOR},
                         {&on->info, index},
                         {&on->earlier, index}}};
}

static lm_status prepare(lm_command *base) {
  if (!((lm_cholesky_command *)base)->on.in_class.entries) return prepare_plain(base);
  lm_cholesky_command copy = *(lm_cholesky_command *)base;
  return lm_cpu_class_prepare(class_of(&copy), &lm_cpu_cholesky, &base->workspace_bytes);
}

static lm_status run(const lm_command *base) {
  if (!((const lm_cholesky_command *)base)->on.in_class.entries) return run_plain(base);
  lm_cholesky_command copy = *(const lm_cholesky_command *)base;
  return lm_cpu_class_run(class_of(&copy), &lm_cpu_cholesky);
}

const lm_executor lm_cpu_cholesky = {prepare, run};
