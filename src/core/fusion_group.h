/* Neighbouring commands that are becoming one. */
#pragma once

#include "core/fusion_member.h"

/* What a variable stands for. */
typedef struct lm_origin {
  lm_touch touch;
  bool written;
  bool in_tail;  /* a scalar that depends on a reduction */
  bool replaced; /* a scalar whose element has a later value */
} lm_origin;

typedef struct lm_group {
  int steps, vectors, reductions;
  lm_origin origins[LM_FUSED_VARIABLES];
  int source_count; /* none without a product */
  lm_touch sources[LM_PRODUCT_SOURCES];
  lm_fused_command command;
} lm_group;

void lm_group_start(lm_group *group);

/* Adds a member that follows the others, unless it would not fit or change a result. */
bool lm_group_add(lm_group *group, const lm_member *member);

/* Whether a vector that it writes may share a byte with these elements. */
bool lm_group_body_writes(const lm_group *group, const lm_touch *touch);

/* Completes `command`. It stores the last value of each variable that is not `spared`. */
void lm_group_finish(lm_group *group, lm_device *device, const bool spared[]);
