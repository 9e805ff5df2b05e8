/* Exponentials: on kernels/expm.cu if a member fits a block, or else by expm_large.c. */
#include "cuda/expm.h"
#include "cuda/mesh_geometry.h"

enum { MOST_SIDE_LANES = 16 };

typedef struct variant {
  int dtype, n;
  lm_mesh mesh;
} variant;

/* A lane holds three square blocks of up to this many slots a side. */
static int most_slots(lm_dtype dtype) { return dtype == LM_C128 ? 3 : 4; }

static variant variant_of(lm_dtype dtype, int n) {
  int side = 1;
  while (side * most_slots(dtype) < n) side *= 2;
  variant key = {dtype, n, {side, side}};
  int slots = (int)lm_ceil_div(n, side), words = (int)lm_dtype_size(dtype) / 4;
  lm_mesh_fit(&key.mesh, (3 * slots + 3) * slots * words + 36);
  return key;
}

static lm_stage stage_of(const variant *key) {
  return lm_stage_plan(&key->mesh, key->dtype, key->n, key->n, true);
}

static int team_bytes(const variant *key) {
  return 2 * (stage_of(key).bytes + lm_mesh_buffer_bytes(&key->mesh, key->dtype, 1));
}

static void write_kernel(lm_text *source, const void *bytes) {
  const variant *key = bytes;
  lm_stage stage = stage_of(key);
  lm_mesh_write(source, &key->mesh, key->dtype, key->n, 1);
  lm_stage_write(source, "MATRIX", &stage);
  lm_text_add(source,
              "constexpr int RIGHT_AT = %d, BUFFERS_AT = %d, TEAM_BYTES = %d;\n"
              "#include \"cuda/kernels/expm.cu\"\n",
              stage.bytes, 2 * stage.bytes, team_bytes(key));
}

static int shared_bytes(const void *bytes) {
  const variant *key = bytes;
  return lm_mesh_teams(&key->mesh) * team_bytes(key);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"expm", write_kernel, shared_bytes};
  lm_expm_command *command = (lm_expm_command *)base;
  int64_t n = command->on.n;
  if (n == 0 || n > MOST_SIDE_LANES * most_slots(command->dtype))
    return lm_expm_large_prepare(command);
  lm_cuda *cuda = lm_cuda_of(base);
  variant key = variant_of(command->dtype, (int)n);
  const lm_kernel *kernel = NULL;
  LM_TRY(lm_kernel_find(cuda, &family, &key, sizeof key, &kernel));
  if (lm_kernel_shared_bytes(kernel) > cuda->card.block_shared_bytes)
    return lm_expm_large_prepare(command);
  lm_expm_plan *plan = lm_expm_plan_of(command);
  plan->kernel = kernel;
  plan->launch = (lm_launch){lm_ceil_div(command->on.shape.count, lm_mesh_block_members(&key.mesh)),
                             key.mesh.threads, lm_kernel_shared_bytes(kernel)};
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_expm_command *command = (const lm_expm_command *)base;
  const lm_expm_plan *plan = lm_expm_plan_of(command);
  if (!plan->kernel) return lm_expm_large_run(command);
  return lm_kernel_launch(lm_cuda_of(base), plan->kernel, plan->launch, &command->on);
}

const lm_executor lm_cuda_expm = {prepare, run};
