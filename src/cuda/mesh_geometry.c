#include "cuda/mesh_geometry.h"

enum { WARP = 32, BANK_ROW_BYTES = 128, WIDEST_ACCESS = 16, NARROW_BLOCK = 64 };

/* Each quarter of a multiprocessor has 512 registers for each lane, and sm_75 holds 32 warps. */
void lm_mesh_fit(lm_mesh *mesh, int registers) {
  mesh->threads = (int)lm_max(lm_mesh_lanes(mesh), NARROW_BLOCK);
  mesh->resident_warps = 4 * (512 / (int)lm_min(lm_round_up(lm_max(registers, 64), 8), 256));
}

/* How many passes shared memory takes when each lane of a warp reads its first slot. */
static int bank_passes(const lm_mesh *mesh, const lm_stage *stage, int element_bytes) {
  int lanes = lm_mesh_lanes(mesh), banks = BANK_ROW_BYTES / (stage->access * element_bytes);
  int passes = 0;
  for (int first = 0; first < WARP; first += banks) {
    int hits[WARP] = {0}, most = 0;
    for (int thread = first; thread < first + banks; thread++) {
      int row = thread % lanes / mesh->column_lanes, column = thread % mesh->column_lanes;
      int place = thread / lanes * stage->member_step + row * stage->row_step + column;
      if (row < stage->height && column < stage->width)
        most = (int)lm_max(most, ++hits[place / stage->access % banks]);
    }
    passes += most;
  }
  return passes;
}

/* A pad never splits a 16-byte copy, which may span the rows and members that have none. */
lm_stage lm_stage_plan(const lm_mesh *mesh, lm_dtype dtype, int height, int width, bool exact) {
  int size = (int)lm_dtype_size(dtype), pack = WIDEST_ACCESS / size;
  int members = lm_mesh_team(mesh) / lm_mesh_lanes(mesh);
  lm_stage stage = {height, width, exact, .access = mesh->column_lanes == 1 ? pack : 1}, best = {0};
  while (width % stage.access) stage.access /= 2;
  bool pads_members = members > 1 && (!exact || height * width % pack == 0);
  int most_row_pad = width % pack ? 0 : (int)lm_max(pack, mesh->column_lanes);
  int most_member_pad = pads_members ? (int)lm_min(BANK_ROW_BYTES / size, height * width) : 0;
  for (stage.row_step = width; stage.row_step <= width + most_row_pad; stage.row_step += pack)
    for (int pad = 0; pad <= most_member_pad; pad += pack) {
      stage.member_step = (int)lm_round_up(height * stage.row_step, pads_members ? pack : 1) + pad;
      if (!best.height || bank_passes(mesh, &stage, size) < bank_passes(mesh, &best, size))
        best = stage;
    }
  best.bytes = (int)lm_round_up(members * best.member_step * size, WIDEST_ACCESS);
  return best;
}

int lm_mesh_buffer_bytes(const lm_mesh *mesh, lm_dtype dtype, int columns) {
  int warps = lm_mesh_lanes(mesh) / WARP;
  int64_t bytes = warps * lm_round_up(columns, mesh->column_lanes) * lm_dtype_size(dtype);
  return warps > 1 ? (int)lm_round_up(bytes, WIDEST_ACCESS) : 0;
}

void lm_mesh_write(lm_text *source, const lm_mesh *mesh, lm_dtype dtype, int rows, int columns) {
  lm_text_add(source,
              "#include \"core/scalar.h\"\nusing T = lm_%s;\n"
              "constexpr int N = %d, ROW_LANES = %d, COLUMN_LANES = %d, LANES = %d, THREADS = %d, "
              "RESIDENT_BLOCKS = %d, BUFFER_BYTES = %d;\n",
              lm_dtype_name(dtype), rows, mesh->row_lanes, mesh->column_lanes, lm_mesh_lanes(mesh),
              mesh->threads, (int)lm_max(1, mesh->resident_warps * WARP / mesh->threads),
              lm_mesh_buffer_bytes(mesh, dtype, columns));
}

void lm_stage_write(lm_text *source, const char *name, const lm_stage *stage) {
  lm_text_add(source, "#define %s_STAGE %d, %d, %d, %d, %d, %d\n", name, stage->height,
              stage->width, stage->exact, stage->row_step, stage->member_step, stage->access);
}
