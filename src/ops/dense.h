/* The front half of every dense factorisation: it checks batches and lists of matrices, broadcasts,
 * converts, makes the results, keeps overlapping targets safe and reports failed members. A family
 * says what it gives in an lm_dense_job, and turns each lm_dense_part into a command. */
#pragma once

#include "core/commands/size_classes.h"
#include "core/trans.h"
#include "ops/batch.h"

#define LM_DENSE_RESULTS 3

typedef enum lm_dense_role {
  LM_DENSE_A,
  LM_DENSE_B,
  LM_DENSE_X, /* the results, in order; only the first can go to the caller's `out` */
  LM_DENSE_Y,
  LM_DENSE_Z,
  LM_DENSE_PIVOTS,  /* i32 vectors that go with factors in A */
  LM_DENSE_INFO,    /* i32 numbers: gets each member's code */
  LM_DENSE_EARLIER, /* i32 numbers: the codes that factoring A gave */
  LM_DENSE_ROLES
} lm_dense_role;

/* --- What a function gives --- */

typedef enum lm_dense_extent {
  LM_NO_AXIS,
  LM_A_ROWS,
  LM_A_COLUMNS,
  LM_A_LEAST,   /* the lesser of those two */
  LM_B_COLUMNS, /* no axis if B holds vectors */
} lm_dense_extent;

typedef enum lm_dense_element { LM_SAME_TYPE, LM_REAL_TYPE, LM_INDEX_TYPE } lm_dense_element;

/* One member of a result. A vector has only `rows`, and a number has neither. */
typedef struct lm_dense_form {
  lm_dense_extent rows, columns;
  lm_dense_element element;
  bool follows_a; /* it is column-major if A is; otherwise always row-major */
} lm_dense_form;

typedef struct lm_dense_job lm_dense_job;

/* The members that one command visits: a whole batch, or those of a list that are laid out alike.
 * There is at least one, but m, n and columns may be 0. Inputs have been converted to `dtype`. */
typedef struct lm_dense_part {
  const lm_dense_job *job;
  lm_device *device;
  lm_dtype dtype;
  lm_shape batch;
  int64_t m, n, columns;           /* A is m by n; B is m by columns, which is 0 with no B */
  lm_stack stacks[LM_DENSE_ROLES]; /* zeroed if left out */
  int axes[LM_DENSE_ROLES];        /* of one member */
  lm_reporter reporter;            /* for failed members; drops reports if the call is unchecked */
  lm_reporter index_reporter;      /* for bad indices, which are always errors */
  const lm_array *places;          /* what the reporters point to, or NULL */
  /* For a job that takes classes, these may choose some of the members. Then m and n are the size
   * of their class, and not what the stacks have. */
  lm_class_members in_class;
  const lm_array *class_storage;
  int64_t class_size;
} lm_dense_part;

typedef struct lm_dense_work lm_dense_work;

struct lm_dense_job {
  int result_count;
  lm_dense_form results[LM_DENSE_RESULTS];
  bool rectangular; /* A need not be square */
  /* X may be exactly B, or exactly A if there is no B. No other overlap reaches a command. */
  bool in_place;
  /* Widening A with the identity, and B with zeros, changes nothing in the results' leading parts.
   * Such a job takes `sizes`, and runs lists of mixed sizes by classes. */
  bool widens;
  bool takes_classes; /* its command takes lm_class_members */
  lm_status (*submit)(lm_dense_part *part);
  /* Optional: runs instead of lm_dense_submit when members of B share matrices of A, which are in
   * `distinct`, so that each is factored once. */
  lm_status (*submit_shared)(const lm_dense_work *work, const lm_array *distinct);
  const void *settings; /* the family's own */
};

/* Fills `shape` and the descriptor of each role that has one, and notes them in the command. */
void lm_dense_describe(const lm_dense_part *part, lm_command *command,
                       lm_batch *const batches[LM_DENSE_ROLES], lm_batch_shape *shape);

/* --- What a caller asks for --- */

/* All but `a` may be left out. */
typedef struct lm_dense_request {
  lm_operand a, b, pivots;
  const lm_array *earlier;
  const lm_array *sizes; /* for a job that widens: the rows of each member that count */
  lm_operand out;        /* where X goes, instead of a new array */
  const lm_array *info;
  const char *a_name, *pivots_name; /* in messages, if they are not "A" and "pivots" */
  bool check;                       /* failed members are reported */
  bool as_lapack;                   /* `out` is b or a, and types must agree */
  bool caller_waits; /* it reads the result at once, which raises what was reported */
} lm_dense_request;

/* Zeroed arrays to fill, which the caller releases. The first is left out if there is an `out`.
 * If a or b is a list, so is each result that is not one array over the whole list. */
typedef struct lm_dense_results {
  lm_operand values[LM_DENSE_RESULTS];
  lm_array *info; /* optional: a new array of the codes */
} lm_dense_results;

/* Checks everything before it writes anything. */
lm_status lm_dense(lm_context *context, const lm_dense_job *job, const lm_dense_request *request,
                   const lm_dense_results *results);

/* --- The steps of lm_dense, for a family that puts its own between them --- */

/* A checked request. */
struct lm_dense_work {
  const lm_dense_job *job;
  lm_device *device;
  lm_dtype dtype;
  lm_shape batch;
  bool on_lists; /* then `batch` has one axis, along which any array is read as a list */
  int b_axes;    /* of a member of b, if b is an array: 1 or 2 */
  lm_operand operands[LM_DENSE_ROLES]; /* a list of zeroed arrays is a result yet to be made */
  const lm_array *sizes;
  lm_reporter reporter, index_reporter;
};

/* Fills `work` (dense_check.c). */
lm_status lm_dense_check(lm_context *context, const lm_dense_job *job,
                         const lm_dense_request *request, lm_dense_work *work);

/* All that follows the check. */
lm_status lm_dense_compute(lm_dense_work *work, const lm_dense_request *request,
                           const lm_dense_results *results);

/* Runs `job` unchecked on the matrices of `a`, which need no conversion. */
lm_status lm_dense_run_on(const lm_dense_job *job, const lm_array *a,
                          const lm_dense_results *results);

/* Calls the job's `submit` once, or once for each group of a list (dense_submit.c). */
lm_status lm_dense_submit(const lm_dense_work *work);

/* The same for the members at `places` of lists, whatever their sizes (dense_submit.c). */
lm_status lm_dense_submit_groups(const lm_dense_work *work, int64_t places[], int64_t count);

/* By size classes: an array with `sizes`, and a list of mixed sizes (dense_mixed.c). */
lm_status lm_dense_submit_sized(const lm_dense_work *work);
lm_status lm_dense_submit_mixed(const lm_dense_work *work);

/* A part with no stacks yet; the part of all of a work's arrays; and the last step for either,
 * which measures it (dense_submit.c). */
lm_dense_part lm_dense_new_part(const lm_dense_work *work, lm_shape batch, int b_axes);
lm_dense_part lm_dense_whole_part(const lm_dense_work *work);
lm_status lm_dense_submit_part(lm_dense_part *part);

/* Calls `submit` on pieces of a part whose temporaries, as `bytes` counts them, fit the workspace
 * bound, or else on single members (dense_submit.c). */
lm_status lm_dense_submit_pieces(const lm_dense_part *whole, double (*bytes)(const lm_dense_part *),
                                 lm_status (*submit)(lm_dense_part *));

/* The shape of a result for this batch. `b` may be NULL (dense_submit.c). */
lm_shape lm_dense_result_shape(const lm_dense_form *form, const lm_shape *batch, const lm_array *a,
                               const lm_array *b, int b_axes);
lm_dtype lm_dense_result_type(const lm_dense_form *form, lm_dtype dtype);
lm_status lm_dense_new_result(const lm_dense_work *work, lm_dense_role role, const lm_shape *batch,
                              const lm_array *a, const lm_array *b, int b_axes, lm_array *result);

LM_INLINE lm_layout lm_dense_result_layout(const lm_dense_form *form, const lm_array *a) {
  return (lm_layout){form->follows_a && lm_stride_back(a, 2) == 1 && lm_stride_back(a, 1) > 1};
}

LM_INLINE bool lm_dense_is_number(const lm_dense_form *form) { return form->rows == LM_NO_AXIS; }

LM_INLINE lm_operand lm_operand_of(const lm_array *array) {
  return (lm_operand){(lm_array *)array, array ? 1 : 0, false};
}
