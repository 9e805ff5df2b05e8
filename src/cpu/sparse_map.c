/* The SPARSE_MAP command. Each thread takes an equal run of entries, whatever lines they are in. */
#include "cpu/sparse_entries.h"

/* Fills in the line of each place, given that of an earlier entry, and returns the last. */
static int32_t fill_lines(const lm_sparse_command *command, const lm_places *places, int32_t line,
                          int32_t lines[]) {
  const int32_t *starts = command->patterns[command->layout.walked].starts;
  for (int i = 0; i < places->count;) {
    line = lm_line_after(starts, line, command->lines - 1, places->first + i);
    int end = (int)lm_min(places->count, starts[line + 1] - places->first);
    for (; i < end; i++) lines[i] = line;
  }
  return line;
}

static void search_pattern(const lm_sparse_command *command, int pattern, const lm_places *places,
                           int32_t entries[]) {
  bool crossed = command->layout.is_crossed[pattern];
  const int32_t *lines = crossed ? places->indices : places->lines;
  const int32_t *indices = crossed ? places->lines : places->indices;
  for (int i = 0; i < places->count; i++)
    entries[i] = lm_find_entry(&command->patterns[pattern], lines[i], indices[i]);
}

static void run_share(const lm_entry_job *job, int64_t first, int64_t end) {
  const lm_sparse_command *command = job->command;
  const lm_entry_layout *layout = &command->layout;
  _Alignas(64) char scratch[LM_ENTRY_SCRATCH];
  int32_t lines[LM_MOST_PLACES] = {0}, entries[LM_MAX_PATTERNS][LM_MOST_PLACES], line = 0;
  bool needs_lines = lm_walk_needs(layout, LM_ACCESS_BY_LINE);
  lm_places places = {.lines = lines};
  for (; first < end; first += job->block) {
    places.first = (int32_t)first;
    places.count = (int)lm_min(job->block, end - first);
    places.indices = command->patterns[layout->walked].indices + first;
    if (needs_lines) line = fill_lines(command, &places, line, lines);
    for (int p = 0; p < layout->patterns; p++) {
      if (p == layout->walked) continue;
      search_pattern(command, p, &places, entries[p]);
      places.entries[p] = entries[p];
    }
    lm_entry_job_run(job, &places, NULL, scratch);
  }
}

static lm_status run(const lm_command *base) {
  const lm_sparse_command *command = (const lm_sparse_command *)base;
  int64_t count = command->patterns[command->layout.walked].starts[command->lines];
  lm_entry_job job;
  lm_entry_job_plan(command, &job);
  int threads = lm_cpu_threads((double)count * command->formula.tape.length / 4);
  int64_t each = lm_round_up(lm_ceil_div(count, threads), job.block);
#pragma omp parallel for num_threads(threads) schedule(static, 1) if (threads > 1)
  for (int share = 0; share < threads; share++)
    run_share(&job, share * each, lm_min(count, (share + 1) * each));
  return LM_OK;
}

const lm_executor lm_cpu_sparse_map = {.run = run};
