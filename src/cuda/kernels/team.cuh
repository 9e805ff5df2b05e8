// How threads share a batch of small matrices. The includer defines N and LANES.
//
// A group of LANES threads works on one member, and lane g holds its rows g, g + LANES, and so on.
// A team moves data together: it is one warp of several groups, or a block that is one wide group.
// Lanes that a warp has left over tag along with its last group, and hold no rows.
#pragma once

#include "cuda/kernels/prelude.cuh"

constexpr int ROWS = (N + LANES - 1) / LANES;
constexpr bool WIDE_GROUP = LANES > WARP;
constexpr int TEAM = WIDE_GROUP ? LANES : WARP;
constexpr int MEMBERS = TEAM / LANES;

constexpr bool SPARE_LANES = MEMBERS * LANES < TEAM;

LM_INLINE int team_thread() { return threadIdx.x % unsigned(TEAM); }
LM_INLINE int team_member() {
  int member = unsigned(team_thread()) / LANES;
  return SPARE_LANES ? min(member, MEMBERS - 1) : member;
}
LM_INLINE int group_lane() {
  return SPARE_LANES ? team_thread() - team_member() * LANES : threadIdx.x % unsigned(LANES);
}
LM_INLINE int held_row(int slot) { return slot * LANES + group_lane(); }
// The last slot of some lanes is padding.
LM_INLINE bool holds_row(int slot) {
  return (!SPARE_LANES || group_lane() < LANES) && ((slot + 1) * LANES <= N || held_row(slot) < N);
}

// The value in lane `lane` of this group, which is within a warp.
template <class T> LM_INLINE T from_group_lane(T value, int lane) {
  if constexpr (SPARE_LANES)
    return from_lane(value, team_member() * LANES + lane);
  else
    return from_lane<LANES>(value, lane);
}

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

// The largest value in each group of a warp, or in the whole warp. The time goes to waiting, so a
// round takes up to three shuffles at once. Before it, each lane knows the largest of SEEN lanes.
template <int WIDTH, int SEEN = 1> LM_INLINE int lanes_max(int value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (WIDTH == WARP) return __reduce_max_sync(ALL_LANES, value);
  if constexpr (WIDTH == WARP / 2) {
    constexpr int LEAST = -0x7fffffff - 1;
    bool upper = threadIdx.x & WIDTH;
    int of_lower = __reduce_max_sync(ALL_LANES, upper ? LEAST : value);
    int of_upper = __reduce_max_sync(ALL_LANES, upper ? value : LEAST);
    return upper ? of_upper : of_lower;
  }
#endif
  if constexpr (SEEN >= WIDTH) {
    return value;
  } else {
    int largest = value;
#pragma unroll
    for (int offset = SEEN; offset < (4 * SEEN < WIDTH ? 4 * SEEN : WIDTH); offset += SEEN)
      largest = max(largest, SPARE_LANES
                                 ? from_group_lane(value, (group_lane() + offset) % unsigned(WIDTH))
                                 : from_partner(value, offset));
    return lanes_max<WIDTH, 4 * SEEN>(largest);
  }
}

// One predicated store to base + OFFSET in shared memory. Left to itself, the compiler would branch
// around it.
template <int OFFSET, class T, int COUNT>
LM_INLINE void store_shared_if(bool condition, T *base, Pack<T, COUNT> value) {
  static_assert(sizeof value == 16);
  using Real = typename Element<T>::Real;
  unsigned address = __cvta_generic_to_shared(base);
  Real parts[16 / sizeof(Real)];
  memcpy(parts, &value, sizeof value);
  if constexpr (sizeof(Real) == 8)
    asm volatile(
        "{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.v2.f64 [%1+%2], {%3, %4};}" ::"r"(
            unsigned(condition)),
        "r"(address), "n"(OFFSET * sizeof(T)), "d"(parts[0]), "d"(parts[1])
        : "memory");
  else
    asm volatile(
        "{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.v4.f32 [%1+%2], {%3, %4, %5, %6};}" ::
            "r"(unsigned(condition)),
        "r"(address), "n"(OFFSET * sizeof(T)), "f"(parts[0]), "f"(parts[1]), "f"(parts[2]),
        "f"(parts[3])
        : "memory");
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
      return [=](int j) { return from_group_lane(value_at(j), source); };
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
