/* Only the card's own stream captures, so the libraries' handles need no change. At a loop it
 * stops, captures the body into a WHILE node, and then goes on after that node. */
#include "cuda/graph.h"

#include "core/recording.h"
#include "cuda/kernel.h"

#include <stdlib.h>

struct lm_capture {
  CUgraph graph;            /* that the stream captures into; NULL while it does not */
  const lm_loop_test *test; /* on offer to the running command */
  bool is_broken; /* the driver gave a capture up, after which its graph cannot be trusted */
  bool is_named;  /* the message names the call that failed */
};

typedef struct plan {
  const lm_kernel *control;
} plan;

/* --- Capturing commands --- */

static lm_status begin(lm_cuda *cuda, CUgraph graph, const CUgraphNode *after) {
  LM_TRY(LM_CU(cuda, cuStreamBeginCaptureToGraph, cuda->base.stream, graph, after, NULL,
               after ? 1 : 0, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  cuda->capture->graph = graph;
  return LM_OK;
}

/* Always leaves the stream usable. An earlier failure keeps its message. */
static lm_status end(lm_cuda *cuda, lm_status status) {
  lm_capture *capture = cuda->capture;
  if (!capture->graph) return status;
  CUgraph ended = NULL;
  CUresult result = cuda->driver.cuStreamEndCapture(cuda->base.stream, &ended);
  capture->graph = NULL;
  capture->is_broken |= result != CUDA_SUCCESS;
  return status != LM_OK ? status : lm_cuda_check(cuda, result, "cuStreamEndCapture");
}

/* The context's message is the cause. */
static lm_status refuse(lm_cuda *cuda, const char *call, lm_status status) {
  lm_context *context = cuda->base.context;
  if (status == LM_OK || status == LM_ERROR_MEMORY || cuda->capture->is_named) return status;
  cuda->capture->is_named = true;
  return lm_fail(context, status, "%s cannot run inside a recording on %s: %s", call,
                 cuda->base.name, context->message);
}

/* A library may break the capture and still report success. */
static lm_status capture_command(lm_cuda *cuda, const lm_command *command) {
  lm_status status = lm_cuda_backend.executors[command->kind]->run(command);
  CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
  if (status == LM_OK)
    status = LM_CU(cuda, cuStreamGetCaptureInfo_v3, cuda->base.stream, &state, NULL, NULL, NULL,
                   NULL, NULL);
  if (status == LM_OK && state != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    status = lm_fail(cuda->base.context, LM_ERROR_DEVICE, "its library waits for the device");
  return refuse(cuda, command->call, status);
}

/* `test` is offered to the last command, and stays on offer if that does not take it. */
static lm_status capture_commands(lm_cuda *cuda, const lm_recording *recording,
                                  const lm_loop_test *test) {
  cuda->capture->test = test;
  for (int64_t i = 0; i < recording->count; i++) {
    cuda->capture->test = i == recording->count - 1 ? test : NULL;
    LM_TRY(capture_command(cuda, recording->commands[i]));
  }
  return LM_OK;
}

const lm_loop_test *lm_graph_take_test(lm_cuda *cuda) {
  const lm_loop_test *test = cuda->capture ? cuda->capture->test : NULL;
  if (test) cuda->capture->test = NULL;
  return test;
}

/* --- What a WHILE node cannot hold, which the driver would only call an invalid argument --- */

static lm_status check_nodes(lm_cuda *cuda, CUgraph graph) {
  size_t count = 0;
  LM_TRY(LM_CU(cuda, cuGraphGetNodes, graph, NULL, &count));
  if (count == 0) return LM_OK;
  LM_AUTO_FREE CUgraphNode *nodes = malloc(count * sizeof(CUgraphNode));
  if (!nodes) return lm_no_host_memory(cuda->base.context);
  LM_TRY(LM_CU(cuda, cuGraphGetNodes, graph, nodes, &count));
  for (size_t i = 0; i < count; i++) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_KERNEL;
    (void)cuda->driver.cuGraphNodeGetType(nodes[i], &type); /* it may fail for a WHILE node */
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE ||
        type == CU_GRAPH_NODE_TYPE_HOST || type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ||
        type == CU_GRAPH_NODE_TYPE_EVENT_RECORD)
      return lm_fail(cuda->base.context, LM_ERROR_DEVICE,
                     "its library allocates memory or needs the host, which a loop cannot");
  }
  return LM_OK;
}

static lm_status check_alone(lm_cuda *cuda, const lm_command *command) {
  CUgraph graph = NULL;
  LM_TRY(LM_CU(cuda, cuGraphCreate, &graph, 0));
  lm_status status = begin(cuda, graph, NULL);
  if (status == LM_OK) status = end(cuda, capture_command(cuda, command));
  if (status == LM_OK) status = refuse(cuda, command->call, check_nodes(cuda, graph));
  if (!cuda->capture->is_broken) cuda->driver.cuGraphDestroy(graph);
  return status;
}

static lm_status check_body(lm_cuda *cuda, const lm_recording *body, CUgraph graph) {
  lm_status status = check_nodes(cuda, graph);
  for (int64_t i = 0; status != LM_OK && i < body->count; i++)
    if (body->commands[i]->kind != LM_COMMAND_LOOP) LM_TRY(check_alone(cuda, body->commands[i]));
  return status;
}

/* --- Loops and seals --- */

static void write_source(lm_text *source, const void *key) {
  (void)key;
  lm_text_add(source, "#include \"cuda/kernels/loop_control.cu\"\n");
}

static lm_status prepare(lm_command *command) {
  static const lm_kernel_family family = {"loop_control", write_source};
  return lm_kernel_find(lm_cuda_of(command), &family, "", 1, &LM_PLAN(plan, command)->control);
}

static lm_status control(const lm_command *command, lm_control_step step,
                         const lm_loop_test *test) {
  return lm_kernel_launch(lm_cuda_of(command), LM_PLAN(const plan, command)->control,
                          (lm_launch){1, 1}, &(lm_control){*test, step});
}

/* Ends the capture, and adds the node after the kernel that was captured last. */
static lm_status add_while(lm_cuda *cuda, uint64_t handle, CUgraphNode *node, CUgraph *body) {
  CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = cuda->capture->graph;
  const CUgraphNode *latest = NULL;
  size_t count = 0;
  LM_TRY(LM_CU(cuda, cuStreamGetCaptureInfo_v3, cuda->base.stream, &state, NULL, NULL, &latest,
               NULL, &count));
  CUgraphNode start = latest[0];
  LM_TRY(end(cuda, LM_OK));
  CUgraphNodeParams loop = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
  loop.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){
      .handle = handle, .type = CU_GRAPH_COND_TYPE_WHILE, .size = 1, .ctx = cuda->primary};
  LM_TRY(LM_CU(cuda, cuGraphAddNode_v2, node, graph, &start, NULL, 1, &loop));
  *body = loop.conditional.phGraph_out[0];
  return LM_OK;
}

static lm_status run_seal(const lm_command *command) {
  return control(command, LM_SEAL_FAULT, &(lm_loop_test){.on.fault = command->device->fault});
}

/* A body gets two kernels at least. With one, driver 580 fails every few seconds while other
 * processes share the card, in a plain CUDA program too. A seal is harmless at any time. */
static lm_status capture_body(const lm_loop_command *loop, const lm_loop_test *test,
                              CUgraph graph) {
  lm_cuda *cuda = lm_cuda_of(&loop->base);
  LM_TRY(begin(cuda, graph, NULL));
  lm_status status = loop->body->count < 2 ? run_seal(&loop->base) : LM_OK;
  if (status == LM_OK) status = capture_commands(cuda, loop->body, test);
  if (lm_graph_take_test(cuda) && status == LM_OK)
    status = control(&loop->base, LM_END_ROUND, test);
  LM_TRY(end(cuda, status));
  return check_body(cuda, loop->body, graph);
}

static lm_status run_loop(const lm_command *base) {
  const lm_loop_command *loop = (const lm_loop_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  lm_capture *capture = cuda->capture;
  const lm_loop_test *outer_test = capture->test;
  CUgraph graph = capture->graph, body = NULL;
  CUgraphConditionalHandle handle = 0;
  CUgraphNode node = NULL;
  LM_TRY(LM_CU(cuda, cuGraphConditionalHandleCreate, &handle, graph, cuda->primary, 0, 0));
  lm_loop_test test = {loop->on, handle, cuda->base.stop, cuda->looked};
  LM_TRY(control(base, LM_START_LOOP, &test));
  LM_TRY(add_while(cuda, handle, &node, &body));
  LM_TRY(capture_body(loop, &test, body));
  capture->test = outer_test;
  return begin(cuda, graph, &node);
}

const lm_executor lm_cuda_loop = {prepare, run_loop};
const lm_executor lm_cuda_seal = {prepare, run_seal};

/* --- Whole recordings --- */

static lm_status instantiate(lm_cuda *cuda, lm_recording *recording, CUgraph graph) {
  CUgraphExec executable = NULL;
  LM_TRY(begin(cuda, graph, NULL));
  LM_TRY(end(cuda, capture_commands(cuda, recording, NULL)));
  LM_TRY(LM_CU(cuda, cuGraphInstantiateWithFlags, &executable, graph, 0));
  recording->graph = executable;
  return LM_OK;
}

/* The pool's lock keeps other threads from freeing memory on the stream while it captures. */
static lm_status build(lm_cuda *cuda, lm_recording *recording) {
  CUgraph graph = NULL;
  lm_capture capture = {0};
  LM_TRY(LM_CU(cuda, cuGraphCreate, &graph, 0));
  pthread_mutex_lock(&cuda->base.pool.lock);
  cuda->capture = &capture;
  lm_status status = refuse(cuda, "this work", instantiate(cuda, recording, graph));
  cuda->capture = NULL;
  pthread_mutex_unlock(&cuda->base.pool.lock);
  if (!capture.is_broken) cuda->driver.cuGraphDestroy(graph);
  return status;
}

lm_status lm_graph_capture(lm_recording *recording) {
  LM_TRY(lm_cuda_backend.enter(recording->device));
  lm_status status = build((lm_cuda *)recording->device, recording);
  lm_cuda_backend.leave(recording->device);
  return status;
}

lm_status lm_graph_launch(const lm_recording *recording) {
  lm_cuda *cuda = (lm_cuda *)recording->device;
  LM_TRY(lm_cuda_backend.enter(&cuda->base));
  lm_status status = LM_CU(cuda, cuGraphLaunch, recording->graph, cuda->base.stream);
  lm_cuda_backend.leave(&cuda->base);
  return status;
}

/* Destroying a graph with a loop waits for the card, so that is left to the next wait. This may run
 * in a finalizer, so it leaves the context's message alone. */
void lm_graph_discard(lm_recording *recording) {
  lm_cuda *cuda = (lm_cuda *)recording->device;
  if (cuda->spent_count == LM_CUDA_SPENT_GRAPHS) lm_graph_sweep(cuda);
  if (cuda->spent_count < LM_CUDA_SPENT_GRAPHS) cuda->spent[cuda->spent_count++] = recording->graph;
}

void lm_graph_sweep(lm_cuda *cuda) {
  if (cuda->spent_count == 0 || cuda->driver.cuCtxPushCurrent(cuda->primary) != CUDA_SUCCESS)
    return;
  while (cuda->spent_count > 0) cuda->driver.cuGraphExecDestroy(cuda->spent[--cuda->spent_count]);
  lm_cuda_backend.leave(&cuda->base);
}
