/* Products for one type. The includer defines LM_TYPE, the type of a and b; SUM, that of the sums;
 * PANEL, the BLAS type that blocks are multiplied in; WIDEST, the longest side of a small member;
 * and WIDEN and NARROW, between an element and a SUM. */

#define SUM_T LM_PASTE(lm_, SUM)
#define PANEL_T LM_PASTE(lm_, PANEL)
#define SUM_FN(name) LM_PASTE(lm_##name##_, SUM)
#define TYPED(name) LM_PASTE(name##_, LM_TYPE)

/* How sums become elements of c. */
typedef struct TYPED(scaling) {
  SUM_T alpha, beta;
  bool scales, adds, narrows;
  int64_t depth; /* k, or 0 if a and b do not count */
} TYPED(scaling);

LM_INLINE TYPED(scaling) TYPED(scaling_of)(const lm_matmul_command *command) {
  TYPED(scaling)
  scaling = {.narrows = command->result_dtype != lm_matmul_sum_dtype(command->dtype)};
  memcpy(&scaling.alpha, lm_coefficient_pointer(&command->on.by.alpha), sizeof(SUM_T));
  memcpy(&scaling.beta, lm_coefficient_pointer(&command->on.by.beta), sizeof(SUM_T));
  scaling.depth = SUM_FN(is_zero)(scaling.alpha) ? 0 : command->on.k;
  scaling.scales =
      scaling.depth > 0 && !SUM_FN(is_zero)(SUM_FN(sub)(scaling.alpha, SUM_FN(make)(1, 0)));
  scaling.adds = !SUM_FN(is_zero)(scaling.beta);
  return scaling;
}

/* c[first...] = alpha sums + beta c[first...], for `count` elements. */
LM_INLINE void TYPED(store)(const TYPED(scaling) * scaling, SUM_T *restrict sums, int64_t count,
                            void *c, int64_t first) {
  if (scaling->scales)
    for (int64_t i = 0; i < count; i++) sums[i] = SUM_FN(mul)(scaling->alpha, sums[i]);
#ifdef NARROW
  if (scaling->narrows) {
    LM_T *narrow = (LM_T *)c + first;
    if (scaling->adds)
      for (int64_t i = 0; i < count; i++) sums[i] += scaling->beta * WIDEN(narrow[i]);
#pragma omp simd
    for (int64_t i = 0; i < count; i++) narrow[i] = NARROW(sums[i]);
    return;
  }
#endif
  SUM_T *wide = (SUM_T *)c + first;
  if (scaling->adds)
    for (int64_t i = 0; i < count; i++)
      sums[i] = SUM_FN(add_product)(sums[i], scaling->beta, wide[i]);
  memcpy(wide, sums, (size_t)count * sizeof *sums);
}

/* --- Small members: a column of c is one vector of `width` sums --- */

LM_INLINE void TYPED(widen_a)(const lm_matmul_command *command, const LM_T *a, int64_t depth, int m,
                              int width, SUM_T *restrict left) {
  int64_t row_stride = command->on.a.row_stride, col_stride = command->on.a.col_stride;
  for (int64_t p = 0; p < depth; p++)
    if (row_stride == 1)
      for (int i = 0; i < m; i++) left[p * width + i] = WIDEN(a[i + p * col_stride]);
    else
      for (int i = 0; i < m; i++) left[p * width + i] = WIDEN(a[i * row_stride + p]);
  if (command->op_a == LM_ADJOINT)
    for (int64_t i = 0; i < depth * width; i++) left[i] = SUM_FN(conj)(left[i]);
}

LM_INLINE void TYPED(small_of_width)(const lm_matmul_command *command, int64_t first, int64_t end,
                                     int m, int width) {
  const lm_matmul_operands on = command->on;
  const TYPED(scaling) scaling = TYPED(scaling_of)(command);
  int64_t result_size = lm_dtype_size(command->result_dtype);
  bool conjugates_b = command->op_b == LM_ADJOINT;
  _Alignas(64) SUM_T left[SMALL_SIDE * SMALL_SIDE];
  memset(left, 0, (size_t)(scaling.depth * width) * sizeof *left);
  for (int64_t member = first; member < end; member++) {
    const LM_T *b = lm_batch_member(&on.b, &on.shape, member, sizeof(LM_T));
    void *c = lm_batch_member(&on.c, &on.shape, member, result_size);
    TYPED(widen_a)
    (command, lm_batch_member(&on.a, &on.shape, member, sizeof(LM_T)), scaling.depth, m, width,
     left);
    for (int64_t j = 0; j < on.n; j++) {
      _Alignas(64) SUM_T sums[SMALL_SIDE];
      for (int i = 0; i < width; i++) sums[i] = SUM_FN(make)(0, 0);
      for (int64_t p = 0; p < scaling.depth; p++) {
        SUM_T right = WIDEN(b[p * on.b.row_stride + j * on.b.col_stride]);
        if (conjugates_b) right = SUM_FN(conj)(right);
#pragma omp simd
        for (int i = 0; i < width; i++)
          sums[i] = SUM_FN(add_product)(sums[i], left[p * width + i], right);
      }
      TYPED(store)(&scaling, sums, m, c, j * on.c.col_stride);
    }
  }
}

LM_VECTORISED static void TYPED(small)(const lm_matmul_command *command, int64_t first,
                                       int64_t end) {
  int m = (int)command->on.m;
  if (m == 4)
    TYPED(small_of_width)(command, first, end, 4, 4);
  else if (m == 3)
    TYPED(small_of_width)(command, first, end, 3, 4);
  else if (m < 4 || WIDEST == 4)
    TYPED(small_of_width)(command, first, end, m, 4);
  else if (m == 8)
    TYPED(small_of_width)(command, first, end, 8, 8);
  else
    TYPED(small_of_width)(command, first, end, m, WIDEST);
}

/* --- Blocks that BLAS cannot read where they are --- */

/* Copies `lines` runs of `length` elements into a panel with no gaps. */
LM_VECTORISED static void TYPED(pack)(const LM_T *source, int64_t leading, int64_t length,
                                      int64_t lines, PANEL_T *restrict panel) {
  for (int64_t line = 0; line < lines; line++)
    for (int64_t i = 0; i < length; i++)
      panel[line * length + i] = PANEL_OF(source[line * leading + i]);
}

/* Packs a block of a or b as it lies, and returns the panel's leading dimension. */
static int TYPED(pack_block)(const lm_batch *batch, lm_trans op, const LM_T *member, block part,
                             PANEL_T *panel) {
  bool plain = op == LM_NO_TRANSPOSE;
  int length = plain ? part.rows : part.columns;
  TYPED(pack)
  (member + part.row * batch->row_stride + part.column * batch->col_stride,
   lm_matmul_leading(batch, op), length, plain ? part.columns : part.rows, panel);
  return length;
}

LM_VECTORISED static void TYPED(store_block)(const lm_matmul_command *command, int64_t member,
                                             block part, SUM_T *sums) {
  const lm_matmul_operands *on = &command->on;
  const TYPED(scaling) scaling = TYPED(scaling_of)(command);
  void *c = lm_batch_member(&on->c, &on->shape, member, lm_dtype_size(command->result_dtype));
  for (int64_t j = 0; j < part.columns; j++) TYPED(store)
  (&scaling, sums + j * part.rows, part.rows, c, part.row + (part.column + j) * on->c.col_stride);
}

static void TYPED(blocked)(const lm_matmul_command *command, int64_t member, block part,
                           void *scratch) {
  const lm_matmul_operands *on = &command->on;
  const LM_T *a = lm_batch_member(&on->a, &on->shape, member, sizeof(LM_T));
  const LM_T *b = lm_batch_member(&on->b, &on->shape, member, sizeof(LM_T));
  int64_t area = (int64_t)part.rows * part.columns, depth = TYPED(scaling_of)(command).depth;
  SUM_T *sums = memset(scratch, 0, (size_t)area * sizeof *sums);
  PANEL_T *product = (PANEL_T *)(sums + area), *left = product + area;
  PANEL_T *right = left + part.rows * lm_min(depth, BLOCK_DEPTH);
  for (int64_t first = 0; first < depth; first += BLOCK_DEPTH) {
    int k = (int)lm_min(BLOCK_DEPTH, depth - first);
    int lda =
        TYPED(pack_block)(&on->a, command->op_a, a, (block){part.row, first, part.rows, k}, left);
    int ldb = TYPED(pack_block)(&on->b, command->op_b, b,
                                (block){first, part.column, k, part.columns}, right);
    PANEL_T one = LM_PASTE(lm_make_, PANEL)(1, 0), zero = LM_PASTE(lm_make_, PANEL)(0, 0);
    gemm(command, part.rows, part.columns, k, &one, left, lda, right, ldb, &zero, product,
         part.rows);
    for (int64_t i = 0; i < area; i++) sums[i] = SUM_FN(add)(sums[i], SUM_OF(product[i]));
  }
  TYPED(store_block)(command, member, part, sums);
}

#undef SUM_T
#undef PANEL_T
#undef SUM_FN
#undef TYPED
#undef LM_TYPE
