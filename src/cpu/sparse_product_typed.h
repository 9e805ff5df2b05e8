/* The loops of sparse_product.c for LM_TYPE, which this undefines. */

LM_INLINE LM_T LM_FN(value_of)(const lm_coefficient *coefficient) {
  return *(const LM_T *)lm_coefficient_pointer(coefficient);
}

/* factor times value, where a factor of 1 leaves a complex infinity as it is. */
LM_INLINE LM_T LM_FN(scaled)(LM_T factor, LM_T value) {
  if (LM_FN(imag)(factor) == 0) return LM_FN(scale)(value, LM_FN(real)(factor));
  return LM_FN(mul)(factor, value);
}

LM_INLINE void LM_FN(update)(LM_T *y, LM_T alpha, LM_T sum, LM_T beta) {
  sum = LM_FN(scaled)(alpha, sum);
  *y = LM_FN(is_zero)(beta) ? sum : LM_FN(add)(sum, LM_FN(scaled)(beta, *y));
}

/* Two sums for each row, so that an addition does not wait for the one before it. */
static void LM_FN(times_vector)(const command *self, range rows, int thread) {
  const int32_t *starts = self->on.a.starts, *indices = self->on.a.indices;
  const LM_T *values = self->on.a.values, *x = self->x.data;
  LM_T alpha = LM_FN(value_of)(&self->by.alpha), beta = LM_FN(value_of)(&self->by.beta);
  LM_T *y = self->y.data;
  (void)thread;
  for (int64_t row = rows.first; row < rows.end; row++) {
    LM_T even = {0}, odd = {0};
    int64_t entry = starts[row], end = starts[row + 1];
    for (; entry + 1 < end; entry += 2) {
      even = LM_FN(add_product)(even, values[entry], x[indices[entry]]);
      odd = LM_FN(add_product)(odd, values[entry + 1], x[indices[entry + 1]]);
    }
    if (entry < end) even = LM_FN(add_product)(even, values[entry], x[indices[entry]]);
    LM_FN(update)(&y[row], alpha, LM_FN(add)(even, odd), beta);
  }
}

static void LM_FN(scatter)(const command *self, range rows, int thread) {
  const lm_rows *a = &self->on.a;
  const LM_T *values = a->values, *x = self->x.data;
  LM_T alpha = LM_FN(value_of)(&self->by.alpha), beta = LM_FN(value_of)(&self->by.beta);
  LM_T *y = self->y.data, zero = {0};
  (void)thread;
  for (int64_t column = 0; column < a->columns; column++)
    y[column] = LM_FN(is_zero)(beta) ? zero : LM_FN(scaled)(beta, y[column]);
  for (int64_t row = rows.first; row < rows.end; row++) {
    LM_T factor = LM_FN(scaled)(alpha, x[row]);
    for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++) {
      LM_T value = self->conjugated ? LM_FN(conj)(values[entry]) : values[entry];
      y[a->indices[entry]] = LM_FN(add_product)(y[a->indices[entry]], value, factor);
    }
  }
}

/* sums = these entries of a, times their rows of `dense` from column `first` on. */
LM_INLINE void LM_FN(sum_rows)(const lm_rows *a, range entries, lm_columns dense, int64_t first,
                               int64_t width, LM_T *restrict sums) {
  for (int64_t j = 0; j < width; j++) sums[j] = (LM_T){0};
  for (int64_t entry = entries.first; entry < entries.end; entry++) {
    LM_T value = ((const LM_T *)a->values)[entry];
    const LM_T *row = (const LM_T *)dense.data + a->indices[entry] * dense.leading + first;
    for (int64_t j = 0; j < width; j++) sums[j] = LM_FN(add_product)(sums[j], value, row[j]);
  }
}

LM_VECTORISED static void LM_FN(times_matrix)(const command *self, range rows, int thread) {
  const lm_rows *a = &self->on.a;
  LM_T alpha = LM_FN(value_of)(&self->by.alpha), beta = LM_FN(value_of)(&self->by.beta);
  LM_T sums[COLUMN_BLOCK];
  (void)thread;
  for (int64_t row = rows.first; row < rows.end; row++)
    for (int64_t first = 0; first < self->columns; first += COLUMN_BLOCK) {
      int64_t width = lm_min(COLUMN_BLOCK, self->columns - first);
      LM_T *y = (LM_T *)self->y.data + row * self->y.leading + first;
      LM_FN(sum_rows)(a, (range){a->starts[row], a->starts[row + 1]}, self->x, first, width, sums);
      for (int64_t j = 0; j < width; j++) LM_FN(update)(&y[j], alpha, sums[j], beta);
    }
}

LM_INLINE LM_T LM_FN(diagonal_at)(const lm_rows *a, int64_t row, int32_t entry) {
  return lm_is_on_diagonal(a, row, entry) ? ((const LM_T *)a->values)[entry] : (LM_T){0};
}

static void LM_FN(check_diagonal)(const command *self, range rows, int thread) {
  const lm_rows *a = &self->on.a;
  (void)thread;
  for (int64_t row = rows.first; row < rows.end; row++)
    if (LM_FN(is_zero)(LM_FN(diagonal_at)(a, row, lm_diagonal_entry(a, row))))
      lm_report(&self->on.reporter, row, LM_FAULT_ZERO_DIAGONAL, 0);
}

/* A row is taken from its far end to the diagonal, which spares the search for that, and leaves the
 * unknown that was found last for the last step. */
LM_INLINE void LM_FN(solve_vector)(const command *self, bool lower) {
  const int32_t *starts = self->on.a.starts, *indices = self->on.a.indices;
  const LM_T *values = self->on.a.values, *x = self->x.data;
  LM_T *y = self->y.data;
  int64_t rows = self->on.a.rows, step = lower ? 1 : -1;
  for (int64_t row = lower ? 0 : rows - 1; row >= 0 && row < rows; row += step) {
    int64_t entry = lower ? starts[row] : starts[row + 1] - 1;
    int64_t end = lower ? starts[row + 1] : starts[row] - 1;
    LM_T rest = x[row];
    for (; entry != end && (lower ? indices[entry] < row : indices[entry] > row); entry += step)
      rest = LM_FN(sub_product)(rest, values[entry], y[indices[entry]]);
    LM_T diagonal = entry != end && indices[entry] == row ? values[entry] : (LM_T){0};
    y[row] = self->unit ? rest : LM_FN(div)(rest, diagonal);
  }
}

static void LM_FN(solve)(const command *self, range columns, int thread) {
  const lm_rows *a = &self->on.a;
  LM_T sums[COLUMN_BLOCK];
  (void)thread;
  if (self->columns == 1) {
    self->lower ? LM_FN(solve_vector)(self, true) : LM_FN(solve_vector)(self, false);
    return;
  }
  for (int64_t step = 0; step < a->rows; step++) {
    int64_t row = self->lower ? step : a->rows - 1 - step;
    int32_t middle = lm_diagonal_entry(a, row);
    LM_T diagonal = LM_FN(diagonal_at)(a, row, middle);
    range known = self->lower
                      ? (range){a->starts[row], middle}
                      : (range){middle + lm_is_on_diagonal(a, row, middle), a->starts[row + 1]};
    for (int64_t first = columns.first; first < columns.end; first += COLUMN_BLOCK) {
      int64_t width = lm_min(COLUMN_BLOCK, columns.end - first), at = row * self->columns + first;
      LM_FN(sum_rows)(a, known, self->y, first, width, sums);
      for (int64_t j = 0; j < width; j++) {
        LM_T rest = LM_FN(sub)(((const LM_T *)self->x.data)[at + j], sums[j]);
        ((LM_T *)self->y.data)[at + j] = self->unit ? rest : LM_FN(div)(rest, diagonal);
      }
    }
  }
}

static void LM_FN(fill_rows)(const command *self, range rows, int thread) {
  const lm_rows *a = &self->on.a, *b = &self->on.b, *c = &self->c;
  const LM_T *left = a->values, *right = b->values;
  for (int64_t row = rows.first; row < rows.end; row++) {
    table found = table_for(self, row, thread);
    LM_T *sums = found.sums;
    for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++) {
      const int32_t *inner = b->starts + a->indices[entry];
      for (int32_t other = inner[0]; other < inner[1]; other++) {
        int64_t slot = find_slot(&found, b->indices[other]);
        LM_T sum = found.columns[slot] == NO_COLUMN ? (LM_T){0} : sums[slot];
        sums[slot] = LM_FN(add_product)(sum, left[entry], right[other]);
        found.columns[slot] = b->indices[other];
      }
    }
    list_columns(self, &found, row);
    for (int32_t entry = c->starts[row]; entry < c->starts[row + 1]; entry++)
      ((LM_T *)c->values)[entry] = sums[find_slot(&found, c->indices[entry])];
  }
}

static const loops LM_FN(loops) = {LM_FN(times_vector),   LM_FN(scatter), LM_FN(times_matrix),
                                   LM_FN(check_diagonal), LM_FN(solve),   LM_FN(fill_rows)};

#undef LM_TYPE
