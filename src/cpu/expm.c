/* The exponential, one member at a time in row-major copies. Threads divide the members, or are
 * left to OpenBLAS if those are few and large. */
#include "core/commands/expm.h"
#include "cpu/lu.h"
#include "cpu/members.h"

#include <cblas.h>

enum {
  CACHE_LINE = 64,
  MATRICES = 5,
  /* Up to here, plain loops take less time than BLAS's calls. */
  PLAIN_ORDER = 4,
  LARGE_ORDER = 256,
  PRODUCTS = 12, /* of a typical member */
};

static const double coefficients[] = {LM_EXPM_COEFFICIENTS};

static int64_t thread_bytes(const lm_expm_command *command) {
  int64_t n = command->on.n;
  return lm_round_up(MATRICES * n * n * lm_dtype_size(command->dtype) + 1, CACHE_LINE);
}

#define GEMM(routine, one, zero)                                                                   \
  cblas_##routine(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)n, (int)n, (int)n, one, a,       \
                  (int)n, b, (int)n, zero, c, (int)n)

#define LM_TYPE f32
#define MULTIPLY GEMM(sgemm, 1, 0)
#include "cpu/expm_typed.h"
#define LM_TYPE f64
#define MULTIPLY GEMM(dgemm, 1, 0)
#include "cpu/expm_typed.h"
#define LM_TYPE c64
#define MULTIPLY GEMM(cgemm, &(lm_c64){1}, &(lm_c64){0})
#include "cpu/expm_typed.h"
#define LM_TYPE c128
#define MULTIPLY GEMM(zgemm, &(lm_c128){1}, &(lm_c128){0})
#include "cpu/expm_typed.h"

static lm_status prepare(lm_command *base) {
  const lm_expm_command *command = (const lm_expm_command *)base;
  int64_t count = command->on.shape.count;
  double n = (double)command->on.n;
  int threads = lm_cpu_threads((double)count * PRODUCTS * n * n * n);
  threads = count < threads && n >= LARGE_ORDER ? 1 : (int)lm_min(threads, count);
  *LM_PLAN(int, base) = threads;
  base->workspace_bytes = threads * thread_bytes(command);
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  static lm_cpu_lu_visitor *const visitors[LM_DTYPES] = {[LM_F32] = lm_visit_members_f32,
                                                         [LM_F64] = lm_visit_members_f64,
                                                         [LM_C64] = lm_visit_members_c64,
                                                         [LM_C128] = lm_visit_members_c128};
  const lm_expm_command *command = (const lm_expm_command *)base;
  lm_cpu_lu_share(*LM_PLAN(const int, base), command->on.shape.count, visitors[command->dtype],
                  command);
  return LM_OK;
}

const lm_executor lm_cpu_expm = {prepare, run};
