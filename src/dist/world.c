/* Starting and ending MPI, and the table that the library finds. */
#include "dist/dist.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

dist_world dist;
static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER;

const char *dist_fail(const char *format, ...) {
  static _Thread_local char cause[3 * LM_PLEDGE_TEXT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  return cause;
}

const char *dist_check(int result) {
  if (result == MPI_SUCCESS) return NULL;
  char meaning[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(result, meaning, &length);
  dist.broken = true;
  return dist_fail("MPI failed: %s", meaning);
}

const char *dist_test(MPI_Request requests[], int count, bool *done) {
  int ended = 0;
  DIST_TRY(dist_check(MPI_Testall(count, requests, &ended, MPI_STATUSES_IGNORE)));
  *done = ended;
  if (ended || !dist.interrupted || !*dist.interrupted) return NULL;
  dist.broken = true;
  return "interrupted";
}

const char *dist_wait(MPI_Request requests[], int count) {
  for (bool done = false; !done;) DIST_TRY(dist_test(requests, count, &done));
  return NULL;
}

/* MPI_Finalize calls this first, whether we or the host called that. */
static int before_finalize(MPI_Comm self, int key, void *value, void *unused) {
  (void)self, (void)key, (void)value, (void)unused;
  dist.interrupted = NULL;
  dist_take_leave();
  if (dist.broken) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  dist.broken = true;
  return MPI_SUCCESS;
}

/* It sees every way out: the program's, a stock luajit's and os.exit. */
static void end_job(int status, void *unused) {
  (void)unused;
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized) return;
  fflush(NULL);
  status &= 0xff; /* all that the launcher sees: an abort with 256 would pass for success */
  if (status != 0 && dist.size > 1) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}

static const char *start(void) {
  int running = 0, finalized = 0, threading = 0, key = 0;
  MPI_Initialized(&running);
  MPI_Finalized(&finalized);
  if (finalized) return "the host program has finalized MPI";
  if (dist.size > 0) return NULL;
  if (!running) {
    DIST_TRY(dist_check(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading)));
    on_exit(end_job, NULL);
  }
  DIST_TRY(dist_check(MPI_Comm_dup(MPI_COMM_WORLD, &dist.ranks)));
  MPI_Comm_set_errhandler(dist.ranks, MPI_ERRORS_RETURN);
  DIST_TRY(dist_open_pledges());
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_finalize, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Comm_rank(dist.ranks, &dist.rank);
  return dist_check(MPI_Comm_size(dist.ranks, &dist.size));
}

static const char *join(int *rank, int *size) {
  pthread_mutex_lock(&joining);
  const char *cause = start();
  *rank = dist.rank, *size = dist.size;
  pthread_mutex_unlock(&joining);
  return cause;
}

static const char *claim(const _Atomic bool *interrupted) {
  pthread_mutex_lock(&joining);
  bool taken = dist.interrupted;
  if (!taken) dist.interrupted = interrupted;
  pthread_mutex_unlock(&joining);
  return taken ? "another context of this process takes part in the job; close that first" : NULL;
}

static void release(void) {
  pthread_mutex_lock(&joining);
  dist.interrupted = NULL;
  pthread_mutex_unlock(&joining);
}

__attribute__((visibility("default"))) const lm_transport lumat_transport = {
    .version = LM_TRANSPORT_VERSION,
    .join = join,
    .claim = claim,
    .release = release,
    .agree = dist_agree,
    .trade = dist_trade,
    .allreduce = dist_allreduce,
    .broadcast = dist_broadcast,
    .exchange = dist_exchange,
    .has_nccl = dist_has_nccl,
    .open_link = dist_open_link,
};
