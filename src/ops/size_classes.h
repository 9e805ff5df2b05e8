/* Members of mixed sizes: `sizes`, lists, and their way into and out of padded batches. */
#pragma once

#include "core/commands/size_classes.h"
#include "ops/batch.h"

/* The option `sizes` must hold integers on this device, in a shape that broadcasts to the batch. */
lm_status lm_require_sizes(const lm_array *sizes, const lm_device *device, const lm_shape *batch);
lm_status lm_refuse_sizes_of_list(lm_context *context);

/* What LM_SIZES_SORT leaves on the device. */
typedef struct lm_sorted_sizes {
  lm_array storage; /* the caller releases it */
  lm_size_sort sort;
} lm_sorted_sizes;

/* Reports sizes outside 0..largest, and sorts the rest if `classifies`. The batch has members. */
lm_status lm_sort_sizes(const lm_array *sizes, const lm_shape *batch, int64_t largest,
                        bool classifies, lm_reporter reporter, lm_sorted_sizes *sorted);

LM_INLINE lm_class_members lm_members_of_class(const lm_sorted_sizes *sorted, int class_index) {
  const lm_size_sort *sort = &sorted->sort;
  return (lm_class_members){sort->entries + class_index * sort->shape.count,
                            sort->counts + class_index, sort->largest};
}

/* An operand whose members have mixed sizes. */
typedef struct lm_mixed {
  lm_mixed_batch described;
  lm_batch_shape shape;
  lm_array storage;      /* keeps the members alive; the caller releases it */
  const lm_array *sizes; /* the storage of the sizes, or NULL */
  lm_dtype dtype;
} lm_mixed;

/* The members of an array, which are its last `axes`, over a batch. `sorted`, if given, cuts their
 * rows, and their columns too if `cuts_columns`. */
lm_mixed lm_mixed_of_array(const lm_array *array, int axes, const lm_shape *batch,
                           const lm_sorted_sizes *sorted, bool cuts_columns);

/* The members of a list of one type, of which there is at least one. A vector is a column, unless
 * it is transposed. */
lm_status lm_mixed_of_list(const lm_operand *list, bool transposed, lm_mixed *mixed);

/* Move the members at `places`, an i64 vector, to and from the rows of a contiguous batch. */
lm_status lm_pad(const lm_mixed *mixed, const lm_array *places, lm_padding padding,
                 const lm_array *padded);
lm_status lm_crop(const lm_mixed *mixed, const lm_array *places, const lm_array *padded);

/* The places 0 to count - 1. */
lm_status lm_all_places(lm_device *device, int64_t count, lm_array *places);

/* Workspace may be as large as the input, or 256 MiB. Copies get a third of that, since a vendor's
 * routine copies them once more. */
LM_INLINE double lm_room_for_copies(double input_bytes) { return fmax(0x1p28, input_bytes) / 3; }

/* How many of `count` padded members to hold at once. The chunks come out equally long. */
int64_t lm_chunk_length(int64_t count, double member_bytes, double input_bytes);

/* The memory that an array takes, which for an expanded view is less than its size suggests. */
LM_INLINE double lm_bytes_in_use(const lm_array *array) {
  lm_span span = lm_array_span(array);
  return (double)lm_min(lm_array_bytes(array), (int64_t)(span.end - span.start));
}

/* Zeroes all that the sizes cut off. */
lm_status lm_clear_padding(const lm_mixed *mixed);

/* Makes new arrays of a list whose members have only their shapes, type and strides, which leave no
 * gaps. They share one allocation. */
lm_status lm_allocate_members(lm_device *device, const lm_operand *list);

/* A list has size classes up to 512. A larger member is work enough for a command of its own. */
enum { LM_LIST_CLASSES = 13 };

/* An array beside a list is copied for each member, which is worth it only for small matrices. */
LM_INLINE bool lm_goes_by_classes(const lm_operand *operand) {
  const lm_array *array = operand->arrays;
  return operand->is_list || (lm_extent_back(array, 1) <= 32 &&
                              (array->shape.ndim < 2 || lm_extent_back(array, 2) <= 32));
}

/* The places of a list, sorted by class. Those of class c are places[starts[c]..starts[c + 1]]. */
typedef struct lm_list_classes {
  int64_t *starts, *places;
  lm_array device_places;
} lm_list_classes;

/* `class_of` has a number below `classes` for each of `count` members. */
lm_status lm_sort_list(lm_device *device, const uint8_t class_of[], int64_t count, int classes,
                       lm_list_classes *sorted);
void lm_list_classes_release(lm_list_classes *sorted);

LM_INLINE lm_array lm_places_of_class(const lm_list_classes *sorted, int class_index) {
  const int64_t *start = &sorted->starts[class_index];
  return lm_array_sliced(&sorted->device_places, 0, start[0], start[1] - start[0], 1);
}

/* Gives a vector or a matrix that has only its shape the strides of a new array. */
LM_INLINE void lm_pack_member(lm_array *member, bool column_major) {
  member->strides[0] = member->strides[1] = 1;
  if (member->shape.ndim == 2)
    member->strides[column_major] = lm_max(member->shape.extents[!column_major], 1);
}
