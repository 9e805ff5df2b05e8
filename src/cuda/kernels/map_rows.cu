// A tape over any strided operands, in the first output's order.
//
// In each of the first `whole_blocks` blocks a thread owns UNROLL packs of WIDTH neighbours along
// axis 0, THREADS packs apart, and loads them all before it computes. No pack crosses the end of
// that axis. The blocks after those take what is left, one element a thread.
#include "cuda/kernels/map.cuh"

struct Head {
  uint64_t count, whole_blocks;
};

template <class T, Access ACCESS>
LM_INLINE Pack<T, WIDTH> read_pack(const Operand &operand, const Place &place) {
  const T *first = operand.element<T>(place);
  if constexpr (ACCESS == PACKED) return *(const Pack<T, WIDTH> *)first;
  Pack<T, WIDTH> pack;
#pragma unroll
  for (int i = 0; i < WIDTH; i++)
    pack.at[i] = first[ACCESS == REPEATED ? 0 : i * (Offset)operand.strides[0]];
  return pack;
}

LM_INLINE void map_packs(const Arguments<Head> &arguments) {
#define DECLARE(k, T, access) Pack<T, WIDTH> x##k[UNROLL];
#define LOAD(k, T, access) x##k[u] = read_pack<T, access>(arguments.operands[k], places[u]);
#define PASS(k, T, access) , x##k[u].at[i]
#define STORE(k, T, access)                                                                        \
  *(Pack<T, WIDTH> *)arguments.operands[k].element<T>(places[u]) = x##k[u];
  INPUTS(DECLARE)
  OUTPUTS(DECLARE)
  Place places[UNROLL];
#pragma unroll
  for (int u = 0; u < UNROLL; u++) {
    places[u] = arguments.place((((Index)blockIdx.x * UNROLL + u) * THREADS + threadIdx.x) * WIDTH);
    INPUTS(LOAD)
  }
#pragma unroll
  for (int u = 0; u < UNROLL; u++) {
#pragma unroll
    for (int i = 0; i < WIDTH; i++) evaluate(arguments.numbers INPUTS(PASS) OUTPUTS(PASS));
    OUTPUTS(STORE)
  }
}

LM_INLINE void map_element(const Arguments<Head> &arguments, Index position) {
#define LOAD_ONE(k, T, access) T x##k = *arguments.operands[k].element<T>(place);
#define DECLARE_ONE(k, T, access) T x##k;
#define PASS_ONE(k, T, access) , x##k
#define STORE_ONE(k, T, access) *arguments.operands[k].element<T>(place) = x##k;
  Place place = arguments.place(position);
  INPUTS(LOAD_ONE)
  OUTPUTS(DECLARE_ONE)
  evaluate(arguments.numbers INPUTS(PASS_ONE) OUTPUTS(PASS_ONE));
  OUTPUTS(STORE_ONE)
}

extern "C" __global__ void __launch_bounds__(THREADS)
    map_rows(const __grid_constant__ Arguments<Head> arguments) {
  Index whole_blocks = arguments.head.whole_blocks;
  if constexpr (WIDTH * UNROLL > 1)
    if (blockIdx.x < whole_blocks) return map_packs(arguments);
  Index position = (whole_blocks * (WIDTH * UNROLL - 1) + blockIdx.x) * THREADS + threadIdx.x;
  if (position < (Index)arguments.head.count) map_element(arguments, position);
}
