/* lm.dtype, which describes the array types and the CUDA types that have none. */
#include "bind/bind.h"

/* CUDA's complex types with no array type, and the type of their components. */
static const struct {
  const char *cuda_name;
  lm_dtype real;
} described_only[] = {
    {"CUDA_C_16F", LM_F16}, {"CUDA_C_16BF", LM_BF16}, {"CUDA_C_8I", LM_I8},   {"CUDA_C_8U", LM_U8},
    {"CUDA_C_32I", LM_I32}, {"CUDA_C_32U", LM_U32},   {"CUDA_C_64I", LM_I64},
};

static bool find_info(const char *name, lm_dtype_info *info) {
  lm_dtype dtype = LM_F64;
  if (lm_dtype_find(name, &dtype)) {
    *info = lm_dtypes[dtype];
    return true;
  }
  for (int i = 0; i < LM_COUNT(described_only); i++) {
    if (strcmp(name, described_only[i].cuda_name) != 0) continue;
    *info = lm_dtypes[described_only[i].real];
    info->name = info->cuda_name = described_only[i].cuda_name;
    info->size *= 2;
    return true;
  }
  return false;
}

static void set_text(lua_State *L, const char *field, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, field);
}

static int describe(const lm_call *call) {
  lua_State *L = call->L;
  lm_check_count(call, 1);
  lua_settop(L, 1);
  if (lua_istable(L, 1)) lua_getfield(L, 1, "name");
  lm_dtype_info info;
  if (!find_info(lm_check_string(call, -1, "the name"), &info))
    lm_raise_expected(call, -1, "the name", "that of a type, such as 'f32' or 'CUDA_R_32F'");
  lua_createtable(L, 0, 6);
  set_text(L, "name", info.name);
  set_text(L, "cuda_name", info.cuda_name);
  set_text(L, "real", lm_dtype_name(info.real));
  lm_set_number(L, "size", info.size);
  /* A card moves a complex number in one access. */
  lm_set_number(L, "alignment", info.size);
  lm_set_number(L, "eps", info.eps);
  return 1;
}

void lm_bind_dtype(lua_State *L) {
  static const lm_binding bindings[] = {{"dtype", describe, LM_FUNCTION}};
  lm_register(L, bindings, LM_COUNT(bindings));
}
