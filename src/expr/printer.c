#include "expr/printer.h"

/* Appends `variable`, taken through lm_<verb>_<type> if the type works in another. */
static void print_through(lm_text *source, const char *verb, lm_dtype dtype, char variable,
                          int number) {
  if (lm_working_dtype(dtype) == dtype)
    lm_text_add(source, "%c%d;\n", variable, number);
  else
    lm_text_add(source, "lm_%s_%s(%c%d);\n", verb, lm_dtype_name(dtype), variable, number);
}

static void print_row(lm_text *source, const lm_tape *tape, int index) {
  const lm_step *step = &tape->steps[index];
  lm_dtype dtype = lm_step_source(tape, step);
  lm_text_add(source, ";\n#define LM_TYPE %s\n  {", lm_dtype_name(dtype));
  for (int i = 0; i < lm_step_arity(step); i++)
    lm_text_add(source, " auto %c = v%d;", 'a' + i, step->from[i]);
  lm_text_add(source, " v%d = %s; }\n#undef LM_TYPE\n", index,
              lm_operators[step->op].forms[lm_dtype_kind(dtype)]);
}

static void print_step(lm_text *source, const lm_tape *tape, int index) {
  const lm_step *step = &tape->steps[index];
  const char *working = lm_dtype_name(lm_working_dtype(step->dtype));
  lm_text_add(source, "  lm_%s v%d%s", working, index, step->op < LM_OPS ? "" : " = ");
  if (step->op == LM_OP_INPUT)
    print_through(source, "widen", step->dtype, 'x', step->from[0]);
  else if (step->op == LM_OP_NUMBER)
    lm_text_add(source, "number_at<lm_%s>(numbers + %d);\n", working, step->from[0]);
  else if (step->op == LM_OP_CONVERT)
    lm_text_add(source, "lm_%s_from_%s(v%d);\n", lm_dtype_name(step->dtype),
                lm_dtype_name(lm_step_source(tape, step)), step->from[0]);
  else
    print_row(source, tape, index);
}

void lm_print_tape(lm_text *source, const lm_tape *tape, const char *name) {
  lm_text_add(source, "LM_INLINE void %s(const uint64_t *numbers", name);
  for (int i = 0; i < lm_tape_operands(tape); i++)
    lm_text_add(source, ", lm_%s %sx%d", lm_dtype_name(lm_tape_dtype(tape, i)),
                i < tape->inputs ? "" : "&", i);
  lm_text_add(source, ") {\n");
  for (int i = 0; i < tape->length; i++) print_step(source, tape, i);
  for (int i = 0; i < tape->outputs; i++) {
    const lm_step *result = &tape->steps[tape->results[i]];
    lm_text_add(source, "  x%d = ", tape->inputs + i);
    if (result->op == LM_OP_INPUT) /* a copy keeps every bit */
      lm_text_add(source, "x%d;\n", result->from[0]);
    else
      print_through(source, "narrow", result->dtype, 'v', tape->results[i]);
  }
  lm_text_add(source, "}\n");
}
