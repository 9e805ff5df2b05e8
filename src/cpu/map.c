/* The map command. The shape is cut into boxes that fit the cache, and each thread takes a run of
 * them. An operand that is not dense within a box goes through a buffer that is. */
#include "core/commands/map.h"

#include "cpu/interpreter.h"
#include "cpu/strided.h"

#include <stdlib.h>

enum {
  BOX_ELEMENTS = 1024,     /* a few f32 buffers of this length fit a 32 KiB cache */
  CROSSING_SIDE = 64,      /* the side of a box when an operand runs along another axis */
  PIECE_BYTES = 256 << 10, /* of a plain copy */
  SHORTEST_RUN = 8,        /* a shorter axis is not worth an inner loop */
  /* On each thread's stack: one group of the largest type for every step and operand. */
  SCRATCH_BYTES = (LM_MAX_STEPS + LM_MAX_MAP_OPERANDS) * LM_LANES * sizeof(lm_c128),
};

/* --- Between an operand and a dense buffer --- */

typedef struct lm_box {
  int ndim, count;
  int64_t extents[LM_MAX_AXES];
  int64_t strides[LM_MAX_AXES]; /* of its dense buffers */
} lm_box;

/* Strides count elements. */
typedef struct walk {
  char *data;
  const int64_t *strides;
} walk;

/* The axis of the inner loop: the one that is closest in the operand, among those long enough. */
static int run_axis(const lm_box *box, const int64_t strides[]) {
  int best = box->ndim - 1;
  for (int axis = best - 1; axis >= 0; axis--) {
    bool closer = strides[axis] != 0 && llabs(strides[axis]) < llabs(strides[best]);
    if (box->extents[best] < SHORTEST_RUN ? box->extents[axis] > box->extents[best]
                                          : box->extents[axis] >= SHORTEST_RUN && closer)
      best = axis;
  }
  return best;
}

static void copy_box(const lm_box *box, int64_t size, int inner, walk to, walk from) {
  int64_t index[LM_MAX_AXES] = {0}, to_offset = 0, from_offset = 0;
  for (int axis = 0; axis >= 0;) {
    lm_copy_run(size, box->extents[inner], to.data + to_offset * size, to.strides[inner],
                from.data + from_offset * size, from.strides[inner]);
    for (axis = box->ndim - 1; axis >= 0; axis--) {
      if (axis == inner) continue;
      int64_t move = index[axis] + 1 < box->extents[axis] ? 1 : -index[axis];
      index[axis] += move;
      to_offset += move * to.strides[axis];
      from_offset += move * from.strides[axis];
      if (move == 1) break;
    }
  }
}

static bool is_dense(const lm_box *box, const int64_t strides[]) {
  for (int axis = 0; axis < box->ndim; axis++)
    if (box->extents[axis] > 1 && strides[axis] != box->strides[axis]) return false;
  return true;
}

/* --- Boxes --- */

typedef struct job {
  const lm_map_command *command;
  lm_program program;
  int64_t sides[LM_MAX_AXES], counts[LM_MAX_AXES]; /* a whole box, and how many cover each axis */
  int64_t boxes, buffer_bytes;
} job;

static int crossing_axis(const lm_map_command *command) {
  int axis = -1;
  for (int i = 0; axis < 0 && i < lm_tape_operands(&command->formula.tape); i++)
    axis = lm_map_crossing_axis(command, i);
  return axis;
}

/* Widens one side as far as `most` elements allow, and returns the box's new size. */
static int64_t widen_side(job *work, int axis, int64_t size, int64_t most) {
  int64_t others = size / work->sides[axis];
  work->sides[axis] = lm_min(work->command->shape.extents[axis], most / others);
  return others * work->sides[axis];
}

static void choose_boxes(job *work) {
  const lm_shape *shape = &work->command->shape;
  int buffers = work->program.slots + lm_tape_operands(&work->command->formula.tape);
  int crossing = crossing_axis(work->command), last = shape->ndim - 1;
  int64_t room = SCRATCH_BYTES / (buffers * work->program.widest) / LM_LANES * LM_LANES;
  int64_t most = lm_min(room, crossing < 0 ? BOX_ELEMENTS : CROSSING_SIDE * CROSSING_SIDE),
          size = 1;
  for (int axis = 0; axis <= last; axis++) work->sides[axis] = 1;
  if (crossing >= 0) {
    size = widen_side(work, last, size, lm_min(most, CROSSING_SIDE));
    size = widen_side(work, crossing, size, most);
  }
  work->boxes = 1;
  for (int axis = last; axis >= 0; axis--) {
    size = widen_side(work, axis, size, most);
    work->counts[axis] = lm_ceil_div(shape->extents[axis], work->sides[axis]);
    work->boxes *= work->counts[axis];
  }
  work->buffer_bytes = lm_round_up(size, LM_LANES) * work->program.widest;
}

static lm_box box_at(const job *work, int64_t number, int64_t corner[]) {
  const lm_shape *shape = &work->command->shape;
  lm_box box = {.ndim = shape->ndim, .count = 1};
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    corner[axis] = number % work->counts[axis] * work->sides[axis];
    number /= work->counts[axis];
    box.extents[axis] = lm_min(work->sides[axis], shape->extents[axis] - corner[axis]);
    box.strides[axis] = box.count;
    box.count *= (int)box.extents[axis];
  }
  return box;
}

static void run_box(const job *work, int64_t number, char *scratch) {
  const lm_tape *tape = &work->command->formula.tape;
  int64_t corner[LM_MAX_AXES];
  lm_box box = box_at(work, number, corner);
  walk places[LM_MAX_MAP_OPERANDS];
  void *dense[LM_MAX_MAP_OPERANDS];
  int count = lm_tape_operands(tape);
  for (int i = 0; i < count; i++) {
    const lm_map_operand *operand = &work->command->operands[i];
    int64_t size = lm_dtype_size(lm_tape_dtype(tape, i)), offset = 0;
    for (int axis = 0; axis < box.ndim; axis++) offset += corner[axis] * operand->strides[axis];
    places[i] = (walk){operand->data + offset * size, operand->strides};
    dense[i] = is_dense(&box, operand->strides) ? places[i].data : scratch + i * work->buffer_bytes;
    if (i < tape->inputs && dense[i] != places[i].data)
      copy_box(&box, size, run_axis(&box, operand->strides), (walk){dense[i], box.strides},
               places[i]);
  }
  lm_program_run(&work->program, box.count, dense, scratch + count * work->buffer_bytes);
  for (int i = tape->inputs; i < count; i++)
    if (dense[i] != places[i].data)
      copy_box(&box, lm_dtype_size(lm_tape_dtype(tape, i)), run_axis(&box, places[i].strides),
               places[i], (walk){dense[i], box.strides});
}

static void run_share(const job *work, int share, int shares) {
  _Alignas(64) char scratch[SCRATCH_BYTES];
  int64_t each = lm_ceil_div(work->boxes, shares), end = lm_min(work->boxes, (share + 1) * each);
  for (int64_t number = share * each; number < end; number++) run_box(work, number, scratch);
}

/* The bytes of a map that only copies one stretch of memory to another; else 0. */
static int64_t plain_copy_bytes(const lm_map_command *command) {
  const lm_tape *tape = &command->formula.tape;
  bool plain = lm_tape_operands(tape) == 2 && tape->steps[tape->results[0]].op == LM_OP_INPUT &&
               command->shape.ndim == 1 && command->operands[0].strides[0] == 1 &&
               command->operands[1].strides[0] == 1;
  return plain ? command->shape.extents[0] * lm_dtype_size(lm_tape_dtype(tape, 0)) : 0;
}

/* Threads draw their pieces, so that one that is held up does not hold up the copy. */
static void copy_plainly(char *target, const char *source, int64_t bytes) {
#pragma omp parallel for schedule(dynamic)
  for (int64_t at = 0; at < bytes; at += PIECE_BYTES)
    memmove(target + at, source + at, (size_t)lm_min(PIECE_BYTES, bytes - at));
}

static lm_status run(const lm_command *base) {
  job work;
  work.command = (const lm_map_command *)base;
  int64_t bytes = plain_copy_bytes(work.command);
  if (bytes >= (int64_t)4 * PIECE_BYTES) {
    copy_plainly(work.command->operands[1].data, work.command->operands[0].data, bytes);
    return LM_OK;
  }
  lm_program_plan(&work.command->formula, &work.program);
  choose_boxes(&work);
  /* A step is one vector operation for several elements. */
  double operations =
      (double)lm_shape_size(&work.command->shape) * work.command->formula.tape.length;
  int threads = (int)lm_min(work.boxes, lm_cpu_threads(operations / 4));
  if (threads == 1) {
    run_share(&work, 0, 1);
    return LM_OK;
  }
#pragma omp parallel for schedule(static, 1)
  for (int share = 0; share < threads; share++) run_share(&work, share, threads);
  return LM_OK;
}

const lm_executor lm_cpu_map = {.run = run};
