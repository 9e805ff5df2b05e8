/* The host's side of kernels/mesh.cuh and stage.cuh. These are pure functions. */
#pragma once

#include "core/dtype.h"
#include "core/text.h"

/* All fields are ints, so that a kernel's key has no padding. */
typedef struct lm_mesh {
  int row_lanes, column_lanes; /* powers of two */
  int threads;                 /* in a block */
  int resident_warps;          /* on one multiprocessor, which caps the registers */
} lm_mesh;

/* The template arguments of a Stage, in elements, and its size. */
typedef struct lm_stage {
  int height, width, exact, row_step, member_step, access;
  int bytes;
} lm_stage;

LM_INLINE int lm_mesh_lanes(const lm_mesh *mesh) { return mesh->row_lanes * mesh->column_lanes; }
LM_INLINE int lm_mesh_team(const lm_mesh *mesh) { return (int)lm_max(lm_mesh_lanes(mesh), 32); }
LM_INLINE int lm_mesh_teams(const lm_mesh *mesh) { return mesh->threads / lm_mesh_team(mesh); }
LM_INLINE int lm_mesh_block_members(const lm_mesh *mesh) {
  return mesh->threads / lm_mesh_lanes(mesh);
}

/* Sets the block and the resident warps for threads that need about this many registers. */
void lm_mesh_fit(lm_mesh *mesh, int registers);

/* The least padding that gives the mesh the fewest bank conflicts. */
lm_stage lm_stage_plan(const lm_mesh *mesh, lm_dtype dtype, int height, int width, bool exact);

/* One of the two buffers through which a wide group passes a row of this many columns. */
int lm_mesh_buffer_bytes(const lm_mesh *mesh, lm_dtype dtype, int columns);

/* The definitions that mesh.cuh needs, for members of `rows` and rows of up to `columns`. */
void lm_mesh_write(lm_text *source, const lm_mesh *mesh, lm_dtype dtype, int rows, int columns);
void lm_stage_write(lm_text *source, const char *name, const lm_stage *stage);
