/* Cholesky commands on our own kernel, kernels/cholesky.cu, compiled for the exact size. */
#include "cuda/cholesky.h"
#include "cuda/cholesky_geometry.h"
#include "cuda/scratch.h"
#include "cuda/size_classes.h"

#include <stdlib.h>

enum {
  WARP = 32,
  /* A shared triangle is worth two more launches from this many members on. */
  LEAST_MEMBERS_AS_COLUMNS = 4096,
  /* A member's columns are cut into spans until each multiprocessor has this many threads. */
  WANTED_THREADS = 1024,
  FEW_WARPS = 12, /* on each multiprocessor */
};

typedef struct variant {
  lm_cholesky_problem problem;
  lm_cholesky_tuning tuning;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const lm_cholesky_problem *problem = &((const variant *)key)->problem;
  const lm_cholesky_tuning *tuning = &((const variant *)key)->tuning;
  lm_cholesky_memory memory = lm_cholesky_lay_out(problem, tuning->lanes);
  bool skips_upper =
      tuning->skips_upper && !problem->keeps_upper && problem->n % memory.a.copied == 0;
  lm_text_add(source,
              "#include \"core/commands/cholesky.h\"\n#include \"core/scalar.h\"\n"
              "using T = lm_%s;\nconstexpr lm_cholesky_job JOB = lm_cholesky_job(%d);\n"
              "constexpr bool KEEPS_UPPER = %d, ONE_CHUNK = %d, SKIPS_UPPER = %d, SIZED = %d, "
              "LANE_COLUMNS = %d;\n",
              lm_dtype_name(problem->dtype), problem->job, problem->keeps_upper, problem->one_chunk,
              skips_upper, problem->sized, problem->lane_columns > 0);
  lm_text_add(source,
              "constexpr int N = %d, CHUNK = %d, LANES = %d, PANEL = %d, THREADS = %d, "
              "RESIDENT_BLOCKS = %d, B_AT = %d, TEAM_BYTES = %d;\n",
              problem->n, problem->chunk, tuning->lanes, tuning->panel, tuning->threads,
              (int)lm_max(1, tuning->resident_warps * WARP / tuning->threads), memory.b_at,
              memory.team_bytes);
  lm_tile_write(source, "A", memory.a);
  lm_tile_write(source, "B", memory.b);
  lm_tile_write(source, "X", memory.x);
  lm_text_add(source, "#include \"cuda/kernels/cholesky.cu\"\n");
}

static int shared_bytes(const void *key) {
  const variant *self = key;
  return self->tuning.threads / WARP *
         lm_cholesky_lay_out(&self->problem, self->tuning.lanes).team_bytes;
}

/* --- The operands as the kernel sees them --- */

static bool can_be_columns(const lm_cholesky_command *command) {
  const lm_cholesky_operands *on = &command->on;
  return lm_cholesky_shares_factor(command) && on->shape.count >= LEAST_MEMBERS_AS_COLUMNS &&
         on->shape.ndim == 1 && on->columns == 1 && on->b.data && on->x.data &&
         !on->in_class.entries;
}

static lm_cholesky_operands arrange(const lm_cholesky_command *command) {
  lm_cholesky_operands on = command->on;
  if (!lm_cholesky_plan_of(command)->columns_are_members) return on;
  on.columns = on.shape.count;
  on.shape.count = on.shape.extents[0] = 1;
  on.b.col_stride = on.b.strides[0];
  on.x.col_stride = on.x.strides[0];
  return on;
}

static int lane_columns_of(const lm_cholesky_command *command, const lm_cholesky_operands *on) {
  if (on->in_class.entries || lm_cholesky_plan_of(command)->columns_are_members ||
      lm_tile_by_columns(&on->b, on->n, on->columns) ||
      lm_tile_by_columns(&on->x, on->n, on->columns))
    return 0;
  return lm_cholesky_lane_columns(command->dtype, on->n, on->columns);
}

static lm_cholesky_problem problem_of(const lm_cholesky_command *command,
                                      const lm_cholesky_operands *on) {
  int n = (int)on->n, lane_columns = lane_columns_of(command, on);
  int chunk = lane_columns ? 1 : lm_cholesky_chunk(command->dtype, n, on->columns);
  return (lm_cholesky_problem){
      .dtype = command->dtype,
      .n = n,
      .job = command->job,
      .keeps_upper = on->keeps_upper,
      .chunk = chunk,
      .one_chunk = command->job == LM_CHOLESKY_FACTOR || on->columns == chunk,
      .lane_columns = lane_columns,
      .a_by_columns = lm_tile_by_columns(&on->a, n, n),
      .b_by_columns = lm_tile_by_columns(&on->b, n, chunk),
      .x_by_columns = lm_tile_by_columns(&on->x, n, chunk),
      .sized = on->in_class.entries != NULL,
  };
}

/* A batch that leaves the card mostly idle ends soonest with a warp for each member. A warp with
 * fewer members than it has room for loads them element by element, for up to 15 us on an H200. */
static int lanes_for(const lm_cholesky_command *command, const lm_cholesky_problem *problem) {
  int64_t few = (int64_t)FEW_WARPS * lm_cuda_of(&command->base)->card.multiprocessors;
  bool spreads = problem->one_chunk && !problem->sized && problem->n > 2;
  return spreads && command->on.shape.count <= few ? WARP : 0;
}

/* LUMAT_CHOLESKY_TUNING is how bench/tune_cholesky.lua tries other geometries; -1 keeps a field.
 * With "0", specs reach that of a long batch. */
static lm_cholesky_tuning tuning_of(const lm_cholesky_command *command,
                                    const lm_cholesky_problem *problem) {
  char *trial = getenv("LUMAT_CHOLESKY_TUNING");
  int lanes = trial && *trial ? (int)strtol(trial, &trial, 10) : lanes_for(command, problem);
  lm_cholesky_tuning tuning = lm_cholesky_tune(problem, lanes);
  int *fields[] = {&tuning.panel, &tuning.threads, &tuning.resident_warps, &tuning.skips_upper};
  for (int i = 0; trial && *trial && i < LM_COUNT(fields); i++) {
    long value = strtol(trial, &trial, 10);
    if (value >= 0) *fields[i] = (int)value;
  }
  return tuning;
}

/* Cuts each member's columns into spans if the members alone would not fill the card. */
static void cut_columns(const lm_card *card, const variant *key, const lm_cholesky_operands *on,
                        lm_cholesky_plan *plan) {
  int chunk = key->problem.lane_columns ? key->tuning.lanes : key->problem.chunk;
  int64_t chunks = key->problem.one_chunk ? 1 : lm_ceil_div(on->columns, chunk);
  int64_t wanted = (int64_t)card->multiprocessors * WANTED_THREADS / key->tuning.lanes;
  int64_t each = lm_min(chunks, lm_max(1, chunks * on->shape.count / wanted));
  /* Chunks that are spans of their own can be packed, which counts for more while A is small. */
  if (plan->columns_are_members && on->n <= chunk) each = 1;
  if (key->problem.sized) each = chunks;
  plan->span_columns = each * chunk;
  plan->spans = each ? lm_ceil_div(chunks, each) : 1;
}

static void find_packed(const lm_cholesky_problem *problem, const lm_cholesky_operands *on,
                        lm_cholesky_plan *plan) {
  int64_t n = on->n, spans = plan->spans, chunk = problem->chunk;
  plan->a_packed = spans == 1 && lm_tile_is_packed(&on->a, &on->shape, n, n, 1);
  if (problem->job == LM_CHOLESKY_FACTOR) {
    plan->x_packed = lm_tile_by_columns(&on->x, n, n) == problem->a_by_columns &&
                     lm_tile_is_packed(&on->x, &on->shape, n, n, 1);
  } else if (on->columns == spans * chunk) {
    plan->b_packed = lm_tile_is_packed(&on->b, &on->shape, n, chunk, spans);
    plan->x_packed = lm_tile_is_packed(&on->x, &on->shape, n, chunk, spans);
  }
}

static bool defers_verdicts(const lm_cholesky_plan *plan) {
  return plan->spans > 1 || plan->columns_are_members;
}

lm_status lm_cholesky_small_prepare(lm_cholesky_command *command) {
  static const lm_kernel_family family = {"cholesky", write_kernel, shared_bytes};
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  if (command->on.n == 0 || command->on.n > lm_cholesky_largest(command->dtype, command->job))
    return LM_OK;
  plan->columns_are_members = can_be_columns(command);
  lm_cholesky_operands on = arrange(command);
  variant key = {.problem = problem_of(command, &on)};
  key.tuning = tuning_of(command, &key.problem);
  const lm_kernel *kernel = NULL;
  LM_TRY(lm_kernel_find(cuda, &family, &key, sizeof key, &kernel));
  if (lm_kernel_shared_bytes(kernel) > cuda->card.block_shared_bytes) return LM_OK;
  plan->kernel = kernel;
  cut_columns(&cuda->card, &key, &on, plan);
  find_packed(&key.problem, &on, plan);
  plan->launch =
      (lm_launch){lm_ceil_div(on.shape.count * plan->spans, key.tuning.threads / key.tuning.lanes),
                  key.tuning.threads, lm_kernel_shared_bytes(plan->kernel)};
  if (key.problem.sized) plan->launch = lm_class_launch(&cuda->card, plan->launch);
  if (!defers_verdicts(plan)) return LM_OK;
  command->base.workspace_bytes = command->on.shape.count * (int64_t)sizeof(int32_t);
  return lm_cholesky_steps_prepare(command);
}

lm_status lm_cholesky_small_run(const lm_cholesky_command *command) {
  const lm_cholesky_plan *plan = lm_cholesky_plan_of(command);
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_cholesky_arguments arguments = {
      .on = arrange(command),
      .spans = plan->spans,
      .span_columns = plan->span_columns,
      .columns_are_members = plan->columns_are_members,
      .a_packed = plan->a_packed,
      .b_packed = plan->b_packed,
      .x_packed = plan->x_packed,
  };
  arguments.items = arguments.on.shape.count * plan->spans;
  if (!defers_verdicts(plan)) return lm_kernel_launch(cuda, plan->kernel, plan->launch, &arguments);
  arguments.verdicts = (int32_t *)command->base.workspace;
  lm_cholesky_step_arguments steps = {command->on, command->job, .count = command->on.shape.count,
                                      .verdicts = arguments.verdicts};
  LM_TRY(lm_scratch_clear(cuda, steps.verdicts, steps.count * (int64_t)sizeof(int32_t)));
  LM_TRY(lm_kernel_launch(cuda, plan->kernel, plan->launch, &arguments));
  return lm_cholesky_step_run(command, LM_CHOLESKY_CONCLUDE, &steps);
}
