/* Which pattern comes next, and where a line ends, cannot be predicted. So each entry becomes a key
 * that holds its line too, and whole tiles of keys are merged with no branch. */
#include "cpu/sparse_tile.h"

/* A key is a line within the tile, an index, and the entry's cell in the tile's `places`. */
enum { LINE_SHIFT = 48, INDEX_SHIFT = 16 };
enum {
  STREAMS = 4,   /* merged in step, since each step waits for a load that the last one chose */
  LINE_FILL = 64 /* line numbers are written this many at a time, so most lines take one round */
};

/* Rising and distinct. After them comes a key that is greater than any. */
typedef struct key_list {
  int64_t count;
  uint64_t at[LM_TILE_CELLS + 1];
} key_list;

static void close_list(key_list *keys, int64_t count) {
  keys->count = count;
  keys->at[count] = UINT64_MAX;
}

LM_VECTORISED static void make_keys(const lm_pattern_lines *pattern, const lm_tile *tile,
                                    lm_spread spread, key_list *restrict keys) {
  uint16_t lines[LM_TILE_CELLS + LINE_FILL] = {0};
  const int32_t *ends = pattern->starts + tile->line + 1,
                *indices = pattern->indices + spread.first;
  for (int32_t line = 0, at = 0; at < spread.count; line++) {
    int32_t end = line < tile->line_ends ? ends[line] - spread.first : spread.count;
    for (; at < end; at += LINE_FILL) {
      uint16_t *part = lines + at;
      for (int i = 0; i < LINE_FILL; i++) part[i] = (uint16_t)line;
    }
    at = end;
  }
  uint64_t cell = (uint64_t)(spread.places - tile->places);
#pragma omp simd
  for (int64_t i = 0; i < spread.count; i++)
    keys->at[i] =
        (uint64_t)lines[i] << LINE_SHIFT | (uint64_t)indices[i] << INDEX_SHIFT | (cell + i);
  close_list(keys, spread.count);
}

/* How many of the `rank` least keys of both lists are in the first. */
static int64_t share_of_first(const key_list *a, const key_list *b, int64_t rank) {
  int64_t low = lm_max(0, rank - b->count);
  for (int64_t left = lm_min(rank, a->count) - low + 1; left > 1; left -= left >> 1) {
    int64_t probe = low + (left >> 1);
    low = a->at[probe - 1] < b->at[rank - probe] ? probe : low;
  }
  return low;
}

static void merge_keys(const key_list *a, const key_list *b, key_list *restrict merged) {
  int64_t count = a->count + b->count, each = count / STREAMS, taken[STREAMS];
#pragma GCC unroll 4
  for (int s = 0; s < STREAMS; s++) taken[s] = share_of_first(a, b, s * each);
  /* The last stream has the remainder, into which the others just repeat their neighbours. */
  for (int64_t step = 0; step < count - (STREAMS - 1) * each; step++) {
#pragma GCC unroll 4
    for (int s = 0; s < STREAMS; s++) {
      int64_t rank = s * each + step;
      uint64_t x = a->at[taken[s]], y = b->at[rank - taken[s]];
      /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the last keys stop it */
      bool from_first = x < y;
      merged->at[rank] = from_first ? x : y;
      taken[s] += from_first;
    }
  }
  close_list(merged, count);
}

static void number_places(const key_list *keys, lm_tile *restrict tile) {
  uint64_t last = UINT64_MAX;
  int64_t place = -1;
#pragma GCC unroll 4
  for (int64_t i = 0; i < keys->count; i++) {
    uint64_t key = keys->at[i], where = key >> INDEX_SHIFT;
    place += where != last;
    tile->indices[place] = (int32_t)where;
    tile->places[(uint16_t)key] = (uint16_t)place;
    last = where;
  }
  tile->count = (int)place + 1;
}

/* A line ends at the first place that any pattern has after it. */
static void find_ends(const lm_sparse_command *command, lm_tile *tile) {
  for (int i = 0; i < tile->line_ends; i++) tile->ends[i] = tile->count;
  for (int p = 0; p < command->layout.patterns; p++) {
    const int32_t *ends = command->patterns[p].starts + tile->line + 1;
    lm_spread spread = tile->spreads[p];
    tile->places[spread.places - tile->places + spread.count] = (uint16_t)tile->count;
    for (int i = 0; i < tile->line_ends; i++)
      tile->ends[i] = (int32_t)lm_min(tile->ends[i], spread.places[ends[i] - spread.first]);
  }
}

void lm_merge_tile(const lm_sparse_command *command, const lm_cut *start, const lm_cut *finish,
                   lm_tile *tile) {
  key_list merged[2], next;
  int patterns = command->layout.patterns;
  tile->line = start->line, tile->line_ends = finish->line - start->line;
  for (int p = 0, cell = 0; p < patterns; cell += tile->spreads[p++].count + 1)
    tile->spreads[p] =
        (lm_spread){start->entries[p], finish->entries[p] - start->entries[p], tile->places + cell};
  make_keys(&command->patterns[0], tile, tile->spreads[0], &merged[0]);
  for (int p = 1; p < patterns; p++) {
    make_keys(&command->patterns[p], tile, tile->spreads[p], &next);
    merge_keys(&merged[(p - 1) % 2], &next, &merged[p % 2]);
  }
  number_places(&merged[(patterns - 1) % 2], tile);
  find_ends(command, tile);
}
