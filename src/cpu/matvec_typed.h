/* Small matrices times vectors, as inner products of the matrices' contiguous lines, for one real
 * LM_TYPE. A call of gemv costs more than the arithmetic of such a member. */

#define VECTOR LM_FN(dot_vector)
#define HALF LM_FN(half_dot_vector)
#define FOUR LM_FN(four_dots_vector)
#define WIDTH ((int64_t)(sizeof(VECTOR) / sizeof(LM_T)))

typedef LM_T VECTOR __attribute__((vector_size(32)));
typedef LM_T HALF __attribute__((vector_size(16)));
typedef LM_T FOUR __attribute__((vector_size(4 * sizeof(LM_T))));

LM_INLINE LM_T LM_FN(dot)(const LM_T *line, const LM_T *x, int64_t length) {
  VECTOR sums = {0}, left, right;
  int64_t i = 0;
  for (; i + WIDTH <= length; i += WIDTH) {
    memcpy(&left, line + i, sizeof left), memcpy(&right, x + i, sizeof right);
    sums += left * right;
  }
  HALF halves[2], half_left, half_right;
  memcpy(halves, &sums, sizeof halves);
  HALF half = halves[0] + halves[1];
  if (i + WIDTH / 2 <= length) {
    memcpy(&half_left, line + i, sizeof half), memcpy(&half_right, x + i, sizeof half);
    half += half_left * half_right;
    i += WIDTH / 2;
  }
  LM_T sum = half[0] + half[1];
  if (WIDTH == 8) sum += half[WIDTH / 2 - 2] + half[WIDTH / 2 - 1];
  for (int left_over = 0; left_over < WIDTH / 2 - 1; left_over++)
    if (i + left_over < length) sum += line[i + left_over] * x[i + left_over];
  return sum;
}

/* Four lines share the loads of x, and the shuffles that add up their lanes. */
LM_INLINE void LM_FN(four_dots)(const LM_T *lines, int64_t leading, const LM_T *x, int64_t length,
                                FOUR *dots) {
  VECTOR sums[4] = {0}, left, right;
  int64_t i = 0;
  for (; i + WIDTH <= length; i += WIDTH) {
    memcpy(&right, x + i, sizeof right);
    for (int k = 0; k < 4; k++) {
      memcpy(&left, lines + k * leading + i, sizeof left);
      sums[k] += left * right;
    }
  }
  FOUR s[4], pairs[2];
  for (int k = 0; k < 4; k++) {
    s[k] = (FOUR){sums[k][0], sums[k][1], sums[k][2], sums[k][3]};
    if (WIDTH == 8)
      s[k] +=
          (FOUR){sums[k][WIDTH - 4], sums[k][WIDTH - 3], sums[k][WIDTH - 2], sums[k][WIDTH - 1]};
  }
  for (int k = 0; k < 4; k += 2)
    pairs[k / 2] = (FOUR){s[k][0], s[k + 1][0], s[k][2], s[k + 1][2]} +
                   (FOUR){s[k][1], s[k + 1][1], s[k][3], s[k + 1][3]};
  *dots = (FOUR){pairs[0][0], pairs[0][1], pairs[1][0], pairs[1][1]} +
          (FOUR){pairs[0][2], pairs[0][3], pairs[1][2], pairs[1][3]};
  for (; i < length; i++)
    *dots +=
        x[i] * (FOUR){lines[i], lines[leading + i], lines[2 * leading + i], lines[3 * leading + i]};
}

LM_INLINE void LM_FN(store_dot)(LM_T *y, LM_T product, LM_T beta) {
  *y = beta == 0 ? product : product + beta * *y;
}

LM_INLINE void LM_FN(dots_of_length)(const lm_matmul_command *command, lm_matmul_gemv form,
                                     int64_t first, int64_t end, int64_t length) {
  const lm_matmul_operands *on = &command->on;
  LM_T alpha = *(const LM_T *)lm_coefficient_pointer(&on->by.alpha);
  LM_T beta = *(const LM_T *)lm_coefficient_pointer(&on->by.beta);
  for (int64_t member = first; member < end; member++) {
    const LM_T *line = lm_batch_member(form.matrix, &on->shape, member, sizeof(LM_T));
    const LM_T *x = lm_batch_member(form.x, &on->shape, member, sizeof(LM_T));
    LM_T *y = lm_batch_member(&on->c, &on->shape, member, sizeof(LM_T));
    int64_t left = form.columns;
    for (FOUR dots; length >= 8 && left >= 4; left -= 4, line += 4 * form.leading) {
      LM_FN(four_dots)(line, form.leading, x, length, &dots);
      for (int k = 0; k < 4; k++, y += form.y_step) LM_FN(store_dot)(y, alpha * dots[k], beta);
    }
    for (; left > 0; left--, line += form.leading, y += form.y_step)
      LM_FN(store_dot)(y, alpha * LM_FN(dot)(line, x, length), beta);
  }
}

/* The form is transposed, x is contiguous, and alpha is not 0. */
LM_VECTORISED static void LM_FN(dots)(const lm_matmul_command *command, lm_matmul_gemv form,
                                      int64_t first, int64_t end) {
  switch (form.rows) {
  case 2: LM_FN(dots_of_length)(command, form, first, end, 2); break;
  case 3: LM_FN(dots_of_length)(command, form, first, end, 3); break;
  case 4: LM_FN(dots_of_length)(command, form, first, end, 4); break;
  case 5: LM_FN(dots_of_length)(command, form, first, end, 5); break;
  case 6: LM_FN(dots_of_length)(command, form, first, end, 6); break;
  case 7: LM_FN(dots_of_length)(command, form, first, end, 7); break;
  case 8: LM_FN(dots_of_length)(command, form, first, end, 8); break;
  case 16: LM_FN(dots_of_length)(command, form, first, end, 16); break;
  default: LM_FN(dots_of_length)(command, form, first, end, form.rows);
  }
}

#undef VECTOR
#undef HALF
#undef FOUR
#undef WIDTH
#undef LM_TYPE
