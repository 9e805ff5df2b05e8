/* What kernels/svd_block.cu is launched with. */
#pragma once

#include "core/portable.h"

enum { LM_SVD_BLOCK_PACK_BYTES = 16, LM_SVD_BLOCK_WIDEST = 32 };

/* How far a member's blocks have come. All are zero at first. */
typedef struct lm_svd_progress {
  int32_t drawn, done; /* tasks */
  int32_t quiet_from;  /* the step after the last one that had a rotation of any weight */
} lm_svd_progress;

/* A member is cut into 2 `pairs` panels of `width` columns, the last of which may be padding. */
typedef struct lm_svd_panels {
  int32_t columns, width, pairs;
  int32_t g_packs, packs; /* of G's part of a column, and of all: G's, V's, and a squared norm */
} lm_svd_panels;

typedef struct lm_svd_block_arguments {
  lm_svd_panels cut;
  bool completes; /* U must be orthonormal at any rank */
  /* As in lm_spectral_step_arguments, for square members. What is decomposed is a transpose(q),
   * where q is unitary and starts in vh. u may be a. With no u, only the values are wanted. */
  const int32_t *exponents;
  int32_t *codes; /* are left as they are for members that converge */
  const void *a;
  void *values, *u, *vh;
  /* Workspace, for each member in turn. */
  lm_svd_progress *progress;
  void *panels;
} lm_svd_block_arguments;
