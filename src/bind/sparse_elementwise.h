/* Where the elementwise bindings hand over once an operand or an `out` is a sparse matrix. */
#pragma once

#include "bind/bind.h"
#include "expr/tape.h"

/* The tape's inputs lie together on the stack, and so do its outputs' `out`. */
typedef struct lm_stacked_operands {
  int first_input;
  int first_out; /* 0 if there is no `out` */
  const char *const *names;
  bool several_given, keeps_zeros;
} lm_stacked_operands;

/* The elements of the array or the values of the sparse matrix at `index`; else NULL. */
const lm_array *lm_to_elements(const lm_call *call, int index, const char *name);

/* Pushes the results, and returns their number. */
int lm_run_with_sparse(const lm_call *call, const lm_formula *formula, lm_stacked_operands stacked);

/* The operator in the call's tag, on the first arguments. `out` is that option's index, or 0. */
int lm_apply_with_sparse(const lm_call *call, int out, bool keeps_zeros);

/* The option keep_zeros, which is an error in a call with no sparse matrix. */
bool lm_option_keep_zeros(const lm_call *call, int options, bool has_sparse);
