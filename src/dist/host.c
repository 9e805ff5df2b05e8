/* Transfers of host memory, by MPI. */
#include "dist/dist.h"

#include <stdlib.h>

/* MPI counts in an int. An allreduce also takes scratch memory for a rank's part of its piece. */
enum { PIECE_BYTES = 1 << 26, PART_BYTES = 1 << 22, AGREED_TAG = 0 };

static lm_terms combining; /* MPI gives an operation no argument of ours */

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is MPI's. */
static void combine(void *others, void *totals, int *count, MPI_Datatype *type) {
  (void)type;
  dist_combine((lm_terms){totals, *count, combining.dtype, combining.how}, others);
}

const char *dist_host_allreduce(lm_terms terms) {
  int size = dist_term_bytes(terms.dtype), result = MPI_SUCCESS;
  MPI_Datatype element;
  MPI_Op operation;
  MPI_Type_contiguous(size, MPI_BYTE, &element);
  MPI_Type_commit(&element);
  MPI_Op_create(combine, true, &operation);
  combining = terms;
  int64_t piece = lm_min(PIECE_BYTES, (int64_t)PART_BYTES * dist.size) / size;
  for (int64_t at = 0; at < terms.count && result == MPI_SUCCESS; at += piece)
    result = MPI_Allreduce(MPI_IN_PLACE, (char *)terms.data + at * size,
                           (int)lm_min(piece, terms.count - at), element, operation, dist.ranks);
  MPI_Op_free(&operation);
  MPI_Type_free(&element);
  return dist_check(result);
}

const char *dist_host_broadcast(void *data, int64_t bytes, int root) {
  for (int64_t at = 0; at < bytes; at += PIECE_BYTES)
    DIST_TRY(dist_check(MPI_Bcast((char *)data + at, (int)lm_min(PIECE_BYTES, bytes - at), MPI_BYTE,
                                  root, dist.ranks)));
  return NULL;
}

/* Messages that are under way. MPI may touch their memory for as long as any is unfinished. */
typedef struct traffic {
  struct traffic *older; /* among the abandoned */
  int count, incoming;   /* of requests; the incoming ones are first */
  MPI_Request requests[];
} traffic;

static traffic *abandoned;

/* With `spare_bytes` after the requests. */
static traffic *new_traffic(const lm_message messages[], int count, int64_t spare_bytes,
                            char **spare) {
  int64_t pieces = 0;
  for (int i = 0; i < count; i++) pieces += lm_ceil_div(messages[i].bytes, PIECE_BYTES);
  traffic *self = malloc(sizeof *self + (size_t)pieces * sizeof(MPI_Request) + (size_t)spare_bytes);
  if (!self) {
    dist.broken = true;
    return NULL;
  }
  *self = (traffic){0};
  *spare = (char *)(self->requests + pieces);
  return self;
}

static const char *post(traffic *self, lm_message message, int tag) {
  for (int64_t at = 0; at < message.bytes; at += PIECE_BYTES) {
    int bytes = (int)lm_min(PIECE_BYTES, message.bytes - at), peer = message.peer;
    char *data = message.data + at;
    MPI_Request *request = &self->requests[self->count++];
    self->incoming += !message.outgoing;
    DIST_TRY(dist_check(message.outgoing
                            ? MPI_Isend(data, bytes, MPI_BYTE, peer, tag, dist.ranks, request)
                            : MPI_Irecv(data, bytes, MPI_BYTE, peer, tag, dist.ranks, request)));
  }
  return NULL;
}

/* If there is `room`, the messages go from and to there, one after another. */
static const char *post_all(traffic *self, const lm_message messages[], int count, int tag,
                            char *room) {
  for (int outgoing = 0; outgoing <= 1; outgoing++) {
    int64_t at = 0;
    for (int i = 0; i < count; at += messages[i++].bytes) {
      lm_message message = messages[i];
      if (message.outgoing != outgoing) continue;
      if (room && outgoing) memcpy(room + at, message.data, (size_t)message.bytes);
      if (room) message.data = room + at;
      DIST_TRY(post(self, message, tag));
    }
  }
  return NULL;
}

const char *dist_host_exchange(const lm_message messages[], int count) {
  char *unused = NULL;
  traffic *self = new_traffic(messages, count, 0, &unused);
  if (!self) return "out of host memory";
  const char *cause = post_all(self, messages, count, AGREED_TAG, NULL);
  if (!cause) cause = dist_check(MPI_Waitall(self->count, self->requests, MPI_STATUSES_IGNORE));
  free(self);
  return cause;
}

/* A send cannot be taken back, so its memory stays. */
static void abandon(traffic *self) {
  self->older = abandoned;
  abandoned = self;
  for (int i = 0; i < self->count && !dist.broken; i++) {
    if (self->requests[i] == MPI_REQUEST_NULL) continue;
    if (i < self->incoming) MPI_Cancel(&self->requests[i]);
    MPI_Request_free(&self->requests[i]);
  }
}

static const char *await_trade(traffic *self, bool *done) {
  for (bool disputed = false; !*done && !disputed;) {
    DIST_TRY(dist_is_disputed(&disputed));
    DIST_TRY(dist_test(self->requests, self->count, done));
  }
  return NULL;
}

/* The messages are copies, since they outlive the call if a neighbour never comes. */
const char *dist_trade(const char *text, const lm_message messages[], int count, bool patient) {
  int tag = 0;
  int64_t bytes = 0;
  char *room = NULL;
  bool done = false;
  DIST_TRY(dist_pledge(&(lm_pledge){text}, &tag));
  for (int i = 0; i < count; i++) bytes += messages[i].bytes;
  traffic *self = new_traffic(messages, count, bytes, &room);
  if (!self) return "out of host memory";
  const char *cause = post_all(self, messages, count, tag, room);
  if (!cause) cause = await_trade(self, &done);
  if (cause || !done) {
    abandon(self);
    return cause ? cause : dist_hear_verdict();
  }
  for (int i = 0; i < count; room += messages[i++].bytes)
    if (!messages[i].outgoing) memcpy(messages[i].data, room, (size_t)messages[i].bytes);
  free(self);
  return patient ? dist_hear_verdict() : NULL;
}
