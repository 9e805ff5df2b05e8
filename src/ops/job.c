#include "ops/job.h"

#include "core/backend.h"
#include "core/launch.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A host may have been started by a launcher that we do not know. */
static bool host_runs_mpi(void) {
  int (*ask)(int *) = NULL;
  int running = 0;
  *(void **)&ask = dlsym(RTLD_DEFAULT, "MPI_Initialized");
  return ask && ask(&running) == 0 && running;
}

/* The plug-in lies beside the file that holds this code. */
static lm_status load_transport(lm_job *job, const lm_transport **transport) {
  static const char file[] = LM_TRANSPORT_FILE;
  Dl_info self = {0};
  char path[PATH_MAX + sizeof file] = "";
  if (!dladdr(file, &self) || !realpath(self.dli_fname, path))
    return lm_fail(job->context, LM_ERROR_FILE, "lumat cannot find its own file");
  memcpy(strrchr(path, '/') + 1, file, sizeof file);
  void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
  *transport = library ? dlsym(library, LM_TRANSPORT_SYMBOL) : NULL;
  if (!*transport) return lm_fail(job->context, LM_ERROR_FILE, "%s", dlerror());
  if ((*transport)->version == LM_TRANSPORT_VERSION) return LM_OK;
  return lm_fail(job->context, LM_ERROR_FILE, "%s is of another version of lumat", path);
}

lm_status lm_job_join(lm_job *job) {
  if (job->size > 0) return LM_OK;
  lm_context *context = job->context;
  const lm_transport *transport = NULL;
  int launched = lm_launch_read().size, size = 1;
  if ((launched || host_runs_mpi()) && load_transport(job, &transport) != LM_OK) {
    if (launched != 1)
      return lm_fail(context, LM_ERROR_DEVICE,
                     "this process is a rank of a job, but the MPI plug-in does not load; install "
                     "Open MPI, and build lumat with it (%s)",
                     context->message);
    transport = NULL;
  }
  if (transport) LM_TRY(lm_job_check(job, transport->join(&job->rank, &size)));
  if (size < launched)
    return lm_fail(context, LM_ERROR_DEVICE,
                   "%d ranks were started, but MPI sees %d; use the mpirun of the MPI that lumat "
                   "was built with, or srun --mpi=pmix",
                   launched, size);
  job->transport = transport;
  job->size = size;
  return LM_OK;
}

lm_status lm_job_enter(lm_job *job) {
  job->all_know = false;
  LM_TRY(lm_require_not_recording(job->context, "ranks cannot communicate"));
  LM_TRY(lm_job_join(job));
  if (!job->transport || job->claimed) return LM_OK;
  LM_TRY(lm_job_check(job, job->transport->claim(&job->context->interrupted)));
  job->claimed = true;
  return LM_OK;
}

void lm_job_close(lm_job *job) {
  if (job->link) (void)job->card->backend->synchronize(job->card);
  if (job->claimed) job->transport->release();
  *job = (lm_job){0};
}

lm_status lm_job_check(lm_job *job, const char *cause) {
  if (!cause) return LM_OK;
  job->all_know = true;
  bool interrupted = strcmp(cause, "interrupted") == 0 && lm_context_take_interrupt(job->context);
  return lm_fail(job->context, interrupted ? LM_ERROR_INTERRUPTED : LM_ERROR_DEVICE, "%s", cause);
}

lm_status lm_job_agree(lm_job *job, const char *text) {
  if (!job->transport) return LM_OK;
  job->collectives++;
  return lm_job_check(job, job->transport->agree(&(lm_pledge){text}));
}

void lm_job_dissent(lm_job *job, const char *message) {
  if (!job->all_know && lm_job_enter(job) == LM_OK && job->transport)
    job->transport->agree(&(lm_pledge){message, .failed = true});
  job->all_know = false;
}

typedef struct candidate {
  int64_t uuid[2], ready;
} candidate;

static int compare_cards(const void *a, const void *b) { return memcmp(a, b, sizeof(int64_t[2])); }

/* NCCL refuses two ranks on one card. */
static bool all_have_their_own(candidate cards[], int count) {
  qsort(cards, (size_t)count, sizeof *cards, compare_cards);
  for (int i = 0; i < count; i++)
    if (!cards[i].ready || (i > 0 && compare_cards(&cards[i - 1], &cards[i]) == 0)) return false;
  return true;
}

/* Whether `ready` holds on all ranks. They get each other's candidates by adding zeros to them. */
static lm_status compare(lm_job *job, const char *text, candidate own, bool *suitable) {
  LM_AUTO_FREE candidate *cards = calloc((size_t)job->size, sizeof *cards);
  if (!cards) return lm_no_host_memory(job->context);
  cards[job->rank] = own;
  LM_TRY(lm_job_agree(job, text));
  lm_terms terms = {cards, job->size * (int64_t)(sizeof own / sizeof(int64_t)), LM_I64, LM_SUM};
  LM_TRY(lm_job_check(job, job->transport->allreduce(NULL, terms)));
  *suitable = all_have_their_own(cards, job->size);
  return LM_OK;
}

/* NCCL is large, so it is loaded only once the cards are known to suit it. */
static lm_status connect_cards(lm_job *job, const char *text, lm_device *card) {
  const char *wish = getenv("LUMAT_NCCL");
  candidate own = {.ready = !wish || strcmp(wish, "off") != 0};
  bool suitable = false;
  LM_TRY(card->backend->identify(card, own.uuid));
  LM_TRY(compare(job, text, own, &suitable));
  own.ready = suitable && job->transport->has_nccl();
  if (suitable) LM_TRY(compare(job, text, own, &suitable));
  job->card = card;
  if (!suitable) return LM_OK;
  LM_TRY(card->backend->enter(card));
  const char *cause = job->transport->open_link(card->index, card->stream, &job->link);
  card->backend->leave(card);
  return lm_job_check(job, cause);
}

lm_status lm_job_link(lm_job *job, const char *text, lm_device *device, lm_link **link) {
  if (!device->is_host && !job->card) LM_TRY(connect_cards(job, text, device));
  *link = device == job->card ? job->link : NULL;
  return LM_OK;
}
