/* Which method a product takes on a card, and the geometry of our kernels. */
#pragma once

#include "core/commands/matmul.h"
#include "cuda/device.h"

typedef enum lm_matmul_method {
  LM_MATMUL_EXACT,  /* kernels/matmul_exact.cu */
  LM_MATMUL_TILES,  /* kernels/matmul_tiles.cu */
  LM_MATMUL_TENSOR, /* kernels/matmul_tensor.cu */
  LM_MATMUL_VECTOR, /* kernels/matmul_vector.cu */
  LM_MATMUL_VENDOR, /* cuBLAS */
  LM_MATMUL_METHODS
} lm_matmul_method;

/* How one factor reaches shared memory. Sizes count elements. */
typedef struct lm_matmul_staging {
  int32_t by_depth; /* its lines run along k */
  int32_t packed;   /* its members have no gaps within or between them */
  int32_t shared;   /* all members are one matrix */
  int32_t conjugated;
  int32_t copied;               /* in one access */
  int32_t line_pad, member_pad; /* against bank conflicts */
} lm_matmul_staging;

/* The key of an exact-size kernel, whose head explains the names. */
typedef struct lm_matmul_geometry {
  int32_t dtype, result_dtype, m, n, k;
  int32_t members, threads, rows, columns, depths, packed_c, sized;
  lm_matmul_staging a, b;
  int32_t shared_bytes;
} lm_matmul_geometry;

/* The key of a matrix-vector kernel, whose head explains the names. */
typedef struct lm_matmul_vector_variant {
  int32_t dtype, result_dtype, across, pack, slots, conjugated;
} lm_matmul_vector_variant;

/* Refuses a type that the card cannot multiply. */
lm_status lm_matmul_require_card(lm_context *context, const lm_card *card, lm_dtype dtype);

/* `wanted` is taken if it can do the product; LM_MATMUL_METHODS asks for the fastest. */
lm_matmul_method lm_matmul_choose(const lm_card *card, const lm_matmul_command *command,
                                  lm_matmul_method wanted);

/* Whether the exact-size kernel takes each column of the one wide product as a member. */
bool lm_matmul_splits_columns(const lm_matmul_operands *on);
lm_matmul_operands lm_matmul_split_columns(const lm_matmul_operands *on);

/* For a product that lm_matmul_choose gave to the exact-size kernel, with its columns split. */
lm_matmul_geometry lm_matmul_geometry_of(const lm_matmul_command *command,
                                         const lm_matmul_operands *on);

/* For a product that lm_matmul_choose gave to the matrix-vector kernel. */
lm_matmul_gemv lm_matmul_vector_form(const lm_matmul_command *command);
lm_matmul_vector_variant lm_matmul_vector_variant_of(const lm_matmul_command *command);

/* In bytes and up to 16, of the members of all three operands. */
int32_t lm_matmul_least_alignment(const lm_matmul_command *command);
/* Whether cuBLAS needs the address of every member. */
bool lm_matmul_needs_addresses(const lm_matmul_operands *on);
/* cuBLAS cannot see listed addresses, so its tensor-core kernels take them to be aligned. */
bool lm_matmul_suits_tensor_cores(const lm_matmul_command *command);
