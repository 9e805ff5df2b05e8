#include "cpu/sparse_entries.h"

/* Runs `body` with T a type of `size` bytes. */
#define BY_SIZE(size, body)                                                                        \
  switch (size) {                                                                                  \
  case 1: WITH_TYPE(uint8_t, body)                                                                 \
  case 2: WITH_TYPE(uint16_t, body)                                                                \
  case 4: WITH_TYPE(uint32_t, body)                                                                \
  case 8: WITH_TYPE(uint64_t, body)                                                                \
  default: WITH_TYPE(lm_c128, body)                                                                \
  }
#define WITH_TYPE(type, body)                                                                      \
  {                                                                                                \
    typedef type T;                                                                                \
    _Pragma("GCC unroll 4") for (int i = 0; i < count; i++) body;                                  \
  }                                                                                                \
  break;

/* The choice is by a table, since a branch on a random pattern would be mispredicted. */
static void gather_values(int64_t size, int count, const int32_t entries[], const char *values,
                          void *buffer) {
  static const lm_c128 zeros[2];
  const void *const sources[] = {&zeros[1], values};
  BY_SIZE(size, ((T *)buffer)[i] = ((const T *)sources[entries[i] >= 0])[entries[i]])
}

static void spread_values(int64_t size, const lm_places *places, lm_spread spread,
                          const char *values, void *buffer) {
  int64_t first = places->first, count = spread.count;
  values += spread.first * size;
  memset(buffer, 0, (size_t)(places->count * size));
  BY_SIZE(size, ((T *)buffer)[spread.places[i] - first] = ((const T *)values)[i])
}

static void move_dense(int64_t size, const lm_places *places, const lm_entry_operand *operand,
                       void *buffer, bool is_output) {
  static const int32_t unused[LM_MOST_PLACES];
  int64_t line_stride = operand->line_stride, index_stride = operand->index_stride;
  const int32_t *lines = line_stride ? places->lines : unused;
  const int32_t *indices = index_stride ? places->indices : unused;
  void *data = operand->data;
  int count = places->count;
#define ELEMENT ((T *)data)[lines[i] * line_stride + indices[i] * index_stride]
  if (is_output) {
    BY_SIZE(size, ELEMENT = ((T *)buffer)[i])
  } else {
    BY_SIZE(size, ((T *)buffer)[i] = ELEMENT)
  }
}

static void gather_stored(const lm_places *places, int patterns, uint8_t stored[]) {
  memset(stored, 0, (size_t)places->count);
  for (int p = 0; p < patterns - 1; p++)
    for (int i = 0; i < places->count; i++) stored[i] |= places->entries[p][i] >= 0;
}

/* The operand's elements side by side: where they already are so, or else in `buffer`. */
static void *line_up(const lm_sparse_command *command, int operand, const lm_places *places,
                     void *buffer) {
  const lm_tape *tape = &command->formula.tape;
  const lm_entry_operand *source = &command->operands[operand];
  int pattern = command->layout.pattern_of[operand];
  const int32_t *entries = places->entries[pattern];
  int64_t size = lm_dtype_size(lm_tape_dtype(tape, operand));
  lm_entry_access access = command->layout.access[operand];
  if (access == LM_ACCESS_VALUES && !entries && !places->spreads)
    return source->data + places->first * size;
  if (operand >= tape->inputs) return buffer;
  if (access == LM_ACCESS_VALUES && places->spreads)
    spread_values(size, places, places->spreads[pattern], source->data, buffer);
  else if (access == LM_ACCESS_VALUES)
    gather_values(size, places->count, entries, source->data, buffer);
  else if (access == LM_ACCESS_STORED)
    gather_stored(places, command->layout.patterns, buffer);
  else
    move_dense(size, places, source, buffer, false);
  return buffer;
}

void lm_entry_job_plan(const lm_sparse_command *command, lm_entry_job *job) {
  job->command = command;
  lm_program_plan(&command->formula, &job->program);
  int buffers = job->program.slots + lm_tape_operands(&command->formula.tape);
  int room = LM_ENTRY_SCRATCH / (buffers * job->program.widest) / LM_LANES * LM_LANES;
  job->block = (int)lm_min(room, LM_MOST_PLACES);
}

void lm_entry_job_run(const lm_entry_job *job, const lm_places *places, void *merged,
                      char *scratch) {
  const lm_sparse_command *command = job->command;
  const lm_tape *tape = &command->formula.tape;
  int64_t buffer_bytes = (int64_t)job->block * job->program.widest;
  int count = lm_tape_operands(tape);
  void *buffers[LM_MAX_MAP_OPERANDS];
  for (int i = 0; i < count; i++)
    buffers[i] = merged && i == tape->inputs
                     ? merged
                     : line_up(command, i, places, scratch + i * buffer_bytes);
  lm_program_run(&job->program, places->count, buffers, scratch + count * buffer_bytes);
  for (int i = tape->inputs; i < count; i++)
    if (command->layout.access[i] != LM_ACCESS_VALUES)
      move_dense(lm_dtype_size(lm_tape_dtype(tape, i)), places, &command->operands[i], buffers[i],
                 true);
}
