#include "cuda/qr_geometry.h"

enum {
  WARP = 32,
  /* Up to here each number of rows has its own kernel. */
  EXACT_ROWS = 32,
  MOST_ROW_SLOTS = 16,
  MOST_LANES = 512,
  BLOCK_REGISTERS = 65536,
  /* One group takes all of a member's right-hand sides, so many of them need many members. */
  FEW_CHUNKS = 64,
  /* For more members than this, a matrix that they share is better factored once. */
  MANY_SHARERS = 4096,
  /* For a million rows on an H200, qr_tall.cu is 4 times as fast as cuSOLVER with 2 columns, and
   * up to 1.5 times as slow with 64. */
  LEAST_TALL_ROWS = 1 << 20,
  MOST_TALL_COLUMNS = 32,
  MOST_COLUMN_WORDS = 64, /* in a lane of kernels/qr_wave.cu */
  /* Where cuSOLVER catches up with a wave for 1,024 columns, on an H100. */
  MOST_WAVE_SIDE_ELEMENTS = 1 << 23,
  /* At 129 by 129 on an H200, a wave is twice as fast for few members and as fast for many. */
  MOST_STEPS = 128,
};

/* 32-bit registers for one element. */
static int words_of(lm_dtype dtype) { return (int)lm_dtype_size(dtype) / 4; }

static int least_lanes(int64_t extent, int most_slots) {
  int lanes = 1;
  while (lanes <= MOST_LANES && lm_ceil_div(extent, lanes) > most_slots) lanes *= 2;
  return lanes;
}

/* Fewer lanes share the overhead of a step among more elements, but leave room for fewer warps. The
 * limits for real types fit bench/tune_qr.lua's figures on an H200. */
static lm_mesh choose_mesh(const lm_qr_problem *problem, lm_mesh trial) {
  int words = words_of(problem->dtype), most_elements = words == 1 ? 66 : 128 / words;
  lm_mesh mesh = trial;
  if (mesh.column_lanes <= 0) mesh.column_lanes = least_lanes(problem->n, words == 4 ? 4 : 8);
  int across = (int)lm_ceil_div(problem->n, mesh.column_lanes);
  if (mesh.row_lanes <= 0)
    mesh.row_lanes = least_lanes(problem->m, (int)lm_min(most_elements / across, MOST_ROW_SLOTS));
  return mesh;
}

/* The member, a column of it, a chunk of b, what each column keeps, and the bookkeeping. */
static int registers_for(const lm_qr_variant *variant) {
  const lm_mesh *mesh = &variant->mesh;
  int down = (int)lm_ceil_div(variant->rows, mesh->row_lanes);
  int across = (int)lm_ceil_div(variant->n, mesh->column_lanes);
  int carried =
      variant->job == LM_QR_FACTOR ? 0 : (int)lm_ceil_div(variant->chunk, mesh->column_lanes);
  int elements = down * (across + (mesh->column_lanes > 1) + carried) + 3 * across;
  return elements * words_of(variant->dtype) + across + 20;
}

static int chunk_of(const lm_qr_problem *problem, const lm_mesh *mesh) {
  int slots = words_of(problem->dtype) == 1 && lm_mesh_lanes(mesh) <= WARP ? 4 : 2;
  return (int)lm_max(1, lm_min(problem->columns, (int64_t)slots * mesh->column_lanes));
}

bool lm_qr_choose_variant(const lm_qr_problem *problem, lm_mesh trial, lm_qr_variant *variant) {
  if (problem->m == 0 || problem->n == 0 || problem->n > WARP * 8) return false;
  if (lm_min(problem->m, problem->n) > MOST_STEPS) return false;
  if (problem->shares_a && problem->n > WARP && problem->count > MANY_SHARERS) return false;
  lm_mesh mesh = choose_mesh(problem, trial);
  if (mesh.column_lanes > WARP || lm_mesh_lanes(&mesh) > MOST_LANES) return false;
  bool exact = problem->m <= lm_max(EXACT_ROWS, problem->n);
  int chunk = chunk_of(problem, &mesh);
  *variant = (lm_qr_variant){
      .dtype = problem->dtype,
      .job = problem->job,
      .n = (int)problem->n,
      .rows = (int)lm_round_up(problem->m, exact ? 1 : mesh.row_lanes),
      .exact = exact,
      .chunk = chunk,
      .one_chunk = problem->columns == chunk,
      .mesh = mesh,
  };
  int registers = registers_for(variant);
  lm_mesh_fit(&variant->mesh, registers);
  if (trial.threads > 0) variant->mesh.threads = (int)lm_max(trial.threads, lm_mesh_team(&mesh));
  if (trial.resident_warps > 0) variant->mesh.resident_warps = trial.resident_warps;
  return lm_min(registers, 256) * lm_mesh_lanes(&mesh) <= BLOCK_REGISTERS * 9 / 8 &&
         problem->columns / chunk <= lm_max(FEW_CHUNKS, problem->count * FEW_CHUNKS / 4);
}

lm_qr_memory lm_qr_lay_out(const lm_qr_variant *variant) {
  const lm_mesh *mesh = &variant->mesh;
  lm_dtype dtype = variant->dtype;
  int rows = variant->rows, n = variant->n, steps = (int)lm_min(rows, n);
  lm_stage tall_chunk = lm_stage_plan(mesh, dtype, rows, variant->chunk, variant->exact);
  lm_stage short_chunk = lm_stage_plan(mesh, dtype, n, variant->chunk, true);
  lm_qr_memory memory = {
      .a = lm_stage_plan(mesh, dtype, rows, n, variant->exact),
      .q = lm_stage_plan(mesh, dtype, rows, steps, variant->exact),
      .r = lm_stage_plan(mesh, dtype, steps, n, true),
      .b = variant->job == LM_QR_LEAST_NORM ? short_chunk : tall_chunk,
      .x = variant->job == LM_QR_LEAST_NORM ? tall_chunk : short_chunk,
  };
  bool solves = variant->job != LM_QR_FACTOR;
  memory.b_at =
      (int)lm_max(memory.a.bytes, solves ? memory.x.bytes : lm_max(memory.q.bytes, memory.r.bytes));
  memory.buffers_at = memory.b_at + (solves ? memory.b.bytes : 0);
  memory.team_bytes =
      memory.buffers_at + 2 * lm_mesh_buffer_bytes(mesh, dtype, (int)lm_max(n, variant->chunk));
  return memory;
}

int lm_qr_wave_bytes(const lm_qr_wave *wave) {
  return wave->warps * (wave->slots * WARP + 1) * (int)lm_dtype_size(wave->dtype);
}

/* 2, 4, 6, 8, 12, 16, 24 and so on, so that few kernels serve all heights. */
static int slots_for(int64_t m) {
  int step = 2;
  while (m > 4 * step * WARP) step *= 2;
  return (int)lm_round_up(lm_ceil_div(m, WARP), step);
}

/* cuSOLVER counts its workspaces in 32 bits. In CUDA 13.0 factoring takes 1,025 elements for each
 * column. Applying Q takes about 530 for each right-hand side and (n + 256) m, or up to 2 m n for a
 * square. Past that a query may wrap around, and the routine then writes out of bounds. */
static bool fits_vendor(const lm_qr_problem *problem) {
  double m = (double)problem->m, n = (double)problem->n;
  double width = n + fmax(problem->job == LM_QR_FACTOR ? 0 : n, 256);
  return fmax(fmax(m * width, 1025 * n), fmax(m, 544) * (double)problem->columns) <= 2e9;
}

/* cuSOLVER applies Q to many right-hand sides by matrix products. */
static bool has_many_sides(const lm_qr_problem *problem) {
  double sharers = problem->shares_a ? (double)problem->count : 1;
  return (double)problem->m * (double)problem->columns * sharers > MOST_WAVE_SIDE_ELEMENTS;
}

/* Of 1 to 8 columns for a warp and 4 to 16 warps, these were within 10% of the best on an H200, for
 * real members of 129 to 2,048 rows. */
bool lm_qr_choose_wave(const lm_qr_problem *problem, lm_qr_wave *wave) {
  int words = words_of(problem->dtype);
  if (problem->m == 0 || problem->n == 0 || problem->m > MOST_COLUMN_WORDS / words * WARP)
    return false;
  int slots = slots_for(problem->m), own = slots <= 16 && slots * words <= 32 ? 4 : 2;
  int warps = words == 1 && slots <= 32 ? 8 : 4;
  int registers = (int)lm_round_up(((own + 1) * slots + 4 * own) * words + 24, 8);
  int threads = (int)lm_min(BLOCK_REGISTERS / registers, 1024);
  *wave = (lm_qr_wave){problem->dtype, slots, own, warps, (int)lm_max(1, threads / (warps * WARP))};
  return !has_many_sides(problem) || !fits_vendor(problem);
}

bool lm_qr_is_tall(const lm_qr_problem *problem) {
  bool narrow = lm_max(problem->n, problem->columns) <= MOST_TALL_COLUMNS;
  return problem->m >= LEAST_TALL_ROWS && (narrow || !fits_vendor(problem));
}

bool lm_qr_is_too_large(const lm_qr_problem *problem) {
  double m = (double)problem->m, n = (double)problem->n;
  return !fits_vendor(problem) && m * n * fmin(m, n) > (lm_qr_is_tall(problem) ? 2.5e13 : 2.5e11);
}

/* Both estimates are in microseconds. A block is bound by its share of the second-level cache, and
 * cuSOLVER by the latency of each column's step until the member is large. They are rough fits to
 * 256 by 256 for a block, and to 2,048 and 4,096 columns for cuSOLVER, on an H200. */
bool lm_qr_prefers_vendor(const lm_card *card, const lm_qr_problem *problem) {
  double m = (double)problem->m, n = (double)problem->n, steps = fmin(m, n);
  double columns = problem->job == LM_QR_FACTOR ? steps / 2 : (double)problem->columns;
  double bytes = m * steps * (n / 2 + columns) * (double)lm_dtype_size(problem->dtype);
  double of_block = 3 * steps + bytes / 15e3, of_vendor = 100 + 6 * steps + bytes / 20e6;
  double rounds = (double)lm_ceil_div(problem->count, card->multiprocessors);
  return steps > 0 && fits_vendor(problem) && !lm_qr_is_tall(problem) &&
         of_vendor * (double)problem->count < of_block * rounds;
}
