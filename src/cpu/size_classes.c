/* Sorts members into size classes, and moves them in and out of padded batches. */
#include "cpu/class_members.h"

static void sort_members(const lm_size_sort *sort) {
  for (int i = 0; i < sort->classes; i++) sort->counts[i] = 0;
  for (int64_t member = 0; member < sort->shape.count; member++) {
    int32_t size = lm_check_size(sort, member);
    if (sort->classes == 0 || size == LM_BAD_SIZE) continue;
    int own = lm_class_of(size);
    sort->entries[own * sort->shape.count + (int64_t)sort->counts[own]++] =
        lm_class_entry(member, size);
  }
}

/* Steps count elements. With no source, it writes zeros. */
static void copy_line(char *target, int64_t target_step, const char *source, int64_t source_step,
                      int64_t count, int64_t size) {
  if (target_step == 1 && (source_step == 1 || !source)) size *= count, count = 1;
  for (int64_t i = 0; i < count; i++) {
    char *element = target + i * target_step * size;
    if (source)
      memcpy(element, source + i * source_step * size, (size_t)size);
    else
      memset(element, 0, (size_t)size);
  }
}

/* A vector moves as one line. */
static void copy_member(lm_member target, lm_member source, int64_t rows, int64_t columns,
                        int64_t size) {
  if (columns == 1)
    copy_line(target.data, target.row_stride, source.data, source.row_stride, rows, size);
  for (int64_t row = 0; columns > 1 && row < rows; row++)
    copy_line(target.data + row * target.row_stride * size, target.col_stride,
              source.data ? source.data + row * source.row_stride * size : NULL, source.col_stride,
              columns, size);
}

static void pad(const lm_size_move *move, lm_member padded, lm_member member, int64_t size) {
  int64_t rows = lm_max(member.rows, 0);
  memset(padded.data, 0, (size_t)(padded.rows * padded.columns * size));
  copy_member(padded, member, rows, member.columns, size);
  for (int64_t row = rows; move->padding == LM_PAD_IDENTITY && row < padded.rows; row++)
    memcpy(padded.data + row * (padded.columns + 1) * size, move->one, (size_t)size);
  int32_t *swaps = (int32_t *)padded.data;
  for (int32_t row = 0; move->padding == LM_PAD_SWAPS && row < padded.rows; row++)
    swaps[row] = row >= rows ? row + 1 : swaps[row] > rows ? 0 : swaps[row];
}

void lm_cpu_clear_padding(lm_member member, int64_t rows, int64_t columns, int64_t size) {
  lm_member below = member, beside = member, nothing = {0};
  below.data += member.rows * member.row_stride * size;
  beside.data += member.columns * member.col_stride * size;
  copy_member(below, nothing, rows - member.rows, columns, size);
  copy_member(beside, nothing, member.rows, columns - member.columns, size);
}

static void move_member(const lm_size_classes_command *command, int64_t index) {
  const lm_size_move *move = &command->move;
  int64_t size = command->element_size;
  lm_member member =
      lm_mixed_member(&move->mixed, &move->shape, move->places ? move->places[index] : index, size);
  if (command->job != LM_SIZES_PAD && member.rows == LM_BAD_SIZE) return;
  if (command->job == LM_SIZES_CLEAR) {
    lm_cpu_clear_padding(member, move->rows, move->columns, size);
    return;
  }
  lm_member padded = {move->padded + index * move->rows * move->columns * size, move->rows,
                      move->columns, move->columns, 1};
  if (command->job == LM_SIZES_PAD)
    pad(move, padded, member, size);
  else
    copy_member(member, padded, member.rows, member.columns, size);
}

static lm_status run(const lm_command *base) {
  const lm_size_classes_command *command = (const lm_size_classes_command *)base;
  const lm_size_move *move = &command->move;
  if (command->job == LM_SIZES_SORT) {
    sort_members(&command->sort);
    return LM_OK;
  }
  int threads = lm_cpu_threads((double)(move->count * move->rows * move->columns));
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (int64_t index = 0; index < move->count; index++) move_member(command, index);
  return LM_OK;
}

const lm_executor lm_cpu_size_classes = {NULL, run};
