// Which parts of a product a block computes. stream_k.cuh has one more way.
#pragma once
#include "common/tile_order.cuh"

// `batch` products, each of `rows` x `columns` sums over `depth` values of k.
struct Extents {
    i64 rows, columns, depth, batch;
};

// A tile of one matrix, over one range of K.
struct Share {
    i64 matrix, row, column, first_k, depth;
    int range;
};

// Numbers the shares: tiles vary fastest, then matrices, then ranges of `span`. Without `ranged` there is one range.
// `few` takes the quick division where that is exact.
template <int height, int width, bool batched, bool ranged, bool few = true>
INLINE Share share_of(const Extents &whole, u32 index, i64 span = 0) {
    if constexpr (few)
        if (__builtin_expect(index >= FEW_TILES, 0))
            return share_of<height, width, batched, ranged, false>(whole, index, span);
    u32 tiles = u32(cdiv<u64>(whole.rows, height) * cdiv<u64>(whole.columns, width)),
        outer = batched || ranged ? quotient<few>(index, tiles) : 0, range = 0;
    if (ranged) range = batched ? quotient<few>(outer, u32(whole.batch)) : outer;
    u32 matrix = batched ? outer - range * u32(whole.batch) : 0;
    TileOrigin origin = tile_origin<height, width, 8, few>(index - outer * tiles, whole.rows, whole.columns);
    i64 depth = ranged ? smaller(span, whole.depth - range * span) : whole.depth;
    return {matrix, origin.row, origin.column, range * span, depth, int(range)};
}

// For persistent blocks. Worker `worker` of `workers` takes every workers-th of `count` shares. A worker is a block,
// or a cluster with the tiles of all its blocks as one. There are no more workers than shares, so the first share does
// not wait for `count` to be read.
template <int height, int width, bool batched, bool ranged> struct Waves {
    Extents whole;
    i64 span;
    u32 count, worker, workers;

    template <class Visit> INLINE void for_each(Visit visit) const {
        u32 index = worker;
#pragma unroll 1
        do visit(share_of<height, width, batched, ranged>(whole, index, span));
        while ((index += workers) < count);
    }
};

// For a block that has a single share.
struct OneShare {
    Share share;

    template <class Visit> INLINE void for_each(Visit visit) const { visit(share); }
};

// Part `part` of `parts` of a share's K, in whole steps that are spread evenly. There are at least `parts` steps, and
// fewer than FEW_TILES / parts.
template <int step> INLINE Share part_of(Share share, u32 part, u32 parts) {
    u32 steps = cdiv<u32>(u32(share.depth), step);
    u32 first = quotient<true>(part * steps, parts) * step, end = quotient<true>((part + 1) * steps, parts) * step;
    share.first_k = first;
    share.depth = smaller(end, u32(share.depth)) - first;
    return share;
}
