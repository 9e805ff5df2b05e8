/* Reductions on the CPU. A tile is a set of lanes that takes in rows of elements. Either its lanes
 * are different results and a row is one place of the reduced axes ("across"), or it is one result
 * and a row is a run of places ("along"). Rows are merged pairwise, in a tree that depends on the
 * shapes alone, so threads may take any tiles and branches without changing a bit. */
#include "cpu/reduce.h"

#include "cpu/cpu.h"

enum {
  FEW_LANES = 16, /* fewer neighbours than this do not pay for a vector loop */
  SHORT_AXIS = 48 /* a reduced axis up to this long goes across, however it lies */
};

typedef struct job {
  const lm_reduce_command *command;
  const lm_lane_loops *loops;
  bool across;
  int width;          /* the lanes of a full tile */
  int64_t run, tiles; /* no tile spans two runs of this many results */
  int64_t rows;       /* of each tile */
  int64_t task_rows;  /* a branch of more rows is shared with idle threads */
} job;

/* Where the lanes' elements lie, from the first one's. */
typedef struct spacing {
  int64_t x[LM_MOST_LANES], y[LM_MOST_LANES], out[LM_MOST_LANES];
  bool x_is_dense, y_is_dense;
} spacing;

typedef struct tile {
  const job *job;
  int width;
  lm_offsets origin;
  const spacing *spacing;
} tile;

static bool within_one_run(const lm_axes *axes, int64_t first, int count) {
  return axes->ndim == 1 || first % lm_fastest_extent(axes) + count <= lm_fastest_extent(axes);
}

static void set_lane(spacing *lanes, int lane, lm_offsets at) {
  lanes->x[lane] = at.x, lanes->y[lane] = at.y, lanes->out[lane] = at.out;
}

static void space_evenly(lm_offsets stride, int count, spacing *lanes) {
  for (int lane = 0; lane < count; lane++)
    set_lane(lanes, lane, lm_offsets_moved((lm_offsets){0}, stride, lane));
  lanes->x_is_dense = stride.x == 1;
  lanes->y_is_dense = stride.y == 1;
}

/* For places that wrap around the fastest axis. */
static void space_unevenly(const lm_axes *axes, int64_t first, int count, spacing *lanes) {
  lm_offsets back = lm_offsets_moved((lm_offsets){0}, lm_axes_offsets(axes, first), -1);
  int64_t extent = lm_fastest_extent(axes), left = extent - first % extent;
  for (int lane = 0; lane < count; left = extent) {
    lm_offsets start = lm_offsets_moved(back, lm_axes_offsets(axes, first + lane), 1);
    for (int64_t step = 0; step < left && lane < count; step++)
      set_lane(lanes, lane++, lm_offsets_moved(start, lm_fastest_stride(axes), step));
  }
  lanes->x_is_dense = lanes->y_is_dense = false;
}

/* The elements in the working type: where they are if that will do, and else in `buffer`. */
static const void *staged(const job *self, lm_dtype dtype, const char *first,
                          const int64_t *offsets, int count, void *buffer) {
  lm_dtype work = self->command->types.work;
  if (!offsets && dtype == work) return first;
  self->loops->gather(dtype, lm_dtype_is_complex(work), first, offsets, count, buffer);
  return buffer;
}

static void add_row(const tile *self, int64_t row, lm_lanes *lanes) {
  const lm_reduce_command *command = self->job->command;
  const lm_axes *reduced = &command->on.reduced;
  lm_reduce_types types = command->types;
  lm_terms terms = {.count = self->width, .place = row};
  const spacing *spaced = self->spacing;
  spacing uneven;
  if (!self->job->across) {
    terms.place = row * self->width, terms.place_step = 1;
    terms.count = (int)lm_min(self->width, reduced->count - terms.place);
    if (!within_one_run(reduced, terms.place, terms.count)) {
      space_unevenly(reduced, terms.place, terms.count, &uneven);
      spaced = &uneven;
    }
  }
  lm_offsets at = lm_offsets_moved(self->origin, lm_axes_offsets(reduced, terms.place), 1);
  _Alignas(64) double x_buffer[2 * LM_MOST_LANES], y_buffer[2 * LM_MOST_LANES];
  terms.x = terms.y = staged(self->job, types.x, command->on.x + at.x * lm_dtype_size(types.x),
                             spaced->x_is_dense ? NULL : spaced->x, terms.count, x_buffer);
  if (lm_reduction_operands(command->reduction) == 2)
    terms.y = staged(self->job, types.y, command->on.y + at.y * lm_dtype_size(types.y),
                     spaced->y_is_dense ? NULL : spaced->y, terms.count, y_buffer);
  self->job->loops->add(command, lanes, &terms);
}

static void reduce_rows(const tile *self, int64_t first, int64_t count, lm_lanes *lanes) {
  const job *work = self->job;
  if (count <= LM_LEAF_ROWS) {
    work->loops->start(work->command, lanes, self->width);
    for (int64_t row = first; row < first + count; row++) add_row(self, row, lanes);
    return;
  }
  lm_lanes later;
  int64_t half = count / 2;
  if (count > work->task_rows) {
#pragma omp task shared(later)
    reduce_rows(self, first + half, count - half, &later);
    reduce_rows(self, first, half, lanes);
#pragma omp taskwait
  } else {
    reduce_rows(self, first, half, lanes);
    reduce_rows(self, first + half, count - half, &later);
  }
  work->loops->merge(work->command, lanes, &later, 0, self->width);
}

static void reduce_tile(const job *self, const spacing *even, int64_t number) {
  const lm_reduce_command *command = self->command;
  const lm_axes *kept = &command->on.kept;
  tile part = {.job = self, .width = self->width, .spacing = even};
  int64_t first = number;
  spacing uneven;
  if (self->across) {
    int64_t tiles_in_run = lm_ceil_div(self->run, self->width);
    int64_t in_run = number % tiles_in_run * self->width;
    first = number / tiles_in_run * self->run + in_run;
    part.width = (int)lm_min(self->width, self->run - in_run);
    if (!within_one_run(kept, first, part.width)) {
      space_unevenly(kept, first, part.width, &uneven);
      part.spacing = &uneven;
    }
  }
  part.origin = lm_axes_offsets(kept, first);
  lm_lanes lanes;
  reduce_rows(&part, 0, self->rows, &lanes);
  int results = part.width;
  for (; !self->across && results > 1; results -= results / 2)
    self->loops->merge(command, &lanes, &lanes, results - results / 2, results / 2);
  char *out = command->on.out + part.origin.out * lm_dtype_size(command->types.out);
  self->loops->finish(command, &lanes, results, out, part.spacing->out);
}

const lm_lane_loops *lm_lane_loops_for(lm_dtype work) {
  lm_dtype part = lm_dtypes[work].real;
  if (part == LM_I64) return &lm_lane_loops_i64;
  return part == LM_F32 ? &lm_lane_loops_f32 : &lm_lane_loops_f64;
}

int lm_row_width(int64_t count) {
  return (int)lm_min(LM_MOST_LANES, lm_round_up(count / 8 + 1, FEW_LANES));
}

static job plan_job(const lm_reduce_command *command) {
  const lm_reduce_operands *on = &command->on;
  job self = {.command = command, .task_rows = INT64_MAX};
  self.loops = lm_lane_loops_for(command->types.work);
  bool side_by_side = lm_runs_across(on) && lm_fastest_extent(&on->kept) >= FEW_LANES;
  self.across = side_by_side || (on->reduced.count <= SHORT_AXIS && on->kept.count > 1);
  if (self.across) {
    self.run = side_by_side ? lm_fastest_extent(&on->kept) : on->kept.count;
    /* Lanes that lie far apart each hold a cache line from one row to the next. */
    self.width = (int)lm_min(self.run, side_by_side ? LM_MOST_LANES : LM_MOST_LANES / 4);
    self.tiles = on->kept.count / self.run * lm_ceil_div(self.run, self.width);
    self.rows = on->reduced.count;
  } else {
    self.width = lm_row_width(on->reduced.count);
    self.tiles = on->kept.count;
    self.rows = lm_ceil_div(on->reduced.count, self.width);
  }
  return self;
}

static lm_status run(const lm_command *base) {
  const lm_reduce_command *command = (const lm_reduce_command *)base;
  const lm_reduce_operands *on = &command->on;
  job self = plan_job(command);
  spacing even;
  space_evenly(lm_fastest_stride(self.across ? &on->kept : &on->reduced), self.width, &even);
  /* A vector instruction takes several elements. */
  int threads = lm_cpu_threads((double)on->kept.count * (double)on->reduced.count / 4);
  if (threads == 1) {
    for (int64_t number = 0; number < self.tiles; number++) reduce_tile(&self, &even, number);
    return LM_OK;
  }
  int64_t pieces = 4 * (int64_t)threads;
  if (self.tiles < pieces) self.task_rows = self.rows / lm_ceil_div(pieces, self.tiles);
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_t number = 0; number < self.tiles; number++) reduce_tile(&self, &even, number);
  return LM_OK;
}

const lm_executor lm_cpu_reduce = {.run = run};
