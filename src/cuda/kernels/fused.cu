// A fused command, as core/commands/fused.h describes it.
//
// Every thread computes the head for itself. In the body it owns a pack of WIDTH places at each
// step, and holds the vectors' elements in registers. A block merges its threads' partial results
// and leaves them in the workspace. The first warp of the last block to arrive merges those in a
// fixed order, and one of its threads runs the tail. No block reads a scalar after that. If the
// tail does not depend on the body (no GATHERS), block 0 runs it meanwhile and takes no places.
//
// The generated source defines LM_PART_TYPE, a function for each tape, the constants of
// cuda/fused_plan.h, ENDS_ROUND, and:
//   SCALARS(X)     X(variable, type, is loaded, is stored)
//   VECTORS(X)     the same, and whether its packs are aligned neighbours
//   REDUCTIONS(X)  X(part, reduction, is complex, the output's variable, its type's number)
//   PRODUCT(X)     X(the output's variable, its type), if there is one
//   HEAD BODY TAIL the parts' statements, on the scalars `s` and element `i` of the packs `e`
#include "core/reduce_rules.h"
#include "cuda/kernels/fused_product.cuh"
#if ENDS_ROUND
#include "cuda/kernels/loop_test.cuh"
#endif

constexpr int WARPS = THREADS / WARP;

struct Arguments {
  lm_fused_head head;
  struct {
    char *data;
    int64_t stride;
  } views[VARIABLES];
  uint64_t numbers[NUMBER_WORDS + 1];
};

template <class To, class From> LM_INLINE To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

// Hides where a result came from, or the compiler would contract one part's product with the next
// part's sum, and leave out a rounding that the separate commands make.
template <class T, class Result>
LM_INLINE void assign(const Arguments &a, T &variable, Result value) {
  if constexpr (sizeof(T) >= sizeof(unsigned))
    value = shuffle_words(value, [&](unsigned word) { return word ^ (unsigned)a.head.zero; });
  variable = bits_as<T>(value);
}

// --- Scalars ---

struct Scalars {
#define X(k, T, loaded, stored) T v##k;
  SCALARS(X)
#undef X
};

LM_INLINE Scalars load_scalars(const Arguments &a) {
  Scalars s;
#define X(k, T, loaded, stored)                                                                    \
  if constexpr (loaded) s.v##k = *(const T *)a.views[k].data;
  SCALARS(X)
#undef X
  return s;
}

// --- Reductions ---

template <lm_reduction REDUCTION, bool IS_COMPLEX> struct Total {
  static constexpr int PARTS = lm_reduction_parts(REDUCTION, IS_COMPLEX);
  static constexpr bool HAS_PLACE = lm_reduction_has_place(REDUCTION);
  lm_part parts[PARTS];
  int place[HAS_PLACE ? 2 : 1];

  LM_INLINE lm_rule rule() { return {REDUCTION, IS_COMPLEX}; }

  __device__ __forceinline__ lm_partial get() const {
    lm_partial partial = {};
#pragma unroll
    for (int i = 0; i < PARTS; i++) partial.parts[i] = parts[i];
    if constexpr (HAS_PLACE) memcpy(&partial.place, place, sizeof place);
    return partial;
  }

  __device__ __forceinline__ void set(lm_partial partial) {
#pragma unroll
    for (int i = 0; i < PARTS; i++) parts[i] = partial.parts[i];
    if constexpr (HAS_PLACE) memcpy(place, &partial.place, sizeof place);
  }

  __device__ __forceinline__ void merge(lm_partial other) { set(lm_merge(rule(), get(), other)); }

  template <class X, class Y>
  __device__ __forceinline__ void add(int64_t at, lm_dtype x_dtype, X x, lm_dtype y_dtype, Y y) {
    merge(
        lm_term(rule(), lm_element_load(x_dtype, &x, 0), lm_element_load(y_dtype, &y, 0), at, {}));
  }

  // Takes in the lane whose number differs in `bit`.
  __device__ __forceinline__ void merge_partner(int bit) {
    lm_partial other = get();
#pragma unroll
    for (int i = 0; i < PARTS; i++) other.parts[i] = from_partner(other.parts[i], bit);
    if constexpr (HAS_PLACE) other.place = from_partner(other.place, bit);
    merge(other);
  }

  // In memory, each number has an array of `count` words, so that a warp's accesses lie together.
  static constexpr int WORDS = PARTS + HAS_PLACE;

  __device__ __forceinline__ void store(int64_t *words, unsigned count) const {
#pragma unroll
    for (int i = 0; i < PARTS; i++) *(lm_part *)(words + i * count) = parts[i];
    if constexpr (HAS_PLACE) words[PARTS * count] = get().place;
  }

  __device__ __forceinline__ void load(const int64_t *words, unsigned count) {
    lm_partial partial = {};
#pragma unroll
    for (int i = 0; i < PARTS; i++) partial.parts[i] = *(const lm_part *)(words + i * count);
    if constexpr (HAS_PLACE) partial.place = words[PARTS * count];
    set(partial);
  }
};

struct Totals {
#define X(p, reduction, is_complex, k, dtype) Total<lm_reduction(reduction), is_complex> r##p;
  REDUCTIONS(X)
#undef X

  __device__ __forceinline__ Totals() {
#define X(p, ...) r##p.set(lm_start(r##p.rule()));
    REDUCTIONS(X)
#undef X
  }

  __device__ __forceinline__ void merge(const Totals &other) {
#define X(p, ...) r##p.merge(other.r##p.get());
    REDUCTIONS(X)
#undef X
  }

  // Merges each group of LANES neighbours, a power of two. The whole warp calls it.
  template <int LANES> __device__ __forceinline__ void merge_lanes() {
#pragma unroll
    for (int bit = 1; bit < LANES; bit *= 2) {
#define X(p, ...) r##p.merge_partner(bit);
      REDUCTIONS(X)
#undef X
    }
  }

  __device__ __forceinline__ void store(int64_t *words, unsigned count) const {
#define X(p, ...) r##p.store(words, count), words += r##p.WORDS * count;
    REDUCTIONS(X)
#undef X
  }

  __device__ __forceinline__ void load(const int64_t *words, unsigned count) {
#define X(p, ...) r##p.load(words, count), words += r##p.WORDS * count;
    REDUCTIONS(X)
#undef X
  }
};

// Leaves the block's totals in its first thread. The whole block calls it.
LM_INLINE void merge_warps(Totals &totals) {
  __shared__ int64_t words[TOTAL_WORDS * WARPS + 1];
  totals.merge_lanes<WARP>();
  if (threadIdx.x % WARP == 0) totals.store(words + threadIdx.x / WARP, WARPS);
  __syncthreads();
  if (threadIdx.x >= WARP) return;
  totals.load(words + threadIdx.x % WARPS, WARPS);
  totals.merge_lanes<WARPS>();
}

// Publishes the block's totals, and tells whether it was the last. Its first warp calls it.
LM_INLINE bool arrive(const Arguments &a, const Totals &totals) {
  unsigned earlier = 0;
  if (threadIdx.x == 0) {
    totals.store((int64_t *)a.head.partials + blockIdx.x, gridDim.x);
    // The count wraps to zero at the last arrival, ready for the next launch.
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(a.head.arrivals), "r"(gridDim.x - 1)
                 : "memory");
  }
  __syncwarp();
  return from_lane(earlier, 0) == gridDim.x - 1;
}

LM_INLINE Totals merge_blocks(const Arguments &a) {
  constexpr int SHARES = TOTAL_WORDS <= 1 ? 16 : TOTAL_WORDS <= 3 ? 6 : 2; // loaded at once
  Totals totals;
#pragma unroll 1
  for (unsigned first = threadIdx.x; first < gridDim.x; first += SHARES * WARP) {
    Totals shares[SHARES];
#pragma unroll
    for (int k = 0; k < SHARES; k++)
      if (first + k * WARP < gridDim.x)
        shares[k].load((const int64_t *)a.head.partials + first + k * WARP, gridDim.x);
#pragma unroll
    for (int k = 1; k < SHARES; k++) shares[0].merge(shares[k]);
    totals.merge(shares[0]);
  }
  totals.merge_lanes<WARP>();
  return totals;
}

// --- The body ---

template <int COUNT> struct Elements {
#define X(k, T, loaded, stored, packed) Pack<T, COUNT> v##k;
  VECTORS(X)
#undef X
};

template <bool PACKED, class T, int COUNT>
LM_INLINE void load(const Arguments &a, int variable, int64_t place, Pack<T, COUNT> &pack) {
  const T *data = (const T *)a.views[variable].data;
  if constexpr (PACKED) {
    pack = load_pack((const Pack<T, COUNT> *)(data + place));
  } else {
#pragma unroll
    for (int i = 0; i < COUNT; i++) pack.at[i] = data[(place + i) * a.views[variable].stride];
  }
}

template <bool PACKED, class T, int COUNT>
LM_INLINE void store(const Arguments &a, int variable, int64_t place, const Pack<T, COUNT> &pack) {
  T *data = (T *)a.views[variable].data;
  if constexpr (PACKED) {
    *(Pack<T, COUNT> *)(data + place) = pack;
  } else {
#pragma unroll
    for (int i = 0; i < COUNT; i++) data[(place + i) * a.views[variable].stride] = pack.at[i];
  }
}

template <int COUNT> LM_INLINE Elements<COUNT> load_elements(const Arguments &a, int64_t place) {
  Elements<COUNT> e;
#define X(k, T, loaded, stored, packed)                                                            \
  if constexpr (loaded) load<packed>(a, k, place, e.v##k);
  VECTORS(X)
#undef X
  return e;
}

template <int COUNT>
LM_INLINE void run_places(const Arguments &a, const Scalars &s, int64_t place, Elements<COUNT> e,
                          Totals &totals) {
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    BODY
  }
#define X(k, T, loaded, stored, packed)                                                            \
  if constexpr (stored) store<packed>(a, k, place, e.v##k);
  VECTORS(X)
#undef X
}

LM_INLINE void run_body(const Arguments &a, int64_t block, int64_t blocks, Totals &totals) {
  int64_t thread = block * THREADS + threadIdx.x, threads = blocks * THREADS;
  int64_t packs = a.head.count / WIDTH;
  Scalars s = load_scalars(a);
#ifdef PRODUCT
#define X(k, T) sum_loose_cells<T>(a.head, blocks * WARPS);
  PRODUCT(X)
#undef X
  HEAD
  // A warp's lanes stay together.
#pragma unroll 1
      for (int64_t row = thread; row - threadIdx.x % WARP < packs; row += threads) {
    Elements<1> e = load_elements<1>(a, lm_min(row, packs - 1));
#define X(k, T) assign(a, e.v##k.at[0], row_times_vector<T>(a.head, row));
    PRODUCT(X)
#undef X
    if (row < packs) run_places(a, s, row, e, totals);
  }
#else
  // The first elements are on their way while the head waits for its scalars.
  Elements<WIDTH> e;
  if (thread < packs) e = load_elements<WIDTH>(a, thread * WIDTH);
  HEAD
#pragma unroll 1
      for (int64_t pack = thread; pack < packs; pack += threads) {
    run_places(a, s, pack * WIDTH, e, totals);
    if (pack + threads < packs) e = load_elements<WIDTH>(a, (pack + threads) * WIDTH);
  }
  int64_t left = packs * WIDTH + (threads - 1 - thread);
  if (WIDTH > 1 && left < a.head.count) run_places(a, s, left, load_elements<1>(a, left), totals);
#endif
}

// --- The tail ---

LM_INLINE void run_tail(const Arguments &a, Scalars s, const Totals &totals) {
  HEAD
#define X(p, reduction, is_complex, k, dtype)                                                      \
  lm_finish(totals.r##p.rule(), totals.r##p.get(), a.head.count, lm_dtype(dtype), &s.v##k, 0);     \
  assign(a, s.v##k, s.v##k);
      REDUCTIONS(X)
#undef X
          TAIL
#define X(k, T, loaded, stored)                                                                    \
  if constexpr (stored) *(T *)a.views[k].data = s.v##k;
              SCALARS(X)
#undef X
#if ENDS_ROUND
                  lm_end_round(a.head.test);
#endif
}

// The launch may overlap the kernel before it. Until that has ended, memory may only be asked into
// the cache, which on an H200 takes a sixth off a coordinate of lasso together with the overlap.
LM_INLINE void await_earlier_kernel(const Arguments &a) {
#if __CUDA_ARCH__ >= 900
  int64_t place = (((int64_t)blockIdx.x - !GATHERS) * THREADS + threadIdx.x) * WIDTH;
  if (place >= 0 && place < a.head.count) {
#define X(k, T, loaded, stored, packed)                                                            \
  if constexpr (loaded && packed && !stored)                                                       \
    asm volatile("prefetch.global.L2 [%0];" ::"l"((const T *)a.views[k].data + place));
    VECTORS(X)
#undef X
  }
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    fused(const __grid_constant__ Arguments a) {
  await_earlier_kernel(a);
  Totals totals;
  if constexpr (!GATHERS) {
    if (blockIdx.x > 0) run_body(a, blockIdx.x - 1, gridDim.x - 1, totals);
    if (blockIdx.x == 0 && threadIdx.x == 0) run_tail(a, load_scalars(a), totals);
  } else {
    run_body(a, blockIdx.x, gridDim.x, totals);
    merge_warps(totals);
    if (threadIdx.x >= WARP) return;
    Scalars s = load_scalars(a);
    if (gridDim.x > 1) {
      if (!arrive(a, totals)) return;
      totals = merge_blocks(a);
    }
    if (threadIdx.x == 0) run_tail(a, s, totals);
  }
}
