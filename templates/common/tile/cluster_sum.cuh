// Split-K within a cluster, in one launch. The blocks of a cluster have each summed a range of K for the same
// WgmmaTile. The tile is cut into pieces, which are dealt out among the blocks. Every block sends each piece straight
// into its owner's shared memory, and the owner adds them in the order of the blocks and applies the epilogue.
//
// The inbox is the tile's extra memory, after 16 bytes of barriers. With `in_stages` it takes the place of the stages
// instead, which needs no room of its own, but makes every block wait until all have ended their products.
#pragma once
#include "common/tile/epilogue.cuh"
#include "common/tile/schedulers.cuh"
#include "common/tile/wgmma_loop.cuh"

template <class Tile, bool in_stages> struct ClusterSum {
    using Sum = typename Tile::Sum;
    // A piece is what store_transposed or store_fragment takes: one or two quads of sums in each lane of a warp.
    static constexpr int quads = Tile::swapped ? 1 : 2, piece_bytes = quads * 32 * 16, warps = 4 * Tile::consumers;
    static constexpr int strip_pieces = Tile::Wide::extent / (8 * quads), warp_pieces = Tile::strips * strip_pieces;
    static constexpr int pieces = warps * warp_pieces;
    // A block's pieces are rounded up, in a cluster of at most 8.
    static constexpr int inbox_bytes = (pieces + 7) * piece_bytes;
    static_assert(inbox_bytes <= (in_stages ? Tile::extra_at : Tile::barriers_at - Tile::extra_at - 16), "it fits");

    u32 shared, rank = rank_in_cluster(), blocks = cluster_blocks();

    INLINE Barrier filled() const { return {shared + Tile::extra_at}; }
    INLINE Barrier stages_free() const { return {shared + Tile::extra_at + 8}; }
    INLINE u32 inbox() const { return shared + (in_stages ? 0 : Tile::extra_at + 16) + threadIdx.x % 32 * 16; }
    INLINE u32 own_pieces() const { return quotient<true>(pieces - rank + blocks - 1, blocks); }

    // By the thread that sets up the block's barriers.
    INLINE void init() const {
        filled().init(1);
        if (in_stages) stages_free().init(warps * blocks);
    }

    // By every thread, after the block's `start`. The barriers were set up in the first warp.
    INLINE void start() const {
        __syncwarp();
        if (threadIdx.x == 0) filled().arrive_expecting(own_pieces() * blocks * piece_bytes);
        __syncwarp();
        arrive_in_cluster();
    }

    // By every consumer warp. Piece number n goes to slot n / blocks of block n % blocks.
    template <bool aligned, class Output>
    INLINE void write(const Output &output, const Share &share, int warp, const typename Tile::Sums &sums) const {
        await_cluster();
        if constexpr (in_stages) {
            if (threadIdx.x % 32 < blocks) stages_free().arrive_at(threadIdx.x % 32);
            stages_free().await(0);
        }
        u32 first_slot = quotient<true>(warp * warp_pieces, blocks), owner = warp * warp_pieces - first_slot * blocks;
        u32 to = inbox() + (first_slot * blocks + rank) * piece_bytes;
#pragma unroll
        for (int i = 0; i < warp_pieces; i++) {
#pragma unroll
            for (int quad = 0; quad < quads; quad++) {
                const Sum *from = &sums[i / strip_pieces][(i % strip_pieces * quads + quad) * 4];
                Pack<u32, 4> words;
                for (int k = 0; k < 4; k++) words.at[k] = bits_of<u32>(from[k]);
                send_words(in_block(to + quad * 512, owner), words, in_block(filled().address, owner));
            }
            bool wraps = ++owner == blocks;
            owner = wraps ? 0 : owner;
            to += wraps ? blocks * piece_bytes : 0;
        }
        filled().await(0);
#pragma unroll 2
        for (u32 slot = warp, count = own_pieces(); slot < count; slot += warps) {
            Sum totals[4 * quads] = {};
#pragma unroll 2
            for (u32 block = 0; block < blocks; block++)
#pragma unroll
                for (int quad = 0; quad < quads; quad++) {
                    Pack<Sum, 4> part =
                        load_pack<4>(at_shared<Sum>(inbox() + (slot * blocks + block) * piece_bytes + quad * 512));
                    for (int k = 0; k < 4; k++) totals[4 * quad + k] += part.at[k];
                }
            u32 piece = slot * blocks + rank, index = piece % warp_pieces;
            int tall = Tile::place_of(piece / warp_pieces, index / strip_pieces),
                wide = index % strip_pieces * 8 * quads;
            if constexpr (Tile::swapped)
                store_transposed<aligned>(output, share.row + wide, share.column + tall, totals);
            else store_fragment<aligned>(output, share.row + tall, share.column + wide, totals);
        }
    }
};
