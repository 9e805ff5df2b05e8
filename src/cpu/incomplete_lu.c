/* Each row needs earlier ones, so one thread factors them in order. */
#include "core/commands/incomplete_lu.h"
#include "cpu/cpu.h"

#define LM_TYPE f32
#include "cpu/incomplete_lu_typed.h"
#define LM_TYPE f64
#include "cpu/incomplete_lu_typed.h"
#define LM_TYPE c64
#include "cpu/incomplete_lu_typed.h"
#define LM_TYPE c128
#include "cpu/incomplete_lu_typed.h"

static lm_status run(const lm_command *base) {
  static void (*const by_type[])(const lm_incomplete_lu *) = {[LM_F32] = lm_factor_rows_f32,
                                                              [LM_F64] = lm_factor_rows_f64,
                                                              [LM_C64] = lm_factor_rows_c64,
                                                              [LM_C128] = lm_factor_rows_c128};
  const lm_incomplete_lu_command *self = (const lm_incomplete_lu_command *)base;
  by_type[self->dtype](&self->on);
  return LM_OK;
}

const lm_executor lm_cpu_incomplete_lu = {NULL, run};
