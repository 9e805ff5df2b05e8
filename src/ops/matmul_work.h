/* What the files behind lm_matmul share. */
#pragma once

#include "ops/matmul.h"
#include "ops/size_classes.h"

/* Checked operands as borrowed batches of matrices: a is m by k, b is k by n, and c is m by n. */
typedef struct lm_product {
  lm_stack a, b, c;
  bool conjugates_a, conjugates_b;
  bool drops_rows, drops_columns; /* the axes that the caller's result lacks */
  lm_dtype dtype;                 /* that a and b are multiplied in */
  lm_shape batch;
  int list_alignment;
  const lm_sorted_sizes *sized; /* for a direct product that the command can cut; else NULL */
} lm_product;

/* --- matmul_check.c --- */

/* Checks all of a request for these arrays, and views them. `c` is NULL for a new result. */
lm_status lm_product_check(const lm_matmul_request *request, const lm_array *a, const lm_array *b,
                           const lm_array *c, lm_product *product);

LM_INLINE lm_dtype lm_product_result_dtype(const lm_product *product) {
  return product->dtype == LM_I8 ? LM_I32 : product->dtype;
}

/* Makes a new result, which becomes the product's c. */
lm_status lm_product_new_result(lm_product *product, lm_array *result);

/* --- matmul_submit.c --- */

/* Whether BLAS can take all three operands as they are, overlap aside. */
bool lm_product_is_direct(const lm_product *product);

/* Copies what it must and submits the command. A product of lists must be direct and free of
 * overlap, also with alpha and beta. */
lm_status lm_product_submit(const lm_matmul_request *request, const lm_product *product);

/* --- matmul_mixed.c --- */

/* The same for a request with sizes, which it checks on the device. */
lm_status lm_product_submit_sized(const lm_matmul_request *request, const lm_product *product);

/* Multiplies the lists a and b into c, whose members it makes if they are zeroed. In each list, all
 * have the type and the axes that they have in `first`, and no c overlaps anything. It leaves the
 * members of class LM_LIST_CLASSES in `sorted` to the caller. */
lm_status lm_multiply_classes(const lm_matmul_request *request, const lm_product *first,
                              const lm_operand lists[], lm_list_classes *sorted);
