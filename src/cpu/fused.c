/* Fused commands on the CPU. The body runs part after part on one block of places at a time, so
 * that each vector passes through the cache once. Blocks are rows of cpu/reduce.c, merged in its
 * tree, so every result has the bits that the separate commands give. */
#include "core/commands/fused.h"

#include "core/commands/blas.h"
#include "cpu/interpreter.h"
#include "cpu/reduce.h"
#include "cpu/sparse_product.h"
#include "cpu/strided.h"

enum {
  BLOCK_ROWS = 2,
  SCRATCH_BYTES = LM_FUSED_STEPS * LM_LANES * sizeof(lm_c128), /* a group for every step */
};

typedef struct job {
  const lm_fused_command *command;
  const lm_fused_program *program;
  lm_any_number scalars[LM_FUSED_VARIABLES];
  bool in_body[LM_FUSED_VARIABLES]; /* a body's part takes it as a whole block */
  int reduction_count;
  lm_reduce_command reductions[LM_FUSED_REDUCTIONS]; /* only what the lane loops read */
  const lm_lane_loops *loops;
  int width;         /* of a row */
  int64_t task_rows; /* a branch of more rows is shared with idle threads */
} job;

/* Some places, with where each variable's elements are. */
typedef struct block {
  int64_t first;
  int count;
  char *dense[LM_FUSED_VARIABLES];
} block;

/* --- Parts --- */

static void run_map(const job *self, const lm_fused_part *part, const block *at) {
  _Alignas(64) char scratch[SCRATCH_BYTES];
  lm_program map;
  lm_program_plan_tape(lm_part_tape(self->program, part), self->command->numbers + part->numbers,
                       &map);
  int most = SCRATCH_BYTES / (map.slots * map.widest) / LM_LANES * LM_LANES;
  void *operands[LM_MAX_MAP_OPERANDS];
  for (int done = 0; done < at->count; done += most) {
    for (int i = 0; i < part->inputs + part->outputs; i++)
      operands[i] = at->dense[part->variables[i]] + done * lm_dtype_size(part->dtypes[i]);
    lm_program_run(&map, (int)lm_min(most, at->count - done), operands, scratch);
  }
}

static void run_axpy(const job *self, const lm_fused_part *part, const block *at) {
  lm_blas_command axpy; /* its base is not read */
  const void *alpha = part->inputs > 2 ? (const void *)&self->scalars[part->variables[2]]
                                       : self->command->numbers + part->numbers;
  char *y = at->dense[part->variables[part->inputs]];
  axpy.routine = LM_BLAS_AXPY;
  axpy.dtype = part->dtypes[0];
  axpy.on = (lm_blas_operands){.coefficients.alpha.address = alpha,
                               .x = {at->dense[part->variables[0]], 1},
                               .y = {y, 1},
                               .n = at->count};
  if (y != at->dense[part->variables[1]]) /* a scalar's new value has its own place */
    memcpy(y, at->dense[part->variables[1]], (size_t)lm_dtype_size(axpy.dtype));
  (void)lm_cpu_blas.run(&axpy.base);
}

static void run_product(const job *self, const lm_fused_part *part, const block *at) {
  lm_rows rows = self->command->matrix;
  rows.starts += at->first;
  rows.rows = at->count;
  lm_cpu_rows_times_vector(part->dtypes[0], &rows, self->command->factor,
                           at->dense[part->variables[0]]);
}

static void run_part(const job *self, const lm_fused_part *part, const block *at) {
  if (part->kind == LM_PART_MAP)
    run_map(self, part, at);
  else if (part->kind == LM_PART_AXPY)
    run_axpy(self, part, at);
  else
    run_product(self, part, at);
}

/* The elements in the working type: where they are if that will do, and else in `buffer`. */
static const void *staged(const job *self, const lm_fused_part *part, int operand,
                          const char *dense, lm_terms terms, void *buffer) {
  lm_dtype dtype = part->dtypes[operand];
  if (dtype == part->work) return dense;
  self->loops->gather(dtype, lm_dtype_is_complex(part->work), dense, NULL, terms.count, buffer);
  return buffer;
}

static void add_rows(const job *self, const lm_fused_part *part, const block *at, int reduction,
                     lm_lanes *lanes) {
  _Alignas(64) double buffers[2][2 * LM_MOST_LANES];
  for (int done = 0; done < at->count; done += self->width) {
    lm_terms terms = {.count = (int)lm_min(self->width, at->count - done),
                      .place = at->first + done,
                      .place_step = 1};
    for (int i = 0; i < 2; i++) {
      const char *dense = at->dense[part->variables[i]] + done * lm_dtype_size(part->dtypes[i]);
      *(i == 0 ? &terms.x : &terms.y) = staged(self, part, i, dense, terms, buffers[i]);
    }
    self->loops->add(&self->reductions[reduction], lanes, &terms);
  }
}

/* --- The body --- */

static bool needs_buffer(const job *self, int variable) {
  return self->in_body[variable] && self->command->views[variable].stride != 1;
}

static int64_t size_of(const job *self, int variable) {
  return lm_dtype_size(self->program->variables[variable].dtype);
}

static int64_t buffer_bytes(const job *self, int variable) {
  if (!needs_buffer(self, variable)) return 0;
  return lm_round_up(size_of(self, variable) * BLOCK_ROWS * self->width, 64);
}

static char *element_at(const job *self, int variable, int64_t place) {
  const lm_fused_view *view = &self->command->views[variable];
  return view->data + place * view->stride * size_of(self, variable);
}

static void run_block(const job *self, block *at, lm_lanes lanes[]) {
  const lm_fused_program *program = self->program;
  const lm_fused_view *views = self->command->views;
  for (int i = 0; i < program->variable_count; i++)
    if (views[i].stride == 1)
      at->dense[i] = element_at(self, i, at->first);
    else if (views[i].stride != 0 && program->variables[i].loaded)
      lm_copy_run(size_of(self, i), at->count, at->dense[i], 1, element_at(self, i, at->first),
                  views[i].stride);
  for (int i = 0, reduction = 0; i < program->part_count; i++) {
    const lm_fused_part *part = &program->parts[i];
    if (part->kind == LM_PART_REDUCE)
      add_rows(self, part, at, reduction, &lanes[reduction]), reduction++;
    else if (part->phase == LM_PHASE_BODY)
      run_part(self, part, at);
  }
  for (int i = 0; i < program->variable_count; i++)
    if (views[i].stride != 0 && views[i].stride != 1 && program->variables[i].stored)
      lm_copy_run(size_of(self, i), at->count, element_at(self, i, at->first), views[i].stride,
                  at->dense[i], 1);
}

/* Its buffers must not be in each frame of the recursion. */
__attribute__((noinline)) static void run_leaf(const job *self, int64_t first_row, int64_t rows,
                                               lm_lanes lanes[]) {
  int64_t bytes = 1, side = (int64_t)BLOCK_ROWS * self->width;
  for (int i = 0; i < self->program->variable_count; i++) bytes += buffer_bytes(self, i);
  _Alignas(64) char buffers[bytes];
  block at = {.first = first_row * self->width};
  bytes = 0;
  for (int i = 0; i < self->program->variable_count; bytes += buffer_bytes(self, i++)) {
    at.dense[i] = buffers + bytes;
    if (needs_buffer(self, i) && !self->program->variables[i].is_vector)
      lm_copy_run(size_of(self, i), side, at.dense[i], 1, (const char *)&self->scalars[i], 0);
  }
  for (int i = 0; i < self->reduction_count; i++)
    self->loops->start(&self->reductions[i], &lanes[i], self->width);
  int64_t end = lm_min((first_row + rows) * self->width, self->command->count);
  for (; at.first < end; at.first += side) {
    at.count = (int)lm_min(side, end - at.first);
    run_block(self, &at, lanes);
  }
}

static void run_rows(const job *self, int64_t first, int64_t count, lm_lanes lanes[]) {
  if (count <= LM_LEAF_ROWS) {
    run_leaf(self, first, count, lanes);
    return;
  }
  lm_lanes later[lm_max(self->reduction_count, 1)];
  int64_t half = count / 2;
  if (count > self->task_rows) {
#pragma omp task shared(later)
    run_rows(self, first + half, count - half, later);
    run_rows(self, first, half, lanes);
#pragma omp taskwait
  } else {
    run_rows(self, first, half, lanes);
    run_rows(self, first + half, count - half, later);
  }
  for (int i = 0; i < self->reduction_count; i++)
    self->loops->merge(&self->reductions[i], &lanes[i], &later[i], 0, self->width);
}

static void finish_reductions(job *self, lm_lanes lanes[]) {
  for (int i = 0; i < self->reduction_count; i++) {
    const lm_reduce_command *command = &self->reductions[i];
    for (int left = self->width; left > 1; left -= left / 2)
      self->loops->merge(command, &lanes[i], &lanes[i], left - left / 2, left / 2);
    self->loops->finish(command, &lanes[i], 1, command->on.out, &(int64_t){0});
  }
}

/* A step of a tape is one vector operation for several elements; an entry of a matrix is not. */
static double operations_of(const job *self) {
  double steps = 0;
  for (int i = 0; i < self->program->part_count; i++) {
    const lm_fused_part *part = &self->program->parts[i];
    if (part->phase == LM_PHASE_BODY)
      steps += part->kind == LM_PART_MAP ? lm_part_tape(self->program, part)->length : 1;
  }
  return (double)self->command->count * steps / 4 + 4 * (double)self->command->matrix.count;
}

static void run_body(job *self) {
  lm_lanes lanes[LM_FUSED_REDUCTIONS];
  int64_t count = self->command->count;
  self->width = lm_row_width(count);
  int64_t rows = lm_ceil_div(count, self->width);
  int threads = (int)lm_min(lm_cpu_threads(operations_of(self)), lm_ceil_div(rows, LM_LEAF_ROWS));
  self->task_rows = threads == 1 ? INT64_MAX : rows / (4 * (int64_t)threads);
  if (threads == 1) {
    run_rows(self, 0, rows, lanes);
  } else {
#pragma omp parallel
#pragma omp single
    run_rows(self, 0, rows, lanes);
  }
  finish_reductions(self, lanes);
}

/* --- The command --- */

static void plan_reduction(job *self, const lm_fused_part *part) {
  lm_reduce_command *command = &self->reductions[self->reduction_count++];
  command->reduction = part->reduction;
  command->types = (lm_reduce_types){.out = part->dtypes[2], .work = part->work};
  command->on.out = (char *)&self->scalars[part->variables[2]];
  command->on.reduced.count = self->command->count;
  self->loops = lm_lane_loops_for(part->work);
}

static void plan_parts(job *self) {
  const lm_fused_program *program = self->program;
  for (int i = 0; i < program->variable_count; i++)
    self->in_body[i] = program->variables[i].is_vector;
  for (int i = 0; i < program->part_count; i++) {
    const lm_fused_part *part = &program->parts[i];
    if (part->kind == LM_PART_REDUCE) plan_reduction(self, part);
    for (int j = 0; part->phase == LM_PHASE_BODY && part->kind != LM_PART_AXPY && j < part->inputs;
         j++)
      self->in_body[part->variables[j]] = true;
  }
}

static void run_scalars(job *self, lm_phase phase) {
  block one = {.count = 1};
  for (int i = 0; i < self->program->variable_count; i++) one.dense[i] = (char *)&self->scalars[i];
  for (int i = 0; i < self->program->part_count; i++)
    if (self->program->parts[i].phase == phase) run_part(self, &self->program->parts[i], &one);
}

static lm_status run(const lm_command *base) {
  const lm_fused_command *command = (const lm_fused_command *)base;
  const lm_fused_variable *variables = command->program.variables;
  job self = {.command = command, .program = &command->program};
  plan_parts(&self);
  for (int i = 0; i < command->program.variable_count; i++)
    if (!variables[i].is_vector && variables[i].loaded)
      memcpy(&self.scalars[i], command->views[i].data, (size_t)size_of(&self, i));
  run_scalars(&self, LM_PHASE_HEAD);
  if (command->count > 0) run_body(&self);
  run_scalars(&self, LM_PHASE_TAIL);
  for (int i = 0; i < command->program.variable_count; i++)
    if (!variables[i].is_vector && variables[i].stored)
      memcpy(command->views[i].data, &self.scalars[i], (size_t)size_of(&self, i));
  return LM_OK;
}

const lm_executor lm_cpu_fused = {.run = run};
