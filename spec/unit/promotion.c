#include "check.h"
#include "core/dtype.h"

/* numpy.promote_types, with i32 for its int16. The first row also lists the operands. */
static const char *const numpy_table[] = {
    "bool i8   u8   i32  u32  i64  f16  f32  f64  c64  c128",
    "i8   i8   i32  i32  i64  i64  f16  f32  f64  c64  c128",
    "u8   i32  u8   i32  u32  i64  f16  f32  f64  c64  c128",
    "i32  i32  i32  i32  i64  i64  f64  f64  f64  c128 c128",
    "u32  i64  u32  i64  u32  i64  f64  f64  f64  c128 c128",
    "i64  i64  i64  i64  i64  i64  f64  f64  f64  c128 c128",
    "f16  f16  f16  f64  f64  f64  f16  f32  f64  c64  c128",
    "f32  f32  f32  f64  f64  f64  f32  f32  f64  c64  c128",
    "f64  f64  f64  f64  f64  f64  f64  f64  f64  c128 c128",
    "c64  c64  c64  c128 c128 c128 c64  c64  c128 c64  c128",
    "c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128",
};

static lm_dtype entry(int row, int column) {
  char name[8];
  lm_dtype dtype = LM_DTYPES;
  CHECK(sscanf(numpy_table[row] + (size_t)column * 5, "%7s", name) == 1);
  CHECK(lm_dtype_find(name, &dtype));
  return dtype;
}

int main(void) {
  for (int row = 0; row < LM_COUNT(numpy_table); row++)
    for (int column = 0; column < LM_COUNT(numpy_table); column++)
      CHECK(lm_dtype_promote(entry(0, row), entry(0, column)) == entry(row, column));

  /* NumPy lacks bf16, which gives the least type that holds both operands. */
  static const lm_dtype with_bf16[LM_DTYPES] = {LM_BF16, LM_BF16, LM_BF16, LM_F64, LM_F64, LM_F64,
                                                LM_F32,  LM_BF16, LM_F32,  LM_F64, LM_C64, LM_C128};
  for (lm_dtype other = 0; other < LM_DTYPES; other++) {
    CHECK(lm_dtype_promote(LM_BF16, other) == with_bf16[other]);
    CHECK(lm_dtype_promote(other, LM_BF16) == with_bf16[other]);
  }
  return 0;
}
