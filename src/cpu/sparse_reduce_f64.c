#define LM_PART_TYPE f64
#include "cpu/sparse_reduce.h"
