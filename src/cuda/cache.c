/* An entry is a file named after its identity's hash. It holds the cubin, then the identity, then
 * the hash of both. */
#include "cuda/cache.h"

#include "core/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY_PREFIX "kernel-"

typedef struct path {
  char text[PATH_MAX];
} path;

static bool find_folder(path *folder) {
  const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  int length = 0;
  if (base && *base == '/')
    length = snprintf(folder->text, PATH_MAX, "%s/lumat", base);
  else if (home && *home)
    length = snprintf(folder->text, PATH_MAX, "%s/.cache/lumat", home);
  return length > 0 && length < PATH_MAX - 64;
}

static path entry_path(const path *folder, const char *identity, const char *suffix) {
  path entry;
  snprintf(entry.text, PATH_MAX, "%.*s/" ENTRY_PREFIX "%016" PRIx64 "%s", PATH_MAX - 64,
           folder->text, lm_hash(LM_HASH_START, identity, strlen(identity)), suffix);
  return entry;
}

static uint64_t checksum(const lm_bytes *cubin, const char *identity) {
  return lm_hash(lm_hash(LM_HASH_START, cubin->data, cubin->size), identity, strlen(identity));
}

static bool read_entry(FILE *file, const char *identity, lm_bytes *cubin) {
  struct stat status;
  size_t length = strlen(identity), tail = length + sizeof(uint64_t);
  if (fstat(fileno(file), &status) != 0 || status.st_size > LM_CACHE_BYTES) return false;
  size_t size = (size_t)status.st_size;
  if (size <= tail || !(cubin->data = malloc(size))) return false;
  cubin->size = size - tail;
  if (fread(cubin->data, 1, size, file) != size) return false;
  uint64_t sum = checksum(cubin, identity);
  return memcmp(cubin->data + cubin->size, identity, length) == 0 &&
         memcmp(cubin->data + cubin->size + length, &sum, sizeof sum) == 0;
}

bool lm_cache_read(const char *identity, lm_bytes *cubin) {
  path folder;
  *cubin = (lm_bytes){0};
  FILE *file = find_folder(&folder) ? fopen(entry_path(&folder, identity, "").text, "rbe") : NULL;
  if (!file) return false;
  bool found = read_entry(file, identity, cubin);
  if (found) futimens(fileno(file), NULL);
  fclose(file);
  if (found) return true;
  free(cubin->data);
  *cubin = (lm_bytes){0};
  return false;
}

/* --- Writing --- */

typedef struct entry {
  double used;
  int64_t bytes;
  const char *name;
} entry;

static int is_entry(const struct dirent *file) {
  return strncmp(file->d_name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) == 0;
}

static int newest_first(const void *a, const void *b) {
  double first = ((const entry *)a)->used, second = ((const entry *)b)->used;
  return (first < second) - (first > second);
}

static void drop_oldest(int folder, struct dirent *const files[], int count, int64_t limit_bytes) {
  LM_AUTO_FREE entry *entries = calloc((size_t)count + 1, sizeof *entries);
  if (!entries) return;
  for (int i = 0; i < count; i++) {
    struct stat status = {0};
    fstatat(folder, files[i]->d_name, &status, 0);
    double used = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
    entries[i] = (entry){used, status.st_size, files[i]->d_name};
  }
  qsort(entries, (size_t)count, sizeof *entries, newest_first);
  for (int i = 0; i < count; i++) {
    limit_bytes -= entries[i].bytes;
    if (limit_bytes < 0) unlinkat(folder, entries[i].name, 0);
  }
}

static void prune(const path *folder, int64_t limit_bytes) {
  int descriptor = open(folder->text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  struct dirent **files = NULL;
  int count = scandirat(descriptor, ".", &files, is_entry, NULL);
  if (count > 0) drop_oldest(descriptor, files, count, limit_bytes);
  for (int i = 0; i < count; i++) free(files[i]);
  free(files);
  close(descriptor);
}

static void make_folders(path folder) {
  for (char *slash = folder.text; (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(folder.text, 0700);
    *slash = '/';
  }
  mkdir(folder.text, 0700);
}

static bool write_all(int descriptor, const void *data, size_t size) {
  return write(descriptor, data, size) == (ssize_t)size;
}

void lm_cache_write(const char *identity, const lm_bytes *cubin, int64_t limit_bytes) {
  path folder;
  if (!find_folder(&folder)) return;
  make_folders(folder);
  path draft = entry_path(&folder, identity, ".XXXXXX");
  int descriptor = mkostemp(draft.text, O_CLOEXEC);
  if (descriptor < 0) return;
  uint64_t sum = checksum(cubin, identity);
  bool whole = write_all(descriptor, cubin->data, cubin->size) &&
               write_all(descriptor, identity, strlen(identity)) &&
               write_all(descriptor, &sum, sizeof sum);
  whole = close(descriptor) == 0 && whole;
  if (!whole || rename(draft.text, entry_path(&folder, identity, "").text) != 0) unlink(draft.text);
  prune(&folder, limit_bytes);
}
