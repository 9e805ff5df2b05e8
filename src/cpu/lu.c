/* The LU command: the choice of a method, and the rules for failed members and determinants. */
#include "cpu/lu.h"

#include "cpu/class_members.h"
#include "cpu/members.h"

double lm_cpu_lu_operations(const lm_lu_command *command) {
  double n = (double)command->on.n, factoring = command->job == LM_LU_APPLY ? 0 : n / 3;
  return (double)command->on.shape.count * (n * n * (1 + factoring + (double)command->on.columns));
}

bool lm_cpu_lu_screen(const lm_lu_operands *on, int64_t member) {
  if (!lm_batch_given(&on->pivots)) return true;
  const int32_t *pivots = lm_cpu_lu_integers(on, &on->pivots, member);
  bool in_range = true;
  for (int64_t k = 0; k < on->n; k++) {
    int32_t pivot = pivots[k * on->pivots.row_stride];
    in_range &= pivot >= 1 && pivot <= on->n;
  }
  if (!in_range) lm_report(&on->index_reporter, member, LM_FAULT_BAD_PIVOT, 0);
  return in_range;
}

static void store(const lm_lu_operands *on, const lm_batch *batch, lm_dtype dtype, int64_t member,
                  lm_c128 value) {
  lm_value_store((lm_value){lm_dtype_kind(dtype), value.re, value.im}, dtype,
                 lm_cpu_member(batch, &on->shape, member, dtype).data);
}

static void store_determinant(const lm_lu_command *command, int64_t member, lm_c128 value,
                              double logabs) {
  const lm_lu_operands *on = &command->on;
  store(on, &on->x, command->dtype, member, value);
  if (command->job == LM_LU_SLOGDET)
    store(on, &on->logabs, lm_dtypes[command->dtype].real, member, (lm_c128){logabs, 0});
}

void lm_cpu_lu_fail(const lm_lu_command *command, int64_t member, int32_t code) {
  const lm_lu_operands *on = &command->on;
  bool is_determinant = command->job == LM_LU_DET || command->job == LM_LU_SLOGDET;
  if (is_determinant && code > 0) {
    store_determinant(command, member, (lm_c128){0, 0}, -INFINITY);
    return;
  }
  /* A code from the user's F.info may be any number. */
  int32_t step = (int32_t)lm_min(lm_max(code, 0), (1 << LM_FAULT_DETAIL_BITS) - 1);
  lm_report(&on->reporter, member, code > 0 ? LM_FAULT_SINGULAR : LM_FAULT_NOT_FINITE, step);
  if (is_determinant)
    store_determinant(command, member, (lm_c128){NAN, NAN}, NAN);
  else if (!command->keeps_failed)
    lm_cpu_fill_with_nan(command->dtype, on->n, command->job == LM_LU_FACTOR ? on->n : on->columns,
                         lm_cpu_member(&on->x, &on->shape, member, command->dtype));
}

static lm_c128 shifted(lm_c128 z, int64_t exponent) {
  int shift = (int)lm_min(lm_max(exponent, -4096), 4096);
  return shift == 0 ? z : (lm_c128){ldexp(z.re, shift), ldexp(z.im, shift)};
}

lm_c128 lm_cpu_lu_normalise(lm_c128 z, int64_t *exponent) {
  int shift = 0;
  frexp(fmax(fabs(z.re), fabs(z.im)), &shift);
  *exponent += shift;
  return shifted(z, -shift);
}

void lm_cpu_lu_store_product(const lm_lu_command *command, int64_t member,
                             lm_cpu_lu_product product) {
  lm_c128 z = product.mantissa;
  if (command->job == LM_LU_DET) {
    store_determinant(command, member, shifted(z, product.exponent), 0);
    return;
  }
  double size = z.im == 0 ? fabs(z.re) : lm_abs_c128(z);
  store_determinant(command, member, (lm_c128){z.re / size, z.im / size},
                    log(size) + (double)product.exponent * M_LN2);
}

/* --- The choice of a method --- */

static lm_status screen_all(const lm_command *base) {
  const lm_lu_operands *on = &((const lm_lu_command *)base)->on;
  for (int64_t member = 0; member < on->shape.count; member++) lm_cpu_lu_screen(on, member);
  return LM_OK;
}

/* Interleaving pays while the lanes are full and there is enough arithmetic to repay moving each
 * element on its own. The limits come from timings on one core of an AMD Zen 3. */
static bool suits_lanes(const lm_lu_command *command) {
  enum { LARGEST_SHARED = 24, LARGEST_COMPLEX = 96, MANY_COLUMNS = 256 };
  const lm_lu_operands *on = &command->on;
  int64_t lanes = LM_LU_VECTOR_BYTES / lm_dtype_size(lm_dtypes[command->dtype].real);
  int64_t fewest = on->n <= LM_LU_SMALL_ORDER ? lanes / 2 + 1 : 4 * lanes;
  int64_t largest = lm_dtype_is_complex(command->dtype) ? LARGEST_COMPLEX : LM_LU_LANES_ORDER;
  if (on->columns >= MANY_COLUMNS && on->columns > on->shape.count) return false;
  bool shares_factors = !on->a.members && on->a.strides[on->shape.ndim - 1] == 0;
  if (command->job == LM_LU_APPLY && shares_factors) largest = LARGEST_SHARED;
  return on->shape.count >= fewest && on->n <= largest;
}

static const lm_executor *choose_method(const lm_command *base) {
  static const lm_executor screening = {.run = screen_all};
  const lm_lu_command *command = (const lm_lu_command *)base;
  if (command->job == LM_LU_CHECK_PIVOTS) return &screening;
  return suits_lanes(command) ? &lm_cpu_lu_lanes : &lm_cpu_lu_blocked;
}

static lm_cpu_class class_of(lm_lu_command *command) {
  lm_lu_operands *on = &command->on;
  int64_t size = lm_dtype_size(command->dtype), index = sizeof(int32_t);
  bool is_square = !lm_batch_given(&on->b) && on->columns > 0;
  return (lm_cpu_class){&command->base,
                        &on->in_class,
                        &on->shape,
                        &on->n,
                        is_square ? &on->columns : NULL,
                        {&on->reporter, &on->index_reporter},
                        {{&on->a, size},
                         {&on->b, size},
                         {&on->x, size, is_square || command->job == LM_LU_FACTOR},
                         {&on->pivots, index},
                         {&on->logabs, lm_dtype_size(lm_dtypes[command->dtype].real)},
                         {&on->info, index},
                         {&on->earlier, index}}};
}

static lm_status prepare(lm_command *base) {
  if (((lm_lu_command *)base)->on.in_class.entries) {
    lm_lu_command copy = *(lm_lu_command *)base;
    return lm_cpu_class_prepare(class_of(&copy), &lm_cpu_lu, &base->workspace_bytes);
  }
  const lm_executor *method = choose_method(base);
  return method->prepare ? method->prepare(base) : LM_OK;
}

static lm_status run(const lm_command *base) {
  if (!((const lm_lu_command *)base)->on.in_class.entries) return choose_method(base)->run(base);
  lm_lu_command copy = *(const lm_lu_command *)base;
  return lm_cpu_class_run(class_of(&copy), &lm_cpu_lu);
}

const lm_executor lm_cpu_lu = {prepare, run};
