/* A .npz file is a zip archive of .npy files. */
#pragma once

#include "io/formats.h"

#include <zip.h>

/* The member of a sparse matrix's archive that names its layout, as "csr". */
#define LM_NPZ_LAYOUT "format"

/* --- npz_reader.c --- */

/* Reads the member "<name>.npy". */
lm_status lm_npz_read(lm_file *file, zip_t *zip, const char *name, const lm_load_options *options,
                      lm_array *result);

/* --- npz_writer.c --- */

/* Writes the arrays, and `layout` if it is not NULL, in place of the empty file called `draft`. */
lm_status lm_npz_write(lm_file *file, const char *draft, const lm_archive *archive,
                       const char *layout);

/* --- npz_sparse.c: the layouts of SciPy's save_npz --- */

lm_status lm_npz_read_sparse(lm_file *file, zip_t *zip, const char *name,
                             const lm_load_options *options, lm_loaded result);
lm_status lm_npz_write_sparse(lm_file *file, const char *draft, const lm_sparse *matrix,
                              bool compressed);
