/* The typed loops of reductions and running sums, for one type of component. */
#define LM_PART_TYPE i64
#include "cpu/reduce_loops.h"
#include "cpu/scan_loops.h"
