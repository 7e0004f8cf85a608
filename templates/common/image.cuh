// Reading and writing around a point of an image, for the families with the options dtype, out_dtype and boundary.
#pragma once
#include "common/convert.cuh"

using In = DTYPE;
using Out = OUT_DTYPE;
using Real = decltype(Wide<In>() + Wide<Out>() + f32()); // f64 if either is, and otherwise f32

#ifdef BOUNDARY_ZERO
constexpr bool OUTSIDE_IS_ZERO = true;
#else
constexpr bool OUTSIDE_IS_ZERO = false;
#endif

template <class T> INLINE constexpr T clamped(T value, T lowest, T highest) {
    return smaller(larger(value, lowest), highest);
}

// A byte becomes the low bits of 2^23, because the conversion instruction has an eighth of an addition's throughput.
template <class T> INLINE Real to_real(T value) {
    if constexpr (same_type<T, u8>) return __uint_as_float(0x4b000000u | value) - 0x1p23f;
    else return widen(value);
}

// The same as narrow<Out>, and for bytes again without the conversion instruction.
INLINE Out to_out(Real value) {
    if constexpr (same_type<Out, u8> && same_type<Real, f32>)
        return narrow<Out>(u8(__float_as_uint(__fadd_rn(fminf(fmaxf(value, 0.0f), 255.0f), 0x1p23f))));
    else return narrow<Out>(value);
}

// A point, and how far the image reaches from it. The point may lie outside. Offsets from it are 32-bit, so that only
// the point itself costs 64-bit arithmetic.
struct Place {
    static constexpr int FAR = 1 << 30;
    i64 row, col;
    int first_y, last_y, first_x, last_x;

    INLINE Place(i64 rows, i64 cols, i64 row, i64 col)
        : row(row), col(col), first_y(near(-row)), last_y(near(rows - 1 - row)), first_x(near(-col)),
          last_x(near(cols - 1 - col)) {}
    // For a point whose reads and writes are known to stay inside. The compiler then drops every test of an edge.
    INLINE Place(i64 row, i64 col) : row(row), col(col), first_y(-FAR), last_y(FAR), first_x(-FAR), last_x(FAR) {}
    static INLINE int near(i64 offset) { return int(clamped<i64>(offset, -FAR, FAR)); }
    INLINE bool has_row(int y) const { return y >= first_y && y <= last_y; }
    INLINE bool has_col(int x) const { return x >= first_x && x <= last_x; }
};

// Blocks cover the image with tiles, row by row. This is the place (y, x) of the block's tile.
INLINE Place place_in_tile(i64 rows, i64 cols, int height, int width, int y, int x) {
    u32 across = u32(cdiv<i64>(cols, width));
    return Place(rows, cols, i64(blockIdx.x / across) * height + y, i64(blockIdx.x % across) * width + x);
}

// Where COUNT is above 1, the place's column, x, the width and the pitch are multiples of it. So a pack lies wholly
// inside the image or wholly outside.
template <class T> struct Source {
    const T *origin;
    i64 pitch;
    Place place;

    INLINE Source(const T *image, i64 pitch, const Place &place)
        : origin(image + place.row * pitch + place.col), pitch(pitch), place(place) {}

    // The pack that is nearest to (y, x). A load that needs no branch can be issued long before its use.
    template <int COUNT> INLINE Pack<T, COUNT> nearest(int y, int x) const {
        return load_pack<COUNT>(origin + clamped(x, place.first_x, place.last_x + 1 - COUNT) +
                                clamped(y, place.first_y, place.last_y) * pitch);
    }

    // With the boundary applied. `is_within` promises that the columns are inside.
    template <int COUNT> INLINE void read(int y, int x, Real *values, bool is_within = false) const {
        Pack<T, COUNT> pack = nearest<COUNT>(y, x);
        bool before = !is_within && x < place.first_x, after = !is_within && x > place.last_x;
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            if (OUTSIDE_IS_ZERO) values[i] = before || after || !place.has_row(y) ? 0 : to_real(pack.at[i]);
            else values[i] = to_real(before ? pack.at[0] : after ? pack.at[COUNT - 1] : pack.at[i]);
        }
    }

    // The COUNT elements of row y at the place, which is inside, with BEFORE more on their left and AFTER on their
    // right. Those are the neighbouring threads' own, so they come from L1.
    template <int BEFORE, int COUNT, int AFTER>
    INLINE void read_row(int y, Real (&values)[BEFORE + COUNT + AFTER]) const {
        constexpr int MOST = larger(BEFORE, AFTER), PIECE = smaller(COUNT, MOST > 4   ? 8
                                                                           : MOST > 2 ? 4
                                                                                      : larger(MOST, 1));
        constexpr int LEFT = cdiv(BEFORE, PIECE) * PIECE, RIGHT = cdiv(AFTER, PIECE) * PIECE;
        Real whole[LEFT + COUNT + RIGHT];
        read<COUNT>(y, 0, whole + LEFT, true);
#pragma unroll
        for (int x = -LEFT; x < 0; x += PIECE) read<PIECE>(y, x, whole + LEFT + x);
#pragma unroll
        for (int x = COUNT; x < COUNT + RIGHT; x += PIECE) read<PIECE>(y, x, whole + LEFT + x);
#pragma unroll
        for (int i = 0; i < BEFORE + COUNT + AFTER; i++) values[i] = whole[LEFT - BEFORE + i];
    }

    // All of a block's BLOCK threads copy TALL x WIDE elements from (y, x) on, COUNT at a time.
    template <int COUNT, int BLOCK, int TALL, int WIDE>
    INLINE void stage(int y, int x, Real (&tile)[TALL][WIDE]) const {
        constexpr int PACKS = TALL * WIDE / COUNT, ROUNDS = cdiv(PACKS, BLOCK);
        Pack<Real, COUNT> held[ROUNDS];
#pragma unroll
        for (int i = 0; i < ROUNDS; i++) {
            u32 index = smaller<u32>(threadIdx.x + i * BLOCK, PACKS - 1) * COUNT;
            read<COUNT>(y + int(index / WIDE), x + int(index % WIDE), held[i].at);
        }
#pragma unroll
        for (int i = 0; i < ROUNDS; i++)
            if (threadIdx.x + i * BLOCK < PACKS) store_pack(&tile[0][0] + (threadIdx.x + i * BLOCK) * COUNT, held[i]);
        __syncthreads();
    }
};

template <int COUNT> INLINE void write_row(Out *to, const Real *values) {
    constexpr int PIECE = smaller<int>(COUNT, 16 / sizeof(Out));
#pragma unroll
    for (int first = 0; first < COUNT; first += PIECE) {
        Pack<Out, PIECE> pack;
#pragma unroll
        for (int i = 0; i < PIECE; i++) pack.at[i] = to_out(values[first + i]);
        store_whole(to + first, pack);
    }
}
