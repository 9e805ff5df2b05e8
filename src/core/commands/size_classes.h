/* Members of mixed sizes, sorted into a few classes that each run at one size.
 *
 * A member is widened to its class's size with the identity, which changes no pivot, code or
 * result. Kernels for small classes do that as they load (lm_class_members). For all others, PAD
 * makes a plain batch and CROP brings its results back.
 */
#pragma once

#include "core/batch.h"
#include "core/dtype.h"
#include "core/fault.h"

/* 4, 8, 16, 24, 32, 48, 64, 96, 128 and so on. */
LM_INLINE int64_t lm_class_size(int class_index) {
  return class_index < 2 ? 4 << class_index
                         : (int64_t)(class_index % 2 ? 24 : 16) << (class_index / 2 - 1);
}

LM_INLINE int lm_class_of(int64_t size) {
  int class_index = 0;
  while (lm_class_size(class_index) < size) class_index++;
  return class_index;
}

enum {
  LM_MOST_SORTED_CLASSES = 8,
  LM_CLASS_SIZE_BITS = 8,
  LM_BAD_SIZE = -1, /* stands for an entry of `sizes` that was out of range */
};

/* The members of one class, in any order. A command that has these visits no other member, and of
 * each reads and writes only the leading rows, and those of the columns that belong to a square.
 * Its n is the class's size, which may be more than the operands have. It zeroes the rest of a
 * square result; that of any other is left to LM_SIZES_CLEAR. */
typedef struct lm_class_members {
  const uint64_t *entries; /* NULL in a command for a whole batch */
  const uint64_t *count;
  int64_t padded; /* the rows that the operands have */
} lm_class_members;

LM_INLINE uint64_t lm_class_entry(int64_t member, int size) {
  return (uint64_t)member << LM_CLASS_SIZE_BITS | (uint64_t)size;
}
LM_INLINE int64_t lm_entry_member(uint64_t entry) { return (int64_t)(entry >> LM_CLASS_SIZE_BITS); }
LM_INLINE int lm_entry_size(uint64_t entry) {
  return (int)(entry & ((1 << LM_CLASS_SIZE_BITS) - 1));
}

/* One member that has a shape and a layout of its own. Strides count elements. */
typedef struct lm_member {
  char *data;
  int64_t rows, columns, row_stride, col_stride;
} lm_member;

/* Members of mixed sizes: a list, or the leading parts of a batch's members. */
typedef struct lm_mixed_batch {
  const lm_member *list; /* in device memory; if NULL, the rest counts */
  lm_batch batch;        /* its `sizes`, if any, cut the axes that are named below */
  int64_t rows, columns;
  bool cuts_rows, cuts_columns;
} lm_mixed_batch;

/* The part of member `place` that is in use. A bad size gives LM_BAD_SIZE rows. */
LM_INLINE lm_member lm_mixed_member(const lm_mixed_batch *mixed, const lm_batch_shape *shape,
                                    int64_t place, int64_t element_size) {
  if (mixed->list) return mixed->list[place];
  const lm_batch *batch = &mixed->batch;
  lm_member member = {(char *)lm_batch_member(batch, shape, place, element_size), mixed->rows,
                      mixed->columns, batch->row_stride, batch->col_stride};
  if (!batch->sizes) return member;
  int32_t size = batch->sizes[place];
  if (mixed->cuts_rows || size == LM_BAD_SIZE) member.rows = lm_min(member.rows, size);
  if (mixed->cuts_columns) member.columns = lm_min(member.columns, size);
  return member;
}

/* --- SORT --- */

typedef struct lm_size_sort {
  lm_batch_shape shape;
  lm_batch given; /* integers */
  lm_dtype dtype;
  int32_t classes; /* 0 if the sizes are only checked */
  int64_t largest;
  int32_t *sizes;    /* gets each size, or LM_BAD_SIZE, which is reported and joins no class */
  uint64_t *counts;  /* one for each class */
  uint64_t *entries; /* room for all members, for each class */
  lm_reporter reporter;
} lm_size_sort;

/* Fills the member's place in `sizes`, and returns it. */
LM_INLINE int32_t lm_check_size(const lm_size_sort *sort, int64_t member) {
  int64_t bytes = sort->dtype == LM_I64 ? 8 : sort->dtype >= LM_I32 ? 4 : 1;
  const void *given = lm_batch_member(&sort->given, &sort->shape, member, bytes);
  int64_t size = bytes == 8             ? *(const int64_t *)given
                 : bytes == 4           ? *(const int32_t *)given
                 : sort->dtype == LM_U8 ? *(const uint8_t *)given
                                        : *(const int8_t *)given;
  bool in_range = size >= 0 && size <= sort->largest;
  if (!in_range) lm_report(&sort->reporter, member, LM_FAULT_BAD_SIZE, 0);
  return sort->sizes[member] = in_range ? (int32_t)size : LM_BAD_SIZE;
}

/* --- PAD, CROP and CLEAR --- */

typedef enum lm_padding {
  LM_PAD_ZEROS,
  LM_PAD_IDENTITY,
  LM_PAD_SWAPS, /* each row swaps with itself, and a swap with the padding becomes invalid */
} lm_padding;

typedef struct lm_size_move {
  lm_mixed_batch mixed;
  lm_batch_shape shape;  /* of `mixed` */
  int64_t count;         /* of the members that move */
  const int64_t *places; /* where each is in `mixed`; NULL for the first `count` */
  char *padded;          /* row-major with no gaps; NULL for CLEAR */
  int64_t rows, columns; /* of a padded member */
  lm_padding padding;
  uint32_t one[4]; /* an element that is 1 */
} lm_size_move;

typedef enum lm_size_job {
  LM_SIZES_SORT,
  LM_SIZES_PAD,   /* padded = mixed, widened */
  LM_SIZES_CROP,  /* mixed = the leading part of padded */
  LM_SIZES_CLEAR, /* zeroes what `sizes` cut off; like CROP, it passes over a bad size */
} lm_size_job;

#ifndef __CUDACC_RTC__
#include "core/command.h"

typedef struct lm_size_classes_command {
  lm_command base;
  lm_size_job job;
  int element_size; /* of what moves */
  union {           /* at least one member */
    lm_size_sort sort;
    lm_size_move move;
  };
} lm_size_classes_command;

/* The largest class that a command may take by lm_class_members: a member fits the shared memory of
 * every card, with room for right-hand sides. */
LM_INLINE int64_t lm_largest_sorted_size(lm_dtype dtype) {
  return dtype == LM_F32 ? 96 : dtype == LM_C128 ? 48 : 64;
}
#endif
