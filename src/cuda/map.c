/* The map command: one kernel for each tape and variant. */
#include "cuda/kernel.h"
#include "cuda/map_plan.h"
#include "expr/printer.h"

/* It ends at the tape's last step. */
typedef struct map_key {
  lm_map_variant variant;
  lm_tape tape;
} map_key;

typedef struct prepared {
  const lm_kernel *kernel;
  lm_map_plan plan;
} prepared;

static void write_operands(lm_text *source, const map_key *key, const char *name, int first,
                           int end) {
  static const char *const accesses[] = {"STRIDED", "PACKED", "REPEATED", "STAGED"};
  lm_text_add(source, "#define %s(X)", name);
  for (int i = first; i < end; i++)
    lm_text_add(source, " X(%d, lm_%s, %s)", i, lm_dtype_name(lm_tape_dtype(&key->tape, i)),
                accesses[key->variant.access[i]]);
  lm_text_add(source, "\n");
}

static void write_source(lm_text *source, const void *bytes) {
  const map_key *key = bytes;
  const lm_map_variant *variant = &key->variant;
  const lm_tape *tape = &key->tape;
  int bits = variant->wide ? 64 : 32;
  lm_text_add(source, "#include \"cuda/kernels/formula.cuh\"\n");
  lm_print_tape(source, tape, "evaluate");
  write_operands(source, key, "INPUTS", 0, tape->inputs);
  write_operands(source, key, "OUTPUTS", tape->inputs, lm_tape_operands(tape));
  lm_text_add(source, "using Index = uint%d_t;\nusing Offset = int%d_t;\n", bits, bits);
  lm_text_add(source, "constexpr int OPERANDS = %d, NUMBER_WORDS = %d, THREADS = %d;\n",
              lm_tape_operands(tape), tape->number_words, LM_MAP_THREADS);
  lm_text_add(source, "constexpr int RANK = %d, WIDTH = %d, UNROLL = %d;\n", variant->rank,
              variant->width, variant->unroll);
  if (variant->tiled)
    lm_text_add(source, "constexpr int FIXED_TILE = %d, FIXED_ACROSS = %d, SLOTS = %d;\n",
                variant->fixed_tile, lm_tile_across(variant->cells), lm_tile_slots(variant->cells));
  lm_text_add(source, "#include \"cuda/kernels/map_%s.cu\"\n", variant->tiled ? "tiles" : "rows");
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family families[] = {{"map_rows", write_source},
                                              {"map_tiles", write_source}};
  const lm_map_command *command = (const lm_map_command *)base;
  prepared *self = LM_PLAN(prepared, base);
  lm_map_choose(command, &self->plan);
  size_t tape_bytes = lm_tape_bytes(&command->formula.tape);
  map_key key;
  key.variant = self->plan.variant;
  memcpy(&key.tape, &command->formula.tape, tape_bytes);
  return lm_kernel_find(lm_cuda_of(base), &families[key.variant.tiled], &key,
                        offsetof(map_key, tape) + tape_bytes, &self->kernel);
}

static lm_status run(const lm_command *base) {
  const prepared *self = LM_PLAN(const prepared, base);
  uint64_t words[LM_MAP_ARGUMENT_WORDS];
  lm_map_arguments((const lm_map_command *)base, &self->plan, words);
  lm_launch launch = {.blocks = self->plan.blocks, .threads = LM_MAP_THREADS};
  return lm_kernel_launch(lm_cuda_of(base), self->kernel, launch, words);
}

const lm_executor lm_cuda_map = {prepare, run};
