/* Devices, waiting, counters and the pointer mode. */
#include "bind/state.h"
#include "core/backend.h"
#include "core/clock.h"
#include "core/text.h"
#include "lumat.h"

#include <stdio.h>

static int device(const lm_call *call) {
  lm_check_count(call, 0);
  lua_pushstring(call->L, lm_option_device(call, 0)->name);
  return 1;
}

static int set_device(const lm_call *call) {
  lm_check_count(call, 1);
  call->context->current = lm_check_device(call, 1, "the device");
  return 0;
}

static int synchronise(const lm_call *call) {
  lm_check_count(call, 0);
  lm_check(call, lm_context_sync(call->context));
  return 0;
}

static int stats(const lm_call *call) {
  lm_check_count(call, 0);
  const lm_stats *counts = &call->context->stats;
  lua_createtable(call->L, 0, 5);
  lm_set_number(call->L, "launches", (double)counts->launches);
  lm_set_number(call->L, "waits", (double)counts->waits);
  lm_set_number(call->L, "compiles", (double)counts->compiles);
  lm_set_number(call->L, "bytes", (double)counts->bytes);
  lm_set_number(call->L, "peak_bytes", (double)counts->peak_bytes);
  return 1;
}

/* The default device as "key\tvalue" lines. */
static int describe(const lm_call *call) {
  lm_device *current = lm_option_device(call, 0);
  lm_text text = {0};
  lm_text_add(&text, "version\t%s\ndevice\t%s\nmemory_bytes\t%.0f\n", lumat_version(),
              current->name, (double)current->memory_bytes);
  current->backend->describe(current, &text);
  char lines[4096];
  snprintf(lines, sizeof lines, "%s", text.chars ? text.chars : "");
  lm_text_free(&text);
  lua_pushstring(call->L, lines);
  return 1;
}

static int now(const lm_call *call) {
  lua_pushnumber(call->L, lm_seconds());
  return 1;
}

static int device_mode(const lm_call *call) {
  lua_pushboolean(call->L, call->context->device_mode);
  return 1;
}

static int set_device_mode(const lm_call *call) {
  lua_State *L = call->L;
  bool on = lua_toboolean(L, 1);
  lua_rawgeti(L, LUA_REGISTRYINDEX, call->lua->device_modes);
  lua_pushthread(L);
  lua_pushboolean(L, on);
  lua_rawset(L, -3);
  return 0;
}

static int reset_peak(const lm_call *call) {
  call->context->stats.peak_bytes = call->context->stats.bytes;
  return 0;
}

static int limit_memory(const lm_call *call) {
  call->context->memory_limit = lm_check_integer(call, 1, "the limit");
  return 0;
}

static int address(const lm_call *call) {
  lua_pushnumber(call->L, (double)(uintptr_t)lm_check_array(call, 1, "A")->data);
  return 1;
}

static int stream(const lm_call *call) {
  lua_pushnumber(call->L, (double)(uintptr_t)lm_option_device(call, 0)->stream);
  return 1;
}

static int raise_error(const lm_call *call) {
  lm_raise_text(call->L, lm_check_string(call, 1, "the message"));
}

void lm_bind_runtime(lua_State *L) {
  static const lm_binding bindings[] = {
      {"device", device, LM_FUNCTION},
      {"set_device", set_device, LM_FUNCTION},
      {"sync", synchronise, LM_FUNCTION},
      {"stats", stats, LM_FUNCTION},
      {"describe", describe, LM_INTERNAL, 0, "info"},
      {"now", now, LM_INTERNAL},
      {"device_mode", device_mode, LM_INTERNAL},
      {"set_device_mode", set_device_mode, LM_INTERNAL},
      {"reset_peak", reset_peak, LM_INTERNAL},
      {"limit_memory", limit_memory, LM_INTERNAL},
      {"address", address, LM_INTERNAL},
      {"stream", stream, LM_INTERNAL},
      {"raise", raise_error, LM_INTERNAL},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
  lm_bind_profile(L);
  lm_push_module(L, "lumat.runtime");
}
