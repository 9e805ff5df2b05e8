#define LM_PART_TYPE f32
#include "cpu/reduce_loops.h"
