/* What cuSPARSE needs for one kind of product or solve with one pattern: descriptors, a buffer and
 * the analysis in it. A pattern keeps the latest of each kind, and a recording those that it uses.
 */
#pragma once

#include "cuda/cusparse.h"

/* The first gives the same bits on every run unless it transposes. The second is for row-major
 * operands. */
#define LM_SPMV_ALGORITHM CUSPARSE_SPMV_CSR_ALG2
#define LM_SPMM_ALGORITHM CUSPARSE_SPMM_CSR_ALG2
#define LM_AS_STORED CUSPARSE_OPERATION_NON_TRANSPOSE

/* Compared as bytes. */
typedef struct lm_setup_key {
  int64_t columns, x_leading, y_leading;
} lm_setup_key;

typedef struct lm_sparse_setup {
  lm_cuda *cuda;
  lm_setup_key key;
  bool has_vectors;
  cusparseOperation_t op;
  cudaDataType type;
  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t x_vector, y_vector;
  cusparseDnMatDescr_t x_matrix, y_matrix;
  cusparseSpSVDescr_t vector_solve;
  cusparseSpSMDescr_t matrix_solve;
  lm_array buffer;
} lm_sparse_setup;

/* For `prepare`: finds or makes the command's setup, and adds it to the command's operands. Making
 * one analyses the pattern at once, which is sound since a pattern is never made in a recording. */
lm_status lm_sparse_setup_find(lm_sparse_product_command *self, const lm_sparse_setup **setup);

/* For `run`: points the descriptors at the command's values, x and y. */
lm_status lm_sparse_setup_point(const lm_sparse_setup *setup,
                                const lm_sparse_product_command *self);
