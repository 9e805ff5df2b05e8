#include "check.h"
#include "cuda/cache.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CUBIN_BYTES = 1000 };

/* The program works in a new folder, and these paths are below it. */
#define CACHE "lumat"
#define ENTRIES CACHE "/*"

static void store(const char *identity, int64_t limit_bytes) {
  char data[CUBIN_BYTES];
  memset(data, identity[0], sizeof data);
  lm_cache_write(identity, &(lm_bytes){data, sizeof data}, limit_bytes);
}

static bool holds(const char *identity) {
  lm_bytes cubin;
  if (!lm_cache_read(identity, &cubin)) return false;
  CHECK(cubin.size == CUBIN_BYTES);
  for (size_t i = 0; i < cubin.size; i++) CHECK(cubin.data[i] == identity[0]);
  free(cubin.data);
  return true;
}

/* Returns how many entries there are. */
static size_t for_each_entry(int (*act)(const char *path)) {
  glob_t found = {0};
  glob(ENTRIES, 0, NULL, &found);
  size_t count = found.gl_pathc;
  for (size_t i = 0; i < count; i++) CHECK(act(found.gl_pathv[i]) == 0);
  globfree(&found);
  return count;
}

static int change_a_byte(const char *path) {
  int file = open(path, O_WRONLY);
  CHECK(file >= 0 && pwrite(file, "?", 1, CUBIN_BYTES / 2) == 1);
  return close(file);
}

static int cut_short(const char *path) { return truncate(path, CUBIN_BYTES / 2); }
static int cut_to_nothing(const char *path) { return truncate(path, 0); }
static int make_old(const char *path) {
  return utimensat(AT_FDCWD, path, (struct timespec[]){{1}, {1}}, 0);
}

static void check_damage(int (*damage)(const char *path)) {
  store("a", LM_CACHE_BYTES);
  CHECK(holds("a") && !holds("b"));
  CHECK(for_each_entry(damage) == 1 && !holds("a"));
  store("a", LM_CACHE_BYTES);
  CHECK(holds("a") && for_each_entry(unlink) == 1);
}

/* With room for two entries, a third drops the one that was used least recently. */
static void check_bound(void) {
  int64_t limit_bytes = 5 * CUBIN_BYTES / 2;
  store("a", limit_bytes);
  store("b", limit_bytes);
  CHECK(for_each_entry(make_old) == 2 && holds("a"));
  store("c", limit_bytes);
  CHECK(holds("a") && !holds("b") && holds("c"));
  CHECK(for_each_entry(unlink) == 2);
}

/* A file in the folder's place stops even the superuser from writing. */
static void check_unwritable(void) {
  CHECK(rmdir(CACHE) == 0 && mknod(CACHE, S_IFREG | 0600, 0) == 0);
  store("a", LM_CACHE_BYTES);
  CHECK(!holds("a") && unlink(CACHE) == 0);
}

int main(void) {
  char folder[] = "/tmp/lumat-cache-XXXXXX";
  CHECK(mkdtemp(folder) && chdir(folder) == 0 && setenv("XDG_CACHE_HOME", folder, 1) == 0);
  CHECK(!holds("a"));
  check_damage(change_a_byte);
  check_damage(cut_short);
  check_damage(cut_to_nothing);
  check_bound();
  check_unwritable();
  CHECK(rmdir(folder) == 0);
  return 0;
}
