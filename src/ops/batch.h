/* From arrays and lists of matrices to the batch descriptors that commands carry. */
#pragma once

#include "core/batch.h"
#include "core/command.h"

/* What a batched function takes or gives: one array, or a list of separate ones. */
typedef struct lm_operand {
  lm_array *arrays; /* NULL if it is left out */
  int64_t count;    /* 1 unless it is a list */
  bool is_list;
} lm_operand;

/* Matrices of one shape and layout. `array` has the batch axes first. For a list, it has one batch
 * axis and only its shape, type, device and inner strides count; the members are in `addresses`. */
typedef struct lm_stack {
  lm_array array;
  lm_array addresses; /* zeroed for a strided batch; its storage keeps the members alive */
} lm_stack;

LM_INLINE lm_stack lm_stack_of(lm_array array) { return (lm_stack){.array = array}; }
LM_INLINE bool lm_stack_is_list(const lm_stack *stack) { return stack->addresses.storage; }

/* One operand of a command: the last `inner_axes` (0, 1 or 2) of `stack` are a member. */
typedef struct lm_batch_use {
  const lm_stack *stack; /* NULL if it is left out */
  int inner_axes;
  lm_batch *batch;
} lm_batch_use;

/* Fills `merged` and each use's descriptor, and notes the operands in the command. Every stack's
 * batch axes must broadcast to `batch`. A matrix's stride along an axis of extent 1 is arbitrary.
 */
void lm_describe_batches(lm_command *command, const lm_shape *batch, int count,
                         const lm_batch_use uses[], lm_batch_shape *merged);

/* The matrices of `a` without the repeats of an expanded view. */
lm_array lm_distinct_members(const lm_array *a);

#define LM_MAX_LISTS 4

/* The members of some parallel lists that agree in shape, strides and type within each list. */
typedef struct lm_group {
  int64_t count;
  const int64_t *places;         /* each member's place in the lists, rising; in host memory */
  lm_array device_places;        /* the same on the device; zeroed if the group is the whole list */
  lm_stack stacks[LM_MAX_LISTS]; /* zeroed for an operand that was left out */
} lm_group;

/* Calls `visit` for each group. The first operand is given, and all that are given are lists,
 * which are checked for equal lengths and one device. */
lm_status lm_for_each_group(lm_context *context, int count, const lm_operand lists[],
                            const char *const names[],
                            lm_status (*visit)(const lm_group *group, void *data), void *data);

/* The same for the `length` members at `places`, which rise and which it may reorder. */
lm_status lm_for_groups_at(int64_t places[], int64_t length, int count, const lm_operand lists[],
                           lm_status (*visit)(const lm_group *group, void *data), void *data);

/* Whether the operand is a list whose members do not all have one shape. */
bool lm_shapes_differ(const lm_operand *operand);

/* Whether it is that, or has so many different strides that copies would beat a group for each. */
bool lm_is_varied(const lm_operand *operand);

/* Makes the new array `holder` keep `count` members alive: those at `places`, or the first. */
lm_status lm_keep_members(const lm_array *holder, const lm_operand *list, const int64_t places[],
                          int64_t count);

/* The rows of an array as a list operand, which borrows them. The caller frees `list->arrays`. */
lm_status lm_rows_as_list(const lm_array *array, lm_operand *list);

/* Stores a reference to each row of `batch`, a group's result, at its place in `results`. */
void lm_group_scatter(const lm_group *group, const lm_array *batch, lm_array results[]);

/* Whether an array of `written` overlaps another of them, or one of `read`, which may be left out.
 */
lm_status lm_operands_overlap(const lm_operand *written, const lm_operand *read, bool *overlap);
