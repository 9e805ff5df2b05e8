/* The fused kernel's tail must wait for every block exactly where it could race with the body. */
#include "cuda/fused_plan.h"

#include "check.h"

static const lm_card cards[] = {{75, 40}, {90, 132}};

enum { VECTOR, SCALAR, DERIVED, OTHER, VARIABLES };

static _Alignas(16) char memory[128];

/* DERIVED = f(SCALAR) in the head, and VECTOR = g(VECTOR, `factor`) in the body. DERIVED is stored
 * over SCALAR, or elsewhere. */
static lm_fused_command command_of(int64_t count, int offset, int factor, bool overwrites) {
  return (lm_fused_command){
      .count = count,
      .views = {{memory + 64 + offset * sizeof(float), 1},
                {memory},
                {overwrites ? memory : memory + 4},
                {memory + 8}},
      .program = {.part_count = 2,
                  .variable_count = VARIABLES,
                  .variables = {{LM_F32, true, true, true},
                                {LM_F32, .loaded = true},
                                {LM_F32, .stored = true},
                                {LM_F32, .loaded = true}},
                  .parts = {{LM_PART_MAP, LM_PHASE_HEAD, 1, 1, .variables = {SCALAR, DERIVED}},
                            {LM_PART_MAP, LM_PHASE_BODY, 2, 1,
                             .variables = {VECTOR, (uint8_t)factor, VECTOR}}}}};
}

static void check_gathering(const lm_card *card) {
  for (int factor = SCALAR; factor <= OTHER; factor++)
    for (int overwrites = 0; overwrites < 2; overwrites++) {
      lm_fused_command command = command_of(100000, 0, factor, overwrites);
      CHECK(lm_plan_fused(card, &command).variant.gathers == (overwrites && factor != OTHER));
    }
}

static void check_grid(const lm_card *card, int64_t count, int offset, bool gathers) {
  lm_fused_command command = command_of(count, offset, SCALAR, gathers);
  lm_fused_plan plan = lm_plan_fused(card, &command);
  int64_t blocks = plan.blocks - !gathers, tile = (int64_t)LM_FUSED_THREADS * plan.variant.width;
  CHECK(blocks >= 1 && blocks <= lm_ceil_div(count, tile) && plan.blocks <= INT32_MAX);
  CHECK(blocks * tile * 256 + plan.variant.width > count);
  CHECK(offset % plan.variant.width == 0 || !plan.variant.packed[VECTOR]);
}

int main(void) {
  for (int i = 0; i < LM_COUNT(cards); i++) {
    check_gathering(&cards[i]);
    for (int64_t count = 1; count < INT64_C(1) << 38; count += count / 3 + 1)
      for (int offset = 0; offset < 4; offset++) check_grid(&cards[i], count, offset, offset % 3);
  }
  return 0;
}
