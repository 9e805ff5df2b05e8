// A tape at the entries of the pattern WALKED.
//
// A block owns a run of entries, whatever lines they are in. A thread owns UNROLL packs of WIDTH
// neighbours, THREADS packs apart, and loads them all before it computes. Past the end it reads the
// last entry again, and writes nothing.
//
// The generated source also defines NEEDS_LINES, NEEDS_INDICES, and the bit mask CROSSED of the
// patterns whose lines run across the walked ones.
#include "cuda/kernels/sparse_broadcast.cuh"

constexpr unsigned BLOCK_ENTRIES = THREADS * UNROLL * WIDTH;
constexpr int STAGED_STARTS = 512; // more would take the cache that loads in flight need

#define IS_WALKED(access, pattern) (access == LM_ACCESS_VALUES && pattern == WALKED)

LM_INLINE unsigned first_of_pack(int u) {
  return blockIdx.x * BLOCK_ENTRIES + (u * THREADS + threadIdx.x) * WIDTH;
}

template <class T>
LM_INLINE void read_packs(const T *entries, unsigned count, Pack<T, WIDTH> (&packs)[UNROLL]) {
  if ((blockIdx.x + 1) * BLOCK_ENTRIES <= count) {
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
      packs[u] = load_pack((const Pack<T, WIDTH> *)(entries + first_of_pack(u)));
    return;
  }
#pragma unroll
  for (int i = 0; i < UNROLL * WIDTH; i++)
    packs[i / WIDTH].at[i % WIDTH] = entries[min(first_of_pack(i / WIDTH) + i % WIDTH, count - 1)];
}

template <class T, int ACCESS>
LM_INLINE void write_pack(const lm_entry_operand &operand, unsigned first, unsigned count,
                          const Pack<int, WIDTH> &lines, const Pack<int, WIDTH> &indices,
                          const T (&results)[WIDTH]) {
  if constexpr (ACCESS == LM_ACCESS_VALUES) {
    if (first + WIDTH <= count) {
      Pack<T, WIDTH> pack;
#pragma unroll
      for (int i = 0; i < WIDTH; i++) pack.at[i] = results[i];
      *(Pack<T, WIDTH> *)((T *)operand.data + first) = pack;
      return;
    }
  }
#pragma unroll
  for (int i = 0; i < WIDTH; i++) {
    T *element = ACCESS == LM_ACCESS_VALUES
                     ? (T *)operand.data + first + i
                     : dense_element<T, ACCESS>(operand, lines.at[i], indices.at[i]);
    if (first + i < count) *element = results[i];
  }
}

// The first and the last of a few lines, of which one has the entry. A whole warp calls it, and
// tries a line for each lane at a time.
LM_INLINE int2 lines_around(const int *starts, unsigned lines, int entry) {
  unsigned line = 0, lane = threadIdx.x % WARP;
  while (lines > 2 * WARP) {
    unsigned step = (lines + WARP - 1) / WARP;
    bool reached = lane * step < lines && starts[line + lane * step] <= entry;
    unsigned passed = (__popc(__ballot_sync(ALL_LANES, reached)) - 1) * step;
    line += passed;
    lines = min(step, lines - passed);
  }
  return make_int2(line, line + lines - 1);
}

// Fills in a pack's lines after the first. A pack seldom meets more than two, which need no branch.
LM_INLINE void follow_lines(const int *starts, int last, unsigned first, unsigned count,
                            Pack<int, WIDTH> &lines) {
  auto entry = [=](int i) { return (int)min(first + i, count - 1); };
  int line = lines.at[0], end = starts[line + 1], next_end = starts[line + 1 + (line < last)];
#pragma unroll
  for (int i = 1; i < WIDTH; i++) lines.at[i] = line + (entry(i) >= end);
  if (entry(WIDTH - 1) < next_end) return;
#pragma unroll
  for (int i = 1; i < WIDTH; i++)
    lines.at[i] = lm_line_after(starts, lines.at[i - 1], last, entry(i));
}

// `starts` are those of the lines from `first` to `first + last`, and of the one after.
LM_INLINE void search_lines(const int *starts, int first, int last, unsigned count,
                            Pack<int, WIDTH> (&lines)[UNROLL]) {
  for (int left = last + 1; left > 1; left -= left >> 1) {
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
      if (starts[lines[u].at[0] + (left >> 1)] <= first_of_pack(u)) lines[u].at[0] += left >> 1;
  }
#pragma unroll
  for (int u = 0; u < UNROLL; u++) {
    follow_lines(starts, last, first_of_pack(u), count, lines[u]);
#pragma unroll
    for (int i = 0; i < WIDTH; i++) lines[u].at[i] += first;
  }
}

LM_INLINE void prefetch_line(const Arguments &arguments, int line) {
#define PREFETCH(k, T, access, pattern)                                                            \
  if constexpr (access == LM_ACCESS_BY_LINE)                                                       \
    asm volatile("prefetch.global.L1 [%0];" ::"l"(                                                 \
        __cvta_generic_to_global(dense_element<T, access>(arguments.operands[k], line, 0))));
  INPUTS(PREFETCH)
}

// Loads that wait for one another take the time. So the first two warps only bracket the block's
// lines, and the block then asks at once for its values, its lines' starts and the dense elements
// on those lines.
LM_INLINE int2 bracket_lines(const int *starts, int line_count, unsigned count) {
  __shared__ int ends[2];
  unsigned warp = threadIdx.x / WARP;
  if (warp < 2) {
    unsigned entry = min(blockIdx.x * BLOCK_ENTRIES + warp * (BLOCK_ENTRIES - 1), count - 1);
    int2 around = lines_around(starts, line_count, entry);
    if (threadIdx.x % WARP == 0) ends[warp] = warp == 0 ? around.x : around.y;
  }
  __syncthreads();
  return make_int2(ends[0], ends[1]);
}

// `lines` are zero at first.
LM_INLINE void find_lines(const Arguments &arguments, int2 bracket, unsigned count,
                          Pack<int, WIDTH> (&lines)[UNROLL]) {
  __shared__ int staged[STAGED_STARTS];
  const int *starts = arguments.patterns[WALKED].starts;
  int first = bracket.x, last = bracket.y - first;
  if (last + 2 > STAGED_STARTS) return search_lines(starts + first, first, last, count, lines);
#pragma unroll 1
  for (int i = threadIdx.x; i < last + 2; i += THREADS) {
    prefetch_line(arguments, first + min(i, last));
    staged[i] = starts[first + i];
  }
  __syncthreads();
  search_lines(staged, first, last, count, lines);
}

LM_INLINE Place place_at(const Arguments &arguments, int line, int index) {
  Place place = {line, index};
#pragma unroll
  for (int p = 0; p < PATTERNS; p++) {
    bool crossed = CROSSED >> p & 1;
    if (p != WALKED) // whose values are read by packs, so any entry that exists will do
      place.entries[p] =
          lm_find_entry(&arguments.patterns[p], crossed ? index : line, crossed ? line : index);
  }
  return place;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    sparse_map(const __grid_constant__ Arguments arguments) {
#define DECLARE(k, T, access, pattern) Pack<T, WIDTH> x##k[UNROLL];
#define LOAD(k, T, access, pattern)                                                                \
  if constexpr (IS_WALKED(access, pattern))                                                        \
    read_packs((const T *)arguments.operands[k].data, count, x##k);
#define GATHER(k, T, access, pattern)                                                              \
  if constexpr (!IS_WALKED(access, pattern))                                                       \
    x##k[u].at[i] = input_at<T, access, pattern>(arguments.operands[k], place);
#define DECLARE_RESULTS(k, T, access, pattern) T x##k[WIDTH];
#define PASS(k, T, access, pattern) , x##k[u].at[i]
#define PASS_RESULT(k, T, access, pattern) , x##k[i]
#define STORE(k, T, access, pattern)                                                               \
  write_pack<T, access>(arguments.operands[k], first_of_pack(u), count, lines[u], indices[u], x##k);
  const lm_sparse_head &head = arguments.head;
  const lm_pattern_lines &walked = arguments.patterns[WALKED];
  unsigned count = head.entries >= 0 ? head.entries : walked.starts[head.lines];
  if (blockIdx.x * BLOCK_ENTRIES >= count) return;

  Pack<int, WIDTH> lines[UNROLL] = {}, indices[UNROLL] = {};
  INPUTS(DECLARE)
  int2 bracket;
  if constexpr (NEEDS_LINES) bracket = bracket_lines(walked.starts, head.lines, count);
  INPUTS(LOAD)
  if constexpr (NEEDS_INDICES) read_packs(walked.indices, count, indices);
  if constexpr (NEEDS_LINES) find_lines(arguments, bracket, count, lines);
#pragma unroll
  for (int u = 0; u < UNROLL; u++) {
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
      Place place = place_at(arguments, lines[u].at[i], indices[u].at[i]);
      INPUTS(GATHER)
    }
  }
#pragma unroll
  for (int u = 0; u < UNROLL; u++) {
    OUTPUTS(DECLARE_RESULTS)
#pragma unroll
    for (int i = 0; i < WIDTH; i++) evaluate(arguments.numbers INPUTS(PASS) OUTPUTS(PASS_RESULT));
    OUTPUTS(STORE)
  }
}
