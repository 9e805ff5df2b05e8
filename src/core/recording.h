/* A recording: prepared commands of one device, kept in order with all the memory that they use.
 *
 * While one is open it is the context's `recording`, and lm_submit appends to it. Recordings nest:
 * the body of a loop is one, and so is what lm.record makes inside another.
 */
#pragma once

#include "core/command.h"

typedef struct lm_temporaries lm_temporaries;

struct lm_recording {
  lm_context *context;
  lm_device *device; /* NULL until it has a command */
  lm_command **commands;
  int64_t count, capacity;
  lm_array workspace; /* one for all the commands, once it is finished */
  lm_array condition; /* of a loop's body: the 0-d bool that is read after each round */
  uint64_t draws;     /* how far a run may advance the random stream */
  bool reports;       /* a command may report a fault */
  lm_shape reporter_shape;
  uint64_t reporter_ticket; /* with the shape, the device's latest when it was finished */
  void *graph;              /* the backend's own, once it has captured the commands */

  /* While it is open. */
  lm_recording *outer;
  lm_temporaries *temporaries;
  int64_t owner_bytes; /* of the heap that a collection goes through */
  bool preparing;      /* what a backend allocates now may have to last */
};

/* Opens one. It must be finished or freed before the one around it goes on. */
lm_status lm_recording_open(lm_context *context, lm_recording **recording);
/* Closes the innermost one. After a failure it can only be freed. */
lm_status lm_recording_finish(lm_recording *recording);
/* Takes an open one and NULL too. Work that it has queued still ends. */
void lm_recording_free(lm_recording *recording);

/* Runs a finished recording as one launch, or appends its commands to the open one. */
lm_status lm_recording_replay(lm_recording *recording);

/* Has the backend make what `replay` launches, unless it has already. */
lm_status lm_recording_capture(lm_recording *recording);

/* Adds a copy of a prepared command. */
lm_status lm_recording_append(lm_recording *recording, const lm_command *command);

/* An entry of `commands`: a copy that retains its operands. NULL if there is no memory. */
lm_command *lm_recorded_new(const lm_command *command);
void lm_recorded_free(lm_command *command);

/* Whether a command of this recording, or of a loop in it, uses the storage. */
bool lm_recording_uses(const lm_recording *recording, const lm_storage *storage);

/* --- The memory of arrays that are made while a recording is open (temporaries.c) --- */

/* As lm_storage_new. In a long recording it may hand out the storage of an array that the same
 * recording made earlier, and that nothing but its commands can reach any more. */
lm_status lm_temporary_new(lm_recording *recording, lm_device *device, int64_t bytes,
                           lm_storage **storage);
/* Counts the references of a command that was appended. */
void lm_temporaries_note(lm_temporaries *temporaries, const lm_command *command);
void lm_temporaries_free(lm_temporaries *temporaries);
