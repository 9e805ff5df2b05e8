/* lumat: GPU linear algebra, scripted in Lua. This is the library's one public header.
 *
 * Errors    A function that can fail returns a status, and lumat_error gives the message. None
 *           prints, exits, or jumps through its caller's frames.
 * Threads   One thread at a time may use a context; different contexts share nothing.
 *           lumat_interrupt, lumat_release and a DLPack deleter may run on any thread.
 * CUDA      Calls queue work in the order of the context's stream, and leave the calling thread's
 *           current device as it was.
 * Growth    A struct that starts with `size` may get more fields, whose zero means "as before".
 *           Zero it, and set `size` to its sizeof. Enumerations may get more values.
 */
#ifndef LUMAT_H
#define LUMAT_H

#include <stddef.h>
#include <stdint.h>

#define LUMAT_VERSION "0.1.0"
#define LUMAT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;
struct DLManagedTensorVersioned;

/* A Lua state with lumat in it, and its devices. */
typedef struct lumat_context lumat_context;
/* The host's reference to a dense array or a sparse matrix of one context. */
typedef struct lumat_array lumat_array;

typedef enum lumat_status {
  LUMAT_OK = 0,
  LUMAT_ERROR_ARGUMENT = 1,   /* of a function in this header */
  LUMAT_ERROR_SCRIPT = 2,     /* any Lua error that is none of the others */
  LUMAT_ERROR_MEMORY = 3,     /* a device's, the host's or a limit is used up */
  LUMAT_ERROR_DEVICE = 4,     /* a missing or failed driver, library or card */
  LUMAT_ERROR_DATA = 5,       /* seen while computing: a singular member, a bad index */
  LUMAT_ERROR_FILE = 6,       /* a script or a data file cannot be read or written */
  LUMAT_ERROR_INTERRUPTED = 7 /* by lumat_interrupt */
} lumat_status;

/* The version of the library that is running, which may be later than LUMAT_VERSION. */
LUMAT_API const char *lumat_version(void);

/* --- Contexts --- */

/* lumat_interrupt also stops plain Lua code. That turns LuaJIT's compiler off, and takes the
 * state's debug hook. */
#define LUMAT_INTERRUPTIBLE 1u

typedef struct lumat_options {
  size_t size;
  /* The default device: "cpu", "cuda" or "cuda:N". NULL chooses as a script would. */
  const char *device;
  /* The host's cudaStream_t on that card; NULL is CUDA's legacy default stream. It must outlive
   * the context and its arrays. */
  void *stream;
  /* The most bytes in the context's own arrays, on all devices, and in its Lua heap; 0 for any. A
   * heap limit turns LuaJIT's compiler off. */
  uint64_t memory_limit, heap_limit;
  uint64_t flags;
  /* The host's own LuaJIT state, with its standard libraries open, to use instead of a new one.
   * Its allocator and `os.exit` are left alone, so heap_limit must be 0. */
  struct lua_State *state;
} lumat_options;

/* `options` may be NULL. If this fails, lumat_error of its result says why, and every call on that
 * fails likewise. The result is NULL only if there is no memory, and even that may be passed on. */
LUMAT_API lumat_context *lumat_open(const lumat_options *options);

/* Closes the Lua state, unless it is the host's. Handles stay valid, for lumat_release alone. */
LUMAT_API void lumat_close(lumat_context *context);

/* Why the latest call on the context failed, with the Lua traceback if a script was running, or
 * NULL if it succeeded. The text lasts until the next call. */
LUMAT_API const char *lumat_error(const lumat_context *context);

/* Waits for the queued work, and fails with any error that it met. */
LUMAT_API lumat_status lumat_sync(lumat_context *context);

/* Runs Lua's collector, and gives back all borrowed memory that can no longer be reached. Waits
 * only if there is some. */
LUMAT_API lumat_status lumat_collect(lumat_context *context);

/* Makes the running script or wait fail with LUMAT_ERROR_INTERRUPTED, or the next if there is
 * none. Safe on any thread and in a signal handler, until lumat_close begins. */
LUMAT_API void lumat_interrupt(lumat_context *context);

/* --- Running Lua --- */

typedef enum lumat_type {
  LUMAT_NIL = 0,
  LUMAT_BOOLEAN = 1,
  LUMAT_NUMBER = 2,
  LUMAT_COMPLEX = 3,
  LUMAT_STRING = 4,
  LUMAT_ARRAY = 5, /* as an argument, dense or sparse */
  LUMAT_SPARSE = 6
} lumat_type;

typedef struct lumat_value {
  lumat_type type;
  union {
    int boolean;
    double number;
    double parts[2]; /* real and imaginary */
    struct {
      const char *chars; /* a zero byte follows those of a result */
      size_t length;
    } string;
    lumat_array *array;
  } as;
} lumat_value;

/* Run Lua source, whose globals stay for later calls. */
LUMAT_API lumat_status lumat_run_file(lumat_context *context, const char *path);
LUMAT_API lumat_status lumat_run_string(lumat_context *context, const char *code);

/* Calls a global function or a field of a global or a loaded module: "step", "lumat.solve". It adds
 * no wait, so the results may still be being computed.
 *
 * The arguments remain the caller's. Results that the function does not give are nil, as all are
 * after a failure. Each array among them is a new handle; strings last until the next lumat_call
 * or lumat_get has returned. */
LUMAT_API lumat_status lumat_call(lumat_context *context, const char *function,
                                  const lumat_value *arguments, int argument_count,
                                  lumat_value *results, int result_count);

/* --- Arrays --- */

typedef struct lumat_view {
  size_t size;
  void *data;         /* the element whose indices are all 0 */
  const char *dtype;  /* "f32", "c128", "i32" and so on, as in Lua */
  const char *device; /* where the memory is: "cuda:N", or "cpu", which NULL means too */
  int32_t ndim;
  int32_t read_only;
  const int64_t *shape;
  const int64_t *strides; /* in elements; NULL for row-major with no gaps */
} lumat_view;

/* Gives borrowed memory back. Of this header, it may call only lumat_release. */
typedef void lumat_callback(void *owner);

/* An array on the host's own memory, with no copy. `release`, unless it is NULL or this fails, is
 * called once: after the last handle, Lua value, view and recording has gone and the work queued on
 * the memory is done. The memory must stay valid until then. */
LUMAT_API lumat_status lumat_borrow(lumat_context *context, const lumat_view *view,
                                    lumat_callback *release, void *owner, lumat_array **array);

/* Fills a view, whose `size` is set, of a dense array. Its pointers last as long as the handle. */
LUMAT_API lumat_status lumat_describe(lumat_context *context, const lumat_array *array,
                                      lumat_view *view);

/* Copies a dense array to exactly `bytes` of host memory, row-major with no gaps, and waits. */
LUMAT_API lumat_status lumat_read(lumat_context *context, const lumat_array *array, void *target,
                                  size_t bytes);

/* Ends a handle, which may be NULL. Work on the array must be in the context's stream by now. */
LUMAT_API void lumat_release(lumat_array *array);

/* --- Sparse matrices --- */

typedef enum lumat_format { LUMAT_CSR = 0, LUMAT_CSC = 1 } lumat_format;

/* Three vectors with no gaps, on one device. `starts` and `indices` are i32 and count from 0, and
 * the indices of each row (or column) rise strictly. */
typedef struct lumat_sparse {
  size_t size;
  int64_t rows, columns;
  lumat_array *starts, *indices, *values;
  lumat_format format;
  int32_t reserved;
} lumat_sparse;

/* A matrix on the memory of the parts, which remain the caller's handles. It checks the pattern,
 * which waits. From then on the pattern is read-only, also for the host; the values may change. */
LUMAT_API lumat_status lumat_join(lumat_context *context, const lumat_sparse *parts,
                                  lumat_array **matrix);

/* Fills `parts`, whose `size` is set, with three new handles on the matrix's memory. Waits if only
 * the device knows the count of entries. */
LUMAT_API lumat_status lumat_split(lumat_context *context, const lumat_array *matrix,
                                   lumat_sparse *parts);

/* --- DLPack 1.x --- */

/* Borrows the tensor, whose deleter is the release callback. Its producer must have ordered its
 * work before the context's stream. After a failure it is still the caller's. */
LUMAT_API lumat_status lumat_from_dlpack(lumat_context *context,
                                         struct DLManagedTensorVersioned *tensor,
                                         lumat_array **array);

/* A tensor on a dense array's memory. `stream` is the consumer's cudaStream_t, which must last
 * until the deleter is called: its later work waits for the array, and the memory is not reused
 * before that work is done. NULL is the legacy default stream, and (void *)-1 orders nothing. */
LUMAT_API lumat_status lumat_to_dlpack(lumat_context *context, const lumat_array *array,
                                       void *stream, struct DLManagedTensorVersioned **tensor);

/* --- For a host with its own lua_State --- */

/* Pushes the `lumat` module. Its devices and memory belong to the state, and end with it. */
LUMAT_API int luaopen_lumat(struct lua_State *L);

/* Push an argument, and read a result from the stack, as lumat_call does. `L` is the context's
 * state or one of its coroutines. They raise no Lua error, and a failed push pushes nothing. */
LUMAT_API lumat_status lumat_push(lumat_context *context, struct lua_State *L,
                                  const lumat_value *value);
LUMAT_API lumat_status lumat_get(lumat_context *context, struct lua_State *L, int index,
                                 lumat_value *value);

#ifdef __cplusplus
}
#endif

#endif
