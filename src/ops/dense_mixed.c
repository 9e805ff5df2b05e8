/* Work on square members of mixed sizes, by size classes (core/commands/size_classes.h). */
#include "ops/dense.h"
#include "ops/size_classes.h"

#include <stdlib.h>

typedef struct mixed_work {
  const lm_dense_work *work;
  lm_mixed operands[LM_DENSE_ROLES];
  lm_sorted_sizes sorted;
  double input_bytes;
} mixed_work;

static void release_mixed(mixed_work *self) {
  for (int role = 0; role < LM_DENSE_ROLES; role++) lm_array_release(&self->operands[role].storage);
  lm_array_release(&self->sorted.storage);
}

static bool has(const lm_dense_work *work, lm_dense_role role) {
  return work->operands[role].arrays;
}

static bool is_result(lm_dense_role role) { return role >= LM_DENSE_X && role <= LM_DENSE_Z; }
static bool is_written(lm_dense_role role) { return is_result(role) || role == LM_DENSE_INFO; }

/* Whether the columns of a matrix are those of B, which no size cuts. */
static bool has_b_columns(const lm_dense_work *work, lm_dense_role role) {
  return role == LM_DENSE_B ||
         (is_result(role) && work->job->results[role - LM_DENSE_X].columns == LM_B_COLUMNS);
}

static lm_status describe_operands(mixed_work *self) {
  const lm_dense_work *work = self->work;
  lm_dense_part whole = lm_dense_new_part(work, work->batch, work->b_axes);
  for (int role = 0; role < LM_DENSE_ROLES; role++) {
    const lm_operand *operand = &work->operands[role];
    if (operand->is_list)
      LM_TRY(lm_mixed_of_list(operand, false, &self->operands[role]));
    else if (operand->arrays)
      self->operands[role] =
          lm_mixed_of_array(operand->arrays, whole.axes[role], &work->batch,
                            work->sizes ? &self->sorted : NULL, !has_b_columns(work, role));
  }
  return LM_OK;
}

/* --- By way of padded copies --- */

/* Room for some members of one class. X is left out if it takes the place of an input. */
typedef struct padded_batch {
  lm_dense_part part;
  lm_array arrays[LM_DENSE_ROLES];
} padded_batch;

static void release_padded(padded_batch *padded) {
  for (int role = 0; role < LM_DENSE_ROLES; role++) lm_array_release(&padded->arrays[role]);
}

static lm_dense_role home_of(const lm_dense_work *work, lm_dense_role role) {
  if (role != LM_DENSE_X || !work->job->in_place) return role;
  return has(work, LM_DENSE_B) ? LM_DENSE_B : LM_DENSE_A;
}

static lm_status make_padded(const mixed_work *self, int64_t count, int64_t n, int64_t columns,
                             padded_batch *padded) {
  const lm_dense_work *work = self->work;
  padded->part = lm_dense_new_part(work, LM_SHAPE(count), 2);
  for (int role = 0; role < LM_DENSE_ROLES; role++) {
    lm_shape shape = LM_SHAPE(count, n, has_b_columns(work, role) ? columns : n);
    shape = lm_shape_leading(&shape, 1 + padded->part.axes[role]);
    if (has(work, role) && home_of(work, role) == (lm_dense_role)role)
      LM_TRY(lm_array_new(work->device, self->operands[role].dtype, &shape, &padded->arrays[role]));
  }
  return LM_OK;
}

static lm_status run_chunk(const mixed_work *self, const padded_batch *padded,
                           const lm_array *places) {
  static const lm_padding paddings[LM_DENSE_ROLES] = {
      [LM_DENSE_A] = LM_PAD_IDENTITY, [LM_DENSE_PIVOTS] = LM_PAD_SWAPS};
  const lm_dense_work *work = self->work;
  lm_dense_part part = padded->part;
  lm_array rows[LM_DENSE_ROLES];
  part.batch = places->shape;
  part.places = places;
  for (int role = 0; role < LM_DENSE_ROLES; role++) {
    if (!has(work, role)) continue;
    rows[role] =
        lm_array_sliced(&padded->arrays[home_of(work, role)], 0, 0, lm_array_size(places), 1);
    part.stacks[role] = lm_stack_of(rows[role]);
    /* A member with a bad pivot gets no code, and keeps what it had. */
    if (!is_written(role) || (role == LM_DENSE_INFO && has(work, LM_DENSE_PIVOTS)))
      LM_TRY(lm_pad(&self->operands[role], places, paddings[role], &rows[role]));
  }
  LM_TRY(lm_dense_submit_part(&part));
  for (int role = 0; role < LM_DENSE_ROLES; role++)
    if (has(work, role) && is_written(role))
      LM_TRY(lm_crop(&self->operands[role], places, &rows[role]));
  return LM_OK;
}

/* Runs the members at `places` as a plain batch of this size, in chunks of equal length. */
static lm_status run_padded(const mixed_work *self, const lm_array *places, int64_t n,
                            int64_t columns) {
  const lm_dense_work *work = self->work;
  int64_t count = lm_array_size(places), squares = work->job->in_place ? 1 : 2;
  double member_bytes =
      (double)n * (double)(squares * n + columns + 1) * (double)lm_dtype_size(work->dtype);
  int64_t length = lm_chunk_length(count, member_bytes, self->input_bytes);
  __attribute__((cleanup(release_padded))) padded_batch padded = {0};
  LM_TRY(make_padded(self, length, n, columns, &padded));
  for (int64_t first = 0; first < count; first += length) {
    lm_array chunk = lm_array_sliced(places, 0, first, lm_min(length, count - first), 1);
    LM_TRY(run_chunk(self, &padded, &chunk));
  }
  return LM_OK;
}

/* --- A padded batch with sizes --- */

static lm_status run_classes(const mixed_work *self) {
  const lm_dense_work *work = self->work;
  for (int i = 0; i < self->sorted.sort.classes; i++) {
    lm_dense_part part = lm_dense_whole_part(work);
    part.in_class = lm_members_of_class(&self->sorted, i);
    part.class_storage = &self->sorted.storage;
    part.class_size = lm_class_size(i);
    LM_TRY(lm_dense_submit_part(&part));
  }
  return LM_OK;
}

/* No class is known to the host, so every member is widened to the full size. */
static lm_status run_at_full_size(mixed_work *self, int64_t n) {
  const lm_dense_work *work = self->work;
  LM_SCOPED lm_array places = {0};
  LM_TRY(lm_all_places(work->device, lm_shape_size(&work->batch), &places));
  self->input_bytes = lm_bytes_in_use(work->operands[LM_DENSE_A].arrays);
  return run_padded(self, &places, n, self->operands[LM_DENSE_B].described.columns);
}

lm_status lm_dense_submit_sized(const lm_dense_work *work) {
  if (lm_shape_size(&work->batch) == 0) return LM_OK;
  __attribute__((cleanup(release_mixed))) mixed_work self = {work};
  int64_t n = lm_extent_back(work->operands[LM_DENSE_A].arrays, 1);
  bool classifies = work->job->takes_classes && n <= lm_largest_sorted_size(work->dtype);
  LM_TRY(
      lm_sort_sizes(work->sizes, &work->batch, n, classifies, work->index_reporter, &self.sorted));
  LM_TRY(describe_operands(&self));
  LM_TRY(classifies ? run_classes(&self) : run_at_full_size(&self, n));
  for (int role = LM_DENSE_X; role <= LM_DENSE_Z; role++)
    if (has(work, role) && !(classifies && self.operands[role].described.cuts_columns))
      LM_TRY(lm_clear_padding(&self.operands[role]));
  return LM_OK;
}

/* --- Lists --- */

/* A list's classes go by size and by the columns of B. A member that is too large for them runs as
 * it is. */
static const int64_t class_widths[] = {1, 4, 16, 64, 256};
enum {
  WIDTHS = LM_COUNT(class_widths),
  ON_ITS_OWN = LM_LIST_CLASSES * WIDTHS,
  /* No kernel is compiled for a size above this, so there a class is as large as its members. */
  LARGEST_COMPILED = 192,
};

static const lm_array *member_of(const lm_dense_work *work, lm_dense_role role, int64_t place) {
  const lm_operand *operand = &work->operands[role];
  return operand->is_list ? &operand->arrays[place] : operand->arrays;
}

static int b_axes_of(const lm_dense_work *work, const lm_array *b) {
  return work->operands[LM_DENSE_B].is_list ? b->shape.ndim : work->b_axes;
}

static int64_t columns_of(const lm_dense_work *work, int64_t place) {
  const lm_array *b = member_of(work, LM_DENSE_B, place);
  return !b ? 0 : b_axes_of(work, b) == 1 ? 1 : lm_extent_back(b, 1);
}

static lm_status make_members(const lm_dense_work *work, lm_dense_role role) {
  const lm_operand *results = &work->operands[role];
  const lm_dense_form *form = &work->job->results[role - LM_DENSE_X];
  for (int64_t place = 0; place < results->count; place++) {
    const lm_array *a = member_of(work, LM_DENSE_A, place), *b = member_of(work, LM_DENSE_B, place);
    lm_array *result = &results->arrays[place];
    result->dtype = lm_dense_result_type(form, work->dtype);
    result->shape = lm_dense_result_shape(form, &(lm_shape){0}, a, b, b ? b_axes_of(work, b) : 0);
    lm_pack_member(result, lm_dense_result_layout(form, a).column_major);
  }
  return lm_allocate_members(work->device, results);
}

/* What the members of one class need. */
typedef struct class_extents {
  int64_t n, columns;
} class_extents;

/* Returns whether all members have the same columns. */
static bool classify(mixed_work *self, uint8_t class_of[], class_extents extents[]) {
  const lm_dense_work *work = self->work;
  bool same_columns = true;
  for (int64_t place = 0; place < work->batch.extents[0]; place++) {
    int64_t n = lm_extent_back(member_of(work, LM_DENSE_A, place), 1);
    int64_t columns = columns_of(work, place);
    int size_class = lm_class_of(n), width = 0;
    while (width < WIDTHS && class_widths[width] < columns) width++;
    int own =
        size_class < LM_LIST_CLASSES && width < WIDTHS ? size_class * WIDTHS + width : ON_ITS_OWN;
    class_of[place] = (uint8_t)own;
    extents[own] =
        (class_extents){lm_max(extents[own].n, n), lm_max(extents[own].columns, columns)};
    same_columns &= columns == columns_of(work, 0);
    self->input_bytes += (double)n * (double)(n + columns) * (double)lm_dtype_size(work->dtype);
  }
  return same_columns;
}

static lm_status run_list(mixed_work *self) {
  const lm_dense_work *work = self->work;
  LM_AUTO_FREE uint8_t *class_of = malloc((size_t)work->batch.extents[0]);
  if (!class_of) return lm_no_host_memory(work->device->context);
  class_extents extents[ON_ITS_OWN + 1] = {0};
  bool same_columns = classify(self, class_of, extents);
  __attribute__((cleanup(lm_list_classes_release))) lm_list_classes sorted = {0};
  LM_TRY(lm_sort_list(work->device, class_of, work->batch.extents[0], ON_ITS_OWN + 1, &sorted));
  const int64_t *starts = sorted.starts;
  for (int i = 0; i < ON_ITS_OWN; i++) {
    lm_array places = lm_places_of_class(&sorted, i);
    if (lm_array_size(&places) == 0) continue;
    int64_t n = extents[i].n > LARGEST_COMPILED ? extents[i].n : lm_class_size(i / WIDTHS);
    int64_t width = class_widths[i % WIDTHS];
    LM_TRY(run_padded(self, &places, n, same_columns || width > 16 ? extents[i].columns : width));
  }
  return lm_dense_submit_groups(work, sorted.places + starts[ON_ITS_OWN],
                                starts[ON_ITS_OWN + 1] - starts[ON_ITS_OWN]);
}

lm_status lm_dense_submit_mixed(const lm_dense_work *work) {
  for (int role = LM_DENSE_X; role <= LM_DENSE_Z; role++)
    if (work->operands[role].is_list && !work->operands[role].arrays->storage)
      LM_TRY(make_members(work, role));
  __attribute__((cleanup(release_mixed))) mixed_work self = {work};
  LM_TRY(describe_operands(&self));
  return run_list(&self);
}
