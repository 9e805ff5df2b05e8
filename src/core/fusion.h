/* Makes the commands of a recording fewer. */
#pragma once

#include "core/recording.h"

/* Replaces each run of maps and reductions that can share one pass by a fused command. It may have
 * the context's owner collect. After a failure the recording can only be freed. */
lm_status lm_recording_fuse(lm_recording *recording);
