#pragma once

#include "core/sparse.h"

/* ILU(0): a CSR matrix with a's pattern that holds L below its diagonal, and U. */
lm_status lm_sparse_incomplete_lu(lm_sparse *a, lm_sparse *result);
