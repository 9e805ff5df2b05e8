#include "expr/evaluate.h"

#include "expr/complex.h"

#define CASE(name, rules, form)                                                                    \
  case LM_OP_##name: {                                                                             \
    typedef LM_RESULT_TYPE(rules) result_type;                                                     \
    __attribute__((unused)) LM_FIRST_TYPE(rules) a = *(const LM_FIRST_TYPE(rules) *)operands;      \
    *(result_type *)result = (form);                                                               \
  } break;
#define INTEGER_CASE(name, arity, rules, integers, reals, complexes) CASE(name, rules, integers)
#define REAL_CASE(name, arity, rules, integers, reals, complexes) CASE(name, rules, reals)
#define COMPLEX_CASE(name, arity, rules, integers, reals, complexes) CASE(name, rules, complexes)

/* Each operand and the result lie at the start of a cell that holds any type. */
#define DEFINE_EVALUATE(CASES)                                                                     \
  static void LM_FN(evaluate)(lm_op op, const lm_c128 operands[], void *result) {                  \
    LM_T b = *(const LM_T *)&operands[1], c = *(const LM_T *)&operands[2];                         \
    switch (op) {                                                                                  \
      LM_OPERATORS(CASES)                                                                          \
    default: break;                                                                                \
    }                                                                                              \
  }

#define LM_TYPE i64
DEFINE_EVALUATE(INTEGER_CASE)
#undef LM_TYPE
#define LM_TYPE f64
DEFINE_EVALUATE(REAL_CASE)
#undef LM_TYPE
#define LM_TYPE c128
DEFINE_EVALUATE(COMPLEX_CASE)
#undef LM_TYPE

lm_value lm_evaluate_as(lm_op op, lm_signature types, const lm_term operands[]) {
  static const struct {
    lm_dtype dtype;
    void (*evaluate)(lm_op op, const lm_c128 operands[], void *result);
  } by_kind[] = {{LM_I64, lm_evaluate_i64},
                 {LM_I64, lm_evaluate_i64},
                 {LM_F64, lm_evaluate_f64},
                 {LM_C128, lm_evaluate_c128}};
  const lm_operator *row = &lm_operators[op];
  lm_kind kind = lm_dtype_kind(types.operands), result_kind = lm_dtype_kind(types.result);
  lm_c128 cells[LM_MAX_ARITY] = {0}, cell = {0};
  for (int i = 0; i < row->arity; i++) {
    lm_value value = operands[i].value, truth = lm_number(value.re != 0 || value.im != 0);
    if (i == 0 && row->rules & LM_SELECTS)
      lm_value_store(truth, LM_I32, &cells[i]);
    else
      lm_value_store(kind == LM_KIND_BOOL ? truth : value, by_kind[kind].dtype, &cells[i]);
  }
  by_kind[kind].evaluate(op, cells, &cell);
  lm_value result =
      lm_value_load(row->rules & LM_GIVES_BOOL ? LM_I32 : by_kind[result_kind].dtype, &cell);
  result.kind = result_kind;
  return result;
}

lm_status lm_evaluate(lm_context *context, lm_op op, const lm_term operands[], lm_value *result) {
  lm_signature types;
  LM_TRY(lm_signature_of(context, op, operands, &types));
  *result = lm_evaluate_as(op, types, operands);
  return LM_OK;
}
