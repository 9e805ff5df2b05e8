// Who holds what in lu_single.cu, and how a warp's packed members get in and out.
//
// Unlike in team.cuh, the lanes of a group lie MEMBERS apart. Neighbouring lanes then read the same
// place of different members, so one pad after each member keeps them in different banks.
#pragma once

#include "cuda/kernels/lu_verdict.cuh"
#include "cuda/kernels/tile_end.cuh"

constexpr int PIECE = 16 / sizeof(T);
using Piece = Pack<T, PIECE>;

LM_INLINE int own_member() { return unsigned(team_thread()) % MEMBERS; }
LM_INLINE int own_lane() { return unsigned(team_thread()) / MEMBERS; }
LM_INLINE int own_row(int slot) { return slot * LANES + own_lane(); }
LM_INLINE bool owns_row(int slot) { return (slot + 1) * LANES <= N || own_row(slot) < N; }

LM_INLINE int place_in_matrix(int row, int column) {
  return BY_COLUMNS ? column * N + row : row * N + column;
}

LM_INLINE T of_lane(T value, int lane) {
  return LANES == 1 ? value : from_lane(value, lane * MEMBERS + own_member());
}

// A warp's members in shared memory, each as it lies in global memory, and then PAD.
template <int COLUMNS, int PAD> struct Members : Tile<T, COLUMNS, true, 0, PAD, PIECE, 1> {
  __device__ __forceinline__ T *own() const {
    return this->elements + own_member() * this->MEMBER_STEP;
  }

  // For one thread. The copy engine reports to the barrier at that address in shared memory.
  __device__ __forceinline__ void start_bulk_load(T *global, unsigned barrier) const {
    constexpr int COPIES = PAD ? MEMBERS : 1, BYTES = MEMBERS / COPIES * N * COLUMNS * sizeof(T);
#pragma unroll
    for (int copy = 0; copy < COPIES; copy++) {
      unsigned target = __cvta_generic_to_shared(this->elements + copy * this->MEMBER_STEP);
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                   "[%0], [%1], %2, [%3];" ::"r"(target),
                   "l"(global + copy * this->SIZE), "n"(BYTES), "r"(barrier)
                   : "memory");
    }
  }

  __device__ __forceinline__ void prefetch(const T *global) const {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global),
                 "n"(int(MEMBERS * N * COLUMNS * sizeof(T))));
  }
};

using Vectors = Members<1, 0>;

// True in one lane. For any other test, the compiler puts a loop around each bulk copy.
LM_INLINE bool is_elected() {
  unsigned elected;
  asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p;}" : "=r"(elected));
  return elected;
}

LM_INLINE void await_barrier(unsigned barrier) {
  for (unsigned done = 0; !__all_sync(ALL_LANES, done);)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                 "selp.u32 %0, 1, 0, p;}"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
}

// A warp's matrices and right-hand sides. The whole warp makes each call.
struct Inputs {
  // How far ahead the cache is asked to fetch: 6 MB, a small part of an H200's.
  static constexpr int AHEAD = (6 << 20) / (MEMBERS * N * N * sizeof(T)) * MEMBERS;
  const lm_lu_operands &on;
  int64_t first; // member
  Members<N, A_PAD> a;
  Vectors b;
  unsigned barrier;

  __device__ __forceinline__ Inputs(const lm_lu_operands &on, int64_t first, char *shared)
      : on(on),
        first(first), a{{reinterpret_cast<T *>(shared)}}, b{{reinterpret_cast<T *>(shared + B_AT)}},
        barrier(__cvta_generic_to_shared(shared + BARRIER_AT)) {}

  __device__ __forceinline__ int count() const {
    return int(lm_min(MEMBERS, on.shape.count - first));
  }
  __device__ __forceinline__ T *global_a() const {
    return reinterpret_cast<T *>(on.a.data) + first * (N * N);
  }
  __device__ __forceinline__ T *global_b() const {
    return reinterpret_cast<T *>(on.b.data) + first * N;
  }

  __device__ __forceinline__ void load_by_elements() const {
    __syncwarp();
    start_end_load(a, global_a(), count());
    start_end_load(b, global_b(), count());
    finish_loads();
  }

  __device__ __forceinline__ void load_in_bulk() const {
    if (team_thread() == 0)
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    if (is_elected()) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                   "n"(int(MEMBERS * N * (N + 1) * sizeof(T)))
                   : "memory");
      a.start_bulk_load(global_a(), barrier);
      b.start_bulk_load(global_b(), barrier);
    }
    if (first + AHEAD + MEMBERS <= on.shape.count && is_elected()) {
      a.prefetch(global_a() + AHEAD * (N * N));
      b.prefetch(global_b() + AHEAD * N);
    }
    await_barrier(barrier);
  }

  __device__ __forceinline__ void load() const {
    if (first + MEMBERS > on.shape.count) {
      load_by_elements();
    } else if constexpr (BULK) {
      load_in_bulk();
    } else {
      a.start_packed_load(global_a());
      b.start_packed_load(global_b());
      finish_loads();
    }
  }
};
