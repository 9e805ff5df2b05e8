/* Every family on memory that is laid out as only a host would: at any element of a vector's width,
 * with odd strides, read-only, and on the CPU right before a page that cannot be touched. */
#include "host.h"

#include <sys/mman.h>
#include <unistd.h>

enum { BATCH = 3, ORDER = 8, BYTES = 1 << 16 };

static const int64_t layouts[][3] = {
    {64, 8, 1},  {64, 1, 8},    {81, 9, 1}, {75, 1, 9},
    {-67, 8, 1}, {211, -25, 3}, {1, 25, 3}, {9, 3, 1},
};

static const struct {
  const char *name;
  int size;
} dtypes[] = {{"f32", 4}, {"f64", 8}, {"c128", 16}, {"f16", 2}};

/* Scattered values that make no member singular, as bytes. */
static void draw_bytes(lumat_context *lender, const char *dtype, int size, char bytes[BYTES]) {
  char code[128];
  snprintf(code, sizeof code, "lm.random({%d}, {dtype = '%s', seed = 1})", BYTES / size, dtype);
  lumat_array *drawn = evaluate(lender, code).as.array;
  SUCCEEDS(lender, lumat_read(lender, drawn, bytes, BYTES));
  lumat_release(drawn);
}

/* The view ends `gap` bytes before the end of the memory. */
static void check_layout(lumat_context *context, lumat_view memory, const char *bytes, int type,
                         const int64_t strides[3], int gap) {
  int64_t shape[] = {BATCH, ORDER, ORDER}, size = dtypes[type].size, first = BYTES - gap - size;
  for (int axis = 0; axis < 3; axis++)
    if (strides[axis] > 0) first -= (shape[axis] - 1) * strides[axis] * size;
  lumat_view view = {
      sizeof view, (char *)memory.data + first, dtypes[type].name, memory.device, 3, 1, shape,
      strides};
  lumat_array *odd = NULL, *plain = NULL;
  SUCCEEDS(context, lumat_borrow(context, &view, NULL, NULL, &odd));

  _Alignas(16) char gathered[BATCH * ORDER * ORDER * 16];
  for (int i = 0; i < BATCH * ORDER * ORDER; i++) {
    int64_t at =
        i / (ORDER * ORDER) * strides[0] + i / ORDER % ORDER * strides[1] + i % ORDER * strides[2];
    memcpy(gathered + i * size, bytes + first + at * size, size);
  }
  view = (lumat_view){sizeof view, gathered, dtypes[type].name, .ndim = 3, .shape = shape};
  SUCCEEDS(context, lumat_borrow(context, &view, NULL, NULL, &plain));
  CALL(context, "borrowed.compare", ARRAY(odd), ARRAY(plain));
  lumat_release(odd), lumat_release(plain);
  SUCCEEDS(context, lumat_collect(context));
}

static void check_type(lumat_context *context, lumat_context *lender, char *guarded, int type) {
  int size = dtypes[type].size;
  CHECK(mprotect(guarded, BYTES, PROT_READ | PROT_WRITE) == 0);
  draw_bytes(lender, dtypes[type].name, size, guarded);
  CHECK(mprotect(guarded, BYTES, PROT_READ) == 0);
  lumat_array *placed = place_on_device(lender, guarded, BYTES);
  lumat_view memory = view_of(lender, placed);
  if (strcmp(memory.device, "cpu") == 0) memory.data = guarded;
  for (int layout = 0; layout < COUNT(layouts); layout++)
    check_layout(context, memory, guarded, type, layouts[layout], layout < 2 ? size : 0);
  SUCCEEDS(context, lumat_sync(context));
  lumat_release(placed);
}

/* The pattern and the values each start one element past an aligned address. */
static void check_sparse(lumat_context *context) {
  lumat_sparse parts = {sizeof parts, 300, 300};
  lumat_value vectors[3];
  SUCCEEDS(context, lumat_call(context, "borrowed.shifted_parts", &NUMBER(300), 1, vectors, 3));
  parts.starts = vectors[0].as.array, parts.indices = vectors[1].as.array,
  parts.values = vectors[2].as.array;
  lumat_array *matrix = NULL;
  SUCCEEDS(context, lumat_join(context, &parts, &matrix));
  CALL(context, "borrowed.compare_sparse", ARRAY(matrix));
  for (int i = 0; i < 3; i++) lumat_release(vectors[i].as.array);
  lumat_release(matrix);
}

/* An argument, such as "f32" or "sparse", runs only that part. */
int main(int count, char **words) {
  lumat_context *context = open_with((lumat_options){0}), *lender = open_with((lumat_options){0});
  RUN(context, "borrowed = dofile 'spec/support/borrowed.lua'");
  char *guarded = mmap(NULL, BYTES + getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(guarded != MAP_FAILED);
  for (int type = 0; type < COUNT(dtypes); type++)
    if (count < 2 || strcmp(words[1], dtypes[type].name) == 0)
      check_type(context, lender, guarded, type);
  if (count < 2 || strcmp(words[1], "sparse") == 0) check_sparse(context);
  lumat_close(context);
  lumat_close(lender);
  return 0;
}
