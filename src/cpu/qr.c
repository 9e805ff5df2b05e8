/* The QR command, one member at a time in a column-major copy. Threads divide the members, or are
 * left to OpenBLAS if those are few and large. */
#include "core/commands/qr.h"
#include "core/scalar.h"
#include "cpu/members.h"
#include "cpu/share.h"

#include <float.h>
#include <lapacke.h>

enum {
  /* Up to this many elements, plain loops take less time than LAPACK's calls. */
  PLAIN_ELEMENTS = 1024,
  PANEL_COLUMNS = 256, /* right-hand sides are solved this many at a time */
  LAPACK_BLOCK = 64,   /* no block of geqrf, orgqr or ormqr is wider */
  LARGE_ORDER = 512,
};

/* Each thread has these parts, in this order. */
typedef struct qr_plan {
  int threads;
  bool plain;
  int64_t width, work_elements;
  int64_t taus_at, scales_at, panel_at, work_at, thread_bytes;
} qr_plan;

/* One thread's copy of a member. The factors are as geqrf leaves them, and scaled. */
typedef struct qr_copy {
  const lm_qr_command *command;
  const qr_plan *plan;
  int64_t m, n, steps;
  void *factors, *taus, *panel, *work;
  void *scales; /* what each column was multiplied by */
} qr_copy;

static qr_copy copy_of_thread(const lm_qr_command *command, int thread) {
  const qr_plan *plan = LM_PLAN(const qr_plan, &command->base);
  char *start = command->base.workspace + thread * plan->thread_bytes;
  return (qr_copy){command,
                   plan,
                   command->on.m,
                   command->on.n,
                   lm_min(command->on.m, command->on.n),
                   start,
                   start + plan->taus_at,
                   start + plan->panel_at,
                   start + plan->work_at,
                   start + plan->scales_at};
}

static lm_cpu_matrix member_of(const qr_copy *copy, const lm_batch *batch, int64_t member) {
  return lm_cpu_member(batch, &copy->command->on.shape, member, copy->command->dtype);
}

/* Between `matrix` and one of the copy's own. Both say whether all is finite. */
static bool load(const qr_copy *copy, int64_t rows, int64_t columns, void *own,
                 lm_cpu_matrix matrix) {
  return lm_cpu_copy_finite(copy->command->dtype, rows, columns, (lm_cpu_matrix){own, 1, copy->m},
                            matrix);
}
static bool store(const qr_copy *copy, int64_t rows, int64_t columns, void *own,
                  lm_cpu_matrix matrix) {
  return lm_cpu_copy_finite(copy->command->dtype, rows, columns, matrix,
                            (lm_cpu_matrix){own, 1, copy->m});
}

static void spoil(const qr_copy *copy, const lm_batch *batch, int64_t member, int64_t rows,
                  int64_t columns) {
  if (lm_batch_given(batch))
    lm_cpu_fill_with_nan(copy->command->dtype, rows, columns, member_of(copy, batch, member));
}

static void conclude(const qr_copy *copy, int64_t member, int32_t code) {
  const lm_qr_command *command = copy->command;
  const lm_qr_operands *on = &command->on;
  lm_cpu_announce(&on->info, &on->shape, &on->reporter, member, code, LM_FAULT_RANK_DEFICIENT);
  if (code == 0) return;
  spoil(copy, &on->q, member, on->m, copy->steps);
  spoil(copy, &on->r, member, copy->steps, on->n);
  spoil(copy, &on->x, member, lm_qr_x_rows(on, command->job), on->columns);
}

#define LM_TYPE f32
#define LAPACK(real_name, complex_name) LAPACKE_s##real_name##_work
#include "cpu/qr_typed.h"
#define LM_TYPE f64
#define LAPACK(real_name, complex_name) LAPACKE_d##real_name##_work
#include "cpu/qr_typed.h"
#define LM_TYPE c64
#define LAPACK(real_name, complex_name) LAPACKE_c##complex_name##_work
#include "cpu/qr_typed.h"
#define LM_TYPE c128
#define LAPACK(real_name, complex_name) LAPACKE_z##complex_name##_work
#include "cpu/qr_typed.h"

static int threads_for(const lm_qr_operands *on) {
  double steps = (double)lm_min(on->m, on->n), count = (double)on->shape.count;
  return lm_cpu_member_threads(count * (double)on->m * (steps + 1) * (double)(on->n + on->columns),
                               on->shape.count, steps >= LARGE_ORDER);
}

static int64_t take(qr_plan *plan, int64_t bytes) {
  int64_t start = plan->thread_bytes;
  plan->thread_bytes += lm_cpu_scratch_bytes(bytes);
  return start;
}

static lm_status prepare(lm_command *base) {
  const lm_qr_command *command = (const lm_qr_command *)base;
  const lm_qr_operands *on = &command->on;
  int64_t size = lm_dtype_size(command->dtype);
  qr_plan *plan = LM_PLAN(qr_plan, base);
  plan->threads = threads_for(on);
  plan->width = lm_min(on->columns, PANEL_COLUMNS);
  int64_t work = (lm_max(lm_min(on->n, 16 * on->m), plan->width) + LAPACK_BLOCK + 1) * LAPACK_BLOCK;
  work = lm_max(work, on->n);
  /* LAPACK counts in 32 bits. */
  plan->plain = on->m * on->n <= PLAIN_ELEMENTS || on->m > INT32_MAX || work > INT32_MAX;
  plan->work_elements = plan->plain ? 0 : work;
  take(plan, on->m * on->n * size);
  plan->taus_at = take(plan, lm_min(on->m, on->n) * size);
  plan->scales_at = take(plan, on->n * size);
  plan->panel_at = take(plan, on->m * plan->width * size);
  plan->work_at = take(plan, plan->work_elements * size);
  base->workspace_bytes = plan->threads * plan->thread_bytes;
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_qr_command *command = (const lm_qr_command *)base;
  lm_cpu_share(LM_PLAN(const qr_plan, base)->threads, command->on.shape.count,
               LM_VISITOR_FOR(command->dtype, lm_visit_members), command);
  return LM_OK;
}

const lm_executor lm_cpu_qr = {prepare, run};
