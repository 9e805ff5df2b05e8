/* The body of lu_blocked.c for one LM_TYPE. LETTER is its prefix in BLAS, and SCALAR(x) is a real
 * number as CBLAS takes it. Matrices with a `leading` dimension are column-major. */

#define BLAS(name) LM_PASTE(LM_PASTE(cblas_, LETTER), name)
#define LAPACK(name) LM_PASTE(LM_PASTE(LAPACKE_, LETTER), name)
#define AT(matrix, i, j)                                                                           \
  ((LM_T *)(matrix).data)[(i) * (matrix).row_stride + (j) * (matrix).col_stride]
#define BITS LM_LU_BITS(LM_REAL)
#define IS_COMPLEX (sizeof(LM_T) > sizeof(LM_REAL))
#define SMALLEST_NORMAL (sizeof(LM_REAL) == sizeof(float) ? FLT_MIN : DBL_MIN)

/* --- Copies --- */

/* One side is always our own cached, column-major memory, so the walk suits the other: it follows a
 * few rows at a time, which the processor can prefetch, and takes a cache line of each column. */
LM_INLINE void LM_FN(copy_strips)(view target, view source, int64_t rows, int64_t columns) {
  enum { STRIP = 8 };
  int64_t first = 0;
  for (; first + STRIP <= rows; first += STRIP)
    for (int64_t j = 0; j < columns; j++) {
      LM_T strip[STRIP];
      for (int i = 0; i < STRIP; i++) strip[i] = AT(source, first + i, j);
      for (int i = 0; i < STRIP; i++) AT(target, first + i, j) = strip[i];
    }
  for (; first < rows; first++)
    for (int64_t j = 0; j < columns; j++) AT(target, first, j) = AT(source, first, j);
}

static void LM_FN(copy_matrix)(view target, view source, int64_t rows, int64_t columns) {
  if (target.row_stride == 1 && source.row_stride == 1)
    for (int64_t j = 0; j < columns; j++)
      memcpy(&AT(target, 0, j), &AT(source, 0, j), (size_t)rows * sizeof(LM_T));
  else if (target.row_stride == 1)
    LM_FN(copy_strips)((view){target.data, 1, target.col_stride}, source, rows, columns);
  else
    LM_FN(copy_strips)(target, (view){source.data, 1, source.col_stride}, rows, columns);
}

static void LM_FN(conjugate_all)(LM_T *x, int64_t count) {
  for (int64_t i = 0; i < count; i++) x[i] = LM_FN(conj)(x[i]);
}

LM_VECTORISED static bool LM_FN(all_finite)(const LM_T *x, int64_t count) {
  const LM_REAL *parts = (const LM_REAL *)x;
  int64_t length = IS_COMPLEX ? 2 * count : count;
  BITS failed = 0;
  for (int64_t i = 0; i < length; i++) failed |= isfinite(parts[i]) ? 0 : -1;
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

/* Sizes are ordered as their bits are, with NaN on top, and a maximum of integers vectorises. */
LM_INLINE BITS LM_FN(size_bits)(LM_T x) {
  LM_REAL size = LM_FN(abs1)(x);
  BITS bits;
  memcpy(&bits, &size, sizeof bits);
  return bits;
}

LM_INLINE int64_t LM_FN(find_pivot)(const LM_T *column, int64_t first, int64_t rows) {
  BITS largest = LM_FN(size_bits)(column[first]);
  for (int64_t i = first; i < rows; i++) {
    BITS size = LM_FN(size_bits)(column[i]);
    largest = size > largest ? size : largest;
  }
  while (first < rows - 1 && LM_FN(size_bits)(column[first]) != largest) first++;
  return first;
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

LM_VECTORISED static void LM_FN(solve_plain_rows)(const LM_T *lower, int64_t leading, LM_T *b,
                                                  int64_t columns) {
  for (int64_t j = 0; j < columns; j++, b += leading) {
    LM_T x[PLAIN_COLUMNS];
    memcpy(x, b, sizeof x);
#pragma GCC unroll 8
    for (int k = 0; k < PLAIN_COLUMNS; k++)
#pragma GCC unroll 8
      for (int i = k + 1; i < PLAIN_COLUMNS; i++)
        x[i] = LM_FN(sub_product)(x[i], lower[k * leading + i], x[k]);
    memcpy(b, x, sizeof x);
  }
}

/* b = lower \ b, for a multiple of PLAIN_COLUMNS rows. On an AMD Zen 3, halving over gemm made a
 * solve of n = 200 faster by 10% to 30% than trsm did, except in f32. */
static void LM_FN(solve_unit_lower)(const LM_T *lower, int leading, int rows, LM_T *b,
                                    int columns) {
  if (sizeof(LM_T) == sizeof(float)) {
    BLAS(trsm)
    (CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, rows, columns, SCALAR(1), lower,
     leading, b, leading);
    return;
  }
  if (rows == PLAIN_COLUMNS) {
    LM_FN(solve_plain_rows)(lower, leading, b, columns);
    return;
  }
  int top = (int)lm_round_up(rows / 2, PLAIN_COLUMNS);
  LM_FN(solve_unit_lower)(lower, leading, top, b, columns);
  BLAS(gemm)
  (CblasColMajor, CblasNoTrans, CblasNoTrans, rows - top, columns, top, SCALAR(-1), lower + top,
   leading, b, leading, SCALAR(1), b + top, leading);
  LM_FN(solve_unit_lower)
  (lower + top + (int64_t)top * leading, leading, rows - top, b + top, columns);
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
  LM_FN(solve_unit_lower)(a, leading, left, above, right);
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

static void LM_FN(copy_rows)(const void *data, int thread, int64_t first, int64_t end) {
  const linear_system *self = data;
  view a = member_view(self->command, &self->command->on.a, self->first, 0), copy = self->factors;
  a.data = &AT(a, first, 0);
  copy.data = &AT(copy, first, 0);
  LM_FN(copy_matrix)(copy, a, end - first, self->command->on.n);
  (void)thread;
}

static void LM_FN(copy_in)(const linear_system *self) {
  lm_cpu_share(self->plan->copy_threads, self->command->on.n, LM_FN(copy_rows), self);
}

static bool LM_FN(copy_is_finite)(const linear_system *self) {
  int64_t n = self->command->on.n;
  bool finite = true;
#pragma omp parallel for reduction(& : finite) num_threads(self->plan->copy_threads)
  for (int64_t j = 0; j < n; j++) finite &= LM_FN(all_finite)(&AT(self->factors, 0, j), n);
  return finite;
}

/* OpenBLAS's getrf is trusted only with ordinary numbers: it scales by reciprocals, and it may pass
 * over a NaN. Anything else is factored again. */
static int32_t LM_FN(factor_system)(linear_system *self) {
  int n = (int)self->command->on.n, leading = (int)self->factors.col_stride;
  int32_t *pivots = self->command->pivoting ? self->pivots : NULL;
  LM_FN(copy_in)(self);
  if (n <= LM_LU_SMALL_ORDER) {
    LM_FN(factor_plainly)(self->copy, leading, n, n, pivots);
    return LM_FN(judge_diagonal)(self);
  }
  if (self->plan->calls_getrf && LM_FN(copy_is_finite)(self)) {
    LAPACK(getrf_work)(LAPACK_COL_MAJOR, n, n, self->copy, leading, pivots);
    if (LM_FN(judge_diagonal)(self) == 0 && !self->tiny_pivot) return 0;
    LM_FN(copy_in)(self);
  }
  LM_FN(factor_by_halves)(self->copy, leading, n, n, pivots);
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

static void LM_FN(substitute_plainly)(view t, bool lower, int64_t n, view x, int64_t width) {
  for (int64_t j = 0; j < width; j++)
    for (int64_t step = 0; step < n; step++) {
      int64_t k = lower ? step : n - 1 - step;
      LM_T solved = AT(x, k, j) = LM_FN(div)(AT(x, k, j), AT(t, k, k));
      for (int64_t i = lower ? k + 1 : 0; i < (lower ? n : k); i++)
        AT(x, i, j) = LM_FN(sub_product)(AT(x, i, j), AT(t, i, k), solved);
    }
}

/* x = T \ x, where T is a triangle of the factors, after any transposition. BLAS sees a row-major
 * matrix as its transpose, so for a row-major x this is x' = x' / T'. */
static void LM_FN(substitute)(const linear_system *self, bool lower, view x, int width) {
  int n = (int)self->command->on.n;
  view t = self->command->transposed ? transposed(self->factors) : self->factors;
  bool unit = lower != self->command->transposed, row_major = t.row_stride != 1;
  bool by_rows = self->plan->panel_by_rows && width > 1;
  int leading = (int)(row_major ? t.row_stride : t.col_stride);
  enum CBLAS_UPLO half = lower != row_major ? CblasLower : CblasUpper;
  enum CBLAS_TRANSPOSE trans = row_major != by_rows ? CblasTrans : CblasNoTrans;
  enum CBLAS_DIAG diagonal = unit ? CblasUnit : CblasNonUnit;
  if (self->tiny_pivot && !unit) {
    LM_FN(substitute_plainly)(t, lower, n, x, width);
  } else if (width == 1) {
    BLAS(trsv)(CblasColMajor, half, trans, diagonal, n, t.data, leading, x.data, 1);
  } else {
    int rows = by_rows ? width : n, columns = by_rows ? n : width;
    BLAS(trsm)
    (CblasColMajor, by_rows ? CblasRight : CblasLeft, half, trans, diagonal, rows, columns,
     SCALAR(1), t.data, leading, x.data, rows);
  }
}

LM_VECTORISED static void LM_FN(permute_panel)(const linear_system *self, LM_T *x, int64_t width) {
  int64_t n = self->command->on.n;
  bool backwards = self->command->transposed;
  if (!self->plan->panel_by_rows) {
    LM_FN(swap_rows)(x, n, width, self->pivots, n, backwards);
    return;
  }
  for (int64_t step = 0; step < n; step++) {
    int64_t k = backwards ? n - 1 - step : step, other = self->pivots[k] - 1;
    for (int64_t j = 0; j < width; j++) LM_FN(swap)(&x[k * width + j], &x[other * width + j]);
  }
}

/* conj(A) \ b is conj(A \ conj(b)). */
static void LM_FN(solve_columns)(const linear_system *self, view x, int width) {
  const lm_lu_command *command = self->command;
  if (command->conjugated) LM_FN(conjugate_all)(x.data, command->on.n * width);
  if (command->pivoting && !command->transposed) LM_FN(permute_panel)(self, x.data, width);
  LM_FN(substitute)(self, true, x, width);
  LM_FN(substitute)(self, false, x, width);
  if (command->pivoting && command->transposed) LM_FN(permute_panel)(self, x.data, width);
  if (command->conjugated) LM_FN(conjugate_all)(x.data, command->on.n * width);
}

static void LM_FN(copy_panel)(const linear_system *self, view target, view source, int64_t width) {
  if (self->plan->panel_by_rows)
    LM_FN(copy_matrix)(transposed(target), transposed(source), width, self->command->on.n);
  else
    LM_FN(copy_matrix)(target, source, self->command->on.n, width);
}

/* Each of these takes the part of a panel that holds `count` columns of a sharer, from `column` on.
 */
typedef void LM_FN(step)(const linear_system *self, int64_t sharer, int64_t column, int64_t count,
                         view panel);

/* For an inverse, the panel has been cleared. */
static void LM_FN(load_columns)(const linear_system *self, int64_t sharer, int64_t column,
                                int64_t count, view panel) {
  const lm_lu_operands *on = &self->command->on;
  if (lm_batch_given(&on->b)) {
    view b = member_view(self->command, &on->b, self->first + sharer, column);
    LM_FN(copy_panel)(self, panel, b, count);
  } else {
    for (int64_t j = 0; j < count; j++) AT(panel, column + j, j) = LM_FN(make)(1, 0);
  }
}

static void LM_FN(store_columns)(const linear_system *self, int64_t sharer, int64_t column,
                                 int64_t count, view panel) {
  const lm_lu_operands *on = &self->command->on;
  view x = member_view(self->command, &on->x, self->first + sharer, column);
  LM_FN(copy_panel)(self, x, panel, count);
}

static void LM_FN(mark_overflow)(const linear_system *self, int64_t sharer, int64_t column,
                                 int64_t count, view panel) {
  (void)column;
  bool finite = true;
  for (int64_t j = 0; j < count; j++)
    for (int64_t i = 0; i < self->command->on.n; i++) finite &= LM_FN(is_finite)(AT(panel, i, j));
  if (finite) return;
#pragma omp atomic write
  self->overflowed[sharer] = 1;
}

/* Columns are numbered through all sharers. */
static void LM_FN(each_sharer)(const linear_system *self, LM_FN(step) * step, int64_t first,
                               int64_t width, view panel) {
  int64_t columns = self->command->on.columns, sharer = first / columns, column = first % columns;
  for (int64_t done = 0; done < width; sharer++, column = 0) {
    int64_t count = lm_min(columns - column, width - done);
    step(self, sharer, column, count,
         (view){&AT(panel, 0, done), panel.row_stride, panel.col_stride});
    done += count;
  }
}

static void LM_FN(visit_columns)(const void *data, int thread, int64_t first, int64_t end) {
  const linear_system *self = data;
  const lm_lu_operands *on = &self->command->on;
  LM_T *x = (LM_T *)(self->panels + thread * self->plan->panel_bytes);
  for (; first < end; first += self->plan->width) {
    int64_t width = lm_min(self->plan->width, end - first);
    view panel = self->plan->panel_by_rows ? (view){x, width, 1} : (view){x, 1, on->n};
    if (!lm_batch_given(&on->b)) memset(x, 0, (size_t)(on->n * width) * sizeof *x);
    LM_FN(each_sharer)(self, LM_FN(load_columns), first, width, panel);
    LM_FN(solve_columns)(self, panel, (int)width);
    LM_FN(each_sharer)(self, LM_FN(store_columns), first, width, panel);
    if (!LM_FN(all_finite)(x, on->n * width))
      LM_FN(each_sharer)(self, LM_FN(mark_overflow), first, width, panel);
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
    lm_cpu_share(self->plan->column_threads, self->plan->sharers * on->columns,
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
#undef BITS
#undef IS_COMPLEX
#undef SMALLEST_NORMAL
#undef SCALAR
#undef LETTER
#undef LM_TYPE
