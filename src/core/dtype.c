#include "core/dtype.h"

#include "core/half.h"
#include "expr/conversions.h"

#include <float.h>

const lm_dtype_info lm_dtypes[LM_DTYPES] = {
    [LM_BOOL] = {"bool", NULL, 1, LM_KIND_BOOL, LM_BOOL, 0, 0, 1},
    [LM_I8] = {"i8", "CUDA_R_8I", 1, LM_KIND_INTEGER, LM_I8, 0, INT8_MIN, INT8_MAX},
    [LM_U8] = {"u8", "CUDA_R_8U", 1, LM_KIND_INTEGER, LM_U8, 0, 0, UINT8_MAX},
    [LM_I32] = {"i32", "CUDA_R_32I", 4, LM_KIND_INTEGER, LM_I32, 0, INT32_MIN, INT32_MAX},
    [LM_U32] = {"u32", "CUDA_R_32U", 4, LM_KIND_INTEGER, LM_U32, 0, 0, UINT32_MAX},
    [LM_I64] = {"i64", "CUDA_R_64I", 8, LM_KIND_INTEGER, LM_I64, 0, -0x1p63, 0x1p63 - 1024},
    [LM_F16] = {"f16", "CUDA_R_16F", 2, LM_KIND_REAL, LM_F16, 0x1p-10, -65504, 65504},
    [LM_BF16] = {"bf16", "CUDA_R_16BF", 2, LM_KIND_REAL, LM_BF16, 0x1p-7, -0x1.fep127, 0x1.fep127},
    [LM_F32] = {"f32", "CUDA_R_32F", 4, LM_KIND_REAL, LM_F32, FLT_EPSILON, -FLT_MAX, FLT_MAX},
    [LM_F64] = {"f64", "CUDA_R_64F", 8, LM_KIND_REAL, LM_F64, DBL_EPSILON, -DBL_MAX, DBL_MAX},
    [LM_C64] = {"c64", "CUDA_C_32F", 8, LM_KIND_COMPLEX, LM_F32, FLT_EPSILON, -FLT_MAX, FLT_MAX},
    [LM_C128] = {"c128", "CUDA_C_64F", 16, LM_KIND_COMPLEX, LM_F64, DBL_EPSILON, -DBL_MAX, DBL_MAX},
};

bool lm_dtype_find(const char *name, lm_dtype *dtype) {
  for (lm_dtype each = 0; each < LM_DTYPES; each++) {
    const lm_dtype_info *info = &lm_dtypes[each];
    if (strcmp(name, info->name) == 0 || (info->cuda_name && strcmp(name, info->cuda_name) == 0)) {
      *dtype = each;
      return true;
    }
  }
  return false;
}

/* NumPy's safe casts. It lets every integer into f64, although i64 may round. */
static bool casts_safely(lm_dtype from, lm_dtype to) {
  const lm_dtype_info *source = &lm_dtypes[from], *target = &lm_dtypes[to];
  if (source->kind > target->kind) return false;
  if (source->kind == LM_KIND_INTEGER && target->kind > LM_KIND_INTEGER)
    return target->real == LM_F64 || source->max <= 2 / target->eps;
  return source->min >= target->min && source->max <= target->max &&
         (source->eps == 0 || source->eps >= target->eps);
}

lm_dtype lm_dtype_promote(lm_dtype a, lm_dtype b) {
  lm_dtype result = a > b ? a : b;
  while (!casts_safely(a, result) || !casts_safely(b, result)) result++;
  return result;
}

bool lm_value_fits(lm_value value, lm_dtype dtype) {
  const lm_dtype_info *info = &lm_dtypes[dtype];
  if (info->kind == LM_KIND_COMPLEX) return true;
  if (value.im != 0) return false;
  return info->kind == LM_KIND_REAL ||
         (value.re == floor(value.re) && value.re >= info->min && value.re <= info->max);
}

void lm_value_store(lm_value value, lm_dtype dtype, void *element) {
  switch (dtype) {
  case LM_BOOL: *(lm_bool *)element = value.re != 0; break;
  case LM_I8: *(lm_i8 *)element = (lm_i8)value.re; break;
  case LM_U8: *(lm_u8 *)element = (lm_u8)value.re; break;
  case LM_I32: *(lm_i32 *)element = (lm_i32)value.re; break;
  case LM_U32: *(lm_u32 *)element = (lm_u32)value.re; break;
  case LM_I64: *(lm_i64 *)element = (lm_i64)value.re; break;
  case LM_F16: *(lm_f16 *)element = lm_narrow_f16(lm_odd_float(value.re)); break;
  case LM_BF16: *(lm_bf16 *)element = lm_narrow_bf16(lm_odd_float(value.re)); break;
  case LM_F32: *(lm_f32 *)element = (lm_f32)value.re; break;
  case LM_F64: *(lm_f64 *)element = value.re; break;
  case LM_C64: *(lm_c64 *)element = lm_make_c64((float)value.re, (float)value.im); break;
  default: *(lm_c128 *)element = lm_make_c128(value.re, value.im); break;
  }
}

lm_value lm_value_load(lm_dtype dtype, const void *element) {
  lm_value value = {.kind = lm_dtype_kind(dtype)};
  const float *floats = element;
  const double *doubles = element;
  switch (dtype) {
  case LM_BOOL: value.re = *(const lm_bool *)element != 0; break;
  case LM_I8: value.re = *(const lm_i8 *)element; break;
  case LM_U8: value.re = *(const lm_u8 *)element; break;
  case LM_I32: value.re = *(const lm_i32 *)element; break;
  case LM_U32: value.re = *(const lm_u32 *)element; break;
  case LM_I64: value.re = (double)*(const lm_i64 *)element; break;
  case LM_F16: value.re = lm_widen_f16(*(const lm_f16 *)element); break;
  case LM_BF16: value.re = lm_widen_bf16(*(const lm_bf16 *)element); break;
  case LM_F32: value.re = floats[0]; break;
  case LM_F64: value.re = doubles[0]; break;
  case LM_C64: value.re = floats[0], value.im = floats[1]; break;
  default: value.re = doubles[0], value.im = doubles[1]; break;
  }
  return value;
}
