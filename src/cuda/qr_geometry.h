/* Which method takes a QR command on a card, and how kernels/qr.cu is cut for it. These are pure
 * functions of the problem and the card. */
#pragma once

#include "core/commands/qr.h"
#include "cuda/device.h"
#include "cuda/mesh_geometry.h"

typedef struct lm_qr_problem {
  lm_dtype dtype;
  lm_qr_job job;
  int64_t count, m, n, columns;
  bool shares_a; /* all members solve with one matrix */
} lm_qr_problem;

/* The key of a kernel. */
typedef struct lm_qr_variant {
  int dtype, job, n;
  int rows, exact; /* m, or else the most rows of a class */
  int chunk;       /* columns solved at once */
  int one_chunk;   /* that is all of them */
  lm_mesh mesh;
} lm_qr_variant;

/* One team's shared memory, in bytes. All the stages but b are at its start. */
typedef struct lm_qr_memory {
  lm_stage a, q, r, b, x;
  int b_at, buffers_at, team_bytes;
} lm_qr_memory;

/* False if the problem does not suit kernels/qr.cu on any card. The fields of `trial` that are
 * positive replace what it would choose. */
bool lm_qr_choose_variant(const lm_qr_problem *problem, lm_mesh trial, lm_qr_variant *variant);

lm_qr_memory lm_qr_lay_out(const lm_qr_variant *variant);

/* The key of kernels/qr_wave.cu. */
typedef struct lm_qr_wave {
  lm_dtype dtype;
  int slots, own, warps, resident_blocks;
} lm_qr_wave;

/* False if the columns are too long for that kernel, or another method is faster. */
bool lm_qr_choose_wave(const lm_qr_problem *problem, lm_qr_wave *wave);

int lm_qr_wave_bytes(const lm_qr_wave *wave); /* of shared memory */

/* Whether a member has rows enough to keep a card busy with one column, and is narrow or beyond
 * cuSOLVER. */
bool lm_qr_is_tall(const lm_qr_problem *problem);

/* Whether a member is beyond cuSOLVER, and would take our own kernels minutes. */
bool lm_qr_is_too_large(const lm_qr_problem *problem);

/* Of the rest: whether cuSOLVER, a member at a time, beats a block for each member. */
bool lm_qr_prefers_vendor(const lm_card *card, const lm_qr_problem *problem);
