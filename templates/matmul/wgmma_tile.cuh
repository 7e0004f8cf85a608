// What the strategies that use parts/wgmma.yaml have in common: the tile, and how a block gets its operands.
#pragma once
#include "common/tile/promoting_loop.cuh"
#include "common/tile/wgmma_block.cuh"
#include "repack.cuh"
#if !WEIGHTS_NONE
#include "common/tile/quantised_wgmma.cuh"
#include "pack_weights.cuh"
#endif

DEFINE_WGMMA(DTYPE, WIDE)
#if WEIGHTS_NONE
using Tile = WgmmaTile<In, BM, BN, A_ALONG_K, B_ALONG_K, SWAPPED, CONSUMERS, ALTERNATE, STAGES, CLUSTER_M, CLUSTER_N,
                       EXTRA_BYTES>;
#else
using Tile = QuantisedWgmmaTile<Format, BM, BN, CONSUMERS, STAGES, EXTRA_BYTES>;
#endif

#if MATH_SPLIT
DEFINE_WGMMA(f16, WIDE)
struct HalvedLoop {
    int terms_a_run;

    template <class> INLINE void run(int steps, int warp, Tile::Stages &ring, Tile::Sums &sums) const {
        sum_in_runs(steps, terms_a_run / Tile::step, flattened(sums), [&](int, int count) {
            PromotingLoop<HalvedProducts<Wgmma<f16, WIDE>>>::run<Tile>(count, warp, ring, sums);
        });
    }
};
#endif
using Block = WgmmaBlock<Tile, THREADS>;
static_assert(Tile::shared_bytes == SHARED, "parts/wgmma.yaml agrees");

#define MAP_PARAMETER const __grid_constant__ TensorMap
#define OPERAND_MAPS MAP_PARAMETER a_map, MAP_PARAMETER a_edge_map, MAP_PARAMETER b_map

struct Operands {
    const Problem &p;
    const TensorMap &a_map, &a_edge_map, &b_map;

    INLINE void prefetch_maps(const Block &block) const {
        if (block.is_producer()) {
            prefetch_map(a_map);
#if WEIGHTS_NONE
            prefetch_map(b_map);
#endif
        }
        // Another warp does this, so that the maps above do not wait for M to be read.
        if (block.warp == 1 && A_ALONG_K && p.M % BM && is_elected()) prefetch_map(a_edge_map);
    }

    template <class Schedule, class Write>
    INLINE void multiply(const Block &block, const Schedule &schedule, Write write) const {
#if WEIGHTS_NONE
        auto a_loader_of = [&](const Share &share) {
            return BoxLoader<Tile::A, CLUSTER_N, (CLUSTER_M > 1)>{
                a_map,          int(share.row),   int(p.M),   p.stride_a ? int(share.matrix) : 0,
                block.across(), block.same_row(), &a_edge_map};
        };
        auto b_loader_of = [&](const Share &share) {
            return BoxLoader<Tile::B, CLUSTER_M, (CLUSTER_N > 1)>{b_map,        int(share.column),
                                                                  int(p.N),     p.stride_b ? int(share.matrix) : 0,
                                                                  block.down(), block.same_column()};
        };
#else
        auto a_loader_of = [&](const Share &share) {
            return TwoBoxLoader<Tile::Box>{{a_map, int(share.row), int(p.M), 0, 0, 0, &a_edge_map}};
        };
        auto b_loader_of = [&](const Share &share) {
            BulkPanelLoader<Tile> loader(p.B, p.K, int(share.column), int(p.N));
            // With one row of tiles, all the weights come from DRAM.
            if (p.M <= BM) loader.prefetch(int(share.first_k), int(share.depth));
            return loader;
        };
#endif
#if MATH_SPLIT
        auto write_unscaled = [&](const auto &share, Tile::Sums &sums) {
            LineExponents rows = row_exponents(p, share.matrix), columns = column_exponents(p, share.matrix);
#pragma unroll
            for (int strip = 0; strip < Tile::strips; strip++) {
                int place = Tile::place_of(block.warp, strip);
                if (SWAPPED) unscale<WIDE>(sums[strip], columns, share.column + place, rows, share.row);
                else unscale<WIDE>(sums[strip], rows, share.row + place, columns, share.column);
            }
            write(share, sums);
        };
        block.run(schedule, a_loader_of, b_loader_of, write_unscaled, HalvedLoop{run_of_terms(p.M * p.N)});
#elif !WEIGHTS_NONE
        block.run(schedule, a_loader_of, b_loader_of, write, QuantisedLoop{});
#elif DTYPE_E4M3 || DTYPE_E5M2
        block.run(schedule, a_loader_of, b_loader_of, write, PromotingLoop<PlainProducts>{});
#else
        block.run(schedule, a_loader_of, b_loader_of, write);
#endif
    }
};
