#include "cpu/interpreter.h"

#include "core/scalar.h"

enum { UNUSED = -1 };

/* The last step that reads each step: the tape's length for a result, or UNUSED. */
static void find_last_uses(const lm_tape *tape, int16_t last_use[]) {
  for (int i = 0; i < tape->length; i++) last_use[i] = UNUSED;
  for (int i = 0; i < tape->outputs; i++) last_use[tape->results[i]] = (int16_t)tape->length;
  for (int i = tape->length - 1; i >= 0; i--) {
    const lm_step *step = &tape->steps[i];
    for (int j = 0; last_use[i] != UNUSED && j < lm_step_arity(step); j++)
      if (last_use[step->from[j]] == UNUSED) last_use[step->from[j]] = (int16_t)i;
  }
}

/* A step never takes the slot of one that it reads, whose elements may have another size. */
void lm_program_plan_tape(const lm_tape *tape, const uint64_t *numbers, lm_program *program) {
  int16_t last_use[LM_MAX_STEPS], idle[LM_MAX_STEPS];
  int idle_count = 0;
  find_last_uses(tape, last_use);
  program->tape = tape;
  program->numbers = numbers;
  program->slots = program->widest = 0;
  for (int i = 0; i < tape->length; i++) {
    const lm_step *step = &tape->steps[i];
    program->widest = (int)lm_max(program->widest, lm_dtype_size(lm_working_dtype(step->dtype)));
    program->slot_of[i] = UNUSED;
    if (last_use[i] == UNUSED) continue;
    program->slot_of[i] = (int16_t)(idle_count > 0 ? idle[--idle_count] : program->slots++);
    for (int j = 0; j < lm_step_arity(step); j++) {
      if (last_use[step->from[j]] != i) continue;
      last_use[step->from[j]] = UNUSED; /* it may be read twice, as in x * x */
      idle[idle_count++] = program->slot_of[step->from[j]];
    }
  }
}

/* A result is aligned only as its elements are. */
typedef uint64_t loose_word __attribute__((aligned(1)));

LM_VECTORISED static void repeat(const uint64_t *number, int64_t size, int groups, void *result) {
  uint64_t low = number[0], high = number[size == sizeof(lm_c128)];
  loose_word *words = result;
  if (size == sizeof(uint32_t)) {
    uint32_t bits;
    memcpy(&bits, number, sizeof bits);
    low = high = (uint64_t)bits << 32 | bits;
  }
  for (int64_t i = 0; i < groups * size * (LM_LANES / 16); i++)
    words[2 * i] = low, words[2 * i + 1] = high;
}

static void load(lm_dtype dtype, int count, char *result, const void *source) {
  int64_t size = lm_dtype_size(lm_working_dtype(dtype));
  lm_widen_elements(dtype, count, result, source);
  memset(result + count * size, 0, (size_t)((lm_round_up(count, LM_LANES) - count) * size));
}

static void compute(const lm_program *program, const lm_step *step, int groups, void *result,
                    const void *const values[]) {
  static lm_loop *const loops[LM_DTYPES] = {
      [LM_I32] = lm_loop_i32, [LM_I64] = lm_loop_i64, [LM_F32] = lm_loop_f32,
      [LM_F64] = lm_loop_f64, [LM_C64] = lm_loop_c64, [LM_C128] = lm_loop_c128};
  if (step->op == LM_OP_NUMBER) {
    int64_t size = lm_dtype_size(lm_working_dtype(step->dtype));
    repeat(&program->numbers[step->from[0]], size, groups, result);
    return;
  }
  lm_dtype source = lm_step_source(program->tape, step);
  const void *operands[LM_MAX_ARITY] = {0};
  for (int i = 0; i < lm_step_arity(step); i++) operands[i] = values[step->from[i]];
  if (step->op == LM_OP_CONVERT)
    lm_convert_groups(source, step->dtype, groups, result, operands[0]);
  else
    loops[source](step->op, groups, result, operands);
}

/* Where it is safe, steps read the inputs and write the output in place, with no copy in scratch.
 * That takes whole groups, and one output, since a second might need what the first overwrote. */
static void run_steps(const lm_program *program, int count, void *const operands[], char *scratch) {
  const lm_tape *tape = program->tape;
  const void *values[LM_MAX_STEPS];
  int groups = (int)lm_ceil_div(count, LM_LANES);
  bool in_place = count % LM_LANES == 0 && tape->outputs == 1;
  for (int i = 0; i < tape->length; i++) {
    const lm_step *step = &tape->steps[i];
    if (program->slot_of[i] == UNUSED) continue;
    bool direct = in_place && lm_working_dtype(step->dtype) == step->dtype;
    char *result = scratch + (int64_t)program->slot_of[i] * groups * LM_LANES * program->widest;
    if (step->op != LM_OP_INPUT) {
      if (direct && i == tape->results[0]) result = operands[tape->inputs];
      compute(program, step, groups, result, values);
    } else if (direct) {
      result = operands[step->from[0]];
    } else {
      load(step->dtype, count, result, operands[step->from[0]]);
    }
    values[i] = result;
  }
  for (int i = 0; i < tape->outputs; i++) {
    void *output = operands[tape->inputs + i];
    const void *value = values[tape->results[i]];
    if (value != output)
      lm_narrow_elements(lm_tape_dtype(tape, tape->inputs + i), count, output, value);
  }
}

void lm_program_run(const lm_program *program, int count, void *const operands[], char *scratch) {
  const lm_tape *tape = program->tape;
  const lm_step *result = &tape->steps[tape->results[0]];
  if (tape->outputs == 1 && result->op == LM_OP_INPUT)
    memmove(operands[tape->inputs], operands[result->from[0]],
            (size_t)(count * lm_dtype_size(result->dtype)));
  else
    run_steps(program, count, operands, scratch);
}
