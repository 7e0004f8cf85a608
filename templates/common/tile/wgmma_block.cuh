// A whole block of a product on wgmma: one thread of the last warps produces stages, and the other warps consume them.
// The family brings its schedule, its two loaders and its epilogue:
//
//   WgmmaBlock<Tile, threads> block(shared);
//   block.start();
//   block.run(schedule, a_loader_of, b_loader_of, [&](const auto &share, Tile::Sums &sums) { ... });
//
// The schedule (schedulers.cuh) gives a cluster's tiles as one. `a_loader_of(share)` gives what has BoxLoader's `bytes`
// and `load`. Blocks are persistent, so the copies for a tile overlap the writing of the one before.
#pragma once
#include "common/ptx/early_launch.cuh"
#include "common/ptx/sync.cuh"
#include "common/tile/schedulers.cuh"
#include "common/tile/wgmma_loop.cuh"

struct UsualLoop {};

// `threads` is 128 for each consumer, and then 32, or 128 if the producers are to give their registers to the others.
template <class Tile, int threads> struct WgmmaBlock {
    static constexpr int consumer_warps = 4 * Tile::consumers;
    static constexpr bool trades_registers = threads == 128 * (Tile::consumers + 1);
    static constexpr int producer_registers = Tile::consumers > 2 ? 32 : 40;
    static constexpr int consumer_registers = (512 - producer_registers) / larger(Tile::consumers, 2) / 8 * 8;
    // Named barriers, one for each group. The epilogue has those from 1.
    static constexpr int turn_barriers = 5;

    u32 shared;
    int warp;

    // The shuffle tells the compiler that a warp agrees on its number.
    INLINE WgmmaBlock(const void *memory)
        : shared(shared_address(memory)), warp(__shfl_sync(~0u, threadIdx.x / 32, 0)) {}

    INLINE bool is_producer() const { return warp == consumer_warps && is_elected(); }
    INLINE bool is_initialiser() const { return warp == 0 && is_elected(); }

    // This block's place in its cluster, and its loaders' arguments that follow from that.
    static INLINE int down() { return blockIdx.x % Tile::cluster_down; }
    static INLINE int across() { return blockIdx.x % Tile::cluster / Tile::cluster_down; }
    static INLINE u16 same_row() { return (1 | 1 << Tile::cluster_down) << down(); }
    static INLINE u16 same_column() { return 3 << across() * Tile::cluster_down; }

    // Without a cluster, the block meets only in `run`, so the producer works out its first tile in the meantime.
    INLINE void start() const {
        if (is_initialiser()) {
            typename Tile::Stages{shared}.init(1, 4 * Tile::groups * Tile::cluster);
            publish_barriers();
        }
        if (Tile::cluster == 1) return;
        __syncthreads();
        sync_cluster();
    }

    // Only the consumers return.
    // The launch may start early. Asking L2 for the first boxes before the wait does not pay: the copy engine is what
    // limits a short product, and it then handles each box twice.
    // A `loop` with a function `run<Tile>(steps, warp, ring, sums)` takes the place of wgmma_loop.
    template <class Schedule, class ALoaderOf, class BLoaderOf, class Write, class Loop = UsualLoop>
    INLINE void run(const Schedule &schedule, ALoaderOf a_loader_of, BLoaderOf b_loader_of, Write write,
                    Loop loop = {}) const {
        static_assert(same_type<Loop, UsualLoop> || !Tile::alternating, "only wgmma_loop passes the turn on");
        if (warp >= consumer_warps) {
            if constexpr (trades_registers) keep_registers<producer_registers>();
            if (is_producer()) produce(schedule, a_loader_of, b_loader_of);
            end_thread();
        } else {
            if constexpr (trades_registers) take_registers<consumer_registers>();
            consume(schedule, write, loop);
        }
    }

  private:
    // A tile past the matrix's edge still takes part in the cluster's copies.
    template <class AnyShare> static INLINE AnyShare own_tile(AnyShare share) {
        share.row += down() * Tile::rows;
        share.column += across() * Tile::columns;
        return share;
    }

    template <class Schedule, class ALoaderOf, class BLoaderOf>
    INLINE void produce(const Schedule &schedule, ALoaderOf a_loader_of, BLoaderOf b_loader_of) const {
        typename Tile::Stages ring{shared};
        bool has_met = Tile::cluster > 1;
        schedule.for_each([&](const Share &of_cluster) {
            Share share = own_tile(of_cluster);
            auto a = a_loader_of(share);
            auto b = b_loader_of(share);
            int k = int(share.first_k), end = int(share.first_k + share.depth);
            if (!has_met) sync_live_threads();
            has_met = true;
            // Only the copy engine reads for this thread, and the compiler cannot move that above the wait.
            await_previous_launch();
            if (!Tile::prefetches) allow_next_launch();
#pragma unroll 1
            do {
                ring.await_free();
                ring.full().arrive_expecting(a.bytes() + b.bytes());
                a.load(ring.buffer(), k, ring.full());
                b.load(ring.buffer() + Tile::A::bytes, k, ring.full());
                ring.advance();
            } while ((k += Tile::step) < end);
        });
        // The next call's blocks then arrive as this call stops reading, and their prefetches fill the gap.
        if constexpr (Tile::prefetches) {
            allow_next_launch();
        }
        // A block must outlive the arrivals that others send to it.
#pragma unroll 1
        for (int i = 0; Tile::cluster > 1 && i < Tile::stages; i++, ring.advance()) ring.await_free();
    }

    // Alternating groups take the tensor cores in turn, so that one's epilogue hides behind the other's products. A
    // group lets the next one start when its own last step is issued. The next cannot run ahead: the ring's barriers
    // tell only two laps apart.
    template <class Schedule, class Write, class Loop>
    INLINE void consume(const Schedule &schedule, Write write, Loop loop) const {
        typename Tile::Stages ring{shared};
        typename Tile::Sums sums;
        int group = warp / 4, turn = 0;
        if (Tile::cluster == 1) sync_live_threads();
        start_after_previous_launch<!Tile::prefetches>();
        schedule.for_each([&](const auto &of_cluster) {
            int steps = int(cdiv<u64>(of_cluster.depth, Tile::step));
            if constexpr (Tile::alternating) {
                bool is_own = turn % 2 == group;
                if (is_own && turn > 0) sync_threads<256>(turn_barriers + group);
                turn++;
                if (!is_own) return ring.skip(steps);
            }
            if constexpr (!same_type<Loop, UsualLoop>) loop.template run<Tile>(steps, warp, ring, sums);
            else if constexpr (sizeof(typename Tile::In) == 4 && !Tile::Tall::along_k)
                wgmma_loop_from_registers<Tile>(steps, warp, ring, sums);
            else
                wgmma_loop<Tile>(steps, warp, ring, sums, [&] {
                    if (Tile::alternating) arrive_threads<256>(turn_barriers + 1 - group);
                });
#pragma unroll
            for (auto &strip : sums) Tile::Instruction::settle(strip);
            write(own_tile(of_cluster), sums);
        });
        // Takes the last signal, so that no barrier is left half reached.
        if (Tile::alternating && turn > 0 && turn % 2 == group) sync_threads<256>(turn_barriers + group);
    }
};
