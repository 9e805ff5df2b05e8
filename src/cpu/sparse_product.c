/* Sparse products on the CPU. Threads share the rows by their entries, and one thread sums a whole
 * row, so the results do not depend on how many there are. */
#include "cpu/sparse_product.h"

#include "cpu/cpu.h"

#include <omp.h>

enum { PARTS_PER_THREAD = 8, COLUMN_BLOCK = 64, NO_COLUMN = -1, FEWEST_BY_BYTES = 48 };

typedef lm_sparse_product_command command;

typedef struct plan {
  int threads;
  int64_t table_slots; /* the most that one row of a b needs */
} plan;

/* Rows, or in a solve columns, from `first` up to `end`. */
typedef struct range {
  int64_t first, end;
} range;

/* The columns that one row of a b reaches, with their sums. A table that is as wide as b is indexed
 * by the column itself, and so is in order; a narrower one is hashed. */
typedef struct table {
  int32_t *columns;
  void *sums;
  int64_t slots;
  bool in_order;
} table;

static int64_t slots_for(const lm_rows *b, int64_t terms) {
  int64_t slots = 4;
  while (slots < 2 * lm_min(terms, b->count) && slots < b->columns) slots *= 2;
  return slots;
}

static int64_t table_bytes(const command *self) {
  return LM_PLAN(const plan, &self->base)->table_slots *
         (lm_dtype_size(self->dtype) + (int64_t)sizeof(int32_t));
}

/* An empty table in this thread's part of the workspace. */
static table table_for(const command *self, int64_t row, int thread) {
  const lm_rows *a = &self->on.a, *b = &self->on.b;
  int64_t terms = 0;
  for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++)
    terms += b->starts[a->indices[entry] + 1] - b->starts[a->indices[entry]];
  int64_t slots = slots_for(b, terms);
  int32_t *columns = (int32_t *)(self->base.workspace + thread * table_bytes(self));
  memset(columns, NO_COLUMN, (size_t)slots * sizeof *columns);
  return (table){columns, columns + slots, slots, slots >= b->columns};
}

/* The slot that holds the column, or the free one for it. */
LM_INLINE int64_t find_slot(const table *found, int32_t column) {
  if (found->in_order) return column;
  int64_t mask = found->slots - 1;
  int64_t slot = (int64_t)((uint64_t)column * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;
  while (found->columns[slot] != column && found->columns[slot] != NO_COLUMN)
    slot = (slot + 1) & mask;
  return slot;
}

static void sort_by_insertion(int32_t *columns, int64_t count) {
  for (int64_t sorted = 1; sorted < count; sorted++) {
    int32_t column = columns[sorted];
    int64_t place = sorted;
    for (; place > 0 && columns[place - 1] > column; place--) columns[place] = columns[place - 1];
    columns[place] = column;
  }
}

static void sort_by_byte(const int32_t *columns, int64_t count, int shift, int32_t *sorted) {
  int32_t places[UINT8_MAX + 2] = {0};
  for (int64_t i = 0; i < count; i++) places[(uint8_t)(columns[i] >> shift) + 1]++;
  for (int byte = 1; byte <= UINT8_MAX; byte++) places[byte] += places[byte - 1];
  for (int64_t i = 0; i < count; i++) sorted[places[(uint8_t)(columns[i] >> shift)]++] = columns[i];
}

/* In time that is linear in `count`. Each column is below `width`; `spare` has room for them all.
 */
static void sort_columns(int32_t *columns, int64_t count, int64_t width, int32_t *spare) {
  if (count < FEWEST_BY_BYTES) {
    sort_by_insertion(columns, count);
    return;
  }
  for (int shift = 0; (width - 1) >> shift > 0; shift += 8) {
    sort_by_byte(columns, count, shift, spare);
    memcpy(columns, spare, (size_t)count * sizeof *columns);
  }
}

/* Fills the indices of a row of c. Its values are scratch memory until then. */
static void list_columns(const command *self, const table *found, int64_t row) {
  const lm_rows *c = &self->c;
  int32_t *columns = c->indices + c->starts[row];
  int64_t count = c->starts[row + 1] - c->starts[row];
  for (int64_t slot = 0, listed = 0; listed < count; slot++) {
    columns[listed] = found->columns[slot];
    listed += found->columns[slot] != NO_COLUMN;
  }
  if (found->in_order) return;
  char *values = (char *)c->values + c->starts[row] * lm_dtype_size(self->dtype);
  sort_columns(columns, count, self->on.b.columns, (int32_t *)values);
}

/* Leaves each row's length where its end will be. */
static void count_rows(const command *self, range rows, int thread) {
  const lm_rows *a = &self->on.a, *b = &self->on.b;
  for (int64_t row = rows.first; row < rows.end; row++) {
    table found = table_for(self, row, thread);
    int32_t length = 0;
    for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++) {
      const int32_t *inner = b->starts + a->indices[entry];
      for (int32_t other = inner[0]; other < inner[1]; other++) {
        int32_t *slot = &found.columns[find_slot(&found, b->indices[other])];
        length += *slot == NO_COLUMN;
        *slot = b->indices[other];
      }
    }
    self->c.starts[row + 1] = length;
  }
}

typedef void loop(const command *self, range part, int thread);

typedef struct loops {
  loop *times_vector, *scatter, *times_matrix, *check_diagonal, *solve, *fill_rows;
} loops;

#define LM_TYPE f32
#include "cpu/sparse_product_typed.h"
#define LM_TYPE f64
#include "cpu/sparse_product_typed.h"
#define LM_TYPE c64
#include "cpu/sparse_product_typed.h"
#define LM_TYPE c128
#include "cpu/sparse_product_typed.h"

static const loops *const by_type[] = {[LM_F32] = &lm_loops_f32,
                                       [LM_F64] = &lm_loops_f64,
                                       [LM_C64] = &lm_loops_c64,
                                       [LM_C128] = &lm_loops_c128};

void lm_cpu_rows_times_vector(lm_dtype dtype, const lm_rows *a, const void *x, void *y) {
  command product; /* only what the loop reads */
  product.on.a = *a;
  product.x.data = (void *)x;
  product.y.data = y;
  product.by = (lm_coefficients){0};
  lm_value_store(lm_number(1), dtype, &product.by.alpha.number);
  by_type[dtype]->times_vector(&product, (range){0, a->rows}, 0);
}

/* The row at which this part starts. A row weighs as much as its entries and one more. */
static int64_t first_row(const lm_rows *a, int64_t part, int64_t parts) {
  int64_t weight = (a->count + a->rows) * part / parts, low = 0, high = a->rows;
  while (low < high) {
    int64_t middle = (low + high) / 2;
    if (a->starts[middle] + middle < weight)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void share_rows(const command *self, loop *body) {
  const lm_rows *a = &self->on.a;
  int threads = LM_PLAN(const plan, &self->base)->threads, parts = threads * PARTS_PER_THREAD;
  if (threads == 1) {
    body(self, (range){0, a->rows}, 0);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int part = 0; part < parts; part++)
    body(self, (range){first_row(a, part, parts), first_row(a, part + 1, parts)},
         omp_get_thread_num());
}

/* The rows of a solve depend on each other, but its columns do not. */
static void share_columns(const command *self, loop *body) {
  int threads = LM_PLAN(const plan, &self->base)->threads;
  int64_t step = lm_round_up(lm_ceil_div(self->columns, threads), COLUMN_BLOCK / 4);
#pragma omp parallel for num_threads(threads) if (step < self->columns)
  for (int64_t first = 0; first < self->columns; first += step)
    body(self, (range){first, lm_min(first + step, self->columns)}, 0);
}

static void bound(const lm_sparse_factors *on) {
  for (int64_t row = 0; row < on->a.rows; row++)
    *on->least += (uint64_t)lm_least_row_length(&on->a, &on->b, row);
}

/* If the count does not fit an index, the starts are of no use. */
static void count(const command *self) {
  int32_t *starts = self->c.starts;
  share_rows(self, count_rows);
  *self->count = starts[0] = 0;
  for (int64_t row = 1; row <= self->c.rows; row++) {
    *self->count += starts[row];
    starts[row] = (int32_t)lm_min(*self->count, INT32_MAX);
  }
}

static lm_status prepare(lm_command *base) {
  const command *self = (const command *)base;
  const lm_rows *a = &self->on.a, *b = &self->on.b;
  plan *chosen = LM_PLAN(plan, base);
  bool has_tables = self->job == LM_SPARSE_COUNT || self->job == LM_SPARSE_FILL;
  int64_t per_entry = has_tables ? 4 * lm_ceil_div(b->count, b->rows) : lm_max(self->columns, 1);
  chosen->threads = lm_cpu_threads(4.0 * (double)(a->count + a->rows) * (double)per_entry);
  if (has_tables) chosen->table_slots = slots_for(b, b->count);
  base->workspace_bytes = chosen->threads * table_bytes(self);
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const command *self = (const command *)base;
  const loops *typed = by_type[self->dtype];
  switch (self->job) {
  case LM_SPARSE_TIMES_VECTOR:
    if (self->transposed)
      typed->scatter(self, (range){0, self->on.a.rows}, 0);
    else
      share_rows(self, typed->times_vector);
    break;
  case LM_SPARSE_TIMES_MATRIX: share_rows(self, typed->times_matrix); break;
  case LM_SPARSE_TIMES_SMALL:
  case LM_SPARSE_LIST_CELLS: break; /* a card's jobs */
  case LM_SPARSE_CHECK_DIAGONAL: share_rows(self, typed->check_diagonal); break;
  case LM_SPARSE_SOLVE: share_columns(self, typed->solve); break;
  case LM_SPARSE_BOUND: bound(&self->on); break;
  case LM_SPARSE_COUNT: count(self); break;
  case LM_SPARSE_FILL: share_rows(self, typed->fill_rows); break;
  }
  return LM_OK;
}

const lm_executor lm_cpu_sparse_product = {prepare, run};
