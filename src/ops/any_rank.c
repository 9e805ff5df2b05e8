/* With A = U s Vh, X = Vh \ (s \ (U \ B)). U and Vh are orthonormal, so solving with them is a
 * product. Unlike lm_matmul, a solve takes a part's lists as they are, and judges the members of X.
 *
 * A tall A = Q R gives way to R, and B to Q \ B. A member that loses no value is then solved with R
 * itself, since Vh would spread the error of X's largest element over all of them. */
#include "ops/any_rank.h"

#include "ops/map.h"
#include "ops/qr.h"
#include "ops/spectral.h"

/* --- The choice for each member --- */

/* What a formula reads. The last three go with a row, and with the whole member. */
enum { DIRECT, BY_SVD, VALUE, LARGEST, LEAST, INPUTS };

typedef struct choice {
  double rcond;
  double direct_rcond; /* a member whose least value is above this times the largest keeps DIRECT */
  bool divides;        /* BY_SVD by VALUE, or by infinity if that is dropped, so that a NaN stays */
} choice;

/* where(value > rcond * largest, options[1], options[2]) */
static lm_status where_above(lm_context *context, lm_formula *formula, lm_term value, double rcond,
                             lm_term largest, lm_term options[3], lm_term *result) {
  lm_term factors[] = {largest, lm_number_term((lm_value){LM_KIND_REAL, fmin(rcond, 1)})};
  lm_term compared[2] = {value};
  LM_TRY(lm_formula_apply(context, formula, LM_OP_mul, factors, &compared[1]));
  LM_TRY(lm_formula_apply(context, formula, LM_OP_gt, compared, &options[0]));
  return lm_formula_apply(context, formula, LM_OP_where, options, result);
}

static lm_status write_choice(lm_context *context, const lm_array *const inputs[INPUTS],
                              choice rule, lm_formula *formula) {
  lm_term in[INPUTS], result;
  lm_formula_start(formula);
  for (int i = 0; i < INPUTS; i++)
    LM_TRY(lm_formula_input(context, formula, inputs[i]->dtype, &in[i]));
  lm_term divisors[3] = {[1] = in[VALUE], lm_number_term(lm_number(INFINITY))};
  lm_term quotient[2] = {in[BY_SVD]}, options[3] = {[1] = in[DIRECT], in[BY_SVD]};
  if (rule.divides) {
    LM_TRY(
        where_above(context, formula, in[VALUE], rule.rcond, in[LARGEST], divisors, &quotient[1]));
    LM_TRY(lm_formula_apply(context, formula, LM_OP_div, quotient, &options[2]));
  }
  LM_TRY(
      where_above(context, formula, in[LEAST], rule.direct_rcond, in[LARGEST], options, &result));
  return lm_formula_output(context, formula, result);
}

/* Overwrites `by_svd`, whose members have `axes` axes and a row for each of the `values`. */
static lm_status choose(const lm_array *direct, const lm_array *by_svd, int axes,
                        const lm_array *values, choice rule) {
  int last = values->shape.ndim - 1;
  lm_array by_row = axes == 2 ? lm_array_unsqueezed(values, last + 1) : *values;
  lm_array largest = lm_array_sliced(&by_row, last, 0, 1, 1);
  lm_array least = lm_array_sliced(&by_row, last, values->shape.extents[last] - 1, 1, 1);
  const lm_array *inputs[INPUTS] = {direct, by_svd, &by_row, &largest, &least};
  lm_formula formula;
  LM_TRY(write_choice(lm_array_context(values), inputs, rule, &formula));
  return lm_map_into(&formula, inputs, &by_svd);
}

/* --- The steps --- */

enum { Q, R, U, VALUES, VH, OF_Q, OF_U, TEMPORARIES };

typedef struct temporaries {
  lm_array at[TEMPORARIES];
} temporaries;

static void release_temporaries(temporaries *held) {
  for (int i = 0; i < TEMPORARIES; i++) lm_array_release(&held->at[i]);
}

/* A copy of the part whose failed members are only NaN. */
static lm_dense_part unchecked(lm_dense_part part) {
  part.reporter = (lm_reporter){0};
  part.stacks[LM_DENSE_INFO] = (lm_stack){0};
  return part;
}

static lm_dense_part with_system(lm_dense_part part, const lm_array *a, const lm_array *b) {
  part.stacks[LM_DENSE_A] = lm_stack_of(*a);
  if (b) part.stacks[LM_DENSE_B] = lm_stack_of(*b);
  part.m = lm_extent_back(a, 2);
  part.n = lm_extent_back(a, 1);
  return part;
}

/* Makes the results of `job` for the part's A. */
static lm_status decompose(lm_dense_part part, const lm_dense_job *job, lm_array results[]) {
  part = unchecked(part);
  const lm_array *a = &part.stacks[LM_DENSE_A].array;
  part.job = job;
  part.batch = lm_shape_leading(&a->shape, a->shape.ndim - 2);
  part.columns = 0;
  for (int i = 0; i < job->result_count; i++) {
    const lm_dense_form *form = &job->results[i];
    lm_shape shape = lm_dense_result_shape(form, &part.batch, a, NULL, 0);
    LM_TRY(lm_array_new(part.device, lm_dense_result_type(form, part.dtype), &shape, &results[i]));
    part.stacks[LM_DENSE_X + i] = lm_stack_of(results[i]);
    part.axes[LM_DENSE_X + i] = shape.ndim - part.batch.ndim;
  }
  return job->submit(&part);
}

/* Makes basis \ B. */
static lm_status project(lm_dense_part part, const lm_array *basis, lm_array *result) {
  static const lm_dense_form form = {LM_A_COLUMNS, LM_B_COLUMNS};
  part = with_system(unchecked(part), basis, NULL);
  lm_shape shape = lm_dense_result_shape(&form, &part.batch, basis, &part.stacks[LM_DENSE_B].array,
                                         part.axes[LM_DENSE_B]);
  LM_TRY(lm_array_new(part.device, part.dtype, &shape, result));
  part.stacks[LM_DENSE_X] = lm_stack_of(*result);
  return lm_qr_submit_solve(part, 0);
}

static lm_status submit_piece(lm_dense_part *whole) {
  __attribute__((cleanup(release_temporaries))) temporaries held = {0};
  lm_array *at = held.at;
  lm_dense_part part = *whole;
  bool tall = part.m >= part.n;
  if (tall) {
    LM_TRY(decompose(part, &lm_qr_factors_job, &at[Q]));
    LM_TRY(project(part, &at[Q], &at[OF_Q]));
    part = with_system(part, &at[R], &at[OF_Q]);
  }
  LM_TRY(decompose(part, &lm_svd_job, &at[U]));
  LM_TRY(project(part, &at[U], &at[OF_U]));
  double rcond = *(const double *)part.job->settings;
  /* An R that is singular to rounding may have a zero on its diagonal. */
  double direct_rcond = tall ? fmax(rcond, 4 * (double)part.n * lm_dtypes[part.dtype].eps) : 1;
  LM_TRY(choose(&at[tall ? OF_Q : OF_U], &at[OF_U], part.axes[LM_DENSE_B], &at[VALUES],
                (choice){rcond, direct_rcond, .divides = true}));
  if (tall) LM_TRY(choose(&at[R], &at[VH], 2, &at[VALUES], (choice){rcond, direct_rcond}));
  return lm_qr_submit_solve(with_system(part, &at[VH], &at[OF_U]), 0);
}

static double temporary_bytes(const lm_dense_part *part) {
  double least = (double)lm_min(part->m, part->n);
  double of_a = (double)lm_array_size(&part->stacks[LM_DENSE_A].array);
  double elements = of_a + of_a / (double)lm_max(part->m, part->n) * (3 * least + 1) +
                    2 * (double)lm_shape_size(&part->batch) * least * (double)part->columns;
  return elements * (double)lm_dtype_size(part->dtype);
}

static lm_status submit(lm_dense_part *part) {
  if (part->m == 0 || part->n == 0) return lm_qr_submit_solve(*part, 0);
  lm_stack *a = &part->stacks[LM_DENSE_A];
  if (!lm_stack_is_list(a)) a->array = lm_distinct_members(&a->array);
  return lm_dense_submit_pieces(part, temporary_bytes, submit_piece);
}

lm_dense_job lm_any_rank_job(const double *rcond) {
  lm_dense_job job = lm_least_squares_job;
  job.submit = submit;
  job.settings = rcond;
  return job;
}
