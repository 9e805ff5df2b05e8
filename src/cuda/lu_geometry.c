#include "cuda/lu_geometry.h"

#include <stdlib.h>

enum { WARP = 32, WIDEST_ACCESS = 16 };

/* 32-bit registers for one element. */
static int words_of(lm_dtype dtype) { return (int)lm_dtype_size(dtype) / 4; }

/* A thread holds a row, and a large inverse is slow to compile. */
int lm_lu_largest(lm_dtype dtype, bool inverts) {
  return dtype == LM_C128 ? 64 : dtype == LM_F32 && !inverts ? 192 : 128;
}

int lm_lu_chunk(lm_dtype dtype, int64_t columns) {
  return (int)lm_max(1, lm_min(columns, dtype == LM_C128 ? 8 : 16));
}

bool lm_lu_carries_b(const lm_lu_problem *problem) {
  return problem->job == LM_LU_SOLVE && problem->has_b && problem->one_chunk && problem->chunk <= 4;
}

bool lm_lu_packs_u(const lm_lu_problem *problem, int lanes) {
  return lm_lu_carries_b(problem) && !problem->sized && words_of(problem->dtype) == 2 &&
         problem->n >= LM_LU_LEAST_CROWDED && lanes == 4 * WARP;
}

bool lm_lu_stores_by_rows(const lm_lu_problem *problem, int lanes) {
  return problem->job == LM_LU_FACTOR && !problem->x_by_columns && lanes >= WARP &&
         lanes >= problem->n;
}

static int panel_of(int n) { return n <= 5 ? n : 4; }

/* What a thread needs for its rows, the panel's weights and its bookkeeping, as ptxas 13.0 finds.
 */
static int registers_for(const lm_lu_problem *problem, int lanes) {
  int n = problem->n, rows = (int)lm_ceil_div(n, lanes), words = words_of(problem->dtype);
  int carried = lm_lu_carries_b(problem) ? problem->chunk : 0;
  int width = (int)lm_max(n + carried, problem->chunk) + panel_of(n);
  return rows * width * words + 20;
}

/* Fewer lanes share the overhead of a step among more rows, but leave room for fewer warps. The
 * limits fit bench/tune_lu.lua's figures on an H200. */
static bool wants_more_lanes(const lm_lu_problem *problem, int lanes) {
  int rows = (int)lm_ceil_div(problem->n, lanes), registers = registers_for(problem, lanes);
  bool splits_evenly = rows % 2 == 0 && lanes < WARP;
  int comfortable = !lm_lu_carries_b(problem) ? 160 : problem->dtype == LM_F64 ? 170 : 165;
  if (lanes > WARP) return rows > 1;
  return rows > 8 || (rows > 1 && registers > (splits_evenly ? comfortable : 232));
}

/* Groups that leave lanes of the warp over are slower to search, and win only where a power of two
 * would hold much padding in registers that are already short. */
static int choose_lanes(const lm_lu_problem *problem) {
  int n = problem->n, words = words_of(problem->dtype), lanes = 1;
  if (problem->job != LM_LU_APPLY && words > 1 && n >= 17 && n <= 20)
    return words == 2 && n <= 18 ? 6 : 10;
  while (wants_more_lanes(problem, lanes)) lanes = lanes < WARP ? 2 * lanes : lanes + WARP;
  return lanes;
}

/* The steps of one member wait on each other, so speed follows the number of resident warps. Each
 * quarter of a multiprocessor has 512 registers for each lane. */
lm_lu_tuning lm_lu_tune(const lm_lu_problem *problem, int lanes) {
  if (lanes <= 0) lanes = choose_lanes(problem);
  int warps =
      4 *
      (512 / (int)lm_round_up(lm_max(registers_for(problem, lanes), problem->n <= 2 ? 40 : 80), 8));
  return (lm_lu_tuning){lanes, panel_of(problem->n),
                        lanes > WARP      ? lanes
                        : problem->n <= 3 ? 128
                                          : WARP,
                        warps};
}

lm_lu_tuning lm_lu_read_trial(void) {
  char *text = getenv("LUMAT_LU_TUNING");
  lm_lu_tuning trial = {0};
  int *fields[] = {&trial.lanes, &trial.panel, &trial.threads, &trial.resident_warps};
  for (int i = 0; text && i < LM_COUNT(fields); i++) *fields[i] = (int)strtol(text, &text, 10);
  return trial;
}

lm_lu_tuning lm_lu_with_trial(lm_lu_tuning tuning, lm_lu_tuning trial) {
  if (trial.lanes > 0) tuning.lanes = trial.lanes;
  if (trial.panel > 0) tuning.panel = trial.panel;
  if (trial.threads > 0) tuning.threads = trial.threads;
  if (trial.resident_warps > 0) tuning.resident_warps = trial.resident_warps;
  return tuning;
}

/* --- Shared memory --- */

static int place(int *end, int64_t bytes) {
  int start = *end;
  *end += (int)lm_round_up(bytes, WIDEST_ACCESS);
  return start;
}

lm_lu_memory lm_lu_lay_out(const lm_lu_problem *problem, const lm_lu_tuning *tuning) {
  int lanes = tuning->lanes, panel = tuning->panel;
  int n = problem->n, size = (int)lm_dtype_size(problem->dtype), job = problem->job;
  int slots = (int)lm_ceil_div(n, lanes) * lm_lu_team(lanes);
  bool inverts = lm_lu_inverts(problem);
  bool solves = (job == LM_LU_SOLVE && !inverts) || job == LM_LU_APPLY;
  lm_tile_shape square = {size, n, n, lanes}, chunk = {size, n, problem->chunk, lanes};
  lm_tile_shape staged = {size, n, lm_lu_staged_columns(problem, lanes), lanes};
  lm_tile_shape indices = {sizeof(int32_t), n, 1, lanes};
  lm_lu_memory memory = {
      .a = lm_tile_plan(&staged, problem->a_by_columns, job != LM_LU_APPLY),
      .b = lm_tile_plan(&chunk, problem->b_by_columns, true),
      .x = lm_tile_plan(&chunk, problem->x_by_columns, true),
      .lu = lm_tile_plan(&square, problem->x_by_columns, true),
      .pivots = lm_tile_plan(&indices, true, false),
  };
  int x_bytes = solves ? lm_tile_bytes(&chunk, &memory.x) : 0;
  /* After the only chunk, the factors are no longer needed. */
  int first_bytes =
      (int)lm_max(lm_tile_bytes(&staged, &memory.a), problem->one_chunk ? x_bytes : 0);
  /* One access of padding keeps the members' pivot rows in different banks. */
  memory.pivot_rows_step = panel * panel + WIDEST_ACCESS / size;
  int last_panel = (n - 1) / panel * panel, members = lm_lu_team(lanes) / lanes;
  bool by_rows = lm_lu_stores_by_rows(problem, lanes);
  int step = slots + by_rows;
  int factors =
      (int)lm_max(n * step, n > panel ? last_panel * step + members * memory.pivot_rows_step : 0);
  if (lm_lu_packs_u(problem, lanes)) {
    memory.pivot_rows_at = (int)lm_round_up(n * (n + 1) / 2, WIDEST_ACCESS / size);
    factors = memory.pivot_rows_at + (last_panel + panel) * panel;
  }
  if (job != LM_LU_APPLY) first_bytes = (int)lm_max(first_bytes, factors * size);
  /* Odd numbers of accesses keep rows, and members, in different banks. */
  int packed = WIDEST_ACCESS / size;
  memory.ordered_row_step = (int)(lm_ceil_div(last_panel + panel, packed) | 1) * packed;
  memory.ordered_member_step = (n * memory.ordered_row_step / packed | 1) * packed;
  if (inverts) first_bytes = (int)lm_max(first_bytes, members * memory.ordered_member_step * size);
  if (job == LM_LU_FACTOR || inverts)
    first_bytes = (int)lm_max(first_bytes, lm_tile_bytes(&square, &memory.lu));

  int *end = &memory.team_bytes;
  place(end, first_bytes);
  memory.b_at = place(end, lm_max(problem->has_b ? lm_tile_bytes(&chunk, &memory.b) : 0,
                                  problem->one_chunk ? 0 : x_bytes));
  memory.x_at = problem->one_chunk ? 0 : memory.b_at;
  memory.order_at =
      place(end, by_rows || (solves && problem->pivoting) ? slots * (int)sizeof(int32_t) : 0);
  bool has_pivots = problem->pivoting && (job == LM_LU_FACTOR || job == LM_LU_APPLY);
  memory.pivots_at = place(end, has_pivots ? lm_tile_bytes(&indices, &memory.pivots) : 0);
  if (lanes > WARP)
    memory.buffer_bytes = (int)lm_round_up((panel + problem->chunk + 1) * size, WIDEST_ACCESS) + 32;
  memory.buffers_at = place(end, 2 * memory.buffer_bytes);
  return memory;
}
