/* What the two methods of the LU command share. */
#pragma once

#include "core/commands/lu.h"
#include "core/scalar.h"
#include "cpu/share.h"

/* Many small members, one in each lane of a vector (lu_lanes.c). */
extern const lm_executor lm_cpu_lu_lanes;
/* One matrix at a time, on LAPACK and BLAS (lu_blocked.c). */
extern const lm_executor lm_cpu_lu_blocked;

enum {
  LM_LU_VECTOR_BYTES = 32,
  /* Up to here both methods eliminate row by row with true quotients, so that a repeated row of a
   * real matrix gives a pivot of exactly zero however many members there are. */
  LM_LU_SMALL_ORDER = 64,
  /* The largest real matrices whose interleaved copy stays in a second-level cache of 512 KiB. */
  LM_LU_LANES_ORDER = 128,
};

/* The signed integer type as wide as a real one. */
#define LM_LU_BITS(real) __typeof__(_Generic((real)0, float : (int32_t)0, double : (int64_t)0))

/* About how many operations the whole command takes. */
double lm_cpu_lu_operations(const lm_lu_command *command);

/* Whether the member's pivots, if it has any, are in range. Reports it if not. */
bool lm_cpu_lu_screen(const lm_lu_operands *on, int64_t member);

/* Reports a member whose code is not 0 and spoils its results, as far as the job has it so. */
void lm_cpu_lu_fail(const lm_lu_command *command, int64_t member, int32_t code);

LM_INLINE int32_t *lm_cpu_lu_integers(const lm_lu_operands *on, const lm_batch *batch,
                                      int64_t member) {
  return lm_batch_member(batch, &on->shape, member, sizeof(int32_t));
}

/* The last step for each member. `code` is what this command found. */
LM_INLINE void lm_cpu_lu_conclude(const lm_lu_command *command, int64_t member, int32_t code) {
  const lm_lu_operands *on = &command->on;
  int32_t earlier =
      lm_batch_given(&on->earlier) ? *lm_cpu_lu_integers(on, &on->earlier, member) : 0;
  if (earlier != 0) code = earlier;
  if (lm_batch_given(&on->info)) *lm_cpu_lu_integers(on, &on->info, member) = code;
  if (code != 0) lm_cpu_lu_fail(command, member, code);
}

/* mantissa * 2^exponent, a product that cannot overflow or underflow. */
typedef struct lm_cpu_lu_product {
  lm_c128 mantissa;
  int64_t exponent;
} lm_cpu_lu_product;

/* Moves the size of a finite z into `exponent`. */
lm_c128 lm_cpu_lu_normalise(lm_c128 z, int64_t *exponent);

LM_INLINE lm_c128 lm_cpu_lu_moderate(lm_c128 z, int64_t *exponent) {
  double size = lm_abs1_c128(z);
  return size > 0x1p-400 && size < 0x1p400 ? z : lm_cpu_lu_normalise(z, exponent);
}

LM_INLINE void lm_cpu_lu_multiply(lm_cpu_lu_product *product, lm_c128 pivot, bool swapped) {
  pivot = lm_cpu_lu_moderate(lm_scale_c128(pivot, swapped ? -1 : 1), &product->exponent);
  product->mantissa = lm_cpu_lu_moderate(lm_mul_c128(product->mantissa, pivot), &product->exponent);
}

/* Writes a determinant, or its sign and logarithm. */
void lm_cpu_lu_store_product(const lm_lu_command *command, int64_t member,
                             lm_cpu_lu_product product);
