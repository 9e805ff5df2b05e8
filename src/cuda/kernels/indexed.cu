// The loop of core/commands/indexed.h. A thread owns ROUNDS steps, THREADS apart. It loads all its
// indices, then all its elements, so that those loads are in flight together.
//
// Defined before this file: JOB; Part and PARTS, which make an element; THREADS; ROUNDS.
#include "core/commands/indexed.h"
#include "cuda/kernels/prelude.cuh"

using Item = Pack<Part, PARTS>;

template <class T> LM_INLINE void add_atomically(Pack<T, PARTS> *sum, Pack<T, PARTS> item) {
  if constexpr (JOB == LM_INDEXED_ADD && sizeof(T) >= 4) {
#pragma unroll
    for (int part = 0; part < PARTS; part++) atomicAdd(&sum->at[part], item.at[part]);
  }
}

static __device__ __noinline__ void report(const lm_indexed_operands *on, int64_t step) {
  lm_indexed_report(on, step);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    indexed(const __grid_constant__ lm_indexed_operands on) {
  int64_t first = (int64_t)blockIdx.x * (THREADS * ROUNDS) + threadIdx.x;
  Item *array = reinterpret_cast<Item *>(on.array), *values = reinterpret_cast<Item *>(on.values);
  lm_indexed_offsets at[ROUNDS];
  int64_t places[ROUNDS];
  Item items[ROUNDS] = {};

  // Steps past the end repeat the last one's loads, and do nothing more.
#pragma unroll
  for (int i = 0; i < ROUNDS; i++)
    at[i] = lm_indexed_locate(&on, lm_min(first + i * THREADS, on.count - 1));
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) places[i] = lm_indexed_read(&on, at[i].indices);
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) {
    places[i] = lm_index_place(places[i], on.axis_extent);
    at[i].array += places[i] * on.axis_stride;
    if (JOB == LM_INDEXED_TAKE && places[i] >= 0) items[i] = array[at[i].array];
    if (JOB == LM_INDEXED_ADD) items[i] = values[at[i].values];
  }
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) {
    if (first + i * THREADS >= on.count) return;
    if (JOB == LM_INDEXED_TAKE) values[at[i].values] = items[i];
    if (places[i] >= 0)
      add_atomically(&array[at[i].array], items[i]);
    else
      report(&on, first + i * THREADS);
  }
}
