/* The body of expm.c for one LM_TYPE. */

#define SINGLE (sizeof(LM_REAL) == sizeof(float))

/* c = a b */
static void LM_FN(multiply)(int64_t n, const LM_T *a, const LM_T *b, LM_T *restrict c) {
  if (n > PLAIN_ORDER) {
    MULTIPLY;
    return;
  }
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) {
      LM_T sum = {0};
      for (int64_t k = 0; k < n; k++) sum = LM_FN(add_product)(sum, a[i * n + k], b[k * n + j]);
      c[i * n + j] = sum;
    }
}

static LM_REAL LM_FN(norm)(int64_t n, const LM_T *a) {
  LM_REAL largest = 0;
  for (int64_t i = 0; i < n; i++) {
    LM_REAL sum = 0;
    for (int64_t j = 0; j < n; j++) sum += LM_FN(abs1)(a[i * n + j]);
    if (sum > largest) largest = sum;
  }
  return largest;
}

static void LM_FN(halve)(int64_t size, LM_T *a, int halvings) {
  LM_REAL factor = (LM_REAL)lm_expm_shrinkage(halvings);
  for (int64_t i = 0; i < size && halvings > 0; i++) a[i] = LM_FN(scale)(a[i], factor);
}

/* Makes `powers`, which starts with the member, X, X^2 and X^3. Gives the number of squarings. */
static int LM_FN(form_powers)(int64_t n, LM_T *powers) {
  int64_t size = n * n;
  int early = lm_expm_early_halvings(LM_FN(norm)(n, powers), SINGLE);
  LM_FN(halve)(size, powers, early);
  LM_FN(multiply)(n, powers, powers, powers + size);
  LM_FN(multiply)(n, powers + size, powers, powers + 2 * size);
  int late =
      lm_expm_late_halvings(LM_FN(norm)(n, powers + size), LM_FN(norm)(n, powers + 2 * size));
  for (int i = 0; i < 3; i++) LM_FN(halve)(size, powers + i * size, (i + 1) * late);
  return early + late;
}

/* sum += the terms from 3 * block to 3 * block + 2, divided by X^(3 * block). */
static void LM_FN(add_terms)(int64_t n, const LM_T *powers, int block, LM_T *restrict sum) {
  const double *c = coefficients + 3 * block;
  for (int64_t i = 0; i < n * n; i++)
    sum[i] = LM_FN(add)(LM_FN(add)(sum[i], LM_FN(scale)(powers[n * n + i], (LM_REAL)c[2])),
                        LM_FN(scale)(powers[i], (LM_REAL)c[1]));
  for (int64_t i = 0; i < n * n; i += n + 1)
    sum[i] = LM_FN(add)(sum[i], LM_FN(make)((LM_REAL)c[0], 0));
}

/* Gives the exponential of the first of MATRICES matrices, which is one of the others. */
static LM_T *LM_FN(exponentiate)(int64_t n, LM_T *powers) {
  int64_t size = n * n;
  int squarings = LM_FN(form_powers)(n, powers), blocks = LM_EXPM_BLOCKS(SINGLE);
  LM_T *cube = powers + 2 * size, *sums[] = {cube + size, cube + 2 * size};
  for (int64_t i = 0; i < size; i++)
    sums[1][i] = LM_FN(scale)(cube[i], (LM_REAL)coefficients[3 * blocks]);
  for (int block = blocks - 1; block >= 0; block--) {
    LM_FN(add_terms)(n, powers, block, sums[block % 2]);
    if (block > 0) LM_FN(multiply)(n, sums[block % 2], cube, sums[1 - block % 2]);
  }
  for (int done = 0; done < squarings; done++)
    LM_FN(multiply)(n, sums[done % 2], sums[done % 2], sums[1 - done % 2]);
  return sums[squarings % 2];
}

static void LM_FN(visit_members)(const void *data, int thread, int64_t first, int64_t end) {
  const lm_expm_command *command = data;
  const lm_expm_operands *on = &command->on;
  int64_t n = on->n;
  LM_T *powers = (LM_T *)(command->base.workspace + thread * thread_bytes(command));
  for (int64_t member = first; member < end; member++) {
    lm_cpu_matrix x = lm_cpu_member(&on->x, &on->shape, member, command->dtype);
    lm_cpu_matrix a = lm_cpu_member(&on->a, &on->shape, member, command->dtype);
    bool finite = lm_cpu_copy_finite(command->dtype, n, n, (lm_cpu_matrix){powers, n, 1}, a) &&
                  lm_cpu_copy_finite(command->dtype, n, n, x,
                                     (lm_cpu_matrix){LM_FN(exponentiate)(n, powers), n, 1});
    if (!finite) lm_cpu_fill_with_nan(command->dtype, n, n, x);
    lm_cpu_announce(&on->info, &on->shape, &on->reporter, member, finite ? 0 : LM_INFO_NOT_FINITE,
                    LM_FAULT_NOT_FINITE);
  }
}

#undef SINGLE
#undef MULTIPLY
#undef LM_TYPE
