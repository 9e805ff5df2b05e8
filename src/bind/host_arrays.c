/* The handles by which a host holds arrays and sparse matrices. */
#include "bind/host.h"
#include "ops/borrow.h"
#include "ops/sparse.h"
#include "ops/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

/* The structs as they were first released. */
#define LEAST_VIEW LM_SIZE_THROUGH(lumat_view, strides)
#define LEAST_SPARSE LM_SIZE_THROUGH(lumat_sparse, reserved)

lm_status lm_handle_new(lm_context *context, const lm_array *dense, const lm_sparse *sparse,
                        lumat_array **handle) {
  lumat_array *self = *handle = malloc(sizeof *self);
  if (!self) return lm_no_host_memory(context);
  self->number = 0;
  self->is_sparse = sparse;
  if (sparse)
    self->sparse = lm_sparse_share(sparse);
  else
    self->dense = dense ? lm_array_share(dense) : (lm_array){0};
  return LM_OK;
}

void lumat_release(lumat_array *array) {
  if (!array) return;
  if (array->is_sparse)
    lm_sparse_release(&array->sparse);
  else
    lm_array_release(&array->dense);
  free(array);
}

lm_status lm_require_handle(lm_context *context, const lumat_array *handle, const char *name) {
  LM_TRY(lm_require_given(context, handle, name));
  if (lm_array_context(handle->is_sparse ? &handle->sparse.values : &handle->dense) == context)
    return LM_OK;
  return lm_refuse(context, "%s belongs to another context; DLPack passes it on", name);
}

lm_status lm_require_dense(lm_context *context, const lumat_array *handle, const char *name) {
  LM_TRY(lm_require_handle(context, handle, name));
  if (!handle->is_sparse) return LM_OK;
  return lm_refuse(context, "%s is a sparse matrix; lumat_split gives its vectors", name);
}

static lm_status read_struct(lm_context *context, const void *given, const char *name, size_t least,
                             void *known, size_t size) {
  LM_TRY(lm_require_given(context, given, name));
  if (lm_read_sized(given, least, known, size)) return LM_OK;
  return lm_refuse(context, "%s->size is not set, or a field is set that lumat %s lacks", name,
                   LUMAT_VERSION);
}

/* --- Dense arrays --- */

static lm_status read_layout(lm_context *context, const lumat_view *view, lm_array *layout) {
  *layout = (lm_array){.data = view->data, .shape.ndim = view->ndim};
  LM_TRY(lm_require_given(context, view->dtype, "dtype"));
  if (!lm_dtype_find(view->dtype, &layout->dtype))
    return lm_refuse(context, "unknown dtype '%.40s'; the names are Lua's, such as f64",
                     view->dtype);
  if (view->ndim < 0 || view->ndim > LM_MAX_AXES)
    return lm_refuse(context, "ndim is %d, but must be from 0 to %d", view->ndim, LM_MAX_AXES);
  if (view->ndim > 0) LM_TRY(lm_require_given(context, view->shape, "shape"));
  uint64_t packed = 1; /* wraps only for a shape that is refused later */
  for (int axis = view->ndim - 1; axis >= 0; axis--) {
    layout->shape.extents[axis] = view->shape[axis];
    layout->strides[axis] = view->strides ? view->strides[axis] : (int64_t)packed;
    packed *= (uint64_t)lm_max(view->shape[axis], 1);
  }
  return LM_OK;
}

lm_status lm_host_borrow(lm_context *context, const lumat_view *view, lumat_callback *release,
                         void *owner, lumat_array **handle) {
  lm_loan_terms terms = {.read_only = view->read_only, .release = release, .owner = owner};
  lm_array layout;
  LM_TRY(lm_require_given(context, handle, "the place for the result"));
  LM_TRY(read_layout(context, view, &layout));
  LM_TRY(lm_context_device(context, view->device ? view->device : "cpu", &terms.device));
  LM_TRY(lm_handle_new(context, NULL, NULL, handle));
  lm_status status = lm_array_borrow(&layout, &terms, &(*handle)->dense);
  if (status != LM_OK) free(*handle), *handle = NULL;
  return status;
}

static lm_status borrow(lm_context *context, const lumat_view *given, lumat_callback *release,
                        void *owner, lumat_array **array) {
  lumat_view view;
  LM_TRY(read_struct(context, given, "view", LEAST_VIEW, &view, sizeof view));
  return lm_host_borrow(context, &view, release, owner, array);
}

lumat_status lumat_borrow(lumat_context *context, const lumat_view *view, lumat_callback *release,
                          void *owner, lumat_array **array) {
  if (array) *array = NULL;
  LM_HOST_RETURN(context, false, borrow(entry.call.context, view, release, owner, array));
}

static lm_status describe(lm_context *context, const lumat_array *handle, lumat_view *given) {
  lumat_view view;
  LM_TRY(lm_require_dense(context, handle, "the array"));
  LM_TRY(read_struct(context, given, "view", LEAST_VIEW, &view, sizeof view));
  const lm_array *array = &handle->dense;
  view = (lumat_view){.data = array->data,
                      .dtype = lm_dtype_name(array->dtype),
                      .device = lm_array_device(array)->name,
                      .ndim = array->shape.ndim,
                      .read_only = lm_require_writable(array, "") != LM_OK,
                      .shape = array->shape.extents,
                      .strides = array->strides};
  lm_write_sized(given, &view, sizeof view);
  return LM_OK;
}

lumat_status lumat_describe(lumat_context *context, const lumat_array *array, lumat_view *view) {
  LM_HOST_RETURN(context, false, describe(entry.call.context, array, view));
}

static lm_status read_out(lm_context *context, const lumat_array *handle, void *target,
                          size_t bytes) {
  LM_TRY(lm_require_dense(context, handle, "the array"));
  const lm_array *array = &handle->dense;
  size_t size = (size_t)lm_dtype_size(array->dtype);
  if (bytes % size != 0 || bytes / size != (size_t)lm_array_size(array))
    return lm_refuse(context, "the target has %zu bytes, but the array is %s of shape %s", bytes,
                     lm_dtype_name(array->dtype), lm_shape_text(&array->shape).text);
  if (bytes > 0) LM_TRY(lm_require_given(context, target, "the target"));
  return lm_download(array, target);
}

lumat_status lumat_read(lumat_context *context, const lumat_array *array, void *target,
                        size_t bytes) {
  LM_HOST_RETURN(context, true, read_out(entry.call.context, array, target, bytes));
}

/* --- Sparse matrices --- */

static lm_status join(lm_context *context, const lumat_sparse *given, lumat_array **handle) {
  lumat_sparse parts;
  LM_TRY(lm_require_given(context, handle, "the place for the result"));
  LM_TRY(read_struct(context, given, "parts", LEAST_SPARSE, &parts, sizeof parts));
  LM_TRY(lm_require_dense(context, parts.starts, "starts"));
  LM_TRY(lm_require_dense(context, parts.indices, "indices"));
  LM_TRY(lm_require_dense(context, parts.values, "values"));
  if ((parts.format != LUMAT_CSR && parts.format != LUMAT_CSC) || parts.reserved)
    return lm_refuse(context, "format must be LUMAT_CSR or LUMAT_CSC, and reserved must be 0");
  if (parts.rows < 0 || parts.columns < 0)
    return lm_refuse(context, "rows and columns must not be negative");
  lm_compressed vectors = {&parts.starts->dense, &parts.indices->dense, &parts.values->dense,
                           parts.format == LUMAT_CSR ? LM_CSR : LM_CSC};
  LM_SCOPED_SPARSE lm_sparse matrix = {0};
  LM_TRY(lm_sparse_on_compressed(vectors, &LM_SHAPE(parts.rows, parts.columns), &matrix));
  return lm_handle_new(context, NULL, &matrix, handle);
}

lumat_status lumat_join(lumat_context *context, const lumat_sparse *parts, lumat_array **matrix) {
  if (matrix) *matrix = NULL;
  LM_HOST_RETURN(context, true, join(entry.call.context, parts, matrix));
}

static lm_status share_vectors(lm_context *context, const lm_sparse *matrix, lumat_sparse *parts) {
  const lm_pattern *pattern = matrix->pattern;
  pattern->starts.storage->read_only = pattern->indices.storage->read_only = true;
  LM_TRY(lm_handle_new(context, &pattern->starts, NULL, &parts->starts));
  LM_TRY(lm_handle_new(context, &pattern->indices, NULL, &parts->indices));
  return lm_handle_new(context, &matrix->values, NULL, &parts->values);
}

static lm_status split(lm_context *context, const lumat_array *handle, lumat_sparse *given) {
  lumat_sparse parts;
  LM_TRY(lm_require_handle(context, handle, "the matrix"));
  if (!handle->is_sparse) return lm_refuse(context, "the matrix is a dense array");
  LM_TRY(read_struct(context, given, "parts", LEAST_SPARSE, &parts, sizeof parts));
  LM_SCOPED_SPARSE lm_sparse matrix = lm_sparse_share(&handle->sparse);
  LM_TRY(lm_sparse_settle(&matrix));
  lm_shape shape = lm_sparse_shape(&matrix);
  parts = (lumat_sparse){.rows = shape.extents[0],
                         .columns = shape.extents[1],
                         .format = matrix.format == LM_CSR ? LUMAT_CSR : LUMAT_CSC};
  lm_status status = share_vectors(context, &matrix, &parts);
  if (status == LM_OK)
    lm_write_sized(given, &parts, sizeof parts);
  else
    lumat_release(parts.starts), lumat_release(parts.indices);
  return status;
}

lumat_status lumat_split(lumat_context *context, const lumat_array *matrix, lumat_sparse *parts) {
  LM_HOST_RETURN(context, true, split(entry.call.context, matrix, parts));
}
