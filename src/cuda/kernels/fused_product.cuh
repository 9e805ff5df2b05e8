// One element of a sparse matrix times a vector for each thread.
//
// A warp owns a band of 32 rows, whose entries lie together. Its lanes load those side by side, a
// chunk at a time, and leave the products in shared memory, where each lane sums its own row's,
// but for long runs, which the warp sums together.
// Before that, all warps draw tickets for the loose cells (core/commands/sparse_cells.h), and leave
// each one's 32 sums in the workspace. Only a running warp holds a ticket, so an owner may wait.
#pragma once

#include "cuda/kernels/fused_arguments.h"
#include "cuda/kernels/warp_sum.cuh"

static_assert(LM_BAND_ROWS == WARP);

// Unsigned, since a chunk may overhang the highest index.
struct Entries {
  unsigned first, end;
};

// A row past the last is empty.
LM_INLINE Entries entries_of(const lm_fused_head &head, int64_t row) {
  return {(unsigned)head.matrix.starts[lm_min(row, head.count)],
          (unsigned)head.matrix.starts[lm_min(row + 1, head.count)]};
}

// The whole warp sums a run of this many terms. On an H200, 24 was slower.
constexpr unsigned LONG_RUN = 48;

// Of a chunk's terms, which the lanes hold in turn, those from `first` up to `end`.
template <class T, int DEPTH>
LM_INLINE T sum_of_run(const T (&terms)[DEPTH], unsigned first, unsigned end) {
  T sum{};
#pragma unroll
  for (int k = 0; k < DEPTH; k++)
    if (k * WARP + threadIdx.x % WARP - first < end - first) sum = sum + terms[k];
  return sum_of_lanes(sum);
}

// The terms of this lane's row that are among the warp's entries. The whole warp calls it.
template <class T> LM_INLINE T sum_among(const lm_fused_head &head, Entries row, Entries among) {
  // On an H200, 6 entries for each lane were as fast as 8 and faster than 3, at 5 and 27 a row.
  constexpr int DEPTH = sizeof(T) == 16 ? 4 : 6, CHUNK = DEPTH * WARP;
  const T *values = static_cast<const T *>(head.matrix.values);
  const T *x = static_cast<const T *>(head.factor);
  __shared__ T shared[THREADS / WARP][CHUNK];
  T *products = shared[threadIdx.x / WARP];
  unsigned lane = threadIdx.x % WARP;
  unsigned next = max(row.first, among.first), end = min(row.end, among.end);
  T sum{};
#pragma unroll 1
  for (unsigned chunk = among.first; chunk < among.end; chunk += CHUNK) {
    int columns[DEPTH];
    T factors[DEPTH], terms[DEPTH];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
      unsigned entry = min(chunk + k * WARP + lane, among.end - 1);
      columns[k] = head.matrix.indices[entry], factors[k] = values[entry];
    }
#pragma unroll
    for (int k = 0; k < DEPTH; k++) terms[k] = x[columns[k]];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) terms[k] = factors[k] * terms[k];
    unsigned stop = min(end, chunk + CHUNK);
    for (unsigned owners = __ballot_sync(ALL_LANES, next + LONG_RUN <= stop); owners != 0;
         owners &= owners - 1) {
      unsigned owner = __ffs(owners) - 1;
      T run = sum_of_run(terms, from_lane(next - chunk, owner), from_lane(stop - chunk, owner));
      if (lane == owner) sum = sum + run, next = stop;
    }
    if (!__any_sync(ALL_LANES, next < stop)) continue;
#pragma unroll
    for (int k = 0; k < DEPTH; k++) products[k * WARP + lane] = terms[k];
    __syncwarp();
    for (; next + 4 <= stop; next += 4) {
      const T *four = products + (next - chunk);
      sum = sum + ((four[0] + four[1]) + (four[2] + four[3]));
    }
#pragma unroll 1
    for (; next < stop; next++) sum = sum + products[next - chunk];
    __syncwarp();
  }
  return sum;
}

template <class T> LM_INLINE T *lane_sum(const lm_fused_head &head, unsigned cell) {
  return static_cast<T *>(head.cell_sums) + cell * WARP + threadIdx.x % WARP;
}

// Each of the `warps` calls it, and draws one ticket too many; the last of those wraps to zero.
template <class T> LM_INLINE void sum_loose_cells(const lm_fused_head &head, unsigned warps) {
  lm_loose_cells *loose = head.loose;
  unsigned count = loose->count, lane = threadIdx.x % WARP;
  while (count > 0) {
    unsigned ticket = from_lane(lane == 0 ? atomicInc(&loose->tickets, count + warps - 1) : 0, 0);
    if (ticket >= count) return;
    lm_loose_cell drawn = lm_listed_cells(loose)[ticket];
    unsigned first = drawn.cell * LM_CELL_ENTRIES;
    *lane_sum<T>(head, drawn.cell) =
        sum_among<T>(head, entries_of(head, int64_t(drawn.band) * WARP + lane),
                     {first, first + LM_CELL_ENTRIES});
    __threadfence();
    __syncwarp();
    if (lane == 0) atomicAdd(&loose->progress, 1);
  }
}

// The progress rises by one for each cell that is summed, and then for each that is collected.
template <class T> LM_INLINE T collect_cells(const lm_fused_head &head, lm_cell_range cells) {
  lm_loose_cells *loose = head.loose;
  unsigned count = loose->count, own = cells.after - cells.first;
  while (*static_cast<volatile unsigned *>(&loose->progress) < count) __nanosleep(200);
  __threadfence();
  __syncwarp();
  if (threadIdx.x % WARP == 0 && atomicAdd(&loose->progress, own) + own == 2 * count)
    loose->progress = 0;
  // A band may have thousands of cells. On an H200, 32 loads ahead were no faster than 16 in f32.
  constexpr int AHEAD = sizeof(T) == 4 ? 16 : 8;
  T sum{};
#pragma unroll AHEAD
  for (unsigned cell = cells.first; cell < cells.after; cell++)
    sum = sum + *lane_sum<T>(head, cell);
  return sum;
}

// The whole warp calls it, after sum_loose_cells.
template <class T> LM_INLINE T row_times_vector(const lm_fused_head &head, int64_t row) {
  Entries own = entries_of(head, row),
          band = {from_lane(own.first, 0), from_lane(own.end, WARP - 1)};
  lm_cell_range cells = lm_cells_among(band.first, band.end);
  bool has_loose = cells.first < cells.after;
  Entries part = {band.first, has_loose ? cells.first * LM_CELL_ENTRIES : band.end};
  T sum{};
#pragma unroll 1
  for (int parts = 1 + has_loose; parts > 0; parts--) {
    sum = sum + sum_among<T>(head, own, part);
    part = {cells.after * LM_CELL_ENTRIES, band.end};
  }
  return has_loose ? sum + collect_cells<T>(head, cells) : sum;
}
