#include "cuda/fused_plan.h"

enum {
  /* One wave of this many blocks on each multiprocessor. For conjugate gradients on an H200, more
   * blocks, more waves and other sizes of block were no faster. */
  RESIDENT = 4,
  PACK_BYTES = 16,
  MOST_WIDTH = 8,
  MOST_UNROLLED_STEPS = 256, /* the code has the body once for each place of a pack */
  SMALL_COUNT = 1 << 12,     /* below this one plain variant serves every layout */
  MOST_THREAD_STEPS = 256,   /* bounds a chain of additions, and so its rounding error */
  LIGHT_STEPS = 96,          /* a body of more gets the registers of two blocks */
  LIGHT_BYTES = 48,          /* and so does one that holds more for each place */
};

typedef struct weight {
  int64_t steps, widest, bytes;
} weight;

static weight weigh_body(const lm_fused_program *program) {
  weight body = {.widest = 1};
  for (int i = 0; i < program->variable_count; i++) {
    int64_t size = program->variables[i].is_vector ? lm_dtype_size(program->variables[i].dtype) : 0;
    body.widest = lm_max(body.widest, size);
    body.bytes += program->variables[i].loaded ? size : 0;
  }
  for (int i = 0; i < program->part_count; i++) {
    const lm_fused_part *part = &program->parts[i];
    if (part->phase == LM_PHASE_BODY)
      body.steps += part->kind == LM_PART_MAP ? lm_part_tape(program, part)->length : 4;
  }
  return body;
}

static int choose_width(const lm_fused_command *command, weight body) {
  if (command->count < SMALL_COUNT || command->factor) return 1;
  int64_t width = lm_min(PACK_BYTES / body.widest, MOST_WIDTH);
  while (width > 1 && width * body.steps > MOST_UNROLLED_STEPS) width /= 2;
  return (int)width;
}

/* Marks the vectors that move in packs, and tells whether any does. */
static bool choose_packs(const lm_fused_command *command, lm_fused_variant *variant) {
  bool any = false;
  for (int i = 0; command->count >= SMALL_COUNT && i < command->program.variable_count; i++) {
    const lm_fused_view *view = &command->views[i];
    int64_t bytes = variant->width * lm_dtype_size(command->program.variables[i].dtype);
    variant->packed[i] = view->stride == 1 && (uintptr_t)view->data % (uintptr_t)bytes == 0;
    any |= variant->packed[i];
  }
  return any;
}

static bool is_stored_over(const lm_fused_command *command, int loaded) {
  for (int i = 0; i < command->program.variable_count; i++)
    if (command->program.variables[i].stored &&
        command->views[i].data == command->views[loaded].data)
      return true;
  return false;
}

/* Whether the tail overwrites a scalar that the body depends on. */
static bool tail_races_body(const lm_fused_command *command) {
  const lm_fused_program *program = &command->program;
  bool needed[LM_FUSED_VARIABLES] = {0};
  for (int i = program->part_count - 1; i >= 0; i--) {
    const lm_fused_part *part = &program->parts[i];
    bool feeds_body = part->phase == LM_PHASE_BODY;
    for (int j = 0; j < part->outputs; j++) feeds_body |= needed[part->variables[part->inputs + j]];
    for (int j = 0; feeds_body && j < part->inputs; j++) needed[part->variables[j]] = true;
  }
  for (int i = 0; i < program->variable_count; i++) {
    const lm_fused_variable *variable = &program->variables[i];
    if (needed[i] && !variable->is_vector && variable->loaded && is_stored_over(command, i))
      return true;
  }
  return false;
}

int lm_fused_total_words(const lm_fused_program *program) {
  int words = 0;
  for (int i = 0; i < program->part_count; i++) {
    const lm_fused_part *part = &program->parts[i];
    if (part->kind == LM_PART_REDUCE)
      words += lm_reduction_parts(part->reduction, lm_dtype_is_complex(part->work)) +
               lm_reduction_has_place(part->reduction);
  }
  return words;
}

lm_fused_plan lm_plan_fused(const lm_card *card, const lm_fused_command *command) {
  weight body = weigh_body(&command->program);
  bool is_light = body.steps <= LIGHT_STEPS && body.bytes <= LIGHT_BYTES;
  lm_fused_plan plan = {.variant.resident = is_light ? RESIDENT : RESIDENT / 2};
  lm_fused_variant *variant = &plan.variant;
  variant->width = (uint8_t)choose_width(command, body);
  if (!choose_packs(command, variant)) variant->width = 1;
  variant->gathers = lm_fused_total_words(&command->program) > 0 || tail_races_body(command);

  /* Each block takes about the same number of tiles, and all blocks run at once if they can. */
  int64_t tiles = lm_ceil_div(command->count / variant->width, LM_FUSED_THREADS);
  int64_t steps =
      lm_ceil_div(tiles, (int64_t)variant->resident * card->multiprocessors - !variant->gathers);
  plan.blocks = lm_ceil_div(tiles, lm_max(lm_min(steps, MOST_THREAD_STEPS), 1)) + !variant->gathers;
  return plan;
}
