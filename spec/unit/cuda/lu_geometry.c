/* Each bound here follows from how kernels/lu.cu indexes its shared memory. */
#include "cuda/lu_geometry.h"

#include "check.h"

enum { WARP = 32, WIDEST_ACCESS = 16, INDEX_BYTES = 4 };

typedef struct cut {
  lm_lu_problem problem;
  lm_lu_tuning tuning;
  lm_lu_memory memory;
  int size, members, slots;
} cut;

static bool is_power_of_two(int value) { return value > 0 && (value & (value - 1)) == 0; }

static void check_tuning(const cut *self) {
  const lm_lu_tuning *tuning = &self->tuning;
  int lanes = tuning->lanes, n = self->problem.n, rows = (int)lm_ceil_div(n, lanes);
  CHECK(lanes >= 1 && (lanes <= WARP || lanes % WARP == 0));
  CHECK(rows >= 1 && rows <= 8);
  CHECK(lanes > WARP ? tuning->threads == lanes && lanes - WARP < n : tuning->threads % WARP == 0);
  CHECK(tuning->threads <= 1024 && tuning->resident_warps * WARP >= tuning->threads);
  /* Pivot rows are shared in whole accesses. */
  CHECK(tuning->panel == n || tuning->panel * self->size % WIDEST_ACCESS == 0);
}

/* Returns the bytes from the tile's start to the end of its last element. */
static int check_tile(const cut *self, lm_tile tile, int columns, int size) {
  int n = self->problem.n, line = tile.by_columns ? n : columns, elements = n * columns;
  int member_step = elements / line * (line + tile.line_pad) + tile.member_pad;
  CHECK(is_power_of_two(tile.copied) && tile.copied * size <= WIDEST_ACCESS);
  CHECK(self->members * elements % tile.copied == 0);
  CHECK(tile.line_pad % tile.copied == 0 && (!tile.line_pad || line % tile.copied == 0));
  CHECK(tile.member_pad % tile.copied == 0 && (!tile.member_pad || elements % tile.copied == 0));
  CHECK(is_power_of_two(tile.access) && tile.access * size <= WIDEST_ACCESS);
  CHECK(tile.access == 1 || !tile.by_columns);
  CHECK(columns % tile.access == 0 && tile.line_pad % tile.access == 0);
  CHECK(member_step % tile.access == 0);
  return (self->members * member_step - tile.member_pad - tile.line_pad) * size;
}

/* A region is aligned and ends before the next one. */
static void check_region(int at, int bytes, int next) {
  CHECK(at % WIDEST_ACCESS == 0 && next % WIDEST_ACCESS == 0 && at + bytes <= next);
}

/* The end of what elimination and inversion keep at the start of the team's memory. */
static int check_factors(const cut *self) {
  const lm_lu_memory *memory = &self->memory;
  int n = self->problem.n, panel = self->tuning.panel, width = (int)lm_round_up(n, panel);
  int step = self->slots + lm_lu_stores_by_rows(&self->problem, self->tuning.lanes);
  int end = n * step;
  if (lm_lu_packs_u(&self->problem, self->tuning.lanes)) {
    CHECK(self->members == 1 && self->slots == self->tuning.lanes);
    check_region(0, n * (n + 1) / 2 * self->size, memory->pivot_rows_at * self->size);
    return (memory->pivot_rows_at + width * panel) * self->size;
  }
  if (n > panel) {
    int shared = (self->members - 1) * memory->pivot_rows_step + panel * panel;
    CHECK(memory->pivot_rows_step >= panel * panel && shared <= panel * step);
    CHECK(panel * step * self->size % WIDEST_ACCESS == 0);
    CHECK(memory->pivot_rows_step * self->size % WIDEST_ACCESS == 0);
    end = (int)lm_max(end, (width - panel) * step + shared);
  }
  if (lm_lu_inverts(&self->problem)) {
    CHECK(memory->ordered_row_step >= width);
    CHECK(memory->ordered_member_step >= n * memory->ordered_row_step);
    CHECK(memory->ordered_row_step * self->size % WIDEST_ACCESS == 0);
    CHECK(memory->ordered_member_step * self->size % WIDEST_ACCESS == 0);
    end = (int)lm_max(end, self->members * memory->ordered_member_step);
  }
  return end * self->size;
}

static void check_matrices(const cut *self) {
  const lm_lu_problem *problem = &self->problem;
  const lm_lu_memory *memory = &self->memory;
  int staged = lm_lu_staged_columns(problem, self->tuning.lanes);
  CHECK(staged <= problem->n && problem->n <= 2 * staged);
  check_region(0, check_tile(self, memory->a, staged, self->size), memory->b_at);
  if (problem->job != LM_LU_APPLY) check_region(0, check_factors(self), memory->b_at);
  if (problem->job == LM_LU_FACTOR || lm_lu_inverts(problem))
    check_region(0, check_tile(self, memory->lu, problem->n, self->size), memory->b_at);
}

static void check_columns(const cut *self) {
  const lm_lu_problem *problem = &self->problem;
  const lm_lu_memory *memory = &self->memory;
  if (problem->has_b)
    check_region(memory->b_at, check_tile(self, memory->b, problem->chunk, self->size),
                 memory->order_at);
  /* A solution may lie over the factors only if no chunk follows. */
  CHECK(memory->x_at == memory->b_at || (memory->x_at == 0 && problem->one_chunk));
  check_region(memory->x_at, check_tile(self, memory->x, problem->chunk, self->size),
               memory->x_at ? memory->order_at : memory->b_at);
  if (problem->pivoting)
    check_region(memory->order_at, self->slots * INDEX_BYTES, memory->pivots_at);
}

static void check_exchange(const cut *self) {
  const lm_lu_problem *problem = &self->problem;
  const lm_lu_memory *memory = &self->memory;
  if (problem->pivoting && (problem->job == LM_LU_FACTOR || problem->job == LM_LU_APPLY))
    check_region(memory->pivots_at, check_tile(self, memory->pivots, 1, INDEX_BYTES),
                 memory->buffers_at);
  if (lm_lu_stores_by_rows(problem, self->tuning.lanes)) {
    CHECK(self->members == 1 && self->slots == self->tuning.lanes);
    check_region(memory->order_at, problem->n * INDEX_BYTES, memory->pivots_at);
  }
  check_region(memory->buffers_at, 2 * memory->buffer_bytes, memory->team_bytes);
  if (self->tuning.lanes <= WARP) return;
  check_region(0, (self->tuning.panel + problem->chunk + 1) * self->size, memory->buffer_bytes);
  check_region(0, self->tuning.lanes / WARP * INDEX_BYTES, memory->buffer_bytes);
}

static void check_problem(lm_lu_problem problem) {
  cut self = {problem, lm_lu_tune(&problem, 0), .size = (int)lm_dtype_size(problem.dtype)};
  int lanes = self.tuning.lanes;
  self.memory = lm_lu_lay_out(&problem, &self.tuning);
  self.members = lm_lu_team(lanes) / lanes;
  self.slots = (int)lm_ceil_div(problem.n, lanes) * lm_lu_team(lanes);
  check_tuning(&self);
  check_matrices(&self);
  if (problem.has_b || problem.job == LM_LU_APPLY) check_columns(&self);
  check_exchange(&self);
}

/* Pivoting and the layouts take turns with the size, but for small sizes, where pads matter most.
 */
static void check_layouts(lm_lu_problem problem) {
  int step = problem.n <= 16 ? 1 : 5;
  for (int bits = problem.n % step; bits < 16; bits += step) {
    problem.pivoting = bits & 1;
    problem.a_by_columns = bits >> 1 & 1;
    problem.b_by_columns = bits >> 2 & 1;
    problem.x_by_columns = bits >> 3 & 1;
    check_problem(problem);
  }
}

static void check_jobs(lm_dtype dtype, int n) {
  static const int column_counts[] = {1, 2, 3, 4, 5, 8, 12, 16, 40};
  static const lm_lu_job jobs[] = {LM_LU_SOLVE, LM_LU_APPLY, LM_LU_FACTOR, LM_LU_DET};
  for (int i = 0; i < LM_COUNT(jobs); i++) {
    int chunk = jobs[i] == LM_LU_APPLY ? lm_lu_chunk(dtype, n) : 1;
    check_layouts((lm_lu_problem){dtype, n, jobs[i], .chunk = chunk,
                                  .one_chunk = jobs[i] != LM_LU_APPLY || chunk == n});
  }
  for (int i = 0; i < 2 * LM_COUNT(column_counts); i++) {
    int columns = column_counts[i / 2], chunk = lm_lu_chunk(dtype, columns);
    check_layouts((lm_lu_problem){dtype, n, jobs[i % 2], .has_b = true, .chunk = chunk,
                                  .one_chunk = chunk == columns});
  }
}

int main(void) {
  static const lm_dtype dtypes[] = {LM_F32, LM_F64, LM_C64, LM_C128};
  for (int i = 0; i < LM_COUNT(dtypes); i++)
    for (int n = 1; n <= lm_lu_largest(dtypes[i], false); n++) check_jobs(dtypes[i], n);
  return 0;
}
