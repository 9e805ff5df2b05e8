/* Reductions on a card: one launch of kernels/reduce.cu or reduce_short.cu. */
#include "cuda/kernel.h"
#include "cuda/reduce_plan.h"

typedef struct reduce_key {
  lm_reduction reduction;
  lm_reduce_types types;
  lm_reduce_variant variant;
} reduce_key;

typedef struct prepared {
  const lm_kernel *kernel;
  lm_reduce_plan plan;
} prepared;

static void write_source(lm_text *source, const void *any_key) {
  const reduce_key *key = any_key;
  lm_reduce_types types = key->types;
  lm_reduce_variant variant = key->variant;
  lm_text_add(source, "#define LM_PART_TYPE %s\n#define REDUCTION lm_reduction(%d)\n",
              lm_dtype_name(lm_dtypes[types.work].real), key->reduction);
  lm_text_add(source, "#define X lm_%s\n#define Y lm_%s\n#define Out lm_%s\n",
              lm_dtype_name(types.x), lm_dtype_name(types.y), lm_dtype_name(types.out));
  lm_text_add(source,
              "#define X_DTYPE lm_dtype(%d)\n#define Y_DTYPE lm_dtype(%d)\n"
              "#define OUT_DTYPE lm_dtype(%d)\n",
              types.x, types.y, types.out);
  lm_text_add(source, "constexpr bool IS_COMPLEX = %d, ACROSS = %d, NESTED = %d;\n",
              lm_dtype_is_complex(types.work), variant.across, variant.nested);
  lm_text_add(source, "constexpr int PACK = %d, DEPTH = %d, LANES = %d, ITEMS = %d;\n",
              variant.pack, variant.depth, variant.lanes, variant.items);
  lm_text_add(source, "#include \"cuda/kernels/%s.cu\"\n",
              variant.items ? "reduce_short" : "reduce");
}

static const lm_kernel_family any_family = {"reduce", write_source};
static const lm_kernel_family short_family = {"reduce_short", write_source};

static lm_status prepare(lm_command *base) {
  const lm_reduce_command *command = (const lm_reduce_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  prepared *self = LM_PLAN(prepared, base);
  self->plan = lm_plan_reduce(&cuda->card, command);
  base->workspace_bytes = self->plan.workspace_bytes;
  reduce_key key = {command->reduction, command->types, self->plan.variant};
  return lm_kernel_find(cuda, key.variant.items ? &short_family : &any_family, &key, sizeof key,
                        &self->kernel);
}

static lm_status run(const lm_command *base) {
  const lm_reduce_command *command = (const lm_reduce_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  const prepared *self = LM_PLAN(const prepared, base);
  const lm_reduce_plan *plan = &self->plan;
  lm_reduce_arguments arguments = {lm_packed_operands(&command->on, plan->variant), plan->grid,
                                   plan->packs_out, base->workspace, cuda->arrivals};
  lm_launch launch = {plan->grid.tiles, LM_REDUCE_THREADS, .blocks_y = plan->grid.splits};
  return lm_kernel_launch(cuda, self->kernel, launch, &arguments);
}

const lm_executor lm_cuda_reduce = {prepare, run};
