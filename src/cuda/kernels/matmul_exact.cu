// Batches of small or thin products, M by K times K by N, at the speed of memory.
//
// A block copies a and b of MEMBERS members to shared memory as they lie. Its threads then take
// patches of c in turn: ROWS neighbouring rows, which are stored in one access, in COLUMNS columns
// that lie ACROSS apart, so that neighbouring threads write neighbouring memory.
//
// The includer defines those sizes, DEPTHS, THREADS, PACKED_C, SIZED, and the Factor types A and B.

constexpr unsigned DOWN = M / ROWS, ACROSS = (N + COLUMNS - 1) / COLUMNS, PATCHES = DOWN * ACROSS;

// Adds the products of `count` depths from `first`, which are at most DEPTHS.
LM_INLINE void add_depths(const A &a, const B &b, int member, int row, int column, int first,
                          int count, Sum (&sums)[COLUMNS][ROWS]) {
  Sum left[DEPTHS][ROWS], right[DEPTHS][1];
  a.read(member, row, first, left);
#pragma unroll
  for (int j = 0; j < COLUMNS; j++) {
    int own = column + j * ACROSS;
    b.read(member, N % COLUMNS == 0 ? own : min(own, N - 1), first, right);
#pragma unroll
    for (int depth = 0; depth < DEPTHS; depth++)
#pragma unroll
      for (int i = 0; i < ROWS; i++)
        if (depth < count) sums[j][i] = add_product(sums[j][i], left[depth][i], right[depth][0]);
  }
}

LM_INLINE void multiply(const A &a, const B &b, int member, int row, int column,
                        Sum (&sums)[COLUMNS][ROWS]) {
#pragma unroll(K *ROWS *COLUMNS <= 256 ? K / DEPTHS : DEPTHS >= 4 ? 2 : 4)
  for (int first = 0; first < K; first += DEPTHS)
    add_depths(a, b, member, row, column, first, DEPTHS, sums);
}

// Shared memory may hold anything beyond a member's size, and that reaches only sums beyond it.
LM_INLINE void multiply_leading(const A &a, const B &b, int member, int row, int column, int size,
                                Sum (&sums)[COLUMNS][ROWS]) {
  if (row >= size || column >= size) return;
  int first = 0, end = min(size, K);
#pragma unroll 1
  for (; first + DEPTHS <= end; first += DEPTHS)
    add_depths(a, b, member, row, column, first, DEPTHS, sums);
  if (DEPTHS > 1 && first < end) add_depths(a, b, member, row, column, first, end - first, sums);
#pragma unroll
  for (int j = 0; j < COLUMNS; j++)
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      if (row + i >= size || column + j * ACROSS >= size) sums[j][i] = Sum{};
}

extern "C" __global__ void __launch_bounds__(THREADS)
    matmul_exact(const __grid_constant__ lm_matmul_operands on) {
  extern __shared__ uint4 staged[];
  const A a = {reinterpret_cast<In *>(staged)};
  const B b = {reinterpret_cast<In *>(staged + (A::BYTES + 15) / 16)};
  int64_t first = int64_t(blockIdx.x) * MEMBERS;
  unsigned members = MEMBERS == 1 ? 1 : lm_min(MEMBERS, on.shape.count - first);
  a.start_staging(on.a, on.shape, first, members, on.a.row_stride, on.a.col_stride);
  b.start_staging(on.b, on.shape, first, members, on.b.col_stride, on.b.row_stride);
  Coefficients coefficients(on.by, on.k);
  finish_staging();

#pragma unroll 1
  for (unsigned patch = threadIdx.x; patch < members * PATCHES; patch += THREADS) {
    int member = patch / PATCHES, row = patch % DOWN * ROWS, column = patch / DOWN % ACROSS;
    Sum sums[COLUMNS][ROWS] = {};
    if constexpr (SIZED) {
      int size = on.c.sizes[first + member];
      if (size < 0) continue;
      multiply_leading(a, b, member, row, column, size, sums);
    } else {
      multiply(a, b, member, row, column, sums);
    }
    Out *c = PACKED_C ? reinterpret_cast<Out *>(on.c.data) + (first + member) * (M * N)
                      : member_of<Out>(on.c, on.shape, first + member);
    int64_t leading = PACKED_C ? M : on.c.col_stride;
    c += row + column * leading;
#pragma unroll
    for (int j = 0; j < COLUMNS; j++)
      if (N % COLUMNS == 0 || column + j * ACROSS < N)
        coefficients.store<ROWS>(c + j * ACROSS * leading, sums[j]);
  }
}
