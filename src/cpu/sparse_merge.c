/* The SPARSE_MERGE command. Each thread takes an equal share of the work, and merges, computes and
 * compacts it a tile at a time in the cache. No thread waits for another: each writes where the
 * shares before it would end if they kept every entry, and the gaps are closed afterwards. */
#include "core/merge_path.h"
#include "cpu/sparse_tile.h"

enum { MOST_SHARES = 64 };

/* --- Computing and compacting --- */

static lm_dtype result_dtype(const lm_sparse_command *command) {
  return lm_tape_dtype(&command->formula.tape, command->formula.tape.inputs);
}

static int32_t entries_before(lm_spread spread, int place) {
  int32_t at = 0;
  for (int32_t left = spread.count + 1; left > 1; left -= left >> 1)
    at += spread.places[at + (left >> 1) - 1] < place ? left >> 1 : 0;
  return at;
}

static lm_spread spread_between(lm_spread whole, int first, int end) {
  int32_t skipped = entries_before(whole, first);
  return (lm_spread){whole.first + skipped, entries_before(whole, end) - skipped,
                     whole.places + skipped};
}

static void compute_tile(const lm_entry_job *job, lm_tile *tile) {
  const lm_entry_layout *layout = &job->command->layout;
  _Alignas(64) char scratch[LM_ENTRY_SCRATCH];
  int32_t lines[LM_MOST_PLACES];
  bool needs_lines = lm_has_dense_along(layout, LM_ACCESS_BY_LINE);
  int64_t size = lm_dtype_size(result_dtype(job->command));
  lm_spread spreads[LM_CUT_PATTERNS];
  lm_places places = {.lines = lines, .spreads = spreads};
  for (int first = 0, line = 0; first < tile->count; first += job->block) {
    places.first = first;
    places.count = (int)lm_min(job->block, tile->count - first);
    places.indices = tile->indices + first;
    for (int p = 0; p < layout->patterns; p++)
      spreads[p] = spread_between(tile->spreads[p], first, first + places.count);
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

LM_INLINE uint64_t word_at(const char *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, lm_min((int64_t)size, sizeof word));
  return word;
}

LM_INLINE bool is_kept(size_t size, uint64_t magnitude, const char *result) {
  uint64_t high = size > sizeof high ? word_at(result + sizeof high, size) : 0;
  return ((word_at(result, size) | high) & magnitude) != 0;
}

/* One flat loop, since a loop for each line would be mispredicted at each line's end. Most sums
 * have no zero, which the first loop finds quickly. */
LM_INLINE void drop_zeros_of(size_t size, uint64_t magnitude, lm_tile *tile) {
  uint16_t *kept_before = tile->places; /* which have served by now */
  int64_t count = tile->count, first_zero = 0;
  while (first_zero < count && is_kept(size, magnitude, tile->results + first_zero * size))
    first_zero++;
  int64_t kept = first_zero;
#pragma GCC unroll 4
  for (int64_t place = first_zero; place < count; place++) {
    bool keeps = is_kept(size, magnitude, tile->results + place * size);
    memmove(tile->results + kept * size, tile->results + place * size, size);
    tile->indices[kept] = tile->indices[place];
    kept_before[place] = (uint16_t)kept;
    kept += keeps;
  }
  tile->count = kept_before[count] = (uint16_t)kept;
  for (int line = 0; line < tile->line_ends; line++)
    if (tile->ends[line] > first_zero) tile->ends[line] = kept_before[tile->ends[line]];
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
    done = lm_min(end, done + LM_TILE_CELLS - LM_CUT_SLACK);
    lm_cut finish = cut_at(command, done);
    lm_merge_tile(command, &start, &finish, &tile);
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
