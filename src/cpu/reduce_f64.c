#define LM_PART_TYPE f64
#include "cpu/reduce_loops.h"
