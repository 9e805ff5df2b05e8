/* A program that is scripted in LuaJIT already. It adds lumat to its own state, and gives scripts
 * two functions that pass arrays. */
#include <lauxlib.h>
#include <lualib.h>
#include <lumat.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 1000 };

static const char script[] = "local lm = require 'lumat'\n"
                             "local samples = record_signal()\n"
                             "local t, signal = samples[1], samples[2]\n"
                             "local waves = lm.stack {lm.sin(t), lm.cos(t)}\n"
                             "show_amplitudes(waves:matmul(waves.T):solve(waves:matvec(signal)))";

static lumat_context *context;
static double amplitudes[2];

/* Gives the times and the values of 3 sin t - 2 cos t, in memory that lumat frees. */
static int record_signal(lua_State *L) {
  double *samples = malloc(sizeof(double[2][SAMPLES]));
  if (!samples) return luaL_error(L, "out of memory");
  for (int i = 0; i < SAMPLES; i++) {
    samples[i] = 0.01 * i;
    samples[SAMPLES + i] = 3 * sin(samples[i]) - 2 * cos(samples[i]);
  }
  const int64_t shape[] = {2, SAMPLES};
  lumat_view view = {
      .size = sizeof view, .data = samples, .dtype = "f64", .ndim = 2, .shape = shape};
  lumat_value value = {.type = LUMAT_ARRAY};
  lumat_status status = lumat_borrow(context, &view, free, samples, &value.as.array);
  if (status == LUMAT_OK)
    status = lumat_push(context, L, &value);
  else
    free(samples);
  lumat_release(value.as.array);
  return status == LUMAT_OK ? 1 : luaL_error(L, "%s", lumat_error(context));
}

static int show_amplitudes(lua_State *L) {
  lumat_value value;
  if (lumat_get(context, L, 1, &value) != LUMAT_OK)
    return luaL_error(L, "%s", lumat_error(context));
  if (value.type != LUMAT_ARRAY && value.type != LUMAT_SPARSE) return luaL_typerror(L, 1, "array");
  lumat_status status = lumat_read(context, value.as.array, amplitudes, sizeof amplitudes);
  lumat_release(value.as.array);
  if (status != LUMAT_OK) return luaL_error(L, "%s", lumat_error(context));
  printf("the signal is %.6f sin t %+.6f cos t\n", amplitudes[0], amplitudes[1]);
  return 0;
}

int main(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_register(L, "record_signal", record_signal);
  lua_register(L, "show_amplitudes", show_amplitudes);
  context = lumat_open(&(lumat_options){.size = sizeof(lumat_options), .state = L});

  const char *error = lumat_error(context);
  if (!error && luaL_dostring(L, script)) error = lua_tostring(L, -1);
  if (error) fprintf(stderr, "%s\n", error);

  lumat_close(context);
  lua_close(L);
  return !(fabs(amplitudes[0] - 3) + fabs(amplitudes[1] + 2) < 1e-10);
}
