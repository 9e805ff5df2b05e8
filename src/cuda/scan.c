/* Running sums on a card. Lines that are too few to fill it are cut into segments, whose totals are
 * scanned in the same way, one level up. */
#include "cuda/kernel.h"
#include "cuda/kernels/scan_arguments.h"

enum {
  WARP_BITS = 5,
  LANE_LOADS = 4,   /* a group is no wider than gives each lane about this many elements */
  FEW_LINES = 8,    /* a 32-byte sector of f32 */
  SEGMENT_STEPS = 8 /* so that totals are at most 1/64 of the elements */
};

typedef struct prepared {
  const lm_kernel *for_elements, *for_totals;
} prepared;

static void write_source(lm_text *source, const void *key) {
  lm_dtype dtype = *(const lm_dtype *)key, work = lm_work_dtype(dtype);
  lm_text_add(source, "#define LM_PART_TYPE %s\nconstexpr bool IS_COMPLEX = %d;\n",
              lm_dtype_name(lm_dtypes[work].real), lm_dtype_is_complex(work));
  lm_text_add(source,
              "#define X_DTYPE lm_dtype(%d)\n#define WORK_DTYPE lm_dtype(%d)\n"
              "#define OUT_DTYPE lm_dtype(%d)\n#include \"cuda/kernels/scan.cu\"\n",
              dtype, work, lm_total_dtype(dtype));
}

static const lm_kernel_family family = {"scan", write_source};

static lm_scan_arguments plan_level(const lm_card *card, const lm_scan_operands *on, char *sums) {
  lm_scan_arguments level = {.on = *on, .segments = 1, .segment_length = on->length};
  level.sums = sums;
  if (!lm_scans_across(on, FEW_LINES))
    while (level.lane_bits < WARP_BITS && LANE_LOADS << level.lane_bits < on->length)
      level.lane_bits++;
  int64_t segment_length = (int64_t)SEGMENT_STEPS * LM_SCAN_DEPTH << level.lane_bits;
  int64_t half_card = (int64_t)card->multiprocessors * card->multiprocessor_threads / 2;
  if (on->length > 2 * segment_length && on->kept.count << level.lane_bits < half_card) {
    level.segments = lm_ceil_div(on->length, segment_length);
    level.segment_length = segment_length;
  }
  return level;
}

/* The totals of a level, to be scanned in place. */
static lm_scan_operands totals_of(const lm_scan_arguments *level) {
  int64_t lines = level->on.kept.count;
  lm_axes side_by_side = {1, lines, {lines}, {{1, 1, 1}}};
  return (lm_scan_operands){
      level->sums, level->sums, side_by_side, level->segments, {lines, lines, lines}};
}

static int64_t sums_bytes(const lm_scan_arguments *level, lm_dtype work) {
  return level->on.kept.count * level->segments * lm_dtype_size(work);
}

static lm_status prepare(lm_command *base) {
  const lm_scan_command *command = (const lm_scan_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  prepared *self = LM_PLAN(prepared, base);
  lm_dtype work = lm_work_dtype(command->dtype);
  for (lm_scan_arguments level = plan_level(&cuda->card, &command->on, NULL); level.segments > 1;) {
    base->workspace_bytes += sums_bytes(&level, work);
    lm_scan_operands totals = totals_of(&level);
    level = plan_level(&cuda->card, &totals, NULL);
  }
  if (base->workspace_bytes > 0)
    LM_TRY(lm_kernel_find(cuda, &family, &work, sizeof work, &self->for_totals));
  return lm_kernel_find(cuda, &family, &command->dtype, sizeof command->dtype, &self->for_elements);
}

static lm_status scan_level(const lm_scan_command *command, const lm_kernel *kernel,
                            const lm_scan_operands *on, char *workspace) {
  lm_cuda *cuda = lm_cuda_of(&command->base);
  lm_scan_arguments level = plan_level(&cuda->card, on, workspace);
  int64_t threads = on->kept.count * level.segments << level.lane_bits;
  lm_launch launch = {lm_ceil_div(threads, LM_SCAN_THREADS), LM_SCAN_THREADS};
  if (level.segments > 1) {
    level.totals_only = true;
    LM_TRY(lm_kernel_launch(cuda, kernel, launch, &level));
    lm_scan_operands totals = totals_of(&level);
    LM_TRY(scan_level(command, LM_PLAN(const prepared, &command->base)->for_totals, &totals,
                      workspace + sums_bytes(&level, lm_work_dtype(command->dtype))));
    level.totals_only = false;
  }
  return lm_kernel_launch(cuda, kernel, launch, &level);
}

static lm_status run(const lm_command *base) {
  const lm_scan_command *command = (const lm_scan_command *)base;
  return scan_level(command, LM_PLAN(const prepared, base)->for_elements, &command->on,
                    base->workspace);
}

const lm_executor lm_cuda_scan = {prepare, run};
