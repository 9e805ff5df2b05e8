/* A file that is written under another name, and takes its place only once it is whole. */
#pragma once

#include "io/formats.h"

#include <limits.h>

typedef struct lm_draft {
  lm_file file;
  char target[PATH_MAX], name[PATH_MAX + 32];
} lm_draft;

/* Opens `file.stream`, if the disk has room for `bytes`. Close the draft even if this fails. */
lm_status lm_draft_open(lm_draft *draft, double bytes);

/* Whether drafts of the two paths would end in the same file, which need not exist yet. */
bool lm_drafts_collide(const char *path, const char *other);

/* Puts the draft in place if `status` is LM_OK, and else removes it. Returns the outcome. */
lm_status lm_draft_close(lm_draft *draft, lm_status status);
