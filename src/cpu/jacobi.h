/* Spectral commands on small members, several at once, by the method of the card's kernel. */
#pragma once

#include "core/commands/spectral.h"

enum { LM_JACOBI_LANES = 4 };

bool lm_cpu_jacobi_suits(const lm_spectral_operands *on);

/* Takes up to LM_JACOBI_LANES members from `first` on, and says whose results it has written. It
 * leaves the rare ones: those that are not finite, are far from 1 in size, or lack columns of U. */
void lm_cpu_jacobi(const lm_spectral_command *command, int64_t first, int count,
                   bool done[LM_JACOBI_LANES]);
