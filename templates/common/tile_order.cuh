// Maps a one-dimensional grid onto the tiles of a matrix. The grid's y and z would stop at 65535 tiles.
#pragma once
#include "common/base.cuh"

struct TileOrigin {
    i64 row, column;
};

// Walks bands of GROUP tile rows column by column, so that the blocks that run together share their operands in L2.
template <int ROWS, int COLUMNS, int GROUP> INLINE TileOrigin tile_origin(u32 tile, i64 rows, i64 columns) {
    u32 tile_rows = u32(cdiv<u64>(rows, ROWS)), tile_columns = u32(cdiv<u64>(columns, COLUMNS));
    u32 full_height = smaller<u32>(GROUP, tile_rows), band_size = full_height * tile_columns;
    u32 first_row = tile / band_size * GROUP, place = tile % band_size;
    u32 height = smaller(full_height, tile_rows - first_row);
    return {i64(first_row + place % height) * ROWS, i64(place / height) * COLUMNS};
}
