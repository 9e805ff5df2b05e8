/* Turns a call on any views into one on column-major operands. A row-major matrix is the transpose
 * of a column-major one, so mostly the flags change and the data stays where it is. */
#include "ops/blas.h"

#include "ops/copy.h"
#include "ops/map.h"

#include <stdlib.h>

typedef enum role { A, B, X, Y, ROLES } role;

typedef struct work {
  lm_blas_routine routine;
  lm_blas_flags flags;
  role written;
  lm_array views[ROLES]; /* borrowed; zeroed if the routine has no such operand */
  /* At most a conjugate, a copy of each of three operands, and two scalars. */
  lm_array temporaries[6];
  int temporary_count;
} work;

static void release_work(work *self) {
  for (int i = 0; i < self->temporary_count; i++) lm_array_release(&self->temporaries[i]);
}

static lm_array *next_temporary(work *self) { return &self->temporaries[self->temporary_count++]; }

static role written_by(lm_blas_routine routine) {
  static const role roles[] = {
      [LM_BLAS_GER] = A,  [LM_BLAS_GERC] = A, [LM_BLAS_SYMV] = Y, [LM_BLAS_TRSV] = X,
      [LM_BLAS_SYRK] = B, [LM_BLAS_TRSM] = B, [LM_BLAS_SPMV] = Y, [LM_BLAS_HPMV] = Y,
      [LM_BLAS_SPR] = A,  [LM_BLAS_HPR] = A,  [LM_BLAS_TPSV] = X};
  return roles[routine];
}

/* --- What BLAS can express --- */

/* The leading dimension of a column-major matrix, and 0 for any other. */
static int64_t leading_dimension(const lm_array *matrix) {
  int64_t rows = matrix->shape.extents[0], columns = matrix->shape.extents[1];
  if (rows == 0 || columns == 0) return lm_max(rows, 1);
  int64_t leading = columns > 1 ? matrix->strides[1] : rows;
  if ((rows > 1 && matrix->strides[0] != 1) || leading < rows) return 0;
  bool too_far = lm_array_device(matrix)->is_host && leading > lm_max(rows, LM_BLAS_HOST_LIMIT);
  return too_far ? 0 : leading;
}

static int64_t increment(const lm_array *vector) {
  int64_t length = vector->shape.extents[0], step = length > 1 ? vector->strides[0] : 1;
  bool too_far = lm_array_device(vector)->is_host && llabs(step) * length > LM_BLAS_HOST_LIMIT;
  return too_far && step != 1 ? 0 : step;
}

/* 0 if the operand must be copied. */
static int64_t step_of(const work *self, role which) {
  const lm_array *view = &self->views[which];
  if (view->shape.ndim == 2) return leading_dimension(view);
  return which == A ? increment(view) == 1 : increment(view);
}

static bool can_be_row_major(const lm_array *matrix) {
  lm_array transposed = lm_array_transposed(matrix);
  return leading_dimension(&transposed) != 0;
}

static bool is_row_major(const lm_array *matrix) {
  return leading_dimension(matrix) == 0 && can_be_row_major(matrix);
}

/* --- The same problem in other words --- */

static void transpose(work *self, role which) {
  self->views[which] = lm_array_transposed(&self->views[which]);
}

static void transpose_triangle(work *self, role which) {
  transpose(self, which);
  self->flags.lower = !self->flags.lower;
}

static void toggle_trans(work *self) {
  self->flags.trans = self->flags.trans == LM_NO_TRANSPOSE ? LM_TRANSPOSE : LM_NO_TRANSPOSE;
}

static void drop_conjugation(work *self) {
  if (self->flags.trans == LM_ADJOINT) self->flags.trans = LM_TRANSPOSE;
  if (self->routine == LM_BLAS_GERC) self->routine = LM_BLAS_GER;
  if (self->routine == LM_BLAS_HPMV) self->routine = LM_BLAS_SPMV;
  if (self->routine == LM_BLAS_HPR) self->routine = LM_BLAS_SPR;
}

/* Replaces a vector with its conjugate, in a copy unless `target` is given. */
static lm_status conjugate(work *self, role which, const lm_array *target) {
  lm_array *view = &self->views[which];
  lm_context *context = lm_array_context(view);
  lm_formula formula;
  lm_term element, conjugated;
  lm_formula_start(&formula);
  LM_TRY(lm_formula_input(context, &formula, view->dtype, &element));
  LM_TRY(lm_formula_apply(context, &formula, LM_OP_conj, &element, &conjugated));
  LM_TRY(lm_formula_output(context, &formula, conjugated));
  lm_array *copy = target ? NULL : next_temporary(self);
  LM_TRY(lm_map(&formula, &(lm_map_arrays){{view}, {"x"}, {target}, {copy}}));
  *view = target ? *target : *copy;
  return LM_OK;
}

/* (x y^H)^T = conj(y) x^T. */
static lm_status orient_ger(work *self) {
  if (!is_row_major(&self->views[A])) return LM_OK;
  if (self->routine == LM_BLAS_GERC) LM_TRY(conjugate(self, Y, NULL));
  self->routine = LM_BLAS_GER;
  lm_array x = self->views[X];
  self->views[X] = self->views[Y];
  self->views[Y] = x;
  transpose(self, A);
  return LM_OK;
}

/* BLAS cannot conjugate without transposing, but A^H x = b is A^T conj(x) = conj(b). */
static bool solves_for_conjugate(const work *self) {
  return self->routine == LM_BLAS_TRSV && self->flags.trans == LM_ADJOINT &&
         is_row_major(&self->views[A]);
}

static lm_status orient_trsv(work *self) {
  if (!is_row_major(&self->views[A])) return LM_OK;
  if (solves_for_conjugate(self)) LM_TRY(conjugate(self, X, NULL));
  transpose_triangle(self, A);
  toggle_trans(self);
  return LM_OK;
}

static void orient_syrk(work *self) {
  if (is_row_major(&self->views[B])) transpose_triangle(self, B);
  if (!is_row_major(&self->views[A])) return;
  transpose(self, A);
  toggle_trans(self);
}

/* op(A) X = B is X^T op(A^T) = B^T. An adjoint A in the other order than B is left to be copied. */
static void orient_trsm(work *self) {
  const lm_array *a = &self->views[A], *b = &self->views[B];
  bool adjoint = self->flags.trans == LM_ADJOINT;
  if (is_row_major(b) || (adjoint && is_row_major(a) && can_be_row_major(b))) {
    transpose(self, B);
    transpose_triangle(self, A);
    self->flags.right = !self->flags.right;
  }
  if (adjoint || !is_row_major(a)) return;
  transpose_triangle(self, A);
  toggle_trans(self);
}

static lm_status orient(work *self) {
  lm_blas_routine routine = self->routine;
  if (routine == LM_BLAS_GER || routine == LM_BLAS_GERC) return orient_ger(self);
  if (routine == LM_BLAS_TRSV) return orient_trsv(self);
  if (routine == LM_BLAS_SYMV && is_row_major(&self->views[A])) transpose_triangle(self, A);
  if (routine == LM_BLAS_SYRK) orient_syrk(self);
  if (routine == LM_BLAS_TRSM) orient_trsm(self);
  return LM_OK;
}

/* --- The command --- */

static lm_status use_copy(work *self, role which) {
  lm_array *view = &self->views[which], *copy = next_temporary(self);
  LM_TRY(lm_copy(view, view->dtype, (lm_layout){.column_major = view->shape.ndim == 2}, copy));
  *view = *copy;
  return LM_OK;
}

static lm_status describe(work *self, role which, lm_command *command, lm_blas_operand *operand) {
  const lm_array *view = &self->views[which];
  if (!view->storage) return LM_OK;
  bool endangered = which != self->written && lm_array_overlaps(view, &self->views[self->written]);
  if (endangered || step_of(self, which) == 0) LM_TRY(use_copy(self, which));
  int64_t step = step_of(self, which);
  int64_t lowest = step < 0 ? (view->shape.extents[0] - 1) * step : 0;
  *operand = (lm_blas_operand){view->data + lowest * lm_dtype_size(view->dtype), step};
  lm_command_use(command, view);
  return LM_OK;
}

static void set_sizes(const work *self, lm_blas_operands *on) {
  const lm_shape *written = &self->views[self->written].shape;
  if (written->ndim != 2) written = &self->views[X].shape;
  on->m = written->extents[0];
  on->n = written->extents[written->ndim - 1];
  if (self->routine == LM_BLAS_SYRK)
    on->k = self->views[A].shape.extents[self->flags.trans == LM_NO_TRANSPOSE];
}

static lm_status set_coefficients(work *self, const lm_blas_call *call, lm_blas_command *command) {
  lm_coefficients *coefficients = &command->on.coefficients;
  const lm_array *written = &self->views[self->written];
  lm_dtype dtype = self->routine == LM_BLAS_HPR ? lm_dtypes[command->dtype].real : command->dtype;
  LM_TRY(lm_coefficient_of(&call->alpha, dtype, &command->base, written, 1, next_temporary(self),
                           &coefficients->alpha));
  coefficients->beta = coefficients->alpha;
  if (!call->beta.name) return LM_OK;
  return lm_coefficient_of(&call->beta, dtype, &command->base, written, 1, next_temporary(self),
                           &coefficients->beta);
}

/* Leaves the result in the view that is written, which may have become a copy. */
static lm_status submit(work *self, const lm_blas_call *call) {
  lm_blas_command command = {.base = LM_COMMAND(BLAS, lm_blas_command, lm_array_device(call->a)),
                             .routine = self->routine,
                             .dtype = call->a->dtype,
                             .on.flags = self->flags};
  lm_blas_operand *operands[] = {&command.on.a, &command.on.b, &command.on.x, &command.on.y};
  for (role which = A; which < ROLES; which++)
    LM_TRY(describe(self, which, &command.base, operands[which]));
  set_sizes(self, &command.on);
  LM_TRY(set_coefficients(self, call, &command));
  return lm_submit(&command.base);
}

lm_status lm_blas(const lm_blas_call *call) {
  LM_TRY(lm_blas_check(call));
  const lm_array *given[] = {call->a, call->b, call->x, call->y};
  __attribute__((cleanup(release_work)))
  work self = {call->routine, call->flags, written_by(call->routine)};
  for (role which = A; which < ROLES; which++)
    if (given[which]) self.views[which] = *given[which];
  lm_array *result = &self.views[self.written];
  if (lm_array_size(result) == 0) return LM_OK;
  if (!lm_dtype_is_complex(result->dtype)) drop_conjugation(&self);

  bool conjugated = solves_for_conjugate(&self);
  LM_TRY(orient(&self));
  lm_array target = *result;
  LM_TRY(submit(&self, call));
  if (conjugated) return conjugate(&self, X, call->x);
  return result->storage == target.storage ? LM_OK : lm_assign(&target, result);
}
