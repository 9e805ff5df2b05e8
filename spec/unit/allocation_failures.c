/* `allocation_failures [DEVICE [PATTERN]]` runs allocation_failures.lua in a scratch folder.
 *
 * The linker sends lumat's own allocations here, and no library's. With the pool off, each array on
 * either device needs one, so two refusals in a row are a device that stays full after a retry. */
#include "script.h"

#include <stdatomic.h>
#include <stdbool.h>

static atomic_long made, first_refused, refusals;

static bool is_refused(void) {
  long place = ++made - first_refused;
  return place >= 0 && place < refusals;
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define WRAP(type, name, failure, parameters, ...)                                                 \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters { return is_refused() ? failure : __real_##name(__VA_ARGS__); }

WRAP(void *, malloc, NULL, (size_t size), size)
WRAP(void *, calloc, NULL, (size_t count, size_t size), count, size)
WRAP(void *, realloc, NULL, (void *old, size_t size), old, size)
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), old, count, size)
WRAP(char *, strdup, NULL, (const char *text), text)
WRAP(char *, strndup, NULL, (const char *text, size_t size), text, size)
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *size), text, size)
WRAP(int, posix_memalign, 1, (void **block, size_t unit, size_t size), block, unit, size)
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

/* refuse(first, count) refuses so many allocations from the first-th to come. It returns how many
 * were asked for since its last call. */
static int refuse(lua_State *L) {
  first_refused = luaL_optlong(L, 1, 0);
  refusals = luaL_optlong(L, 2, 0);
  lua_pushinteger(L, atomic_exchange(&made, 0));
  return 1;
}

int main(int count, char *words[]) {
  CHECK(setenv("LUMAT_DEVICE", count > 1 ? words[1] : "cpu", 1) == 0);
  const luaL_Reg functions[] = {{"refuse", refuse}, {0}};
  run_script("spec/unit/allocation_failures.lua", functions, count > 2 ? words[2] : "");
  return 0;
}
