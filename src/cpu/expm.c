/* The exponential, one member at a time in row-major copies. Threads divide the members, or are
 * left to OpenBLAS if those are few and large. */
#include "core/commands/expm.h"
#include "core/scalar.h"
#include "cpu/members.h"
#include "cpu/share.h"

#include <cblas.h>

enum {
  MATRICES = 5,
  /* Up to here, plain loops take less time than BLAS's calls. */
  PLAIN_ORDER = 4,
  LARGE_ORDER = 256,
  PRODUCTS = 12, /* of a typical member */
};

static const double coefficients[] = {LM_EXPM_COEFFICIENTS};

static int64_t thread_bytes(const lm_expm_command *command) {
  int64_t n = command->on.n;
  return lm_cpu_scratch_bytes(MATRICES * n * n * lm_dtype_size(command->dtype));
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
  int threads =
      lm_cpu_member_threads((double)count * PRODUCTS * n * n * n, count, n >= LARGE_ORDER);
  *LM_PLAN(int, base) = threads;
  base->workspace_bytes = threads * thread_bytes(command);
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_expm_command *command = (const lm_expm_command *)base;
  lm_cpu_share(*LM_PLAN(const int, base), command->on.shape.count,
               LM_VISITOR_FOR(command->dtype, lm_visit_members), command);
  return LM_OK;
}

const lm_executor lm_cpu_expm = {prepare, run};
