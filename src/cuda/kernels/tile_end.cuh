// The end of a packed batch, where only `count` of a tile's members exist. A short batch is all
// end, so these loops are kept much lighter than the one for any strides.
#pragma once

#include "cuda/kernels/tile.cuh"

// The first member stands in for those that are missing.
template <class Tiles, class E>
LM_INLINE void start_end_load(Tiles tile, const E *members, int count) {
  constexpr unsigned SIZE = Tiles::SIZE;
#pragma unroll 2
  for (unsigned index = team_thread(); index < MEMBERS * SIZE; index += TEAM)
    start_load<sizeof(E)>(tile.place(index),
                          members + (index < count * SIZE ? index : index % SIZE));
}

template <class Tiles, class E> LM_INLINE void store_end(Tiles tile, E *members, int count) {
#pragma unroll 1
  for (unsigned index = team_thread(); index < count * Tiles::SIZE; index += TEAM)
    members[index] = *tile.place(index);
}
