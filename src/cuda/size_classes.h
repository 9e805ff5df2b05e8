/* What the kernels that take the members of a size class share on the host. */
#pragma once

#include "cuda/kernel.h"

/* The host does not know how many members a class has, and blocks that find none are not free. So a
 * launch for the whole batch is cut to a few times the blocks that the card holds. */
lm_launch lm_class_launch(const lm_card *card, lm_launch for_all);
