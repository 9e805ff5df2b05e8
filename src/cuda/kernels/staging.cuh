// Copies runs of global memory to shared memory, all in flight at once where the card can: by the
// bulk copy engine from sm_90, by asynchronous copies of elements from sm_80, else through
// registers. The generated source defines THREADS.
#pragma once

#include "cuda/kernels/prelude.cuh"

constexpr int CHUNK = 16; // the unit and the alignment of bulk copies, in bytes

LM_INLINE unsigned shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

template <class T> LM_INLINE void start_copy(T *target, const T *source) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) >= 4)
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(target)),
                 "l"(__cvta_generic_to_global(source)), "n"(sizeof(T))
                 : "memory");
  else
#endif
    *target = *source;
}

#if __CUDA_ARCH__ >= 900

__shared__ uint64_t arrival; // the barrier that counts the bytes of bulk copies

// Whether this thread takes part in the copies of runs. All call it once, before any of them.
LM_INLINE bool join_copies() {
  if (threadIdx.x > 0) return false;
  asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
               "fence.proxy.async.shared::cta;" ::"r"(shared_address(&arrival))
               : "memory");
  return true;
}

// Both ends lie alike within a chunk. It copies from the start of that chunk, but not past the run.
template <class T> LM_INLINE void start_copies(T *target, const T *source, int count) {
  if (count == 0) return;
  int lead = (uint64_t)source % CHUNK, bytes = lead + count * (int)sizeof(T);
  int whole = bytes / CHUNK * CHUNK;
  unsigned to = shared_address(target) - lead;
  uint64_t from = __cvta_generic_to_global(source) - lead;
  if (whole > 0)
    asm volatile("mbarrier.expect_tx.shared.b64 [%3], %2;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(whole), "r"(shared_address(&arrival))
                 : "memory");
    // The rest goes by words, also from the start of its chunk, and then by elements.
#pragma unroll
  for (int at = 0; at < CHUNK - 4; at += 4)
    asm volatile("{.reg .pred fits; setp.le.s32 fits, %2, %3;\n"
                 "@fits cp.async.ca.shared.global [%0], [%1], 4;}" ::"r"(to + whole + at),
                 "l"(from + whole + at), "r"(at + 4), "r"(bytes - whole)
                 : "memory");
  if constexpr (sizeof(T) < 4)
#pragma unroll 1
    for (int i = max(bytes / 4 * 4 - lead, 0) / (int)sizeof(T); i < count; i++)
      target[i] = source[i];
}

// Brings a run into L2, for a block that starts later.
template <class T> LM_INLINE void prefetch(const T *array, int first, int end) {
  uint64_t from = __cvta_generic_to_global(array + first) / CHUNK * CHUNK;
  int bytes = int(__cvta_generic_to_global(array + end) / CHUNK * CHUNK - from);
  if (bytes > 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
}

#else

LM_INLINE bool join_copies() { return true; }

template <class T> LM_INLINE void start_copies(T *target, const T *source, int count) {
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += THREADS) start_copy(target + i, source + i);
}

template <class T> LM_INLINE void prefetch(const T *, int, int) {}

#endif

// Takes room from `space` for the elements from `first` up to `end`, which is less than two chunks
// more than their size. The pointer that it gives takes the same subscripts as `array`.
template <class T>
LM_INLINE const T *stage(bool copies, char *&space, const T *array, int first, int end) {
  int lead = (uint64_t)(array + first) % CHUNK;
  T *target = (T *)(space + lead);
  if (copies) start_copies(target, array + first, end - first);
  space += (lead + (end - first) * (int)sizeof(T) + CHUNK - 1) & -CHUNK;
  return target - first;
}

// Waits for all copies. It has one barrier.
LM_INLINE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x == 0)
    asm volatile("{.reg .pred done;\n"
                 "mbarrier.arrive.shared.b64 _, [%0];\n"
                 "again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;\n"
                 "@!done bra again;}" ::"r"(shared_address(&arrival))
                 : "memory");
#endif
  __syncthreads();
}
