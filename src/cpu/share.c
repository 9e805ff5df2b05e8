#include "cpu/share.h"

#include <omp.h>

int lm_cpu_member_threads(double operations, int64_t count, bool large) {
  int threads = lm_cpu_threads(operations);
  return large && count < threads ? 1 : (int)lm_min(threads, count);
}

void lm_cpu_share(int threads, int64_t count, lm_cpu_visitor *visit, const void *data) {
  if (threads == 1) {
    visit(data, 0, 0, count);
    return;
  }
#pragma omp parallel num_threads(threads)
  {
    int thread = omp_get_thread_num(), team = omp_get_num_threads();
    int64_t share = count / team, rest = count % team;
    int64_t first = thread * share + lm_min(thread, rest);
    visit(data, thread, first, first + share + (thread < rest));
  }
}
