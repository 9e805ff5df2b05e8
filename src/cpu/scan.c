/* Running sums on the CPU. Lines that are short or lie side by side advance together. Any other
 * line is cut into segments, each summed from zero and then added to the totals before it, which
 * gives the same bits whether one thread takes the segments in turn or several take their totals
 * first. */
#include "cpu/scan.h"

#include "cpu/cpu.h"

enum {
  SEGMENT = 4096,
  SHORT_LINE = 8,
  FEW_LINES = 16, /* a cache line of f32 */
  /* Finding the totals first doubles the work, so it needs more than two threads for a line. */
  THREADS_FOR_A_LINE = 3
};

static const lm_scan_loops *loops_of(const lm_scan_command *command) {
  lm_dtype part = lm_dtypes[lm_work_dtype(command->dtype)].real;
  return part == LM_I64   ? &lm_scan_loops_i64
         : part == LM_F32 ? &lm_scan_loops_f32
                          : &lm_scan_loops_f64;
}

static int threads_for(const lm_scan_operands *on) {
  return lm_cpu_threads((double)on->kept.count * (double)on->length);
}

static bool advance_together(const lm_scan_operands *on) {
  return lm_scans_across(on, FEW_LINES) ||
         (on->length <= SHORT_LINE && lm_fastest_extent(&on->kept) >= FEW_LINES);
}

static void scan_across(const lm_scan_command *command) {
  const lm_axes *kept = &command->on.kept;
  int threads = threads_for(&command->on);
  int64_t run = lm_fastest_extent(kept), share = lm_ceil_div(kept->count, threads);
  int64_t width = lm_min(LM_SCAN_LINES, lm_round_up(share, FEW_LINES));
  int64_t tiles_in_run = lm_ceil_div(run, width);
#pragma omp parallel for num_threads(threads) if (threads > 1) schedule(static)
  for (int64_t tile = 0; tile < kept->count / run * tiles_in_run; tile++) {
    int64_t in_run = tile % tiles_in_run * width;
    loops_of(command)->across(command, lm_axes_offsets(kept, tile / tiles_in_run * run + in_run),
                              (int)lm_min(width, run - in_run));
  }
}

static lm_scan_sum scan_segment(const lm_scan_command *command, int64_t line, int64_t segment,
                                const lm_scan_sum *carry) {
  const lm_scan_operands *on = &command->on;
  lm_offsets at = lm_offsets_moved(lm_axes_offsets(&on->kept, line), on->stride, segment * SEGMENT);
  return loops_of(command)->along(command, at, lm_min(SEGMENT, on->length - segment * SEGMENT),
                                  carry);
}

static void scan_by_lines(const lm_scan_command *command, int64_t segments) {
  int threads = (int)lm_min(threads_for(&command->on), command->on.kept.count);
#pragma omp parallel for if (threads > 1) schedule(static)
  for (int64_t line = 0; line < command->on.kept.count; line++) {
    lm_scan_sum carry = {{0}};
    for (int64_t segment = 0; segment < segments; segment++)
      carry = loops_of(command)->add(carry, scan_segment(command, line, segment, &carry));
  }
}

static void scan_by_segments(const lm_scan_command *command, int64_t segments) {
  lm_scan_sum *sums = (lm_scan_sum *)command->base.workspace;
  int64_t lines = command->on.kept.count;
#pragma omp parallel num_threads(threads_for(&command->on))
  {
#pragma omp for schedule(static)
    for (int64_t i = 0; i < lines * segments; i++)
      sums[i] = scan_segment(command, i / segments, i % segments, NULL);
#pragma omp for schedule(static)
    for (int64_t line = 0; line < lines; line++) {
      lm_scan_sum carry = {{0}};
      for (int64_t i = line * segments; i < (line + 1) * segments; i++) {
        lm_scan_sum total = sums[i];
        sums[i] = carry;
        carry = loops_of(command)->add(carry, total);
      }
    }
#pragma omp for schedule(static)
    for (int64_t i = 0; i < lines * segments; i++)
      scan_segment(command, i / segments, i % segments, &sums[i]);
  }
}

static lm_status prepare(lm_command *base) {
  const lm_scan_operands *on = &((const lm_scan_command *)base)->on;
  if (!advance_together(on) && threads_for(on) >= THREADS_FOR_A_LINE * on->kept.count)
    base->workspace_bytes =
        on->kept.count * lm_ceil_div(on->length, SEGMENT) * (int64_t)sizeof(lm_scan_sum);
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_scan_command *command = (const lm_scan_command *)base;
  int64_t segments = lm_ceil_div(command->on.length, SEGMENT);
  if (advance_together(&command->on))
    scan_across(command);
  else if (base->workspace_bytes > 0)
    scan_by_segments(command, segments);
  else
    scan_by_lines(command, segments);
  return LM_OK;
}

const lm_executor lm_cpu_scan = {prepare, run};
