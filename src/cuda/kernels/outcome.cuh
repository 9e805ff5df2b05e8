// Finding a member of a batch, and what becomes of one that has failed.
#pragma once

#include "core/batch.h"
#include "core/fault.h"
#include "cuda/kernels/prelude.cuh"

LM_OUTLINE void *scattered_address(const lm_batch &batch, const lm_batch_shape &shape,
                                   int64_t member, int size) {
  return lm_batch_member(&batch, &shape, member, size);
}

template <class E>
LM_INLINE E *address_of(const lm_batch &batch, const lm_batch_shape &shape, int64_t member) {
  void *address = shape.ndim == 1 && !batch.members
                      ? reinterpret_cast<E *>(batch.data) + member * batch.strides[0]
                      : scattered_address(batch, shape, member, sizeof(E));
  __builtin_assume(__isGlobal(address));
  return static_cast<E *>(address);
}

// Writes a member's code to `on.info` and reports it, as `kind` if it is positive. One thread calls
// this for each member.
template <class Operands>
LM_INLINE void announce_code(const Operands &on, const lm_batch_shape &shape, int64_t member,
                             int code, lm_fault_kind kind = LM_FAULT_NOT_FINITE) {
  if (lm_batch_given(&on.info)) *address_of<int>(on.info, shape, member) = code;
  if (code != 0) lm_report(&on.reporter, member, code > 0 ? kind : LM_FAULT_NOT_FINITE, 0);
}

// Fills a member with NaN, if the batch is given. Thread `thread` of `threads` does its part.
template <class E>
LM_OUTLINE void fill_with_nan(const lm_batch &batch, const lm_batch_shape &shape, int64_t member,
                              int64_t rows, int64_t columns, int64_t thread, int64_t threads) {
  if (!lm_batch_given(&batch)) return;
  E *first = address_of<E>(batch, shape, member);
#pragma unroll 1
  for (int64_t index = thread; index < rows * columns; index += threads)
    first[index / columns * batch.row_stride + index % columns * batch.col_stride] =
        Element<E>::make(NAN, NAN);
}
