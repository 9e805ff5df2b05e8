/* QR commands: on kernels/qr.cu if a member fits a block's registers, or else by qr_large.c. */
#include "cuda/qr.h"

#include <stdlib.h>

static void write_kernel(lm_text *source, const void *key) {
  const lm_qr_variant *variant = key;
  lm_qr_memory memory = lm_qr_lay_out(variant);
  lm_mesh_write(source, &variant->mesh, variant->dtype, variant->rows,
                (int)lm_max(variant->n, variant->chunk));
  lm_text_add(source,
              "#include \"core/commands/qr.h\"\nconstexpr lm_qr_job JOB = lm_qr_job(%d);\n"
              "constexpr bool EXACT = %d, ONE_CHUNK = %d;\n"
              "constexpr int COLUMNS = %d, CHUNK = %d, B_AT = %d, BUFFERS_AT = %d, "
              "TEAM_BYTES = %d;\n",
              variant->job, variant->exact, variant->one_chunk, variant->n, variant->chunk,
              memory.b_at, memory.buffers_at, memory.team_bytes);
  lm_stage_write(source, "A", &memory.a);
  lm_stage_write(source, "Q", &memory.q);
  lm_stage_write(source, "R", &memory.r);
  lm_stage_write(source, "B", &memory.b);
  lm_stage_write(source, "X", &memory.x);
  lm_text_add(source, "#include \"cuda/kernels/qr.cu\"\n");
}

static int shared_bytes(const void *key) {
  const lm_qr_variant *variant = key;
  return lm_mesh_teams(&variant->mesh) * lm_qr_lay_out(variant).team_bytes;
}

/* LUMAT_QR_TUNING is how bench/tune_qr.lua tries other meshes: their fields, where 0 keeps one. */
static lm_mesh trial_mesh(void) {
  char *text = getenv("LUMAT_QR_TUNING");
  lm_mesh mesh = {0};
  int *fields[] = {&mesh.row_lanes, &mesh.column_lanes, &mesh.threads, &mesh.resident_warps};
  for (int i = 0; text && i < LM_COUNT(fields); i++) *fields[i] = (int)strtol(text, &text, 10);
  return mesh;
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"qr", write_kernel, shared_bytes};
  lm_qr_command *command = (lm_qr_command *)base;
  lm_cuda *cuda = lm_cuda_of(base);
  lm_qr_problem problem = lm_qr_problem_of(command);
  lm_qr_variant key;
  const lm_kernel *kernel = NULL;
  if (lm_qr_choose_variant(&problem, trial_mesh(), &key))
    LM_TRY(lm_kernel_find(cuda, &family, &key, sizeof key, &kernel));
  if (!kernel || lm_kernel_shared_bytes(kernel) > cuda->card.block_shared_bytes)
    return lm_qr_large_prepare(command);
  lm_qr_plan *plan = lm_qr_plan_of(command);
  plan->kernel = kernel;
  plan->launch = (lm_launch){lm_ceil_div(problem.count, lm_mesh_block_members(&key.mesh)),
                             key.mesh.threads, lm_kernel_shared_bytes(kernel)};
  return LM_OK;
}

static lm_status run(const lm_command *base) {
  const lm_qr_command *command = (const lm_qr_command *)base;
  const lm_qr_plan *plan = lm_qr_plan_of(command);
  if (!plan->kernel) return lm_qr_large_run(command);
  return lm_kernel_launch(lm_cuda_of(base), plan->kernel, plan->launch, &command->on);
}

const lm_executor lm_cuda_qr = {prepare, run};
