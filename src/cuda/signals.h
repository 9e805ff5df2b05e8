/* During its first compilation, NVRTC takes over Ctrl-C, on which it ends the process, and SIGTERM
 * and SIGXFSZ. It puts the host's handlers back without their flags. */
#pragma once

#include <signal.h>

/* Between these calls this thread holds those signals back, and a thread that it starts does so for
 * good. The second puts the handlers back whole. */
void lm_shield_signals(sigset_t *mask);
void lm_restore_signals(const sigset_t *mask);
