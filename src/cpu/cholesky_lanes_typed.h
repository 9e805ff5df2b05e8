/* Small members, interleaved: each element of the working triangle holds that element of several
 * members, which all take the same steps. Lanes past the end repeat the last member. */

#define LANES ((int)(VECTOR_BYTES / sizeof(LM_REAL)))
#define VECTOR LM_FN(vector)
#define ELEMENT LM_FN(element)
#define GROUP LM_FN(group)
#define STEP static inline __attribute__((always_inline))

typedef LM_REAL VECTOR __attribute__((vector_size(VECTOR_BYTES)));
typedef struct ELEMENT {
  VECTOR parts[1 + COMPLEX];
} ELEMENT;

typedef struct GROUP {
  const lm_cholesky_command *command;
  int n;
  ELEMENT *l, *y; /* the triangle, packed row by row, and one column */
  const LM_T *a[LANES], *b[LANES];
  LM_T *x[LANES];
  int32_t codes[LANES];
} GROUP;

STEP ELEMENT *LM_FN(row)(const GROUP *group, int i) { return group->l + i * (i + 1) / 2; }

STEP LM_T LM_FN(lane)(const ELEMENT *element, int lane) {
  return LM_FN(make)(element->parts[0][lane], element->parts[COMPLEX][lane]);
}

STEP void LM_FN(set_lane)(ELEMENT *element, int lane, LM_T value) {
  element->parts[COMPLEX][lane] = LM_FN(imag)(value);
  element->parts[0][lane] = LM_FN(real)(value);
}

STEP void LM_FN(gather)(ELEMENT *element, const LM_T *const members[], int64_t offset) {
  ELEMENT gathered = {0};
#pragma GCC unroll 8
  for (int lane = 0; lane < LANES; lane++) LM_FN(set_lane)(&gathered, lane, members[lane][offset]);
  *element = gathered;
}

STEP void LM_FN(scatter)(const ELEMENT *element, LM_T *const members[], int64_t offset) {
#pragma GCC unroll 8
  for (int lane = 0; lane < LANES; lane++) members[lane][offset] = LM_FN(lane)(element, lane);
}

/* `poison` stays 0 in the lanes whose elements are finite. */
STEP void LM_FN(taste)(VECTOR *poison, const ELEMENT *element) {
  for (int part = 0; part <= COMPLEX; part++) *poison += element->parts[part] * 0;
}

STEP void LM_FN(blame)(GROUP *group, const VECTOR *poison) {
  for (int lane = 0; lane < LANES; lane++)
    if ((*poison)[lane] != 0 && group->codes[lane] == 0) group->codes[lane] = LM_INFO_NOT_FINITE;
}

/* sum -= a b, or a conj(b) if `sign` is -1. */
STEP void LM_FN(subtract)(ELEMENT *sum, const ELEMENT *a, const ELEMENT *b, LM_REAL sign) {
#if COMPLEX
  VECTOR im = b->parts[1] * sign;
  sum->parts[0] -= a->parts[0] * b->parts[0] - a->parts[1] * im;
  sum->parts[1] -= a->parts[0] * im + a->parts[1] * b->parts[0];
#else
  (void)sign;
  sum->parts[0] -= a->parts[0] * b->parts[0];
#endif
}

/* y /= pivot, or its conjugate. The pivots of our own factors are real. */
STEP void LM_FN(divide)(const GROUP *group, ELEMENT *y, const ELEMENT *pivot, bool conjugated) {
  if (!COMPLEX || lm_cholesky_factors(group->command->job)) {
    for (int part = 0; part <= COMPLEX; part++) y->parts[part] /= pivot->parts[0];
    return;
  }
  for (int lane = 0; lane < LANES; lane++) {
    LM_T by = LM_FN(lane)(pivot, lane);
    LM_FN(set_lane)(y, lane, LM_FN(div)(LM_FN(lane)(y, lane), conjugated ? LM_FN(conj)(by) : by));
  }
}

STEP void LM_FN(load_lanes)(GROUP *group) {
  const lm_batch *a = &group->command->on.a;
  VECTOR poison = {0};
  for (int i = 0; i < group->n; i++) {
    ELEMENT *row = LM_FN(row)(group, i);
    for (int j = 0; j <= i; j++)
      LM_FN(gather)(row + j, group->a, i * a->row_stride + j * a->col_stride);
    if (group->command->on.unit) row[i] = (ELEMENT){{(VECTOR){0} + 1}};
    if (lm_cholesky_factors(group->command->job)) row[i] = (ELEMENT){{row[i].parts[0]}};
    for (int j = 0; j <= i; j++) LM_FN(taste)(&poison, row + j);
  }
  LM_FN(blame)(group, &poison);
}

STEP void LM_FN(factor_lanes)(GROUP *group) {
  for (int k = 0; k < group->n; k++) {
    ELEMENT *pivot_row = LM_FN(row)(group, k);
    for (int i = k; i < group->n; i++) {
      ELEMENT *row = LM_FN(row)(group, i), sum = row[k];
      for (int j = 0; j < k; j++) LM_FN(subtract)(&sum, row + j, pivot_row + j, -1);
      if (i > k) LM_FN(divide)(group, &sum, pivot_row + k, false);
      for (int lane = 0; lane < LANES && i == k; lane++) {
        LM_REAL square = sum.parts[0][lane];
        LM_FN(set_lane)(&sum, lane, LM_FN(make)(square > 0 ? (LM_REAL)sqrt(square) : 0, 0));
      }
      row[k] = sum;
    }
  }
}

/* factor_lanes leaves a zero for a pivot that is not positive. */
STEP void LM_FN(judge_pivots)(GROUP *group) {
  for (int k = 0; k < group->n; k++)
    for (int lane = 0; lane < LANES; lane++)
      if (LM_FN(is_zero)(LM_FN(lane)(LM_FN(row)(group, k) + k, lane)) && group->codes[lane] == 0)
        group->codes[lane] = k + 1;
}

STEP void LM_FN(store_lanes)(const GROUP *group) {
  const lm_cholesky_operands *on = &group->command->on;
  const ELEMENT zero = {0};
  for (int i = 0; i < group->n; i++)
    for (int j = 0; j < (on->keeps_upper ? i + 1 : group->n); j++) {
      const ELEMENT *element = j <= i ? LM_FN(row)(group, i) + j : &zero;
      LM_FN(scatter)(element, group->x, i * on->x.row_stride + j * on->x.col_stride);
    }
}

STEP void LM_FN(substitute_lanes)(const GROUP *group) {
  ELEMENT *y = group->y;
  for (int i = 0; i < group->n && lm_cholesky_goes_forward(group->command->job); i++) {
    ELEMENT *row = LM_FN(row)(group, i), sum = y[i];
    for (int j = 0; j < i; j++) LM_FN(subtract)(&sum, y + j, row + j, 1);
    LM_FN(divide)(group, &sum, row + i, false);
    y[i] = sum;
  }
  for (int i = group->n - 1; i >= 0 && lm_cholesky_goes_backward(group->command->job); i--) {
    ELEMENT *row = LM_FN(row)(group, i), known = y[i];
    LM_FN(divide)(group, &known, row + i, true);
    y[i] = known;
    for (int j = 0; j < i; j++) LM_FN(subtract)(y + j, &known, row + j, -1);
  }
}

STEP void LM_FN(solve_lanes)(GROUP *group) {
  const lm_cholesky_operands *on = &group->command->on;
  VECTOR poison = {0};
  for (int64_t j = 0; j < on->columns; j++) {
    for (int i = 0; i < group->n; i++) {
      LM_FN(gather)(group->y + i, group->b, i * on->b.row_stride + j * on->b.col_stride);
      if (COMPLEX && on->conjugated) group->y[i].parts[COMPLEX] *= -1;
    }
    LM_FN(substitute_lanes)(group);
    for (int i = 0; i < group->n; i++) {
      if (COMPLEX && on->conjugated) group->y[i].parts[COMPLEX] *= -1;
      LM_FN(taste)(&poison, group->y + i);
      LM_FN(scatter)(group->y + i, group->x, i * on->x.row_stride + j * on->x.col_stride);
    }
  }
  LM_FN(blame)(group, &poison);
}

LM_VECTORISED static void LM_FN(visit_lanes)(const void *data, int thread, int64_t first,
                                             int64_t end) {
  const lm_cholesky_command *command = data;
  const lm_cholesky_operands *on = &command->on;
  GROUP group = {command, (int)on->n, thread_scratch(command, thread)};
  group.y = LM_FN(row)(&group, group.n);
  for (; first < end; first += LANES) {
    for (int lane = 0; lane < LANES; lane++) {
      int64_t member = lm_min(first + lane, end - 1);
      group.a[lane] = LM_FN(member)(on, &on->a, member);
      group.x[lane] = LM_FN(member)(on, &on->x, member);
      if (on->columns > 0) group.b[lane] = LM_FN(member)(on, &on->b, member);
      group.codes[lane] = 0;
    }
    LM_FN(load_lanes)(&group);
    if (lm_cholesky_factors(command->job)) LM_FN(factor_lanes)(&group);
    LM_FN(judge_pivots)(&group);
    if (command->job == LM_CHOLESKY_FACTOR)
      LM_FN(store_lanes)(&group);
    else
      LM_FN(solve_lanes)(&group);
    for (int lane = 0; lane < lm_min(LANES, end - first); lane++)
      conclude(command, first + lane, group.codes[lane]);
  }
}

#undef STEP
#undef GROUP
#undef ELEMENT
#undef VECTOR
#undef LANES
