#include "io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct format {
  const char *extension;
  lm_status (*load)(lm_file *file, const lm_load_options *options, lm_array *result);
  lm_status (*save)(lm_file *file, const lm_array *array);
} format;

static const format formats[] = {
    {".npy", lm_npy_load, lm_npy_save},
    {".mtx", lm_mtx_load},
    {".mtx.gz", lm_mtx_load},
};

void lm_set_file_message(const lm_file *file, const char *message, ...) {
  char cause[512], line[24] = "";
  va_list arguments;
  va_start(arguments, message);
  vsnprintf(cause, sizeof cause, message, arguments);
  va_end(arguments);
  /* The cause may quote the file, which can hold anything. */
  for (char *at = cause; *at; at++)
    if (*at < ' ' || *at > '~') *at = '?';
  if (file->line) snprintf(line, sizeof line, ":%" PRId64, file->line);
  lm_set_message(file->context, "%.1024s%s: %s", file->path, line, cause);
}

lm_status lm_loaded_dtype(const lm_file *file, const lm_load_options *options, lm_dtype stored,
                          lm_dtype *dtype) {
  *dtype = options->dtype == LM_DTYPES ? stored : options->dtype;
  if (!lm_dtype_is_complex(stored) || lm_dtype_is_complex(*dtype)) return LM_OK;
  return lm_bad_file(file, "the file holds complex numbers, so dtype must be c64 or c128, not %s",
                     lm_dtype_name(*dtype));
}

static const format *format_of(const char *path) {
  size_t length = strlen(path);
  for (int i = 0; i < LM_COUNT(formats); i++) {
    size_t tail = strlen(formats[i].extension);
    if (length >= tail && strcasecmp(path + length - tail, formats[i].extension) == 0)
      return &formats[i];
  }
  return NULL;
}

/* Only a regular file has a size to hold its header against. O_NONBLOCK is for refusing a pipe. */
static lm_status open_to_read(lm_file *file) {
  struct stat status = {0};
  int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return lm_bad_file(file, "%s", strerror(errno));
  bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  file->bytes = status.st_size;
  file->stream = regular ? fdopen(descriptor, "rb") : NULL;
  if (file->stream) return LM_OK;
  close(descriptor);
  return regular ? lm_no_host_memory(file->context) : lm_bad_file(file, "not a regular file");
}

lm_status lm_load(const char *path, const lm_load_options *options, lm_array *result) {
  lm_file file = {options->device->context, path};
  const format *chosen = format_of(path);
  if (!chosen) return lm_bad_file(&file, "the name must end in .npy, .mtx or .mtx.gz");
  LM_TRY(open_to_read(&file));
  lm_status status = file.bytes > 0 ? chosen->load(&file, options, result)
                                    : lm_bad_file(&file, "the file is empty");
  fclose(file.stream);
  return status;
}

lm_status lm_save(const char *path, const lm_array *array) {
  lm_draft draft = {{lm_array_context(array), path}};
  const format *chosen = format_of(path);
  if (!chosen || !chosen->save) return lm_bad_file(&draft.file, "the name must end in .npy");
  double bytes = (double)lm_array_size(array) * (double)lm_dtype_size(array->dtype);
  lm_status status = lm_draft_open(&draft, bytes);
  if (status == LM_OK) status = chosen->save(&draft.file, array);
  return lm_draft_close(&draft, status);
}
