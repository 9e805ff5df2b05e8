/* Makes the commands of a recording fewer. */
#pragma once

#include "core/recording.h"

/* Most of these are fused, and need no kernel of their own. lm_recording_fuse prepares the rest. */
LM_INLINE bool lm_is_prepared_late(const lm_command *command) {
  return command->kind == LM_COMMAND_MAP || command->kind == LM_COMMAND_REDUCE;
}

/* Replaces each run of maps and reductions that can share one pass by a fused command. It may have
 * the context's owner collect. After a failure the recording can only be freed. */
lm_status lm_recording_fuse(lm_recording *recording);
