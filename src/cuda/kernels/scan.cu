// Running sums. The host defines LM_PART_TYPE, IS_COMPLEX, X_DTYPE, WORK_DTYPE and OUT_DTYPE.
//
// A group of neighbouring lanes owns one segment of one line, and neighbouring groups have
// neighbouring lines. At each step a lane loads LM_SCAN_DEPTH elements, a group's width apart, and
// shuffles sum each row of them. Where lines lie side by side, a group is one thread. Lines of
// several segments take two launches: one for the segments' totals and, after those have been
// scanned as lines of their own, one for the results. No block waits for another.
#include "core/reduce_rules.h"
#include "cuda/kernels/prelude.cuh"
#include "cuda/kernels/scan_arguments.h"

// The element of lane `source` of this warp. The whole warp calls it.
LM_INLINE lm_element element_of(lm_element element, int source) {
  return {from_lane(element.re, source), IS_COMPLEX ? from_lane(element.im, source) : 0};
}

// The sum of the group's elements up to this lane's.
LM_INLINE lm_element sum_up_to(lm_element element, int lane, int lanes) {
#pragma unroll
  for (int gap = 1; gap < WARP; gap *= 2) {
    if (gap >= lanes) break;
    lm_element earlier = element_of(element, (threadIdx.x - gap) % WARP);
    if (lane >= gap) element = lm_element_sum(earlier, element);
  }
  return element;
}

extern "C" __global__ void __launch_bounds__(LM_SCAN_THREADS)
    scan(const __grid_constant__ lm_scan_arguments a) {
  int lanes = 1 << a.lane_bits, lane = threadIdx.x & (lanes - 1);
  int last_lane = threadIdx.x % WARP | (lanes - 1);
  int64_t group = ((int64_t)blockIdx.x * LM_SCAN_THREADS + threadIdx.x) >> a.lane_bits;
  int64_t lines = a.on.kept.count, segment = group / lines, first = segment * a.segment_length;
  bool has_segment = segment < a.segments;
  int64_t count = has_segment ? lm_min(a.segment_length, a.on.length - first) : 0;
  lm_offsets at = lm_offsets_moved(lm_axes_offsets(&a.on.kept, group - segment * lines),
                                   a.on.stride, first + lane);
  lm_offsets hop = lm_offsets_moved({}, a.on.stride, lanes);
  lm_element carry = {}, total = {};
  if (has_segment && segment > 0 && !a.totals_only)
    carry = lm_element_load(WORK_DTYPE, a.sums, group - lines);

    // Every thread takes the same steps, whatever its own count, because of the shuffles.
#pragma unroll 1
  for (int64_t done = 0; done < a.segment_length; done += LM_SCAN_DEPTH * lanes) {
    int left = (int)lm_max(lm_min(count - done - lane, LM_SCAN_DEPTH * WARP), 0);
    lm_element rows[LM_SCAN_DEPTH] = {};
#pragma unroll
    for (int k = 0; k < LM_SCAN_DEPTH; k++, at.x += hop.x)
      if (k * lanes < left) rows[k] = lm_element_load(X_DTYPE, a.on.x, at.x);
#pragma unroll
    for (int k = 0; k < LM_SCAN_DEPTH; k++, at.out += hop.out) {
      if (a.totals_only) {
        total = lm_element_sum(total, rows[k]);
      } else if (done + k * lanes < a.segment_length) {
        lm_element sum = lm_element_sum(total, sum_up_to(rows[k], lane, lanes));
        if (k * lanes < left)
          lm_element_store(OUT_DTYPE, a.on.out, at.out, lm_element_sum(carry, sum));
        total = lanes > 1 ? element_of(sum, last_lane) : sum;
      }
    }
  }
  if (!a.totals_only) return;
  total = sum_up_to(total, lane, lanes);
  if (has_segment && lane == lanes - 1) lm_element_store(WORK_DTYPE, a.sums, group, total);
}
