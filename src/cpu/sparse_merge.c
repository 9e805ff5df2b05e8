/* The SPARSE_MERGE command. Each thread takes an equal share of the work, and merges, computes and
 * compacts it a tile at a time in the cache. No thread waits for another: each writes where the
 * shares before it would end if they kept every entry, and the gaps are closed afterwards. */
#include "core/merge_path.h"
#include "cpu/sparse_entries.h"

enum {
  MOST_CELLS = 8192,            /* entries and line ends of a tile */
  ENTRY_WORDS = 4 * MOST_CELLS, /* so tiles shrink from five patterns on */
  MOST_SHARES = 64,
  NO_INDEX = INT32_MAX,
};

/* A place is one where any pattern has an entry. */
typedef struct lm_tile {
  int32_t line, line_ends;
  int count;                    /* of places, and later of those that are kept */
  int32_t ends[MOST_CELLS];     /* the count at each line end */
  int32_t indices[MOST_CELLS];  /* of each place */
  int32_t entries[ENTRY_WORDS]; /* for each pattern a row of its entries at the places, or -1 */
  _Alignas(64) char results[MOST_CELLS * sizeof(lm_c128)];
} lm_tile;

LM_INLINE int64_t cells_for(int patterns) { return lm_min(MOST_CELLS, ENTRY_WORDS / patterns); }

/* --- Merging --- */

/* Appends the places of one line. Only the line's end is a branch, since which pattern comes next
 * cannot be predicted. */
LM_INLINE int merge_line(const int32_t *const indices[], int patterns, int32_t at[],
                         const int32_t end[], int count, lm_tile *restrict tile) {
  static const int32_t no_index = NO_INDEX;
  for (;; count++) {
    int32_t heads[LM_CUT_PATTERNS], least = NO_INDEX;
    for (int p = 0; p < patterns; p++) {
      heads[p] = *(at[p] < end[p] ? &indices[p][at[p]] : &no_index);
      least = heads[p] < least ? heads[p] : least;
    }
    if (least == NO_INDEX) return count;
    tile->indices[count] = least;
    for (int p = 0; p < patterns; p++) {
      int32_t found = heads[p] == least;
      tile->entries[p * cells_for(patterns) + count] = at[p] | (found - 1);
      at[p] += found;
    }
  }
}

LM_INLINE void merge_lines(const lm_lines lines[], int patterns, const lm_cut *start,
                           const lm_cut *finish, lm_tile *restrict tile) {
  const int32_t *indices[LM_CUT_PATTERNS];
  int32_t at[LM_CUT_PATTERNS], end[LM_CUT_PATTERNS];
  int count = 0;
  for (int p = 0; p < patterns; p++) indices[p] = lines[p].indices, at[p] = start->entries[p];
  for (int i = 0; i <= tile->line_ends; i++) {
    for (int p = 0; p < patterns; p++)
      end[p] = i < tile->line_ends ? lines[p].starts[tile->line + i + 1] : finish->entries[p];
    count = merge_line(indices, patterns, at, end, count, tile);
    if (i < tile->line_ends) tile->ends[i] = count;
  }
  tile->count = count;
}

/* A constant number of patterns keeps their cursors in registers. */
static void merge_tile(const lm_sparse_command *command, const lm_cut *start, const lm_cut *finish,
                       lm_tile *tile) {
  const lm_lines *lines = command->patterns;
  int patterns = command->layout.patterns;
  tile->line = start->line, tile->line_ends = finish->line - start->line;
  switch (patterns) {
  case 1: merge_lines(lines, 1, start, finish, tile); break;
  case 2: merge_lines(lines, 2, start, finish, tile); break;
  case 3: merge_lines(lines, 3, start, finish, tile); break;
  case 4: merge_lines(lines, 4, start, finish, tile); break;
  default: merge_lines(lines, patterns, start, finish, tile); break;
  }
}

/* --- Computing and compacting --- */

static lm_dtype result_dtype(const lm_sparse_command *command) {
  return lm_tape_dtype(&command->formula.tape, command->formula.tape.inputs);
}

static void compute_tile(const lm_entry_job *job, lm_tile *tile) {
  const lm_entry_layout *layout = &job->command->layout;
  _Alignas(64) char scratch[LM_ENTRY_SCRATCH];
  int32_t lines[LM_MOST_PLACES];
  bool needs_lines = lm_has_dense_along(layout, LM_ACCESS_BY_LINE);
  int64_t size = lm_dtype_size(result_dtype(job->command));
  lm_places places = {.lines = lines};
  for (int first = 0, line = 0; first < tile->count; first += job->block) {
    places.count = (int)lm_min(job->block, tile->count - first);
    places.indices = tile->indices + first;
    for (int p = 0; p < layout->patterns; p++)
      places.entries[p] = tile->entries + p * cells_for(layout->patterns) + first;
    for (int i = 0; needs_lines && i < places.count; i++) {
      while (line < tile->line_ends && tile->ends[line] <= first + i) line++;
      lines[i] = tile->line + line;
    }
    lm_entry_job_run(job, &places, tile->results + first * size, scratch);
  }
}

/* The bits of an element, or of each half of a c128, that are clear in a zero of either sign. */
static uint64_t magnitude_bits(lm_dtype dtype) {
  if (lm_dtype_kind(dtype) < LM_KIND_REAL) return UINT64_MAX;
  if (dtype == LM_C64) return UINT64_C(0x7fffffff7fffffff);
  return UINT64_MAX >> (65 - 8 * lm_dtype_size(lm_dtypes[dtype].real));
}

/* One flat loop, since a loop for each line would be mispredicted at each line's end. */
LM_INLINE void drop_zeros_of(size_t size, uint64_t magnitude, lm_tile *tile) {
  int32_t *kept_before = tile->entries; /* which have served by now */
  int kept = 0, count = tile->count;
  for (int place = 0; place < count; place++) {
    uint64_t words[2] = {0};
    memcpy(words, tile->results + place * size, size);
    memcpy(tile->results + kept * size, words, size);
    tile->indices[kept] = tile->indices[place];
    kept_before[place] = kept;
    kept += ((words[0] | words[1]) & magnitude) != 0;
  }
  kept_before[count] = tile->count = kept;
  for (int line = 0; line < tile->line_ends; line++)
    tile->ends[line] = kept_before[tile->ends[line]];
}

static void drop_zeros(lm_dtype dtype, lm_tile *tile) {
  uint64_t magnitude = magnitude_bits(dtype);
  switch (lm_dtype_size(dtype)) {
  case 1: drop_zeros_of(1, magnitude, tile); break;
  case 2: drop_zeros_of(2, magnitude, tile); break;
  case 4: drop_zeros_of(4, magnitude, tile); break;
  case 8: drop_zeros_of(8, magnitude, tile); break;
  default: drop_zeros_of(16, magnitude, tile); break;
  }
}

static void store_tile(const lm_sparse_command *command, const lm_tile *tile, int64_t first) {
  int64_t size = lm_dtype_size(result_dtype(command));
  char *results = command->operands[command->formula.tape.inputs].data;
  memcpy(results + first * size, tile->results, (size_t)(tile->count * size));
  memcpy(command->result_indices + first, tile->indices, (size_t)tile->count * sizeof(int32_t));
  for (int i = 0; i < tile->line_ends; i++)
    command->result_starts[tile->line + i + 1] = (int32_t)first + tile->ends[i];
}

/* --- Shares --- */

typedef struct share {
  lm_cut start;
  int64_t first, count; /* of its results */
} share;

static lm_cut cut_at(const lm_sparse_command *command, int64_t work) {
  lm_cut cut;
  lm_cut_at(command->patterns, command->layout.patterns, command->lines, command->width, work,
            &cut);
  return cut;
}

static void run_share(const lm_entry_job *job, int64_t done, int64_t end, bool stores, share *own) {
  const lm_sparse_command *command = job->command;
  lm_cut start = own->start;
  lm_tile tile;
  for (own->count = 0; done < end; own->count += tile.count) {
    done = lm_min(end, done + cells_for(command->layout.patterns) - LM_CUT_SLACK);
    lm_cut finish = cut_at(command, done);
    merge_tile(command, &start, &finish, &tile);
    compute_tile(job, &tile);
    if (!command->keeps_zeros) drop_zeros(result_dtype(command), &tile);
    if (stores) store_tile(command, &tile, own->first + own->count);
    start = finish;
  }
}

static void run_shares(const lm_entry_job *job, int threads, int64_t each, bool stores,
                       share shares[]) {
#pragma omp parallel for num_threads(threads) schedule(static, 1) if (threads > 1)
  for (int i = 0; i < threads; i++) run_share(job, i * each, (i + 1) * each, stores, &shares[i]);
}

/* Moves the results of a share, which another one follows in the list, down to `first`. */
static void move_share(const lm_sparse_command *command, const share *own, int64_t first) {
  int64_t size = lm_dtype_size(result_dtype(command));
  char *results = command->operands[command->formula.tape.inputs].data;
  int32_t *indices = command->result_indices, gap = (int32_t)(own->first - first);
  memmove(results + first * size, results + own->first * size, (size_t)(own->count * size));
  memmove(indices + first, indices + own->first, (size_t)own->count * sizeof(int32_t));
  for (int32_t line = own->start.line; line < own[1].start.line; line++)
    command->result_starts[line + 1] -= gap;
}

/* Where the result has no room for gaps, a first pass counts. */
static lm_status run(const lm_command *base) {
  const lm_sparse_command *command = (const lm_sparse_command *)base;
  int patterns = command->layout.patterns;
  int64_t work = lm_work_before(command->patterns, patterns, command->lines), count = 0;
  int threads = (int)lm_min(MOST_SHARES, lm_cpu_threads(2.0 * (double)work));
  int64_t each = lm_ceil_div(work, threads);
  lm_entry_job job;
  lm_entry_job_plan(command, &job);
  share shares[MOST_SHARES + 1];
  for (int i = 0; i <= threads; i++) {
    shares[i] = (share){cut_at(command, i * each)};
    for (int p = 0; p < patterns; p++) shares[i].first += shares[i].start.entries[p];
  }
  if (command->count || (threads > 1 && shares[threads].first > command->capacity)) {
    run_shares(&job, threads, each, false, shares);
    for (int i = 0; i < threads; count += shares[i++].count) shares[i].first = count;
  }
  if (command->count) {
    *command->count = count;
    return LM_OK;
  }
  command->result_starts[0] = 0;
  run_shares(&job, threads, each, true, shares);
  count = 0;
  for (int i = 0; i < threads; count += shares[i++].count)
    if (shares[i].first != count) move_share(command, &shares[i], count);
  return LM_OK;
}

const lm_executor lm_cpu_sparse_merge = {.run = run};
