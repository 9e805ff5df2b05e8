/* Parts of a .npy file along its first axis, for batches that nobody holds whole. */
#pragma once

#include "io/npy_header.h"

/* Opens `file->path`, and leaves the stream at the first element. The file has at least one axis.
 * Close `file->stream` unless it is NULL, also after a failure. */
lm_status lm_npy_open_rows(lm_file *file, lm_npy_header *header);

/* Fills a contiguous host array of the header's type with the rows from `first`, counted from 0.
 * Like the next, it leaves the stream at the first element. */
lm_status lm_npy_read_rows(lm_file *file, const lm_npy_header *header, int64_t first,
                           const lm_array *rows);

/* Writes a contiguous host array as the rows from `first` of a row-major file. */
lm_status lm_npy_write_rows(lm_file *file, int64_t first, const lm_array *rows);
