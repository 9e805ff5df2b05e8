/* Eigenvalues and singular values by LAPACK's divide and conquer, on a column-major copy of each
 * member, unless jacobi.c takes it. Threads divide the members if there are enough, and else are
 * left to OpenBLAS. */
#include "core/commands/spectral.h"
#include "core/device.h"
#include "core/scalar.h"
#include "cpu/jacobi.h"
#include "cpu/members.h"
#include "cpu/share.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

enum {
  LARGE_ORDER = 512,
  WORKSPACE_BYTES = 256 << 20,
};

typedef enum part { A, U, VH, VALUES, WORK, REAL_WORK, INDEX_WORK, PARTS } part;

typedef struct spectral_plan {
  int threads;
  int64_t lengths[PARTS];     /* in elements */
  int64_t offsets[PARTS + 1]; /* in one thread's bytes, which end at the last */
} spectral_plan;

/* What LAPACK works on. Lengths of -1 ask it for the lengths that it wants. */
typedef struct scratch {
  void *at[PARTS];
  lapack_int work_length, real_length, index_length;
} scratch;

static lapack_int call_eigh(const lm_spectral_command *command, const scratch *s) {
  lapack_int n = (lapack_int)command->on.columns;
  char job = lm_batch_given(&command->on.u) ? 'V' : 'N';
#define CALL(name, ...)                                                                            \
  LAPACKE_##name##_work(LAPACK_COL_MAJOR, job, 'L', n, s->at[A], n, s->at[VALUES], s->at[WORK],    \
                        __VA_ARGS__, s->at[INDEX_WORK], s->index_length)
  switch (command->dtype) {
  case LM_F32: return CALL(ssyevd, s->work_length);
  case LM_F64: return CALL(dsyevd, s->work_length);
  case LM_C64: return CALL(cheevd, s->work_length, s->at[REAL_WORK], s->real_length);
  default: return CALL(zheevd, s->work_length, s->at[REAL_WORK], s->real_length);
  }
#undef CALL
}

static lapack_int call_svd(const lm_spectral_command *command, const scratch *s) {
  lapack_int m = (lapack_int)command->on.rows, n = (lapack_int)command->on.columns;
  char job = lm_batch_given(&command->on.u) ? 'S' : 'N';
#define CALL(name, ...)                                                                            \
  LAPACKE_##name##_work(LAPACK_COL_MAJOR, job, m, n, s->at[A], m, s->at[VALUES], s->at[U], m,      \
                        s->at[VH], n, s->at[WORK], __VA_ARGS__, s->at[INDEX_WORK])
  switch (command->dtype) {
  case LM_F32: return CALL(sgesdd, s->work_length);
  case LM_F64: return CALL(dgesdd, s->work_length);
  case LM_C64: return CALL(cgesdd, s->work_length, s->at[REAL_WORK]);
  default: return CALL(zgesdd, s->work_length, s->at[REAL_WORK]);
  }
#undef CALL
}

static lapack_int call_lapack(const lm_spectral_command *command, const scratch *s) {
  return command->job == LM_SPECTRAL_EIGH ? call_eigh(command, s) : call_svd(command, s);
}

static double get(const lm_spectral_command *command, const void *reals, int64_t i) {
  bool single = lm_dtypes[command->dtype].real == LM_F32;
  return single ? ((const float *)reals)[i] : ((const double *)reals)[i];
}

static int64_t components(const lm_spectral_command *command, int64_t elements) {
  return lm_dtype_is_complex(command->dtype) ? 2 * elements : elements;
}

/* Multiplies `count` elements from `first` on by a real factor. */
static void multiply(const lm_spectral_command *command, void *elements, int64_t first,
                     int64_t count, double factor) {
  for (int64_t i = components(command, first); i < components(command, first + count); i++)
    if (lm_dtypes[command->dtype].real == LM_F32)
      ((float *)elements)[i] = (float)(((float *)elements)[i] * factor);
    else
      ((double *)elements)[i] *= factor;
}

/* A power of two that takes A near to 1, so that its singular values and their reciprocals are in
 * range. */
static double balance(const lm_spectral_command *command, const scratch *s) {
  double largest = 0;
  for (int64_t i = 0; i < components(command, command->on.rows * command->on.columns); i++) {
    double size = fabs(get(command, s->at[A], i));
    if (size > largest) largest = size;
  }
  return largest == 0 ? 1 : ldexp(1, (int)lm_min(-ilogb(largest), 1000));
}

/* A = VH^H diag(1 / s) U^H, which has as many rows as the member has columns. */
static void multiply_inverses(const lm_spectral_command *command, const scratch *s) {
  static const lm_c64 units_c64[] = {{0, 0}, {1, 0}};
  static const lm_c128 units_c128[] = {{0, 0}, {1, 0}};
  blasint m = (blasint)command->on.rows, n = (blasint)command->on.columns;
  double cutoff = command->on.rcond * get(command, s->at[VALUES], 0);
  for (int64_t k = 0; k < n; k++) {
    double value = get(command, s->at[VALUES], k);
    multiply(command, s->at[U], k * m, m, value > cutoff ? 1 / value : 0);
  }
#define CALL(name, zero, one)                                                                      \
  cblas_##name(CblasColMajor, CblasConjTrans, CblasConjTrans, n, m, n, one, s->at[VH], n,          \
               s->at[U], m, zero, s->at[A], n)
  switch (command->dtype) {
  case LM_F32: CALL(sgemm, 0, 1); break;
  case LM_F64: CALL(dgemm, 0, 1); break;
  case LM_C64: CALL(cgemm, &units_c64[0], &units_c64[1]); break;
  default: CALL(zgemm, &units_c128[0], &units_c128[1]);
  }
#undef CALL
}

static lapack_int invert(const lm_spectral_command *command, const scratch *s) {
  int64_t elements = command->on.rows * command->on.columns;
  double factor = balance(command, s);
  multiply(command, s->at[A], 0, elements, factor);
  lapack_int code = call_svd(command, s);
  if (code != 0) return code;
  multiply_inverses(command, s);
  multiply(command, s->at[A], 0, elements, factor);
  return 0;
}

/* Copies what is read of a member, and says whether that is finite. */
static bool gather(const lm_spectral_command *command, int64_t member, char *copy) {
  const lm_spectral_operands *on = &command->on;
  lm_dtype dtype = command->dtype;
  lm_cpu_matrix a = lm_cpu_member(&on->a, &on->shape, member, dtype), to = {copy, 1, on->rows};
  if (command->job != LM_SPECTRAL_EIGH)
    return lm_cpu_copy_finite(dtype, on->rows, on->columns, to, a);
  int64_t n = on->rows, size = lm_dtype_size(dtype);
  char *first = a.data;
  bool finite = true;
  for (int64_t j = 0; j < n; j++) {
    char *source = first + j * (a.row_stride + a.col_stride) * size,
         *target = copy + j * (n + 1) * size;
    a.data = source, to.data = target;
    lm_value_store(lm_number(0), dtype, target);
    finite &= lm_cpu_copy_finite(lm_dtypes[dtype].real, 1, 1, to, a);
    if (j + 1 == n) break;
    a.data = source + a.row_stride * size, to.data = target + size;
    finite &= lm_cpu_copy_finite(dtype, n - j - 1, 1, to, a);
  }
  return finite;
}

/* Takes one member through LAPACK, and returns its code. */
static int32_t decompose(const lm_spectral_command *command, int64_t member, const scratch *s) {
  const lm_spectral_operands *on = &command->on;
  bool inverts = command->job == LM_SPECTRAL_PINV;
  int32_t code = LM_INFO_NOT_FINITE;
  if (gather(command, member, s->at[A]))
    code = abs(inverts ? invert(command, s) : call_lapack(command, s));
  int64_t m = on->rows, n = on->columns;
  lm_cpu_matrix u = {s->at[command->job == LM_SPECTRAL_SVD ? U : A], inverts ? n : 1,
                     inverts ? 1 : m};
  const struct {
    const lm_batch *batch;
    lm_dtype dtype;
    int64_t rows, columns;
    lm_cpu_matrix found;
  } results[] = {{&on->u, command->dtype, m, n, u},
                 {&on->vh, command->dtype, n, n, {s->at[VH], 1, n}},
                 {&on->values, lm_dtypes[command->dtype].real, n, 1, {s->at[VALUES], 1}}};
  for (int i = 0; i < LM_COUNT(results); i++) {
    if (!lm_batch_given(results[i].batch)) continue;
    lm_cpu_matrix target = lm_cpu_member(results[i].batch, &on->shape, member, results[i].dtype);
    if (code == 0)
      lm_cpu_copy_finite(results[i].dtype, results[i].rows, results[i].columns, target,
                         results[i].found);
    else
      lm_cpu_fill_with_nan(results[i].dtype, results[i].rows, results[i].columns, target);
  }
  return code;
}

/* LAPACK answers in the elements' own precision, which may round the length down. */
static int64_t answered_length(lm_dtype real, const void *answer) {
  return (int64_t)(lm_value_load(real, answer).re * (1 + 0x1p-22)) + 1;
}

static void find_lengths(const lm_spectral_command *command, int64_t lengths[PARTS]) {
  int64_t m = command->on.rows, n = command->on.columns;
  bool vectors = lm_batch_given(&command->on.u), is_complex = lm_dtype_is_complex(command->dtype);
  lm_dtype real = lm_dtypes[command->dtype].real;
  lm_c128 answers[PARTS] = {0};
  scratch query = {.work_length = -1, .real_length = -1, .index_length = -1};
  for (int i = 0; i < PARTS; i++) query.at[i] = &answers[i];
  call_lapack(command, &query);
  lengths[A] = m * n;
  lengths[VALUES] = n;
  lengths[WORK] = answered_length(real, &answers[WORK]);
  lengths[INDEX_WORK] = 8 * n;
  if (command->job == LM_SPECTRAL_EIGH) {
    lengths[REAL_WORK] = is_complex ? answered_length(real, &answers[REAL_WORK]) : 0;
    return;
  }
  lengths[U] = vectors ? m * n : 0;
  lengths[VH] = vectors ? n * n : 0;
  /* gesdd has no query for this one. From twice as many rows as columns on, it works on R. */
  int64_t height = m >= 2 * n ? n : m;
  if (is_complex) lengths[REAL_WORK] = vectors ? n * (2 * height + 3 * n + 7) : 7 * n;
}

static int count_threads(const lm_spectral_operands *on, int64_t thread_bytes) {
  double m = (double)on->rows, n = (double)on->columns;
  int threads = lm_cpu_member_threads((double)on->shape.count * (2000 + 10 * m * n * n),
                                      on->shape.count, n >= LARGE_ORDER);
  int64_t room = lm_max(WORKSPACE_BYTES, on->shape.count * on->rows * on->columns * 4);
  return (int)lm_min(threads, 1 + room / thread_bytes);
}

static lm_status prepare(lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  spectral_plan *plan = LM_PLAN(spectral_plan, base);
  if (command->on.columns > 0) find_lengths(command, plan->lengths);
  for (int i = 0; i < PARTS; i++) {
    lm_dtype dtype = i == INDEX_WORK                 ? LM_I32
                     : i == VALUES || i == REAL_WORK ? lm_dtypes[command->dtype].real
                                                     : command->dtype;
    plan->offsets[i + 1] =
        plan->offsets[i] + lm_cpu_scratch_bytes(plan->lengths[i] * lm_dtype_size(dtype));
  }
  plan->threads = count_threads(&command->on, plan->offsets[PARTS]);
  base->workspace_bytes = plan->threads * plan->offsets[PARTS];
  return LM_OK;
}

static void visit_members(const void *data, int thread, int64_t first, int64_t end) {
  const lm_spectral_command *command = data;
  const spectral_plan *plan = LM_PLAN(const spectral_plan, &command->base);
  const lm_spectral_operands *on = &command->on;
  scratch s = {.work_length = (lapack_int)plan->lengths[WORK],
               .real_length = (lapack_int)plan->lengths[REAL_WORK],
               .index_length = (lapack_int)plan->lengths[INDEX_WORK]};
  for (int i = 0; i < PARTS; i++)
    s.at[i] = command->base.workspace + thread * plan->offsets[PARTS] + plan->offsets[i];
  for (; first < end; first += LM_JACOBI_LANES) {
    int count = (int)lm_min(LM_JACOBI_LANES, end - first);
    bool done[LM_JACOBI_LANES] = {0};
    if (lm_cpu_jacobi_suits(on)) lm_cpu_jacobi(command, first, count, done);
    for (int i = 0; i < count; i++) {
      int32_t code = done[i] || on->columns == 0 ? 0 : decompose(command, first + i, &s);
      lm_cpu_announce(&on->info, &on->shape, &on->reporter, first + i, code,
                      LM_FAULT_NOT_CONVERGED);
    }
  }
}

static lm_status run(const lm_command *base) {
  const lm_spectral_command *command = (const lm_spectral_command *)base;
  lm_cpu_share(LM_PLAN(const spectral_plan, base)->threads, command->on.shape.count, visit_members,
               command);
  return LM_OK;
}

const lm_executor lm_cpu_eigh = {prepare, run}, lm_cpu_svd = {prepare, run};
