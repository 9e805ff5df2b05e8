#include "check.h"
#include "core/shape.h"

static int64_t offset_of(const lm_shape *shape, const int64_t strides[], int64_t place) {
  int64_t offset = 0;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    CHECK(shape->extents[axis] > 0);
    offset += place % shape->extents[axis] * strides[axis];
    place /= shape->extents[axis];
  }
  return offset;
}

/* Merges for two operands, checks that each element stays where it was, and gives the shape. */
static lm_shape merged(lm_shape shape, lm_shape first, lm_shape second) {
  lm_shape result = shape, a = first, b = second;
  lm_shape_merge(&result, 2, (int64_t *[]){a.extents, b.extents});
  CHECK(result.ndim >= 1 && lm_shape_size(&result) == lm_shape_size(&shape));
  for (int64_t place = 0; place < lm_shape_size(&shape); place++) {
    CHECK(offset_of(&result, a.extents, place) == offset_of(&shape, first.extents, place));
    CHECK(offset_of(&result, b.extents, place) == offset_of(&shape, second.extents, place));
  }
  return result;
}

static bool same(lm_shape a, lm_shape b) { return lm_shape_equal(&a, &b); }

/* Every shape of three extents from 0 to 3, with every three strides from -2 to 6. */
static void check_small_cases(void) {
  for (int extents = 0; extents < 4 * 4 * 4; extents++)
    for (int strides = 0; strides < 9 * 9 * 9; strides++)
      merged(LM_SHAPE(extents / 16, extents / 4 % 4, extents % 4),
             LM_SHAPE(strides / 81 - 2, strides / 9 % 9 - 2, strides % 9 - 2), LM_SHAPE(0, 0, 0));
}

int main(void) {
  lm_shape shape = LM_SHAPE(2, 3, 4), packed = LM_SHAPE(12, 4, 1), none = {0};
  CHECK(same(merged(shape, packed, LM_SHAPE(-12, -4, -1)), LM_SHAPE(24)));
  CHECK(same(merged(shape, packed, LM_SHAPE(0, 0, 1)), LM_SHAPE(6, 4)));
  CHECK(same(merged(shape, packed, LM_SHAPE(16, 4, 1)), LM_SHAPE(2, 12)));
  CHECK(same(merged(shape, packed, LM_SHAPE(12, 1, 3)), shape));
  CHECK(same(merged(LM_SHAPE(2, 1, 4), LM_SHAPE(4, 99, 1), LM_SHAPE(8, 0, 2)), LM_SHAPE(8)));
  CHECK(same(merged(none, none, none), LM_SHAPE(1)));
  check_small_cases();
  return 0;
}
