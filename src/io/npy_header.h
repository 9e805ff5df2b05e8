/* The header of a .npy file: a magic string, a version, and a Python dictionary. */
#pragma once

#include "io/formats.h"

typedef struct lm_npy_header {
  char kind; /* NumPy's letter: b, i, u, f or c */
  int size;  /* of an element in the file */
  bool swapped, fortran_order;
  lm_dtype dtype; /* the narrowest of our types for those elements */
  lm_shape shape;
  bool takes_text; /* set by the reader: the kinds S and U pass, with `size` in bytes */
} lm_npy_header;

/* Leaves the stream at the first element, and has checked that the file holds them all. */
lm_status lm_npy_read_header(lm_file *file, lm_npy_header *header);

/* From `dtype`, `shape` and `fortran_order`. */
lm_status lm_npy_write_header(lm_file *file, const lm_npy_header *header);

/* A file of one short string of ASCII, which is how SciPy names a sparse format. Reading a file of
 * numbers leaves `word` as it was. */
lm_status lm_npy_read_word(lm_file *file, lm_label *word);
lm_status lm_npy_write_word(lm_file *file, const char *word);

/* --- The elements (npy.c) --- */

/* Turns elements as the file has them into `header->dtype`, in place. */
lm_status lm_npy_decode(const lm_file *file, const lm_npy_header *header, int64_t count,
                        void *data);

/* A file in Fortran's order holds this view in row-major order. */
lm_array lm_npy_reversed(lm_array view);
