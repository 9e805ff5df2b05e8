/* Columns of G = A V and of V are rotated in pairs until G^H G, or for eigenvalues V^H G, is
 * diagonal; see cuda/kernels/jacobi_sweep.cuh. Each element is a vector of doubles, with a lane for
 * each member. */
#include "cpu/jacobi.h"

#include "cpu/cpu.h"

/* On one AMD EPYC core with AVX2, this was 9 times as fast as LAPACK at 3 by 3, and 2.5 at 12. */
enum { MOST_COLUMNS = 12, MOST_ROWS = 24 };
enum { LANES = LM_JACOBI_LANES, MOST_SWEEPS = 40 };

/* Within this factor of 1, the fourth powers of all elements that matter are in range. */
#define REACH 0x1p60

typedef double reals __attribute__((vector_size(LANES * sizeof(double))));
/* All ones where a comparison holds. */
typedef int64_t mask __attribute__((vector_size(sizeof(reals))));

typedef struct element {
  reals re, im; /* im stays zero for real types */
} element;

typedef struct bundle {
  const lm_spectral_command *command;
  int rows, columns, v_rows; /* v_rows is 0 if V is not needed */
  bool eigen, is_complex, single;
  double eps;
  reals largest;    /* of A's elements */
  reals negligible; /* a column of G whose squared norm is at most this counts as zero */
  mask unsettled;
  element g[MOST_COLUMNS][MOST_ROWS], v[MOST_COLUMNS][MOST_COLUMNS];
} bundle;

typedef struct rotation {
  reals cosine;
  element sine;
} rotation;

bool lm_cpu_jacobi_suits(const lm_spectral_operands *on) {
  return on->columns > 0 && on->columns <= MOST_COLUMNS && on->rows <= MOST_ROWS;
}

/* --- Sweeps --- */

LM_INLINE reals where(mask condition, reals yes, reals no) {
  return (reals)((condition & (mask)yes) | (~condition & (mask)no));
}

LM_INLINE reals magnitude(reals x) { return where(x < 0, -x, x); }

LM_INLINE reals root(reals x) { return (reals){sqrt(x[0]), sqrt(x[1]), sqrt(x[2]), sqrt(x[3])}; }

/* a^H b */
LM_INLINE element inner(const element *a, const element *b, int rows, bool is_complex) {
  reals re = {0}, im = {0};
  for (int i = 0; i < rows; i++) {
    re += a[i].re * b[i].re;
    if (!is_complex) continue;
    re += a[i].im * b[i].im;
    im += a[i].re * b[i].im - a[i].im * b[i].re;
  }
  return (element){re, im};
}

LM_INLINE reals diagonal_of(const bundle *self, int j, bool is_complex) {
  return inner(self->eigen ? self->v[j] : self->g[j], self->g[j], self->rows, is_complex).re;
}

/* Rounding leaves V^H G not quite Hermitian, and only its Hermitian part can be made diagonal. */
LM_INLINE element between_of(const bundle *self, int p, int q, bool is_complex) {
  if (!self->eigen) return inner(self->g[p], self->g[q], self->rows, is_complex);
  element upper = inner(self->v[p], self->g[q], self->rows, is_complex);
  element lower = inner(self->g[p], self->v[q], self->rows, is_complex);
  return (element){(upper.re + lower.re) / 2, (upper.im + lower.im) / 2};
}

/* A rotation is skipped if the pair is orthogonal to rounding, and leaves its member settled if it
 * is so slight that what it does to other pairs is below rounding too. */
LM_INLINE rotation rotation_for(bundle *self, int p, int q, mask active, bool is_complex) {
  const double eps = self->eps;
  const reals zero = {0};
  reals left = diagonal_of(self, p, is_complex), right = diagonal_of(self, q, is_complex);
  element between = between_of(self, p, q, is_complex);
  reals reach = magnitude(left) + magnitude(right) + 16 * self->columns * eps * self->largest;
  reals size = self->eigen ? reach * reach / 4 : left * right;
  reals coupling = between.re * between.re + between.im * between.im, gap = (right - left) / 2;
  active &= coupling > 4 * eps * eps * size;
  if (!self->eigen) active &= (left > self->negligible) & (right > self->negligible);

  reals adjacent = magnitude(gap) + root(gap * gap + coupling);
  reals unit = 1 / root(adjacent * adjacent + coupling);
  reals factor = where(active, where(gap < 0, -unit, unit), zero);
  self->unsettled |=
      active & ((coupling * factor * factor > eps / 4) | (coupling > eps / 4 * size));
  return (rotation){where(active, adjacent * unit, zero + 1),
                    {factor * between.re, factor * between.im}};
}

LM_INLINE void rotate(element *p, element *q, int rows, const rotation *by, bool is_complex) {
  reals c = by->cosine, s = by->sine.re, t = by->sine.im;
  for (int i = 0; i < rows; i++) {
    reals p_re = p[i].re, p_im = p[i].im, q_re = q[i].re, q_im = q[i].im;
    p[i].re = is_complex ? c * p_re - s * q_re - t * q_im : c * p_re - s * q_re;
    q[i].re = is_complex ? c * q_re + s * p_re - t * p_im : c * q_re + s * p_re;
    if (!is_complex) continue;
    p[i].im = c * p_im - s * q_im + t * q_re;
    q[i].im = c * q_im + s * p_im + t * p_re;
  }
}

/* Returns whether any member is still unsettled. One that has settled is left alone. Pairs with the
 * same sum are disjoint, so the processor can overlap their roots. */
LM_INLINE bool sweep(bundle *self, bool is_complex) {
  mask active = self->unsettled;
  self->unsettled = (mask){0};
  for (int sum = 1; sum < 2 * self->columns - 2; sum++) {
    rotation by[MOST_COLUMNS];
    int first = (int)lm_max(0, sum - self->columns + 1);
    for (int p = first; 2 * p < sum; p++)
      by[p] = rotation_for(self, p, sum - p, active, is_complex);
    for (int p = first; 2 * p < sum; p++) {
      rotate(self->g[p], self->g[sum - p], self->rows, &by[p], is_complex);
      rotate(self->v[p], self->v[sum - p], self->v_rows, &by[p], is_complex);
    }
  }
  return self->unsettled[0] | self->unsettled[1] | self->unsettled[2] | self->unsettled[3];
}

LM_VECTORISED static void diagonalise(bundle *self, reals diagonal[MOST_COLUMNS]) {
  for (int sweeps = 0; sweeps < MOST_SWEEPS; sweeps++)
    if (!(self->is_complex ? sweep(self, true) : sweep(self, false))) break;
  for (int j = 0; j < self->columns; j++) diagonal[j] = diagonal_of(self, j, self->is_complex);
}

/* --- One member's way in and out --- */

/* A member of an operand. Its strides count components. */
typedef struct view {
  void *first;
  int64_t row_stride, col_stride;
} view;

static view view_of(const bundle *self, const lm_batch *batch, int64_t member, bool is_complex) {
  int64_t width = is_complex ? 2 : 1, size = width * (self->single ? 4 : 8);
  return (view){lm_batch_member(batch, &self->command->on.shape, member, size),
                width * batch->row_stride, width * batch->col_stride};
}

LM_INLINE double get(const bundle *self, view matrix, int64_t place) {
  return self->single ? ((const float *)matrix.first)[place]
                      : ((const double *)matrix.first)[place];
}

LM_INLINE void put(const bundle *self, view matrix, int64_t place, double value) {
  if (self->single)
    ((float *)matrix.first)[place] = (float)value;
  else
    ((double *)matrix.first)[place] = value;
}

LM_INLINE void put_element(const bundle *self, view matrix, int i, int j, double re, double im) {
  int64_t place = i * matrix.row_stride + j * matrix.col_stride;
  put(self, matrix, place, re);
  if (self->is_complex) put(self, matrix, place + 1, im);
}

/* Returns whether the member is one for us. If not, its lane idles. */
static bool load(bundle *self, int l, int64_t member) {
  view a = view_of(self, &self->command->on.a, member, self->is_complex);
  double largest = 0, total = 0;
  for (int j = 0; j < self->columns; j++)
    for (int i = self->eigen ? j : 0; i < self->rows; i++) {
      int64_t place = i * a.row_stride + j * a.col_stride;
      double re = get(self, a, place);
      double im = self->is_complex && !(self->eigen && i == j) ? get(self, a, place + 1) : 0;
      if (self->eigen) self->g[i][j].re[l] = re, self->g[i][j].im[l] = -im;
      self->g[j][i].re[l] = re, self->g[j][i].im[l] = im;
      double size = fabs(re) + fabs(im);
      largest = size > largest ? size : largest;
      total += size;
    }
  double least = largest * self->eps * self->eps * self->eps;
  bool moderate = total == 0 || (total > 1 / REACH && total < REACH);
  self->largest[l] = largest;
  self->negligible[l] = least * least;
  self->unsettled[l] = moderate ? -1 : 0;
  return moderate;
}

/* The transposed pseudo-inverse is conj(G) diag(1 / s^2) V^T. */
static void store_inverse(const bundle *self, int l, int64_t member, const reals squares[]) {
  const lm_spectral_operands *on = &self->command->on;
  double largest = 0, weights[MOST_COLUMNS];
  for (int k = 0; k < self->columns; k++) largest = fmax(largest, squares[k][l]);
  double cutoff = fmax(largest * on->rcond * on->rcond, self->negligible[l]);
  for (int k = 0; k < self->columns; k++)
    weights[k] = squares[k][l] > cutoff ? 1 / squares[k][l] : 0;
  view x = view_of(self, &on->u, member, self->is_complex);
  for (int i = 0; i < self->rows; i++)
    for (int j = 0; j < self->columns; j++) {
      double re = 0, im = 0;
      for (int k = 0; k < self->columns; k++) {
        const element *g = &self->g[k][i], *v = &self->v[k][j];
        re += weights[k] * (g->re[l] * v->re[l] + g->im[l] * v->im[l]);
        im += weights[k] * (g->re[l] * v->im[l] - g->im[l] * v->re[l]);
      }
      put_element(self, x, i, j, re, im);
    }
}

static int place_of(const bundle *self, int l, const reals diagonal[], int j) {
  double own = diagonal[j][l], direction = self->eigen ? 1 : -1;
  int place = 0;
  for (int k = 0; k < self->columns; k++) {
    double other = diagonal[k][l];
    place += (direction * other < direction * own) | ((other == own) & (k < j));
  }
  return place;
}

/* Gives up on a column of U that has no direction. */
static bool store_factors(const bundle *self, int l, int64_t member, const reals diagonal[]) {
  const lm_spectral_operands *on = &self->command->on;
  bool has_u = lm_batch_given(&on->u), has_vh = lm_batch_given(&on->vh);
  view values = view_of(self, &on->values, member, false), u = {0}, vh = {0};
  if (has_u) u = view_of(self, &on->u, member, self->is_complex);
  if (has_vh) vh = view_of(self, &on->vh, member, self->is_complex);
  for (int j = 0; j < self->columns; j++) {
    if (has_vh && diagonal[j][l] <= self->negligible[l]) return false;
    int place = place_of(self, l, diagonal, j);
    double value = self->eigen ? diagonal[j][l] : sqrt(diagonal[j][l]);
    double unit = has_vh ? 1 / value : 1;
    const element *left = self->eigen ? self->v[j] : self->g[j], *right = self->v[j];
    put(self, values, place * values.row_stride, value);
    for (int i = 0; has_u && i < self->rows; i++)
      put_element(self, u, i, place, unit * left[i].re[l], unit * left[i].im[l]);
    for (int i = 0; has_vh && i < self->columns; i++)
      put_element(self, vh, place, i, right[i].re[l], -right[i].im[l]);
  }
  return true;
}

/* Sets all but the lanes' own fields, and V = I. */
static void start(bundle *self, const lm_spectral_command *command) {
  const lm_spectral_operands *on = &command->on;
  self->command = command;
  self->rows = (int)on->rows;
  self->columns = (int)on->columns;
  self->eigen = command->job == LM_SPECTRAL_EIGH;
  self->v_rows = self->eigen || lm_batch_given(&on->u) ? self->columns : 0;
  self->is_complex = lm_dtype_is_complex(command->dtype);
  self->single = lm_dtypes[command->dtype].real == LM_F32;
  self->eps = lm_dtypes[command->dtype].eps;
  for (int j = 0; j < self->columns; j++)
    for (int i = 0; i < self->v_rows; i++) self->v[j][i] = (element){(reals){0} + (double)(i == j)};
}

void lm_cpu_jacobi(const lm_spectral_command *command, int64_t first, int count,
                   bool done[LM_JACOBI_LANES]) {
  bundle self;
  reals diagonal[MOST_COLUMNS];
  start(&self, command);
  for (int l = 0; l < LANES; l++) done[l] = load(&self, l, first + (l < count ? l : 0));
  diagonalise(&self, diagonal);
  for (int l = 0; l < count; l++) {
    done[l] = done[l] && self.unsettled[l] == 0;
    if (done[l] && command->job == LM_SPECTRAL_PINV)
      store_inverse(&self, l, first + l, diagonal);
    else if (done[l])
      done[l] = store_factors(&self, l, first + l, diagonal);
  }
}
