#define LM_PART_TYPE f32
#include "cpu/sparse_reduce.h"
