/* For the unit programs that embed lumat. They use the default device, and run from the root. */
#pragma once

#include "check.h"
#include "lumat.h"

#include <stdbool.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define NUMBER(x) ((lumat_value){LUMAT_NUMBER, .as.number = (x)})
#define STRING(text) ((lumat_value){LUMAT_STRING, .as.string = {text, strlen(text)}})
#define ARRAY(handle) ((lumat_value){LUMAT_ARRAY, .as.array = (handle)})
#define SHAPE(...) ((const int64_t[]){__VA_ARGS__})

static inline bool ended_with(lumat_context *context, lumat_status status, lumat_status expected,
                              const char *words) {
  const char *message = lumat_error(context);
  if (status == expected && (words ? message && strstr(message, words) : !message)) return true;
  fprintf(stderr, "status %d, message: %s\n", status, message ? message : "none");
  return false;
}

#define SUCCEEDS(context, call) CHECK(ended_with(context, call, LUMAT_OK, NULL))
#define FAILS(context, call, KIND, words)                                                          \
  CHECK(ended_with(context, call, LUMAT_ERROR_##KIND, words))
#define RUN(context, code) SUCCEEDS(context, lumat_run_string(context, code))

/* With `lm` as a global. */
static inline lumat_context *open_with(lumat_options options) {
  options.size = sizeof options;
  lumat_context *context = lumat_open(&options);
  RUN(context, "lm = require 'lumat'");
  return context;
}

/* The first result of a function. */
#define CALL(context, function, ...)                                                               \
  first_result(context, function, (lumat_value[]){__VA_ARGS__},                                    \
               COUNT(((lumat_value[]){__VA_ARGS__})))

static inline lumat_value first_result(lumat_context *context, const char *function,
                                       const lumat_value arguments[], int count) {
  lumat_value result;
  SUCCEEDS(context, lumat_call(context, function, arguments, count, &result, 1));
  return result;
}

static inline lumat_value evaluate(lumat_context *context, const char *expression) {
  char code[1024];
  snprintf(code, sizeof code, "function evaluated() return %s end", expression);
  RUN(context, code);
  return first_result(context, "evaluated", NULL, 0);
}

static inline lumat_view view_of(lumat_context *context, const lumat_array *array) {
  lumat_view view = {sizeof view};
  SUCCEEDS(context, lumat_describe(context, array, &view));
  return view;
}

static inline void count_call(void *counter) { ++*(int *)counter; }

/* A copy of `bytes` in the memory of the default device, which `lender` owns. */
static inline lumat_array *place_on_device(lumat_context *lender, const void *data, int64_t bytes) {
  lumat_array *source = NULL;
  lumat_view view = {sizeof view, (void *)data, "u8", .ndim = 1, .read_only = 1, .shape = &bytes};
  SUCCEEDS(lender, lumat_borrow(lender, &view, NULL, NULL, &source));
  RUN(lender, "function place(x) return x:to(lm.device()):copy() end");
  lumat_array *placed = CALL(lender, "place", ARRAY(source)).as.array;
  SUCCEEDS(lender, lumat_sync(lender));
  lumat_release(source);
  return placed;
}
