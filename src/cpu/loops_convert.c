#include "cpu/loops.h"
#include "expr/conversions.h"

/* Applies `function`, which takes a `Source`, to `count` elements. */
#define CASE(dtype, function, Source)                                                              \
  case dtype:                                                                                      \
    LM_INDEPENDENT for (int64_t i = 0; i < count; i++)(                                            \
        (__typeof__(function((Source){0})) *)result)[i] = function(((const Source *)source)[i]);   \
    break;

#define TO(DTYPE, t, s) CASE(LM_##DTYPE, lm_##t##_from_##s, lm_##s)
// clang-format off
#define FROM_COMPLEX(s) TO(BOOL, bool, s) TO(C64, c64, s) TO(C128, c128, s)
#define FROM_REAL(s)                                                                               \
  FROM_COMPLEX(s) TO(I8, i8, s) TO(U8, u8, s) TO(I32, i32, s) TO(U32, u32, s) TO(I64, i64, s)      \
  TO(F16, f16, s) TO(BF16, bf16, s) TO(F32, f32, s) TO(F64, f64, s)
// clang-format on

#define DEFINE_CONVERT(s, CASES)                                                                   \
  LM_VECTORISED static void from_##s(lm_dtype to, int groups, void *result, const void *source) {  \
    int64_t count = (int64_t)groups * LM_LANES;                                                    \
    switch (to) {                                                                                  \
      CASES(s)                                                                                     \
    default: break;                                                                                \
    }                                                                                              \
  }

DEFINE_CONVERT(i32, FROM_REAL)
DEFINE_CONVERT(i64, FROM_REAL)
DEFINE_CONVERT(f32, FROM_REAL)
DEFINE_CONVERT(f64, FROM_REAL)
DEFINE_CONVERT(c64, FROM_COMPLEX)
DEFINE_CONVERT(c128, FROM_COMPLEX)

void lm_convert_groups(lm_dtype from, lm_dtype to, int groups, void *result, const void *source) {
  switch (from) {
  case LM_I32: from_i32(to, groups, result, source); break;
  case LM_I64: from_i64(to, groups, result, source); break;
  case LM_F32: from_f32(to, groups, result, source); break;
  case LM_F64: from_f64(to, groups, result, source); break;
  case LM_C64: from_c64(to, groups, result, source); break;
  default: from_c128(to, groups, result, source); break;
  }
}

LM_VECTORISED static void widen(lm_dtype dtype, int count, void *result, const void *source) {
  switch (dtype) {
    CASE(LM_BOOL, lm_widen_bool, lm_bool)
    CASE(LM_I8, lm_widen_i8, lm_i8)
    CASE(LM_U8, lm_widen_u8, lm_u8)
    CASE(LM_U32, lm_widen_u32, lm_u32)
    CASE(LM_F16, lm_widen_f16, lm_f16)
    CASE(LM_BF16, lm_widen_bf16, lm_bf16)
  default: memmove(result, source, (size_t)(count * lm_dtype_size(dtype)));
  }
}

LM_VECTORISED static void narrow(lm_dtype dtype, int count, void *result, const void *source) {
  switch (dtype) {
    CASE(LM_BOOL, lm_narrow_bool, lm_i32)
    CASE(LM_I8, lm_narrow_i8, lm_i32)
    CASE(LM_U8, lm_narrow_u8, lm_i32)
    CASE(LM_U32, lm_narrow_u32, lm_i64)
    CASE(LM_F16, lm_narrow_f16, lm_f32)
    CASE(LM_BF16, lm_narrow_bf16, lm_f32)
  default: memmove(result, source, (size_t)(count * lm_dtype_size(dtype)));
  }
}

void lm_widen_elements(lm_dtype dtype, int count, void *result, const void *source) {
  widen(dtype, count, result, source);
}

void lm_narrow_elements(lm_dtype dtype, int count, void *result, const void *source) {
  narrow(dtype, count, result, source);
}
