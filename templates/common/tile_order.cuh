// Maps a one-dimensional grid onto the tiles of a matrix. The grid's y and z would stop at 65535 tiles.
#pragma once
#include "common/base.cuh"

struct TileOrigin {
    i64 row, column;
};

// A block's first load waits for these divisions, and one in floating point is a far shorter chain. It is exact
// for a dividend below FEW_TILES: the added half keeps the quotient farther from a whole number than it can be off.
constexpr u32 FEW_TILES = 1 << 20;
template <bool FEW> INLINE u32 quotient(u32 dividend, u32 divisor) {
    if constexpr (!FEW) return dividend / divisor;
    f32 inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(f32(divisor)));
    return u32((f32(dividend) + 0.5f) * inverse);
}

// Walks bands of BAND tile rows column by column, so that the blocks that run together share their operands in L2.
template <int TILE_HEIGHT, int TILE_WIDTH, int BAND, bool FEW = false>
INLINE TileOrigin tile_origin(u32 tile, i64 rows, i64 columns) {
    u32 tile_rows = u32(cdiv<u64>(rows, TILE_HEIGHT)), tile_columns = u32(cdiv<u64>(columns, TILE_WIDTH));
    u32 full_height = smaller<u32>(BAND, tile_rows), band_size = full_height * tile_columns;
    u32 band = quotient<FEW>(tile, band_size), first_row = band * BAND, place = tile - band * band_size;
    u32 height = smaller(full_height, tile_rows - first_row), column = quotient<FEW>(place, height);
    return {i64(first_row + place - column * height) * TILE_HEIGHT, i64(column) * TILE_WIDTH};
}
