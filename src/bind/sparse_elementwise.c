/* The operators, the elementwise functions and lm.broadcast on sparse matrices. */
#include "bind/sparse_elementwise.h"

#include "bind/tracing.h"
#include "ops/sparse_broadcast.h"

const lm_array *lm_to_elements(const lm_call *call, int index, const char *name) {
  const lm_sparse *matrix = lm_to_sparse(call, index, name);
  return matrix ? &matrix->values : lm_to_array(call, index, name);
}

bool lm_option_keep_zeros(const lm_call *call, int options, bool has_sparse) {
  int index = lm_option(call, options, "keep_zeros");
  if (!index) return false;
  if (!has_sparse) lm_raise(call, "the option keep_zeros needs a sparse matrix among the operands");
  lua_pop(call->L, 1);
  return lm_option_flag(call, options, "keep_zeros", false);
}

/* Whether a result is sparse is not known yet, so each gets a userdata of either kind. */
static void push_results(const lm_call *call, int count, int first_out,
                         lm_mixed_operands *operands) {
  for (int i = 0; i < count; i++) {
    if (first_out) {
      operands->outs[i] = lm_to_sparse(call, first_out + i, "out");
      if (!operands->outs[i]) operands->dense.outs[i] = lm_check_array(call, first_out + i, "out");
      lua_pushvalue(call->L, first_out + i);
    } else {
      operands->dense.results[i] = lm_push_array(call);
      operands->results[i] = lm_push_sparse(call);
    }
  }
}

int lm_run_with_sparse(const lm_call *call, const lm_formula *formula,
                       lm_stacked_operands stacked) {
  const lm_tape *tape = &formula->tape;
  int first_result = lua_gettop(call->L) + 1;
  lm_mixed_operands operands = {.several_given = stacked.several_given,
                                .keeps_zeros = stacked.keeps_zeros};
  luaL_checkstack(call->L, 2 * tape->outputs + LUA_MINSTACK, "too many results");
  push_results(call, tape->outputs, stacked.first_out, &operands);
  for (int i = 0; i < tape->inputs; i++) {
    const char *name = operands.dense.names[i] = stacked.names[i];
    operands.inputs[i] = lm_to_sparse(call, stacked.first_input + i, name);
    operands.dense.inputs[i] = lm_to_array(call, stacked.first_input + i, name);
  }
  lm_check(call, lm_sparse_broadcast(formula, &operands));
  for (int i = 0; i < tape->outputs && !stacked.first_out; i++)
    lua_remove(call->L, first_result + i + !operands.results[i]->pattern);
  return tape->outputs;
}

/* Makes a term of the argument, and pushes it again if it is an input. */
static lm_term check_term(const lm_call *call, int index, lm_formula *formula,
                          const char *names[]) {
  const char *name = lm_operand_name(index);
  const lm_array *elements = lm_to_elements(call, index, name);
  lm_term term = {.is_number = true};
  if (elements) {
    names[formula->tape.inputs] = name;
    lm_check(call, lm_formula_input(call->context, formula, elements->dtype, &term));
    lua_pushvalue(call->L, index);
  } else if (!lm_to_value(call, index, &term.value)) {
    lm_raise_expected(call, index, name, "an array, a sparse matrix or a number");
  }
  return term;
}

int lm_apply_with_sparse(const lm_call *call, int out, bool keeps_zeros) {
  lm_op op = call->tag;
  int arity = lm_operators[op].arity;
  for (int index = 1; index <= arity && !out; index++)
    if (lm_is_traced(call->L, index)) return lm_trace_operator(call, op, index);
  const char *names[LM_MAX_ARITY] = {0};
  lm_stacked_operands stacked = {lua_gettop(call->L) + 1, out, names, .keeps_zeros = keeps_zeros};
  lm_term operands[LM_MAX_ARITY], result;
  lm_formula formula;
  lm_formula_start(&formula);
  for (int i = 0; i < arity; i++) operands[i] = check_term(call, i + 1, &formula, names);
  lm_check(call, lm_formula_apply(call->context, &formula, op, operands, &result));
  lm_check(call, lm_formula_output(call->context, &formula, result));
  return lm_run_with_sparse(call, &formula, stacked);
}

/* Real values need no copy, so their conjugate transpose is a view. */
static int conjugate_transpose(const lm_call *call) {
  lm_sparse view = lm_sparse_transposed(lm_check_sparse(call, 1, "S"));
  lm_sparse *transposed = lm_push_sparse(call);
  *transposed = lm_sparse_share(&view);
  if (!lm_dtype_is_complex(view.values.dtype)) return 1;
  lua_insert(call->L, 1);
  lm_apply_with_sparse(call, 0, false);
  lm_free_sparse(call, 1);
  return 1;
}

/* The rest are the very functions that arrays have. */
void lm_bind_sparse_elementwise(lua_State *L) {
  lm_register(L, &(lm_binding){"H", conjugate_transpose, LM_SPARSE_PROPERTY, LM_OP_conj}, 1);
}
