#pragma once

/* How an operation reads a matrix. The values are the places in BLAS's "N T C". */
typedef enum lm_trans { LM_NO_TRANSPOSE, LM_TRANSPOSE, LM_ADJOINT } lm_trans;
