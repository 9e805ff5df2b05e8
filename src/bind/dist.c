/* The steps of lm.dist, which lua/lumat/dist.lua takes. A step of a collective gets the public
 * function's name first, and what the ranks must agree on second. */
#include "bind/bind.h"
#include "io/shares.h"
#include "ops/collective.h"

#define JOB_KEY "lumat.job"

static int close_job(lua_State *L) {
  lm_job *job = lua_touserdata(L, 1);
  lm_context *context = job->context;
  lm_job_close(job);
  lm_context_release(context);
  return 0;
}

static lm_job *job_of(const lm_call *call) {
  lua_State *L = call->L;
  lua_getfield(L, LUA_REGISTRYINDEX, JOB_KEY);
  lm_job *job = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (job && !job->context) lm_raise(call, "lumat has been closed");
  if (job) return job;
  job = lua_newuserdata(L, sizeof *job);
  *job = (lm_job){call->context};
  lua_newtable(L);
  lm_set_finalizer(L, close_job);
  lua_setmetatable(L, -2);
  lm_context_retain(call->context);
  lua_setfield(L, LUA_REGISTRYINDEX, JOB_KEY);
  return job;
}

static lm_job *joined(const lm_call *call) {
  lm_job *job = job_of(call);
  lm_check(call, lm_job_join(job));
  return job;
}

static int rank(const lm_call *call) {
  lm_check_count(call, 0);
  lua_pushinteger(call->L, joined(call)->rank);
  return 1;
}

static int size(const lm_call *call) {
  lm_check_count(call, 0);
  lua_pushinteger(call->L, joined(call)->size);
  return 1;
}

static int check_rank(const lm_call *call, int index, const char *name) {
  int64_t number = lm_check_integer(call, index, name);
  int count = joined(call)->size;
  if (number < 0 || number >= count)
    lm_raise_expected(call, index, name, lua_pushfstring(call->L, "from 0 to %d", count - 1));
  return (int)number;
}

static int share(const lm_call *call) {
  int64_t total = lm_check_integer(call, 1, "n");
  if (total < 0) lm_raise_expected(call, 1, "n", "0 or more");
  lm_check_count(call, 2);
  const lm_job *job = joined(call);
  int owner = lua_isnoneornil(call->L, 2) ? job->rank : check_rank(call, 2, "rank");
  lm_share places = lm_share_of(total, owner, job->size);
  lua_pushnumber(call->L, (double)(places.first + 1));
  lua_pushnumber(call->L, (double)(places.first + places.count));
  return 2;
}

static int stats(const lm_call *call) {
  lm_check_count(call, 0);
  const lm_job *job = job_of(call);
  lua_newtable(call->L);
  lm_set_number(call->L, "sent_bytes", (double)job->sent_bytes);
  lm_set_number(call->L, "messages", (double)job->messages);
  lm_set_number(call->L, "collectives", (double)job->collectives);
  lm_set_number(call->L, "nccl_calls", (double)job->nccl_calls);
  return 1;
}

static int is_alone(const lm_call *call) {
  lua_pushboolean(call->L, !joined(call)->transport);
  return 1;
}

static int dissent(const lm_call *call) {
  lm_job_dissent(job_of(call), luaL_optstring(call->L, 1, ""));
  return 0;
}

/* --- Steps --- */

typedef struct step {
  lm_call call; /* under the public name */
  lm_job *job;
  const char *what;
} step;

static step begin(const lm_call *call) {
  step self = {*call, job_of(call), lm_check_string(call, 2, "the pledge")};
  self.call.name = lm_check_string(call, 1, "the name");
  lm_check(&self.call, lm_job_enter(self.job));
  return self;
}

static int agree(const lm_call *call) {
  step self = begin(call);
  lm_check(&self.call, lm_job_agree(self.job, self.what));
  return 0;
}

/* (…, A, op) */
static int allreduce(const lm_call *call) {
  step self = begin(call);
  const lm_array *terms = lm_check_array(&self.call, 3, "A");
  lm_combination how = lm_check_choice(&self.call, 4, "op", "sum prod min max");
  const char *what = lua_pushfstring(call->L, "%s by %s of shape %s", self.what,
                                     lua_tostring(call->L, 4), lm_shape_text(&terms->shape).text);
  lm_check(&self.call, lm_allreduce(self.job, what, terms, how, lm_push_array(call)));
  return 1;
}

static const lm_array *check_target(const lm_call *call, int index) {
  const lm_array *target = lm_check_array(call, index, "the target");
  if (!lm_array_is_contiguous(target)) lm_raise(call, "the target must be contiguous");
  return target;
}

/* (…, A, root) */
static int bcast(const lm_call *call) {
  step self = begin(call);
  const lm_array *array = check_target(&self.call, 3);
  lm_check(&self.call, lm_bcast(self.job, self.what, array, check_rank(&self.call, 4, "root")));
  return 0;
}

static int64_t field(lua_State *L, int index) {
  lua_rawgeti(L, -1, index);
  int64_t number = (int64_t)lua_tonumber(L, -1);
  lua_pop(L, 1);
  return number;
}

/* Reads a list of {peer, first row from 0, count}. */
static void check_consignments(const step *self, int list, const lm_array *array, bool outgoing,
                               lm_consignment consignments[]) {
  lua_State *L = self->call.L;
  for (int i = 0; i < (int)lua_objlen(L, list); i++) {
    lua_rawgeti(L, list, i + 1);
    luaL_checktype(L, -1, LUA_TTABLE);
    lm_consignment rows = {(int)field(L, 1), outgoing, field(L, 2), field(L, 3)};
    if (array->shape.ndim == 0 || rows.first < 0 || rows.count < 0 ||
        rows.first + rows.count > array->shape.extents[0])
      lm_raise(&self->call, "a message lies outside its array");
    consignments[i] = rows;
    lua_pop(L, 1);
  }
}

/* (…, source, sends, target, receives) */
static int exchange(const lm_call *call) {
  step self = begin(call);
  lua_State *L = call->L;
  const lm_array *source = lm_check_array(&self.call, 3, "A");
  const lm_array *target = check_target(&self.call, 5);
  luaL_checktype(L, 4, LUA_TTABLE);
  luaL_checktype(L, 6, LUA_TTABLE);
  size_t sends = lua_objlen(L, 4), count = sends + lua_objlen(L, 6);
  lm_consignment *consignments = lua_newuserdata(L, count * sizeof *consignments);
  check_consignments(&self, 4, source, true, consignments);
  check_consignments(&self, 6, target, false, consignments + sends);
  lm_exchange_plan plan = {consignments, (int)count, .brief = call->tag};
  lm_check(&self.call, lm_exchange(self.job, self.what, source, target, plan));
  return 0;
}

/* (path, options) */
static int load(const lm_call *call) {
  const char *path = lm_check_string(call, 1, "path");
  lm_device *device = lm_option_device(call, lm_check_options(call, 2, "device"));
  lm_job *job = job_of(call);
  lm_check(call, lm_job_enter(job));
  lm_check(call, lm_load_share(job, path, device, lm_push_array(call)));
  return 1;
}

/* (name, path, A, first row from 0, total) */
static int save(const lm_call *call) {
  step self = begin(call);
  const lm_array *rows = lm_check_array(&self.call, 3, "A");
  lm_check(&self.call, lm_save_share(self.job, self.what, rows, lm_check_integer(call, 4, "first"),
                                     lm_check_integer(call, 5, "total")));
  return 0;
}

void lm_bind_dist(lua_State *L) {
  static const lm_binding bindings[] = {
      {"dist.rank", rank, LM_FUNCTION},
      {"dist.size", size, LM_FUNCTION},
      {"dist.share", share, LM_FUNCTION},
      {"dist.stats", stats, LM_FUNCTION},
      {"dist.is_alone", is_alone, LM_INTERNAL, 0, "dist"},
      {"dist.dissent", dissent, LM_INTERNAL},
      {"dist.agree", agree, LM_INTERNAL},
      {"dist.allreduce", allreduce, LM_INTERNAL},
      {"dist.bcast", bcast, LM_INTERNAL},
      {"dist.exchange", exchange, LM_INTERNAL, false},
      {"dist.trade", exchange, LM_INTERNAL, true},
      {"dist.load", load, LM_INTERNAL},
      {"dist.save", save, LM_INTERNAL},
  };
  lm_register(L, bindings, LM_COUNT(bindings));
}
