/* Brings the operands of a sparse product or solve into the form that its command takes. */
#pragma once

#include "core/commands/sparse_product.h"
#include "core/sparse.h"

#define LM_SPARSE_PRODUCT(what, type, device)                                                      \
  { LM_COMMAND(SPARSE_PRODUCT, lm_sparse_product_command, device), .job = (what), .dtype = (type) }

/* The type in which cuSPARSE sums products of this one. f64 holds every sum of i8 products. */
lm_dtype lm_sparse_sum_dtype(lm_dtype dtype);

/* What the dense product's checks see of a sparse matrix. Its elements are never read. */
lm_array lm_sparse_outline(const lm_sparse *matrix);

/* A new reference to a settled matrix in this format and type, copied only as far as needed. */
lm_status lm_sparse_factor(const lm_sparse *matrix, lm_format format, lm_dtype dtype,
                           bool conjugated, lm_sparse *result);

/* Notes that the command uses the matrix, and describes it with its lines as rows. */
lm_rows lm_command_rows(lm_command *command, const lm_sparse *matrix);
/* The same for the command's a, with the slot of its pattern. */
lm_status lm_command_factor(lm_sparse_product_command *command, const lm_sparse *matrix);

/* A borrowed view of a batch of matrices with the rows' axis first. All others count as columns. */
lm_array lm_rows_first(const lm_array *matrices);

/* A row-major copy in this type. */
lm_status lm_dense_factor(const lm_array *source, lm_dtype dtype, bool conjugated,
                          lm_array *result);

/* Lets a recording fuse the command's y = a x, if the matrix has many lines that are mostly short.
 */
lm_status lm_offer_fusion(lm_sparse_product_command *command, const lm_sparse *matrix);
