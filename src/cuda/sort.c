#include "core/commands/sort.h"
#include "cuda/kernel.h"

enum { DIGIT_BITS = 8, THREADS = 1 << DIGIT_BITS };
enum { STATIC_BYTES = 11 << 10 }; /* of a block's shared memory, with what the driver reserves */
enum { COUNTS, SUMS, MOVES, STAGES };

typedef struct geometry {
  int rounds, resident_blocks, most_digit_bits;
} geometry;

/* A tile's keys leave it in a run for each digit, and short runs are slow to write. On an H100, the
 * long tile sorts 3e8 keys in 7 passes of 7 bits 1.36 times as fast as the short one in 6 of 8. */
static const geometry short_tiles = {12, 3, DIGIT_BITS}, long_tiles = {24, 2, DIGIT_BITS - 1};

typedef struct variant {
  int stage;
  geometry tiles;
} variant;

typedef struct plan {
  const lm_kernel *kernels[STAGES];
  const geometry *tiles;
} plan;

static int keys_in(const geometry *tiles) { return THREADS * tiles->rounds; }

static int bytes_of(const geometry *tiles) {
  return keys_in(tiles) * (int)(sizeof(uint64_t) + sizeof(int32_t));
}

/* Long tiles must fit the card, and fill it. */
static const geometry *choose_tiles(const lm_card *card, int64_t length) {
  int blocks = long_tiles.resident_blocks;
  bool fit = blocks * (bytes_of(&long_tiles) + STATIC_BYTES) <= card->multiprocessor_shared_bytes;
  bool fill = length >= (int64_t)card->multiprocessors * blocks * keys_in(&long_tiles);
  return fit && fill ? &long_tiles : &short_tiles;
}

static void write_source(lm_text *source, const void *key) {
  static const char *const names[STAGES] = {"COUNTS", "SUMS", "MOVES"};
  const variant *self = key;
  lm_text_add(source,
              "#define %s\n"
              "constexpr int DIGIT_BITS = %d, ROUNDS = %d, RESIDENT = %d;\n"
              "#include \"cuda/kernels/sort.cu\"\n",
              names[self->stage], DIGIT_BITS, self->tiles.rounds, self->tiles.resident_blocks);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"sort", write_source};
  lm_sort_command *command = (lm_sort_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  plan *chosen = LM_PLAN(plan, base);
  chosen->tiles = choose_tiles(&cuda->card, command->length);
  lm_sort_choose_passes(command, chosen->tiles->most_digit_bits);
  base->workspace_bytes = (lm_ceil_div(command->length, keys_in(chosen->tiles)) + 1) * THREADS *
                          (int64_t)sizeof(int32_t);
  for (variant key = {COUNTS, *chosen->tiles}; key.stage < STAGES; key.stage++)
    LM_TRY(lm_kernel_find(cuda, &family, &key, sizeof key, &chosen->kernels[key.stage]));
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_sort_command *command = (const lm_sort_command *)base;
  const plan *chosen = LM_PLAN(const plan, base);
  for (int pass = 0; pass < command->passes; pass++) {
    lm_sort_pass on = lm_sort_pass_of(command, pass, keys_in(chosen->tiles));
    for (int stage = 0; stage < STAGES; stage++) {
      lm_launch launch = {stage == SUMS ? on.mask + 1 : lm_ceil_div(on.length, on.share), THREADS,
                          stage == MOVES ? bytes_of(chosen->tiles) : 0};
      LM_TRY(lm_kernel_launch(lm_cuda_of(base), chosen->kernels[stage], launch, &on));
    }
  }
  return LM_OK;
}

const lm_executor lm_cuda_sort = {prepare, run};
