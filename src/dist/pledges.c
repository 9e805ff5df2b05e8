/* Every collective starts with the same allreduce of one ballot, whatever its kind and size. So the
 * ranks always meet, even if they disagree, and then all of them learn of it. */
#include "dist/dist.h"

#include <stdio.h>

enum { TAGS = 32767 }; /* as many as every MPI has */

typedef struct ballot {
  uint64_t digest; /* of the text; DISPUTED once two have differed, or from a rank that failed */
  int32_t count;
  int16_t dtype, how;
  double terms[LM_PLEDGE_TERM_BYTES / sizeof(double)];
} ballot;

#define DISPUTED 0

static MPI_Datatype ballot_type;
static MPI_Op tally;

/* This rank's latest pledge. */
static struct {
  bool open; /* its verdict has not been heard */
  bool failed;
  char text[LM_PLEDGE_TEXT];
  ballot cast, verdict;
  MPI_Request request;
} latest;

/* FNV-1a. */
static uint64_t digest_of(const char *text) {
  uint64_t digest = 0xcbf29ce484222325;
  for (; *text; text++) digest = (digest ^ (uint8_t)*text) * 0x100000001b3;
  return digest == DISPUTED ? 1 : digest;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is MPI's. */
static void tally_ballots(void *others, void *totals, int *count, MPI_Datatype *type) {
  (void)type;
  for (int i = 0; i < *count; i++) {
    const ballot *other = (ballot *)others + i;
    ballot *total = (ballot *)totals + i;
    if (total->digest != other->digest) total->digest = DISPUTED;
    if (total->digest == DISPUTED) continue;
    dist_combine((lm_terms){total->terms, total->count, total->dtype, total->how}, other->terms);
  }
}

const char *dist_open_pledges(void) {
  DIST_TRY(dist_check(MPI_Type_contiguous(sizeof(ballot), MPI_BYTE, &ballot_type)));
  DIST_TRY(dist_check(MPI_Type_commit(&ballot_type)));
  return dist_check(MPI_Op_create(tally_ballots, true, &tally));
}

/* The lowest rank for which the condition holds, or the size. */
static const char *find_first(bool condition, int *rank) {
  *rank = condition ? dist.rank : dist.size;
  return dist_check(MPI_Allreduce(MPI_IN_PLACE, rank, 1, MPI_INT, MPI_MIN, dist.ranks));
}

static const char *fetch_text(int rank, char text[LM_PLEDGE_TEXT]) {
  memcpy(text, latest.text, LM_PLEDGE_TEXT);
  return dist_host_broadcast(text, LM_PLEDGE_TEXT, rank);
}

/* All ranks come here after a dispute. They leave behind the communicator, and with it whatever
 * messages of a trade nobody has taken. */
static const char *explain_dispute(void) {
  char first[LM_PLEDGE_TEXT], other[LM_PLEDGE_TEXT];
  int failed = 0, differing = 0;
  DIST_TRY(dist_check(MPI_Comm_dup(dist.ranks, &dist.ranks)));
  DIST_TRY(find_first(latest.failed, &failed));
  DIST_TRY(fetch_text(failed < dist.size ? failed : 0, first));
  if (failed < dist.size)
    return latest.failed ? NULL : dist_fail("rank %d failed: %s", failed, first);
  DIST_TRY(find_first(strcmp(first, latest.text) != 0, &differing));
  if (differing == dist.size) return dist_fail("the ranks differ in more than: %s", first);
  DIST_TRY(fetch_text(differing, other));
  return dist_fail("the ranks differ: rank 0 is at %s, but rank %d is at %s", first, differing,
                   other);
}

const char *dist_hear_verdict(void) {
  if (!latest.open) return NULL;
  DIST_TRY(dist_wait(&latest.request, 1));
  latest.open = false;
  return latest.verdict.digest == DISPUTED ? explain_dispute() : NULL;
}

const char *dist_is_disputed(bool *disputed) {
  bool done = false;
  DIST_TRY(dist_test(&latest.request, 1, &done));
  *disputed = done && latest.verdict.digest == DISPUTED;
  return NULL;
}

static size_t bytes_of(lm_terms terms) {
  return (size_t)(terms.count * dist_term_bytes(terms.dtype));
}

const char *dist_pledge(const lm_pledge *pledge, int *tag) {
  if (dist.broken) return "the job cannot go on, since MPI has failed, ended or been interrupted";
  DIST_TRY(dist_hear_verdict());
  lm_terms terms = pledge->terms;
  uint64_t digest = pledge->failed ? DISPUTED : digest_of(pledge->text);
  latest.open = true;
  latest.failed = pledge->failed;
  snprintf(latest.text, sizeof latest.text, "%s", pledge->text);
  latest.cast = (ballot){digest, (int32_t)terms.count, (int16_t)terms.dtype, (int16_t)terms.how};
  if (terms.count > 0) memcpy(latest.cast.terms, terms.data, bytes_of(terms));
  *tag = 1 + (int)(digest % TAGS);
  return dist_check(MPI_Iallreduce(&latest.cast, &latest.verdict, 1, ballot_type, tally, dist.ranks,
                                   &latest.request));
}

const char *dist_agree(const lm_pledge *pledge) {
  int tag = 0;
  DIST_TRY(dist_pledge(pledge, &tag));
  if (pledge->failed) return NULL;
  DIST_TRY(dist_hear_verdict());
  if (pledge->terms.count > 0)
    memcpy(pledge->terms.data, latest.verdict.terms, bytes_of(pledge->terms));
  return NULL;
}

void dist_take_leave(void) {
  while (!dist.broken && dist_agree(&(lm_pledge){"the end of its script"})) continue;
}
