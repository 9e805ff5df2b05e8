/* What the text of one cell of a table means. */
#pragma once

#include "core/portable.h"

#include <locale.h>

typedef struct lm_csv_notation {
  char decimal; /* a point or a comma; the other one may group digits */
  bool spaced;  /* so may a plain space */
  locale_t c_locale;
} lm_csv_notation;

typedef struct lm_csv_number {
  double real; /* NaN for an empty cell, NA and the like */
  bool is_integer;
  int64_t integer; /* exact, if it is written as one and fits */
} lm_csv_number;

/* False if the cell is not a number in this notation, or is too large for f64. */
bool lm_csv_read_number(const char *cell, const lm_csv_notation *notation, lm_csv_number *number);

/* Whether it is a number with either decimal mark. */
bool lm_csv_is_number(const char *cell, locale_t c_locale);

/* Whether a spreadsheet would run this text as a formula, or take it as an order. */
bool lm_csv_is_formula(const char *name);

/* Whether the name starts with an apostrophe that only keeps a formula or a number as text. */
bool lm_csv_is_guarded(const char *name, locale_t c_locale);
