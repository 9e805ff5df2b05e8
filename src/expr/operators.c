#include "expr/operators.h"

#define FORM(text) __builtin_strcmp(text, "LM_NONE") == 0 ? NULL : text
#define ROW(name, arity, rules, integers, reals, complexes)                                        \
  {#name, arity, rules, {FORM(#integers), FORM(#integers), FORM(#reals), FORM(#complexes)}},

const lm_operator lm_operators[LM_OPS] = {LM_OPERATORS(ROW)};
