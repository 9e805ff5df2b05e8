/* Transfers between cards, by NCCL, which is loaded when it is first asked for. */
#include "dist/dist.h"

#ifdef LUMAT_WITH_NCCL
#include "cuda/loader.h"

#include <dlfcn.h>
#include <nccl.h>

#define NCCL_FUNCTIONS(X)                                                                          \
  X(ncclGetErrorString)                                                                            \
  X(ncclGetUniqueId)                                                                               \
  X(ncclCommInitRank)                                                                              \
  X(ncclAllReduce)                                                                                 \
  X(ncclBroadcast)                                                                                 \
  X(ncclSend)                                                                                      \
  X(ncclRecv)                                                                                      \
  X(ncclGroupStart)                                                                                \
  X(ncclGroupEnd)

static struct { NCCL_FUNCTIONS(LM_SYMBOL_FIELD) } nccl;

struct lm_link {
  ncclComm_t ranks;
  int card;
  void *stream;
};

bool dist_has_nccl(void) {
  void *library = lm_open_library("libnccl.so.2");
  bool whole = library;
#define LOAD(function) whole = whole && (*(void **)&nccl.function = dlsym(library, #function));
  NCCL_FUNCTIONS(LOAD)
  return whole;
}

static const char *check(ncclResult_t result) {
  if (result == ncclSuccess) return NULL;
  dist.broken = true;
  return dist_fail("NCCL failed: %s; NCCL_DEBUG=WARN says more, and LUMAT_NCCL=off does without it",
                   nccl.ncclGetErrorString(result));
}

static const char *connect_ranks(ncclComm_t *ranks) {
  struct {
    ncclResult_t result;
    ncclUniqueId id;
  } invitation = {ncclSuccess};
  if (dist.rank == 0) invitation.result = nccl.ncclGetUniqueId(&invitation.id);
  DIST_TRY(dist_host_broadcast(&invitation, sizeof invitation, 0));
  DIST_TRY(check(invitation.result));
  return check(nccl.ncclCommInitRank(ranks, dist.size, invitation.id, dist.rank));
}

/* A communicator lasts until the process ends, and serves later contexts. Destroying it may wait
 * for other ranks, which would hold up a failing one, and aborting it may drop data under way. */
const char *dist_open_link(int card, void *stream, lm_link **link) {
  static lm_link kept;
  int32_t stale = !kept.ranks || kept.card != card;
  DIST_TRY(dist_host_allreduce((lm_terms){&stale, 1, LM_I32, LM_GREATEST}));
  if (stale) DIST_TRY(connect_ranks(&kept.ranks));
  kept.card = card, kept.stream = stream;
  *link = &kept;
  return NULL;
}

/* Complex numbers come only to be summed. */
const char *dist_allreduce(lm_link *link, lm_terms terms) {
  static const ncclDataType_t types[LM_DTYPES] = {
      [LM_I32] = ncclInt32,   [LM_U32] = ncclUint32,  [LM_I64] = ncclInt64,
      [LM_F32] = ncclFloat32, [LM_F64] = ncclFloat64, [LM_C64] = ncclFloat32,
      [LM_C128] = ncclFloat64};
  static const ncclRedOp_t operations[] = {
      [LM_SUM] = ncclSum, [LM_PRODUCT] = ncclProd, [LM_LEAST] = ncclMin, [LM_GREATEST] = ncclMax};
  if (!link) return dist_host_allreduce(terms);
  size_t count = (size_t)terms.count * (lm_dtype_is_complex(terms.dtype) ? 2 : 1);
  return check(nccl.ncclAllReduce(terms.data, terms.data, count, types[terms.dtype],
                                  operations[terms.how], link->ranks, link->stream));
}

const char *dist_broadcast(lm_link *link, void *data, int64_t bytes, int root) {
  if (!link) return dist_host_broadcast(data, bytes, root);
  return check(
      nccl.ncclBroadcast(data, data, (size_t)bytes, ncclUint8, root, link->ranks, link->stream));
}

static ncclResult_t post(const lm_link *link, lm_message message) {
  size_t bytes = (size_t)message.bytes;
  return message.outgoing ? nccl.ncclSend(message.data, bytes, ncclUint8, message.peer, link->ranks,
                                          link->stream)
                          : nccl.ncclRecv(message.data, bytes, ncclUint8, message.peer, link->ranks,
                                          link->stream);
}

const char *dist_exchange(lm_link *link, const lm_message messages[], int count) {
  if (!link) return dist_host_exchange(messages, count);
  DIST_TRY(check(nccl.ncclGroupStart()));
  ncclResult_t result = ncclSuccess;
  for (int i = 0; i < count && result == ncclSuccess; i++) result = post(link, messages[i]);
  ncclResult_t ended = nccl.ncclGroupEnd();
  return check(result == ncclSuccess ? ended : result);
}

#else /* With no NCCL, the library opens no link. */

bool dist_has_nccl(void) { return false; }

const char *dist_open_link(int card, void *stream, lm_link **link) {
  return (void)card, (void)stream, (void)link, "lumat was built without NCCL";
}

const char *dist_allreduce(lm_link *link, lm_terms terms) {
  return (void)link, dist_host_allreduce(terms);
}

const char *dist_broadcast(lm_link *link, void *data, int64_t bytes, int root) {
  return (void)link, dist_host_broadcast(data, bytes, root);
}

const char *dist_exchange(lm_link *link, const lm_message messages[], int count) {
  return (void)link, dist_host_exchange(messages, count);
}

#endif
