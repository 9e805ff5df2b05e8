/* Products of matrices and vectors: matmul, matvec, gemm and gemv. */
#pragma once

#include "core/commands/matmul.h"
#include "ops/batch.h"
#include "ops/coefficient.h"

typedef enum lm_matmul_form {
  LM_FORM_MATMUL, /* NumPy's: an operand with one axis is a vector */
  LM_FORM_MATVEC, /* b holds vectors */
  LM_FORM_GEMM,   /* a and b hold matrices, and c's batch may be wider than theirs */
  LM_FORM_GEMV,   /* the same with vectors in b and c */
} lm_matmul_form;

/* c = alpha op_a(a) op_b(b) + beta c. */
typedef struct lm_matmul_request {
  lm_matmul_form form;
  lm_trans op_a, op_b;
  lm_scalar alpha, beta;
  lm_operand a, b;
  lm_operand c; /* left out for a new result, and beta is then 0 */
  const lm_array
      *sizes; /* optional, for matmul and matvec of arrays: cuts every axis of a member */
  bool tf32;
} lm_matmul_request;

/* What messages call a, b and c. */
const char *const *lm_matmul_names(lm_matmul_form form);

/* The first operand that is a list, or a if none is: new results are like it. */
const lm_operand *lm_matmul_leader(const lm_matmul_request *request);

/* Fills `results` if c is left out. */
lm_status lm_matmul(lm_context *context, const lm_matmul_request *request, lm_array results[]);
