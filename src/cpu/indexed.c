/* The loop is cut into runs along its last axis. Adding stays on one thread, because any two steps
 * may meet in one element. */
#include "core/commands/indexed.h"
#include "cpu/cpu.h"

enum { TILE_STEPS = 16384 };

/* `count` steps from `first`, all in one row of the loop. */
typedef void run_function(const lm_indexed_operands *on, int64_t first, int64_t count);

/* Gets the array's element, or NULL for a bad index, and the value. */
typedef void step_function(void *element, void *value);

LM_INLINE void walk_run(const lm_indexed_operands *shared, int64_t first, int64_t count,
                        int64_t size, step_function *act) {
  /* A copy that the stores cannot alias, so that its fields stay in registers. */
  const lm_indexed_operands on = {.array = shared->array,
                                  .values = shared->values,
                                  .indices = shared->indices,
                                  .index_type = shared->index_type,
                                  .axis_extent = shared->axis_extent,
                                  .axis_stride = shared->axis_stride};
  lm_indexed_offsets at = lm_indexed_locate(shared, first), by = shared->strides[shared->ndim - 1];
  for (int64_t i = 0; i < count; i++) {
    int64_t index = lm_indexed_read(&on, at.indices + i * by.indices);
    int64_t place = lm_index_place(index, on.axis_extent);
    char *value = on.values + (at.values + i * by.values) * size;
    if (place >= 0) {
      act(on.array + (at.array + i * by.array + place * on.axis_stride) * size, value);
    } else {
      lm_indexed_report(shared, first + i);
      act(NULL, value);
    }
  }
}

static void check_run(const lm_indexed_operands *on, int64_t first, int64_t count) {
  int64_t at = lm_indexed_locate(on, first).indices, by = on->strides[on->ndim - 1].indices;
  for (int64_t i = 0; i < count; i++)
    if (lm_index_place(lm_indexed_read(on, at + i * by), on->axis_extent) < 0)
      lm_indexed_report(on, first + i);
}

#define DEFINE_TAKE(size)                                                                          \
  static inline void take_one_##size(void *element, void *value) {                                 \
    if (element)                                                                                   \
      memcpy(value, element, size);                                                                \
    else                                                                                           \
      memset(value, 0, size);                                                                      \
  }                                                                                                \
  static void take_##size(const lm_indexed_operands *on, int64_t first, int64_t count) {           \
    walk_run(on, first, count, size, take_one_##size);                                             \
  }
DEFINE_TAKE(1)
DEFINE_TAKE(2)
DEFINE_TAKE(4)
DEFINE_TAKE(8)
DEFINE_TAKE(16)

#define DEFINE_ADD(dtype, Part, parts)                                                             \
  static inline void add_one_##dtype(void *element, void *value) {                                 \
    for (int i = 0; element && i < (parts); i++) ((Part *)element)[i] += ((Part *)value)[i];       \
  }                                                                                                \
  static void add_##dtype(const lm_indexed_operands *on, int64_t first, int64_t count) {           \
    walk_run(on, first, count, (parts) * sizeof(Part), add_one_##dtype);                           \
  }
LM_INDEXED_TYPES(DEFINE_ADD)

static run_function *choose(const lm_indexed_command *command) {
#define ADDER(dtype, Part, parts) [dtype] = add_##dtype,
  static run_function *const adders[] = {LM_INDEXED_TYPES(ADDER)};
  static run_function *const takers[] = {
      [1] = take_1, [2] = take_2, [4] = take_4, [8] = take_8, [16] = take_16};
  if (command->job == LM_INDEXED_CHECK) return check_run;
  return command->job == LM_INDEXED_TAKE ? takers[command->size] : adders[command->dtype];
}

static void run_tile(const lm_indexed_operands *on, run_function *function, int64_t first) {
  int64_t end = lm_min(first + TILE_STEPS, on->count), row = on->extents[on->ndim - 1];
  while (first < end) {
    int64_t count = lm_min(end - first, row - first % row);
    function(on, first, count);
    first += count;
  }
}

static lm_status run(const lm_command *base) {
  const lm_indexed_command *command = (const lm_indexed_command *)base;
  const lm_indexed_operands *on = &command->on;
  run_function *function = choose(command);
#pragma omp parallel for num_threads(lm_cpu_threads((double)on->count)) if (command->job !=        \
                                                                            LM_INDEXED_ADD)
  for (int64_t first = 0; first < on->count; first += TILE_STEPS) run_tile(on, function, first);
  return LM_OK;
}

const lm_executor lm_cpu_indexed = {.run = run};
