#include "cuda/sparse_setup.h"

#include <stdlib.h>

typedef lm_sparse_product_command command;

/* Three ops on a vector, two on a matrix, and four triangles with either. */
enum { MATRIX_KIND = 3, FIRST_SOLVE_KIND = 5, KINDS = 13, TYPES = 4 };

/* What a pattern's slot owns: empty storages that each own one setup. */
typedef struct shelf {
  lm_storage *holders[TYPES][KINDS];
} shelf;

static void release_shelf(void *owner) {
  shelf *kept = owner;
  for (int type = 0; type < TYPES; type++)
    for (int kind = 0; kind < KINDS; kind++) lm_storage_release(kept->holders[type][kind]);
  free(kept);
}

/* It may run on any thread and in a finalizer, where nobody is left to hear of a failure. */
static void release_setup(void *owner) {
  lm_sparse_setup *setup = owner;
  const lm_cusparse *cusparse = setup->cuda->cusparse;
  const lm_driver *driver = &setup->cuda->driver;
  CUcontext popped = NULL;
  bool entered = driver->cuCtxPushCurrent(setup->cuda->primary) == CUDA_SUCCESS;
  if (setup->vector_solve) cusparse->cusparseSpSV_destroyDescr(setup->vector_solve);
  if (setup->matrix_solve) cusparse->cusparseSpSM_destroyDescr(setup->matrix_solve);
  if (setup->x_vector) cusparse->cusparseDestroyDnVec(setup->x_vector);
  if (setup->y_vector) cusparse->cusparseDestroyDnVec(setup->y_vector);
  if (setup->x_matrix) cusparse->cusparseDestroyDnMat(setup->x_matrix);
  if (setup->y_matrix) cusparse->cusparseDestroyDnMat(setup->y_matrix);
  if (setup->a) cusparse->cusparseDestroySpMat(setup->a);
  if (entered) driver->cuCtxPopCurrent(&popped);
  lm_array_release(&setup->buffer);
  free(setup);
}

static bool has_vectors(const command *self) {
  return self->job != LM_SPARSE_TIMES_MATRIX && self->columns == 1;
}

static int kind_of(const command *self) {
  if (self->job == LM_SPARSE_TIMES_VECTOR) return self->transposed + self->conjugated;
  if (self->job == LM_SPARSE_TIMES_MATRIX) return MATRIX_KIND + self->transposed;
  return FIRST_SOLVE_KIND + self->lower + 2 * self->unit + 4 * has_vectors(self);
}

static lm_setup_key key_of(const command *self) {
  if (has_vectors(self)) return (lm_setup_key){0};
  return (lm_setup_key){self->columns, self->x.leading, self->y.leading};
}

static lm_status describe(const command *self, lm_sparse_setup *setup) {
  lm_cuda *cuda = setup->cuda;
  const lm_rows *a = &self->on.a;
  int64_t x_rows = self->transposed ? a->rows : a->columns;
  int64_t y_rows = self->transposed ? a->columns : a->rows;
  LM_TRY(lm_cusparse_describe(cuda, a, self->dtype, &setup->a));
  if (setup->has_vectors) {
    LM_TRY(LM_DESCRIBE(cuda, cusparseCreateDnVec, &setup->x_vector, x_rows, self->x.data,
                       setup->type));
    return LM_DESCRIBE(cuda, cusparseCreateDnVec, &setup->y_vector, y_rows, self->y.data,
                       setup->type);
  }
  LM_TRY(LM_DESCRIBE(cuda, cusparseCreateDnMat, &setup->x_matrix, x_rows, self->columns,
                     self->x.leading, self->x.data, setup->type, CUSPARSE_ORDER_ROW));
  return LM_DESCRIBE(cuda, cusparseCreateDnMat, &setup->y_matrix, y_rows, self->columns,
                     self->y.leading, self->y.data, setup->type, CUSPARSE_ORDER_ROW);
}

static lm_status analyse_product(lm_sparse_setup *setup, const void *alpha, const void *beta) {
  lm_cuda *cuda = setup->cuda;
  size_t bytes = 0;
  if (!setup->has_vectors) {
    LM_TRY(LM_CUSPARSE(cuda, cusparseSpMM_bufferSize, setup->op, LM_AS_STORED, alpha, setup->a,
                       setup->x_matrix, beta, setup->y_matrix, setup->type, LM_SPMM_ALGORITHM,
                       &bytes));
    return lm_cusparse_buffer(cuda, bytes, &setup->buffer);
  }
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpMV_bufferSize, setup->op, alpha, setup->a, setup->x_vector,
                     beta, setup->y_vector, setup->type, LM_SPMV_ALGORITHM, &bytes));
  LM_TRY(lm_cusparse_buffer(cuda, bytes, &setup->buffer));
  return LM_CUSPARSE(cuda, cusparseSpMV_preprocess, setup->op, alpha, setup->a, setup->x_vector,
                     beta, setup->y_vector, setup->type, LM_SPMV_ALGORITHM, setup->buffer.data);
}

static lm_status analyse_vector_solve(lm_sparse_setup *setup, const void *one) {
  lm_cuda *cuda = setup->cuda;
  size_t bytes = 0;
  LM_TRY(LM_DESCRIBE(cuda, cusparseSpSV_createDescr, &setup->vector_solve));
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpSV_bufferSize, LM_AS_STORED, one, setup->a, setup->x_vector,
                     setup->y_vector, setup->type, CUSPARSE_SPSV_ALG_DEFAULT, setup->vector_solve,
                     &bytes));
  LM_TRY(lm_cusparse_buffer(cuda, bytes, &setup->buffer));
  return LM_CUSPARSE(cuda, cusparseSpSV_analysis, LM_AS_STORED, one, setup->a, setup->x_vector,
                     setup->y_vector, setup->type, CUSPARSE_SPSV_ALG_DEFAULT, setup->vector_solve,
                     setup->buffer.data);
}

static lm_status analyse_matrix_solve(lm_sparse_setup *setup, const void *one) {
  lm_cuda *cuda = setup->cuda;
  size_t bytes = 0;
  LM_TRY(LM_DESCRIBE(cuda, cusparseSpSM_createDescr, &setup->matrix_solve));
  LM_TRY(LM_CUSPARSE(cuda, cusparseSpSM_bufferSize, LM_AS_STORED, LM_AS_STORED, one, setup->a,
                     setup->x_matrix, setup->y_matrix, setup->type, CUSPARSE_SPSM_ALG_DEFAULT,
                     setup->matrix_solve, &bytes));
  LM_TRY(lm_cusparse_buffer(cuda, bytes, &setup->buffer));
  return LM_CUSPARSE(cuda, cusparseSpSM_analysis, LM_AS_STORED, LM_AS_STORED, one, setup->a,
                     setup->x_matrix, setup->y_matrix, setup->type, CUSPARSE_SPSM_ALG_DEFAULT,
                     setup->matrix_solve, setup->buffer.data);
}

/* Later calls may have any alpha and beta, so the analysis sees ones that allow no shortcut. */
static lm_status analyse(const command *self, lm_sparse_setup *setup) {
  lm_any_number one = lm_cusparse_plain(self->dtype).alpha.number;
  if (self->job != LM_SPARSE_SOLVE) return analyse_product(setup, &one, &one);
  cusparseFillMode_t fill = self->lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
  cusparseDiagType_t diagonal = self->unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
  LM_TRY(LM_DESCRIBE(setup->cuda, cusparseSpMatSetAttribute, setup->a, CUSPARSE_SPMAT_FILL_MODE,
                     &fill, sizeof fill));
  LM_TRY(LM_DESCRIBE(setup->cuda, cusparseSpMatSetAttribute, setup->a, CUSPARSE_SPMAT_DIAG_TYPE,
                     &diagonal, sizeof diagonal));
  return setup->has_vectors ? analyse_vector_solve(setup, &one) : analyse_matrix_solve(setup, &one);
}

static lm_status replace(const command *self, lm_storage **holder) {
  lm_cuda *cuda = lm_cuda_of(&self->base);
  LM_SCOPED lm_array made = {0};
  lm_storage_release(*holder);
  *holder = NULL;
  LM_TRY(lm_array_new(&cuda->base, LM_U8, &LM_SHAPE(0), &made));
  lm_sparse_setup *setup = malloc(sizeof *setup);
  if (!setup) return lm_no_host_memory(cuda->base.context);
  cusparseOperation_t op = self->conjugated   ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
                           : self->transposed ? CUSPARSE_OPERATION_TRANSPOSE
                                              : LM_AS_STORED;
  *setup = (lm_sparse_setup){cuda, key_of(self), has_vectors(self), op, lm_cuda_type(self->dtype)};
  made.storage->owner = setup;
  made.storage->on_release = release_setup;
  LM_TRY(describe(self, setup));
  LM_TRY(analyse(self, setup));
  *holder = lm_array_share(&made).storage;
  return LM_OK;
}

lm_status lm_sparse_setup_find(command *self, const lm_sparse_setup **setup) {
  lm_storage *slot = self->slot;
  if (!slot->on_release) {
    slot->owner = calloc(1, sizeof(shelf));
    if (!slot->owner) return lm_no_host_memory(slot->device->context);
    slot->on_release = release_shelf;
  }
  lm_storage **holder = &((shelf *)slot->owner)->holders[self->dtype - LM_F32][kind_of(self)];
  lm_setup_key key = key_of(self);
  if (!*holder || memcmp(&((lm_sparse_setup *)(*holder)->owner)->key, &key, sizeof key) != 0)
    LM_TRY(replace(self, holder));
  lm_command_use(&self->base, &(lm_array){*holder});
  *setup = (*holder)->owner;
  return LM_OK;
}

lm_status lm_sparse_setup_point(const lm_sparse_setup *setup, const command *self) {
  lm_cuda *cuda = setup->cuda;
  LM_TRY(LM_DESCRIBE(cuda, cusparseSpMatSetValues, setup->a, self->on.a.values));
  if (setup->has_vectors) {
    LM_TRY(LM_DESCRIBE(cuda, cusparseDnVecSetValues, setup->x_vector, self->x.data));
    return LM_DESCRIBE(cuda, cusparseDnVecSetValues, setup->y_vector, self->y.data);
  }
  LM_TRY(LM_DESCRIBE(cuda, cusparseDnMatSetValues, setup->x_matrix, self->x.data));
  return LM_DESCRIBE(cuda, cusparseDnMatSetValues, setup->y_matrix, self->y.data);
}
