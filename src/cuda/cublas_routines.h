/* The cuBLAS routines behind lm.blas and lm.matmul. */
#pragma once

#define LM_CUBLAS_ROUTINES(X)
