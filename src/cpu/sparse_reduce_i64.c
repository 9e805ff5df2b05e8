#define LM_PART_TYPE i64
#include "cpu/sparse_reduce.h"
