/* The sparse broadcasts on a card: one kernel for each tape, layout and geometry. */
#include "core/merge_path.h"
#include "cuda/kernel.h"
#include "cuda/kernels/sparse_broadcast_head.h"
#include "expr/printer.h"

#include <stdlib.h>

/* The threads and the most unrolling are the best of bench/tune_sparse.lua for f32 on an H200. */
enum {
  MAP_THREADS = 128,
  MERGE_THREADS = 128,
  CUT_THREADS = 64,
  WARP = 32,
  PACK_BYTES = 16,
  MOST_WIDTH = 4,           /* a pack of indices */
  MOST_UNROLL = 4,          /* of a map */
  THREAD_INPUT_BYTES = 128, /* that a map holds in registers */
  UNROLLED_STEPS = 64,      /* a longer tape is slow to compile, and has work enough */
  MOST_CELLS_EACH = 19,     /* of a merge's thread */
  TILE_BYTES = 20 << 10,    /* which keeps a thread's results to about 40 registers */
  UNROLLED_WALK = 400,      /* steps of the tape and of cursors; a longer one is slow to compile */
  TILES_AHEAD_EACH = 2,     /* of a multiprocessor, that are prefetched; more crowd L2 */
  TILES_EACH = 2,           /* of a multiprocessor, before tiles grow to their full size */
};

typedef struct geometry {
  int threads;
  int unroll; /* a thread's packs in a map, and its cells in a merge */
  int width;  /* of a map's packs */
} geometry;

/* It ends at the tape's last step. */
typedef struct variant {
  geometry geometry;
  lm_entry_layout layout;
  lm_tape tape;
} variant;

typedef struct prepared {
  const lm_kernel *kernel, *cut_kernel;
  lm_launch launch;
  int tile_work;
} prepared;

typedef struct arguments {
  lm_sparse_head head;
  char rest[sizeof(lm_pattern_lines[LM_MAX_PATTERNS]) +
            sizeof(lm_entry_operand[LM_MAX_MAP_OPERANDS]) +
            sizeof(uint64_t[LM_MAX_NUMBER_WORDS + 1])];
} arguments;

/* --- Both commands --- */

static int operand_size(const lm_tape *tape, int operand) {
  return (int)lm_dtype_size(lm_tape_dtype(tape, operand));
}

/* LUMAT_SPARSE_TUNING, "threads unroll", is how bench/tune_sparse.lua tries other geometries. */
static geometry tuned(geometry chosen) {
  char *trial = getenv("LUMAT_SPARSE_TUNING");
  if (!trial || !*trial) return chosen;
  long threads = strtol(trial, &trial, 10), unroll = strtol(trial, NULL, 10);
  chosen.threads = (int)lm_round_up(lm_min(lm_max(threads, MAP_THREADS), 1024), WARP);
  chosen.unroll = (int)lm_min(lm_max(unroll, 2), 32);
  return chosen;
}

static void write_operands(lm_text *source, const variant *key, const char *name, int first,
                           int end) {
  lm_text_add(source, "#define %s(X)", name);
  for (int i = first; i < end; i++)
    lm_text_add(source, " X(%d, lm_%s, %d, %d)", i, lm_dtype_name(lm_tape_dtype(&key->tape, i)),
                key->layout.access[i], key->layout.pattern_of[i]);
  lm_text_add(source, "\n");
}

static void write_common(lm_text *source, const variant *key) {
  const lm_tape *tape = &key->tape;
  lm_text_add(source, "#include \"cuda/kernels/formula.cuh\"\n");
  lm_print_tape(source, tape, "evaluate");
  write_operands(source, key, "INPUTS", 0, tape->inputs);
  write_operands(source, key, "OUTPUTS", tape->inputs, lm_tape_operands(tape));
  lm_text_add(
      source, "constexpr int PATTERNS = %d, OPERANDS = %d, NUMBER_WORDS = %d, THREADS = %d;\n",
      key->layout.patterns, lm_tape_operands(tape), tape->number_words, key->geometry.threads);
}

static lm_status find_kernel(const lm_sparse_command *command, const lm_kernel_family *family,
                             geometry chosen, const lm_kernel **kernel) {
  size_t tape_bytes = lm_tape_bytes(&command->formula.tape);
  variant key;
  memset(&key, 0, offsetof(variant, tape));
  key.geometry = chosen;
  key.layout = command->layout;
  memcpy(&key.tape, &command->formula.tape, tape_bytes);
  return lm_kernel_find(lm_cuda_of(&command->base), family, &key,
                        offsetof(variant, tape) + tape_bytes, kernel);
}

static char *append(char *target, const void *source, size_t bytes) {
  return (char *)memcpy(target, source, bytes) + bytes;
}

static void fill_arguments(const lm_sparse_command *command, arguments *filled) {
  const lm_tape *tape = &command->formula.tape;
  filled->head = (lm_sparse_head){.lines = command->lines};
  char *next =
      append(filled->rest, command->patterns, command->layout.patterns * sizeof(lm_pattern_lines));
  next = append(next, command->operands, (size_t)lm_tape_operands(tape) * sizeof(lm_entry_operand));
  append(next, command->formula.numbers, tape->number_words * sizeof(uint64_t));
}

/* --- SPARSE_MAP --- */

static void write_map(lm_text *source, const void *bytes) {
  const variant *key = bytes;
  const lm_entry_layout *layout = &key->layout;
  unsigned long long crossed = 0;
  for (int p = 0; p < layout->patterns; p++)
    crossed |= (unsigned long long)layout->is_crossed[p] << p;
  write_common(source, key);
  lm_text_add(source,
              "constexpr int WALKED = %d, WIDTH = %d, UNROLL = %d;\n"
              "constexpr bool NEEDS_LINES = %d, NEEDS_INDICES = %d;\n"
              "constexpr uint64_t CROSSED = %llu;\n#include \"cuda/kernels/sparse_map.cu\"\n",
              layout->walked, key->geometry.width, key->geometry.unroll,
              lm_walk_needs(layout, LM_ACCESS_BY_LINE), lm_walk_needs(layout, LM_ACCESS_BY_INDEX),
              crossed);
}

/* Searches in other patterns take the time, and then one entry a thread is enough. */
static geometry map_geometry(const lm_sparse_command *command) {
  const lm_tape *tape = &command->formula.tape;
  if (command->layout.patterns > 1) return (geometry){MAP_THREADS, 1, 1};
  int width = MOST_WIDTH, input_bytes = 0;
  uintptr_t addresses = (uintptr_t)command->patterns[0].indices;
  for (int i = 0; i < lm_tape_operands(tape); i++) {
    width = (int)lm_min(width, PACK_BYTES / operand_size(tape, i));
    if (i < tape->inputs) input_bytes += operand_size(tape, i);
    if (lm_is_walked(&command->layout, i)) addresses |= (uintptr_t)command->operands[i].data;
  }
  if (addresses % PACK_BYTES != 0) width = 1;
  int64_t unroll = lm_min(THREAD_INPUT_BYTES / lm_max(1, (int64_t)input_bytes * width),
                          UNROLLED_STEPS / tape->length);
  return tuned((geometry){MAP_THREADS, (int)lm_max(1, lm_min(unroll, MOST_UNROLL)), width});
}

static lm_status prepare_map(lm_command *base) {
  static const lm_kernel_family family = {"sparse_map", write_map};
  const lm_sparse_command *command = (const lm_sparse_command *)base;
  prepared *self = LM_PLAN(prepared, base);
  geometry chosen = map_geometry(command);
  int64_t block_entries = (int64_t)chosen.threads * chosen.unroll * chosen.width;
  self->launch = (lm_launch){lm_ceil_div(command->bound, block_entries), chosen.threads};
  return find_kernel(command, &family, chosen, &self->kernel);
}

static lm_status run_map(const lm_command *base) {
  const lm_sparse_command *command = (const lm_sparse_command *)base;
  const prepared *self = LM_PLAN(const prepared, base);
  arguments filled;
  fill_arguments(command, &filled);
  filled.head.entries = command->bound_is_count ? (int32_t)command->bound : -1;
  return lm_kernel_launch(lm_cuda_of(base), self->kernel, self->launch, &filled);
}

const lm_executor lm_cuda_sparse_map = {prepare_map, run_map};

/* --- SPARSE_MERGE --- */

/* The first values on each pattern go through shared memory. */
typedef struct staging {
  unsigned inputs; /* a bit mask */
  int cell_bytes;  /* its index, and its value or its result */
} staging;

static staging staging_of(const lm_entry_layout *layout, const lm_tape *tape) {
  staging staged = {0};
  int widest = operand_size(tape, tape->inputs);
  unsigned patterns = 0;
  for (int i = 0; i < tape->inputs; i++) {
    if (layout->access[i] != LM_ACCESS_VALUES || patterns >> layout->pattern_of[i] & 1) continue;
    patterns |= 1u << layout->pattern_of[i];
    staged.inputs |= 1u << i;
    widest = (int)lm_max(widest, operand_size(tape, i));
  }
  staged.cell_bytes = (int)sizeof(int32_t) + widest;
  return staged;
}

/* Each pattern's indices and values may each take two packs more, and its bounds two words. */
static int shared_bytes(staging staged, int patterns, int cells) {
  return cells * staged.cell_bytes + patterns * 5 * PACK_BYTES;
}

/* The blocks that leave a thread the registers for its results and its cursors. */
static int resident_blocks(const variant *key) {
  enum { REGISTERS = 1 << 16, MOST_THREADS = 1024, CURSOR_REGISTERS = 8, FEW_PATTERNS = 3 };
  int64_t step_registers = 1 + lm_ceil_div(operand_size(&key->tape, key->tape.inputs), 4);
  int64_t registers = key->geometry.unroll * step_registers +
                      CURSOR_REGISTERS * lm_max(key->layout.patterns, FEW_PATTERNS);
  return (int)lm_max(1, lm_min(REGISTERS / registers, MOST_THREADS) / key->geometry.threads);
}

/* The operator table lists the transcendental functions together. */
static bool has_long_function(const lm_tape *tape) {
  for (int i = 0; i < tape->length; i++) {
    int op = tape->steps[i].op;
    if (op == LM_OP_pow || (op >= LM_OP_cbrt && op <= LM_OP_erfc)) return true;
  }
  return false;
}

static void write_merge(lm_text *source, const void *bytes) {
  const variant *key = bytes;
  staging staged = staging_of(&key->layout, &key->tape);
  int steps = key->geometry.unroll, patterns = key->layout.patterns;
  bool unrolls =
      steps * (key->tape.length + 2 * patterns) <= UNROLLED_WALK && !has_long_function(&key->tape);
  write_common(source, key);
  lm_text_add(source,
              "constexpr int STEPS = %d, UNROLL = %d, RESIDENT = %d, SHARED_BYTES = %d;\n"
              "constexpr unsigned STAGED = %uu;\nusing Result = lm_%s;\n"
              "#include \"cuda/kernels/sparse_merge.cu\"\n",
              steps, unrolls ? steps : 1, resident_blocks(key),
              shared_bytes(staged, patterns, key->geometry.threads * steps), staged.inputs,
              lm_dtype_name(lm_tape_dtype(&key->tape, key->tape.inputs)));
}

static void write_cut(lm_text *source, const void *patterns) {
  lm_text_add(source, "constexpr int PATTERNS = %d;\n#include \"cuda/kernels/sparse_cut.cu\"\n",
              *(const uint8_t *)patterns);
}

static lm_status prepare_merge(lm_command *base) {
  static const lm_kernel_family merges = {"sparse_merge", write_merge},
                                cuts = {"sparse_cut", write_cut};
  const lm_sparse_command *command = (const lm_sparse_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  prepared *self = LM_PLAN(prepared, base);
  uint8_t patterns = command->layout.patterns;
  staging staged = staging_of(&command->layout, &command->formula.tape);
  int each = (int)lm_min(MOST_CELLS_EACH, TILE_BYTES / (MERGE_THREADS * staged.cell_bytes));
  geometry chosen = tuned((geometry){MERGE_THREADS, (each - 1) | 1});

  int cells = chosen.threads * chosen.unroll;
  int64_t work = command->bound + (int64_t)patterns * command->lines;
  int64_t spread = lm_ceil_div(work, (int64_t)TILES_EACH * cuda->card.multiprocessors);
  self->tile_work =
      (int)lm_min(cells, lm_round_up(spread + LM_CUT_SLACK + 1, chosen.threads)) - LM_CUT_SLACK;
  self->tile_work = (int)lm_max(self->tile_work, INT64_C(2) * LM_CUT_SLACK);
  self->launch =
      (lm_launch){lm_ceil_div(work, self->tile_work), chosen.threads,
                  shared_bytes(staged, patterns, cells), .starts_early = cuda->card.arch >= 90};
  base->workspace_bytes =
      (self->launch.blocks + 1) * (int64_t)(sizeof(lm_tile_sum) + (patterns + 1) * sizeof(int32_t));
  LM_TRY(lm_kernel_find(cuda, &cuts, &patterns, sizeof patterns, &self->cut_kernel));
  return find_kernel(command, &merges, chosen, &self->kernel);
}

static lm_status run_merge(const lm_command *base) {
  const lm_sparse_command *command = (const lm_sparse_command *)base;
  const prepared *self = LM_PLAN(const prepared, base);
  arguments filled;
  fill_arguments(command, &filled);
  lm_sparse_head *head = &filled.head;
  head->keeps_zeros = command->keeps_zeros;
  head->tiles = (int32_t)self->launch.blocks;
  head->tile_work = self->tile_work;
  head->tiles_ahead = TILES_AHEAD_EACH * lm_cuda_of(base)->card.multiprocessors;
  head->result_starts = command->result_starts;
  head->result_indices = command->result_indices;
  head->count = command->count;
  head->sums = (lm_tile_sum *)base->workspace;
  head->cuts = head->sums + head->tiles + 1;
  lm_launch cutting = {lm_ceil_div(head->tiles + 1, CUT_THREADS), CUT_THREADS};
  LM_TRY(lm_kernel_launch(lm_cuda_of(base), self->cut_kernel, cutting, &filled));
  return lm_kernel_launch(lm_cuda_of(base), self->kernel, self->launch, &filled);
}

const lm_executor lm_cuda_sparse_merge = {prepare_merge, run_merge};
