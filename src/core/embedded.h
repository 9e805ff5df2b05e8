/* Source files built into the library. Each list ends with a NULL name. */
#pragma once

#include <stddef.h>

typedef struct lm_embedded {
  const char *name;
  const char *text; /* terminated */
  size_t length;
} lm_embedded;

/* Named by their path below lua/, as "lumat/printing.lua". */
extern const lm_embedded lm_embedded_lua[];
/* The files of lua/lumat/meta/, by their names. */
extern const lm_embedded lm_embedded_annotations[];
/* The kernels and every header that they include, by their path below src/. */
extern const lm_embedded lm_embedded_kernels[];
