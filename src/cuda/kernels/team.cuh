// How threads share a batch of small matrices. The includer defines N and LANES.
//
// A group of LANES threads works on one member, and lane g holds its rows g, g + LANES, and so on.
// A team moves data together: it is one warp of several groups, or a block that is one wide group.
#pragma once

#include "cuda/kernels/prelude.cuh"

constexpr int ROWS = (N + LANES - 1) / LANES;
constexpr bool WIDE_GROUP = LANES > WARP;
constexpr int TEAM = WIDE_GROUP ? LANES : WARP;
constexpr int MEMBERS = TEAM / LANES;

LM_INLINE int team_thread() { return threadIdx.x % unsigned(TEAM); }
LM_INLINE int group_lane() { return threadIdx.x % unsigned(LANES); }
LM_INLINE int team_member() { return unsigned(team_thread()) / LANES; }
LM_INLINE int held_row(int slot) { return slot * LANES + group_lane(); }
// The last slot of some lanes is padding.
LM_INLINE bool holds_row(int slot) { return (slot + 1) * LANES <= N || held_row(slot) < N; }

LM_INLINE void team_sync() {
  if constexpr (WIDE_GROUP)
    __syncthreads();
  else
    __syncwarp();
}

LM_INLINE bool team_any(bool condition) {
  if constexpr (WIDE_GROUP)
    return __syncthreads_or(condition);
  else
    return __any_sync(ALL_LANES, condition);
}

template <int WIDTH> LM_INLINE int lanes_max(int value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (WIDTH == WARP) return __reduce_max_sync(ALL_LANES, value);
#endif
#pragma unroll
  for (int bit = 1; bit < WIDTH; bit *= 2) value = max(value, from_partner(value, bit));
  return value;
}

// One predicated store to base + OFFSET in shared memory. Left to itself, the compiler would branch
// around it.
template <int OFFSET, class T, int COUNT>
LM_INLINE void store_shared_if(bool condition, T *base, Pack<T, COUNT> value) {
  unsigned address = __cvta_generic_to_shared(base), w[4] = {};
  memcpy(w, &value, sizeof value);
#define LM_STORE(instruction)                                                                      \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared" instruction                     \
               ";}" ::"r"(unsigned(condition)),                                                    \
               "r"(address), "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "n"(OFFSET * sizeof(T))   \
               : "memory")
  if constexpr (sizeof value == 16)
    LM_STORE(".v4.b32 [%1+%6], {%2, %3, %4, %5}");
  else if constexpr (sizeof value == 8)
    LM_STORE(".v2.b32 [%1+%6], {%2, %3}");
  else
    LM_STORE(".b32 [%1+%6], %2");
#undef LM_STORE
}

// Passes values around a group. The whole team makes each call. A wide group goes through shared
// memory, where two buffers take turns so that one barrier a call is enough.
template <class T, int BUFFER_BYTES> struct Exchange {
  static constexpr int PACKED = 16 / sizeof(T);
  char *buffers;
  int turn = 0;

  __device__ __forceinline__ char *next_buffer() { return buffers + (turn ^= BUFFER_BYTES); }

  __device__ __forceinline__ int largest(int value) {
    if constexpr (!WIDE_GROUP) {
      return lanes_max<LANES>(value);
    } else {
      int *of_warps = reinterpret_cast<int *>(next_buffer());
      value = lanes_max<WARP>(value);
      if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = value;
      __syncthreads();
#pragma unroll
      for (int warp = 0; warp < LANES / WARP; warp++) value = max(value, of_warps[warp]);
      return value;
    }
  }

  __device__ __forceinline__ int least(int value) { return ~largest(~value); }

  // Returns a function that gives what value_at(j) gives in lane `source`, for j < COUNT. Call it
  // for j before changing what value_at(j) reads.
  template <int COUNT, class Values>
  __device__ __forceinline__ auto broadcast(int source, Values value_at) {
    if constexpr (!WIDE_GROUP) {
      return [=](int j) { return from_lane<LANES>(value_at(j), source); };
    } else {
      auto *packs = reinterpret_cast<Pack<T, PACKED> *>(next_buffer());
      if (group_lane() == source) {
#pragma unroll
        for (int first = 0; first < COUNT; first += PACKED) {
          Pack<T, PACKED> pack;
#pragma unroll
          for (int j = 0; j < PACKED; j++) pack.at[j] = value_at(min(first + j, COUNT - 1));
          packs[first / PACKED] = pack;
        }
      }
      __syncthreads();
      return [=](int j) { return load_pack(packs + j / PACKED).at[j % PACKED]; };
    }
  }
};
