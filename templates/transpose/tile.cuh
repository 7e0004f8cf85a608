// Which TILE_ROWS x TILE_COLS tile of the input a block moves.
#pragma once
#include "common/convert.cuh"

struct Corner {
    i64 top, left;
};

// With DOWN, neighbouring blocks write neighbouring memory; without it, they read neighbouring memory.
INLINE Corner tile_corner(i64 rows, i64 cols) {
    u32 run = u32(DOWN ? cdiv<i64>(rows, TILE_ROWS) : cdiv<i64>(cols, TILE_COLS));
    i64 fast = blockIdx.x % run, slow = blockIdx.x / run;
    return {(DOWN ? fast : slow) * TILE_ROWS, (DOWN ? slow : fast) * TILE_COLS};
}
