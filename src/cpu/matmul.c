/* Products on the CPU: loops of our own for small members, OpenBLAS for the others. Types that BLAS
 * lacks are widened to f32 a block at a time. */
#include "core/commands/matmul.h"
#include "core/half.h"
#include "cpu/cpu.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>

enum {
  SMALL_SIDE = 16, /* for the types that BLAS lacks; it overtakes our loops sooner on its own */
  SMALL_REAL_SIDE = 8,
  SMALL_COMPLEX_SIDE = 4,
  LONGEST_DOTS = 64, /* on an AMD Zen 3, gemv was as fast at 128 */
  BLOCK_SIDE = 512,
  BLOCK_DEPTH = 512, /* so that a block's sums of i8 products are exact in f32 */
};

typedef enum method { SMALL, BLOCKED, DIRECT } method;

typedef struct plan {
  method method;
  int threads;
  int64_t scratch_bytes; /* of each thread */
} plan;

typedef struct block {
  int64_t row, column;
  int rows, columns;
} block;

/* Calls the form of a routine for a type; f32's stands for the narrow ones. */
#define BY_TYPE(dtype, name, ARGUMENTS)                                                            \
  ((dtype) == LM_F64    ? cblas_d##name(ARGUMENTS(*(const double *)))                              \
   : (dtype) == LM_C64  ? cblas_c##name(ARGUMENTS())                                               \
   : (dtype) == LM_C128 ? cblas_z##name(ARGUMENTS())                                               \
                        : cblas_s##name(ARGUMENTS(*(const float *))))

static void gemm(const lm_matmul_command *command, int m, int n, int k, const void *alpha,
                 const void *a, int lda, const void *b, int ldb, const void *beta, void *c,
                 int ldc) {
  static const CBLAS_TRANSPOSE ops[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
#define GEMM_ARGUMENTS(read)                                                                       \
  CblasColMajor, ops[command->op_a], ops[command->op_b], m, n, k, read alpha, a, lda, b, ldb,      \
      read beta, c, ldc
  BY_TYPE(command->dtype, gemm, GEMM_ARGUMENTS);
}

/* Integer sums are unsigned, so that they wrap around. */
typedef uint32_t lm_word;
LM_INLINE lm_word lm_make_word(lm_word re, lm_word im) { return (void)im, re; }
LM_INLINE lm_word lm_conj_word(lm_word a) { return a; }
LM_INLINE lm_word lm_add_word(lm_word a, lm_word b) { return a + b; }
LM_INLINE lm_word lm_sub_word(lm_word a, lm_word b) { return a - b; }
LM_INLINE lm_word lm_mul_word(lm_word a, lm_word b) { return a * b; }
LM_INLINE lm_word lm_add_product_word(lm_word sum, lm_word a, lm_word b) { return sum + a * b; }
LM_INLINE bool lm_is_zero_word(lm_word a) { return a == 0; }

#define WIDEST SMALL_SIDE
#define SUM word
#define PANEL f32
#define WIDEN(element) ((lm_word)(int32_t)(element))
#define PANEL_OF(element) ((float)(element))
#define SUM_OF WIDEN
#define LM_TYPE i8
#include "cpu/matmul_typed.h"
#undef SUM
#undef WIDEN
#undef PANEL_OF
#undef SUM_OF

#define SUM PANEL
#define PANEL_OF WIDEN
#define SUM_OF(product) (product)
#define WIDEN LM_FN(widen)
#define NARROW LM_FN(narrow)
#define LM_TYPE f16
#include "cpu/matmul_typed.h"
#define LM_TYPE bf16
#include "cpu/matmul_typed.h"
#undef PANEL
#undef WIDEN
#undef NARROW
#undef WIDEST

#define PANEL LM_TYPE
#define WIDEN(element) (element)
#define WIDEST SMALL_REAL_SIDE
#define LM_TYPE f32
#include "cpu/matmul_typed.h"
#define LM_TYPE f64
#include "cpu/matmul_typed.h"
#undef WIDEST
#define WIDEST SMALL_COMPLEX_SIDE
#define LM_TYPE c64
#include "cpu/matmul_typed.h"
#define LM_TYPE c128
#include "cpu/matmul_typed.h"

#define LM_TYPE f32
#include "cpu/matvec_typed.h"
#define LM_TYPE f64
#include "cpu/matvec_typed.h"

static const struct {
  void (*small)(const lm_matmul_command *command, int64_t first, int64_t end);
  void (*blocked)(const lm_matmul_command *command, int64_t member, block part, void *scratch);
} loops[LM_DTYPES] = {
    [LM_I8] = {small_i8, blocked_i8},       [LM_F16] = {small_f16, blocked_f16},
    [LM_BF16] = {small_bf16, blocked_bf16}, [LM_F32] = {small_f32, blocked_f32},
    [LM_F64] = {small_f64, blocked_f64},    [LM_C64] = {small_c64, blocked_c64},
    [LM_C128] = {small_c128, blocked_c128},
};

static bool is_zero(const lm_matmul_command *command, const lm_coefficient *coefficient) {
  lm_value value = lm_value_load(command->dtype, lm_coefficient_pointer(coefficient));
  return value.re == 0 && value.im == 0;
}

static void gemm_members(const lm_matmul_command *command, int64_t first, int64_t end) {
  const lm_matmul_operands *on = &command->on;
  int64_t size = lm_dtype_size(command->dtype);
  for (int64_t member = first; member < end; member++)
    gemm(command, (int)on->m, (int)on->n, (int)on->k, lm_coefficient_pointer(&on->by.alpha),
         lm_batch_member(&on->a, &on->shape, member, size),
         (int)lm_matmul_leading(&on->a, command->op_a),
         lm_batch_member(&on->b, &on->shape, member, size),
         (int)lm_matmul_leading(&on->b, command->op_b), lm_coefficient_pointer(&on->by.beta),
         lm_batch_member(&on->c, &on->shape, member, size), (int)on->c.col_stride);
}

static void clear_vector(char *vector, int64_t length, int64_t step, int64_t size) {
  if (step == 1)
    memset(vector, 0, (size_t)(length * size));
  else
    for (int64_t i = 0; i < length; i++) memset(vector + i * step * size, 0, (size_t)size);
}

/* We apply a beta of 0 ourselves: gemv uses scal, which keeps a NaN in some versions. */
static void gemv_members(const lm_matmul_command *command, const lm_matmul_gemv *form,
                         int64_t first, int64_t end) {
  static const CBLAS_TRANSPOSE ops[2][2] = {{CblasNoTrans, CblasConjNoTrans},
                                            {CblasTrans, CblasConjTrans}};
  const lm_matmul_operands *on = &command->on;
  int64_t size = lm_dtype_size(command->dtype);
  bool clears = is_zero(command, &on->by.beta);
  lm_any_number one;
  lm_value_store(lm_number(1), command->dtype, &one);
  const void *alpha = lm_coefficient_pointer(&on->by.alpha);
  const void *beta = clears ? &one : lm_coefficient_pointer(&on->by.beta);
  for (int64_t member = first; member < end; member++) {
    const void *matrix = lm_batch_member(form->matrix, &on->shape, member, size);
    const void *x = lm_batch_member(form->x, &on->shape, member, size);
    void *y = lm_batch_member(&on->c, &on->shape, member, size);
    if (clears) clear_vector(y, on->m * on->n, form->y_step, size);
#define GEMV_ARGUMENTS(read)                                                                       \
  CblasColMajor, ops[form->transposed][form->conjugated], (int)form->rows, (int)form->columns,     \
      read alpha, matrix, (int)form->leading, x, (int)form->x_step, read beta, y,                  \
      (int)form->y_step
    BY_TYPE(command->dtype, gemv, GEMV_ARGUMENTS);
  }
}

static method method_of(const lm_matmul_command *command) {
  const lm_matmul_operands *on = &command->on;
  int64_t side = lm_dtype_is_complex(command->dtype) ? SMALL_COMPLEX_SIDE
                 : lm_dtype_is_blas(command->dtype)  ? SMALL_REAL_SIDE
                                                     : SMALL_SIDE;
  if (on->m <= side && on->k <= side && on->n <= 4 * side) return SMALL;
  int64_t bits = on->m | on->n | on->k | on->a.row_stride | on->a.col_stride | on->b.row_stride |
                 on->b.col_stride | on->c.col_stride;
  return lm_dtype_is_blas(command->dtype) && on->k > 0 && bits <= INT_MAX ? DIRECT : BLOCKED;
}

/* The pieces of work that threads share: members, or their blocks. */
static int64_t count_pieces(const lm_matmul_operands *on, method chosen) {
  if (chosen != BLOCKED) return on->shape.count;
  return on->shape.count * lm_ceil_div(on->m, BLOCK_SIDE) * lm_ceil_div(on->n, BLOCK_SIDE);
}

static lm_status prepare(lm_command *base) {
  const lm_matmul_command *command = (const lm_matmul_command *)base;
  const lm_matmul_operands *on = &command->on;
  plan *chosen = LM_PLAN(plan, base);
  chosen->method = method_of(command);
  double work = (double)on->m * (double)on->n * (double)(on->k + 1);
  int64_t pieces = count_pieces(on, chosen->method);
  int threads = lm_cpu_threads(work * (double)on->shape.count / 4);
  /* A few large pieces go one by one, each on all of OpenBLAS's threads. */
  bool few = pieces < 4 * (int64_t)threads && pieces % threads != 0 && work > 0x1p21;
  chosen->threads = few ? 1 : (int)lm_min(threads, pieces);
  if (chosen->method != BLOCKED) return LM_OK;
  int64_t rows = lm_min(on->m, BLOCK_SIDE), columns = lm_min(on->n, BLOCK_SIDE);
  int64_t elements = 2 * rows * columns + (rows + columns) * lm_min(on->k, BLOCK_DEPTH);
  chosen->scratch_bytes =
      lm_round_up(elements * lm_dtype_size(lm_matmul_sum_dtype(command->dtype)), 64);
  base->workspace_bytes = chosen->threads * chosen->scratch_bytes;
  return LM_OK;
}

static void multiply_block(const lm_matmul_command *command, int64_t piece, void *scratch) {
  const lm_matmul_operands *on = &command->on;
  int64_t down = lm_ceil_div(on->m, BLOCK_SIDE), across = lm_ceil_div(on->n, BLOCK_SIDE);
  int64_t row = piece % down * BLOCK_SIDE, column = piece / down % across * BLOCK_SIDE;
  block part = {row, column, (int)lm_min(BLOCK_SIDE, on->m - row),
                (int)lm_min(BLOCK_SIDE, on->n - column)};
  loops[command->dtype].blocked(command, piece / down / across, part, scratch);
}

/* Each member is a product of its own, and at most one block. */
static void multiply_sized(const lm_matmul_command *command, int64_t first, int64_t end,
                           void *scratch) {
  const lm_matmul_operands *on = &command->on;
  int64_t result_size = lm_dtype_size(command->result_dtype);
  lm_matmul_command cut = *command;
  for (int64_t member = first; member < end; member++) {
    int64_t size = on->c.sizes[member];
    char *c = lm_batch_member(&on->c, &on->shape, member, result_size);
    for (int64_t column = 0; size >= 0 && column < on->n; column++)
      clear_vector(c + column * on->c.col_stride * result_size, on->m, 1, result_size);
    if (size <= 0) continue;
    cut.on.m = lm_min(on->m, size), cut.on.n = lm_min(on->n, size), cut.on.k = lm_min(on->k, size);
    method chosen = method_of(&cut);
    if (chosen == SMALL)
      loops[cut.dtype].small(&cut, member, member + 1);
    else if (chosen == BLOCKED)
      multiply_block(&cut, member, scratch);
    else
      gemm_members(&cut, member, member + 1);
  }
}

static bool suits_dots(const lm_matmul_command *command, lm_matmul_gemv *form) {
  return (command->dtype == LM_F32 || command->dtype == LM_F64) &&
         lm_matmul_as_gemv(command, form) && form->transposed && form->x_step == 1 &&
         lm_max(form->rows, form->columns) <= LONGEST_DOTS &&
         !is_zero(command, &command->on.by.alpha);
}

static void run_share(const lm_matmul_command *command, int share) {
  const plan *chosen = LM_PLAN(const plan, &command->base);
  int64_t pieces = count_pieces(&command->on, chosen->method);
  int64_t each = lm_ceil_div(pieces, chosen->threads);
  int64_t first = share * each, end = lm_min(first + each, pieces);
  lm_matmul_gemv form;
  char *scratch = command->base.workspace;
  if (scratch) scratch += share * chosen->scratch_bytes;
  if (command->on.c.sizes)
    multiply_sized(command, first, end, scratch);
  else if (suits_dots(command, &form))
    (command->dtype == LM_F32 ? lm_dots_f32 : lm_dots_f64)(command, form, first, end);
  else if (chosen->method == SMALL)
    loops[command->dtype].small(command, first, end);
  else if (chosen->method == BLOCKED)
    for (int64_t piece = first; piece < end; piece++) multiply_block(command, piece, scratch);
  else if (lm_matmul_as_gemv(command, &form))
    gemv_members(command, &form, first, end);
  else
    gemm_members(command, first, end);
}

static lm_status run(const lm_command *base) {
  const lm_matmul_command *command = (const lm_matmul_command *)base;
  int threads = LM_PLAN(const plan, base)->threads;
  if (threads == 1) {
    run_share(command, 0);
    return LM_OK;
  }
#pragma omp parallel for num_threads(threads)
  for (int share = 0; share < threads; share++) run_share(command, share);
  return LM_OK;
}

const lm_executor lm_cpu_matmul = {prepare, run};
