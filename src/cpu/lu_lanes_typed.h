/* The body of lu_lanes.c for one LM_TYPE, of one or two COMPONENTS. */

#define LANES ((int)(LM_LU_VECTOR_BYTES / sizeof(LM_REAL)))
#define REALS LM_FN(reals)
#define MASK LM_FN(mask)
#define PACK LM_FN(pack)
#define BUNDLE LM_FN(bundle)

typedef LM_REAL REALS __attribute__((vector_size(LM_LU_VECTOR_BYTES)));
/* Integers as wide as the reals: all ones where a comparison holds. */
typedef LM_LU_BITS(LM_REAL) MASK __attribute__((vector_size(LM_LU_VECTOR_BYTES)));

/* One element of each member. */
typedef struct PACK {
  REALS part[COMPONENTS];
} PACK;

/* The members in the lanes. Spare lanes repeat the first, and so write the same results again. */
typedef struct BUNDLE {
  int count;
  int64_t members[LANES];
  int64_t n, row_length;
  PACK *a, *panel; /* row-major; the panel has PANEL_COLUMNS columns */
  MASK codes;
  MASK swaps[LM_LU_LANES_ORDER]; /* the row, from 0, that each row was swapped with */
} BUNDLE;

/* --- Arithmetic --- */

LM_INLINE REALS LM_FN(choose)(MASK mask, REALS yes, REALS no) {
  return (REALS)((mask & (MASK)yes) | (~mask & (MASK)no));
}

LM_INLINE REALS LM_FN(magnitude)(REALS x) { return (REALS)((MASK)x & ~(MASK)(-(REALS){0})); }

LM_INLINE REALS LM_FN(pack_abs1)(PACK z) {
  REALS sum = LM_FN(magnitude)(z.part[0]);
  return COMPONENTS == 1 ? sum : sum + LM_FN(magnitude)(z.part[COMPONENTS - 1]);
}

LM_INLINE MASK LM_FN(pack_is_finite)(PACK z) {
  return (LM_FN(magnitude)(z.part[0]) < (LM_REAL)INFINITY) &
         (LM_FN(magnitude)(z.part[COMPONENTS - 1]) < (LM_REAL)INFINITY);
}

/* GCC would copy the whole struct in 16-byte pieces, which stalls the wide load that follows. */
LM_INLINE void LM_FN(pack_copy)(PACK *target, const PACK *source) {
#pragma GCC unroll 8
  for (int part = 0; part < COMPONENTS; part++) target->part[part] = source->part[part];
}

/* sum -= a * b */
LM_INLINE void LM_FN(pack_subtract)(PACK *sum, const PACK *a, const PACK *b) {
  sum->part[0] -= a->part[0] * b->part[0];
#if COMPONENTS == 2
  sum->part[0] += a->part[1] * b->part[1];
  sum->part[1] -= a->part[0] * b->part[1];
  sum->part[1] -= a->part[1] * b->part[0];
#endif
}

/* Divides `count` elements by a pivot, or by 1 where that is zero. Complex division is Smith's. */
LM_INLINE void LM_FN(divide_all)(PACK *x, int64_t step, int64_t count, PACK pivot) {
  REALS one = (REALS){0} + 1;
  REALS re = LM_FN(choose)(LM_FN(pack_abs1)(pivot) == 0, one, pivot.part[0]);
#if COMPONENTS == 1
  for (int64_t i = 0; i < count; i++) x[i * step].part[0] /= re;
#else
  REALS im = pivot.part[1];
  MASK re_leads = LM_FN(magnitude)(re) >= LM_FN(magnitude)(im);
  REALS ratio = LM_FN(choose)(re_leads, im, re) / LM_FN(choose)(re_leads, re, im);
  REALS p = LM_FN(choose)(re_leads, one, ratio), q = LM_FN(choose)(re_leads, ratio, one);
  REALS size = re * p + im * q;
  for (int64_t i = 0; i < count; i++) {
    PACK z = x[i * step];
    x[i * step].part[0] = (z.part[0] * p + z.part[1] * q) / size;
    x[i * step].part[1] = (z.part[1] * p - z.part[0] * q) / size;
  }
#endif
}

/* x[i] -= sum over k of others[i, k] * common[k], for `tile` values of i held in registers. The
 * elements of `x` and the rows of `others` are both `step` apart. */
LM_INLINE void LM_FN(reduce_tile)(int tile, PACK *x, int64_t step, const PACK *others,
                                  int64_t others_step, const PACK *common, int64_t common_step,
                                  int64_t length) {
  PACK sums[8];
#pragma GCC unroll 8
  for (int i = 0; i < tile; i++) LM_FN(pack_copy)(&sums[i], &x[i * step]);
  for (int64_t k = 0; k < length; k++, others += others_step, common += common_step) {
#pragma GCC unroll 8
    for (int i = 0; i < tile; i++) LM_FN(pack_subtract)(&sums[i], &others[i * step], common);
  }
#pragma GCC unroll 8
  for (int i = 0; i < tile; i++) LM_FN(pack_copy)(&x[i * step], &sums[i]);
}

/* The same for `count` values of i. */
LM_INLINE void LM_FN(reduce_all)(int64_t count, PACK *x, int64_t step, const PACK *others,
                                 int64_t others_step, const PACK *common, int64_t common_step,
                                 int64_t length) {
  int64_t done = 0;
  if (length == 0) return;
#pragma GCC unroll 8
  for (int tile = 8 / COMPONENTS; tile > 0; tile /= 2)
    for (; count - done >= tile; done += tile) {
      int64_t at = done * step;
      LM_FN(reduce_tile)(tile, x + at, step, others + at, others_step, common, common_step, length);
    }
}

/* --- Moving members in and out --- */

LM_INLINE void LM_FN(locate)(const BUNDLE *self, const lm_lu_operands *on, const lm_batch *batch,
                             int64_t column, LM_REAL *places[LANES]) {
  for (int lane = 0; lane < LANES; lane++)
    places[lane] =
        (LM_REAL *)lm_batch_member(batch, &on->shape, self->members[lane], sizeof(LM_T)) +
        column * batch->col_stride * COMPONENTS;
}

LM_INLINE void LM_FN(gather)(PACK *target, int64_t length, LM_REAL *const places[LANES],
                             int64_t row_stride, int64_t col_stride, int64_t rows,
                             int64_t columns) {
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < columns; j++)
#pragma GCC unroll 8
      for (int part = 0; part < COMPONENTS; part++) {
        int64_t offset = (i * row_stride + j * col_stride) * COMPONENTS + part;
        REALS values = {0};
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) values[lane] = places[lane][offset];
        target[i * length + j].part[part] = values;
      }
}

/* Returns the lanes in which every element is finite. */
LM_INLINE MASK LM_FN(scatter)(const PACK *source, int64_t length, LM_REAL *const places[LANES],
                              const lm_batch *batch, int64_t rows, int64_t columns) {
  int64_t row_stride = batch->row_stride, col_stride = batch->col_stride;
  MASK finite = ~(MASK){0};
  for (int64_t i = 0; i < rows; i++)
    for (int64_t j = 0; j < columns; j++) {
      const PACK *element = &source[i * length + j];
      int64_t offset = (i * row_stride + j * col_stride) * COMPONENTS;
      finite &= LM_FN(pack_is_finite)(*element);
#pragma GCC unroll 8
      for (int lane = 0; lane < LANES; lane++)
#pragma GCC unroll 8
        for (int part = 0; part < COMPONENTS; part++)
          places[lane][offset + part] = element->part[part][lane];
    }
  return finite;
}

/* Transposed factors are loaded transposed, which leaves the unit diagonal to the upper triangle.
 */
LM_INLINE void LM_FN(load_matrices)(BUNDLE *self, const lm_lu_command *command) {
  const lm_batch *a = &command->on.a;
  int64_t n = self->n;
  LM_REAL *places[LANES];
  LM_FN(locate)(self, &command->on, a, 0, places);
  LM_FN(gather)
  (self->a, self->row_length, places, command->transposed ? a->col_stride : a->row_stride,
   command->transposed ? a->row_stride : a->col_stride, n, n);
  for (int64_t i = 0; COMPONENTS == 2 && command->conjugated && i < n; i++)
    for (int64_t j = 0; j < n; j++) self->a[i * self->row_length + j].part[COMPONENTS - 1] *= -1;
}

LM_INLINE void LM_FN(load_swaps)(BUNDLE *self, const lm_lu_operands *on) {
  for (int lane = 0; lane < LANES; lane++) {
    const int32_t *pivots = lm_cpu_lu_integers(on, &on->pivots, self->members[lane]);
    for (int64_t k = 0; k < self->n; k++)
      self->swaps[k][lane] = pivots[k * on->pivots.row_stride] - 1;
  }
}

LM_INLINE void LM_FN(store_factors)(const BUNDLE *self, const lm_lu_command *command) {
  const lm_lu_operands *on = &command->on;
  LM_REAL *places[LANES];
  LM_FN(locate)(self, on, &on->x, 0, places);
  LM_FN(scatter)(self->a, self->row_length, places, &on->x, self->n, self->n);
  for (int lane = 0; command->pivoting && lane < self->count; lane++) {
    int32_t *pivots = lm_cpu_lu_integers(on, &on->pivots, self->members[lane]);
    for (int64_t k = 0; k < self->n; k++)
      pivots[k * on->pivots.row_stride] = (int32_t)self->swaps[k][lane] + 1;
  }
}

LM_INLINE void LM_FN(store_determinants)(const BUNDLE *self, const lm_lu_command *command) {
  for (int lane = 0; lane < self->count; lane++) {
    if (self->codes[lane] != 0) continue;
    lm_cpu_lu_product product = {.mantissa = {1, 0}};
    for (int64_t k = 0; k < self->n; k++) {
      const REALS *pivot = self->a[k * (self->row_length + 1)].part;
      lm_c128 value = {pivot[0][lane], COMPONENTS == 2 ? pivot[COMPONENTS - 1][lane] : 0};
      lm_cpu_lu_multiply(&product, value, command->pivoting && self->swaps[k][lane] != k);
    }
    lm_cpu_lu_store_product(command, self->members[lane], product);
  }
}

/* --- Factoring and solving --- */

/* Each lane swaps row k with a row of its own, which may be k itself. */
LM_INLINE void LM_FN(swap_lanes)(PACK *matrix, int64_t length, int64_t columns, int64_t k,
                                 MASK with) {
  LM_REAL *row = (LM_REAL *)(matrix + k * length), *others[LANES];
  for (int lane = 0; lane < LANES; lane++) others[lane] = (LM_REAL *)(matrix + with[lane] * length);
  for (int64_t j = 0; j < columns * COMPONENTS * LANES; j += LANES) {
    REALS leaving = *(REALS *)(row + j), arriving = {0};
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++) arriving[lane] = others[lane][j + lane];
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++) others[lane][j + lane] = leaving[lane];
    *(REALS *)(row + j) = arriving;
  }
}

/* The first row from k on with the largest element in column k. */
LM_INLINE MASK LM_FN(find_pivots)(const PACK *column, int64_t length, int k, int64_t n) {
  MASK row = (MASK){0} + k, best = row;
  REALS largest = LM_FN(pack_abs1)(column[k * length]);
  for (int64_t i = k + 1; i < n; i++) {
    REALS size = LM_FN(pack_abs1)(column[i * length]);
    MASK larger = size > largest;
    row += 1;
    largest = LM_FN(choose)(larger, size, largest);
    best = (larger & row) | (~larger & best);
  }
  return best;
}

/* Crout's order: step k finishes column k and then row k, so each element is stored once. */
LM_VECTORISED static void LM_FN(factor_lanes)(BUNDLE *self, bool pivoting) {
  int64_t n = self->n, length = self->row_length;
  PACK *a = self->a;
  for (int k = 0; k < n; k++) {
    PACK *row = a + k * length, *column = a + k, *pivot = row + k;
    LM_FN(reduce_all)(n - k, pivot, length, row, 1, column, length, k);
    if (pivoting) self->swaps[k] = LM_FN(find_pivots)(column, length, k, n);
    if (k == n - 1) break;
    if (pivoting) LM_FN(swap_lanes)(a, length, n, k, self->swaps[k]);
    LM_FN(divide_all)(pivot + length, length, n - k - 1, *pivot);
    LM_FN(reduce_all)(n - k - 1, pivot + 1, 1, column + 1, length, row, 1, k);
  }
}

LM_INLINE MASK LM_FN(judge_pivots)(const BUNDLE *self) {
  MASK codes = {0}, finite = ~codes;
  for (int k = (int)self->n; k >= 1; k--) {
    PACK pivot = self->a[(k - 1) * (self->row_length + 1)];
    MASK zero = LM_FN(pack_abs1)(pivot) == 0;
    codes = (zero & k) | (~zero & codes);
    finite &= LM_FN(pack_is_finite)(pivot);
  }
  return (finite & codes) | (~finite & LM_INFO_NOT_FINITE);
}

LM_INLINE void LM_FN(substitute_lanes)(const BUNDLE *self, int64_t width, bool pivoting,
                                       bool transposed) {
  int64_t n = self->n, length = self->row_length;
  PACK *x = self->panel, *last = x + (n - 1) * width;
  for (int64_t k = 0; pivoting && !transposed && k < n; k++)
    LM_FN(swap_lanes)(x, width, width, k, self->swaps[k]);
  for (int64_t i = 0; i < n; i++) {
    const PACK *row = self->a + i * length;
    LM_FN(reduce_all)(width, x + i * width, 1, x, width, row, 1, i);
    if (transposed) LM_FN(divide_all)(x + i * width, 1, width, row[i]);
  }
  for (int64_t i = n - 1; i >= 0; i--) {
    const PACK *row = self->a + i * length;
    LM_FN(reduce_all)(width, x + i * width, 1, last, -width, row + n - 1, -1, n - 1 - i);
    if (!transposed) LM_FN(divide_all)(x + i * width, 1, width, row[i]);
  }
  for (int64_t k = n - 1; pivoting && transposed && k >= 0; k--)
    LM_FN(swap_lanes)(x, width, width, k, self->swaps[k]);
}

LM_INLINE void LM_FN(solve_panel)(BUNDLE *self, const lm_lu_command *command, int64_t first,
                                  int64_t width) {
  const lm_lu_operands *on = &command->on;
  LM_REAL *places[LANES];
  if (lm_batch_given(&on->b)) {
    LM_FN(locate)(self, on, &on->b, first, places);
    LM_FN(gather)(self->panel, width, places, on->b.row_stride, on->b.col_stride, self->n, width);
  } else {
    memset(self->panel, 0, (size_t)(self->n * width) * sizeof(PACK));
    for (int64_t j = 0; j < width; j++) self->panel[(first + j) * width + j].part[0] += 1;
  }
  LM_FN(substitute_lanes)(self, width, command->pivoting, command->transposed);
  LM_FN(locate)(self, on, &on->x, first, places);
  MASK finite = LM_FN(scatter)(self->panel, width, places, &on->x, self->n, width);
  self->codes |= ~finite & (self->codes == 0) & LM_INFO_NOT_FINITE;
}

LM_VECTORISED static void LM_FN(solve_lanes)(BUNDLE *self, const lm_lu_command *command) {
  int64_t columns = self->n > 0 ? command->on.columns : 0;
  if (columns == 1)
    LM_FN(solve_panel)(self, command, 0, 1);
  else
    for (int64_t first = 0; first < columns; first += PANEL_COLUMNS)
      LM_FN(solve_panel)(self, command, first, lm_min(columns - first, PANEL_COLUMNS));
}

/* --- The walk over the batch --- */

/* Fills the lanes from `*next` on, passing over members with bad pivots if `screens`. */
LM_INLINE bool LM_FN(take_members)(BUNDLE *self, const lm_lu_operands *on, bool screens,
                                   int64_t *next, int64_t end) {
  int count = 0;
  for (; count < LANES && *next < end; ++*next)
    if (!screens || lm_cpu_lu_screen(on, *next)) self->members[count++] = *next;
  for (int lane = count; lane < LANES; lane++) self->members[lane] = self->members[0];
  self->count = count;
  return count > 0;
}

LM_VECTORISED static void LM_FN(visit_members)(const void *data, int thread, int64_t first,
                                               int64_t end) {
  const lm_lu_command *command = data;
  const lm_lu_operands *on = &command->on;
  bool applies = command->job == LM_LU_APPLY, loaded = false;
  bool shares =
      applies && lm_batch_shared(&on->a, &on->shape) && lm_batch_shared(&on->pivots, &on->shape);
  BUNDLE self = {.n = on->n, .row_length = row_length(on->n), .a = thread_scratch(command, thread)};
  self.panel = self.a + self.n * self.row_length;
  for (; LM_FN(take_members)(&self, on, applies && !loaded, &first, end); loaded = shares) {
    if (!loaded) LM_FN(load_matrices)(&self, command);
    if (!applies) LM_FN(factor_lanes)(&self, command->pivoting);
    if (applies && command->pivoting && !loaded) LM_FN(load_swaps)(&self, on);
    self.codes = LM_FN(judge_pivots)(&self);
    if (command->job == LM_LU_FACTOR)
      LM_FN(store_factors)(&self, command);
    else if (applies || command->job == LM_LU_SOLVE)
      LM_FN(solve_lanes)(&self, command);
    else
      LM_FN(store_determinants)(&self, command);
    for (int lane = 0; lane < self.count; lane++)
      lm_cpu_lu_conclude(command, self.members[lane], (int32_t)self.codes[lane]);
  }
}

#undef LANES
#undef REALS
#undef MASK
#undef PACK
#undef BUNDLE
#undef COMPONENTS
#undef LM_TYPE
