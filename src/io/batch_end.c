#include "io/batch_end.h"

#include "io/npy_rows.h"
#include "ops/copy.h"
#include "ops/pinned.h"

#include <strings.h>

static lm_status require_npy(lm_context *context, lm_file *file) {
  const char *extension = strrchr(file->path, '.');
  file->context = context;
  if (extension && strcasecmp(extension, ".npy") == 0) return LM_OK;
  return lm_bad_file(file, "the name must end in .npy");
}

static lm_array members_of(const lm_batch_end *end, int64_t first, const lm_array *like) {
  return lm_array_sliced(&end->array, 0, first, like->shape.extents[0], 1);
}

lm_status lm_source_open(lm_context *context, const char *name, lm_batch_end *source) {
  const lm_array *array = &source->array;
  if (!array->storage) {
    LM_TRY(require_npy(context, &source->draft.file));
    return lm_npy_open_rows(&source->draft.file, &source->header);
  }
  source->header = (lm_npy_header){.dtype = array->dtype, .shape = array->shape};
  if (!lm_array_device(array)->is_host)
    return lm_refuse(context, "%s is on %s, but must be on the cpu or in a file", name,
                     lm_array_device(array)->name);
  return array->shape.ndim > 0 ? LM_OK : lm_refuse(context, "%s has no first axis to split", name);
}

lm_status lm_source_read(lm_batch_end *source, int64_t first, const lm_array *members) {
  if (!source->array.storage)
    return lm_npy_read_rows(&source->draft.file, &source->header, first, members);
  lm_array part = members_of(source, first, members);
  return lm_assign(members, &part);
}

void lm_source_close(lm_batch_end *source) {
  if (source->draft.file.stream) fclose(source->draft.file.stream);
  source->draft.file.stream = NULL;
  lm_array_release(&source->array);
}

lm_status lm_target_open(lm_context *context, lm_dtype dtype, const lm_shape *shape,
                         lm_batch_end *target) {
  lm_device *cpu = NULL;
  LM_TRY(lm_context_device(context, "cpu", &cpu));
  target->header = (lm_npy_header){.dtype = dtype, .shape = *shape};
  if (target->array.storage) return lm_require_target(&target->array, "out", cpu, dtype, shape);
  if (!target->draft.file.path) return lm_array_new(cpu, dtype, shape, &target->array);
  LM_TRY(require_npy(context, &target->draft.file));
  LM_TRY(
      lm_draft_open(&target->draft, (double)lm_shape_size(shape) * (double)lm_dtype_size(dtype)));
  return lm_npy_write_header(&target->draft.file, &target->header);
}

lm_status lm_target_write(lm_batch_end *target, int64_t first, const lm_array *members) {
  if (!target->array.storage) return lm_npy_write_rows(&target->draft.file, first, members);
  lm_array part = members_of(target, first, members);
  return lm_assign(&part, members);
}

lm_status lm_target_close(lm_batch_end *target, lm_status status) {
  return lm_draft_close(&target->draft, status);
}

char *lm_batch_end_direct(const lm_batch_end *end, const lm_device *device, int64_t first) {
  if (device->is_host || !lm_is_pinned(&end->array)) return NULL;
  return lm_array_sliced(&end->array, 0, first, lm_min(1, end->array.shape.extents[0]), 1).data;
}
