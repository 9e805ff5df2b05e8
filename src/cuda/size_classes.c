/* Launches kernels/size_sort.cu and kernels/size_move.cu. */
#include "cuda/size_classes.h"

#include "cuda/kernels/size_move_arguments.h"

enum { SORT_THREADS = 512, ROWS_A_THREAD = 8, MOST_BLOCKS_DOWN = 4096 };

/* For each multiprocessor. On an H200, a solve of sizes 2 to 32 took 6% (f32) and 16% (f64) longer
 * with 512, and 13% to 19% longer with no limit. */
enum { CLASS_THREADS = 4096 };

typedef struct plan {
  const lm_kernel *kernel;
} plan;

lm_launch lm_class_launch(const lm_card *card, lm_launch for_all) {
  int64_t blocks = lm_ceil_div(CLASS_THREADS, for_all.threads) * card->multiprocessors;
  for_all.blocks = lm_min(for_all.blocks, blocks);
  return for_all;
}

static void write_sort(lm_text *source, const void *key) {
  (void)key;
  lm_text_add(source, "constexpr int THREADS = %d;\n#include \"cuda/kernels/size_sort.cu\"\n",
              SORT_THREADS);
}

static void write_move(lm_text *source, const void *key) {
  int size = *(const int *)key;
  lm_text_add(source, "using Bits = %s;\n#include \"cuda/kernels/size_move.cu\"\n",
              size == 16  ? "uint4"
              : size == 8 ? "uint2"
              : size == 4 ? "unsigned"
              : size == 2 ? "unsigned short"
                          : "unsigned char");
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family sort = {"size_sort", write_sort}, move = {"size_move", write_move};
  const lm_size_classes_command *command = (const lm_size_classes_command *)base;
  return lm_kernel_find(lm_cuda_of(base), command->job == LM_SIZES_SORT ? &sort : &move,
                        &command->element_size, sizeof command->element_size,
                        &LM_PLAN(plan, base)->kernel);
}

static lm_status run_sort(lm_cuda *cuda, const lm_kernel *kernel, const lm_size_sort *sort) {
  if (sort->classes > 0)
    LM_TRY(LM_CU(cuda, cuMemsetD8Async, (CUdeviceptr)sort->counts, 0,
                 (size_t)sort->classes * sizeof *sort->counts, cuda->base.stream));
  lm_launch launch = {lm_ceil_div(sort->shape.count, SORT_THREADS), SORT_THREADS};
  return lm_kernel_launch(cuda, kernel, launch, sort);
}

/* The bits of the least power of two that covers `extent`, or else of `most`. */
static int covering_bits(int64_t extent, int most) {
  int bits = 0;
  while (1 << bits < lm_min(extent, most)) bits++;
  return bits;
}

static lm_status run_move(lm_cuda *cuda, const lm_kernel *kernel,
                          const lm_size_classes_command *command) {
  const lm_size_move *move = &command->move;
  lm_size_move_arguments arguments = {*move, command->job,
                                      covering_bits(move->columns, LM_SIZE_MOVE_THREADS)};
  /* The threads of a short row go on into the next, so that they fill a sector between them. */
  int64_t lines = lm_max(lm_ceil_div(move->rows, ROWS_A_THREAD),
                         lm_min(move->rows, 8 >> arguments.across_bits));
  arguments.down_bits = covering_bits(lines, LM_SIZE_MOVE_THREADS >> arguments.across_bits);
  int64_t threads = move->count << (arguments.across_bits + arguments.down_bits);
  lm_launch launch = {lm_ceil_div(threads, LM_SIZE_MOVE_THREADS), LM_SIZE_MOVE_THREADS,
                      .blocks_y = (int)lm_min(lines >> arguments.down_bits, MOST_BLOCKS_DOWN)};
  return lm_kernel_launch(cuda, kernel, launch, &arguments);
}

static lm_status run(const lm_command *base) {
  const lm_size_classes_command *command = (const lm_size_classes_command *)base;
  const lm_kernel *kernel = LM_PLAN(const plan, base)->kernel;
  return command->job == LM_SIZES_SORT ? run_sort(lm_cuda_of(base), kernel, &command->sort)
                                       : run_move(lm_cuda_of(base), kernel, command);
}

const lm_executor lm_cuda_size_classes = {prepare, run};
