/* Launches kernels/jacobi.cu, which is compiled for the exact columns and a class of heights. */
#include "cuda/spectral.h"

#include <stdlib.h>

enum {
  WARP = 32,
  EXACT_HEIGHT = 8,
  GREATEST_HEIGHT = 2048,
  /* Registers that a lane gives to its rows: by choice, and at most for a tall member. Of 32, 64
   * and 128, the last was the fastest or close to it from n = 3 to 32 on an H200. */
  WANTED_WORDS = 128,
  MOST_WORDS = 160,
  /* A short batch of eigenvalue problems ends 20 to 30% sooner on more lanes, at n = 16. */
  SPREAD_WORDS = 32,
  LEAST_SPREAD_COLUMNS = 12,
  FEW_MEMBERS = 4, /* for each multiprocessor */
  /* A long batch of singular value problems in f32 ends sooner here than by panels: on an H200,
   * by 1.6 times at 64 by 40, and 1.2 times at 48 by 48. */
  MOST_F32_COLUMNS = 48,
  MOST_F32_ROWS = 64,
};

typedef struct variant {
  lm_dtype dtype;
  lm_spectral_job job;
  int columns, height, lanes, threads;
  int vectors, a_by_rows, u_by_rows, v_by_rows;
} variant;

static void write_kernel(lm_text *source, const void *key) {
  const variant *self = key;
  lm_text_add(source,
              "#include \"core/commands/spectral.h\"\n#include \"core/scalar.h\"\n"
              "using T = lm_%s;\nconstexpr lm_spectral_job JOB = lm_spectral_job(%d);\n"
              "constexpr int N = %d, HEIGHT = %d, LANES = %d, THREADS = %d;\n"
              "constexpr bool VECTORS = %d, A_BY_ROWS = %d, U_BY_ROWS = %d, V_BY_ROWS = %d;\n"
              "#include \"cuda/kernels/jacobi.cu\"\n",
              lm_dtype_name(self->dtype), self->job, self->columns, self->height, self->lanes,
              self->threads, self->vectors, self->a_by_rows, self->u_by_rows, self->v_by_rows);
}

static int height_of(const lm_spectral_operands *on) {
  if (on->rows == on->columns || on->rows <= EXACT_HEIGHT) return (int)on->rows;
  int height = EXACT_HEIGHT;
  while (height < on->rows) height *= 2;
  return height;
}

/* The registers that hold a lane's rows. */
static int64_t held_words(const variant *key) {
  int64_t rows = lm_ceil_div(key->height, key->lanes);
  if (key->vectors || key->job == LM_SPECTRAL_EIGH) rows += lm_ceil_div(key->columns, key->lanes);
  return rows * key->columns * lm_dtype_size(key->dtype) / 4;
}

static bool by_rows(const lm_batch *batch) {
  return llabs(batch->col_stride) <= llabs(batch->row_stride);
}

static bool is_short(const lm_spectral_command *command, const lm_spectral_operands *on) {
  return on->shape.count <= (int64_t)FEW_MEMBERS * lm_cuda_of(&command->base)->card.multiprocessors;
}

/* LUMAT_JACOBI_WORDS is how bench/tune_spectral.lua tries other groups, and how specs reach those
 * of a long batch. */
static int64_t wanted_words(const lm_spectral_command *command, const lm_spectral_operands *on) {
  const char *trial = getenv("LUMAT_JACOBI_WORDS");
  if (trial && *trial) return strtol(trial, NULL, 10);
  bool spreads = command->job == LM_SPECTRAL_EIGH && on->columns >= LEAST_SPREAD_COLUMNS;
  return spreads && is_short(command, on) ? SPREAD_WORDS : WANTED_WORDS;
}

static variant variant_of(const lm_spectral_command *command, const lm_spectral_operands *on) {
  int64_t wanted = wanted_words(command, on);
  variant key = {
      .dtype = command->dtype,
      .job = command->job,
      .columns = (int)on->columns,
      .height = height_of(on),
      .lanes = 1,
      .vectors = lm_batch_given(&on->u),
      .a_by_rows = by_rows(&on->a),
      .u_by_rows = by_rows(&on->u),
      .v_by_rows = !by_rows(&on->vh),
  };
  while (key.lanes < WARP && held_words(&key) > wanted) key.lanes *= 2;
  key.threads = held_words(&key) <= 32 ? 4 * WARP : WARP;
  return key;
}

bool lm_jacobi_fits(const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  if (on->columns > LM_SPECTRAL_OWN_COLUMNS)
    return command->job != LM_SPECTRAL_EIGH && command->dtype == LM_F32 &&
           on->columns <= MOST_F32_COLUMNS && on->rows <= MOST_F32_ROWS && !is_short(command, on);
  if (on->columns == 0 || on->rows > GREATEST_HEIGHT) return false;
  variant key = variant_of(command, on);
  return on->rows <= WARP || held_words(&key) <= MOST_WORDS;
}

lm_status lm_jacobi_prepare(lm_spectral_command *command, const lm_spectral_operands *on) {
  static const lm_kernel_family family = {"jacobi", write_kernel, NULL};
  lm_spectral_plan *plan = lm_spectral_plan_of(command);
  variant key = variant_of(command, on);
  plan->launch = (lm_launch){.blocks = lm_ceil_div(on->shape.count, key.threads / key.lanes),
                             .threads = key.threads};
  return lm_kernel_find(lm_cuda_of(&command->base), &family, &key, sizeof key, &plan->jacobi);
}

/* Whether matrices of this shape follow each other with no gaps from an aligned address. */
static bool is_packed(const lm_batch *batch, const lm_batch_shape *shape, int64_t rows,
                      int64_t columns) {
  if (!batch->data || (uintptr_t)batch->data % 16 != 0 || shape->ndim != 1) return false;
  if (shape->count > 1 && batch->strides[0] != rows * columns) return false;
  if (columns == 1) return rows == 1 || batch->row_stride == 1;
  return (batch->row_stride == 1 && batch->col_stride == rows) ||
         (batch->col_stride == 1 && batch->row_stride == columns);
}

static void transpose(lm_batch *batch) {
  int64_t row_stride = batch->row_stride;
  batch->row_stride = batch->col_stride;
  batch->col_stride = row_stride;
}

lm_status lm_jacobi_run(const lm_spectral_command *command, const lm_spectral_operands *on) {
  const lm_spectral_plan *plan = lm_spectral_plan_of(command);
  bool fills_tile = height_of(on) == on->rows;
  lm_jacobi_arguments arguments = {
      .on = *on,
      .a_packed = fills_tile && is_packed(&on->a, &on->shape, on->rows, on->columns),
      .u_packed = fills_tile && is_packed(&on->u, &on->shape, on->rows, on->columns),
      .vh_packed = is_packed(&on->vh, &on->shape, on->columns, on->columns),
  };
  transpose(&arguments.on.a);
  transpose(&arguments.on.u);
  return lm_kernel_launch(lm_cuda_of(&command->base), plan->jacobi, plan->launch, &arguments);
}

static lm_status prepare(lm_command *base) {
  lm_spectral_command *command = (lm_spectral_command *)base;
  return lm_jacobi_prepare(command, &command->on);
}

static lm_status run(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  return lm_jacobi_run(command, &command->on);
}

const lm_executor lm_spectral_jacobi = {prepare, run};
