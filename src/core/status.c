#include "core/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void lm_set_message(lm_context *context, const char *format, ...) {
  char message[sizeof context->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(context->message, message, strlen(message) + 1);
}

void lm_free_variable(void *pointer_variable) { free(*(void **)pointer_variable); }
