/* Every operation is a command: a plain struct that `ops` fills and a backend carries out.
 *
 * Each kind has a struct in core/commands/ that starts with an lm_command. It points to nothing
 * but static data and the storage that it uses, so a copy of its bytes can be run again later.
 */
#pragma once

#include "core/array.h"

/* Each row is the kind and the name of its executors, lm_cpu_<name> and lm_cuda_<name>. */
#define LM_COMMANDS(X)                                                                             \
  X(MAP, map)                                                                                      \
  X(GENERATE, generate)                                                                            \
  X(INDEXED, indexed)                                                                              \
  X(REDUCE, reduce)                                                                                \
  X(SCAN, scan)                                                                                    \
  X(MATMUL, matmul)                                                                                \
  X(BLAS, blas)                                                                                    \
  X(TRIANGLE, triangle)                                                                            \
  X(SORT, sort)                                                                                    \
  X(SPARSE_PASS, sparse_pass)                                                                      \
  X(SPARSE_REDUCE, sparse_reduce)                                                                  \
  X(SPARSE_MAP, sparse_map)                                                                        \
  X(SPARSE_MERGE, sparse_merge)                                                                    \
  X(SPARSE_PRODUCT, sparse_product)                                                                \
  X(INCOMPLETE_LU, incomplete_lu)                                                                  \
  X(LU, lu)                                                                                        \
  X(CHOLESKY, cholesky)                                                                            \
  X(QR, qr)                                                                                        \
  X(EIGH, eigh)                                                                                    \
  X(SVD, svd)                                                                                      \
  X(EXPM, expm)                                                                                    \
  X(SIZE_CLASSES, size_classes)                                                                    \
  X(FUSED, fused)                                                                                  \
  X(SEAL, seal)                                                                                    \
  X(ASSERTION, assertion)                                                                          \
  X(LOOP, loop)

typedef enum lm_command_kind {
#define LM_COMMAND_KIND(KIND, name) LM_COMMAND_##KIND,
  LM_COMMANDS(LM_COMMAND_KIND)
#undef LM_COMMAND_KIND
      LM_COMMAND_KINDS
} lm_command_kind;

#define LM_MAX_OPERANDS 112
#define LM_PLAN_BYTES 256

typedef struct lm_command {
  lm_command_kind kind;
  size_t size; /* of the whole struct that this one starts */
  lm_device *device;
  const char *call; /* the name of the function that made it; set by lm_submit */
  int operand_count;
  lm_storage *operands[LM_MAX_OPERANDS];
  int64_t workspace_bytes; /* set by the backend's `prepare` */
  char *workspace;         /* device memory, 256-byte aligned on a card; undefined at each run */
  uint64_t plan[LM_PLAN_BYTES / sizeof(uint64_t)]; /* the backend's own; zeros before `prepare` */
} lm_command;

/* `lm_lu_command command = {.base = LM_COMMAND(LU, lm_lu_command, device), ...};` */
#define LM_COMMAND(KIND, type, on)                                                                 \
  { .kind = LM_COMMAND_##KIND, .size = sizeof(type), .device = (on) }

/* The command's plan as a `type *`, which must fit. */
#define LM_PLAN(type, command)                                                                     \
  ((type *)(void *)(command)->plan + 0 * sizeof(char[sizeof(type) <= LM_PLAN_BYTES ? 1 : -1]))

/* Notes that the command reads or writes this array, so that a recording keeps it alive. */
void lm_command_use(lm_command *command, const lm_array *array);

/* Prepares the command, then runs it or appends it to the context's recording. */
lm_status lm_submit(lm_command *command);

/* The first half of lm_submit alone, for a command that goes into a recording by another way. */
lm_status lm_command_prepare(lm_command *command);
