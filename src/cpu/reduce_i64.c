#define LM_PART_TYPE i64
#include "cpu/reduce_loops.h"
