/* The SPARSE_MERGE command. Each thread takes an equal share of the work, and merges, computes and
 * compacts it a tile at a time in the cache. No thread waits for another: each writes where the
 * shares before it would end if they kept every entry, and the gaps are closed afterwards. */
#include "core/merge_path.h"
#include "cpu/sparse_tile.h"

enum { MOST_SHARES = 64, WORD = 64 };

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
  if (size == sizeof(uint32_t)) return (*(const uint32_t *)result & (uint32_t)magnitude) != 0;
  uint64_t high = size > sizeof high ? word_at(result + sizeof high, size) : 0;
  return ((word_at(result, size) | high) & magnitude) != 0;
}

/* A bit for each place that is kept, so that compacting costs only as much as what is left. */
typedef struct kept_places {
  uint64_t words[LM_TILE_CELLS / WORD + 1];
  int32_t before[LM_TILE_CELLS / WORD + 1]; /* the count at the start of each word */
  int32_t count;
} kept_places;

LM_INLINE void flag_results(size_t size, uint64_t magnitude, const lm_tile *tile,
                            char *restrict flags) {
  int64_t count = tile->count;
  for (int64_t i = 0; i < count; i++)
    flags[i] = (char)is_kept(size, magnitude, tile->results + i * size);
}

#define BY_SIZE(size, function, ...)                                                               \
  switch (size) {                                                                                  \
  case 1: function(1, __VA_ARGS__); break;                                                         \
  case 2: function(2, __VA_ARGS__); break;                                                         \
  case 4: function(4, __VA_ARGS__); break;                                                         \
  case 8: function(8, __VA_ARGS__); break;                                                         \
  default: function(16, __VA_ARGS__); break;                                                       \
  }

LM_VECTORISED static void find_kept(lm_dtype dtype, const lm_tile *tile, kept_places *kept) {
  const uint64_t gather_bits = UINT64_C(0x0102040810204080); /* of 8 bytes into the top one */
  char flags[LM_TILE_CELLS + WORD];
  uint64_t magnitude = magnitude_bits(dtype);
  BY_SIZE(lm_dtype_size(dtype), flag_results, magnitude, tile, flags)
  memset(flags + tile->count, 0, WORD);
  kept->count = 0;
  for (int64_t w = 0; w <= tile->count / WORD; w++) {
    uint64_t word = 0;
    for (int bit = 0; bit < WORD; bit += 8)
      word |= (word_at(flags + w * WORD + bit, 8) * gather_bits >> 56) << bit;
    kept->words[w] = word;
    kept->before[w] = kept->count;
    kept->count += __builtin_popcountll(word);
  }
}

LM_INLINE void copy_kept(size_t size, const lm_tile *tile, const kept_places *kept,
                         char *restrict results, int32_t *restrict indices) {
  for (int64_t w = 0; w * WORD < tile->count; w++)
    for (uint64_t word = kept->words[w]; word; word &= word - 1, results += size) {
      int64_t place = w * WORD + __builtin_ctzll(word);
      memcpy(results, tile->results + place * size, size);
      *indices++ = tile->indices[place];
    }
}

LM_VECTORISED static void store_kept(const lm_sparse_command *command, const lm_tile *tile,
                                     const kept_places *kept, int64_t first) {
  int64_t size = lm_dtype_size(result_dtype(command));
  char *results = command->operands[command->formula.tape.inputs].data + first * size;
  BY_SIZE(size, copy_kept, tile, kept, results, command->result_indices + first)
  for (int i = 0; i < tile->line_ends; i++) {
    int w = tile->ends[i] / WORD, bit = tile->ends[i] % WORD;
    command->result_starts[tile->line + i + 1] =
        (int32_t)first + kept->before[w] +
        __builtin_popcountll(kept->words[w] & ((UINT64_C(1) << bit) - 1));
  }
}

static void store_all(const lm_sparse_command *command, const lm_tile *tile, int64_t first) {
  int64_t size = lm_dtype_size(result_dtype(command));
  char *results = command->operands[command->formula.tape.inputs].data;
  memcpy(results + first * size, tile->results, (size_t)(tile->count * size));
  memcpy(command->result_indices + first, tile->indices, (size_t)tile->count * sizeof(int32_t));
  for (int i = 0; i < tile->line_ends; i++)
    command->result_starts[tile->line + i + 1] = (int32_t)first + tile->ends[i];
}

/* Gives the count of the tile's results, less the zeros that are dropped. */
static int finish_tile(const lm_sparse_command *command, const lm_tile *tile, bool stores,
                       int64_t first) {
  kept_places kept;
  kept.count = tile->count;
  if (!command->keeps_zeros) find_kept(result_dtype(command), tile, &kept);
  if (stores && kept.count < tile->count)
    store_kept(command, tile, &kept, first);
  else if (stores)
    store_all(command, tile, first);
  return kept.count;
}

/* --- Shares --- */

typedef struct share {
  lm_cut start;
  int64_t first, count; /* of its results */
} share;

static lm_cut cut_at(const lm_sparse_command *command, int64_t work) {
  lm_cut cut;
  lm_cut_at(command->patterns, command->layout.patterns, command->lines, work, &cut);
  return cut;
}

static void run_share(const lm_entry_job *job, int64_t done, int64_t end, bool stores, share *own) {
  const lm_sparse_command *command = job->command;
  lm_cut start = own->start;
  lm_tile tile;
  for (own->count = 0; done < end;) {
    done = lm_min(end, done + LM_TILE_CELLS - LM_CUT_SLACK);
    lm_cut finish = cut_at(command, done);
    lm_merge_tile(command, &start, &finish, &tile);
    compute_tile(job, &tile);
    own->count += finish_tile(command, &tile, stores, own->first + own->count);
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
