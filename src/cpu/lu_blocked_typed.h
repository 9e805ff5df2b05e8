/* The body of lu_blocked.c for one LM_TYPE. LETTER is its prefix in BLAS, and SCALAR(x) is a real
 * number as CBLAS takes it. Matrices with a `leading` dimension are column-major. */

#define BLAS(name) LM_PASTE(LM_PASTE(cblas_, LETTER), name)
#define LAPACK(name) LM_PASTE(LM_PASTE(LAPACKE_, LETTER), name)
#define AT(matrix, i, j)                                                                           \
  ((LM_T *)(matrix).data)[(i) * (matrix).row_stride + (j) * (matrix).col_stride]
#define IS_COMPLEX (sizeof(LM_T) > sizeof(LM_REAL))
#define SMALLEST_NORMAL (sizeof(LM_REAL) == sizeof(float) ? FLT_MIN : DBL_MIN)

/* --- Copies --- */

/* The target's columns are written in order, a few at a time so that the source stays cached. */
LM_VECTORISED static void LM_FN(copy_across)(view target, view source, int64_t rows,
                                             int64_t columns) {
  enum { STRIP = 8 };
  int64_t j = 0;
  for (; j + STRIP <= columns; j += STRIP)
    for (int64_t i = 0; i < rows; i++)
      for (int64_t k = j; k < j + STRIP; k++) AT(target, i, k) = AT(source, i, k);
  for (; j < columns; j++)
    for (int64_t i = 0; i < rows; i++) AT(target, i, j) = AT(source, i, j);
}

static void LM_FN(copy_matrix)(view target, view source, int64_t rows, int64_t columns) {
  if (target.row_stride == 1 && source.row_stride == 1)
    for (int64_t j = 0; j < columns; j++)
      memcpy(&AT(target, 0, j), &AT(source, 0, j), (size_t)rows * sizeof(LM_T));
  else if (columns > 1 && llabs(target.col_stride) < llabs(target.row_stride))
    LM_FN(copy_across)(transposed(target), transposed(source), columns, rows);
  else
    LM_FN(copy_across)(target, source, rows, columns);
}

static void LM_FN(conjugate_all)(LM_T *x, int64_t count) {
  for (int64_t i = 0; i < count; i++) x[i] = LM_FN(conj)(x[i]);
}

LM_VECTORISED static bool LM_FN(all_finite)(const LM_T *x, int64_t count) {
  const LM_REAL *parts = (const LM_REAL *)x;
  int failed = 0;
  for (int64_t i = 0; i < (IS_COMPLEX ? 2 * count : count); i++) failed |= !isfinite(parts[i]);
  return !failed;
}

LM_INLINE void LM_FN(swap)(LM_T *a, LM_T *b) {
  LM_T kept = *a;
  *a = *b;
  *b = kept;
}

static void LM_FN(swap_rows)(LM_T *a, int64_t leading, int64_t columns, const int32_t *pivots,
                             int64_t count, bool backwards) {
  for (LM_T *column = a; column < a + columns * leading; column += leading)
    for (int64_t step = 0; step < count; step++) {
      int64_t k = backwards ? count - 1 - step : step;
      LM_FN(swap)(&column[k], &column[pivots[k] - 1]);
    }
}

/* --- Factoring. `pivots` is NULL with no pivoting. A zero pivot divides nothing. --- */

LM_INLINE int64_t LM_FN(find_pivot)(const LM_T *column, int64_t first, int64_t rows) {
  int64_t best = first;
  LM_REAL largest = LM_FN(abs1)(column[first]);
  for (int64_t i = first + 1; i < rows; i++)
    if (LM_FN(abs1)(column[i]) > largest) largest = LM_FN(abs1)(column[best = i]);
  return best;
}

LM_INLINE void LM_FN(eliminate)(LM_T *restrict column, const LM_T *restrict multipliers, LM_T top,
                                int64_t first, int64_t rows) {
  for (int64_t i = first; i < rows; i++)
    column[i] = LM_FN(sub_product)(column[i], multipliers[i], top);
}

LM_VECTORISED static void LM_FN(factor_plainly)(LM_T *a, int64_t leading, int64_t rows,
                                                int64_t columns, int32_t *pivots) {
  for (int64_t k = 0; k < columns; k++) {
    LM_T *column = a + k * leading;
    int64_t row = pivots ? LM_FN(find_pivot)(column, k, rows) : k;
    if (pivots) pivots[k] = (int32_t)row + 1;
    for (int64_t j = 0; row != k && j < columns; j++)
      LM_FN(swap)(&a[j * leading + k], &a[j * leading + row]);
    LM_T pivot = column[k];
    if (!LM_FN(is_zero)(pivot))
      for (int64_t i = k + 1; i < rows; i++) column[i] = LM_FN(div)(column[i], pivot);
    for (int64_t j = k + 1; j < columns; j++)
      LM_FN(eliminate)(a + j * leading, column, a[j * leading + k], k + 1, rows);
  }
}

/* Toledo's recursion: factor the left half, update the right half, and factor what remains. */
static void LM_FN(factor_by_halves)(LM_T *a, int leading, int rows, int columns, int32_t *pivots) {
  if (columns <= PLAIN_COLUMNS) {
    LM_FN(factor_plainly)(a, leading, rows, columns, pivots);
    return;
  }
  int left = (int)lm_round_up(columns / 2, PLAIN_COLUMNS), right = columns - left;
  LM_T *above = a + (int64_t)left * leading, *rest = above + left;
  LM_FN(factor_by_halves)(a, leading, rows, left, pivots);
  if (pivots) LM_FN(swap_rows)(above, leading, right, pivots, left, false);
  BLAS(trsm)
  (CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, left, right, SCALAR(1), a,
   leading, above, leading);
  BLAS(gemm)
  (CblasColMajor, CblasNoTrans, CblasNoTrans, rows - left, right, left, SCALAR(-1), a + left,
   leading, above, leading, SCALAR(1), rest, leading);
  LM_FN(factor_by_halves)(rest, leading, rows - left, right, pivots ? pivots + left : NULL);
  if (!pivots) return;
  LM_FN(swap_rows)(a + left, leading, left, pivots + left, right, false);
  for (int k = left; k < columns; k++) pivots[k] += left;
}

/* Returns the code of the pivots, and sets `tiny_pivot`. */
static int32_t LM_FN(judge_diagonal)(linear_system *self) {
  int32_t code = 0;
  self->tiny_pivot = false;
  for (int64_t k = self->command->on.n - 1; k >= 0; k--) {
    LM_T pivot = AT(self->factors, k, k);
    if (!LM_FN(is_finite)(pivot)) return LM_INFO_NOT_FINITE;
    if (LM_FN(is_zero)(pivot)) code = (int32_t)k + 1;
    self->tiny_pivot |= LM_FN(abs1)(pivot) < 2 * SMALLEST_NORMAL;
  }
  return code;
}

static void LM_FN(copy_in)(const linear_system *self) {
  const lm_lu_command *command = self->command;
  view a = member_view(command, &command->on.a, self->first, 0);
  LM_FN(copy_matrix)(self->factors, a, command->on.n, command->on.n);
}

/* OpenBLAS's getrf is trusted only with ordinary numbers: it scales by reciprocals, and it may pass
 * over a NaN. Anything else is factored again. */
static int32_t LM_FN(factor_system)(linear_system *self) {
  int n = (int)self->command->on.n;
  int32_t *pivots = self->command->pivoting ? self->pivots : NULL;
  LM_FN(copy_in)(self);
  if (n <= LM_LU_SMALL_ORDER) {
    LM_FN(factor_plainly)(self->copy, n, n, n, pivots);
    return LM_FN(judge_diagonal)(self);
  }
  if (pivots && LM_FN(all_finite)(self->copy, (int64_t)n * n)) {
    LAPACK(getrf_work)(LAPACK_COL_MAJOR, n, n, self->copy, n, pivots);
    if (LM_FN(judge_diagonal)(self) == 0 && !self->tiny_pivot) return 0;
    LM_FN(copy_in)(self);
  }
  LM_FN(factor_by_halves)(self->copy, n, n, n, pivots);
  return LM_FN(judge_diagonal)(self);
}

static int32_t LM_FN(adopt_factors)(linear_system *self) {
  if (applies_in_place(self->command))
    self->factors = member_view(self->command, &self->command->on.a, self->first, 0);
  else
    LM_FN(copy_in)(self);
  return LM_FN(judge_diagonal)(self);
}

/* --- Solving --- */

static void LM_FN(substitute_plainly)(view t, bool lower, bool unit, int64_t n, LM_T *x) {
  for (int64_t step = 0; step < n; step++) {
    int64_t k = lower ? step : n - 1 - step;
    if (!unit) x[k] = LM_FN(div)(x[k], AT(t, k, k));
    for (int64_t i = lower ? k + 1 : 0; i < (lower ? n : k); i++)
      x[i] = LM_FN(sub_product)(x[i], AT(t, i, k), x[k]);
  }
}

/* x = T \ x, where T is a triangle of the factors, after any transposition. */
static void LM_FN(substitute)(const linear_system *self, bool lower, LM_T *x, int width) {
  int n = (int)self->command->on.n;
  view t = self->command->transposed ? transposed(self->factors) : self->factors;
  bool unit = lower != self->command->transposed, row_major = t.row_stride != 1;
  int leading = (int)(row_major ? t.row_stride : t.col_stride);
  enum CBLAS_UPLO half = lower != row_major ? CblasLower : CblasUpper;
  enum CBLAS_TRANSPOSE trans = row_major ? CblasTrans : CblasNoTrans;
  enum CBLAS_DIAG diagonal = unit ? CblasUnit : CblasNonUnit;
  if (self->tiny_pivot && !unit)
    for (int64_t j = 0; j < width; j++) LM_FN(substitute_plainly)(t, lower, unit, n, x + j * n);
  else if (width == 1)
    BLAS(trsv)(CblasColMajor, half, trans, diagonal, n, t.data, leading, x, 1);
  else
    BLAS(trsm)
  (CblasColMajor, CblasLeft, half, trans, diagonal, n, width, SCALAR(1), t.data, leading, x, n);
}

/* conj(A) \ b is conj(A \ conj(b)). */
static void LM_FN(solve_columns)(const linear_system *self, LM_T *x, int width) {
  const lm_lu_command *command = self->command;
  int64_t n = command->on.n;
  if (command->conjugated) LM_FN(conjugate_all)(x, n * width);
  if (command->pivoting && !command->transposed)
    LM_FN(swap_rows)(x, n, width, self->pivots, n, false);
  LM_FN(substitute)(self, true, x, width);
  LM_FN(substitute)(self, false, x, width);
  if (command->pivoting && command->transposed)
    LM_FN(swap_rows)(x, n, width, self->pivots, n, true);
  if (command->conjugated) LM_FN(conjugate_all)(x, n * width);
}

/* Each of these moves `count` columns of one sharer, from `column` on. */
typedef void LM_FN(mover)(const linear_system *self, int64_t sharer, int64_t column, int64_t count,
                          LM_T *panel);

static void LM_FN(load_columns)(const linear_system *self, int64_t sharer, int64_t column,
                                int64_t count, LM_T *panel) {
  const lm_lu_operands *on = &self->command->on;
  if (lm_batch_given(&on->b)) {
    view b = member_view(self->command, &on->b, self->first + sharer, column);
    LM_FN(copy_matrix)((view){panel, 1, on->n}, b, on->n, count);
    return;
  }
  memset(panel, 0, (size_t)(on->n * count) * sizeof(LM_T));
  for (int64_t j = 0; j < count; j++) panel[j * on->n + column + j] = LM_FN(make)(1, 0);
}

static void LM_FN(store_columns)(const linear_system *self, int64_t sharer, int64_t column,
                                 int64_t count, LM_T *panel) {
  const lm_lu_operands *on = &self->command->on;
  view x = member_view(self->command, &on->x, self->first + sharer, column);
  LM_FN(copy_matrix)(x, (view){panel, 1, on->n}, on->n, count);
  if (LM_FN(all_finite)(panel, on->n * count)) return;
#pragma omp atomic write
  self->overflowed[sharer] = 1;
}

/* Columns are numbered through all sharers. */
static void LM_FN(move_panel)(const linear_system *self, LM_FN(mover) * move, int64_t first,
                              int64_t width, LM_T *panel) {
  const lm_lu_operands *on = &self->command->on;
  int64_t sharer = first / on->columns, column = first % on->columns;
  for (int64_t done = 0; done < width; sharer++, column = 0) {
    int64_t count = lm_min(on->columns - column, width - done);
    move(self, sharer, column, count, panel + done * on->n);
    done += count;
  }
}

static void LM_FN(visit_columns)(const void *data, int thread, int64_t first, int64_t end) {
  const linear_system *self = data;
  LM_T *panel = (LM_T *)(self->panels + thread * self->plan->panel_bytes);
  for (; first < end; first += self->plan->width) {
    int64_t width = lm_min(self->plan->width, end - first);
    LM_FN(move_panel)(self, LM_FN(load_columns), first, width, panel);
    LM_FN(solve_columns)(self, panel, (int)width);
    LM_FN(move_panel)(self, LM_FN(store_columns), first, width, panel);
  }
}

/* --- The walk over the batch --- */

static void LM_FN(store_determinant)(const linear_system *self) {
  lm_cpu_lu_product product = {.mantissa = {1, 0}};
  for (int64_t k = 0; k < self->command->on.n; k++) {
    LM_T pivot = AT(self->factors, k, k);
    lm_cpu_lu_multiply(&product, (lm_c128){LM_FN(real)(pivot), LM_FN(imag)(pivot)},
                       self->command->pivoting && self->pivots[k] != k + 1);
  }
  lm_cpu_lu_store_product(self->command, self->first, product);
}

static void LM_FN(store_results)(const linear_system *self, int32_t code) {
  const lm_lu_command *command = self->command;
  const lm_lu_operands *on = &command->on;
  if (command->job == LM_LU_FACTOR) {
    LM_FN(copy_matrix)(member_view(command, &on->x, self->first, 0), self->factors, on->n, on->n);
    store_pivots(self);
  } else if (code == 0 && (command->job == LM_LU_DET || command->job == LM_LU_SLOGDET)) {
    LM_FN(store_determinant)(self);
  } else if (code == 0 && on->n > 0) {
    lm_cpu_lu_share(self->plan->column_threads, self->plan->sharers * on->columns,
                    LM_FN(visit_columns), self);
  }
}

static void LM_FN(visit_systems)(const void *data, int thread, int64_t first, int64_t end) {
  const lm_lu_command *command = data;
  linear_system self = open_system(command, thread);
  int64_t sharers = self.plan->sharers;
  bool applies = command->job == LM_LU_APPLY;
  for (self.first = first * sharers; self.first < end * sharers; self.first += sharers) {
    if (applies && !load_pivots(&self)) continue;
    int32_t code = applies ? LM_FN(adopt_factors)(&self) : LM_FN(factor_system)(&self);
    memset(self.overflowed, 0, (size_t)sharers);
    LM_FN(store_results)(&self, code);
    for (int64_t i = 0; i < sharers; i++)
      lm_cpu_lu_conclude(command, self.first + i, self.overflowed[i] ? LM_INFO_NOT_FINITE : code);
  }
}

#undef BLAS
#undef LAPACK
#undef AT
#undef IS_COMPLEX
#undef SMALLEST_NORMAL
#undef SCALAR
#undef LETTER
#undef LM_TYPE
