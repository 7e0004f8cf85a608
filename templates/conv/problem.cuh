// What the strategies of conv share: the groups, and y as a matrix with a row for each pixel.
#pragma once
#include "common/tile/epilogue.cuh"
#include "common/window/geometry.cuh"

using Sum = SumOf<In>;
constexpr int TAPS = FILTER_ROWS * FILTER_COLS;

#define CONV_PARAMETERS PROBLEM_PARAMETERS, const In *__restrict__ w

// The channels of one group.
#if GROUPS_DEPTHWISE
INLINE i64 group_inputs(const Problem &) { return 1; }
INLINE i64 group_outputs(const Problem &) { return 1; }
#else
INLINE i64 group_inputs(const Problem &p) { return u64(p.C) / GROUPS; }
INLINE i64 group_outputs(const Problem &p) { return u64(p.K) / GROUPS; }
#endif

// Whether a buffer's offset follows from the number of the pixel alone, as it does for the shapes [K] and [N, P, Q, K].
// The compiler works this out, from one set of small sizes and one of large ones.
template <class Layout> INLINE bool follows_pixels() {
    auto holds = [](const Problem &sizes) {
        const Position strides = Layout::strides(sizes);
        return strides.along[0] == strides.along[1] * sizes.P && strides.along[1] == strides.along[2] * sizes.Q;
    };
    return !Layout::SHAPED || (holds({2, 3, 5, 7, 11, 13, 17}) && holds({5003, 5009, 5011, 5021, 5023, 5039, 5051}));
}

#define FOLLOWS_PIXELS(type, name) &&follows_pixels<name##_layout>()
#define SCALAR_IGNORED(type, name)
INLINE bool all_follow_pixels() { return true SPEC_ARGS(FOLLOWS_PIXELS, , , SCALAR_IGNORED); }

// These must be ordinary loads. The compiler would take an `asm` load for free of faults, and move it above the test
// that keeps it inside its buffer.
struct EpilogueReads {
    bool rehearsal;
    template <class T> INLINE EpilogueReader<T> operator()(const T *elements) const { return {{elements}, rehearsal}; }
};

// One group's channels of y, as an Output of common/tile/epilogue.cuh. It has fewer than 2**31 rows, and ends at `end`.
struct Pixels {
    using Sum = ::Sum;
    using Stored = Out;
    static constexpr bool reads = HAS_EPILOGUE;
    const Problem &p;
    i64 first_channel = 0, end = p.N * p.P * p.Q;

    INLINE i64 rows() const { return end; }
    INLINE i64 columns() const { return group_outputs(p); }
    INLINE i64 pitch() const { return p.K; }
    INLINE i64 plane() const { return 0; }
    INLINE Out *at(i64 row, i64 column) const { return p.y + row * p.K + first_channel + column; }

    INLINE Position position_of(i64 row, i64 column) const {
        u32 image = u32(row), col = Divisor(p.Q).take_from(image), line = Divisor(p.P).take_from(image);
        return {{image, line, col, first_channel + column}};
    }

    // The same offset in every buffer. Where the pixels can count as one long line, that spares the divisions.
    INLINE Position addressed(i64 row, i64 column) const {
        return all_follow_pixels() ? Position{{0, 0, row, first_channel + column}} : position_of(row, column);
    }

    INLINE Finished finish(Sum sum, i64 row, i64 column, bool rehearsal = false) const {
        return run_epilogue(p, sum, position_of(row, column), EpilogueReads{rehearsal}, addressed(row, column));
    }
};

// For a tile that is known to lie inside. The compiler drops every test of an edge, and can then share the epilogue's
// reads between rows. For that it must know that the tile's row and column fit 32 bits.
struct InnerPixels : Pixels {
    INLINE i64 rows() const { return 1ll << 62; }
    INLINE i64 columns() const { return 1ll << 62; }
};

// Calls `store` with the quickest Output for a tile.
template <int height, int width, class Store>
INLINE void store_tile(const Pixels &output, i64 row, i64 column, Store store) {
    if (row + height <= output.rows() && column + width <= output.columns()) store(InnerPixels{output});
    else store(output);
}
