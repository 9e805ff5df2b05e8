#include "core/half.h"
#include "check.h"
#include "core/dtype.h"

enum { SIGN = 0x8000 };

typedef struct format {
  lm_dtype dtype;
  int fraction_bits, bias;
  int infinity;
} format;

/* The number that a pattern with no sign stands for, were the exponent's range open at the top. */
static double meaning(const format *half, int bits) {
  int exponent = bits >> half->fraction_bits, one = 1 << half->fraction_bits;
  return ldexp(bits % one + (exponent ? one : 0),
               (exponent ? exponent : 1) - half->bias - half->fraction_bits);
}

static float widen(const format *half, int bits) {
  return half->dtype == LM_F16 ? lm_widen_f16((lm_f16){(uint16_t)bits})
                               : lm_widen_bf16((lm_bf16){(uint16_t)bits});
}

static int narrow(const format *half, float value) {
  return half->dtype == LM_F16 ? lm_narrow_f16(value).bits : lm_narrow_bf16(value).bits;
}

static int store(const format *half, double value) {
  uint16_t bits = 0;
  lm_value_store(lm_number(value), half->dtype, &bits);
  return bits;
}

static void check_round_trips(const format *half) {
  for (int bits = 0; bits <= UINT16_MAX; bits++) {
    float value = widen(half, bits);
    int size = bits & ~SIGN;
    if (size > half->infinity) {
      CHECK(isnan(value) && isnan(widen(half, narrow(half, value))));
      continue;
    }
    CHECK(fabsf(value) == (size == half->infinity ? INFINITY : meaning(half, size)));
    CHECK(!signbit(value) == !(bits & SIGN));
    CHECK(narrow(half, value) == bits);
  }
}

/* Between each two neighbours, a tie goes to the even one and anything else to the nearer. */
static void check_rounding(const format *half) {
  for (int below = 0; below < half->infinity; below++) {
    double tie = (meaning(half, below) + meaning(half, below + 1)) / 2;
    int even = below + below % 2;
    CHECK(narrow(half, (float)tie) == even && narrow(half, (float)-tie) == (even | SIGN));
    CHECK(narrow(half, nextafterf((float)tie, 0)) == below);
    CHECK(narrow(half, nextafterf((float)tie, INFINITY)) == below + 1);
    /* A double must not be rounded twice. */
    CHECK(store(half, tie) == even && store(half, nextafter(tie, 0)) == below);
    CHECK(store(half, nextafter(tie, INFINITY)) == below + 1);
  }
}

int main(void) {
  static const format formats[] = {{LM_F16, 10, 15, 0x7c00}, {LM_BF16, 7, 127, 0x7f80}};
  for (int i = 0; i < LM_COUNT(formats); i++) {
    check_round_trips(&formats[i]);
    check_rounding(&formats[i]);
  }
  return 0;
}
