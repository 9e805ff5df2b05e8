#include "cuda/matmul_plan.h"

#include "cuda/matmul_tensor_plan.h"

/* The benchmark suites matmul and matmul_range show these thresholds against cuBLAS. */
enum {
  ACCESS_BYTES = 16,
  THREADS = 256,
  BLOCK_BYTES = 16384,        /* what a block reads and writes, if its members are that small */
  MOST_STAGED_BYTES = 40960,  /* of one member; leaves room for several blocks */
  FEWEST_EXACT_MEMBERS = 256, /* a smaller batch does not repay a kernel for its shape */
  FEWEST_SPLIT_COLUMNS = 4096,
  LONGEST_EXACT_SIDE = 1024,
  SMALL_SIDE = 32, /* up to here one block of the tiled kernel does a member in one step */
  /* With more to read, the card's time hides what a call of cuBLAS costs the host. */
  MOST_BYTES_ALONG = 48 << 20,
  MOST_BYTES_ACROSS = 16 << 20,
  MOST_LINE_BYTES = 8192, /* for one warp, unless the lines are at least as many as they are long */
  MOST_DEPTH_ACROSS = 2048,
  MOST_ROWS_ACROSS = 16383, /* in f64 on an H200, cuBLAS takes 4 us for 16384 by 20, against 6 */
  BF16_ARCH = 80,
};

lm_status lm_matmul_require_card(lm_context *context, const lm_card *card, lm_dtype dtype) {
  if (dtype != LM_BF16 || card->arch >= BF16_ARCH) return LM_OK;
  return lm_fail(context, LM_ERROR_DEVICE,
                 "bf16 products need compute capability %d.%d, but this card has %d.%d; use f16 or "
                 "f32",
                 BF16_ARCH / 10, BF16_ARCH % 10, card->arch / 10, card->arch % 10);
}

/* The largest power of two that divides `number`, up to `most`, which is one too. */
static int32_t power_in(int64_t number, int64_t most) {
  uint64_t bits = (uint64_t)number | (uint64_t)most;
  return (int32_t)(bits & -bits);
}

/* In bytes, of the start of every member. */
static int32_t member_alignment(const lm_matmul_command *command, const lm_batch *batch,
                                const lm_batch_shape *shape, int64_t size) {
  int64_t bits = batch->members ? command->list_alignment : (int64_t)(uintptr_t)batch->data;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (shape->extents[axis] > 1) bits |= batch->strides[axis] * size;
  return power_in(bits, ACCESS_BYTES);
}

/* --- The method --- */

bool lm_matmul_needs_addresses(const lm_matmul_operands *on) {
  return lm_matmul_has_lists(on) || on->shape.ndim > 1 ||
         (on->shape.count > 1 && (on->a.strides[0] | on->b.strides[0] | on->c.strides[0]) < 0);
}

int32_t lm_matmul_least_alignment(const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  int64_t size = lm_dtype_size(command->dtype);
  return power_in(
      member_alignment(command, &on->a, &on->shape, size) |
          member_alignment(command, &on->b, &on->shape, size) |
          member_alignment(command, &on->c, &on->shape, lm_dtype_size(command->result_dtype)),
      ACCESS_BYTES);
}

static bool is_number(const lm_coefficient *coefficient, double number) {
  return !coefficient->address && lm_value_load(LM_I32, &coefficient->number).re == number;
}

bool lm_matmul_suits_tensor_cores(const lm_matmul_command *command) {
  return !lm_matmul_needs_addresses(&command->on) ||
         lm_matmul_least_alignment(command) == ACCESS_BYTES;
}

/* cuBLAS's integer kernels want whole words, and do not all scale. */
static bool vendor_can(const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  if (on->k == 0) return false;
  if (lm_dtype_is_blas(command->dtype)) return true;
  if (command->dtype != LM_I8) return lm_matmul_suits_tensor_cores(command);
  int64_t sizes = on->m | on->k | on->c.col_stride | lm_matmul_leading(&on->a, command->op_a) |
                  lm_matmul_leading(&on->b, command->op_b);
  return sizes % 4 == 0 && lm_matmul_least_alignment(command) == ACCESS_BYTES &&
         is_number(&on->by.alpha, 1) && (is_number(&on->by.beta, 0) || is_number(&on->by.beta, 1));
}

bool lm_matmul_splits_columns(const lm_matmul_operands *on) {
  return on->shape.count == 1 && !lm_matmul_has_lists(on) && on->n >= FEWEST_SPLIT_COLUMNS &&
         on->m <= 32 && on->k <= 16 && on->b.row_stride == 1;
}

lm_matmul_operands lm_matmul_split_columns(const lm_matmul_operands *on) {
  lm_matmul_operands split = *on;
  split.n = 1;
  split.shape = (lm_batch_shape){on->n, {on->n}, 1};
  split.a.strides[0] = 0;
  split.b.strides[0] = on->b.col_stride;
  split.c.strides[0] = on->c.col_stride;
  return split;
}

static bool exact_can(const lm_card *card, const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  if (on->k == 0) return false;
  if (lm_matmul_splits_columns(on)) return true;
  return lm_max(lm_max(on->m, on->n), on->k) <= LONGEST_EXACT_SIDE &&
         lm_matmul_geometry_of(command, on).shared_bytes <= card->block_shared_bytes;
}

/* Whether the exact-size kernel beats cuBLAS. The largest cubes were measured on an H200. */
static bool suits_exact(const lm_matmul_command *command) {
  static const int64_t largest_cube[LM_DTYPES] = {
      [LM_I8] = 24,  [LM_F16] = 32, [LM_BF16] = 32, [LM_F32] = 64,
      [LM_F64] = 32, [LM_C64] = 48, [LM_C128] = 24};
  const lm_matmul_operands *on = &command->on;
  if (on->k == 0) return false;
  if (lm_matmul_splits_columns(on)) return true;
  int64_t m = on->m, n = on->n, k = on->k;
  if (on->shape.count < FEWEST_EXACT_MEMBERS || lm_max(m, n) > LONGEST_EXACT_SIDE || k > 256)
    return false;
  /* For a cube, 3 m n k over the elements moved is its side. */
  return (m + n) * k * lm_dtype_size(command->dtype) <= MOST_STAGED_BYTES &&
         3 * m * n * k <= largest_cube[command->dtype] * (m * n + (m + n) * k);
}

/* Whether the tensor cores, where a card has them, beat the exact-size kernel. */
static bool outgrows_exact(const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  if (lm_matmul_splits_columns(on)) return on->m >= 16 && on->k > 8;
  return lm_min(lm_min(on->m, on->n), on->k) > SMALL_SIDE;
}

/* No result is shared between blocks, so a long sum for few results is left to cuBLAS. */
static bool suits_vector(const lm_matmul_command *command) {
  lm_matmul_gemv form;
  if (command->on.shape.count > 1 || lm_matmul_has_lists(&command->on) ||
      !lm_matmul_as_gemv(command, &form))
    return false;
  int64_t line_bytes = form.rows * lm_dtype_size(command->dtype), bytes = line_bytes * form.columns;
  if (!form.transposed)
    return bytes <= MOST_BYTES_ACROSS && form.columns <= MOST_DEPTH_ACROSS &&
           form.rows <= MOST_ROWS_ACROSS;
  /* A warp for each of very many short lines would have most of its lanes idle. */
  if (form.rows < SMALL_SIDE && form.columns >= FEWEST_SPLIT_COLUMNS) return false;
  return bytes <= MOST_BYTES_ALONG && (line_bytes <= MOST_LINE_BYTES || form.rows <= form.columns);
}

lm_matmul_method lm_matmul_choose(const lm_card *card, const lm_matmul_command *command,
                                  lm_matmul_method wanted) {
  const lm_matmul_operands *on = &command->on;
  if (on->c.sizes) {
    bool repays = wanted == LM_MATMUL_EXACT || (wanted != LM_MATMUL_TILES && suits_exact(command));
    return repays && exact_can(card, command) ? LM_MATMUL_EXACT : LM_MATMUL_TILES;
  }
  if (wanted == LM_MATMUL_TILES || (wanted == LM_MATMUL_EXACT && exact_can(card, command)) ||
      (wanted == LM_MATMUL_TENSOR && lm_matmul_tensor_can(card, command)) ||
      (wanted == LM_MATMUL_VECTOR && suits_vector(command)) ||
      (wanted == LM_MATMUL_VENDOR && vendor_can(command)))
    return wanted;
  bool exact = suits_exact(command), tensor = lm_matmul_suits_tensor(card, command);
  if (exact && !(tensor && outgrows_exact(command))) return LM_MATMUL_EXACT;
  if (tensor && lm_max(on->m, on->n) > SMALL_SIDE) return LM_MATMUL_TENSOR;
  int64_t side = lm_max(lm_max(on->m, on->n), on->k), count = on->shape.count;
  /* These end before cuBLAS has chosen a kernel. */
  int64_t most_side = command->dtype == LM_F32 ? 2 * SMALL_SIDE : SMALL_SIDE;
  bool small = (side <= most_side && count < FEWEST_EXACT_MEMBERS) ||
               (side <= (int64_t)2 * SMALL_SIDE && count <= FEWEST_EXACT_MEMBERS / 8);
  if (!small && suits_vector(command)) return LM_MATMUL_VECTOR;
  if (!small && tensor) return LM_MATMUL_TENSOR;
  return small || !vendor_can(command) ? LM_MATMUL_TILES : LM_MATMUL_VENDOR;
}

/* --- The matrix-vector kernel --- */

lm_matmul_gemv lm_matmul_vector_form(const lm_matmul_command *command) {
  lm_matmul_gemv form = {&command->on.a, &command->on.b};
  lm_matmul_as_gemv(command, &form);
  return form;
}

lm_matmul_vector_variant lm_matmul_vector_variant_of(const lm_matmul_command *command) {
  lm_matmul_gemv form = lm_matmul_vector_form(command);
  int64_t size = lm_dtype_size(command->dtype);
  int64_t bits = (int64_t)(uintptr_t)form.matrix->data | (form.rows | form.leading) * size;
  if (form.transposed) bits |= form.x_step == 1 ? (int64_t)(uintptr_t)form.x->data : 1;
  int32_t pack = bits % ACCESS_BYTES == 0 ? (int32_t)(ACCESS_BYTES / size) : 1;
  /* Neighbouring threads read two 32-byte sectors, or one of a half type that is not aligned. */
  int32_t slots = pack * size == ACCESS_BYTES ? 4 : 16;
  return (lm_matmul_vector_variant){command->dtype, command->result_dtype, !form.transposed, pack,
                                    slots,          form.conjugated};
}

/* --- The exact-size kernel --- */

/* One operand as lines of `length` elements. */
typedef struct lines {
  const lm_batch *batch;
  int64_t length, count, step, line_stride, size;
} lines;

static bool is_packed(const lines *of, const lm_batch_shape *shape, bool shared) {
  return !of->batch->members && (of->length == 1 || of->step == 1) &&
         (of->count == 1 || of->line_stride == of->length) &&
         (shared || (shape->ndim == 1 && of->batch->strides[0] == of->length * of->count));
}

/* The most elements of a line that one access can move. */
static int32_t line_access(const lm_matmul_command *command, const lm_batch_shape *shape,
                           const lines *of) {
  if (of->step != 1) return 1;
  int64_t bits = member_alignment(command, of->batch, shape, of->size) / of->size | of->length;
  return power_in(of->count == 1 ? bits : bits | of->line_stride, ACCESS_BYTES / of->size);
}

/* Makes a length that is an even number of accesses odd, which spreads it over the banks. */
static int32_t pad_for(int64_t length, int64_t access) {
  return length % (2 * access) == 0 ? (int32_t)access : 0;
}

static lm_matmul_staging staging_of(const lm_matmul_command *command, const lm_matmul_operands *on,
                                    const lm_batch *batch, int32_t members) {
  bool is_a = batch == &on->a;
  int64_t outer = is_a ? on->m : on->n, size = lm_dtype_size(command->dtype);
  int64_t outer_stride = is_a ? batch->row_stride : batch->col_stride;
  int64_t depth_stride = is_a ? batch->col_stride : batch->row_stride;
  int64_t access = ACCESS_BYTES / size;
  lm_matmul_staging staging = {
      .by_depth = outer == 1 || (on->k > 1 && depth_stride == 1),
      .shared = lm_batch_shared(batch, &on->shape),
      .conjugated = (is_a ? command->op_a : command->op_b) == LM_ADJOINT,
  };
  lines of = staging.by_depth ? (lines){batch, on->k, outer, depth_stride, outer_stride, size}
                              : (lines){batch, outer, on->k, outer_stride, depth_stride, size};
  staging.packed = is_packed(&of, &on->shape, staging.shared);
  /* A packed copy runs on across lines and members. */
  int64_t block_start = staging.shared ? 0 : members * outer * on->k;
  staging.copied = staging.packed
                       ? power_in((int64_t)(uintptr_t)batch->data / size | block_start, access)
                       : line_access(command, &on->shape, &of);
  if (staging.by_depth && of.count > 1) staging.line_pad = pad_for(of.length, access);
  staging.member_pad = pad_for(of.count * (of.length + staging.line_pad), access);
  return staging;
}

static int64_t staged_bytes(const lm_matmul_geometry *geometry, const lm_matmul_staging *staging,
                            int64_t outer) {
  int64_t member = outer * (geometry->k + staging->line_pad) + staging->member_pad;
  int64_t held = staging->shared ? 1 : geometry->members;
  return lm_round_up(held * member * lm_dtype_size(geometry->dtype), ACCESS_BYTES);
}

/* A power of two, so that the packed members of every block start aligned. */
static int32_t members_in_block(const lm_matmul_command *command, const lm_matmul_operands *on) {
  int64_t places = (lm_batch_shared(&on->a, &on->shape) ? 0 : on->m) +
                   (lm_batch_shared(&on->b, &on->shape) ? 0 : on->n);
  int64_t bytes = places * on->k * lm_dtype_size(command->dtype) +
                  on->m * on->n * lm_dtype_size(command->result_dtype);
  int32_t members = 1;
  while (3 * bytes * members <= 2 * (int64_t)BLOCK_BYTES) members *= 2;
  return members;
}

/* A patch is as large as leaves the threads of a member a run of 32 elements to write. Rows that
 * lie apart in shared memory would meet in the same banks, so a patch has few of those. */
static void shape_patch(lm_matmul_geometry *geometry, int32_t most_rows) {
  int32_t m = geometry->m, n = geometry->n;
  geometry->rows = power_in(most_rows, n == 1 && geometry->k > 1 ? 1
                                       : geometry->a.by_depth    ? 2
                                                                 : ACCESS_BYTES);
  int32_t across = (int32_t)lm_min(n, lm_max(lm_ceil_div(32, m), lm_ceil_div(n, 4)));
  geometry->columns = (int32_t)lm_ceil_div(n, across);
  int64_t most_depths = geometry->rows > 2 ? 4 : ACCESS_BYTES;
  geometry->depths =
      power_in(geometry->k | most_depths, ACCESS_BYTES / lm_dtype_size(geometry->dtype));
}

lm_matmul_geometry lm_matmul_geometry_of(const lm_matmul_command *command,
                                         const lm_matmul_operands *on) {
  lm_matmul_geometry geometry = {command->dtype, command->result_dtype,
                                 (int32_t)on->m, (int32_t)on->n,
                                 (int32_t)on->k, members_in_block(command, on)};
  geometry.sized = on->c.sizes != NULL;
  geometry.a = staging_of(command, on, &on->a, geometry.members);
  geometry.b = staging_of(command, on, &on->b, geometry.members);
  lines c = {&on->c, on->m, on->n, 1, on->c.col_stride, lm_dtype_size(command->result_dtype)};
  geometry.packed_c = is_packed(&c, &on->shape, false);
  shape_patch(&geometry, line_access(command, &on->shape, &c));
  int64_t patches =
      geometry.members * (on->m / geometry.rows) * lm_ceil_div(on->n, geometry.columns);
  int64_t turns = lm_ceil_div(patches, THREADS);
  geometry.threads = (int32_t)lm_max(64, lm_round_up(lm_ceil_div(patches, turns), 32));
  geometry.shared_bytes = (int32_t)(staged_bytes(&geometry, &geometry.a, on->m) +
                                    staged_bytes(&geometry, &geometry.b, on->n));
  return geometry;
}
