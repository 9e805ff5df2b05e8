#include "core/commands/blas.h"
#include "cpu/cpu.h"

#include <cblas.h>
#include <inttypes.h>

/* The largest n whose packed triangle an int can index. */
enum { LARGEST_PACKED = 65535 };

/* A command's arguments in CBLAS's types. */
typedef struct arguments {
  enum CBLAS_SIDE side;
  enum CBLAS_UPLO uplo;
  enum CBLAS_TRANSPOSE trans;
  enum CBLAS_DIAG diag;
  blasint m, n, k, lda, ldb, incx, incy;
  const void *alpha, *beta;
  void *a, *b, *x, *y;
} arguments;

static arguments arguments_of(const lm_blas_operands *on) {
  static const enum CBLAS_TRANSPOSE transposes[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
  return (arguments){.side = on->flags.right ? CblasRight : CblasLeft,
                     .uplo = on->flags.lower ? CblasLower : CblasUpper,
                     .trans = transposes[on->flags.trans],
                     .diag = on->flags.unit ? CblasUnit : CblasNonUnit,
                     .m = (blasint)on->m,
                     .n = (blasint)on->n,
                     .k = (blasint)on->k,
                     .lda = (blasint)on->a.step,
                     .ldb = (blasint)on->b.step,
                     .incx = (blasint)on->x.step,
                     .incy = (blasint)on->y.step,
                     .alpha = lm_coefficient_pointer(&on->coefficients.alpha),
                     .beta = lm_coefficient_pointer(&on->coefficients.beta),
                     .a = on->a.data,
                     .b = on->b.data,
                     .x = on->x.data,
                     .y = on->y.data};
}

#define LM_TYPE f32
#define LETTER s
#define IS_COMPLEX 0
#include "cpu/blas_typed.h"
#define LM_TYPE f64
#define LETTER d
#define IS_COMPLEX 0
#include "cpu/blas_typed.h"
#define LM_TYPE c64
#define LETTER c
#define IS_COMPLEX 1
#include "cpu/blas_typed.h"
#define LM_TYPE c128
#define LETTER z
#define IS_COMPLEX 1
#include "cpu/blas_typed.h"

static lm_status prepare(lm_command *base) {
  const lm_blas_command *command = (const lm_blas_command *)base;
  int64_t size = lm_max(command->on.m, lm_max(command->on.n, command->on.k));
  int limit = command->routine >= LM_BLAS_SPMV ? LARGEST_PACKED : LM_BLAS_HOST_LIMIT;
  if (size <= limit) return LM_OK;
  return lm_refuse(base->device->context,
                   "a matrix has %" PRId64 " rows or columns, but the CPU's BLAS takes at most %d",
                   size, limit);
}

static lm_status run(const lm_command *base) {
  static void (*const calls[LM_DTYPES])(lm_blas_routine, arguments) = {[LM_F32] = lm_call_f32,
                                                                       [LM_F64] = lm_call_f64,
                                                                       [LM_C64] = lm_call_c64,
                                                                       [LM_C128] = lm_call_c128};
  const lm_blas_command *command = (const lm_blas_command *)base;
  calls[command->dtype](command->routine, arguments_of(&command->on));
  return LM_OK;
}

const lm_executor lm_cpu_blas = {prepare, run};
