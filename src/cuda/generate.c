#include "core/commands/generate.h"
#include "cuda/kernel.h"

enum { THREADS = 256, ROUNDS = 8 };

#define RECIPE(recipe, type, count) {#recipe, #type, count},
static const struct {
  const char *name, *type;
  int block_values;
} recipes[] = {LM_RECIPES(RECIPE)};

static void write_source(lm_text *source, const void *key) {
  lm_recipe recipe = *(const lm_recipe *)key;
  lm_text_add(source,
              "#include \"core/scalar.h\"\n"
              "using T = lm_%s;\n"
              "constexpr int COUNT = %d, THREADS = %d, ROUNDS = %d;\n"
              "#define MAKE_BLOCK lm_%s_block_%s\n"
              "#include \"cuda/kernels/generate.cu\"\n",
              recipes[recipe].type, recipes[recipe].block_values, THREADS, ROUNDS,
              recipes[recipe].name, recipes[recipe].type);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"generate", write_source};
  const lm_generate_command *command = (const lm_generate_command *)base;
  return lm_kernel_find(lm_cuda_of(base), &family, &command->recipe, sizeof command->recipe,
                        LM_PLAN(const lm_kernel *, base));
}

static lm_status run(const lm_command *base) {
  const lm_generate_command *command = (const lm_generate_command *)base;
  int64_t block_values = (int64_t)recipes[command->recipe].block_values * THREADS * ROUNDS;
  lm_launch launch = {lm_ceil_div(command->on.count, block_values), THREADS};
  const lm_kernel *kernel = *LM_PLAN(const lm_kernel *, base);
  LM_TRY(lm_kernel_launch(lm_cuda_of(base), kernel, launch, &command->on));
  if (!command->on.draw) return LM_OK;
  return lm_kernel_launch(lm_cuda_of(base), kernel, (lm_launch){1, 1},
                          &(lm_generate_operands){.draw = command->on.draw});
}

const lm_executor lm_cuda_generate = {prepare, run};
