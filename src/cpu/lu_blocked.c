/* One matrix at a time, in a column-major copy. Members that share factors form one system, whose
 * right-hand sides are solved together in wide panels. Threads divide the systems if there are
 * enough, else the columns, and else they are left to OpenBLAS. */
#include "cpu/lu.h"
#include "cpu/members.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>

enum {
  CACHE_LINE = 64,
  /* A panel is wide enough to repay BLAS's packing of the factors, and fills the cache if it can.
   */
  PANEL_COLUMNS = 384,
  PANEL_ELEMENTS = 16384,
  COLUMNS_PER_THREAD = 32,
  ROW_PANEL_COLUMNS = 16,
  /* From here on, a few matrices are better factored in turn by all threads. */
  LARGE_ORDER = 768,
  /* From here on, a matrix that has all threads goes to OpenBLAS's getrf, which uses them better.
   * On one core of an AMD Zen 3, our recursion over BLAS was as fast or faster, up to 1,500. */
  GETRF_ORDER = 192,
  /* The recursion ends at panels this wide. */
  PLAIN_COLUMNS = 8,
};

typedef struct blocked_plan {
  int64_t sharers;    /* consecutive members that have the same factors */
  int64_t width;      /* of a panel */
  int system_threads; /* if more than 1, the next two are 1 */
  int column_threads;
  int copy_threads;
  bool panel_by_rows; /* as the solution is, if it is wide */
  bool calls_getrf;
  /* Each system's thread has these parts, in this order, with a panel for each column thread. */
  int64_t factor_bytes, pivot_bytes, flag_bytes, panel_bytes, thread_bytes;
} blocked_plan;

typedef lm_cpu_matrix view;

/* The system that one thread is working on. */
typedef struct linear_system {
  const lm_lu_command *command;
  const blocked_plan *plan;
  int64_t first; /* member */
  void *copy;
  view factors;        /* row-major or column-major: `copy`, or the operand itself */
  int32_t *pivots;     /* from 1 */
  uint8_t *overflowed; /* for each sharer, whether its solution is not finite */
  char *panels;
  bool tiny_pivot; /* BLAS multiplies by reciprocals, and this one's would overflow */
} linear_system;

static view member_view(const lm_lu_command *command, const lm_batch *batch, int64_t member,
                        int64_t column) {
  int64_t size = lm_dtype_size(command->dtype);
  char *data = lm_batch_member(batch, &command->on.shape, member, size);
  return (view){data + column * batch->col_stride * size, batch->row_stride, batch->col_stride};
}

static view transposed(view matrix) {
  return (view){matrix.data, matrix.col_stride, matrix.row_stride};
}

/* Whether BLAS can read the factors where they are. getri overwrites them. */
static bool applies_in_place(const lm_lu_command *command) {
  const lm_batch *a = &command->on.a;
  int64_t leading = lm_max(a->row_stride, a->col_stride);
  return command->job == LM_LU_APPLY && lm_batch_given(&command->on.b) &&
         lm_min(a->row_stride, a->col_stride) == 1 && leading >= command->on.n &&
         leading <= INT32_MAX;
}

/* An odd number of cache lines, so that a row of the copy does not fall into a few cache sets. */
static int64_t leading_dimension(const lm_lu_command *command) {
  int64_t line = CACHE_LINE / lm_dtype_size(command->dtype);
  return (lm_ceil_div(command->on.n, line) | 1) * line;
}

static linear_system open_system(const lm_lu_command *command, int thread) {
  const blocked_plan *plan = LM_PLAN(const blocked_plan, &command->base);
  char *copy = command->base.workspace + thread * plan->thread_bytes;
  char *pivots = copy + plan->factor_bytes, *flags = pivots + plan->pivot_bytes;
  return (linear_system){.command = command,
                         .plan = plan,
                         .copy = copy,
                         .factors = {copy, 1, leading_dimension(command)},
                         .pivots = (int32_t *)pivots,
                         .overflowed = (uint8_t *)flags,
                         .panels = flags + plan->flag_bytes};
}

/* False if they are out of range, in which case every sharer has been reported. */
static bool load_pivots(linear_system *self) {
  const lm_lu_operands *on = &self->command->on;
  if (!self->command->pivoting) return true;
  if (!lm_cpu_lu_screen(on, self->first)) {
    for (int64_t i = 1; i < self->plan->sharers; i++) lm_cpu_lu_screen(on, self->first + i);
    return false;
  }
  const int32_t *pivots = lm_cpu_lu_integers(on, &on->pivots, self->first);
  for (int64_t k = 0; k < on->n; k++) self->pivots[k] = pivots[k * on->pivots.row_stride];
  return true;
}

static void store_pivots(const linear_system *self) {
  const lm_lu_operands *on = &self->command->on;
  if (!self->command->pivoting) return;
  int32_t *pivots = lm_cpu_lu_integers(on, &on->pivots, self->first);
  for (int64_t k = 0; k < on->n; k++) pivots[k * on->pivots.row_stride] = self->pivots[k];
}

#define LM_TYPE f32
#define LETTER s
#define SCALAR(x) (x)
#include "cpu/lu_blocked_typed.h"
#define LM_TYPE f64
#define LETTER d
#define SCALAR(x) (x)
#include "cpu/lu_blocked_typed.h"
#define LM_TYPE c64
#define LETTER c
#define SCALAR(x) (&(lm_c64){(x), 0})
#include "cpu/lu_blocked_typed.h"
#define LM_TYPE c128
#define LETTER z
#define SCALAR(x) (&(lm_c128){(x), 0})
#include "cpu/lu_blocked_typed.h"

static int64_t count_sharers(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  int64_t sharers = 1;
  if (command->job != LM_LU_APPLY || on->a.members || on->pivots.members) return 1;
  for (int axis = on->shape.ndim - 1; axis >= 0; axis--) {
    if (on->a.strides[axis] != 0 || on->pivots.strides[axis] != 0) break;
    sharers *= on->shape.extents[axis];
  }
  return sharers;
}

static void plan_threads(const lm_lu_command *command, blocked_plan *plan) {
  const lm_lu_operands *on = &command->on;
  int64_t systems = on->shape.count / plan->sharers, columns = plan->sharers * on->columns;
  int threads = lm_cpu_threads(lm_cpu_lu_operations(command));
  int64_t by_columns = lm_min(lm_cpu_threads((double)(on->n * on->n) * (double)columns),
                              columns / COLUMNS_PER_THREAD);
  bool in_turn =
      systems == 1 || (systems < threads && (on->n >= LARGE_ORDER || by_columns > systems));
  plan->system_threads = in_turn ? 1 : (int)lm_min(systems, threads);
  plan->column_threads = in_turn ? (int)lm_max(by_columns, 1) : 1;
  plan->copy_threads = in_turn ? lm_cpu_threads((double)(on->n * on->n)) : 1;
  plan->calls_getrf = command->pivoting && in_turn && on->n >= GETRF_ORDER;
  int64_t widest = lm_max(PANEL_COLUMNS, PANEL_ELEMENTS / lm_max(on->n, 1));
  plan->width = lm_min(lm_ceil_div(columns, plan->column_threads), widest);
}

static lm_status prepare(lm_command *base) {
  const lm_lu_command *command = (const lm_lu_command *)base;
  int64_t n = command->on.n, size = lm_dtype_size(command->dtype);
  blocked_plan *plan = LM_PLAN(blocked_plan, base);
  plan->sharers = count_sharers(command);
  plan_threads(command, plan);
  plan->panel_by_rows = command->on.columns >= ROW_PANEL_COLUMNS && command->on.x.col_stride == 1;
  plan->factor_bytes = applies_in_place(command) ? 0 : n * leading_dimension(command) * size;
  plan->pivot_bytes = lm_round_up(n * (int64_t)sizeof(int32_t), CACHE_LINE);
  plan->flag_bytes = lm_round_up(plan->sharers, CACHE_LINE);
  plan->panel_bytes = lm_round_up(n * plan->width * size, CACHE_LINE);
  plan->thread_bytes = plan->factor_bytes + plan->pivot_bytes + plan->flag_bytes +
                       plan->column_threads * plan->panel_bytes;
  base->workspace_bytes = plan->system_threads * plan->thread_bytes;
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_lu_command *command = (const lm_lu_command *)base;
  const blocked_plan *plan = LM_PLAN(const blocked_plan, base);
  lm_cpu_share(plan->system_threads, command->on.shape.count / plan->sharers,
               LM_VISITOR_FOR(command->dtype, lm_visit_systems), command);
  return LM_OK;
}

const lm_executor lm_cpu_lu_blocked = {prepare, run};
