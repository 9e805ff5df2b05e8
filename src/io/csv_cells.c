#include "io/csv_cells.h"
#include "io/decimal.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

/* The longest number with grouped digits or a decimal comma. */
enum { NUMBER_BYTES = 512 };

static const char digits[] = "0123456789";

static size_t prefix_length(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

/* Besides the mark that is not the decimal one: apostrophes, and spaces that do not break. */
static size_t group_mark_length(const char *at, const lm_csv_notation *notation) {
  if (*at == (notation->decimal == '.' ? ',' : '.') || *at == '\'') return 1;
  if (*at == ' ') return notation->spaced;
  return prefix_length(at, "\xc2\xa0") + prefix_length(at, "\xe2\x80\xaf") +
         prefix_length(at, "\xe2\x80\x99") + prefix_length(at, "\xa0");
}

/* Copies the digits before the decimal mark, and returns what follows them. Groups are as in
 * 1,234,567 or India's 12,34,567, and anything else gives NULL. */
static const char *copy_whole_part(const char *at, const lm_csv_notation *notation, char **plain) {
  size_t length = strspn(at, digits), mark = group_mark_length(at + length, notation);
  if (mark > 0 && (length == 0 || length > 3 || *at == '0')) return NULL;
  while (mark > 0) {
    *plain = mempcpy(*plain, at, length);
    at += length + mark;
    length = strspn(at, digits);
    mark = group_mark_length(at + length, notation);
    if (length != 3 && (length != 2 || mark == 0)) return NULL;
  }
  *plain = mempcpy(*plain, at, length);
  return at + length;
}

/* Rewrites the cell as C writes numbers. */
static bool make_plain(const char *at, const lm_csv_notation *notation, char *plain) {
  if (strlen(at) >= NUMBER_BYTES) return false;
  size_t minus = prefix_length(at, "-") + prefix_length(at, "\xe2\x88\x92");
  if (minus > 0) *plain++ = '-';
  at += minus > 0 ? minus : *at == '+';
  if (*at == '-' || *at == '+') return false;
  at = copy_whole_part(at, notation, &plain);
  if (!at) return false;
  memcpy(plain, at, strlen(at) + 1);
  if (*plain == notation->decimal) *plain = '.';
  return true;
}

/* Na is sodium, the name of a column. */
static bool read_word(const char *text, double *value) {
  static const char *const missing[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "null"};
  const char *magnitude = text + (*text == '-' || *text == '+');
  *value = *text == '-' ? -INFINITY : INFINITY;
  if (strcasecmp(magnitude, "inf") == 0 || strcasecmp(magnitude, "infinity") == 0) return true;
  *value = NAN;
  if (strcmp(text, "Na") == 0) return false;
  for (int i = 0; i < LM_COUNT(missing); i++)
    if (strcasecmp(text, missing[i]) == 0) return true;
  return false;
}

static bool read_plain(const char *text, locale_t c_locale, lm_csv_number *number) {
  const char *end = text;
  if (!lm_scan_real(&end, c_locale, &number->real) || *end) return false;
  number->is_integer = fabs(number->real) < 0x1p53 && number->real == trunc(number->real);
  if (number->is_integer) {
    number->integer = (int64_t)number->real;
  } else if (fabs(number->real) >= 0x1p53) {
    char *rest = NULL;
    errno = 0;
    number->integer = strtoll_l(text, &rest, 10, c_locale);
    number->is_integer = *rest == 0 && errno == 0;
  }
  return true;
}

bool lm_csv_read_number(const char *cell, const lm_csv_notation *notation, lm_csv_number *number) {
  char plain[NUMBER_BYTES];
  if (notation->decimal == '.' && read_plain(cell, notation->c_locale, number)) return true;
  if (make_plain(cell, notation, plain) && read_plain(plain, notation->c_locale, number))
    return true;
  number->is_integer = false;
  return read_word(cell, &number->real);
}

bool lm_csv_is_number(const char *cell, locale_t c_locale) {
  lm_csv_number number;
  return lm_csv_read_number(cell, &(lm_csv_notation){'.', true, c_locale}, &number) ||
         lm_csv_read_number(cell, &(lm_csv_notation){',', true, c_locale}, &number);
}

bool lm_csv_is_formula(const char *name) {
  char first = name[strspn(name, " ")];
  return (first != 0 && strchr("=+-@\t\r\n", first)) || strncasecmp(name, "sep=", 4) == 0;
}

bool lm_csv_is_guarded(const char *name, locale_t c_locale) {
  const char *rest = name + strspn(name, "'");
  return rest > name && (lm_csv_is_formula(rest) || lm_csv_is_number(rest, c_locale));
}
