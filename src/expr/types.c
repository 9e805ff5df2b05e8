#include "expr/types.h"

lm_dtype lm_default_dtype(lm_kind kind) {
  return kind == LM_KIND_BOOL ? LM_BOOL : kind == LM_KIND_COMPLEX ? LM_C128 : LM_F64;
}

/* A number takes the array's type where it fits, and otherwise widens it. */
static lm_dtype with_number(lm_dtype dtype, lm_value value) {
  lm_kind kind = lm_dtype_kind(dtype);
  if (value.kind == LM_KIND_COMPLEX)
    return lm_dtype_promote(dtype, kind < LM_KIND_REAL ? LM_C128 : LM_C64);
  if (value.kind > kind) return value.kind == LM_KIND_REAL ? LM_F64 : LM_I64;
  if (lm_value_fits(value, dtype)) return dtype;
  return lm_dtype_promote(dtype, lm_value_fits(value, LM_I32) ? LM_I32 : LM_I64);
}

static lm_dtype of_numbers(const lm_operator *row, const lm_term *first, const lm_term *end) {
  lm_dtype dtype = LM_BOOL;
  for (const lm_term *term = first; term < end; term++) {
    bool counts = term->value.kind == LM_KIND_INTEGER && !row->forms[LM_KIND_REAL];
    dtype = lm_dtype_promote(dtype, counts ? LM_I64 : lm_default_dtype(term->value.kind));
  }
  return dtype;
}

static lm_dtype common_dtype(const lm_operator *row, const lm_term operands[]) {
  const lm_term *first = operands + !!(row->rules & LM_SELECTS), *end = operands + row->arity;
  lm_dtype dtype = LM_DTYPES;
  for (const lm_term *term = first; term < end; term++)
    if (!term->is_number && term->dtype != dtype)
      dtype = dtype == LM_DTYPES ? term->dtype : lm_dtype_promote(dtype, term->dtype);
  if (dtype == LM_DTYPES) return of_numbers(row, first, end);
  for (const lm_term *term = first; term < end; term++)
    if (term->is_number) dtype = with_number(dtype, term->value);
  return dtype;
}

static lm_dtype operand_dtype(lm_op op, const lm_term operands[]) {
  const lm_operator *row = &lm_operators[op];
  if (row->rules & LM_TAKES_BOOL) return LM_BOOL;
  lm_dtype dtype = common_dtype(row, operands);
  if (lm_dtype_kind(dtype) >= LM_KIND_REAL) return dtype;
  bool inverts = op == LM_OP_pow && operands[1].is_number && operands[1].value.re < 0;
  if (inverts || row->rules & LM_QUOTIENT) return LM_F64;
  if (!row->forms[LM_KIND_INTEGER]) return lm_dtype_promote(dtype, LM_F16);
  return dtype == LM_BOOL && row->rules & LM_COUNTS ? LM_I8 : dtype;
}

lm_status lm_signature_of(lm_context *context, lm_op op, const lm_term operands[],
                          lm_signature *signature) {
  const lm_operator *row = &lm_operators[op];
  lm_dtype dtype = operand_dtype(op, operands);
  if (dtype == LM_BOOL && row->rules & LM_NO_BOOL)
    return lm_refuse(context, "the operands must be numbers, not bool; use lnot, lxor or astype");
  if (!row->forms[lm_dtype_kind(dtype)])
    return lm_refuse(context, "the operands must be %s, not %s",
                     row->forms[LM_KIND_REAL] ? "real" : "integers", lm_dtype_name(dtype));
  lm_dtype result = row->rules & LM_GIVES_REAL ? lm_dtypes[dtype].real : dtype;
  *signature = (lm_signature){dtype, row->rules & LM_GIVES_BOOL ? LM_BOOL : result};
  return LM_OK;
}

lm_status lm_require_convertible(lm_context *context, lm_dtype from, lm_dtype to) {
  if (!lm_dtype_is_complex(from) || lm_dtype_is_complex(to) || to == LM_BOOL) return LM_OK;
  return lm_refuse(context,
                   "%s does not convert to %s, which has no imaginary part; use lm.real or lm.abs",
                   lm_dtype_name(from), lm_dtype_name(to));
}
