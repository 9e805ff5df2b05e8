/* LU commands on our own kernel, kernels/lu.cu, compiled for the exact size. */
#include "cuda/lu.h"
#include "cuda/lu_geometry.h"
#include "cuda/size_classes.h"

#include <stdio.h>

enum {
  /* Shared factors are worth two more launches from this many members on. */
  LEAST_MEMBERS_AS_COLUMNS = 4096,
  /* A member's columns are cut into spans until each multiprocessor has this many threads. */
  WANTED_THREADS = 1024,
  /* The most shared memory that a block with a packed U and one right-hand side takes. */
  PACKED_BYTES = 72 << 10,
};

typedef struct variant {
  lm_lu_problem problem;
  lm_lu_tuning tuning;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const lm_lu_problem *problem = &((const variant *)key)->problem;
  const lm_lu_tuning *tuning = &((const variant *)key)->tuning;
  lm_lu_memory memory = lm_lu_lay_out(problem, tuning);
  lm_text_add(source,
              "#include \"core/commands/lu.h\"\n#include \"core/scalar.h\"\nusing T = lm_%s;\n"
              "constexpr lm_lu_job JOB = lm_lu_job(%d);\n"
              "constexpr bool PIVOTING = %d, TRANSPOSED = %d, HAS_B = %d, ONE_CHUNK = %d, "
              "CARRIES_B = %d, STORES_BY_ROWS = %d, SIZED = %d;\n",
              lm_dtype_name(problem->dtype), problem->job, problem->pivoting, problem->transposed,
              problem->has_b, problem->one_chunk, lm_lu_carries_b(problem),
              lm_lu_stores_by_rows(problem, tuning->lanes), problem->sized);
  lm_text_add(source,
              "constexpr int N = %d, CHUNK = %d, LANES = %d, PANEL = %d, THREADS = %d, "
              "RESIDENT_BLOCKS = %d;\n",
              problem->n, problem->chunk, tuning->lanes, tuning->panel, tuning->threads,
              (int)lm_max(1, tuning->resident_warps * 32 / tuning->threads));
  lm_text_add(source,
              "constexpr int B_AT = %d, X_AT = %d, ORDER_AT = %d, PIVOTS_AT = %d, BUFFERS_AT = %d, "
              "BUFFER_BYTES = %d, TEAM_BYTES = %d;\n",
              memory.b_at, memory.x_at, memory.order_at, memory.pivots_at, memory.buffers_at,
              memory.buffer_bytes, memory.team_bytes);
  lm_text_add(
      source,
      "constexpr int PIVOT_ROWS_STEP = %d, ORDERED_ROW_STEP = %d, ORDERED_MEMBER_STEP = %d;\n",
      memory.pivot_rows_step, memory.ordered_row_step, memory.ordered_member_step);
  lm_text_add(source,
              "constexpr bool PACKS_U = %d;\nconstexpr int STAGED = %d, PIVOT_ROWS_AT = %d;\n",
              lm_lu_packs_u(problem, tuning->lanes), lm_lu_staged_columns(problem, tuning->lanes),
              memory.pivot_rows_at);
  lm_tile_write(source, "A", memory.a);
  lm_tile_write(source, "B", memory.b);
  lm_tile_write(source, "X", memory.x);
  lm_tile_write(source, "LU", memory.lu);
  lm_tile_write(source, "PIVOT", memory.pivots);
  lm_text_add(source, "#include \"cuda/kernels/lu.cu\"\n");
}

static int shared_bytes(const void *key) {
  const variant *self = key;
  int teams = self->tuning.threads / lm_lu_team(self->tuning.lanes);
  return teams * lm_lu_lay_out(&self->problem, &self->tuning).team_bytes;
}

/* --- The operands as the kernel sees them --- */

static bool can_be_columns(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  return lm_lu_shares_factors(command) && on->shape.count >= LEAST_MEMBERS_AS_COLUMNS &&
         on->shape.ndim == 1 && on->columns == 1 && on->b.data && on->x.data &&
         !on->in_class.entries;
}

static void arrange(const lm_lu_command *command, bool columns_are_members, lm_lu_operands *on) {
  *on = command->on;
  if (command->transposed) {
    on->a.row_stride = command->on.a.col_stride;
    on->a.col_stride = command->on.a.row_stride;
  }
  if (!columns_are_members) return;
  on->columns = on->shape.count;
  on->shape.count = on->shape.extents[0] = 1;
  on->b.col_stride = on->b.strides[0];
  on->x.col_stride = on->x.strides[0];
}

static lm_lu_problem problem_of(const lm_lu_command *command, const lm_lu_operands *on) {
  int n = (int)on->n;
  bool has_b = lm_lu_solves(command) && lm_batch_given(&on->b);
  bool by_chunks = has_b || command->job == LM_LU_APPLY;
  int chunk = by_chunks ? lm_lu_chunk(command->dtype, on->columns) : 1;
  return (lm_lu_problem){
      .dtype = command->dtype,
      .n = n,
      .job = command->job == LM_LU_SLOGDET ? LM_LU_DET : command->job,
      .pivoting = command->pivoting,
      .transposed = command->transposed,
      .has_b = has_b,
      .chunk = chunk,
      .one_chunk = !by_chunks || on->columns == chunk,
      .a_by_columns = lm_tile_by_columns(&on->a, n, n),
      .b_by_columns = lm_tile_by_columns(&on->b, n, chunk),
      .x_by_columns = lm_tile_by_columns(&on->x, n, by_chunks ? chunk : n),
      .sized = on->in_class.entries != NULL,
  };
}

static lm_lu_tuning tuning_of(const lm_lu_problem *problem) {
  lm_lu_tuning trial = lm_lu_read_trial();
  return lm_lu_with_trial(lm_lu_tune(problem, trial.lanes), trial);
}

/* Cuts each member's columns into spans if the members alone would not fill the card. A span reads
 * its matrix again, so an inverse in place is never cut. */
static void cut_columns(const lm_card *card, const variant *key, const lm_lu_operands *on,
                        lm_lu_plan *plan) {
  int chunk = key->problem.chunk;
  int64_t chunks = key->problem.one_chunk ? 1 : lm_ceil_div(on->columns, chunk);
  int64_t wanted = (int64_t)card->multiprocessors * WANTED_THREADS / key->tuning.lanes;
  int64_t each = key->problem.has_b && !key->problem.sized
                     ? lm_max(1, chunks * on->shape.count / wanted)
                     : chunks;
  /* Chunks that are spans of their own can be packed, which counts for more while A is small. */
  if (plan->columns_are_members && on->n <= 2 * chunk) each = 1;
  each = lm_min(each, chunks);
  plan->span_columns = each * chunk;
  plan->spans = each ? lm_ceil_div(chunks, each) : 1;
}

static void find_packed(const lm_lu_problem *problem, const lm_lu_operands *on, lm_lu_plan *plan) {
  int64_t spans = plan->spans;
  bool even = problem->one_chunk ||
              (plan->span_columns == problem->chunk && on->columns == spans * problem->chunk);
  int64_t x_columns =
      problem->job == LM_LU_FACTOR || lm_lu_inverts(problem) ? on->n : problem->chunk;
  plan->a_packed = spans == 1 && lm_tile_is_packed(&on->a, &on->shape, on->n, on->n, 1);
  plan->pivots_packed = spans == 1 && lm_tile_is_packed(&on->pivots, &on->shape, on->n, 1, 1);
  plan->b_packed = even && lm_tile_is_packed(&on->b, &on->shape, on->n, problem->chunk, spans);
  plan->x_packed = even && lm_tile_is_packed(&on->x, &on->shape, on->n, x_columns, spans);
}

static int members_in_block(const lm_lu_tuning *tuning) {
  int team = lm_lu_team(tuning->lanes);
  return tuning->threads / team * (team / tuning->lanes);
}

/* Where a multiprocessor holds only one member, lu_panels.cu factors a batch that fills the card
 * faster (on an H200). A solve packs U, so that two may fit. */
static bool suits_panels(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  const lm_card *card = &lm_cuda_of(&command->base)->card;
  bool two_fit =
      command->job == LM_LU_SOLVE && card->multiprocessor_shared_bytes >= 2 * PACKED_BYTES;
  return command->job != LM_LU_APPLY && !two_fit && on->columns <= 1 &&
         on->n >= LM_LU_LEAST_CROWDED && lm_dtype_size(command->dtype) == 8 &&
         on->shape.count >= 2 * (int64_t)card->multiprocessors;
}

/* A member of over 96 doubles a row leaves room for one block on a multiprocessor, and then cuBLAS
 * is faster for thousands of columns (on an H200). */
static bool suits_kernel(const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  bool inverts = command->job == LM_LU_SOLVE && !lm_batch_given(&on->b);
  if (on->n == 0 || on->n > lm_lu_largest(command->dtype, inverts) ||
      command->job == LM_LU_CHECK_PIVOTS || suits_panels(command))
    return false;
  return on->n <= 96 || command->dtype == LM_F32 || on->columns < 4096;
}

lm_status lm_lu_small_prepare(lm_lu_command *command) {
  static const lm_kernel_family family = {"lu", write_kernel, shared_bytes};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_lu_plan *plan = lm_lu_plan_of(command);
  if (!suits_kernel(command)) return LM_OK;

  lm_lu_operands on;
  plan->columns_are_members = can_be_columns(command);
  arrange(command, plan->columns_are_members, &on);
  variant key = {.problem = problem_of(command, &on)};
  key.tuning = tuning_of(&key.problem);
  const lm_kernel *kernel = NULL;
  for (;; key.tuning.threads /= 2) {
    LM_TRY(lm_kernel_find(cuda, &family, &key, sizeof key, &kernel));
    if (lm_kernel_shared_bytes(kernel) <= cuda->card.block_shared_bytes) break;
    if (key.tuning.threads <= lm_lu_team(key.tuning.lanes)) return LM_OK;
  }
  plan->kernel = kernel;
  cut_columns(&cuda->card, &key, &on, plan);
  find_packed(&key.problem, &on, plan);
  plan->launch =
      (lm_launch){lm_ceil_div(on.shape.count * plan->spans, members_in_block(&key.tuning)),
                  key.tuning.threads, lm_kernel_shared_bytes(kernel)};
  if (key.problem.sized) plan->launch = lm_class_launch(&cuda->card, plan->launch);
  if (plan->spans > 1 || plan->columns_are_members) {
    command->base.workspace_bytes = command->on.shape.count * (int64_t)sizeof(int32_t);
    LM_TRY(lm_lu_step_prepare(command, LM_LU_STEP_START));
    LM_TRY(lm_lu_step_prepare(command, LM_LU_STEP_CONCLUDE));
  }
  return LM_OK;
}

lm_status lm_lu_small_run(const lm_lu_command *command) {
  const lm_lu_plan *plan = lm_lu_plan_of(command);
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_lu_arguments arguments = {
      .spans = plan->spans,
      .span_columns = plan->span_columns,
      .verdicts = (int32_t *)command->base.workspace,
      .columns_are_members = plan->columns_are_members,
      .conjugated = command->conjugated,
      .keeps_failed = command->keeps_failed,
      .a_packed = plan->a_packed,
      .b_packed = plan->b_packed,
      .x_packed = plan->x_packed,
      .pivots_packed = plan->pivots_packed,
  };
  arrange(command, plan->columns_are_members, &arguments.on);
  arguments.items = arguments.on.shape.count * plan->spans;
  if (!arguments.verdicts) return lm_kernel_launch(cuda, plan->kernel, plan->launch, &arguments);
  lm_lu_step_arguments steps = lm_lu_step_arguments_of(command);
  LM_TRY(lm_lu_step_run(command, LM_LU_STEP_START, &steps));
  LM_TRY(lm_kernel_launch(cuda, plan->kernel, plan->launch, &arguments));
  return lm_lu_step_run(command, LM_LU_STEP_CONCLUDE, &steps);
}
