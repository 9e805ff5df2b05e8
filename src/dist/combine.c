/* The arithmetic of an allreduce on the host. MPI's own min and max may drop NaN. */
#include "core/scalar.h"
#include "dist/dist.h"

#define EACH(T, formula)                                                                           \
  for (int64_t i = 0; i < terms.count; i++) {                                                      \
    T a = ((T *)terms.data)[i], b = ((const T *)others)[i];                                        \
    ((T *)terms.data)[i] = formula;                                                                \
  }

#define DEFINE(t, sum, product, least, greatest)                                                   \
  static void combine_##t(lm_terms terms, const void *others) {                                    \
    if (terms.how == LM_SUM) EACH(lm_##t, sum)                                                     \
    if (terms.how == LM_PRODUCT) EACH(lm_##t, product)                                             \
    if (terms.how == LM_LEAST) EACH(lm_##t, least)                                                 \
    if (terms.how == LM_GREATEST) EACH(lm_##t, greatest)                                           \
  }

/* U is unsigned, so that sums wrap. */
#define DEFINE_INTEGER(t, U)                                                                       \
  DEFINE(t, (lm_##t)((U)a + (U)b), (lm_##t)((U)a * (U)b), a<b ? a : b, a> b ? a : b)
#define DEFINE_REAL(t)                                                                             \
  DEFINE(t, a + b, (a) * (b), a < b || a != a || (a == b && signbit(a)) ? a : b,                   \
         a > b || a != a || (a == b && !signbit(a)) ? a : b)
/* Complex numbers have no order, so the last two are never asked for. */
#define DEFINE_COMPLEX(t) DEFINE(t, lm_add_##t(a, b), lm_mul_##t(a, b), ((void)b, a), ((void)b, a))

DEFINE_INTEGER(i32, uint32_t)
DEFINE_INTEGER(u32, uint32_t)
DEFINE_INTEGER(i64, uint64_t)
DEFINE_REAL(f32)
DEFINE_REAL(f64)
DEFINE_COMPLEX(c64)
DEFINE_COMPLEX(c128)

static const struct {
  void (*combine)(lm_terms terms, const void *others);
  int bytes;
} types[LM_DTYPES] = {
    [LM_I32] = {combine_i32, 4},    [LM_U32] = {combine_u32, 4}, [LM_I64] = {combine_i64, 8},
    [LM_F32] = {combine_f32, 4},    [LM_F64] = {combine_f64, 8}, [LM_C64] = {combine_c64, 8},
    [LM_C128] = {combine_c128, 16},
};

void dist_combine(lm_terms terms, const void *others) {
  if (terms.count > 0) types[terms.dtype].combine(terms, others);
}

int dist_term_bytes(lm_dtype dtype) { return types[dtype].bytes; }
