// One factor of a block's products in shared memory. The includer defines K, MEMBERS, THREADS and
// SIZED.
#pragma once

#include "cuda/kernels/matmul.cuh"

template <int COUNT> LM_INLINE void start_copy(In *target, const In *source) {
  constexpr int BYTES = COUNT * sizeof(In);
#if __CUDA_ARCH__ >= 800
  unsigned address = __cvta_generic_to_shared(target);
  if constexpr (BYTES == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(source));
  else if constexpr (BYTES >= 4)
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(source),
                 "n"(BYTES));
  else
#endif
    *reinterpret_cast<Pack<In, COUNT> *>(target) =
        load_pack(reinterpret_cast<const Pack<In, COUNT> *>(source));
}

LM_INLINE void finish_staging() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// A member has OUTER places, the rows of a or the columns of b, of K depths each. A line of it runs
// along the depths if BY_DEPTH. The other parameters are the fields of lm_matmul_staging.
template <int OUTER, bool BY_DEPTH, bool PACKED, bool SHARED, bool CONJUGATED, int COPIED,
          int LINE_PAD, int MEMBER_PAD>
struct Factor {
  static constexpr unsigned LINE = BY_DEPTH ? K : OUTER, SIZE = OUTER * K, PITCH = LINE + LINE_PAD;
  static constexpr unsigned MEMBER_STEP = SIZE / LINE * PITCH + MEMBER_PAD;
  static constexpr unsigned HELD = SHARED ? 1 : MEMBERS, BYTES = HELD * MEMBER_STEP * sizeof(In);
  In *elements;

  // The place of the block's element `index`, counted as in a packed batch.
  __device__ __forceinline__ In *place(unsigned index) const {
    return elements + index + index / LINE * LINE_PAD + index / SIZE * MEMBER_PAD;
  }

  // Whether a copy from the block's element `index` on brings only what a size cuts off.
  LM_INLINE bool is_cut_off(const lm_batch &batch, int64_t first, unsigned index) {
    if (!SIZED || SHARED || LINE % COPIED != 0) return false;
    return int(max(index % SIZE / LINE, index % LINE)) >= batch.sizes[first + index / SIZE];
  }

  __device__ __forceinline__ void start_staging(const lm_batch &batch, const lm_batch_shape &shape,
                                                int64_t first, unsigned members,
                                                int64_t outer_stride, int64_t depth_stride) const {
    constexpr unsigned STEP = THREADS * COPIED, ROUNDS = (HELD * SIZE + STEP - 1) / STEP;
    unsigned total = SHARED ? SIZE : members * SIZE;
    if constexpr (PACKED) {
      const In *source = reinterpret_cast<const In *>(batch.data) + (SHARED ? 0 : first * SIZE);
#pragma unroll(ROUNDS <= 8 ? ROUNDS : 4)
      for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned index = round * STEP + threadIdx.x * COPIED;
        if (index + COPIED <= total && !is_cut_off(batch, first, index))
          start_copy<COPIED>(place(index), source + index);
      }
      unsigned left_over = total / COPIED * COPIED + threadIdx.x;
      if (SIZE % COPIED != 0 && left_over < total)
        start_copy<1>(place(left_over), source + left_over);
    } else {
      int64_t line_stride = BY_DEPTH ? outer_stride : depth_stride;
      int64_t step = COPIED > 1 ? 1 : BY_DEPTH ? depth_stride : outer_stride;
#pragma unroll 1
      for (unsigned index = threadIdx.x * COPIED; index < total; index += STEP) {
        if (is_cut_off(batch, first, index)) continue;
        const In *member = member_of<In>(batch, shape, SHARED ? 0 : first + index / SIZE);
        start_copy<COPIED>(place(index),
                           member + index % SIZE / LINE * line_stride + index % LINE * step);
      }
    }
  }

  // DEPTHS by PLACES values of a member, from a place and a depth that are multiples of those.
  template <int DEPTHS, int PLACES>
  __device__ __forceinline__ void read(int member, int outer, int depth,
                                       Sum (&values)[DEPTHS][PLACES]) const {
    constexpr int LINES = BY_DEPTH ? PLACES : DEPTHS, ALONG = BY_DEPTH ? DEPTHS : PLACES;
    const In *start = elements + (SHARED ? 0 : member * MEMBER_STEP) +
                      (BY_DEPTH ? outer * PITCH + depth : depth * PITCH + outer);
#pragma unroll
    for (int line = 0; line < LINES; line++) {
      auto pack = load_pack(reinterpret_cast<const Pack<In, ALONG> *>(start + line * PITCH));
#pragma unroll
      for (int i = 0; i < ALONG; i++) {
        Sum value = widen(pack.at[i]);
        values[BY_DEPTH ? i : line][BY_DEPTH ? line : i] = CONJUGATED ? conj(value) : value;
      }
    }
  }
};
