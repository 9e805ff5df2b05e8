/* A recording on a card is a CUDA graph, captured from the `run` of its commands. */
#pragma once

#include "cuda/device.h"
#include "cuda/kernels/loop_test.h"

/* The backend's `capture`, `discard` and `replay`. */
lm_status lm_graph_capture(lm_recording *recording);
void lm_graph_discard(lm_recording *recording);
lm_status lm_graph_launch(const lm_recording *recording);

/* Destroys the graphs that were discarded. It may wait, so it follows a wait where it can. */
void lm_graph_sweep(lm_cuda *cuda);

/* For `run`. NULL unless the command is the last of a loop's body. Otherwise its last kernel must
 * end the round with this test, which saves the loop a kernel of its own. */
const lm_loop_test *lm_graph_take_test(lm_cuda *cuda);
