/* Divides the members of a batch among threads. */
#pragma once

#include "cpu/cpu.h"

/* How many threads are worth it for `count` members that take `operations` in all. Fewer `large`
 * members than threads get one, since OpenBLAS does better with all of them on each in turn. */
int lm_cpu_member_threads(double operations, int64_t count, bool large);

/* A part of a thread's workspace: never empty, and in cache lines of its own. */
LM_INLINE int64_t lm_cpu_scratch_bytes(int64_t bytes) { return lm_round_up(bytes + 1, 64); }

/* Calls `visit` on an equal share of 0..count in each thread. One thread makes no parallel region,
 * which leaves OpenBLAS free to use its own. */
typedef void lm_cpu_visitor(const void *data, int thread, int64_t first, int64_t end);
void lm_cpu_share(int threads, int64_t count, lm_cpu_visitor *visit, const void *data);

/* The form of a visitor for f32, f64, c64 or c128. */
#define LM_VISITOR_FOR(dtype, name)                                                                \
  ((dtype) == LM_F32   ? name##_f32                                                                \
   : (dtype) == LM_F64 ? name##_f64                                                                \
   : (dtype) == LM_C64 ? name##_c64                                                                \
                       : name##_c128)
