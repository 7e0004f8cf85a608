// Maps a one-dimensional grid onto the tiles of a matrix. The grid's y and z would stop at 65535 tiles.
#pragma once
#include "common/base.cuh"

struct TileOrigin {
    i64 row, column;
};

// Walks bands of BAND tile rows column by column, so that the blocks that run together share their operands in L2.
template <int TILE_HEIGHT, int TILE_WIDTH, int BAND> INLINE TileOrigin tile_origin(u32 tile, i64 rows, i64 columns) {
    u32 tile_rows = u32(cdiv<u64>(rows, TILE_HEIGHT)), tile_columns = u32(cdiv<u64>(columns, TILE_WIDTH));
    u32 full_height = smaller<u32>(BAND, tile_rows), band_size = full_height * tile_columns;
    u32 first_row = tile / band_size * BAND, place = tile % band_size;
    u32 height = smaller(full_height, tile_rows - first_row);
    return {i64(first_row + place % height) * TILE_HEIGHT, i64(place / height) * TILE_WIDTH};
}
