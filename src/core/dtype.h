/* Element types at run time, and single values of any of them. */
#pragma once

#include "core/portable.h"

typedef enum lm_dtype {
  LM_BOOL,
  LM_I8,
  LM_U8,
  LM_I32,
  LM_U32,
  LM_I64,
  LM_F16,
  LM_BF16,
  LM_F32,
  LM_F64,
  LM_C64,
  LM_C128,
  LM_DTYPES
} lm_dtype;

/* In order of promotion. */
typedef enum lm_kind { LM_KIND_BOOL, LM_KIND_INTEGER, LM_KIND_REAL, LM_KIND_COMPLEX } lm_kind;

#ifndef __CUDACC_RTC__
typedef struct lm_dtype_info {
  const char *name; /* with "lm_" in front, also the C type in core/scalar.h */
  const char *cuda_name;
  int size;
  lm_kind kind;
  lm_dtype real;   /* the type of one component */
  double eps;      /* the spacing at 1; 0 for integers */
  double min, max; /* the finite range; for i64, the doubles that convert */
} lm_dtype_info;

extern const lm_dtype_info lm_dtypes[LM_DTYPES];

LM_INLINE const char *lm_dtype_name(lm_dtype dtype) { return lm_dtypes[dtype].name; }
LM_INLINE int64_t lm_dtype_size(lm_dtype dtype) { return lm_dtypes[dtype].size; }
LM_INLINE lm_kind lm_dtype_kind(lm_dtype dtype) { return lm_dtypes[dtype].kind; }
LM_INLINE bool lm_dtype_is_complex(lm_dtype dtype) { return dtype >= LM_C64; }
/* f32, f64, c64 or c128. */
LM_INLINE bool lm_dtype_is_blas(lm_dtype dtype) { return dtype >= LM_F32; }

/* Finds a type by its name or its CUDA name. */
bool lm_dtype_find(const char *name, lm_dtype *dtype);

/* NumPy 2's result type for two arrays. */
lm_dtype lm_dtype_promote(lm_dtype a, lm_dtype b);

/* A host value with no type of its own yet. A whole Lua number has the integer kind. */
typedef struct lm_value {
  lm_kind kind;
  double re, im;
} lm_value;

LM_INLINE lm_value lm_number(double number) {
  bool whole = number == floor(number) && number >= -0x1p63 && number < 0x1p63;
  return (lm_value){whole ? LM_KIND_INTEGER : LM_KIND_REAL, number, 0};
}

/* Whether `dtype` holds the value, rounding aside. */
bool lm_value_fits(lm_value value, lm_dtype dtype);

/* Writes a value that fits as one element, and reads one element, in host memory. */
void lm_value_store(lm_value value, lm_dtype dtype, void *element);
lm_value lm_value_load(lm_dtype dtype, const void *element);
#endif
