/* Opens a .npz file, and hands each member to the .npy reader as a stream. */
#include "io/npy_header.h"
#include "io/npz.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define SUFFIX ".npy"

typedef struct member {
  lm_file file; /* its path is "archive.npz, member x.npy" */
  zip_file_t *source;
  off64_t position;
  char path[1200];
} member;

static ssize_t read_bytes(void *cookie, char *bytes, size_t count) {
  member *self = cookie;
  zip_int64_t got = zip_fread(self->source, bytes, count);
  if (got > 0) self->position += got;
  return got;
}

static int tell(void *cookie, off64_t *offset, int whence) {
  if (*offset != 0 || whence != SEEK_CUR) return -1;
  *offset = ((member *)cookie)->position;
  return 0;
}

static void close_member(member *self) {
  if (self->file.stream) fclose(self->file.stream);
  if (self->source) zip_fclose(self->source);
}

#define SCOPED_MEMBER __attribute__((cleanup(close_member)))

static lm_status open_member(const lm_file *file, zip_t *zip, zip_uint64_t index, member *self) {
  zip_stat_t about;
  if (zip_stat_index(zip, index, 0, &about) != 0) return lm_bad_file(file, "%s", zip_strerror(zip));
  int start = snprintf(self->path, sizeof self->path, "%.900s, member ", file->path);
  snprintf(self->path + start, sizeof self->path - (size_t)start, "%.100s", about.name);
  for (char *at = self->path + start; *at; at++)
    if ((unsigned char)*at < ' ') *at = '?';
  self->file = (lm_file){file->context, self->path, .bytes = (int64_t)about.size};
  if (about.comp_method != ZIP_CM_STORE && about.comp_method != ZIP_CM_DEFLATE)
    return lm_bad_file(&self->file, "it is compressed, but not by deflate");
  if (about.size > about.comp_size * (about.comp_method == ZIP_CM_STORE ? 1 : LM_MOST_DEFLATION))
    return lm_bad_file(&self->file, "it claims more bytes than the file can hold");
  self->source = zip_fopen_index(zip, index, 0);
  if (!self->source) return lm_bad_file(&self->file, "%s", zip_strerror(zip));
  self->file.stream = fopencookie(self, "r", (cookie_io_functions_t){read_bytes, .seek = tell});
  return self->file.stream ? LM_OK : lm_no_host_memory(file->context);
}

/* The checksum is compared at the member's end. libzip's cause is better than that of a read. */
static lm_status finish_member(member *self, lm_status status) {
  char rest[4096];
  while (status == LM_OK && fread(rest, 1, sizeof rest, self->file.stream) > 0) continue;
  if (!ferror(self->file.stream)) return status;
  return lm_bad_file(&self->file, "it is damaged (%s)", zip_file_strerror(self->source));
}

static lm_status read_member(const lm_file *file, zip_t *zip, zip_uint64_t index,
                             const lm_load_options *options, lm_array *result) {
  SCOPED_MEMBER member self = {0};
  LM_TRY(open_member(file, zip, index, &self));
  return finish_member(&self, lm_npy_load(&self.file, options, result));
}

lm_status lm_npz_read(lm_file *file, zip_t *zip, const char *name, const lm_load_options *options,
                      lm_array *result) {
  lm_label whole;
  snprintf(whole.text, sizeof whole.text, "%s" SUFFIX, name);
  zip_int64_t index = zip_name_locate(zip, whole.text, 0);
  if (index < 0) return lm_bad_file(file, "the sparse matrix lacks its member %s", whole.text);
  return read_member(file, zip, (zip_uint64_t)index, options, result);
}

/* Leaves `layout` empty unless the archive holds a sparse matrix. */
static lm_status read_layout(const lm_file *file, zip_t *zip, lm_label *layout) {
  zip_int64_t index = zip_name_locate(zip, LM_NPZ_LAYOUT SUFFIX, 0);
  if (index < 0) return LM_OK;
  SCOPED_MEMBER member self = {0};
  LM_TRY(open_member(file, zip, (zip_uint64_t)index, &self));
  return finish_member(&self, lm_npy_read_word(&self.file, layout));
}

static lm_status read_all(const lm_file *file, zip_t *zip, const lm_load_options *options,
                          lm_archive *archive) {
  int64_t count = zip_get_num_entries(zip, 0);
  archive->members = calloc((size_t)count + 1, sizeof(lm_archive_member));
  if (!archive->members) return lm_no_host_memory(file->context);
  while (archive->count < count) {
    zip_uint64_t index = (zip_uint64_t)archive->count++;
    lm_archive_member *next = &archive->members[index];
    LM_TRY(read_member(file, zip, index, options, &next->array));
    const char *name = zip_get_name(zip, index, 0), *suffix = strrchr(name, '.');
    next->name = suffix && strcmp(suffix, SUFFIX) == 0 ? strndup(name, (size_t)(suffix - name))
                                                       : strdup(name);
    if (!next->name) return lm_no_host_memory(file->context);
  }
  return LM_OK;
}

/* Members that share their bytes would let a small file fill the memory. */
static lm_status require_bytes(const lm_file *file, zip_t *zip) {
  zip_stat_t about;
  double total = 0;
  for (zip_uint64_t i = 0; zip_stat_index(zip, i, 0, &about) == 0; i++)
    total += (double)about.comp_size;
  if (total <= (double)file->bytes) return LM_OK;
  return lm_bad_file(file, "its members claim more bytes than the file has");
}

static lm_status read_archive(lm_file *file, zip_t *zip, const lm_load_options *options,
                              lm_loaded result) {
  lm_label layout = {""};
  LM_TRY(require_bytes(file, zip));
  LM_TRY(read_layout(file, zip, &layout));
  return layout.text[0] ? lm_npz_read_sparse(file, zip, layout.text, options, result)
                        : read_all(file, zip, options, result.archive);
}

static lm_status refuse_archive(const lm_file *file, int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  lm_set_file_message(file, "not a .npz file, or a truncated one (%s)", zip_error_strerror(&error));
  zip_error_fini(&error);
  return LM_ERROR_FILE;
}

lm_status lm_npz_load(lm_file *file, const lm_load_options *options, lm_loaded result) {
  int code = 0, descriptor = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) return lm_system_failure(file);
  zip_t *zip = zip_fdopen(descriptor, 0, &code);
  if (!zip) {
    close(descriptor);
    return refuse_archive(file, code);
  }
  lm_status status = read_archive(file, zip, options, result);
  zip_discard(zip);
  return status;
}

void lm_archive_release(lm_archive *archive) {
  for (int64_t i = 0; i < archive->count; i++) {
    free((void *)archive->members[i].name);
    lm_array_release(&archive->members[i].array);
  }
  free(archive->members);
  *archive = (lm_archive){0};
}
