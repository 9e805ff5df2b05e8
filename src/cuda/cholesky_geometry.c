#include "cuda/cholesky_geometry.h"

enum { WARP = 32 };

/* With room for one member on a multiprocessor, cuSOLVER factors faster (on an H200). */
int lm_cholesky_largest(lm_dtype dtype, lm_cholesky_job job) {
  if (dtype == LM_F32 || !lm_cholesky_factors(job)) return 128;
  return dtype == LM_C128 ? 64 : 96;
}

/* A column must fit a lane's registers, and the code grows as the square of n. */
int lm_cholesky_lane_columns(lm_dtype dtype, int64_t n, int64_t columns) {
  bool one_chunk = columns <= lm_cholesky_chunk(dtype, n, columns);
  if (one_chunk || n > (lm_dtype_is_complex(dtype) ? 16 : 32)) return 0;
  int lanes = 8;
  while (lanes < lm_min(n, columns)) lanes *= 2;
  return lanes;
}

int lm_cholesky_chunk(lm_dtype dtype, int64_t n, int64_t columns) {
  int64_t most = (dtype == LM_F32 ? 16 : dtype == LM_C128 ? 4 : 8) / (n > 64 ? 2 : 1);
  return (int)lm_max(1, lm_min(columns, most));
}

/* Fewer lanes share the overhead of a step among more rows, but leave room for fewer warps. The
 * limits fit bench/tune_cholesky.lua's figures on an H200. */
static int choose_lanes(const lm_cholesky_problem *problem) {
  enum { TEAM_BYTES = 10240, MOST_ROWS = 8, MOST_SIDE_BYTES = 256 };
  int n = problem->n, size = (int)lm_dtype_size(problem->dtype), lanes = 1;
  for (; lanes < WARP; lanes *= 2) {
    int rows = (int)lm_ceil_div(n, lanes);
    int budget = n >= 16 ? 2 * TEAM_BYTES : TEAM_BYTES;
    if (WARP / lanes * n * (n + problem->chunk) * size <= budget && rows <= MOST_ROWS &&
        rows * problem->chunk * size <= MOST_SIDE_BYTES)
      break;
  }
  return lanes;
}

lm_cholesky_tuning lm_cholesky_tune(const lm_cholesky_problem *problem, int lanes) {
  if (lanes <= 0) lanes = problem->lane_columns ? problem->lane_columns : choose_lanes(problem);
  int n = problem->n, size = (int)lm_dtype_size(problem->dtype);
  return (lm_cholesky_tuning){.lanes = lanes,
                              .panel = size == 4 && problem->chunk <= 4 ? 8 : 4,
                              .threads = n <= 4 ? 128 : WARP,
                              .resident_warps = problem->lane_columns ? (size == 4 ? 16 : 12) : 1,
                              .skips_upper =
                                  n * size >= 128 || (n >= 16 && problem->job > LM_CHOLESKY_SOLVE)};
}

lm_cholesky_memory lm_cholesky_lay_out(const lm_cholesky_problem *problem, int lanes) {
  int n = problem->n, size = (int)lm_dtype_size(problem->dtype);
  bool solves = problem->job != LM_CHOLESKY_FACTOR && !problem->lane_columns;
  bool reads_across = problem->a_by_columns ? problem->job != LM_CHOLESKY_BACKWARD
                                            : lm_cholesky_goes_backward(problem->job);
  lm_tile_shape square = {size, n, n, lanes, reads_across && lanes > 1};
  lm_tile_shape chunk = {size, n, problem->chunk, lanes};
  /* Lanes read both rows and columns, so a column-major square is padded as its transpose is. */
  lm_cholesky_memory memory = {.a = lm_tile_plan(&square, false, true),
                               .b = lm_tile_plan(&chunk, problem->b_by_columns, true),
                               .x = lm_tile_plan(&chunk, problem->x_by_columns, true)};
  memory.team_bytes = memory.b_at = lm_tile_bytes(&square, &memory.a);
  memory.a.by_columns = problem->a_by_columns;
  if (solves)
    memory.team_bytes +=
        (int)lm_max(lm_tile_bytes(&chunk, &memory.b), lm_tile_bytes(&chunk, &memory.x));
  return memory;
}
