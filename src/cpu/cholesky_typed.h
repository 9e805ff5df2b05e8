/* Both methods of cpu/cholesky.c for LM_TYPE, whose BLAS routines start with LETTER. */

#define BLAS(name) LM_PASTE(LM_PASTE(cblas_, LETTER), name)
#define LAPACK(name) LM_PASTE(LM_PASTE(LAPACKE_, LETTER), name)

LM_INLINE LM_T *LM_FN(member)(const lm_cholesky_operands *on, const lm_batch *batch,
                              int64_t index) {
  return lm_batch_member(batch, &on->shape, index, sizeof(LM_T));
}

/* A diagonal element of a as the job sees it. */
LM_INLINE LM_T LM_FN(as_pivot)(const lm_cholesky_command *command, LM_T value) {
  if (command->on.unit) return LM_FN(make)(1, 0);
  return lm_cholesky_factors(command->job) ? LM_FN(make)(LM_FN(real)(value), 0) : value;
}

/* conj(A) x = b is A conj(x) = conj(b). */
LM_INLINE LM_T LM_FN(as_side)(const lm_cholesky_operands *on, LM_T value) {
  return on->conjugated ? LM_FN(conj)(value) : value;
}

/* --- One member at a time, in a copy that has a's order --- */

#define TRIANGLE LM_FN(triangle)
typedef struct TRIANGLE {
  LM_T *elements;
  bool by_rows;
  int32_t code;
  bool tiny_pivot; /* BLAS multiplies by reciprocals, and this one's would overflow */
} TRIANGLE;

static bool LM_FN(load_triangle)(const lm_cholesky_command *command, const LM_T *a, TRIANGLE *l) {
  const lm_cholesky_operands *on = &command->on;
  int64_t n = on->n, across = l->by_rows ? on->a.row_stride : on->a.col_stride;
  int64_t along = l->by_rows ? on->a.col_stride : on->a.row_stride;
  bool finite = true;
  for (int64_t line = 0; line < n; line++) {
    LM_T *copy = l->elements + line * n;
    int64_t first = l->by_rows ? 0 : line, end = l->by_rows ? line + 1 : n;
    for (int64_t i = first; i < end; i++) copy[i] = a[line * across + i * along];
    copy[line] = LM_FN(as_pivot)(command, copy[line]);
    for (int64_t i = first; i < end; i++) finite &= LM_FN(is_finite)(copy[i]);
  }
  return finite;
}

/* LAPACK sees a row-major triangle as the upper one of conj(a), whose factor is L transposed. */
static void LM_FN(make_factor)(const lm_cholesky_command *command, const LM_T *a, TRIANGLE *l) {
  int n = (int)command->on.n;
  bool factors = lm_cholesky_factors(command->job);
  l->tiny_pivot = false;
  l->code = LM_FN(load_triangle)(command, a, l) ? 0 : LM_INFO_NOT_FINITE;
  if (l->code != 0 || n == 0) return;
  if (factors)
    l->code =
        LAPACK(potrf_work)(LAPACK_COL_MAJOR, l->by_rows ? 'U' : 'L', n, (void *)l->elements, n);
  for (int k = (l->code > 0 ? l->code - 1 : n) - 1; k >= 0; k--) {
    LM_T pivot = l->elements[k * (n + INT64_C(1))];
    if (factors ? !(LM_FN(real)(pivot) > 0) : LM_FN(is_zero)(pivot)) l->code = k + 1;
    l->tiny_pivot |= !isnormal(1 / LM_FN(abs1)(pivot) * 4);
  }
}

static void LM_FN(store_factor)(const lm_cholesky_operands *on, const TRIANGLE *l, LM_T *x) {
  int64_t n = on->n, across = l->by_rows ? on->x.row_stride : on->x.col_stride;
  int64_t along = l->by_rows ? on->x.col_stride : on->x.row_stride;
  for (int64_t line = 0; line < n; line++) {
    int64_t first = l->by_rows ? 0 : line, end = l->by_rows ? line + 1 : n;
    for (int64_t i = first; i < end; i++) x[line * across + i * along] = l->elements[line * n + i];
    for (int64_t i = l->by_rows ? end : 0; i < (l->by_rows ? n : first) && !on->keeps_upper; i++)
      x[line * across + i * along] = LM_FN(make)(0, 0);
  }
}

/* y = L \ y or L^H \ y by true quotients, for a column whose elements are `step` apart. */
static void LM_FN(divide_through)(const TRIANGLE *l, int64_t n, bool backward, LM_T *y,
                                  int64_t step) {
  int64_t down = l->by_rows == backward ? 1 : n, along = n + 1 - down;
  for (int64_t turn = 0; turn < n; turn++) {
    int64_t k = backward ? n - 1 - turn : turn;
    for (int64_t done = turn; done < n; done++) {
      int64_t i = backward ? n - 1 - done : done;
      LM_T weight = l->elements[i * down + k * along];
      if (backward) weight = LM_FN(conj)(weight);
      y[i * step] = i == k ? LM_FN(div)(y[k * step], weight)
                           : LM_FN(sub_product)(y[i * step], weight, y[k * step]);
    }
  }
}

/* The same for a panel of `width` columns, in the triangle's order. */
static void LM_FN(substitute)(const TRIANGLE *l, int n, bool backward, LM_T *panel, int width) {
  enum CBLAS_ORDER order = l->by_rows ? CblasRowMajor : CblasColMajor;
  enum CBLAS_TRANSPOSE trans = backward ? CblasConjTrans : CblasNoTrans;
#if COMPLEX
  const LM_T *one = &(LM_T){1, 0};
#else
  LM_T one = 1;
#endif
  int64_t across = l->by_rows ? 1 : n, down = l->by_rows ? width : 1, lead = l->by_rows ? width : n;
  const LM_T *a = l->elements;
  if (l->tiny_pivot) {
    for (int64_t j = 0; j < width; j++) {
      LM_FN(divide_through)(l, n, backward, panel + j * across, down);
    }
  } else if (width == 1) {
    BLAS(trsv)(order, CblasLower, trans, CblasNonUnit, n, a, n, panel, 1);
  } else {
    BLAS(trsm)(order, CblasLeft, CblasLower, trans, CblasNonUnit, n, width, one, a, n, panel, lead);
  }
}

/* Solves for the columns from `first` on, and says whether they are finite. */
static bool LM_FN(solve_panel)(const lm_cholesky_command *command, const TRIANGLE *l,
                               int64_t member, int64_t first) {
  const lm_cholesky_operands *on = &command->on;
  int64_t n = on->n, width = lm_min(on->columns - first, PANEL_COLUMNS);
  int64_t down = l->by_rows ? width : 1, along = l->by_rows ? 1 : n;
  const LM_T *b = LM_FN(member)(on, &on->b, member) + first * on->b.col_stride;
  LM_T *x = LM_FN(member)(on, &on->x, member) + first * on->x.col_stride;
  LM_T *panel = l->elements + n * n;
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < width; j++)
      panel[i * down + j * along] =
          LM_FN(as_side)(on, b[i * on->b.row_stride + j * on->b.col_stride]);
  if (lm_cholesky_goes_forward(command->job))
    LM_FN(substitute)(l, (int)n, false, panel, (int)width);
  if (lm_cholesky_goes_backward(command->job))
    LM_FN(substitute)(l, (int)n, true, panel, (int)width);
  bool finite = true;
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < width; j++) {
      LM_T value = panel[i * down + j * along];
      finite &= LM_FN(is_finite)(value);
      x[i * on->x.row_stride + j * on->x.col_stride] = LM_FN(as_side)(on, value);
    }
  return finite;
}

static void LM_FN(visit_each)(const void *data, int thread, int64_t first, int64_t end) {
  const lm_cholesky_command *command = data;
  const lm_cholesky_operands *on = &command->on;
  TRIANGLE l = {thread_scratch(command, thread),
                llabs(on->a.row_stride) >= llabs(on->a.col_stride)};
  const LM_T *loaded = NULL;
  for (int64_t member = first; member < end; member++) {
    const LM_T *a = LM_FN(member)(on, &on->a, member);
    if (a != loaded) LM_FN(make_factor)(command, a, &l);
    loaded = a;
    int32_t code = l.code;
    if (command->job == LM_CHOLESKY_FACTOR && code == 0)
      LM_FN(store_factor)(on, &l, LM_FN(member)(on, &on->x, member));
    for (int64_t column = 0; column < on->columns && on->n > 0 && code == 0;
         column += PANEL_COLUMNS)
      if (!LM_FN(solve_panel)(command, &l, member, column)) code = LM_INFO_NOT_FINITE;
    conclude(command, member, code);
  }
}

#include "cpu/cholesky_lanes_typed.h"

#undef TRIANGLE
#undef LAPACK
#undef BLAS
#undef COMPLEX
#undef LETTER
#undef LM_TYPE
