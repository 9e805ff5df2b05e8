/* Plainly written numbers, for any thread. Each quick reader moves `*text` past the
 * number, or returns false for a slower reader to judge the text, which ends in a zero byte. */
#pragma once

#include "core/portable.h"

#include <locale.h>

/* Up to 18 digits. */
bool lm_scan_integer(const char **text, int64_t *value);

/* A finite number with a decimal point, correctly rounded. */
bool lm_scan_real(const char **text, locale_t c_locale, double *value);

enum { LM_REAL_BYTES = 32 };

/* Writes digits that give the value back, in the thread's locale, and returns their end. */
char *lm_print_real(char text[LM_REAL_BYTES], double value);
