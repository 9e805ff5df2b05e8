/* The fused command: one kernel for each program and variant. */
#include "cuda/fused_plan.h"
#include "cuda/graph.h"
#include "cuda/kernel.h"
#include "cuda/kernels/fused_arguments.h"
#include "expr/printer.h"

#include <stdio.h>

/* It ends at the program's last tape. */
typedef struct fused_key {
  lm_fused_variant variant;
  lm_fused_program program;
} fused_key;

typedef struct prepared {
  const lm_kernel *kernel;
  lm_launch launch;
  int64_t cell_bytes; /* of the workspace, in front of the blocks' partial results */
} prepared;

/* --- The source --- */

static void write_variables(lm_text *source, const fused_key *key, const char *name, bool vectors) {
  lm_text_add(source, "#define %s(X)", name);
  for (int i = 0; i < key->program.variable_count; i++) {
    const lm_fused_variable *variable = &key->program.variables[i];
    if (variable->is_vector != vectors) continue;
    lm_text_add(source, " X(%d, lm_%s, %d, %d", i, lm_dtype_name(variable->dtype), variable->loaded,
                variable->stored);
    if (vectors) lm_text_add(source, ", %d", key->variant.packed[i]);
    lm_text_add(source, ")");
  }
  lm_text_add(source, "\n");
}

static lm_label operand_text(const lm_fused_program *program, const lm_fused_part *part,
                             int operand) {
  lm_label label;
  int variable = part->variables[operand];
  snprintf(label.text, sizeof label.text,
           program->variables[variable].is_vector ? "e.v%d.at[i]" : "s.v%d", variable);
  return label;
}

static void write_input(lm_text *source, const lm_fused_program *program, const lm_fused_part *part,
                        int input) {
  lm_text_add(source, ", bits_as<lm_%s>(%s)", lm_dtype_name(part->dtypes[input]),
              operand_text(program, part, input).text);
}

static void write_map(lm_text *source, const lm_fused_program *program, int index) {
  const lm_fused_part *part = &program->parts[index];
  int operands = part->inputs + part->outputs;
  lm_text_add(source, " {");
  for (int i = part->inputs; i < operands; i++)
    lm_text_add(source, " lm_%s y%d;", lm_dtype_name(part->dtypes[i]), i);
  lm_text_add(source, " map%d(a.numbers + %d", index, part->numbers);
  for (int i = 0; i < part->inputs; i++) write_input(source, program, part, i);
  for (int i = part->inputs; i < operands; i++) lm_text_add(source, ", y%d", i);
  lm_text_add(source, ");");
  for (int i = part->inputs; i < operands; i++)
    lm_text_add(source, " assign(a, %s, y%d);", operand_text(program, part, i).text, i);
  lm_text_add(source, " }");
}

static void write_term(lm_text *source, const lm_fused_program *program, int index) {
  const lm_fused_part *part = &program->parts[index];
  lm_text_add(source, " totals.r%d.add(place + i", index);
  for (int i = 0; i < part->inputs; i++) {
    lm_text_add(source, ", lm_dtype(%d)", part->dtypes[i]);
    write_input(source, program, part, i);
  }
  lm_text_add(source, ");");
}

/* A dry device sees the CPU's axpy too, and leaves it out. */
static void write_phase(lm_text *source, const lm_fused_program *program, const char *name,
                        lm_phase phase) {
  lm_text_add(source, "#define %s", name);
  for (int i = 0; i < program->part_count; i++) {
    if (program->parts[i].phase != phase) continue;
    if (program->parts[i].kind == LM_PART_MAP) write_map(source, program, i);
    if (program->parts[i].kind == LM_PART_REDUCE) write_term(source, program, i);
  }
  lm_text_add(source, "\n");
}

static void write_reductions(lm_text *source, const lm_fused_program *program) {
  const lm_fused_part *first = lm_find_part(program, LM_PART_REDUCE);
  lm_text_add(source, "#define LM_PART_TYPE %s\n#define REDUCTIONS(X)",
              lm_dtype_name(first ? lm_dtypes[first->work].real : LM_F32));
  for (int i = 0; i < program->part_count; i++) {
    const lm_fused_part *part = &program->parts[i];
    if (part->kind == LM_PART_REDUCE)
      lm_text_add(source, " X(%d, %d, %d, %d, %d)", i, part->reduction,
                  lm_dtype_is_complex(part->work), part->variables[2], part->dtypes[2]);
  }
  lm_text_add(source, "\n");
}

static void write_tapes(lm_text *source, const lm_fused_program *program) {
  lm_text_add(source, "#include \"cuda/kernels/formula.cuh\"\n");
  for (int i = 0; i < program->part_count; i++) {
    char name[16];
    snprintf(name, sizeof name, "map%d", i);
    if (program->parts[i].kind == LM_PART_MAP)
      lm_print_tape(source, lm_part_tape(program, &program->parts[i]), name);
  }
}

static void write_source(lm_text *source, const void *bytes) {
  const fused_key *key = bytes;
  const lm_fused_variant *variant = &key->variant;
  const lm_fused_program *program = &key->program;
  const lm_fused_part *product = lm_find_part(program, LM_PART_PRODUCT);
  write_tapes(source, program);
  write_variables(source, key, "SCALARS", false);
  write_variables(source, key, "VECTORS", true);
  write_reductions(source, program);
  if (product)
    lm_text_add(source, "#define PRODUCT(X) X(%d, lm_%s)\n", product->variables[0],
                lm_dtype_name(product->dtypes[0]));
  write_phase(source, program, "HEAD", LM_PHASE_HEAD);
  write_phase(source, program, "BODY", LM_PHASE_BODY);
  write_phase(source, program, "TAIL", LM_PHASE_TAIL);
  lm_text_add(source, "constexpr int VARIABLES = %d, NUMBER_WORDS = %d, TOTAL_WORDS = %d;\n",
              program->variable_count, program->number_words, lm_fused_total_words(program));
  lm_text_add(source, "constexpr int THREADS = %d, RESIDENT = %d, WIDTH = %d, GATHERS = %d;\n",
              LM_FUSED_THREADS, variant->resident, variant->width, variant->gathers);
  lm_text_add(source, "#define ENDS_ROUND %d\n", program->ends_round);
  lm_text_add(source, "#include \"cuda/kernels/fused.cu\"\n");
}

/* --- The command --- */

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"fused", write_source};
  const lm_fused_command *command = (const lm_fused_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  prepared *self = LM_PLAN(prepared, base);
  lm_fused_plan plan = lm_plan_fused(&cuda->card, command);
  self->launch = (lm_launch){plan.blocks, LM_FUSED_THREADS,
                             .starts_early = cuda->card.arch >= 90 && command->follows_fused};
  const lm_fused_part *product = lm_find_part(&command->program, LM_PART_PRODUCT);
  int64_t cells = command->matrix.count / LM_CELL_ENTRIES;
  self->cell_bytes = product ? cells * LM_BAND_ROWS * lm_dtype_size(product->dtypes[0]) : 0;
  base->workspace_bytes = self->cell_bytes;
  if (plan.blocks > 1)
    base->workspace_bytes +=
        plan.blocks * lm_fused_total_words(&command->program) * (int64_t)sizeof(uint64_t);
  size_t program_bytes = lm_fused_program_bytes(&command->program);
  fused_key key;
  key.variant = plan.variant;
  memcpy(&key.program, &command->program, program_bytes);
  return lm_kernel_find(cuda, &family, &key, offsetof(fused_key, program) + program_bytes,
                        &self->kernel);
}

static lm_status run(const lm_command *base) {
  const lm_fused_command *command = (const lm_fused_command *)base;
  const prepared *self = LM_PLAN(const prepared, base);
  lm_cuda *cuda = lm_cuda_of(base);
  struct {
    lm_fused_head head;
    char rest[sizeof command->views + sizeof command->numbers + sizeof(uint64_t)];
  } arguments = {{.count = command->count,
                  .matrix = command->matrix,
                  .factor = command->factor,
                  .loose = command->loose,
                  .cell_sums = base->workspace,
                  .arrivals = cuda->arrivals}};
  if (base->workspace) arguments.head.partials = (char *)base->workspace + self->cell_bytes;
  const lm_loop_test *test = command->program.ends_round ? lm_graph_take_test(cuda) : NULL;
  if (test) arguments.head.test = *test;
  size_t view_bytes = command->program.variable_count * sizeof(lm_fused_view);
  memcpy(arguments.rest, command->views, view_bytes);
  memcpy(arguments.rest + view_bytes, command->numbers,
         command->program.number_words * sizeof(uint64_t));
  return lm_kernel_launch(cuda, self->kernel, self->launch, &arguments);
}

const lm_executor lm_cuda_fused = {prepare, run};
