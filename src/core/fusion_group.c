#include "core/fusion_group.h"

void lm_group_start(lm_group *group) {
  lm_fused_command *command = &group->command;
  group->steps = group->vectors = group->reductions = group->source_count = 0;
  memset(command, 0, offsetof(lm_fused_command, program.tapes));
}

/* The variable that holds the present value of these elements, or -1. */
static int find(const lm_group *group, const lm_touch *touch) {
  for (int i = group->command.program.variable_count - 1; i >= 0; i--)
    if (lm_touches_match(&group->origins[i].touch, touch)) return i;
  return -1;
}

static bool reads_tail(const lm_group *group, const lm_member *member) {
  for (int i = 0; i < member->part.inputs; i++) {
    int variable = find(group, &member->operands[i]);
    if (variable >= 0 && group->origins[variable].in_tail) return true;
  }
  return false;
}

/* --- Admission --- */

static bool has_room(const lm_group *group, const lm_member *member) {
  const lm_fused_program *program = &group->command.program;
  int operands = member->part.inputs + member->part.outputs, vectors = group->vectors;
  for (int i = 0; i < operands; i++)
    vectors += member->operands[i].stride != 0 && find(group, &member->operands[i]) < 0;
  return program->part_count < LM_FUSED_PARTS && vectors <= LM_FUSED_VECTORS &&
         program->variable_count + operands <= LM_FUSED_VARIABLES &&
         program->number_words + member->number_words <= LM_FUSED_NUMBER_WORDS &&
         group->steps + (member->tape ? member->tape->length : 0) <= LM_FUSED_STEPS;
}

static bool fits_body(const lm_group *group, const lm_member *member) {
  int64_t count = group->command.count;
  if (member->part.kind == LM_PART_PRODUCT) return count == 0;
  if ((count != 0 && count != member->count) || reads_tail(group, member)) return false;
  if (member->part.kind != LM_PART_REDUCE || group->reductions == 0) return true;
  const lm_fused_part *first = lm_find_part(&group->command.program, LM_PART_REDUCE);
  return group->reductions < LM_FUSED_REDUCTIONS &&
         lm_dtypes[first->work].real == lm_dtypes[member->part.work].real;
}

/* Places run in any order, so what is written must be reached through one view alone. */
static bool clashes(const lm_group *group, const lm_touch *touch, bool writes) {
  for (int i = 0; i < group->command.program.variable_count; i++) {
    const lm_origin *origin = &group->origins[i];
    if ((writes || origin->written) && !lm_touches_match(&origin->touch, touch) &&
        lm_touches_meet(&origin->touch, touch))
      return true;
  }
  for (int i = 0; writes && i < group->source_count; i++)
    if (lm_touches_meet(&group->sources[i], touch)) return true;
  return false;
}

static bool is_written(const lm_group *group, const lm_touch *touch) {
  for (int i = 0; i < group->command.program.variable_count; i++)
    if (group->origins[i].written && lm_touches_meet(&group->origins[i].touch, touch)) return true;
  return false;
}

static bool admits(const lm_group *group, const lm_member *member) {
  const lm_fused_part *part = &member->part;
  if (!has_room(group, member) || (member->count > 0 && !fits_body(group, member))) return false;
  for (int i = 0; i < part->inputs + part->outputs; i++)
    if (clashes(group, &member->operands[i], i >= part->inputs)) return false;
  for (int i = 0; part->kind == LM_PART_PRODUCT && i < LM_PRODUCT_SOURCES; i++)
    if (is_written(group, &member->sources[i])) return false;
  return true;
}

/* --- Joining --- */

static int new_variable(lm_group *group, const lm_touch *touch, bool loaded) {
  lm_fused_program *program = &group->command.program;
  group->vectors += touch->stride != 0;
  group->origins[program->variable_count] = (lm_origin){.touch = *touch};
  program->variables[program->variable_count] =
      (lm_fused_variable){.dtype = touch->dtype, .is_vector = touch->stride != 0, .loaded = loaded};
  return program->variable_count++;
}

static int read_variable(lm_group *group, const lm_touch *touch) {
  int variable = find(group, touch);
  return variable >= 0 ? variable : new_variable(group, touch, true);
}

static int written_variable(lm_group *group, const lm_touch *touch, bool in_tail) {
  int variable = find(group, touch);
  if (variable >= 0 && touch->stride == 0) group->origins[variable].replaced = true;
  if (variable < 0 || touch->stride == 0) variable = new_variable(group, touch, false);
  group->origins[variable].written = true;
  group->origins[variable].in_tail = in_tail;
  return variable;
}

static void copy_formula(lm_group *group, const lm_member *member, lm_fused_part *part) {
  lm_fused_program *program = &group->command.program;
  part->numbers = program->number_words;
  part->tape = program->tape_bytes;
  if (member->number_words > 0)
    memcpy(group->command.numbers + part->numbers, member->numbers,
           (size_t)member->number_words * sizeof(uint64_t));
  program->number_words += member->number_words;
  if (!member->tape) return;
  memcpy(program->tapes + part->tape, member->tape, lm_tape_bytes(member->tape));
  program->tape_bytes += lm_tape_bytes(member->tape);
  group->steps += member->tape->length;
}

static void take_product(lm_group *group, const lm_member *member) {
  const lm_sparse_product_command *product = (const lm_sparse_product_command *)member->command;
  group->command.matrix = product->on.a;
  group->command.factor = product->x.data;
  group->command.loose = product->on.loose;
  group->source_count = LM_PRODUCT_SOURCES;
  memcpy(group->sources, member->sources, sizeof group->sources);
}

bool lm_group_add(lm_group *group, const lm_member *member) {
  if (!admits(group, member)) return false;
  lm_fused_program *program = &group->command.program;
  lm_fused_part *part = &program->parts[program->part_count++];
  *part = member->part;
  part->phase = member->count > 0           ? LM_PHASE_BODY
                : reads_tail(group, member) ? LM_PHASE_TAIL
                                            : LM_PHASE_HEAD;
  bool in_tail = part->phase == LM_PHASE_TAIL || part->kind == LM_PART_REDUCE;
  for (int i = 0; i < part->inputs + part->outputs; i++)
    part->variables[i] =
        (uint8_t)(i < part->inputs ? read_variable(group, &member->operands[i])
                                   : written_variable(group, &member->operands[i], in_tail));
  copy_formula(group, member, part);
  if (part->kind == LM_PART_PRODUCT) take_product(group, member);
  if (member->count > 0) group->command.count = member->count;
  group->reductions += part->kind == LM_PART_REDUCE;
  return true;
}

/* --- The command --- */

bool lm_group_body_writes(const lm_group *group, const lm_touch *touch) {
  for (int i = 0; i < group->command.program.variable_count; i++) {
    const lm_origin *origin = &group->origins[i];
    if (origin->written && origin->touch.stride != 0 && lm_touches_meet(&origin->touch, touch))
      return true;
  }
  return false;
}

static void use(lm_group *group, const lm_touch *touch) {
  lm_command_use(&group->command.base, &(lm_array){touch->storage});
}

void lm_group_finish(lm_group *group, lm_device *device, const bool spared[]) {
  lm_fused_command *command = &group->command;
  lm_fused_program *program = &command->program;
  command->base = (lm_command)LM_COMMAND(FUSED, lm_fused_command, device);
  command->base.size = offsetof(lm_fused_command, program) + lm_fused_program_bytes(program);
  for (int i = 0; i < group->source_count; i++) use(group, &group->sources[i]);
  for (int i = 0; i < program->variable_count; i++) {
    const lm_origin *origin = &group->origins[i];
    lm_fused_variable *variable = &program->variables[i];
    variable->stored = origin->written && !origin->replaced && !spared[i];
    if (!variable->loaded && !variable->stored) continue;
    command->views[i] = (lm_fused_view){origin->touch.data, origin->touch.stride};
    use(group, &origin->touch);
  }
}
