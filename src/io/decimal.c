#include "io/decimal.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

/* With a significand of 64 bits, long double holds 19 digits and 10^27 exactly. */
enum { EXACT_DIGITS = 19, EXACT_POWER = 27 };

static bool is_digit(char letter) { return (unsigned char)(letter - '0') < 10; }

static bool scan_sign(const char **text) {
  char sign = **text;
  *text += sign == '-' || sign == '+';
  return sign == '-';
}

/* Appends the digits to `*digits`, which may wrap, and gives how many there were. */
LM_INLINE int64_t scan_digits(const char **text, uint64_t *digits) {
  const char *start = *text, *at = start;
  uint64_t sum = *digits;
  for (; is_digit(*at); at++) sum = 10 * sum + (uint64_t)(*at - '0');
  *digits = sum;
  *text = at;
  return at - start;
}

bool lm_scan_integer(const char **text, int64_t *value) {
  bool negative = scan_sign(text);
  uint64_t digits = 0;
  int64_t count = scan_digits(text, &digits);
  if (count == 0 || count >= EXACT_DIGITS) return false;
  *value = negative ? -(int64_t)digits : (int64_t)digits;
  return true;
}

/* digits * 10^power, by one long double operation on exact operands. Rounding that again is right
 * unless it lies halfway between two doubles. */
static bool compose(uint64_t digits, int64_t power, double *value) {
  static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                       1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                       1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                       1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
  if (LDBL_MANT_DIG < 64 || power < -EXACT_POWER || power > EXACT_POWER) return false;
  long double wide = power < 0 ? digits / powers[-power] : digits * powers[power];
  *value = (double)wide;
  long double mirrored = wide + (wide - *value);
  return mirrored == *value || mirrored != (double)mirrored;
}

bool lm_scan_real(const char **text, locale_t c_locale, double *value) {
  const char *start = *text;
  bool negative = scan_sign(text);
  uint64_t digits = 0;
  int64_t count = scan_digits(text, &digits), decimals = 0, power = 0, zeros = 0;
  if (**text == '.') {
    ++*text;
    while (digits == 0 && count < EXACT_DIGITS && (*text)[zeros] == '0') zeros++;
    decimals = scan_digits(text, &digits);
    zeros += zeros > 0 ? count : 0;
  }
  if (count + decimals == 0) return false;
  if (**text == 'e' || **text == 'E') {
    ++*text;
    if (!lm_scan_integer(text, &power)) return false;
  }
  if (count + decimals - zeros <= EXACT_DIGITS && compose(digits, power - decimals, value))
    *value = negative ? -*value : *value;
  else
    *value = strtod_l(start, NULL, c_locale);
  return isfinite(*value);
}

/* 17 digits always give the double back, but 15 are easier to read where they do too. */
char *lm_print_real(char text[LM_REAL_BYTES], double value) {
  int length = snprintf(text, LM_REAL_BYTES, "%.15g", value);
  if (strtod(text, NULL) != value) length = snprintf(text, LM_REAL_BYTES, "%.17g", value);
  return text + length;
}
