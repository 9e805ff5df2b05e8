/* The body of qr.c for one LM_TYPE. */

#define SINGLE (sizeof(LM_REAL) == sizeof(float))
#define COMPLEX (sizeof(LM_T) > sizeof(LM_REAL))

/* --- Plain loops, which keep LAPACK's form: H = I - tau v v^H, with a 1 left out of v --- */

/* conj(x) . y */
LM_INLINE LM_T LM_FN(dot)(int64_t count, const LM_T *x, const LM_T *y) {
  LM_T sum = {0};
  for (int64_t i = 0; i < count; i++) sum = LM_FN(add_product)(sum, LM_FN(conj)(x[i]), y[i]);
  return sum;
}

/* Applies the reflector of `length` at `v` to `columns` columns that are `m` apart. */
static void LM_FN(reflect)(int64_t length, const LM_T *restrict v, LM_T tau, LM_T *restrict target,
                           int64_t columns, int64_t m) {
  for (int64_t j = 0; j < columns; j++, target += m) {
    LM_T factor = LM_FN(mul)(tau, LM_FN(add)(target[0], LM_FN(dot)(length - 1, v + 1, target + 1)));
    target[0] = LM_FN(sub)(target[0], factor);
    for (int64_t i = 1; i < length; i++) target[i] = LM_FN(sub_product)(target[i], v[i], factor);
  }
}

/* Turns a column into R's diagonal element and v, and returns tau. */
static LM_T LM_FN(make_reflector)(int64_t length, LM_T *x) {
  LM_REAL rest = LM_FN(real)(LM_FN(dot)(length - 1, x + 1, x + 1));
  LM_REAL re = LM_FN(real)(x[0]), im = LM_FN(imag)(x[0]), squares = rest + re * re + im * im;
  if (squares < LM_QR_NEGLIGIBLE_SQUARES(SINGLE) || (rest == 0 && im == 0)) {
    x[0] = LM_FN(make)(re, 0);
    return LM_FN(make)(0, 0);
  }
  LM_REAL beta = (LM_REAL)-copysign(sqrt((double)squares), re);
  LM_T inverse = LM_FN(div)(LM_FN(make)(1, 0), LM_FN(make)(re - beta, im));
  for (int64_t i = 1; i < length; i++) x[i] = LM_FN(mul)(x[i], inverse);
  x[0] = LM_FN(make)(beta, 0);
  return LM_FN(make)((beta - re) / beta, -im / beta);
}

/* --- LAPACK's routines, by those loops or by LAPACK --- */

static void LM_FN(geqrf)(const qr_copy *copy) {
  int64_t m = copy->m, n = copy->n;
  if (!copy->plan->plain) {
    LAPACK(geqrf, geqrf)
    (LAPACK_COL_MAJOR, (int)m, (int)n, copy->factors, (int)m, copy->taus, copy->work,
     (int)copy->plan->work_elements);
    return;
  }
  LM_T *taus = copy->taus;
  for (int64_t k = 0; k < copy->steps; k++) {
    LM_T *corner = (LM_T *)copy->factors + k * (m + 1);
    taus[k] = LM_FN(make_reflector)(m - k, corner);
    LM_FN(reflect)(m - k, corner, LM_FN(conj)(taus[k]), corner + m, n - k - 1, m);
  }
}

static void LM_FN(orgqr)(const qr_copy *copy) {
  int64_t m = copy->m, steps = copy->steps;
  if (!copy->plan->plain) {
    LAPACK(orgqr, ungqr)
    (LAPACK_COL_MAJOR, (int)m, (int)steps, (int)steps, copy->factors, (int)m, copy->taus,
     copy->work, (int)copy->plan->work_elements);
    return;
  }
  for (int64_t k = steps - 1; k >= 0; k--) {
    LM_T *column = (LM_T *)copy->factors + k * m, tau = ((LM_T *)copy->taus)[k];
    LM_FN(reflect)(m - k, column + k, tau, column + k + m, steps - k - 1, m);
    for (int64_t i = 0; i < m; i++)
      column[i] = i > k ? LM_FN(mul)(LM_FN(neg)(tau), column[i]) : LM_FN(make)(0, 0);
    column[k] = LM_FN(sub)(LM_FN(make)(1, 0), tau);
  }
}

/* panel = Q panel, or Q^H panel. */
static void LM_FN(ormqr)(const qr_copy *copy, bool adjoint, int64_t columns) {
  int64_t m = copy->m, n = copy->n;
  if (!copy->plan->plain) {
    char trans = (char)(!adjoint ? 'N' : COMPLEX ? 'C' : 'T');
    LAPACK(ormqr, unmqr)
    (LAPACK_COL_MAJOR, 'L', trans, (int)m, (int)columns, (int)n, copy->factors, (int)m, copy->taus,
     copy->panel, (int)m, copy->work, (int)copy->plan->work_elements);
    return;
  }
  for (int64_t done = 0; done < n; done++) {
    int64_t k = adjoint ? done : n - 1 - done;
    LM_T tau = ((LM_T *)copy->taus)[k];
    LM_FN(reflect)
    (m - k, (LM_T *)copy->factors + k * (m + 1), adjoint ? LM_FN(conj)(tau) : tau,
     (LM_T *)copy->panel + k, columns, m);
  }
}

/* The panel's leading rows = R \ them, or R^H \ them. */
static void LM_FN(trtrs)(const qr_copy *copy, bool adjoint, int64_t columns) {
  int64_t m = copy->m, n = copy->n;
  if (!copy->plan->plain) {
    LAPACK(trtrs, trtrs)
    (LAPACK_COL_MAJOR, 'U', adjoint ? 'C' : 'N', 'N', (int)n, (int)columns, copy->factors, (int)m,
     copy->panel, (int)m);
    return;
  }
  for (LM_T *x = copy->panel; columns > 0; columns--, x += m)
    for (int64_t done = 0; done < n; done++) {
      int64_t k = adjoint ? done : n - 1 - done;
      const LM_T *column = (LM_T *)copy->factors + k * m;
      if (adjoint) x[k] = LM_FN(sub)(x[k], LM_FN(dot)(k, column, x));
      x[k] = LM_FN(div)(x[k], column[k]);
      for (int64_t i = 0; i < k && !adjoint; i++) x[i] = LM_FN(sub_product)(x[i], column[i], x[k]);
    }
}

/* --- Members --- */

/* Scales a finite column towards 1, and returns the factor, which is a normal number. */
static LM_REAL LM_FN(balance)(int64_t length, LM_T *column, bool conjugated) {
  const int reach = (SINGLE ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
  double largest = 0;
  for (int64_t i = 0; i < length * (COMPLEX ? 2 : 1); i++) {
    double size = fabs((double)((LM_REAL *)column)[i]);
    largest = size > largest ? size : largest;
  }
  if (largest > 0x1p-4 && largest < 0x1p16 && !(COMPLEX && conjugated)) return 1;
  LM_REAL factor = (LM_REAL)ldexp(1, (int)-lm_min(lm_max(ilogb(largest), -reach), reach));
  for (int64_t i = 0; i < length; i++)
    column[i] = LM_FN(scale)(conjugated ? LM_FN(conj)(column[i]) : column[i], factor);
  return factor;
}

/* False, with nothing factored, if the member is not finite. */
static bool LM_FN(factor)(const qr_copy *copy, lm_cpu_matrix a) {
  LM_T *factors = copy->factors;
  if (!load(copy, copy->m, copy->n, factors, a)) return false;
  for (int64_t j = 0; j < copy->n; j++)
    ((LM_REAL *)copy->scales)[j] =
        LM_FN(balance)(copy->m, factors + j * copy->m, copy->command->job == LM_QR_LEAST_NORM);
  LM_FN(geqrf)(copy);
  return true;
}

LM_INLINE LM_T LM_FN(unscaled)(const qr_copy *copy, int64_t row, int64_t column) {
  return LM_FN(scale)(((LM_T *)copy->factors)[column * copy->m + row],
                      1 / ((LM_REAL *)copy->scales)[column]);
}

static bool LM_FN(store_factors)(const qr_copy *copy, int64_t member) {
  const lm_batch *q = &copy->command->on.q, *r = &copy->command->on.r;
  LM_T *target = member_of(copy, r, member).data;
  bool finite = true;
  for (int64_t j = 0; j < copy->n; j++)
    for (int64_t i = 0; i < copy->steps; i++) {
      LM_T value = i <= j ? LM_FN(unscaled)(copy, i, j) : LM_FN(make)(0, 0);
      finite &= LM_FN(is_finite)(value);
      target[i * r->row_stride + j * r->col_stride] = value;
    }
  if (!lm_batch_given(q)) return finite;
  LM_FN(orgqr)(copy);
  store(copy, copy->m, copy->steps, copy->factors, member_of(copy, q, member));
  return finite;
}

static int32_t LM_FN(judge_rank)(const qr_copy *copy) {
  double largest = 0;
  for (int64_t k = 0; k < copy->n; k++)
    largest = fmax(largest, LM_FN(abs1)(LM_FN(unscaled)(copy, k, k)));
  if (isinf(largest)) return LM_INFO_NOT_FINITE;
  double least = largest * copy->command->on.tolerance;
  for (int64_t k = 0; k < copy->n; k++)
    if (LM_FN(abs1)(LM_FN(unscaled)(copy, k, k)) <= least) return (int32_t)(k + 1);
  return 0;
}

/* Multiplies the panel's leading rows by the columns' scales, and clears the rest. */
static void LM_FN(rescale_panel)(const qr_copy *copy, int64_t columns) {
  for (LM_T *x = copy->panel; columns > 0; columns--, x += copy->m) {
    for (int64_t k = 0; k < copy->n; k++) x[k] = LM_FN(scale)(x[k], ((LM_REAL *)copy->scales)[k]);
    memset(x + copy->n, 0, (size_t)(copy->m - copy->n) * sizeof *x);
  }
}

/* With D for the scales, a D = Q R. So x = D (R \ Q^H b), or the shortest is Q (R^H \ D b). */
static void LM_FN(solve_panel)(const qr_copy *copy, int64_t columns) {
  if (copy->command->job == LM_QR_LEAST_SQUARES) {
    LM_FN(ormqr)(copy, true, columns);
    LM_FN(trtrs)(copy, false, columns);
    LM_FN(rescale_panel)(copy, columns);
  } else {
    LM_FN(rescale_panel)(copy, columns);
    LM_FN(trtrs)(copy, true, columns);
    LM_FN(ormqr)(copy, false, columns);
  }
}

/* Says whether b and x are finite. */
static bool LM_FN(solve)(const qr_copy *copy, int64_t member) {
  const lm_qr_command *command = copy->command;
  const lm_qr_operands *on = &command->on;
  lm_cpu_matrix b = member_of(copy, &on->b, member), x = member_of(copy, &on->x, member);
  bool finite = true;
  for (int64_t first = 0; first < on->columns && finite; first += copy->plan->width) {
    int64_t width = lm_min(copy->plan->width, on->columns - first);
    finite &= load(copy, lm_qr_b_rows(on, command->job), width, copy->panel, b);
    LM_FN(solve_panel)(copy, width);
    finite &= store(copy, lm_qr_x_rows(on, command->job), width, copy->panel, x);
    b.data = (LM_T *)b.data + width * b.col_stride;
    x.data = (LM_T *)x.data + width * x.col_stride;
  }
  return finite;
}

/* Neighbours that share their matrix share its factors. */
static void LM_FN(visit_members)(const void *data, int thread, int64_t first, int64_t end) {
  const lm_qr_command *command = data;
  qr_copy copy = copy_of_thread(command, thread);
  const LM_T *factored = NULL;
  int32_t of_factors = 0;
  for (int64_t member = first; member < end; member++) {
    lm_cpu_matrix a = member_of(&copy, &command->on.a, member);
    if (command->job == LM_QR_FACTOR) {
      bool finite = LM_FN(factor)(&copy, a) && LM_FN(store_factors)(&copy, member);
      conclude(&copy, member, finite ? 0 : LM_INFO_NOT_FINITE);
      continue;
    }
    if (a.data != factored)
      of_factors = LM_FN(factor)(&copy, a) ? LM_FN(judge_rank)(&copy) : LM_INFO_NOT_FINITE;
    factored = a.data;
    bool overflows = of_factors == 0 && !LM_FN(solve)(&copy, member);
    conclude(&copy, member, overflows ? LM_INFO_NOT_FINITE : of_factors);
  }
}

#undef SINGLE
#undef COMPLEX
#undef LAPACK
#undef LM_TYPE
