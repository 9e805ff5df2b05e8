/* What every binding uses. A binding reads its arguments, pushes the userdata for its result, makes
 * one call below, and checks the status. Any function here may raise a Lua error, so a binding
 * holds no resource that a userdata does not own. */
#pragma once

#include "core/sparse.h"
#include "ops/batch.h"

#include <lauxlib.h>
#include <lua.h>

typedef struct lm_lua lm_lua;

/* One running call from Lua. Its name and pointer mode are in the context too. */
typedef struct lm_call {
  lua_State *L;
  lm_context *context;
  const char *name;
  int tag; /* the binding's own */
  lm_lua *lua;
} lm_call;

/* Where a function is put. They may be combined. */
enum {
  LM_FUNCTION = 1,   /* lm.name; a name such as "blas.axpy" goes into lm.blas */
  LM_METHOD = 2,     /* A:name() */
  LM_PROPERTY = 4,   /* A.name, called with the array */
  LM_METAMETHOD = 8, /* of arrays; the name is "__add" or the like */
  LM_INTERNAL = 16,  /* require("lumat.core").internal.name, for lumat's own Lua code and tests */
  LM_SPARSE_METHOD = 32,
  LM_SPARSE_PROPERTY = 64,
  /* Runs instead of an earlier family's lm.name, or its metamethod of arrays, whenever an argument
   * is a sparse matrix. If there is none of that name, it becomes lm.name. */
  LM_SPARSE_OVERLOAD = 128,
  LM_FUNCTION_AND_METHOD = LM_FUNCTION | LM_METHOD,
  LM_SPARSE_OVERLOAD_AND_METHOD = LM_SPARSE_OVERLOAD | LM_SPARSE_METHOD,
};

typedef struct lm_binding {
  const char *name; /* static text */
  int (*function)(const lm_call *call);
  int places;
  int tag;
  const char *shown_as; /* the name in messages, if it is another; static text */
} lm_binding;

/* Each row has a `void lm_bind_<name>(lua_State *L)` that registers one family, in this order. */
#define LM_BINDING_FAMILIES(X)                                                                     \
  X(runtime)                                                                                       \
  X(dtype)                                                                                         \
  X(arrays)                                                                                        \
  X(creation)                                                                                      \
  X(indexing)                                                                                      \
  X(elementwise)                                                                                   \
  X(reductions)                                                                                    \
  X(matmul)                                                                                        \
  X(blas)                                                                                          \
  X(lu)                                                                                            \
  X(cholesky)                                                                                      \
  X(sparse)                                                                                        \
  X(sparse_elementwise)                                                                            \
  X(sparse_products)                                                                               \
  X(qr)                                                                                            \
  X(spectral)                                                                                      \
  X(expm)                                                                                          \
  X(recording)                                                                                     \
  X(solvers)                                                                                       \
  X(chunks)                                                                                        \
  X(dist)                                                                                          \
  X(files)

#define LM_DECLARE_FAMILY(name) void lm_bind_##name(lua_State *L);
LM_BINDING_FAMILIES(LM_DECLARE_FAMILY)
#undef LM_DECLARE_FAMILY

/* The name in the registry of the metatable of the values that lm.broadcast traces. */
#define LM_TRACED_META "lumat.traced"

/* --- Registering (call.c). The bindings are copied. --- */

void lm_register(lua_State *L, const lm_binding bindings[], int count);
/* Pushes the Lua function of one binding, whatever its places. */
void lm_push_binding(lua_State *L, const lm_binding *binding);
/* Pushes a function of `lm` whose errors bear this call's name, for Lua code that does its work. */
void lm_push_as_own(const lm_call *call, const char *function);
/* Pushes a field of the module "lumat.core": "lm", "methods", "properties", "array_meta",
 * "complex_meta", "internal", "sparse_methods", "sparse_properties" or "sparse_meta". */
void lm_push_core(lua_State *L, const char *field);
/* Pushes what a module in lua/ returns, as for "lumat.printing", and runs it if it is new. */
void lm_push_module(lua_State *L, const char *name);

/* Puts the call's name and mode back into the context, after it has called Lua code. */
void lm_resume_call(const lm_call *call);

/* --- Errors (call.c): "script.lua:12: name: message", at the first line outside lumat. --- */

_Noreturn void lm_raise(const lm_call *call, const char *format, ...) LM_PRINTF(2, 3);
/* "<name> must be <expected>, not <what is at `index`>". */
_Noreturn void lm_raise_expected(const lm_call *call, int index, const char *name,
                                 const char *expected);
/* The same with no function's name in front. */
_Noreturn void lm_raise_text(lua_State *L, const char *message);
/* Raises the context's message unless the status is LM_OK. */
void lm_check(const lm_call *call, lm_status status);

/* --- Arrays and scalars (values.c). `name` is the operand's name in messages. --- */

/* The array at `index`, or NULL if something else is there. Raises for a freed array. */
const lm_array *lm_to_array(const lm_call *call, int index, const char *name);
const lm_array *lm_check_array(const lm_call *call, int index, const char *name);
bool lm_is_freed_array(const lm_call *call, int index);
/* Pushes a userdata and returns its zeroed array, for a function below to fill. */
lm_array *lm_push_array(const lm_call *call);
/* Pushes a new reference to a borrowed view, and returns 1. */
int lm_push_view(const lm_call *call, lm_array view);
/* For a script's own `free`: raises if an open recording uses the array. */
void lm_check_unrecorded(const lm_call *call, const lm_array *array);
/* Frees the array at `index` now. Freeing twice is harmless. */
void lm_free_array(const lm_call *call, int index);

/* Reads a number, a boolean or an lm.complex. False if something else is there. */
bool lm_to_value(const lm_call *call, int index, lm_value *value);
lm_value lm_check_value(const lm_call *call, int index, const char *name);
/* Pushes a boolean, a number or an lm.complex, by the value's kind. */
void lm_push_value(const lm_call *call, lm_value value);
/* Applies the pointer mode to the new array at `index`: in host mode, a 0-d array is freed and
 * becomes its value, with a wait. Never pass a caller's array, such as `out`. */
void lm_settle_result(const lm_call *call, int index);

/* --- Sparse matrices (values.c), in the manner of arrays. They are not const, since settling one
 * changes its struct. --- */

/* True for a freed one too. */
bool lm_is_sparse(const lm_call *call, int index);
bool lm_is_freed_sparse(const lm_call *call, int index);
lm_sparse *lm_to_sparse(const lm_call *call, int index, const char *name);
lm_sparse *lm_check_sparse(const lm_call *call, int index, const char *name);
lm_sparse *lm_push_sparse(const lm_call *call);
void lm_free_sparse(const lm_call *call, int index);

/* --- Lists (lists.c) --- */

/* Reads an array or a list of arrays. Pushes one value, which must stay on the stack. */
lm_operand lm_check_operand(const lm_call *call, int index, const char *name);
/* Pushes one value that owns zeroed results: a list of `like->count` if `like` is one, else one. */
lm_operand lm_push_results(const lm_call *call, const lm_operand *like);
/* Turns that value, at `index`, into what Lua sees: an array, or a table of arrays. */
void lm_finish_results(const lm_call *call, int index, const lm_operand *results);

/* --- Plain tables (plain.c) --- */

/* Pushes a list of numbers, and returns 1. */
int lm_push_counts(lua_State *L, const int64_t counts[], int length);
/* Both set a field of the table on top of the stack. */
void lm_set_number(lua_State *L, const char *field, double number);
void lm_set_finalizer(lua_State *L, lua_CFunction finalize);

/* --- Plain arguments (arguments.c) --- */

/* In the order of lm_trans and its like. */
#define LM_TRANS_CHOICES "N T C"

/* A whole number of at most 2^53 in size. */
int64_t lm_check_integer(const lm_call *call, int index, const char *name);
double lm_check_number(const lm_call *call, int index, const char *name);
/* A string with no zero byte. */
const char *lm_check_string(const lm_call *call, int index, const char *name);
/* The place of the string among `choices`, which are words such as "N T C". */
int lm_check_choice(const lm_call *call, int index, const char *name, const char *choices);
/* A table of extents, or one extent. */
lm_shape lm_check_shape(const lm_call *call, int index, const char *name);
/* A 1-based axis, negative from the end, as a 0-based one. */
int lm_check_axis(const lm_call *call, int index, const char *name, int ndim);
/* A type's name or CUDA name, or what lm.dtype returned. */
lm_dtype lm_check_dtype(const lm_call *call, int index, const char *name);
lm_device *lm_check_device(const lm_call *call, int index, const char *name);
/* Raises if there are more than `count` arguments, trailing nils aside. */
void lm_check_count(const lm_call *call, int count);

/* --- Options (arguments.c) --- */

/* Whether the value at `index` is a table with no [1]. */
bool lm_is_options(const lm_call *call, int index);
/* Checks that argument `index` is the last, and is absent or a table whose keys are among the words
 * of `known`. Call it before pushing anything: it sets the stack's top to `index`. Returns the
 * `options` that the functions below take. */
int lm_check_options(const lm_call *call, int index, const char *known);
/* Pushes the option and returns its index, or pushes nothing and returns 0 if it is not set. The
 * readers below leave what they read on the stack too, so read options before pushing results. */
int lm_option(const lm_call *call, int options, const char *name);
bool lm_option_flag(const lm_call *call, int options, const char *name, bool otherwise);
int64_t lm_option_integer(const lm_call *call, int options, const char *name, int64_t otherwise);
/* 0, the first choice, if it is not set. */
int lm_option_choice(const lm_call *call, int options, const char *name, const char *choices);
/* NULL if it is not set. */
const lm_array *lm_option_array(const lm_call *call, int options, const char *name);
lm_dtype lm_option_dtype(const lm_call *call, int options, lm_dtype otherwise);
/* `device`, or the default device. */
lm_device *lm_option_device(const lm_call *call, int options);
/* `order` and `align`. */
lm_layout lm_option_layout(const lm_call *call, int options);
