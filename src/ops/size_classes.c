#include "ops/size_classes.h"

#include "core/commands/coefficient.h"
#include "ops/generate.h"
#include "ops/transfer.h"
#include "ops/views.h"

#include <stdlib.h>

lm_status lm_require_sizes(const lm_array *sizes, const lm_device *device, const lm_shape *batch) {
  LM_TRY(lm_require_device(sizes, "sizes", device));
  if (lm_dtype_kind(sizes->dtype) != LM_KIND_INTEGER)
    return lm_refuse(device->context,
                     "sizes has type %s, but needs an integer type; convert it with astype",
                     lm_dtype_name(sizes->dtype));
  if (lm_shape_broadcasts_to(&sizes->shape, batch)) return LM_OK;
  return lm_refuse(device->context, "sizes has shape %s, but the batch has %s",
                   lm_shape_text(&sizes->shape).text, lm_shape_text(batch).text);
}

lm_status lm_refuse_sizes_of_list(lm_context *context) {
  return lm_refuse(context, "sizes goes with a padded batch, but an operand is a list");
}

static lm_size_classes_command new_command(lm_device *device, lm_size_job job) {
  return (lm_size_classes_command){LM_COMMAND(SIZE_CLASSES, lm_size_classes_command, device), job};
}

lm_status lm_sort_sizes(const lm_array *sizes, const lm_shape *batch, int64_t largest,
                        bool classifies, lm_reporter reporter, lm_sorted_sizes *sorted) {
  lm_size_classes_command command = new_command(lm_array_device(sizes), LM_SIZES_SORT);
  lm_size_sort *sort = &command.sort;
  int classes = classifies ? lm_class_of(largest) + 1 : 0;
  *sort = (lm_size_sort){
      .dtype = sizes->dtype, .classes = classes, .largest = largest, .reporter = reporter};
  lm_stack given = lm_stack_of(*sizes);
  lm_describe_batches(&command.base, batch, 1, &(lm_batch_use){&given, 0, &sort->given},
                      &sort->shape);
  int64_t count = sort->shape.count, words = classes * (1 + count) + lm_ceil_div(count, 2);
  LM_TRY(lm_array_new(command.base.device, LM_I64, &LM_SHAPE(words), &sorted->storage));
  lm_command_use(&command.base, &sorted->storage);
  sort->counts = (uint64_t *)sorted->storage.data;
  sort->entries = sort->counts + classes;
  sort->sizes = (int32_t *)(sort->entries + classes * count);
  sorted->sort = *sort;
  return lm_submit(&command.base);
}

/* --- Operands --- */

lm_mixed lm_mixed_of_array(const lm_array *array, int axes, const lm_shape *batch,
                           const lm_sorted_sizes *sorted, bool cuts_columns) {
  lm_mixed mixed = {.described = {.rows = axes >= 1 ? lm_extent_back(array, axes) : 1,
                                  .columns = axes == 2 ? lm_extent_back(array, 1) : 1,
                                  .cuts_rows = axes >= 1,
                                  .cuts_columns = axes == 2 && cuts_columns},
                    .storage = lm_array_share(array),
                    .sizes = sorted ? &sorted->storage : NULL,
                    .dtype = array->dtype};
  lm_command unused = {0};
  lm_stack stack = lm_stack_of(*array);
  lm_describe_batches(&unused, batch, 1, &(lm_batch_use){&stack, axes, &mixed.described.batch},
                      &mixed.shape);
  if (sorted) mixed.described.batch.sizes = sorted->sort.sizes;
  return mixed;
}

static lm_member describe_member(const lm_array *array, bool transposed) {
  int axes = array->shape.ndim;
  lm_member member = {array->data, axes >= 1 ? array->shape.extents[0] : 1,
                      axes == 2 ? array->shape.extents[1] : 1, axes >= 1 ? array->strides[0] : 0,
                      axes == 2 ? array->strides[1] : 0};
  if (!transposed) return member;
  return (lm_member){member.data, member.columns, member.rows, member.col_stride,
                     member.row_stride};
}

lm_status lm_mixed_of_list(const lm_operand *list, bool transposed, lm_mixed *mixed) {
  lm_device *device = lm_array_device(list->arrays);
  int64_t bytes = list->count * (int64_t)sizeof(lm_member);
  LM_AUTO_FREE lm_member *members = malloc((size_t)bytes);
  if (!members) return lm_no_host_memory(device->context);
  for (int64_t i = 0; i < list->count; i++)
    members[i] = describe_member(&list->arrays[i], transposed);
  LM_TRY(lm_upload_constant(device, LM_U8, &LM_SHAPE(bytes), members, &mixed->storage));
  mixed->described.list = (const lm_member *)mixed->storage.data;
  mixed->dtype = list->arrays->dtype;
  return lm_keep_members(&mixed->storage, list, NULL, list->count);
}

static void use_mixed(lm_command *command, const lm_mixed *mixed) {
  lm_command_use(command, &mixed->storage);
  if (mixed->sizes) lm_command_use(command, mixed->sizes);
}

/* --- Moving --- */

lm_status lm_all_places(lm_device *device, int64_t count, lm_array *places) {
  return lm_steps(device, LM_I64, 0, (double)(count - 1), 1, places);
}

int64_t lm_chunk_length(int64_t count, double member_bytes, double input_bytes) {
  double fitting = lm_room_for_copies(input_bytes) / fmax(member_bytes, 1);
  return lm_ceil_div(count, lm_ceil_div(count, (int64_t)fmax(fitting, 1)));
}

static lm_size_classes_command new_move(const lm_mixed *mixed, lm_size_job job) {
  lm_size_classes_command command = new_command(lm_array_device(&mixed->storage), job);
  command.element_size = (int)lm_dtype_size(mixed->dtype);
  command.move = (lm_size_move){.mixed = mixed->described, .shape = mixed->shape};
  use_mixed(&command.base, mixed);
  return command;
}

static lm_status move_members(const lm_mixed *mixed, lm_size_job job, const lm_array *places,
                              lm_padding padding, const lm_array *padded) {
  if (lm_array_size(padded) == 0) return LM_OK;
  lm_size_classes_command command = new_move(mixed, job);
  lm_size_move *move = &command.move;
  move->count = lm_array_size(places);
  move->places = (const int64_t *)places->data;
  move->padded = padded->data;
  move->rows = padded->shape.ndim > 1 ? padded->shape.extents[1] : 1;
  move->columns = padded->shape.ndim > 2 ? padded->shape.extents[2] : 1;
  move->padding = padding;
  lm_any_number one = {0};
  lm_value_store(lm_number(1), mixed->dtype, &one);
  memcpy(move->one, &one, sizeof move->one);
  lm_command_use(&command.base, places);
  lm_command_use(&command.base, padded);
  return lm_submit(&command.base);
}

lm_status lm_pad(const lm_mixed *mixed, const lm_array *places, lm_padding padding,
                 const lm_array *padded) {
  return move_members(mixed, LM_SIZES_PAD, places, padding, padded);
}

lm_status lm_crop(const lm_mixed *mixed, const lm_array *places, const lm_array *padded) {
  return move_members(mixed, LM_SIZES_CROP, places, LM_PAD_ZEROS, padded);
}

lm_status lm_clear_padding(const lm_mixed *mixed) {
  lm_size_classes_command command = new_move(mixed, LM_SIZES_CLEAR);
  lm_size_move *move = &command.move;
  lm_mixed_batch *cut = &move->mixed;
  if (!cut->cuts_rows || cut->rows * cut->columns == 0) return LM_OK;
  /* Both backends go along rows, and a square cut is the same when transposed. */
  if (cut->cuts_columns && cut->batch.row_stride == 1) {
    cut->rows = mixed->described.columns, cut->columns = mixed->described.rows;
    cut->batch.row_stride = cut->batch.col_stride, cut->batch.col_stride = 1;
  }
  move->count = mixed->shape.count;
  move->rows = cut->rows;
  move->columns = cut->columns;
  return lm_submit(&command.base);
}

/* --- Lists --- */

lm_status lm_allocate_members(lm_device *device, const lm_operand *list) {
  double total = 0;
  for (int64_t i = 0; i < list->count; i++) total += lm_nominal_size(&list->arrays[i].shape);
  LM_SCOPED lm_array all = {0};
  lm_dtype dtype = list->arrays->dtype;
  LM_TRY(lm_array_new(device, dtype, &LM_SHAPE((int64_t)fmin(total, 0x1p60)), &all));
  all.storage->references += list->count;
  for (int64_t i = 0, done = 0; i < list->count; i++) {
    lm_array *member = &list->arrays[i];
    member->storage = all.storage;
    member->data = all.data + done * lm_dtype_size(dtype);
    done += lm_array_size(member);
  }
  return LM_OK;
}

lm_status lm_sort_list(lm_device *device, const uint8_t class_of[], int64_t count, int classes,
                       lm_list_classes *sorted) {
  int64_t *starts = sorted->starts = calloc((size_t)(classes + 2 + count), sizeof *starts);
  if (!starts) return lm_no_host_memory(device->context);
  sorted->places = starts + classes + 2;
  /* Filling a class moves its start, which is kept one further on, to that of the next. */
  for (int64_t i = 0; i < count; i++) starts[class_of[i] + 2]++;
  for (int i = 0; i < classes; i++) starts[i + 2] += starts[i + 1];
  for (int64_t i = 0; i < count; i++) sorted->places[starts[class_of[i] + 1]++] = i;
  return lm_upload_constant(device, LM_I64, &LM_SHAPE(count), sorted->places,
                            &sorted->device_places);
}

void lm_list_classes_release(lm_list_classes *sorted) {
  free(sorted->starts);
  lm_array_release(&sorted->device_places);
}
