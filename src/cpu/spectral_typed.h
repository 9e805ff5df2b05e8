/* One member's way through LAPACK, for the type LM_TYPE. Included by spectral.c. */

/* Copies a member to column-major order, and returns whether it is finite. */
static bool LM_FN(gather)(const lm_spectral_command *command, int64_t member, LM_T *target) {
  const lm_spectral_operands *on = &command->on;
  const LM_T *a = lm_batch_member(&on->a, &on->shape, member, sizeof(LM_T));
  bool lower = command->job == LM_SPECTRAL_EIGH, finite = true;
  for (int64_t top = 0; top < on->rows; top += COPY_TILE)
    for (int64_t j = 0; j < on->columns; j++)
      for (int64_t i = lower ? lm_max(top, j) : top; i < lm_min(top + COPY_TILE, on->rows); i++) {
        LM_T x = a[i * on->a.row_stride + j * on->a.col_stride];
        if (lower && i == j) x = LM_FN(make)(LM_FN(real)(x), 0);
        finite &= LM_FN(is_finite)(x);
        target[i + j * on->rows] = x;
      }
  return finite;
}

/* Copies a column-major matrix to a result, or NaN if there is none. */
static void LM_FN(scatter)(const lm_spectral_operands *on, const lm_batch *batch, int64_t member,
                           int64_t rows, const LM_T *source, bool conjugated) {
  if (!lm_batch_given(batch)) return;
  LM_T *target = lm_batch_member(batch, &on->shape, member, sizeof(LM_T));
  for (int64_t top = 0; top < rows; top += COPY_TILE)
    for (int64_t j = 0; j < on->columns; j++)
      for (int64_t i = top; i < lm_min(top + COPY_TILE, rows); i++) {
        LM_T x = source ? source[i + j * rows] : LM_FN(make)(NAN, NAN);
        target[i * batch->row_stride + j * batch->col_stride] = conjugated ? LM_FN(conj)(x) : x;
      }
}

/* A = U diag(1 / s) VH, the conjugate of the transposed pseudo-inverse. */
static void LM_FN(invert)(const lm_spectral_command *command, const scratch *s) {
  const lm_spectral_operands *on = &command->on;
  const LM_REAL *values = s->at[VALUES];
  LM_T *vh = s->at[VH];
  for (int64_t k = 0; k < on->columns; k++) {
    LM_REAL weight = values[k] > on->rcond * values[0] ? 1 / values[k] : 0;
    for (int64_t j = 0; j < on->columns; j++)
      vh[k + j * on->columns] = LM_FN(scale)(vh[k + j * on->columns], weight);
  }
  multiply_factors(command, s);
}

/* Writes the member's results, and returns its code. */
static int32_t LM_FN(decompose)(const lm_spectral_command *command, int64_t member,
                                const scratch *s) {
  const lm_spectral_operands *on = &command->on;
  int32_t code =
      LM_FN(gather)(command, member, s->at[A]) ? abs(call_lapack(command, s)) : LM_INFO_NOT_FINITE;
  bool inverts = command->job == LM_SPECTRAL_PINV;
  if (inverts && code == 0) LM_FN(invert)(command, s);
  const LM_T *u = s->at[command->job == LM_SPECTRAL_SVD ? U : A];
  LM_FN(scatter)(on, &on->u, member, on->rows, code ? NULL : u, inverts);
  LM_FN(scatter)(on, &on->vh, member, on->columns, code ? NULL : s->at[VH], false);
  if (inverts) return code;
  LM_REAL *values = lm_batch_member(&on->values, &on->shape, member, sizeof(LM_REAL));
  for (int64_t k = 0; k < on->columns; k++)
    values[k * on->values.row_stride] = code ? NAN : ((const LM_REAL *)s->at[VALUES])[k];
  return code;
}

#undef LM_TYPE
