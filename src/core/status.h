/* Below the bindings an error is a status, with its message left in the context. */
#pragma once

#include "core/portable.h"

typedef struct lm_context lm_context;

typedef enum lm_status {
  LM_OK,
  LM_ERROR_ARGUMENT, /* a wrong shape, type, option or index */
  LM_ERROR_MEMORY,
  LM_ERROR_DEVICE, /* a missing or failed driver, library or card */
  LM_ERROR_FAULT,  /* seen by the device; the message already names its call */
  LM_ERROR_FILE,
  LM_ERROR_INTERRUPTED,
} lm_status;

#define LM_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Sets the context's message, whose old text may be among the arguments. The bindings put the
 * function's name in front. */
void lm_set_message(lm_context *context, const char *format, ...) LM_PRINTF(2, 3);

/* `return lm_fail(context, status, format, ...)`. A macro, so that analysers see the status. */
#define lm_fail(context, status, ...) (lm_set_message(context, __VA_ARGS__), (lm_status)(status))
#define lm_refuse(context, ...) lm_fail(context, LM_ERROR_ARGUMENT, __VA_ARGS__)
#define lm_no_host_memory(context) lm_fail(context, LM_ERROR_MEMORY, "out of host memory")

#define LM_TRY(call)                                                                               \
  do {                                                                                             \
    lm_status tried = (call);                                                                      \
    if (tried != LM_OK) return tried;                                                              \
  } while (0)

/* Frees a pointer from malloc when its variable leaves scope. */
void lm_free_variable(void *pointer_variable);
#define LM_AUTO_FREE __attribute__((cleanup(lm_free_variable)))
