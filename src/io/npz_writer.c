/* Writes arrays as a .npz file. libzip asks for each member's bytes as it writes them, so only one
 * array at a time is on the host. */
#include "core/text.h"
#include "io/npy_header.h"
#include "io/npz.h"
#include "ops/transfer.h"

#include <stdlib.h>

typedef struct source {
  const lm_array *array; /* NULL if `head` is all */
  char *head;            /* the .npy header */
  size_t head_bytes, bytes, position;
  lm_array elements; /* on the host and row-major, while the source is open */
  lm_status status;
} source;

static lm_status fetch_elements(source *self) {
  const lm_array *array = self->array;
  LM_TRY(lm_host_array_new(lm_array_context(array), array->dtype, &array->shape, &self->elements));
  return lm_download(array, self->elements.data);
}

static size_t give_bytes(source *self, char *target, size_t room) {
  bool in_head = self->position < self->head_bytes;
  size_t left = (in_head ? self->head_bytes : self->bytes) - self->position;
  size_t count = left < room ? left : room;
  if (count == 0) return 0;
  const char *next = in_head ? self->head + self->position
                             : self->elements.data + (self->position - self->head_bytes);
  memcpy(target, next, count);
  self->position += count;
  return count;
}

static zip_int64_t serve(void *state, void *data, zip_uint64_t length, zip_source_cmd_t request) {
  source *self = state;
  switch (request) {
  case ZIP_SOURCE_OPEN:
    self->position = 0;
    self->status = self->array ? fetch_elements(self) : LM_OK;
    return self->status == LM_OK ? 0 : -1;
  case ZIP_SOURCE_READ: return (zip_int64_t)give_bytes(self, data, length);
  case ZIP_SOURCE_CLOSE: lm_array_release(&self->elements); return 0;
  case ZIP_SOURCE_STAT:
    zip_stat_init(data);
    ((zip_stat_t *)data)->size = self->bytes;
    ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
    return sizeof(zip_stat_t);
  case ZIP_SOURCE_ERROR: return zip_error_to_data(&(zip_error_t){ZIP_ER_READ}, data, length);
  case ZIP_SOURCE_FREE: return 0;
  default: return -1;
  }
}

/* The header of the array, or with none the whole .npy file of `word`. */
static lm_status write_head(const lm_file *file, const char *word, source *self) {
  lm_file head = {file->context, file->path, open_memstream(&self->head, &self->head_bytes)};
  if (!head.stream) return lm_no_host_memory(file->context);
  const lm_array *array = self->array;
  lm_status status =
      array ? lm_npy_write_header(&head, &(lm_npy_header){.dtype = array->dtype, array->shape})
            : lm_npy_write_word(&head, word);
  if (fclose(head.stream) != 0) return lm_no_host_memory(file->context);
  self->bytes = self->head_bytes;
  if (array) self->bytes += (size_t)lm_array_bytes(array);
  return status;
}

static lm_status add_member(const lm_file *file, zip_t *zip, const char *name, bool compressed,
                            source *self) {
  LM_SCOPED_TEXT lm_text whole = {0};
  lm_text_add(&whole, "%s.npy", name);
  zip_source_t *bytes = whole.failed ? NULL : zip_source_function(zip, serve, self);
  if (!bytes) return lm_no_host_memory(file->context);
  zip_int64_t index = zip_file_add(zip, whole.chars, bytes, ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip_source_free(bytes);
    return lm_bad_file(file, "the name '%.40s' must be UTF-8 and short (%s)", name,
                       zip_strerror(zip));
  }
  zip_int32_t method = compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  if (zip_set_file_compression(zip, (zip_uint64_t)index, method, compressed ? 6 : 0) == 0)
    return LM_OK;
  return lm_bad_file(file, "%s", zip_strerror(zip));
}

/* Closes `zip` if it succeeds. */
static lm_status write_members(const lm_file *file, zip_t *zip, const lm_archive *archive,
                               const char *layout, source sources[]) {
  for (int64_t i = 0; i < archive->count + (layout != NULL); i++) {
    const lm_archive_member *member = i < archive->count ? &archive->members[i] : NULL;
    sources[i].array = member ? &member->array : NULL;
    LM_TRY(write_head(file, layout, &sources[i]));
    LM_TRY(add_member(file, zip, member ? member->name : LM_NPZ_LAYOUT, archive->compressed,
                      &sources[i]));
  }
  if (zip_close(zip) == 0) return LM_OK;
  for (int64_t i = 0; i < archive->count; i++) LM_TRY(sources[i].status);
  return lm_bad_file(file, "%s", zip_strerror(zip));
}

/* libzip would delete an archive with no members. */
static lm_status write_empty(const lm_file *file) {
  static const char directory_end[22] = "PK\5\6";
  if (fwrite(directory_end, sizeof directory_end, 1, file->stream) == 1) return LM_OK;
  return lm_system_failure(file);
}

lm_status lm_npz_write(lm_file *file, const char *draft, const lm_archive *archive,
                       const char *layout) {
  if (archive->count == 0) return write_empty(file);
  LM_AUTO_FREE source *sources = calloc((size_t)archive->count + 1, sizeof(source));
  zip_t *zip = sources ? zip_open(draft, ZIP_TRUNCATE, NULL) : NULL;
  if (!zip) return lm_no_host_memory(file->context);
  lm_status status = write_members(file, zip, archive, layout, sources);
  if (status != LM_OK) zip_discard(zip);
  for (int64_t i = 0; i <= archive->count; i++) {
    free(sources[i].head);
    lm_array_release(&sources[i].elements);
  }
  return status;
}
