/* What the functions of lumat.h share. Each brackets its work with lm_host_begin and lm_host_end,
 * and does anything that could raise a Lua error inside lm_host_protect. */
#pragma once

#include "bind/state.h"
#include "lumat.h"

struct lumat_context {
  lm_context *context; /* retained, so that it outlasts a host's state that is closed first */
  lm_lua *lua;
  lua_State *state;  /* NULL if it is the host's */
  lua_State *thread; /* runs the host's calls, apart from the host's own stack */
  /* References in the registry: the thread, the strings of the latest results, a value on its way
   * into or out of a protected call, and a weak table of the Lua values of handles, by number. */
  int thread_slot, strings_slot, transfer_slot, values_slot;
  int64_t numbered_handles;
  void *stream; /* the host's */
  lm_device
      *sharing; /* the card that runs on that stream itself; the others keep in step by events */

  lumat_status opened; /* how lumat_open ended */
  const char *error;
  char *error_text; /* owns `error`, unless that is static */

  struct {
    lua_Alloc allocate;
    void *pool;
    size_t bytes, limit;
    bool limited; /* only while a script runs, so that the host can still act on a full heap */
  } heap;
};

struct lumat_array {
  union {
    lm_array dense;
    lm_sparse sparse;
  };
  bool is_sparse;
  int64_t number; /* 0 until it is passed to Lua */
};

/* One running function of lumat.h, with what it interrupted. */
typedef struct lm_entry {
  lumat_context *host;
  lm_call call;
  bool queues;
  lua_State *outer_thread;
  const char *outer_name;
  bool outer_mode;
} lm_entry;

/* --- host.c --- */

/* `queues`: it may queue work, so it must keep the order of the host's stream. */
lumat_status lm_host_begin(lumat_context *host, const char *name, bool queues, lm_entry *entry);
/* Takes the status of work below the bindings, whose message is in the context. */
lumat_status lm_host_end(lm_entry *entry, lm_status status);
/* Takes a status whose message lm_host_fail has set. */
lumat_status lm_host_end_as(lm_entry *entry, lumat_status status);
/* Sets the host's message, with `name` in front unless that is NULL. */
void lm_host_set_error(lumat_context *host, const char *name, const char *message);
/* A macro, so that analysers see the status. */
#define lm_host_fail(host, status, name, message) (lm_host_set_error(host, name, message), (status))
lumat_status lm_host_status(lm_status status);

/* The body of a function that runs no Lua code: `work` is an expression that gives an lm_status,
 * and may use `entry`. */
#define LM_HOST_RETURN(host, queues, work)                                                         \
  lm_entry entry;                                                                                  \
  lumat_status begun = lm_host_begin(host, __func__, queues, &entry);                              \
  return begun == LUMAT_OK ? lm_host_end(&entry, work) : begun

/* Copies a struct that starts with its size into the library's own of `size` bytes, of which the
 * host's must have `least`. False if it has not, or sets a field that this version lacks. */
bool lm_read_sized(const void *given, size_t least, void *known, size_t size);
/* The reverse, for a struct whose size has been checked. */
void lm_write_sized(void *given, const void *known, size_t size);
/* The bytes of a struct up to the end of a field. */
#define LM_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

/* --- host_calls.c --- */

/* Runs `step` on `L` with `data` as its light userdata. A Lua error becomes the host's message and
 * a status, which is `*blame` unless the error tells a better one. */
lumat_status lm_host_protect(lumat_context *host, lua_State *L, lua_CFunction step, void *data,
                             const lumat_status *blame);

/* --- host_arrays.c --- */

/* A new handle with references of its own to the array or the matrix that is not NULL. */
lm_status lm_handle_new(lm_context *context, const lm_array *dense, const lm_sparse *sparse,
                        lumat_array **handle);
/* Refuses NULL and a handle of another context; and then also a sparse matrix. */
lm_status lm_require_handle(lm_context *context, const lumat_array *handle, const char *name);
lm_status lm_require_dense(lm_context *context, const lumat_array *handle, const char *name);
LM_INLINE lm_status lm_require_given(lm_context *context, const void *pointer, const char *name) {
  return pointer ? LM_OK : lm_refuse(context, "%s is NULL", name);
}
/* lumat_borrow, for a view of the library's own version. */
lm_status lm_host_borrow(lm_context *context, const lumat_view *view, lumat_callback *release,
                         void *owner, lumat_array **handle);
