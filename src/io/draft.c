#include "io/draft.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The draft lies beside the file that a link points to, because rename cannot change disks.
 * mkstemp would not do: its files ignore the umask. */
static lm_status choose_names(lm_draft *draft) {
  if (!realpath(draft->file.path, draft->target) &&
      snprintf(draft->target, PATH_MAX, "%s", draft->file.path) >= PATH_MAX)
    return lm_bad_file(&draft->file, "%s", strerror(ENAMETOOLONG));
  uint64_t unique = 0;
  if (getrandom(&unique, sizeof unique, 0) < 0) return lm_system_failure(&draft->file);
  const char *slash = strrchr(draft->target, '/');
  snprintf(draft->name, sizeof draft->name, "%.*s.lumat-%016" PRIx64,
           slash ? (int)(slash + 1 - draft->target) : 0, draft->target, unique);
  return LM_OK;
}

/* An expanded view can be larger than any disk, and would fill this one before it failed. */
static lm_status require_room(const lm_draft *draft, double bytes) {
  struct statvfs disk;
  if (fstatvfs(fileno(draft->file.stream), &disk) != 0 || disk.f_blocks == 0) return LM_OK;
  double room = (double)disk.f_bfree * (double)disk.f_frsize;
  if (bytes <= room) return LM_OK;
  return lm_bad_file(&draft->file, "the array needs %s, but the disk has %s free",
                     lm_bytes_text(bytes).text, lm_bytes_text(room).text);
}

lm_status lm_draft_open(lm_draft *draft, double bytes) {
  LM_TRY(choose_names(draft));
  struct stat old;
  bool replaces = stat(draft->target, &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) return lm_bad_file(&draft->file, "not a regular file");
  if (replaces && access(draft->target, W_OK) != 0) return lm_system_failure(&draft->file);
  draft->file.stream = fopen(draft->name, "wbxe");
  if (!draft->file.stream) return lm_system_failure(&draft->file);
  if (replaces) fchmod(fileno(draft->file.stream), old.st_mode & ACCESSPERMS);
  return require_room(draft, bytes);
}

static bool resolve(const char *path, char resolved[PATH_MAX]) {
  if (realpath(path, resolved)) return true;
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  if (!realpath(folder, resolved)) return false;
  size_t length = strlen(resolved);
  snprintf(resolved + length, PATH_MAX - length, "/%s", name);
  return true;
}

bool lm_drafts_collide(const char *path, const char *other) {
  char first[PATH_MAX], second[PATH_MAX];
  return resolve(path, first) && resolve(other, second) && strcmp(first, second) == 0;
}

lm_status lm_draft_close(lm_draft *draft, lm_status status) {
  if (!draft->file.stream) return status;
  if (fclose(draft->file.stream) != 0 && status == LM_OK) status = lm_system_failure(&draft->file);
  draft->file.stream = NULL;
  if (status == LM_OK && rename(draft->name, draft->target) != 0)
    status = lm_system_failure(&draft->file);
  if (status != LM_OK) unlink(draft->name);
  return status;
}
